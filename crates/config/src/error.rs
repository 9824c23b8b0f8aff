use std::io;
use std::path::{Path, PathBuf};

use crate::Origin;

/// Something about the set-up that the user has to put right. No message holds a key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting, or the file around it, is wrong.
    #[error("{origin}: {problem}")]
    Invalid { origin: Origin, problem: String },
    #[error("cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{} was written by a newer lair. Upgrade lair to use it", .0.display())]
    Newer(PathBuf),
    /// There is no keychain, or it stays locked.
    #[error("the keychain cannot be used: {0}")]
    Keychain(String),
    /// What was asked for does not exist, or is not allowed.
    #[error("{0}")]
    Usage(String),
}

impl Error {
    pub(crate) fn invalid(origin: &Origin, problem: impl Into<String>) -> Self {
        Self::Invalid { origin: origin.clone(), problem: problem.into() }
    }

    /// For `map_err`. The action completes "cannot …".
    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { action, path: path.to_owned(), cause }
    }
}
