use std::{io, path::PathBuf};

use super::{KEPT_DAYS, KEPT_RECORDINGS};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("cannot use the snapshots in {}: {source}", path.display())]
    Database { path: PathBuf, source: rusqlite::Error },
    #[error("the snapshots in {} were written by a newer lair, and were left untouched. Upgrade lair", .0.display())]
    Newer(PathBuf),
    #[error(
        "the snapshot is gone: lair keeps those of a workspace's last {KEPT_RECORDINGS} turns, for {KEPT_DAYS} days"
    )]
    Collected,
    #[error("a stored copy is damaged")]
    Damaged,
    #[error("interrupted")]
    Interrupted,
}

impl From<postcard::Error> for Error {
    fn from(_: postcard::Error) -> Self {
        Self::Damaged
    }
}
