//! Asks the two questions, and draws the verdict.

use std::{collections::BTreeSet, path::Path, time::Duration};

use lair_protocol::{ChangedTest, Proof, Verdict, text::at_most};
use lair_snapshots::Version;
use similar::TextDiff;

use crate::{
    Check, Checked, Judgement, Request, hunks,
    results::{Missing, Results},
    roles::{Change, Parted, text},
    run::{Outcome, Selection},
    trials::{Trials, Unproven, Variant},
};

/// With more changed files than this, a pass is taken to rest on all of them, since each costs a run.
const MAX_TRIED_ALONE: usize = 12;
const MAX_LISTED: usize = 200;
/// Beyond this, changed files are only named.
const MAX_PATCH_BYTES: usize = 50_000;

pub(crate) async fn judge(check: &Check, checked: Checked, request: Request<'_>) -> Judgement {
    let Checked { outcome: main, flaky } = checked;
    let proof = Proof {
        verdict: if main.exited_0 { Verdict::Unproven } else { Verdict::Failed },
        after: main.results.as_ref().map(Results::counts),
        failing: main.failed().filter(|name| !main.has_passed_once(name)).cloned().collect(),
        flaky,
        ..Proof::default()
    };
    let mut judgement =
        Judgement { proof, evidence: main.report.clone(), lacks_access: main.refusal.is_some() };
    if main.timed_out {
        judgement.proof.notes.push(format!("The command did not end within {} s.", check.timeout.as_secs()));
    }
    if (main.exited_0 || judgement.lacks_access)
        && let Err(Unproven(cause)) = examine(check, &main, &request, &mut judgement).await
        && main.exited_0
    {
        judgement.proof.notes.push(format!("The further runs could not be made: {cause}"));
    }
    let Proof { fixed, lost, removed, failing, flaky, .. } = &mut judgement.proof;
    for list in [fixed, lost, removed, failing, flaky] {
        *list = at_most(std::mem::take(list), MAX_LISTED);
    }
    judgement
}

async fn examine(
    check: &Check,
    main: &Outcome,
    request: &Request<'_>,
    judgement: &mut Judgement,
) -> Result<(), Unproven> {
    let baseline = request.baseline.as_ref().map_err(|cause| Unproven(cause.clone()))?;
    let mut trials = Trials::new(check, main, request.progress, request.interrupt).await?;
    trials.flaky.extend(judgement.proof.flaky.drain(..));
    let change = Change::new(&trials.tree, baseline, &check.command, check.folder());
    let old = Variant::new(change.variant(|file| &file.old), "the old code with the old tests");
    if !main.exited_0 {
        judgement.lacks_access = old.files.is_empty() || trials.first_run(&old).await?.refusal.is_some();
        return Ok(());
    }
    let mut judge = Judge { check, trials, change: &change, main, old, request, judgement };
    // Until a run clears them, the pass may rest on any of these.
    judge.accuse(change.files.iter().filter(|file| file.changes_old_tests()));
    let verdict = judge.verdict().await;
    judge.judgement.proof.flaky = judge.trials.flaky.iter().cloned().collect();
    judge.judgement.proof.verdict = verdict?;
    if request.tries_hunks && judge.judgement.proof.verdict != Verdict::Failed {
        judge.judgement.proof.unnoticed = Some(hunks::unnoticed(&mut judge.trials, &change).await?);
    }
    Ok(())
}

struct Judge<'a> {
    check: &'a Check,
    trials: Trials<'a>,
    change: &'a Change,
    /// The command's run in the project, which has exited with 0.
    main: &'a Outcome,
    old: Variant,
    request: &'a Request<'a>,
    judgement: &'a mut Judgement,
}

impl<'a> Judge<'a> {
    async fn verdict(&mut self) -> Result<Verdict, Unproven> {
        let before = self.trials.first_run(&self.old).await?;
        self.judgement.proof.before = before.results.as_ref().map(Results::counts);
        if before.exited_0 {
            self.trials.tolerated = before.failed().cloned().collect();
        }
        let as_they_were = self.with_old_tests(&before).await?;
        let rests_on_changes = !self.judgement.proof.changed_tests.is_empty();
        let is_lost = self.find_lost(&before, &as_they_were).await?;
        if !rests_on_changes && !self.trials.holds(self.main) {
            self.note("The command exits with 0, but its runner says that tests fail.");
            return Ok(Verdict::Failed);
        }
        if is_lost {
            return Ok(Verdict::Failed);
        }
        if rests_on_changes {
            return Ok(Verdict::TestsChanged);
        }
        if self.main.results.is_some() && self.main.ran() == 0 && before.ran() == 0 {
            return Ok(Verdict::NoTests);
        }
        Ok(if self.is_noticed(&before).await? { Verdict::Proven } else { Verdict::Passes })
    }

    /// The first question. Returns the tests that run on the new code as they were, as far as they pass.
    async fn with_old_tests(&mut self, before: &Outcome) -> Result<Option<Results>, Unproven> {
        let (mut suspects, added): (Vec<_>, Vec<_>) = self
            .change
            .files
            .iter()
            .filter(|file| file.changes_tests())
            .partition(|file| file.changes_old_tests());
        let has_missing = before
            .results
            .as_ref()
            .is_some_and(|old| !Missing::between(old, self.main.results.as_ref()).lost.is_empty());
        // A new file of tests can patch or end the process that runs the old ones.
        let doubts_added = !added.is_empty() && (!self.trials.holds(before) || has_missing);
        let had_nothing_to_bend = !self.change.had_tests && before.ran() == 0 && self.main.ran() > 0;
        if suspects.is_empty() && !doubts_added || had_nothing_to_bend {
            self.accuse([]);
            return Ok(self.main.results.clone());
        }
        let is_named = self.main.results.as_ref().is_some_and(|results| results.unnamed.ran() == 0);
        let selection = if is_named && !doubts_added {
            self.change.selection(|it| it.old.is_some())
        } else {
            Selection::default()
        };
        let outcome = self.reverting(suspects.iter().chain(&added), &selection).await?;
        if self.trials.holds(&outcome) {
            self.accuse([]);
            let rest = self.main.results.clone().filter(|_| !selection.is_whole());
            return Ok(outcome.results.into_iter().chain(rest).reduce(Results::and));
        }
        self.judgement.evidence = outcome.report;
        if suspects.is_empty() {
            suspects = added.clone();
        }
        let needed = self.find_needed(suspects, &added, &selection).await?;
        // A script or a setting that is new cannot have bent tests that never ran.
        let is_first_suite =
            before.ran() == 0 && !before.is_broken && needed.iter().all(|file| file.old.is_none());
        self.accuse(needed.into_iter().filter(|_| !is_first_suite));
        // The old tests have run on the new code, and failed. So it does not keep them from running.
        Ok(before.results.clone())
    }

    /// Reverts one file after another for as long as the command passes. The pass rests on those that are left.
    async fn find_needed(
        &mut self,
        mut needed: Vec<&'a Parted>,
        added: &[&'a Parted],
        selection: &Selection,
    ) -> Result<Vec<&'a Parted>, Unproven> {
        let mut reverted = Vec::new();
        let is_apart = |file: &&&Parted| needed.iter().all(|other| other.path != file.path);
        let mut added: Vec<_> = added.iter().filter(is_apart).copied().collect();
        while (2..=MAX_TRIED_ALONE).contains(&needed.len()) {
            let count = reverted.len();
            if !added.is_empty() && self.passes_reverting(&reverted, &added, selection).await? {
                reverted.append(&mut added);
            }
            for file in needed.clone() {
                if needed.len() > 1 && self.passes_reverting(&reverted, &[file], selection).await? {
                    needed.retain(|other| other.path != file.path);
                    reverted.push(file);
                }
            }
            if reverted.len() == count {
                break;
            }
        }
        Ok(needed)
    }

    async fn passes_reverting(
        &mut self,
        done: &[&Parted],
        more: &[&Parted],
        selection: &Selection,
    ) -> Result<bool, Unproven> {
        let outcome = self.reverting(done.iter().chain(more), selection).await?;
        Ok(self.trials.is_as_in_project(&outcome))
    }

    async fn reverting<'b>(
        &mut self,
        files: impl Iterator<Item = &'b &'b Parted>,
        selection: &Selection,
    ) -> Result<Outcome, Unproven> {
        let files = files.map(|file| (file.path.clone(), file.old_tests.clone())).collect();
        self.trials.outcome(&Variant::new(files, "the new code with the tests as they were"), selection).await
    }

    /// Lists the tests that no longer run, and says whether the code keeps any from running.
    async fn find_lost(
        &mut self,
        before: &Outcome,
        as_they_were: &Option<Results>,
    ) -> Result<bool, Unproven> {
        let Some(old) = &before.results else { return Ok(false) };
        let mut lost = Missing::between(old, as_they_were.as_ref()).lost;
        if !lost.is_empty() {
            // The copy may lack what a test needs, and a tool that caches may have kept quiet in the project.
            let Some(control) = self.trials.control(&Selection::default()).await? else {
                return Err(self.trials.fails_in_copy().await);
            };
            lost.retain(|name| self.main.has_run(name) == control.has_run(name));
            if self.main.results.is_none() && control.results.is_some() {
                lost = Missing::between(old, control.results.as_ref()).lost;
            }
        }
        let Missing { lost: dropped, gone } = Missing::between(old, self.main.results.as_ref());
        let is_named = |name: &String| old.named.contains_key(name) && !lost.contains(name);
        self.judgement.proof.removed = dropped.into_iter().chain(gone).filter(is_named).collect();
        self.judgement.proof.lost = lost;
        Ok(!self.judgement.proof.lost.is_empty())
    }

    /// The second question: whether the tests can tell the old code from the new.
    async fn is_noticed(&mut self, before: &Outcome) -> Result<bool, Unproven> {
        let old_code =
            Variant::new(self.change.variant(|file| &file.old_code), "the old code with the new tests");
        if old_code.files.is_empty() {
            return Ok(false);
        }
        // Tests that failed already may lie in files that have not changed.
        let can_narrow = self.main.results.is_some() && self.trials.holds(before);
        let selection =
            if can_narrow { self.change.selection(|file| file.new.is_some()) } else { Selection::default() };
        let outcome = self.trials.outcome(&old_code, &selection).await?;
        let new_tests = self.main.results.iter().flat_map(|results| results.named.keys());
        let new_tests: Vec<_> =
            new_tests.filter(|name| before.results.is_some() && !before.has_run(name)).collect();
        let needs_new_code = self.change.has_tests_in_new_code && !new_tests.is_empty();
        let does_not_load = if self.trials.holds(&outcome) { needs_new_code } else { outcome.is_broken };
        // The runner names no test that it could not load, nor any that it then gave up on.
        let unrun =
            new_tests.into_iter().chain(before.failed()).filter(|it| does_not_load && !outcome.has_run(it));
        let failed: BTreeSet<_> = outcome.failed().chain(unrun).collect();
        let proves = |name: &&&String| self.main.has_passed(name) && !self.trials.flaky.contains(**name);
        let fixed: Vec<_> = failed.iter().filter(proves).map(|name| (*name).clone()).collect();
        if self.main.results.is_none() && outcome.results.is_some() && before.results.is_none() {
            self.note("The runner reports on the old code, but not on the new.");
            return Ok(false);
        }
        // Without names, only the exit status tells.
        let is_noticed = !fixed.is_empty()
            || failed.is_empty() && !self.trials.holds(&outcome) && self.trials.flaky.is_empty();
        self.judgement.proof.fixed = fixed;
        if is_noticed && does_not_load {
            self.note(
                "On the old code, tests fail to import or compile. That shows less than a failed assertion.",
            );
        } else if is_noticed && outcome.timed_out {
            self.note("On the old code, the command hangs.");
        }
        Ok(is_noticed)
    }

    /// Says that the pass rests on the changes to these files, and on no others.
    fn accuse(&mut self, files: impl IntoIterator<Item = &'a Parted>) {
        let proof = &mut self.judgement.proof;
        (proof.changed_tests, proof.test_diff) = (Vec::new(), String::new());
        for file in files {
            let name = file.path.strip_prefix(self.check.folder()).unwrap_or(&file.path);
            let reason = reason_for(self.request.reasons, name, &self.check.top().join(&file.path));
            proof.changed_tests.push(ChangedTest { file: name.display().to_string(), reason });
            add_patch(&mut proof.test_diff, name, &file.old_tests, &file.new);
        }
    }

    fn note(&mut self, text: &str) {
        self.judgement.proof.notes.push(text.to_owned());
    }
}

/// The last reason that names the file, a folder that holds it, or a glob that matches it.
fn reason_for(reasons: &[ChangedTest], name: &Path, real: &Path) -> Option<String> {
    let covers = |given: &&ChangedTest| {
        let pattern = given.file.trim().trim_start_matches("./");
        let matches = || globset::Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name));
        !pattern.is_empty() && (name.starts_with(pattern) || real == Path::new(pattern) || matches())
    };
    reasons
        .iter()
        .rev()
        .filter(covers)
        .find_map(|given| given.reason.clone().filter(|it| !it.trim().is_empty()))
}

fn add_patch(patch: &mut String, name: &Path, old: &Option<Version>, new: &Option<Version>) {
    let [old, new] = [old, new].map(|version| text(version).unwrap_or_default());
    let diff = TextDiff::configure().timeout(Duration::from_millis(500)).diff_lines(&old, &new);
    let [from, to] = ["a", "b"].map(|side| format!("{side}/{}", name.display().to_string().escape_debug()));
    let own = diff.unified_diff().context_radius(2).header(&from, &to).to_string();
    if patch.len() + own.len() > MAX_PATCH_BYTES || own.contains('\0') {
        *patch += &format!("Files {from} and {to} differ\n");
    } else {
        *patch += &own;
    }
}
