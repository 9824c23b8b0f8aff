//! A run as front ends show it.

use std::collections::HashMap;

use lair_protocol::Usage;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Checks, Flag, Role, RunId, RunState, SessionEntry, StepProgress, Survey, Task, TaskState,
    state::{Hold, Run, total_usage},
};

/// A run at a glance.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamSummary)]
pub struct Summary {
    #[schema(value_type = String)]
    pub id: RunId,
    pub name: String,
    pub owner: String,
    pub repository: String,
    pub branch: String,
    pub state: RunState,
    /// Why it stopped short.
    pub reason: Option<String>,
    /// Whether a process holds it, if only to wait out a pause.
    pub is_live: bool,
    /// In milliseconds since 1970.
    pub created_at: i64,
    pub tally: Tally,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamStatus)]
pub struct Status {
    #[serde(flatten)]
    pub summary: Summary,
    /// The commit that the run began from.
    pub base: String,
    pub tip: String,
    pub spec: Option<String>,
    pub survey: Option<Survey>,
    pub verify: Option<String>,
    pub setup: Option<String>,
    pub workers: u32,
    /// In US dollars.
    pub budget: Option<f64>,
    pub checks: Checks,
    /// What the user should know, such as that the verify command failed before any work.
    pub notes: Vec<String>,
    pub lessons: Vec<String>,
    /// Wyrm's and Wyvern's.
    pub sessions: Vec<SessionEntry>,
    /// In the plan's order.
    pub tasks: Vec<TaskStatus>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamTaskStatus)]
pub struct TaskStatus {
    pub id: String,
    pub state: TaskState,
    /// As planned, with the priority that is in force.
    pub task: Task,
    /// The length of the longest chain of tasks that it depends on, for drawing the graph.
    pub level: u32,
    pub attempts: u32,
    pub steps: Vec<StepProgress>,
    /// The Planner's and each Kobold's, oldest first.
    pub sessions: Vec<SessionEntry>,
    pub usage: Usage,
    /// `None` if it has changed nothing.
    pub commit: Option<String>,
    /// Holds the work of a task that failed.
    pub branch: Option<String>,
    pub changed: Vec<String>,
    pub flags: Vec<Flag>,
    pub summary: Option<String>,
    /// Why the last attempt did not land.
    pub evidence: Option<String>,
}

/// How many tasks are how far, and what all sessions have used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamTally)]
pub struct Tally {
    pub total: usize,
    pub landed: usize,
    pub failed: usize,
    /// With a Planner or a Kobold.
    pub working: usize,
    /// In the merge queue.
    pub queued: usize,
    pub usage: Usage,
}

/// What happens in a run, for the process that started it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Update {
    Run {
        state: RunState,
    },
    Note {
        text: String,
    },
    /// Wyrm or Wyvern begins.
    Role {
        role: Role,
    },
    Planned {
        tasks: usize,
    },
    /// With `pending` or `failed`, `detail` says why an attempt did not land.
    Task {
        id: String,
        title: String,
        state: TaskState,
        attempt: u32,
        detail: Option<String>,
    },
    /// With no tasks, it is the project before any work.
    CheckStarted {
        tasks: Vec<String>,
    },
    CheckFailed {
        tasks: Vec<String>,
        command: String,
    },
    Tally(Tally),
}

impl Status {
    /// The changes to tests and checks that have landed, each with its task's id.
    pub fn flags(&self) -> impl Iterator<Item = (&str, &Flag)> {
        let landed = self.tasks.iter().filter(|task| task.state == TaskState::Landed);
        landed.flat_map(|task| task.flags.iter().map(|flag| (task.id.as_str(), flag)))
    }
}

impl Run {
    pub fn is_complete(&self) -> bool {
        !self.orders.needs_plan() && self.orders.plan.tasks.iter().all(|task| self.has_landed(&task.id))
    }

    pub fn tally(&self) -> Tally {
        let mut tally =
            Tally { total: self.orders.plan.tasks.len(), usage: self.usage(), ..Tally::default() };
        for progress in self.orders.plan.tasks.iter().filter_map(|task| self.tasks.get(&task.id)) {
            match progress.state {
                TaskState::Landed => tally.landed += 1,
                TaskState::Failed => tally.failed += 1,
                TaskState::Planning | TaskState::Working => tally.working += 1,
                TaskState::Queued | TaskState::Verifying => tally.queued += 1,
                TaskState::Pending | TaskState::Blocked => {}
            }
        }
        tally
    }

    /// The run as the next process to hold it would find it.
    pub fn settled(mut self, is_live: bool) -> Self {
        for task in &self.orders.plan.tasks {
            let mut progress = self.progress_of(task);
            progress.state = if is_live { progress.state } else { progress.state.at_rest() };
            self.tasks.insert(task.id.clone(), progress);
        }
        self
    }

    pub fn state(&self, is_live: bool) -> RunState {
        use RunState::*;
        match (self.progress.state, self.orders.hold) {
            (state @ (Done | Merged), _) if self.is_complete() => state,
            (_, Some(Hold::Cancelled)) => Cancelled,
            (_, Some(Hold::Paused)) => Paused,
            (Paused | Interrupted | Done | Failed | Merged | OverBudget | Draft, None) if is_live => Running,
            (state, None) if is_live => state,
            (Draft, None) => Draft,
            _ if self.orders.needs_plan() && self.orders.planned_for.is_some() => SpecChanged,
            _ if self.orders.wants_review && !self.orders.needs_plan() => Review,
            (Surveying | Planning | Review | Running | Paused | Done | Merged, None) => Interrupted,
            (state, None) => state,
        }
    }

    pub fn summary(&self, is_live: bool) -> Summary {
        Summary {
            id: self.id,
            name: self.name.clone(),
            owner: self.owner.clone(),
            repository: self.repository.to_string_lossy().into_owned(),
            branch: self.branch(),
            state: self.state(is_live),
            reason: self.progress.reason.clone(),
            is_live,
            created_at: self.created_at,
            tally: self.tally(),
        }
    }

    pub fn status(self, is_live: bool) -> Status {
        let (summary, tasks, verify) =
            (self.summary(is_live), self.graph(), self.verify().map(str::to_owned));
        let Self { orders, progress, .. } = self;
        Status {
            summary,
            base: progress.base,
            tip: progress.tip,
            spec: orders.spec.map(|spec| spec.text),
            survey: progress.survey,
            verify,
            setup: orders.preparation.setup,
            workers: orders.workers,
            budget: orders.budget,
            checks: progress.checks,
            notes: progress.notes,
            lessons: progress.lessons,
            sessions: progress.sessions,
            tasks,
        }
    }

    fn graph(&self) -> Vec<TaskStatus> {
        let plan = &self.orders.plan;
        let positions: HashMap<_, usize> = plan.tasks.iter().map(|task| &task.id).zip(0..).collect();
        let mut tasks: Vec<_> = plan.tasks.iter().map(|task| self.task_status(task)).collect();
        for position in plan.order() {
            for &need in plan.tasks[position].depends_on.iter().filter_map(|need| positions.get(need)) {
                let TaskStatus { level, state, .. } = tasks[need];
                let task = &mut tasks[position];
                task.level = task.level.max(level + 1);
                if matches!(state, TaskState::Failed | TaskState::Blocked) && task.state == TaskState::Pending
                {
                    task.state = TaskState::Blocked;
                }
            }
        }
        tasks
    }

    fn task_status(&self, task: &Task) -> TaskStatus {
        let progress = self.tasks.get(&task.id).cloned().unwrap_or_default();
        let has_branch = progress.state == TaskState::Failed
            && progress.commit.is_some()
            && progress.kept == progress.commit;
        TaskStatus {
            id: task.id.clone(),
            state: progress.state,
            task: Task { priority: self.orders.priority_of(task), ..task.clone() },
            level: 0,
            attempts: progress.attempts,
            steps: progress.steps,
            usage: total_usage(&progress.sessions),
            sessions: progress.sessions,
            commit: progress.commit,
            branch: has_branch.then(|| self.task_branch(&task.id)),
            changed: progress.changed,
            flags: progress.flags,
            summary: progress.summary,
            evidence: progress.evidence,
        }
    }
}
