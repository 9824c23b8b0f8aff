//! What is stored of a run.
//!
//! It has two halves. [`Orders`] say what the user wants, and any process may amend them. [`Progress`] and
//! [`TaskProgress`] say what has been done, and only the process that holds the run writes them. So a control never
//! races with the scheduler. All are stored as JSON: give a new field a default.

mod orders;
mod progress;
mod task;

use std::{collections::BTreeMap, path::PathBuf};

use lair_protocol::{SessionId, Usage};

pub(crate) use self::{
    orders::{Hold, Orders, RememberedFlags},
    progress::{Baseline, Landing, Progress},
    task::{OpenAttempt, TaskProgress},
};
pub use self::{
    progress::{Checks, FinalReview, RunState, Survey},
    task::{FailedAttempt, Flag, FlagKind, Question, TaskState},
};
use crate::{Check, Preparation, SessionEntry, StepProgress, Task};

/// Also the id of the hidden session that is the parent of all of the run's sessions.
pub type RunId = SessionId;

#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub id: RunId,
    pub owner: String,
    /// The top of the user's working tree.
    pub repository: PathBuf,
    pub name: String,
    /// In milliseconds since 1970.
    pub created_at: i64,
    pub orders: Orders,
    pub progress: Progress,
    /// By id. A task that was never started has no entry; one that has left the plan keeps its own.
    /// Their order is fixed, since a sum of costs must not differ from one reading to the next.
    pub tasks: BTreeMap<String, TaskProgress>,
}

impl Run {
    pub fn branch(&self) -> String {
        format!("lair/{}", self.name)
    }

    /// Git allows no branch below another, hence the prefix of its own.
    pub fn task_branch(&self, task: &str) -> String {
        format!("lair-tasks/{}/{task}", self.name)
    }

    /// The user's command, else the one that Wyrm found.
    pub fn verify(&self) -> Option<&str> {
        self.orders.verify.as_deref().or_else(|| self.progress.survey.as_ref()?.verify.as_deref())
    }

    pub fn usage(&self) -> Usage {
        let sessions = self.tasks.values().flat_map(|task| &task.sessions).chain(&self.progress.sessions);
        total_usage(sessions)
    }

    /// The user's own copy of the folder that the run's commands start in. Its settings apply.
    pub fn project(&self) -> PathBuf {
        self.orders.preparation.folder_in(&self.repository)
    }

    pub fn preparation(&self) -> Preparation {
        let may_lack_setup = self.progress.baseline.as_ref().is_some_and(|baseline| baseline.lacks_setup);
        Preparation { may_lack_setup, ..self.orders.preparation.clone() }
            .borrowing_for(self.verify().unwrap_or_default())
    }

    /// Of the project's command alone.
    pub fn check_of(&self, commit: &str) -> Check {
        Check {
            commit: commit.to_owned(),
            commands: self.verify().into_iter().map(str::to_owned).collect(),
            preparation: self.preparation(),
            old_failures: self.old_failures().to_vec(),
            ..Check::default()
        }
    }

    /// What the verify command that is in force says of the tip, once that is known.
    pub fn baseline(&self) -> Option<&Baseline> {
        self.progress.baseline.as_ref().filter(|baseline| Some(baseline.command.as_str()) == self.verify())
    }

    /// The tests that fail on the tip, and did before the run.
    pub fn old_failures(&self) -> &[String] {
        self.baseline().map_or(&[], |baseline| &baseline.failing)
    }

    /// Those of them that the user has not excused.
    pub fn unexcused_failures(&self) -> Vec<String> {
        let is_known = |name: &&String| self.orders.known_failures.iter().any(|part| name.contains(part));
        self.old_failures().iter().filter(|name| !is_known(name)).cloned().collect()
    }

    /// A task's progress, with the orders that were given since it was stored taken into account.
    pub fn progress_of(&self, task: &Task) -> TaskProgress {
        let mut progress = self.tasks.get(&task.id).cloned().unwrap_or_default();
        let (definition, round) =
            (task.definition(), self.orders.retries.get(&task.id).copied().unwrap_or(0));
        if progress.state != TaskState::Landed && progress.definition != definition {
            let steps = task.steps.iter().cloned().map(StepProgress::new).collect();
            let (is_planned, commit) = (!task.steps.is_empty(), self.orders.merges.get(&task.id).cloned());
            progress = TaskProgress { definition, round, steps, is_planned, commit, ..progress.discarded() };
            // git's own merge is what was found wanting.
            progress.needs_change = progress.commit.is_some();
        }
        if progress.state == TaskState::Failed && progress.round < round {
            progress = TaskProgress { state: TaskState::Pending, attempts: 0, round, ..progress };
        }
        progress.take_feedback(self.orders.feedback_on(&task.id).len());
        progress.take_answer(&self.orders.answers);
        progress
    }

    /// One that the user has reopened has not, until it lands again.
    pub fn has_landed(&self, task: &str) -> bool {
        let is_settled = |it: &TaskProgress| it.feedback_taken == self.orders.feedback_on(task).len();
        self.tasks.get(task).is_some_and(|it| it.state == TaskState::Landed && is_settled(it))
    }

    pub fn has_work_on_branch(&self, task: &str) -> bool {
        self.tasks.get(task).is_some_and(TaskProgress::has_work_on_branch)
    }

    pub fn has_all_landed(&self) -> bool {
        !self.orders.needs_plan() && self.orders.plan.tasks.iter().all(|task| self.has_landed(&task.id))
    }

    pub fn is_complete(&self) -> bool {
        let passes = |baseline: &Baseline| baseline.failure.is_none() && self.unexcused_failures().is_empty();
        self.has_all_landed() && self.baseline().is_some_and(passes)
    }

    /// Whether the branch holds work that no reviewer has read against the specification.
    pub fn lacks_final_review(&self) -> bool {
        let Progress { state, base, tip, final_review, .. } = &self.progress;
        self.orders.spec.is_some()
            && *state != RunState::Merged
            && tip != base
            && final_review.as_ref().is_none_or(|review| review.tip != *tip)
    }
}

pub(crate) fn total_usage<'a>(sessions: impl IntoIterator<Item = &'a SessionEntry>) -> Usage {
    let mut total = Usage::default();
    sessions.into_iter().for_each(|session| total += session.usage);
    total
}
