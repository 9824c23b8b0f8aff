use std::{io, path::Path};

/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request, the plan or the settings are wrong.
    #[error("{0}")]
    Usage(String),
    /// Like `Usage`, with a hint that each front end words for itself.
    #[error(transparent)]
    NotSetUp(lair_runtime::Error),
    #[error("there is no run {0:?} here. `lair team list` shows the runs")]
    NotFound(String),
    /// A process is at work on the run.
    #[error("the run {0} is in progress. Wait for it or stop it; `lair team status {0}` shows how far it is")]
    Busy(String),
    /// Someone else has edited this task.
    #[error("the task {0:?} has been changed meanwhile. Look at it again")]
    Changed(String),
    #[error("nothing was merged: the merge was cancelled")]
    MergeCancelled,
    /// A merge's check passes only with changed tests, as this describes.
    #[error("nothing was merged: {0}. If you agree with that, accept the changed tests")]
    ChangedTests(String),
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub fn usage(cause: impl ToString) -> Self {
        Self::Usage(cause.to_string())
    }

    pub fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }

    /// The message for a run's record, which every front end shows.
    pub(crate) fn to_stored(&self) -> String {
        match self {
            Self::NotSetUp(lair_runtime::Error::NotSetUp { cause, hint }) => {
                format!("{cause}. The web UI has the Providers page for that (in a terminal: {hint}).")
            }
            _ => self.to_string(),
        }
    }

    pub fn io(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Self + use<> {
        let what = format!("cannot {action} {}", path.display());
        move |error| Self::Failed(format!("{what}: {error}"))
    }
}

impl From<lair_runtime::Error> for Error {
    fn from(error: lair_runtime::Error) -> Self {
        match error {
            lair_runtime::Error::NotSetUp { .. } => Self::NotSetUp(error),
            error if error.is_usage() => Self::Usage(error.to_string()),
            error => Self::failed(error),
        }
    }
}

impl From<Error> for lair_runtime::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::NotSetUp(error) => error,
            Error::Usage(_) | Error::NotFound(_) => Self::usage(error),
            _ => Self::failed(error),
        }
    }
}

impl From<lair_config::Error> for Error {
    fn from(error: lair_config::Error) -> Self {
        Self::usage(error)
    }
}

impl From<lair_store::Error> for Error {
    fn from(error: lair_store::Error) -> Self {
        Self::failed(error)
    }
}

impl From<lair_sandbox::Error> for Error {
    fn from(error: lair_sandbox::Error) -> Self {
        Self::failed(error)
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::failed(error)
    }
}
