//! The merge queue. Waiting tasks are stacked on the branch's tip and verified as one; a batch that fails is halved.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Done, Drake, schedule};
use crate::{
    Check, Error, Executor, Git, Preparation, Task, TaskState, Update, Verdict, briefs, state::Landing, text,
};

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
}

struct Candidate {
    id: String,
    commit: Option<String>,
    message: String,
    own_check: Option<String>,
}

struct Batch {
    git: Git,
    executor: Arc<dyn Executor>,
    tip: String,
    candidates: Vec<Candidate>,
    verify: Option<String>,
    preparation: Preparation,
}

pub(super) struct BatchResult {
    stack: Landing,
    /// The tasks that conflict with the branch itself, and where.
    conflicts: Vec<(String, Vec<String>)>,
    /// `None` if nothing could be stacked.
    verdict: Option<Verdict>,
    took: Duration,
}

impl Batch {
    async fn run(self, stop: &CancellationToken) -> Result<BatchResult, Error> {
        let Self { git, executor, tip, candidates, verify, preparation } = self;
        let mut stack = Landing { tip: tip.clone(), tasks: Vec::new() };
        let (mut tree, mut conflicts, mut commands) = (git.tree_of(&tip).await?, Vec::new(), Vec::new());
        for Candidate { id, commit, message, own_check } in candidates {
            let mut made = None;
            if let Some(commit) = commit {
                let merge = git.merge(&stack.tip, &commit).await?;
                if !merge.conflicts.is_empty() {
                    // The task conflicts only with work that may never land, so it waits for the next batch.
                    conflicts.extend((stack.tip == tip).then_some((id, merge.conflicts)));
                    continue;
                }
                if merge.tree != tree {
                    stack.tip = git.commit(&merge.tree, &[&stack.tip], &message).await?;
                    (tree, made) = (merge.tree, Some(stack.tip.clone()));
                }
            }
            stack.tasks.push((id, made));
            commands.extend(own_check.filter(|own| !commands.contains(own) && verify.as_ref() != Some(own)));
        }
        commands.extend(verify);
        let started = Instant::now();
        let check = Check { commit: stack.tip.clone(), commands, preparation };
        let verdict = if stack.tasks.is_empty() { None } else { Some(executor.check(check, stop).await?) };
        Ok(BatchResult { stack, conflicts, verdict, took: started.elapsed() })
    }
}

impl Drake {
    pub(super) fn start_batch(&mut self) {
        let tasks = self.next_batch();
        if tasks.is_empty() {
            return;
        }
        let candidate = |task: &Task| Candidate {
            id: task.id.clone(),
            commit: self.run.tasks.get(&task.id).and_then(|progress| progress.commit.clone()),
            message: briefs::commit_message(&self.run, task),
            own_check: task.own_check().map(str::to_owned),
        };
        let batch = Batch {
            git: self.services.git.clone(),
            executor: self.services.executor.clone(),
            tip: self.run.progress.tip.clone(),
            candidates: tasks.iter().map(candidate).collect(),
            verify: self.run.verify().map(str::to_owned),
            preparation: self.run.orders.preparation.clone(),
        };
        let (ids, stop): (Vec<_>, _) =
            (tasks.into_iter().map(|task| task.id).collect(), self.shift.child_token());
        ids.iter().for_each(|id| self.progress(id).state = TaskState::Verifying);
        self.tell(Update::CheckStarted { tasks: ids.clone() });
        self.queue.batch = Some((ids, stop.clone()));
        self.jobs.spawn(async move { batch.run(&stop).await.map(Done::Batch) });
    }

    /// Empty while a batch is being verified or gathered.
    fn next_batch(&mut self) -> Vec<Task> {
        let (queue, landable) = (&mut self.queue, schedule::landable(&self.run));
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

    pub(super) async fn finish_batch(
        &mut self,
        BatchResult { stack, conflicts, verdict, took }: BatchResult,
    ) -> Result<(), Error> {
        let Some((members, stop)) = self.queue.batch.take() else { return Ok(()) };
        for id in &members {
            let progress = self.progress(id);
            if progress.state == TaskState::Verifying {
                progress.state = TaskState::Queued;
            }
        }
        if stop.is_cancelled() {
            return Ok(());
        }
        for (id, files) in conflicts {
            self.progress(&id).has_conflict = true;
            let evidence = format!("It conflicts with work that landed first, in {}.", text::list(&files));
            self.send_back(&id, &evidence).await?;
        }
        let mut ids: Vec<_> = stack.tasks.iter().map(|(id, _)| id.clone()).collect();
        match verdict {
            Some(Verdict::Passed) => {
                self.queue.last_check = took;
                self.run.progress.checks.passed += 1;
                self.land(stack).await
            }
            Some(Verdict::Failed { command, output }) => {
                self.run.progress.checks.failed += 1;
                self.tell(Update::CheckFailed { tasks: ids.clone(), command: command.clone() });
                if let [id] = ids.as_slice() {
                    self.progress(id).has_conflict = false;
                    return self
                        .send_back(id, &format!("`{command}` failed on the merged result:\n{output}"))
                        .await;
                }
                let second = ids.split_off(ids.len() / 2);
                self.queue.halves.extend([second, ids]);
                Ok(())
            }
            Some(Verdict::Stopped) | None => Ok(()),
        }
    }
}
