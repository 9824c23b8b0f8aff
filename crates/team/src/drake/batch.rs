//! One batch of the merge queue: its tasks are stacked on the tip, proven as one, and then reviewed each by itself.

use std::time::Duration;

use futures_util::future::try_join_all;
use lair_protocol::{ChangedTest, Proof};
use tokio::time::Instant;

use super::{Report, job::Job};
use crate::{Attempt, Attempted, Check, Error, Findings, Setback, Verdict, review, state::Landing, text};

pub(super) struct Candidate {
    pub id: String,
    pub commit: Option<String>,
    /// See [`Attempt::merges`].
    pub merges: Option<String>,
    pub message: String,
    pub own_check: Option<String>,
    pub reasons: Vec<ChangedTest>,
    /// The reviewer's attempt, without a diff, unless the task needs no review.
    pub review: Option<Attempt>,
}

pub(super) struct Batch {
    pub job: Job,
    /// Of the project's command, on the branch's tip.
    pub check: Check,
}

pub(super) struct BatchResult {
    pub stack: Landing,
    /// The tasks that conflict with the branch itself, and where.
    pub conflicts: Vec<(String, Vec<String>)>,
    /// `Stopped` too if nothing could be stacked.
    pub verdict: Verdict,
    /// One for each task of a stack that has passed.
    pub judged: Vec<Judged>,
    pub setback: Option<Setback>,
    /// The tests that failed it, and that now fail on the branch's tip too, as when a service has gone down.
    pub failing_on_tip: Vec<String>,
    pub took: Duration,
}

pub(super) struct Judged {
    pub id: String,
    pub proof: Proof,
    /// How the reviewer's attempt went, if there was one.
    pub review: Option<Attempted>,
}

impl Batch {
    pub async fn run(self, candidates: Vec<Candidate>) -> Result<BatchResult, Error> {
        let (mut result, stacked) = self.stack(candidates).await?;
        if stacked.is_empty() {
            return Ok(result);
        }
        let (check, started) = (self.check_of(&result.stack.tip, &stacked).await?, Instant::now());
        result.verdict = self.job.check(check.clone()).await?;
        result.took = started.elapsed();
        match &result.verdict {
            Verdict::Passed(findings) => {
                result.stack.failing.clone_from(&findings.failing);
                result.judged = self.judge(&result.stack, stacked, &check, findings).await?;
            }
            Verdict::SetupFailed { .. } if !check.preparation.may_lack_setup => {
                let only_setup = Check { commands: Vec::new(), ..self.check.clone() };
                if let Verdict::SetupFailed { command, output } = self.job.check(only_setup).await? {
                    result.setback = Some(Setback::setup(&command, &output));
                }
            }
            Verdict::Failed { findings, .. } if stacked.len() == 1 => {
                result.failing_on_tip = self.failing_on_tip(&findings.failing).await?;
            }
            _ => {}
        }
        Ok(result)
    }

    async fn failing_on_tip(&self, failing: &[String]) -> Result<Vec<String>, Error> {
        let is_new = |name: &String| failing.contains(name) && !self.check.old_failures.contains(name);
        if !failing.iter().any(is_new) {
            return Ok(Vec::new());
        }
        Ok(match self.job.check(self.check.clone()).await? {
            Verdict::Failed { findings, .. } => findings.failing.into_iter().filter(is_new).collect(),
            _ => Vec::new(),
        })
    }

    async fn stack(&self, candidates: Vec<Candidate>) -> Result<(BatchResult, Vec<Candidate>), Error> {
        let (git, tip) = (&self.job.git, &self.check.commit);
        let mut stack = Landing { tip: tip.clone(), ..Landing::default() };
        let (mut tree, mut conflicts, mut stacked) = (git.tree_of(tip).await?, Vec::new(), Vec::new());
        for candidate in candidates {
            let mut made = None;
            if let Some(commit) = &candidate.commit {
                let merge = git.merge(&stack.tip, commit).await?;
                if !merge.conflicts.is_empty() {
                    // The task conflicts only with work that may never land, so it waits for the next batch.
                    conflicts.extend((stack.tip == *tip).then_some((candidate.id, merge.conflicts)));
                    continue;
                }
                if merge.tree != tree || candidate.merges.is_some() {
                    let parents: Vec<_> =
                        [&stack.tip].into_iter().chain(&candidate.merges).map(String::as_str).collect();
                    stack.tip = git.commit(&merge.tree, &parents, &candidate.message).await?;
                    (tree, made) = (merge.tree, Some(stack.tip.clone()));
                }
            }
            stack.tasks.push((candidate.id.clone(), made));
            stacked.push(candidate);
        }
        let (verdict, (judged, setback, failing_on_tip, took)) = (Verdict::Stopped, Default::default());
        Ok((BatchResult { stack, conflicts, verdict, judged, setback, failing_on_tip, took }, stacked))
    }

    async fn check_of(&self, commit: &str, stacked: &[Candidate]) -> Result<Check, Error> {
        let mut check =
            Check { commit: commit.to_owned(), base: Some(self.check.commit.clone()), ..self.check.clone() };
        for candidate in stacked {
            candidate.own_check.iter().for_each(|own| add_own_check(&mut check, own));
            check.reasons.extend(candidate.reasons.iter().cloned());
            if let Some(merged) = &candidate.merges {
                // The user's own changes are not on trial, so the change is what the Kobold did to git's merge.
                let tree = self.job.git.merge(&self.check.commit, merged).await?.tree;
                check.base = Some(self.job.git.commit(&tree, &[&self.check.commit, merged], "Merge").await?);
            }
        }
        Ok(check)
    }

    async fn judge(
        &self,
        stack: &Landing,
        stacked: Vec<Candidate>,
        check: &Check,
        findings: &Findings,
    ) -> Result<Vec<Judged>, Error> {
        let is_shared = stacked.len() > 1 && findings.proofs.iter().any(|proof| !proof.fixed.is_empty());
        let mut patches = Vec::new();
        for (candidate, (_, commit)) in stacked.iter().zip(&stack.tasks) {
            patches.push(match commit.as_ref().filter(|_| is_shared || candidate.review.is_some()) {
                Some(commit) => self.job.git.patch(&format!("{commit}^"), commit, &[]).await?,
                None => String::new(),
            });
        }
        let ids: Vec<_> = stacked.iter().map(|candidate| candidate.id.clone()).collect();
        let (patches, ids) = (&patches, &ids);
        let judge = |(index, Candidate { id, own_check, review, .. })| async move {
            let mut proof = findings.proofs.last().cloned().unwrap_or_default();
            keep_own_share(&mut proof, index, patches, ids);
            let own = check.commands.iter().position(|command| Some(command) == own_check.as_ref());
            if let Some(own) =
                own.filter(|own| own + 1 < check.commands.len()).and_then(|own| findings.proofs.get(own))
            {
                add_own_proof(&mut proof, own);
            }
            let Some(attempt) = review else { return Ok(Judged { id, proof, review: None }) };
            self.job.report(Report::Reviewing(id.clone()));
            let evidence = review::evidence(&patches[index], Some(&proof));
            let review = self.job.review(attempt, &stack.tip, &evidence).await?;
            Ok::<_, Error>(Judged { id, proof, review: Some(review) })
        };
        try_join_all(stacked.into_iter().enumerate().map(judge)).await
    }
}

/// It goes before the project's command. If it is that command, it is still run where old failures are excused there.
pub(super) fn add_own_check(check: &mut Check, own: &str) {
    let counted = check.commands.len() - usize::from(!check.old_failures.is_empty());
    if !check.commands[..counted].iter().any(|command| command == own) {
        check.commands.insert(check.commands.len() - 1, own.to_owned());
    }
}

/// A test that only another task's patch names is no proof of this one.
fn keep_own_share(proof: &mut Proof, own: usize, patches: &[String], ids: &[String]) {
    let others: Vec<_> = ids.iter().filter(|id| **id != ids[own]).collect();
    if others.is_empty() {
        return;
    }
    let names = |patch: &String, test: &String| {
        let name =
            test.split('[').next().and_then(|name| name.rsplit(['.', ':', '>']).next()).unwrap_or(test);
        let name = name.trim().split('/').next().and_then(|name| name.rsplit(' ').next()).unwrap_or(name);
        patch.lines().any(|line| line.starts_with('+') && line.contains(name))
    };
    let had_tests = !proof.fixed.is_empty();
    proof.fixed.retain(|test| names(&patches[own], test) || !patches.iter().any(|patch| names(patch, test)));
    if had_tests && proof.fixed.is_empty() {
        proof.verdict = lair_protocol::Verdict::Passes;
    }
    proof.notes.push(format!("It was checked together with {}.", text::list(&others)));
}

fn add_own_proof(proof: &mut Proof, own: &Proof) {
    use lair_protocol::Verdict::*;
    let is_new = |test: &&ChangedTest| !proof.changed_tests.contains(test);
    let changed: Vec<_> = own.changed_tests.iter().filter(is_new).cloned().collect();
    if !changed.is_empty() {
        proof.changed_tests.extend(changed);
        proof.test_diff += &own.test_diff;
        proof.verdict = TestsChanged;
    } else if own.verdict == Proven && matches!(proof.verdict, Passes | NoTests) {
        proof.notes.push("The task's own check fails without the change.".to_owned());
        proof.verdict = Proven;
    }
    proof.flaky.extend(own.flaky.iter().cloned());
}

/// What the next Kobold is told of a check that failed.
pub(super) fn objection(verdict: &Verdict) -> Option<String> {
    let (command, output, proof) = match verdict {
        Verdict::Failed { command, output, findings } => (command, output, findings.proofs.last()),
        Verdict::SetupFailed { command, output } => (command, output, None),
        Verdict::Passed(_) | Verdict::Stopped => return None,
    };
    Some(match proof.and_then(|proof| Some((proof.fault_in_pass()?, proof))) {
        Some((fault, proof)) if !proof.test_diff.is_empty() => format!(
            "`{command}` {fault}.\nPut that back and mend the code. If the task itself calls for the change, give finish \
             a reason for each file in changed_tests.\n{}\nWith the tests as they were:\n{output}",
            text::clip(&proof.test_diff, 4_000)
        ),
        Some((fault, _)) => format!("`{command}` {fault}:\n{output}"),
        None => {
            let failing = proof.map(|proof| &proof.failing).filter(|failing| !failing.is_empty());
            let names = failing.map(|failing| format!(", in {}", text::list(failing))).unwrap_or_default();
            format!("`{command}` failed on the merged result{names}:\n{output}")
        }
    })
}
