use std::{
    io,
    path::{Path, PathBuf},
};

use super::KEPT_DAYS;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("cannot use the snapshots in {}: {source}", path.display())]
    Database { path: PathBuf, source: rusqlite::Error },
    #[error("the snapshots in {} were written by a newer lair, and were left untouched. Upgrade lair", .0.display())]
    Newer(PathBuf),
    #[error("the snapshot is gone: lair keeps them for {KEPT_DAYS} days")]
    Collected,
    #[error("{} holds too much to save", .0.display())]
    TooLarge(PathBuf),
    #[error("{} is or holds your home folder, which lair does not copy", .0.display())]
    Home(PathBuf),
    #[error("{} cannot be saved for undo: it is too large, or cannot be read", .0.display())]
    CannotCopy(PathBuf),
    #[error("a stored copy is damaged")]
    Damaged,
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(super) fn io<E: Into<io::Error>>(path: &Path) -> impl Fn(E) -> Self {
        move |source| Self::Io { path: path.to_owned(), source: source.into() }
    }
}

impl From<postcard::Error> for Error {
    fn from(_: postcard::Error) -> Self {
        Self::Damaged
    }
}
