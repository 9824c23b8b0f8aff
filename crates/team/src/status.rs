//! A run as front ends show it.

use std::collections::HashMap;

use lair_protocol::{Proof, Usage};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Checks, FailedAttempt, FinalReview, Flag, Merged, Question, Review, Role, RunId, RunState, SessionEntry,
    Standing, StepProgress, Survey, Task, TaskState,
    drake::undeclared,
    state::{Hold, Run, total_usage},
};

/// A run at a glance.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = TeamSummary)]
pub struct Summary {
    #[schema(value_type = String)]
    pub id: RunId,
    pub name: String,
    pub owner: String,
    pub repository: String,
    pub branch: String,
    pub state: RunState,
    /// Why it stopped short or, while it is live, what it waits for.
    pub reason: Option<String>,
    /// Whether a process holds it, if only to wait out a pause.
    pub is_live: bool,
    /// In milliseconds since 1970.
    pub created_at: i64,
    pub tally: Tally,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = TeamStatus)]
pub struct Status {
    #[serde(flatten)]
    pub summary: Summary,
    /// The commit that the run began from.
    pub base: String,
    pub tip: String,
    pub spec: Option<String>,
    pub survey: Option<Survey>,
    /// Where its commands start, from the repository's top.
    pub folder: String,
    pub verify: Option<String>,
    pub setup: Option<String>,
    pub workers: u32,
    /// In US dollars.
    pub budget: Option<f64>,
    pub checks: Checks,
    /// What the user should know, such as that the verify command failed before any work.
    pub notes: Vec<String>,
    pub lessons: Vec<String>,
    /// The tests that failed before the run, and still do.
    pub failing: Vec<String>,
    /// Those of them that keep the run from being done.
    pub unexcused: Vec<String>,
    /// Parts of the names of the tests that may still fail at the end.
    pub known_failures: Vec<String>,
    /// The tests that failed and then passed on the same files.
    pub flaky: Vec<String>,
    /// What Wyvern would have asked, each with what the plan assumes.
    pub open_questions: Vec<String>,
    /// `None` until a reviewer has read the tip against the specification.
    pub final_review: Option<FinalReview>,
    /// The last merge that worked.
    pub merged: Option<Merged>,
    /// Why the last merge failed.
    pub merge_failure: Option<String>,
    /// Whether this server is merging it now.
    pub is_merging: bool,
    /// Wyrm's, Wyvern's and the last reviewer's.
    pub sessions: Vec<SessionEntry>,
    /// In the plan's order.
    pub tasks: Vec<TaskStatus>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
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
    /// The Planner's, each Kobold's and each reviewer's, oldest first.
    pub sessions: Vec<SessionEntry>,
    pub usage: Usage,
    /// `None` if it has changed nothing.
    pub commit: Option<String>,
    /// What it had landed before it was reopened. That stays on the run's branch.
    pub earlier_commits: Vec<String>,
    /// Holds the work of a task that failed.
    pub branch: Option<String>,
    pub changed: Vec<String>,
    /// Those of them that its plan does not name, if it names any.
    pub undeclared: Vec<String>,
    /// What it has landed that needs a yes at merge.
    pub flags: Vec<Flag>,
    pub summary: Option<String>,
    /// Why the last attempt did not land.
    pub evidence: Option<String>,
    /// Oldest first. They stay once it has landed.
    pub failed_attempts: Vec<FailedAttempt>,
    /// Of its last check on the merged result.
    pub proof: Option<Proof>,
    /// That proof in words, the verdict first.
    pub receipt: Vec<String>,
    pub review: Option<Review>,
    pub assumptions: Vec<String>,
    /// While it is `asking`, the last has no answer.
    pub questions: Vec<Question>,
    /// What the user said each time that they reopened it.
    pub feedback: Vec<String>,
    /// What lair left out of its commit.
    pub notes: Vec<String>,
    /// The attempts of its `best_of`.
    pub standings: Vec<Standing>,
}

/// How many tasks are how far, and what all sessions have used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
#[schema(as = TeamTally)]
pub struct Tally {
    pub total: usize,
    pub landed: usize,
    pub failed: usize,
    pub asking: usize,
    /// With a Planner or a Kobold.
    pub working: usize,
    /// In the merge queue.
    pub queued: usize,
    pub usage: Usage,
}

/// What happens in a run, for the process that started it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Update {
    Run {
        state: RunState,
    },
    Note {
        text: String,
    },
    /// Wyrm, Wyvern or the last reviewer begins.
    Role {
        role: Role,
    },
    Planned {
        tasks: usize,
    },
    /// With `pending` or `failed`, `detail` says why an attempt did not land. With `asking`, it is the question.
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
    /// What has landed and needs a yes at merge, each with its task's id.
    pub fn flags(&self) -> impl Iterator<Item = (&str, &Flag)> {
        self.tasks.iter().flat_map(|task| task.flags.iter().map(|flag| (task.id.as_str(), flag)))
    }

    /// What the last reviewer finds missing.
    pub fn missing(&self) -> &[String] {
        let review = self.final_review.as_ref().and_then(|last| last.review.as_ref());
        review.filter(|review| !review.is_accepted).map_or(&[], |review| &review.reasons)
    }
}

impl Run {
    pub fn tally(&self) -> Tally {
        let mut tally =
            Tally { total: self.orders.plan.tasks.len(), usage: self.usage(), ..Tally::default() };
        for progress in self.orders.plan.tasks.iter().filter_map(|task| self.tasks.get(&task.id)) {
            match progress.state {
                TaskState::Landed => tally.landed += 1,
                TaskState::Failed => tally.failed += 1,
                TaskState::Planning | TaskState::Working => tally.working += 1,
                TaskState::Asking => tally.asking += 1,
                TaskState::Queued | TaskState::Verifying | TaskState::Reviewing => tally.queued += 1,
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
            (Merged, _) if self.is_complete() => Merged,
            (Running | Interrupted, None)
                if !is_live && self.has_all_landed() && self.lacks_final_review() =>
            {
                Interrupted
            }
            (state, _) if self.is_complete() && (state == Done || !is_live) => Done,
            (_, Some(Hold::Cancelled)) => Cancelled,
            (_, Some(Hold::Paused)) => Paused,
            (state @ (Surveying | Planning | Review | SpecChanged), None) if is_live => state,
            _ if is_live => Running,
            (Draft, None) => Draft,
            _ if self.orders.has_stale_plan() => SpecChanged,
            _ if self.orders.wants_review && !self.orders.needs_plan() => Review,
            (state @ (OverBudget | SpecChanged), None) => state,
            _ => self.state_at_end().unwrap_or(Interrupted),
        }
    }

    /// How a run stands that is not complete, if nothing more can be done without the user.
    pub fn state_at_end(&self) -> Option<RunState> {
        let (Tally { asking, failed, .. }, tasks) = (self.tally(), &self.orders.plan.tasks);
        let can_go_on = |task: &Task| match self.tasks.get(&task.id).map(|it| it.state.at_rest()) {
            None | Some(TaskState::Pending) => task.depends_on.iter().all(|need| self.has_landed(need)),
            state => state == Some(TaskState::Queued),
        };
        match () {
            () if self.orders.needs_plan() || self.baseline().is_none() || tasks.iter().any(can_go_on) => {
                None
            }
            () if asking > 0 => Some(RunState::Asking),
            () if failed > 0 => Some(RunState::Failed),
            () => Some(RunState::TestsFailing),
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
            reason: if is_live { &self.progress.outage } else { &self.progress.reason }.clone(),
            is_live,
            created_at: self.created_at,
            tally: self.tally(),
        }
    }

    pub fn status(self, is_live: bool) -> Status {
        let (summary, tasks, verify) =
            (self.summary(is_live), self.graph(), self.verify().map(str::to_owned));
        let (failing, unexcused) = (self.old_failures().to_vec(), self.unexcused_failures());
        let Self { orders, progress, .. } = self;
        Status {
            summary,
            failing,
            unexcused,
            folder: orders.preparation.folder,
            known_failures: orders.known_failures,
            flaky: Vec::from_iter(progress.flaky),
            open_questions: progress.open_questions,
            final_review: progress.final_review.filter(|review| review.tip == progress.tip),
            merged: progress.merged,
            merge_failure: progress.merge_failure,
            is_merging: false,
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
            undeclared: undeclared(task, &progress.steps, &progress.changed, &self.orders.preparation.folder),
            flags: if progress.has_work_on_branch() { progress.flags } else { Vec::new() },
            attempts: progress.attempts,
            steps: progress.steps,
            usage: total_usage(&progress.sessions),
            sessions: progress.sessions,
            commit: progress.commit,
            earlier_commits: progress.earlier_commits,
            branch: has_branch.then(|| self.task_branch(&task.id)),
            changed: progress.changed,
            summary: progress.summary,
            evidence: progress.evidence,
            failed_attempts: progress.failed_attempts,
            receipt: progress.proof.iter().flat_map(|proof| proof.receipt().lines).collect(),
            proof: progress.proof,
            review: progress.review,
            assumptions: progress.claims.assumptions,
            questions: progress.questions,
            feedback: self.orders.feedback_on(&task.id).to_vec(),
            notes: progress.notes,
            standings: progress.standings,
        }
    }
}
