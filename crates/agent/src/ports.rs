//! Everything that the loop needs from outside, besides a model and tools.

use std::{path::Path, time::Duration};

use async_trait::async_trait;
use lair_protocol::{Answer, Event, Facts, NoticeLevel, Permission, Proof, SessionId, Stream, UserMessage};
use parking_lot::MappedMutexGuard;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::{Agent, Conversation};

/// A session's events.
pub trait Log: Send + Sync {
    fn session(&self) -> SessionId;

    /// Stores all of `events` or none, then folds and publishes them.
    fn commit(&self, events: Vec<Event>) -> Result<(), LogError>;

    /// The user's messages that are not in the log yet, oldest first. A subagent's log never has any.
    fn unread(&self) -> Vec<UserMessage> {
        Vec::new()
    }

    /// Like [`commit`](Self::commit), for events that hold the first `count` of the [`unread`](Self::unread) messages.
    fn commit_reading(&self, events: Vec<Event>, _count: usize) -> Result<(), LogError> {
        self.commit(events)
    }

    /// Publishes an event without storing it.
    fn emit(&self, event: Event);

    /// The fold over all that is committed. Drop it before the next call to the log.
    fn conversation(&self) -> MappedMutexGuard<'_, Conversation>;

    fn notify(&self, level: NoticeLevel, text: String) {
        self.emit(Event::Notice { level, text });
    }

    /// The `call_id` is empty for a check and for the user's own command.
    fn show_output(&self, call_id: &str, stream: Stream, text: &str) {
        self.emit(Event::ToolOutput { call_id: call_id.to_owned(), stream, text: text.to_owned() });
    }
}

/// Nothing can be recorded, so nothing more may be done.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct LogError(pub String);

/// The person behind whichever front end.
pub trait User: Send + Sync {
    /// Whether anyone can answer a question.
    fn is_present(&self) -> bool;

    /// Starts to listen for the answer to a request. It is called before the request is published.
    fn expect_answer(&self, request_id: &str) -> oneshot::Receiver<Answer>;

    /// What the user has approved for every session of this workspace.
    fn remembered(&self) -> Vec<Permission>;

    fn remember(&self, permissions: &[Permission]) -> Result<(), String>;

    /// Learns what a call has got because all approvals are given in advance.
    fn note_given(&self, permissions: &[Permission]);
}

/// The folder that the agent works in, seen through the sandbox.
#[async_trait]
pub trait Workspace: Send + Sync {
    /// Runs a verify command or a hook. An error means that it could not start.
    async fn run(
        &self,
        job: Job<'_>,
        output: &(dyn for<'a> Fn(Stream, &'a str) + Sync),
        interrupt: &CancellationToken,
    ) -> Result<JobOutcome, String>;

    /// Its real path.
    fn root(&self) -> &Path;

    /// Puts `text` in the temp folder, and returns the path at which commands find it.
    fn hand_over(&self, name: &str, text: &str) -> Option<String>;

    /// The file that a model's path really names, relative to the workspace if it lies inside.
    fn real_name(&self, path: &str) -> Option<String>;
}

/// Runs the verify command, and finds out what its passing is worth.
#[async_trait]
pub trait Verifier: Send + Sync {
    /// Comes before a turn that has a verify command can change anything.
    async fn turn_began(&self);

    /// An error means that the command could not start.
    async fn verify(
        &self,
        command: &str,
        output: &(dyn for<'a> Fn(Stream, &'a str) + Sync),
        interrupt: &CancellationToken,
    ) -> Result<Verified, String>;

    /// Whether the turn has changed a file. `None` if that is not known.
    async fn has_changed_files(&self) -> Option<bool>;

    /// How such a project is usually tested.
    fn usual_command(&self) -> Option<String>;
}

pub struct Verified {
    /// Of the command's run in the workspace.
    pub outcome: JobOutcome,
    /// `None` if only the exit status counts.
    pub proof: Option<Proof>,
    /// The output of the run that decided against the change.
    pub evidence: String,
    /// The sandbox refuses the command something that it needed before the change too.
    pub lacks_access: bool,
}

impl From<JobOutcome> for Verified {
    fn from(outcome: JobOutcome) -> Self {
        Self {
            proof: None,
            evidence: outcome.report.clone(),
            lacks_access: outcome.refusal.is_some(),
            outcome,
        }
    }
}

/// The values that must reach neither the model nor the log.
#[async_trait]
pub trait Secrets: Send + Sync {
    /// Looks for files that hold secrets: in the workspace, and at whichever of these words are paths.
    async fn search(&self, named: Vec<String>);

    /// Reads only the secret files among these words, which a call has named and may have changed.
    async fn search_again(&self, named: Vec<String>);

    /// Takes note of the secrets that `text` gives away by their form, such as a private key.
    fn learn(&self, text: &str);

    /// Puts a mask in place of each secret that is known.
    fn mask(&self, text: &mut String);
}

/// What the folders below the workspace tell agents.
pub trait Instructions: Send + Sync {
    /// One text for each folder on the way to a model's path that has any. Its first line names its file.
    fn above(&self, path: &str) -> Vec<String>;
}

/// Where an agent works, as far as that changes with time and so has no place in the prompt.
#[async_trait]
pub trait Environment: Send + Sync {
    /// What differs from all that the model has been `told`. Only a thorough look may take any time.
    async fn news(&self, told: &Facts, is_thorough: bool) -> Facts;
}

/// The agents that one may delegate to.
#[async_trait]
pub trait Subagents: Send + Sync {
    /// Makes the named or the default agent, with an empty log. The error is what the model is told.
    async fn hire(&self, name: Option<&str>) -> Result<Agent, String>;
}

/// A shell line that the user configured. Details reach it as data, never as part of the line.
#[derive(Default)]
pub struct Job<'a> {
    pub command: &'a str,
    pub timeout: Duration,
    pub env: Vec<(&'static str, String)>,
    pub stdin: Option<String>,
    /// Whether it belongs to a folder above the workspace.
    pub works_above: bool,
    pub is_read_only: bool,
    pub may_write_git: bool,
    pub is_unsandboxed: bool,
}

impl<'a> Job<'a> {
    /// With the access that the session's settings and grants give.
    pub fn new(command: &'a str, timeout: Duration) -> Self {
        Self { command, timeout, ..Self::default() }
    }
}

#[derive(Default)]
pub struct JobOutcome {
    pub succeeded: bool,
    /// Its exit status, and the start of each stream, for a caller that tells them apart.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Its bounded output and, after a failure, how it ended.
    pub report: String,
    /// The sandbox's hint, if it looks as if that made it fail.
    pub refusal: Option<String>,
}

/// How a call, hook or check may change files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It names each path to the sandbox before it writes.
    Writes,
    /// It may change anything that the sandbox lets it.
    Command,
    /// Likewise, in all of the repository that the workspace is a folder in.
    CommandAbove,
    /// Likewise, and repositories too.
    GitCommand,
    Unsandboxed,
}

/// Told when files may change, so that a turn can be undone.
#[async_trait]
pub trait Checkpoints: Send + Sync {
    /// Saves what the change could destroy. Returns false if it cannot. An interrupt drops the future.
    async fn before(&self, change: Change) -> Result<bool, LogError>;

    /// The user has agreed that the rest of the turn need not be saved.
    fn waive(&self) -> Result<(), LogError>;

    /// What happens from here on is someone else's doing.
    async fn after(&self, change: Change);

    /// Comes before every `turn_finished`, whether or not anything was changed.
    async fn turn_ended(&self);
}
