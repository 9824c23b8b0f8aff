//! Starting attempts, and what follows from their results.

use lair_protocol::mint_id;
use tokio_util::sync::CancellationToken;

use super::{Done, Drake, Report, branch::tidy_branch, record_session, schedule};
use crate::{
    Activity, Assignment, Attempt, Attempted, Error, Flag, Outcome, Role, Task, TaskState, Update, briefs,
    flags,
    state::{OpenAttempt, TaskProgress},
    text,
};

/// The newest are kept, so that a brief does not grow with the run.
const MAX_LESSONS: usize = 20;
const SUMMARY_BYTES: usize = 6_000;
const EVIDENCE_BYTES: usize = 14_000;

/// An attempt that is running.
pub(super) struct Worker {
    stop: CancellationToken,
    /// The task has been edited or removed, so only what the attempt cost still counts.
    is_stale: bool,
}

impl Worker {
    pub fn stop(&self) {
        self.stop.cancel();
    }
}

pub(super) struct Finished {
    task: String,
    attempted: Attempted,
    changed: Vec<String>,
    flags: Vec<Flag>,
}

impl Drake {
    pub(super) fn progress(&mut self, id: &str) -> &mut TaskProgress {
        self.unsaved.insert(id.to_owned());
        self.run.tasks.entry(id.to_owned()).or_default()
    }

    pub(super) fn set_state(&mut self, id: &str, state: TaskState, detail: Option<String>) {
        let progress = self.progress(id);
        progress.state = state;
        let attempt = progress.attempts;
        let title = self.run.orders.plan.task(id).map(|task| task.title.clone()).unwrap_or_default();
        self.tell(Update::Task { id: id.to_owned(), title, state, attempt, detail });
    }

    /// Starts afresh each task that was edited or is to be retried, and drops the work on any that was removed.
    pub(super) fn follow_plan(&mut self) {
        let plan = &self.run.orders.plan;
        let planned = plan.tasks.iter().map(|task| (task.id.clone(), self.run.progress_of(task)));
        let removed =
            self.run.tasks.iter().filter(|(id, it)| it.state != TaskState::Landed && plan.task(id).is_none());
        let removed = removed.map(|(id, it)| (id.clone(), it.discarded()));
        let changes: Vec<_> =
            planned.chain(removed).filter(|(id, new)| self.run.tasks.get(id) != Some(new)).collect();
        for (id, progress) in changes {
            if let Some(worker) = self.workers.get_mut(&id) {
                worker.is_stale = true;
                worker.stop();
            }
            self.queue.withdraw(&id);
            *self.progress(&id) = progress;
        }
    }

    pub(super) fn start_tasks(&mut self) {
        while self.workers.len() < self.run.orders.workers as usize
            && self.budget_left() != Some(0.0)
            && let Some(task) = schedule::next_task(&self.run, |id| !self.workers.contains_key(id)).cloned()
        {
            self.start_attempt(&task);
        }
    }

    fn start_attempt(&mut self, task: &Task) {
        let base = self.run.progress.tip.clone();
        let progress = self.progress(&task.id);
        let role = if progress.is_planned { Role::Kobold } else { Role::Planner };
        if progress.underway.is_none() && role == Role::Kobold {
            progress.attempts += 1;
        }
        let OpenAttempt { id, base } =
            progress.underway.get_or_insert(OpenAttempt { id: mint_id("attempt"), base }).clone();
        let progress = progress.clone();
        let attempt = Attempt {
            id,
            task: task.id.clone(),
            assignment: self.assign(task, &progress, role),
            steps: progress.steps,
            base,
            previous: progress.commit,
            preparation: self.run.orders.preparation.clone(),
            commit_message: briefs::commit_message(&self.run, task),
        };
        self.set_state(
            &task.id,
            if role == Role::Kobold { TaskState::Working } else { TaskState::Planning },
            None,
        );

        let stop = self.shift.child_token();
        self.workers.insert(task.id.clone(), Worker { stop: stop.clone(), is_stale: false });
        let commands: Vec<_> =
            task.own_check().into_iter().chain(self.run.verify()).map(str::to_owned).collect();
        let (executor, git, reporter) =
            (self.services.executor.clone(), self.services.git.clone(), self.reporter.clone());
        self.jobs.spawn(async move {
            let (task, base) = (attempt.task.clone(), attempt.base.clone());
            let report = |activity| drop(reporter.send(Report::Task(task.clone(), activity)));
            let attempted = executor.attempt(attempt, &report, &stop).await?;
            let (changed, flags) = match &attempted.commit {
                Some(commit) => flags::review(&git, &base, commit, &commands).await?,
                None => Default::default(),
            };
            Ok(Done::Attempt(Box::new(Finished { task, attempted, changed, flags })))
        });
    }

    /// The most specific choice of a model wins.
    fn assign(&self, task: &Task, progress: &TaskProgress, role: Role) -> Assignment {
        let usual = self.assignment(role, briefs::task(&self.run, task, progress, role));
        if role != Role::Kobold {
            return usual;
        }
        let team = &self.services.settings.team;
        let agent = task.agent.clone().unwrap_or(usual.agent);
        let for_retry = team.models.retry.as_ref().filter(|_| progress.attempts > 1);
        let for_agent = team.agent_models.iter().find(|(name, _)| name.eq_ignore_ascii_case(&agent));
        let model = for_retry.or(task.model.as_ref()).or(for_agent.map(|(_, model)| model)).cloned();
        Assignment {
            agent,
            model: model.or(usual.model),
            verify: task.own_check().map(str::to_owned),
            ..usual
        }
    }

    pub(super) fn record_activity(&mut self, id: &str, Activity { session, steps, lessons }: Activity) {
        let is_current = self.workers.get(id).is_some_and(|worker| !worker.is_stale);
        let progress = self.progress(id);
        record_session(&mut progress.sessions, session);
        if is_current {
            progress.steps = steps;
            let new: Vec<_> =
                lessons.into_iter().filter(|lesson| !progress.lessons.contains(lesson)).collect();
            progress.lessons.extend(new);
        }
    }

    pub(super) async fn finish_attempt(&mut self, finished: Finished) -> Result<(), Error> {
        let Finished { task: id, attempted: Attempted { outcome, activity, commit }, changed, flags } =
            finished;
        if let Some(activity) = activity {
            self.record_activity(&id, activity);
        }
        if self.workers.remove(&id).is_none_or(|worker| worker.is_stale) {
            return Ok(());
        }
        let progress = self.progress(&id);
        let evidence = match outcome {
            Outcome::Stopped => {
                progress.state = TaskState::Pending;
                return Ok(());
            }
            // A Kobold can work without planned steps, so a failure to plan them does not fail the task.
            _ if !progress.is_planned => {
                (progress.is_planned, progress.underway, progress.state) = (true, None, TaskState::Pending);
                return Ok(());
            }
            Outcome::Done { summary } => {
                progress.summary = Some(text::clip(&summary, SUMMARY_BYTES).into_owned());
                None
            }
            Outcome::Failed { evidence } => Some(evidence),
        };
        (progress.underway, progress.commit, progress.changed, progress.flags) =
            (None, commit, changed, flags);
        match evidence {
            Some(evidence) => self.send_back(&id, &evidence).await?,
            None => self.set_state(&id, TaskState::Queued, None),
        }
        Ok(())
    }

    /// The task gets another attempt, with the evidence, or else fails.
    pub(super) async fn send_back(&mut self, id: &str, evidence: &str) -> Result<(), Error> {
        let limit = self.run.orders.attempts;
        let evidence = text::clip(evidence, EVIDENCE_BYTES).into_owned();
        let progress = self.progress(id);
        progress.evidence = Some(evidence.clone());
        if progress.attempts < limit {
            self.set_state(id, TaskState::Pending, Some(evidence));
            return Ok(());
        }
        self.share_lessons(id);
        self.set_state(id, TaskState::Failed, Some(evidence));
        self.save()?;
        let (git, branch) = (self.services.git.clone(), self.run.task_branch(id));
        tidy_branch(&git, &branch, self.progress(id)).await
    }

    /// Once a task is finished, later ones learn what its Kobolds shared, and what it stumbled over.
    pub(super) fn share_lessons(&mut self, id: &str) {
        let progress = self.progress(id);
        let mut lessons = std::mem::take(&mut progress.lessons);
        let stumble = progress.evidence.as_ref().filter(|_| !progress.has_conflict);
        lessons.extend(stumble.map(|evidence| format!("An attempt failed. {}", text::clip(evidence, 300))));
        let shared = &mut self.run.progress.lessons;
        shared.extend(lessons.iter().map(|lesson| format!("({id}) {}", lesson.replace('\n', " "))));
        shared.drain(..shared.len().saturating_sub(MAX_LESSONS));
    }
}
