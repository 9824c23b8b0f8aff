use crate::Kind;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// `problem` completes a sentence that begins with the field's name.
    #[error("{field} {problem}")]
    Invalid { field: String, problem: String },
    /// Another owner's record is no different from one that does not exist.
    #[error("there is no {0} with that id")]
    NotFound(Kind),
    #[error("there can be at most {} {}. Delete some first", .0.capacity(), .0.plural())]
    Full(Kind),
    #[error("the setting study.time_zone {0}")]
    Setting(String),
    #[error(transparent)]
    Store(#[from] lair_store::Error),
    #[error("cannot use the study records: {0}")]
    Database(#[from] rusqlite::Error),
}

impl Error {
    pub(crate) fn invalid(field: &str, problem: impl Into<String>) -> Self {
        Self::Invalid { field: field.chars().take(50).collect(), problem: problem.into() }
    }
}
