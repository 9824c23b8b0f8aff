//! Where attempts and checks run. The scheduler and the merge queue know only this trait, and all that passes
//! through it can be serialised, so it may lead to other machines.

use std::path::{Component, Path, PathBuf};

use async_trait::async_trait;
use lair_config::sections::TeamSettings;
use lair_proof::Crossing;
use lair_protocol::{ChangedTest, Proof, SessionId, Usage};
use lair_store::{NewSession, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use crate::{Error, Review, RunId, Step};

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

/// One session of a Planner, a Kobold or a reviewer.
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
    /// To the question at which it stopped. The prompt has it too, for an executor that no longer has the session.
    #[serde(default)]
    pub answer: Option<Answer>,
    /// The commit that it merges, which becomes the second parent of the result.
    #[serde(default)]
    pub merges: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// The question's.
    pub id: String,
    pub message: String,
}

impl Attempt {
    /// A first attempt at `base`, without steps.
    pub(crate) fn new(task: &str, assignment: Assignment, base: String, preparation: Preparation) -> Self {
        let (steps, previous, commit_message, answer, merges) = Default::default();
        let (id, task) = (lair_protocol::mint_id("attempt"), task.to_owned());
        Self { id, task, assignment, steps, base, previous, preparation, commit_message, answer, merges }
    }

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
    #[serde(default)]
    pub claims: Claims,
    /// What lair left out of the commit.
    #[serde(default)]
    pub notes: Vec<String>,
    /// A reviewer's verdict.
    #[serde(default)]
    pub review: Option<Review>,
}

impl Attempted {
    pub fn new(outcome: Outcome, commit: Option<String>) -> Self {
        Self { outcome, activity: None, commit, claims: Claims::default(), notes: Vec::new(), review: None }
    }
}

/// What a Kobold has said in its calls of `finish`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claims {
    /// No file had to change, and its summary says why.
    pub is_unchanged: bool,
    /// It did more than say that it was done.
    pub has_acted: bool,
    pub changed_tests: Vec<ChangedTest>,
    pub assumptions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Outcome {
    /// The model says so, which only a check can confirm.
    Done {
        summary: String,
    },
    /// The model says that it cannot go on.
    Blocked {
        reason: String,
    },
    Failed {
        evidence: String,
    },
    Asked {
        question: String,
    },
    SetBack(Setback),
    /// By the token, or at the end of the budget.
    Stopped,
}

impl Outcome {
    /// Whether the same attempt goes on later.
    pub fn is_unfinished(&self) -> bool {
        matches!(self, Self::Asked { .. } | Self::SetBack(_) | Self::Stopped)
    }
}

/// What has stopped an attempt through no fault of its own, and its cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "setback", content = "cause", rename_all = "snake_case")]
pub enum Setback {
    /// The provider is overloaded or down.
    Outage(String),
    /// No connection could be made, which is an outage only if one could before.
    Unreachable(String),
    /// The provider refuses the very first request, as it does for a model that it does not know.
    Rejected(String),
    /// Only the user can mend it: there is no credit, the key is wrong, or the setup command fails.
    Broken(String),
}

impl Setback {
    pub(crate) fn setup(command: &str, output: &str) -> Self {
        let output = crate::text::clip(output, 2_000);
        Self::Broken(format!("The setup command `{command}` fails without any task's change:\n{output}"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub session: SessionEntry,
    pub steps: Vec<StepProgress>,
    pub lessons: Vec<String>,
}

/// Commands to run in a clean checkout of a commit, in order, until one fails. A failure gets one more try.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    pub commit: String,
    pub commands: Vec<String>,
    pub preparation: Preparation,
    /// With one, each pass must be proven for the change from there.
    pub base: Option<String>,
    /// Why tests were changed.
    pub reasons: Vec<ChangedTest>,
    /// The tests of the last command that may fail.
    pub old_failures: Vec<String>,
    /// The commits on whose code the new tests of the last command are tried too.
    pub rivals: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Verdict {
    Passed(Findings),
    /// The command fails, or its proof does not hold.
    Failed {
        command: String,
        output: String,
        #[serde(default)]
        findings: Findings,
    },
    SetupFailed {
        command: String,
        output: String,
    },
    Stopped,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    /// One for each command that ran.
    pub proofs: Vec<Proof>,
    /// The tests that failed in the last, if its runner names them all.
    pub failing: Vec<String>,
    pub crossing: Crossing,
}

/// What a checkout needs before it can build.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preparation {
    /// Where agents and commands start, from the repository's top.
    pub folder: String,
    /// Runs with network, so only the user may choose it.
    pub setup: Option<String>,
    /// Whether that may fail before a Kobold's work, as it does where there is no project yet.
    pub may_lack_setup: bool,
    /// Ignored files and folders of the user's working tree.
    pub copy: Vec<String>,
    /// The folders, such as `.venv`, whose programs the verify command names and which no setup command makes.
    pub borrowed: Vec<String>,
    /// The time limit of the setup command, and of each verify command.
    pub command_seconds: u64,
}

impl Preparation {
    pub(crate) fn new(team: &TeamSettings, folder: String) -> Self {
        let (setup, copy) = (team.setup.clone(), team.copy.clone());
        Self { folder, setup, copy, command_seconds: team.check_seconds, ..Self::default() }
    }

    pub(crate) fn borrowing_for(self, verify: &str) -> Self {
        let words = verify.split([' ', ';', '&', '(', '"', '\'']);
        let paths = words.filter_map(|word| word.trim_start_matches("./").split_once('/'));
        let programs = paths.filter(|(_, rest)| rest.starts_with("bin/") || rest.starts_with(".bin/"));
        let borrowed =
            programs.filter(|_| self.setup.is_none()).map(|(folder, _)| folder.to_owned()).collect();
        Self { borrowed, ..self }
    }

    /// It never leads out of `top`, whoever wrote it.
    pub fn folder_in(&self, top: &Path) -> PathBuf {
        let names = Path::new(&self.folder).components().filter(|part| matches!(part, Component::Normal(_)));
        top.components().chain(names).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = TeamRole)]
pub enum Role {
    Wyrm,
    Wyvern,
    Planner,
    Kobold,
    Reviewer,
}

impl std::fmt::Display for Role {
    /// The name, with the job beside it.
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Wyrm => "Wyrm (survey)",
            Self::Wyvern => "Wyvern (task graph)",
            Self::Planner => "Planner (steps)",
            Self::Kobold => "Kobold (worker)",
            Self::Reviewer => "Reviewer",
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

    /// Its title, and what the Kobold said of it.
    pub(crate) fn describe(&self) -> String {
        let output = self.output.iter().map(|output| format!(" ({})", crate::text::clip(output, 300)));
        self.step.title.clone() + &output.collect::<String>()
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
