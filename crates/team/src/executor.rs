//! Where attempts and checks run. The scheduler and the merge queue know only this trait, and all that passes
//! through it can be serialised, so it may lead to other machines.

use std::path::Path;

use async_trait::async_trait;
use lair_protocol::{SessionId, Usage};
use lair_store::{NewSession, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use crate::{Error, RunId, Step};

/// Every commit that an input names is in the run's repository, and so must be the one that a result names.
/// An `Err` means that no work can be done at all: it stops the run, and counts against no task.
#[async_trait]
pub trait Executor: Send + Sync {
    /// After a stop or a crash, it is called again with the same [`Attempt::id`], and may go on from where it was.
    async fn attempt(
        &self,
        attempt: Attempt,
        report: Reporter<'_>,
        stop: &CancellationToken,
    ) -> Result<Attempted, Error>;

    async fn check(&self, check: Check, stop: &CancellationToken) -> Result<Verdict, Error>;

    /// The run has ended, and no attempt is left to go on with.
    async fn clean_up(&self) {}
}

/// Takes news of an attempt while it runs. Each replaces the one before.
pub type Reporter<'a> = &'a (dyn Fn(Activity) + Send + Sync);

/// One session of a Planner or a Kobold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub id: String,
    pub task: String,
    pub assignment: Assignment,
    pub steps: Vec<StepProgress>,
    /// The commit to work on, which becomes the parent of the result.
    pub base: String,
    /// An earlier attempt's commit, to be merged into the files first, with markers where it conflicts.
    pub previous: Option<String>,
    pub preparation: Preparation,
    pub commit_message: String,
}

impl Attempt {
    /// Of its session.
    pub fn title(&self) -> String {
        format!("{}: {}", self.assignment.role, self.task)
    }
}

/// What an agent is asked to do, and within which limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub run: RunId,
    pub owner: String,
    pub role: Role,
    pub agent: String,
    /// `None` leaves it to the flags and settings where the session runs.
    pub model: Option<String>,
    pub prompt: String,
    /// Run within the session, so that a failure reaches the model while it has the context.
    pub verify: Option<String>,
    /// What is left of the run's, in US dollars.
    pub budget: Option<f64>,
    pub timeout_seconds: u64,
}

impl Assignment {
    /// Stores a session under the run's own, which is its own parent so that none of them is ever listed.
    pub fn store_session(
        &self,
        store: &Store,
        id: SessionId,
        title: &str,
        workspace: &Path,
    ) -> Result<(), Error> {
        let session = NewSession { id, owner: &self.owner, parent: Some(self.run), workspace, title };
        match store.insert(NewSession { id: self.run, title: "Team", ..session }) {
            Ok(_) | Err(lair_store::Error::Exists(_)) => Ok(store.insert(session).map(drop)?),
            Err(error) => Err(error.into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempted {
    pub outcome: Outcome,
    pub activity: Option<Activity>,
    /// The files as the Kobold left them, on top of `base`, also after a failure. `None` if they are as in `base`.
    pub commit: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Outcome {
    /// The model says so, which only a check can confirm.
    Done {
        summary: String,
    },
    Failed {
        evidence: String,
    },
    /// By the token, or at the end of the budget.
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub session: SessionEntry,
    pub steps: Vec<StepProgress>,
    pub lessons: Vec<String>,
}

/// Commands to run in a clean checkout of a commit, in order, until one fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub commit: String,
    pub commands: Vec<String>,
    pub preparation: Preparation,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed { command: String, output: String },
    Stopped,
}

/// What a checkout needs before it can build.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preparation {
    /// Runs with network, so only the user may choose it.
    pub setup: Option<String>,
    /// Ignored files and folders of the user's working tree.
    pub copy: Vec<String>,
    /// The time limit of the setup command, and of each verify command.
    pub command_seconds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = TeamRole)]
pub enum Role {
    Wyrm,
    Wyvern,
    Planner,
    Kobold,
}

impl std::fmt::Display for Role {
    /// The name, with the job beside it.
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Wyrm => "Wyrm (survey)",
            Self::Wyvern => "Wyvern (task graph)",
            Self::Planner => "Planner (steps)",
            Self::Kobold => "Kobold (worker)",
        })
    }
}

/// An ordinary session, whose log is the transcript.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamSession)]
pub struct SessionEntry {
    pub id: SessionId,
    pub role: Role,
    pub agent: String,
    pub model: String,
    /// Of the whole session so far.
    pub usage: Usage,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamStepProgress)]
pub struct StepProgress {
    pub step: Step,
    pub state: StepState,
    pub output: Option<String>,
}

impl StepProgress {
    pub fn new(step: Step) -> Self {
        Self { step, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = TeamStepState)]
pub enum StepState {
    #[default]
    #[schemars(skip)]
    Pending,
    Completed,
    Failed,
    Skipped,
}
