//! What is stored of a run.
//!
//! It has two halves. [`Orders`] say what the user wants, and any process may amend them. [`Progress`] and
//! [`TaskProgress`] say what has been done, and only the process that holds the run writes them. So a control never
//! races with the scheduler. All are stored as JSON: give a new field a default.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
};

use lair_protocol::{SessionId, Usage};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Cluster, Flag, Plan, Preparation, Priority, SessionEntry, Spec, StepProgress, Task};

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
    pub tasks: HashMap<String, TaskProgress>,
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

    /// A task's progress, with the orders that were given since it was stored taken into account.
    pub fn progress_of(&self, task: &Task) -> TaskProgress {
        let mut progress = self.tasks.get(&task.id).cloned().unwrap_or_default();
        let (definition, round) =
            (task.definition(), self.orders.retries.get(&task.id).copied().unwrap_or(0));
        if progress.state != TaskState::Landed && progress.definition != definition {
            let steps = task.steps.iter().cloned().map(StepProgress::new).collect();
            let is_planned = !task.steps.is_empty();
            progress = TaskProgress { definition, round, steps, is_planned, ..progress.discarded() };
        }
        if progress.state == TaskState::Failed && progress.round < round {
            progress = TaskProgress { state: TaskState::Pending, attempts: 0, round, ..progress };
        }
        progress
    }

    pub fn has_landed(&self, task: &str) -> bool {
        self.tasks.get(task).is_some_and(|task| task.state == TaskState::Landed)
    }
}

pub(crate) fn total_usage<'a>(sessions: impl IntoIterator<Item = &'a SessionEntry>) -> Usage {
    let mut total = Usage::default();
    sessions.into_iter().for_each(|session| total += session.usage);
    total
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Orders {
    pub spec: Option<Spec>,
    pub plan: Plan,
    /// The digest of the specification that the plan was made for.
    pub planned_for: Option<String>,
    /// Whether the run stops once it has a plan, for the user to read it.
    pub wants_review: bool,
    pub hold: Option<Hold>,
    pub verify: Option<String>,
    pub preparation: Preparation,
    pub workers: u32,
    pub attempts: u32,
    pub attempt_seconds: u64,
    pub budget: Option<f64>,
    pub priorities: BTreeMap<String, Priority>,
    /// How often the user has asked for each task to be tried again.
    pub retries: BTreeMap<String, u32>,
    pub flags: RememberedFlags,
    /// Where the attempts and checks went last, if not to this machine.
    pub cluster: Option<Cluster>,
}

impl Orders {
    pub fn needs_plan(&self) -> bool {
        self.spec.as_ref().is_some_and(|spec| self.planned_for != Some(spec.digest()))
    }

    pub fn set_plan(&mut self, plan: Plan) {
        self.planned_for = self.spec.as_ref().map(Spec::digest);
        self.plan = plan;
    }

    pub fn priority_of(&self, task: &Task) -> Priority {
        self.priorities.get(&task.id).copied().unwrap_or(task.priority)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Hold {
    Paused,
    Cancelled,
}

/// What a run goes on with unless told otherwise. Flags that widen access are never among them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RememberedFlags {
    pub model: Option<String>,
    pub agent: Option<String>,
    pub base_url: Option<String>,
    /// The model was reached through a `--config` file or a URL with a secret in it, and neither is kept.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    pub state: RunState,
    /// Why the run stopped short.
    pub reason: Option<String>,
    /// The commit that the run began from.
    pub base: String,
    /// Where the branch was last seen.
    pub tip: String,
    pub baseline: Option<Baseline>,
    /// Stored before the branch moves, so that a crash just then neither loses nor repeats it.
    pub landing: Option<Landing>,
    pub survey: Option<Survey>,
    /// Wyrm's and Wyvern's.
    pub sessions: Vec<SessionEntry>,
    pub lessons: Vec<String>,
    pub notes: Vec<String>,
    pub checks: Checks,
}

/// What the project's verify command says of the branch's tip.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub command: String,
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Landing {
    pub tip: String,
    /// Each task's id, and its commit unless it changed nothing.
    pub tasks: Vec<(String, Option<String>)>,
}

/// How many merged results were verified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamChecks)]
pub struct Checks {
    pub passed: u32,
    pub failed: u32,
}

/// What Wyrm found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = TeamSurvey)]
pub struct Survey {
    pub summary: String,
    pub stack: Vec<String>,
    pub agents: Vec<String>,
    /// Used if the user gave none.
    pub verify: Option<String>,
    /// Only a suggestion: it would have the network, so the user must give it.
    pub setup: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = TeamRunState)]
pub enum RunState {
    /// Never started.
    #[default]
    Draft,
    Surveying,
    Planning,
    /// The plan waits for the user.
    Review,
    Running,
    Paused,
    /// The specification was edited. The next start plans again.
    SpecChanged,
    OverBudget,
    /// No process is at work on it, and the next start goes on.
    Interrupted,
    /// Every task has landed.
    Done,
    Failed,
    Cancelled,
    Merged,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TaskProgress {
    pub state: TaskState,
    /// The [`Task::definition`] that this is the progress of.
    pub definition: String,
    /// How many of the user's retries have been taken up.
    pub round: u32,
    /// Those begun in this round.
    pub attempts: u32,
    pub underway: Option<OpenAttempt>,
    pub is_planned: bool,
    pub steps: Vec<StepProgress>,
    pub sessions: Vec<SessionEntry>,
    /// Its work, as one commit on top of a commit of the run's branch. Once landed, it is on that branch.
    pub commit: Option<String>,
    /// The commit that lair last put on the task's own branch. Any other commit there is the user's.
    pub kept: Option<String>,
    pub changed: Vec<String>,
    pub flags: Vec<Flag>,
    /// The Kobold's last report.
    pub summary: Option<String>,
    pub lessons: Vec<String>,
    /// Why the last attempt did not land.
    pub evidence: Option<String>,
    pub has_conflict: bool,
}

impl TaskProgress {
    /// What remains when the work is thrown away: what it cost, and its branch.
    pub fn discarded(&self) -> Self {
        Self { sessions: self.sessions.clone(), kept: self.kept.clone(), ..Self::default() }
    }
}

/// An attempt that has begun and not ended. After a restart it is handed to the executor again, as it was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct OpenAttempt {
    pub id: String,
    pub base: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = TeamTaskState)]
pub enum TaskState {
    #[default]
    Pending,
    /// The Planner writes its steps.
    Planning,
    Working,
    /// In the merge queue.
    Queued,
    Verifying,
    Landed,
    Failed,
    /// It depends on a task that failed. This is worked out, and never stored.
    Blocked,
}

impl TaskState {
    /// What becomes of it when the work is stopped.
    pub(crate) fn at_rest(self) -> Self {
        match self {
            Self::Planning | Self::Working => Self::Pending,
            Self::Verifying => Self::Queued,
            state => state,
        }
    }
}
