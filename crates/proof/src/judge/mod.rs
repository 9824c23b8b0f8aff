//! Asks the two questions, and draws the verdict.

mod old_code;
mod old_tests;

use std::{path::Path, time::Duration};

use lair_protocol::{
    ChangedTest, Proof, Verdict,
    text::{at_most, diff::hunks},
};
use lair_snapshots::Version;

use crate::{
    Check, Checked, Judgement, Request, hunks,
    results::Results,
    roles::{Change, Parted, text},
    run::Outcome,
    trials::{Trials, Unproven, Variant},
};

const MAX_LISTED: usize = 200;
/// Beyond this, changed files are only named.
const MAX_PATCH_BYTES: usize = 50_000;

pub(crate) async fn judge(check: &Check, checked: Checked, request: Request<'_>) -> Judgement {
    let Checked { outcome: main, flaky, .. } = checked;
    let failing: Vec<_> = main.failed().filter(|name| !main.has_passed_once(name)).cloned().collect();
    let is_old = |name: &String| check.old_failures.as_ref().is_some_and(|old| old.contains(name));
    let (old, failing): (Vec<_>, _) = failing.into_iter().partition(is_old);
    let left_out = (!old.is_empty())
        .then(|| format!("Left out, since they failed before: {}", at_most(old, 5).join(", ")));
    let proof = Proof {
        verdict: if main.exited_0 { Verdict::Unproven } else { Verdict::Failed },
        after: main.results.as_ref().map(Results::counts),
        failing,
        notes: Vec::from_iter(left_out),
        flaky,
        ..Proof::default()
    };
    let mut judgement =
        Judgement { proof, evidence: main.report.clone(), lacks_access: main.refusal.is_some() };
    if main.is_excused && !main.went_on {
        let note = "This runner's failure may have ended the command before its other steps, if it has any.";
        judgement.proof.notes.push(note.to_owned());
    }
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
            self.trials.tolerated.extend(before.failed().cloned());
        }
        self.try_old_tests(&before).await?;
        let rests_on_changes = !self.judgement.proof.changed_tests.is_empty();
        if !rests_on_changes && !self.trials.holds(self.main) {
            self.note("The command exits with 0, but its runner says that tests fail.");
            return Ok(Verdict::Failed);
        }
        if !self.judgement.proof.lost.is_empty() {
            return Ok(Verdict::Failed);
        }
        if rests_on_changes {
            return Ok(Verdict::TestsChanged);
        }
        if self.main.results.is_some() && self.main.ran() == 0 {
            return Ok(Verdict::NoTests);
        }
        Ok(if self.is_noticed(&before).await? { Verdict::Proven } else { Verdict::Passes })
    }

    /// Says that the pass rests on the changes to these files, and on no others.
    fn accuse(&mut self, files: impl IntoIterator<Item = &'a Parted>) {
        let proof = &mut self.judgement.proof;
        (proof.changed_tests, proof.test_diff) = (Vec::new(), String::new());
        for file in files {
            let name = file.path.strip_prefix(self.check.folder()).unwrap_or(&file.path);
            let real = self.check.top().join(&file.path);
            let reason = [name, &file.path].iter().find_map(|it| reason_for(self.request.reasons, it, &real));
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
    if old == new {
        return;
    }
    let [from, to] = ["a", "b"].map(|side| format!("{side}/{}", name.display().to_string().escape_debug()));
    let own = format!("--- {from}\n+++ {to}\n{}", hunks(&old, &new, 2, Duration::from_millis(500)));
    if patch.len() + own.len() > MAX_PATCH_BYTES || own.contains('\0') {
        *patch += &format!("Files {from} and {to} differ\n");
    } else {
        *patch += &own;
    }
}
