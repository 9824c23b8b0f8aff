//! What can be wrong with the set-up, and where.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// Where a value came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    BuiltIn,
    File { path: PathBuf, line: usize },
    Variable(String),
    Flag(&'static str),
}

impl Origin {
    pub fn file(path: &Path, line: usize) -> Self {
        Self::File { path: path.to_owned(), line }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => write!(formatter, "built in"),
            Self::File { path, line } => write!(formatter, "{}:{line}", path.display()),
            Self::Variable(name) => write!(formatter, "${name}"),
            Self::Flag(flag) => write!(formatter, "{flag}"),
        }
    }
}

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
    pub fn invalid(origin: &Origin, problem: impl Into<String>) -> Self {
        Self::Invalid { origin: origin.clone(), problem: problem.into() }
    }

    /// For `map_err`. The action completes "cannot …".
    pub fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { action, path: path.to_owned(), cause }
    }
}
