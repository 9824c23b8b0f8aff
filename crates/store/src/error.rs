use std::{io, path::PathBuf};

use lair_protocol::SessionId;
use rusqlite::ErrorCode;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("cannot use the session database {}: {source}{}", path.display(), hint(source))]
    Database { path: PathBuf, source: rusqlite::Error },
    #[error("cannot upgrade the session database {}: {source}", path.display())]
    Migration { path: PathBuf, source: Box<rusqlite_migration::Error> },
    #[error(
        "{} was written by a newer lair (schema version {found}; this one knows {known}), and was left untouched. \
         Upgrade lair, or set LAIR_HOME to another folder",
        path.display()
    )]
    Newer { path: PathBuf, found: i64, known: i64 },
    #[error("session {} is in use by another lair process. Wait for it, or stop it first", .0.short())]
    InUse(SessionId),
    #[error("a session with the id {0} exists already")]
    Exists(SessionId),
    #[error("no session has an id that starts with {0:?}. `lair sessions list` shows them")]
    NotFound(String),
    #[error("several sessions have an id that starts with {0:?}. Give more of it")]
    Ambiguous(String),
    #[error("event {seq} of session {} cannot be stored or read: {source}", session.short())]
    Event { session: SessionId, seq: u64, source: serde_json::Error },
}

fn hint(error: &rusqlite::Error) -> &'static str {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => {
            ". Free some space; all that was recorded is kept, and `lair resume` goes on from there"
        }
        // SQLite reports a full disk this way when it cannot grow a side file, and a quota or size limit always.
        Some(ErrorCode::SystemIoFailure) => {
            ". The disk may be full, or a size limit reached; all that was recorded is kept"
        }
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            ". Move the file away to start a new one"
        }
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) => {
            ". Check its permissions, and the disk's free space"
        }
        _ => "",
    }
}
