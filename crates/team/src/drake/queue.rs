//! The merge queue. Waiting tasks are stacked on the branch's tip and verified as one; a batch that fails is halved.

use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{
    Done, Drake,
    batch::{Batch, BatchResult, Candidate, Judged, objection},
    schedule,
};
use crate::{
    Attempt, Check, Error, Outcome, Role, Task, TaskState, Update, Verdict, briefs, state::Landing, text,
};

const NO_VERDICT: &str =
    "The reviewer gave no verdict. The setting team.models.reviewer can name a stronger model.";

/// While others are at work, a batch waits for company for this part of a check's duration. Without that, the
/// first of several tasks that end together would be verified alone, and the rest wait a whole check for it.
const GATHERING_SHARE: u32 = 5;
const MAX_GATHERING: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Queue {
    /// The tasks being verified, and what stops that.
    batch: Option<(Vec<String>, CancellationToken)>,
    /// The halves of failed batches. The last is next.
    halves: Vec<Vec<String>>,
    waiting_since: Option<Instant>,
    /// When a batch that is gathering must start.
    pub due: Option<Instant>,
    pub last_check: Duration,
}

impl Queue {
    /// Stops a batch that holds a task which has been edited or removed.
    pub fn withdraw(&self, task: &str) {
        if let Some((_, stop)) = self.batch.as_ref().filter(|(tasks, _)| tasks.iter().any(|id| id == task)) {
            stop.cancel();
        }
    }

    /// Stops the batch, whichever tasks it holds.
    pub fn abandon(&self) {
        self.batch.iter().for_each(|(_, stop)| stop.cancel());
    }

    pub fn is_busy(&self) -> bool {
        self.batch.is_some()
    }
}

impl Drake {
    pub(super) fn start_batch(&mut self) {
        let mut tasks = self.next_batch();
        // One task's reasons must not cover what another has done to the tests, and a merge has a base of its own.
        let goes_alone = |task: &Task| {
            self.run.orders.merges.contains_key(&task.id)
                || self.run.tasks.get(&task.id).is_some_and(|it| !it.claims.changed_tests.is_empty())
        };
        match tasks.first() {
            None => return,
            Some(first) if goes_alone(first) => tasks.truncate(1),
            Some(_) => tasks.retain(|task| !goes_alone(task)),
        }
        let candidates: Vec<_> = tasks.iter().map(|task| self.candidate(task)).collect();
        let batch = Batch { job: self.job(), check: self.check_of_tip() };
        let ids: Vec<_> = tasks.into_iter().map(|task| task.id).collect();
        ids.iter().for_each(|id| self.progress(id).state = TaskState::Verifying);
        self.tell(Update::CheckStarted { tasks: ids.clone() });
        self.queue.batch = Some((ids, batch.job.stop.clone()));
        self.jobs.spawn(async move { batch.run(candidates).await.map(|it| Done::Batch(Box::new(it))) });
    }

    pub(super) fn check_of_tip(&self) -> Check {
        self.run.check_of(&self.run.progress.tip)
    }

    fn candidate(&self, task: &Task) -> Candidate {
        let progress = self.run.progress_of(task);
        let brief = || briefs::task_review(&self.run, task, &progress);
        Candidate {
            id: task.id.clone(),
            merges: self.run.orders.merges.get(&task.id).cloned(),
            message: briefs::commit_message(&self.run, task, &progress),
            own_check: task.own_check().map(str::to_owned),
            review: schedule::awaits_review(task, &progress).then(|| self.review_of(&task.id, brief())),
            commit: progress.commit,
            reasons: progress.claims.changed_tests,
        }
    }

    /// `task` is empty for the review of the whole.
    pub(super) fn review_of(&self, task: &str, brief: String) -> Attempt {
        let (assignment, tip) = (self.assignment(Role::Reviewer, brief), self.run.progress.tip.clone());
        Attempt::new(task, assignment, tip, self.run.preparation())
    }

    /// Empty while a batch is being verified or gathered.
    fn next_batch(&mut self) -> Vec<Task> {
        let can_review =
            self.budget_left() != Some(0.0) && !self.is_down(&self.services.settings.team.models.reviewer);
        let (queue, landable) = (&mut self.queue, schedule::landable(&self.run, can_review));
        queue.due = None;
        if landable.is_empty() {
            queue.waiting_since = None;
            return Vec::new();
        }
        let since = *queue.waiting_since.get_or_insert_with(Instant::now);
        if queue.batch.is_some() {
            return Vec::new();
        }
        while let Some(half) = queue.halves.pop() {
            let tasks: Vec<_> =
                landable.iter().copied().filter(|task| half.contains(&task.id)).cloned().collect();
            if !tasks.is_empty() {
                return tasks;
            }
        }
        let due = since + (queue.last_check / GATHERING_SHARE).min(MAX_GATHERING);
        if !self.workers.is_empty() && Instant::now() < due {
            queue.due = Some(due);
            return Vec::new();
        }
        queue.waiting_since = None;
        landable.into_iter().cloned().collect()
    }

    pub(super) async fn finish_batch(&mut self, result: BatchResult) -> Result<(), Error> {
        let BatchResult { stack, conflicts, verdict, judged, setback, failing_on_tip, took } = result;
        let Some((members, stop)) = self.queue.batch.take() else { return Ok(()) };
        for id in &members {
            let progress = self.progress(id);
            if progress.state.is_in_queue() {
                progress.state = TaskState::Queued;
            }
        }
        if stop.is_cancelled() {
            return Ok(());
        }
        for (id, files) in conflicts {
            let progress = self.progress(&id);
            // Where one side has deleted a file, no marker shows that nobody has looked.
            (progress.has_conflict, progress.is_unfinished) = (true, true);
            let evidence = format!("It conflicts with work that landed first, in {}.", text::list(&files));
            self.send_back(&id, &evidence).await?;
        }
        if let Some(setback) = setback {
            self.set_back(setback, None);
            return Ok(());
        }
        if let (Some(baseline), false) = (&mut self.run.progress.baseline, failing_on_tip.is_empty()) {
            let names = text::list(&failing_on_tip);
            baseline.failing.extend(failing_on_tip);
            self.note(format!(
                "These tests began to fail with no task's change, and count against none: {names}."
            ));
            return Ok(());
        }
        self.note_flaky(&verdict);
        match verdict {
            Verdict::Passed(_) => {
                self.queue.last_check = took;
                self.run.progress.checks.passed += 1;
                self.land_if_accepted(stack, judged).await
            }
            Verdict::Stopped => Ok(()),
            failed => self.find_culprit(stack, &failed).await,
        }
    }

    pub(super) fn note_flaky(&mut self, verdict: &Verdict) {
        if let Verdict::Passed(findings) | Verdict::Failed { findings, .. } = verdict {
            self.run.progress.flaky.extend(findings.proofs.iter().flat_map(|proof| proof.flaky.clone()));
        }
    }

    async fn find_culprit(&mut self, stack: Landing, verdict: &Verdict) -> Result<(), Error> {
        let (Verdict::Failed { command, .. } | Verdict::SetupFailed { command, .. }) = verdict else {
            return Ok(());
        };
        let mut ids: Vec<_> = stack.tasks.into_iter().map(|(id, _)| id).collect();
        self.run.progress.checks.failed += 1;
        self.tell(Update::CheckFailed { tasks: ids.clone(), command: command.clone() });
        if let [id] = ids.as_slice() {
            let progress = self.progress(id);
            progress.has_conflict = false;
            if let Verdict::Failed { findings, .. } = verdict {
                progress.proof = findings.proofs.last().cloned();
            }
            return self.send_back(id, &objection(verdict).unwrap_or_default()).await;
        }
        let second = ids.split_off(ids.len() / 2);
        self.queue.halves.extend([second, ids]);
        Ok(())
    }

    /// If one task is not accepted, the others stay in the queue with their reviews, and are checked without it.
    async fn land_if_accepted(&mut self, stack: Landing, judged: Vec<Judged>) -> Result<(), Error> {
        let (mut is_accepted, reviewer) = (true, self.services.settings.team.models.reviewer.clone());
        for Judged { id, proof, review } in judged {
            self.progress(&id).proof = Some(proof);
            let Some(attempted) = review else { continue };
            is_accepted &= attempted.review.as_ref().is_some_and(|review| review.is_accepted);
            self.progress(&id).review.clone_from(&attempted.review);
            match (attempted.review, attempted.outcome) {
                (Some(review), _) if review.is_accepted => self.end_outage(&reviewer),
                (Some(review), _) => {
                    self.progress(&id).needs_change = true;
                    let evidence = format!("The reviewer rejects it: {}", review.reasons.join("\n"));
                    self.send_back(&id, &evidence).await?;
                }
                (None, Outcome::SetBack(setback)) => self.set_back(setback, reviewer.clone()),
                (None, Outcome::Stopped) => {}
                (None, outcome) => self.review_again(&id, outcome).await?,
            }
        }
        if is_accepted { self.land(stack).await } else { Ok(()) }
    }

    /// It takes an attempt, so that it cannot go on for ever, but no Kobold, since the work is not at fault.
    async fn review_again(&mut self, id: &str, outcome: Outcome) -> Result<(), Error> {
        let cause = if let Outcome::Failed { evidence } = outcome { evidence } else { String::new() };
        self.send_back(id, &format!("{NO_VERDICT}\n{cause}")).await?;
        let progress = self.progress(id);
        if progress.state == TaskState::Pending {
            (progress.state, progress.attempts) = (TaskState::Queued, progress.attempts + 1);
        }
        Ok(())
    }
}
