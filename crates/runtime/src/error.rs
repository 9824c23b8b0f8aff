/// Why a request was not carried out. The message names the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request or the settings are wrong, and nothing was done.
    #[error("{0}")]
    Usage(String),
    /// The work itself went wrong, as when the log cannot be written.
    #[error("{0}")]
    Failed(String),
    /// The request has to wait for the session's present work.
    #[error("the session is busy. Wait for it to finish, or interrupt it")]
    Busy,
    /// An answer or a reply came for something that does not wait, or no longer does.
    #[error("{0}")]
    NotWaiting(&'static str),
    /// Another process is writing the session.
    #[error("{0}")]
    InUse(String),
}

impl Error {
    pub(crate) fn usage(cause: impl ToString) -> Self {
        Self::Usage(cause.to_string())
    }

    pub(crate) fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }
}

impl From<lair_store::Error> for Error {
    fn from(error: lair_store::Error) -> Self {
        match error {
            lair_store::Error::NotFound(_) | lair_store::Error::Ambiguous(_) => Self::usage(error),
            lair_store::Error::InUse(_) => Self::InUse(error.to_string()),
            _ => Self::failed(error),
        }
    }
}

impl From<lair_config::Error> for Error {
    fn from(error: lair_config::Error) -> Self {
        Self::usage(error)
    }
}

impl From<lair_agent::LogError> for Error {
    fn from(error: lair_agent::LogError) -> Self {
        Self::failed(error)
    }
}
