//! Opening the database: its version, its migrations and how it commits.

use std::{
    fs::{DirBuilder, File, OpenOptions},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::Duration,
};

use parking_lot::Mutex;
use rusqlite::{Connection, config::DbConfig};
use rusqlite_migration::{M, Migrations};
use tokio::runtime::{Handle, RuntimeFlavor};

use crate::Error;

/// Append only: the position of an entry is the schema version that users have on disk.
const MIGRATIONS: &[M<'_>] = &[
    M::up(include_str!("migrations/001_sessions.sql")),
    M::up(include_str!("migrations/002_owners.sql")),
    M::up(include_str!("migrations/003_state.sql")),
    M::up(include_str!("migrations/004_use.sql")),
];

const SHORT_WAIT: Duration = Duration::from_millis(5);

pub(crate) struct Database {
    path: PathBuf,
    connection: Mutex<Connection>,
}

impl Database {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join("lair.db");
        // SQLite would create it readable by everyone, and gives its side files the same mode. An existing file is
        // not opened here, because closing it would release the locks of this process's other connections.
        if !path.exists() {
            private_file(&path)?;
        }
        let connection =
            Connection::open(&path).map_err(|source| Error::Database { path: path.clone(), source })?;
        connection.set_prepared_statement_cache_capacity(64);
        let database = Self { path, connection: Mutex::new(connection) };
        if database.is_outdated()? {
            database.migrate()?;
        }
        // With a write-ahead log, NORMAL makes each commit survive the death of the process. The small cache
        // suits a log, which is written at its end and read once.
        database.with(|connection| {
            connection.execute_batch(
                "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;
                 PRAGMA cache_size = -512",
            )
        })?;
        Ok(database)
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        let (mut work, mut outcome) = (Some(work), None);
        self.off_async_threads(&mut |connection| outcome = work.take().map(|work| work(connection)));
        outcome
            .expect("the work has run")
            .map_err(|source| Error::Database { path: self.path.clone(), source })
    }

    /// SQLite may wait long for the disk or for another process. Meanwhile a server's other tasks move to another thread.
    /// This is not generic, because Tokio's part would be compiled again for every query.
    fn off_async_threads(&self, work: &mut dyn FnMut(&mut Connection)) {
        // A short wait for the connection is spent here. Otherwise each of a crowd of sessions would take a thread.
        let connection = self.connection.try_lock_for(SHORT_WAIT);
        let run = || work(&mut connection.unwrap_or_else(|| self.connection.lock()));
        match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
            Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(run),
            _ => run(),
        }
    }

    /// The file whose OS lock stands for `name`.
    pub fn lock_path(&self, name: &str) -> PathBuf {
        self.path.with_file_name("locks").join(name)
    }

    /// Another file in the same folder.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.path.with_file_name(name)
    }

    pub fn newer(&self, found: i64, known: i64) -> Error {
        Error::Newer { path: self.path.clone(), found, known }
    }

    fn is_outdated(&self) -> Result<bool, Error> {
        let found: i64 = self.with(|connection| {
            connection.busy_timeout(Duration::from_secs(30))?;
            connection.pragma_query_value(None, "user_version", |row| row.get(0))
        })?;
        let known = MIGRATIONS.len() as i64;
        if found > known {
            // Closing would otherwise fold the newer lair's write-ahead log into the file.
            self.with(|connection| {
                connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
            })?;
            return Err(self.newer(found, known));
        }
        Ok(found < known)
    }

    fn migrate(&self) -> Result<(), Error> {
        // Changing the journal mode does not wait for other processes, so those that start together take turns.
        let path = self.lock_path("schema");
        let turn = private_file(&path)?;
        turn.lock().map_err(|source| Error::Io { path, source })?;
        self.with(|connection| {
            connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        })?;
        Migrations::from_slice(MIGRATIONS)
            .to_latest(&mut self.connection.lock())
            .map_err(|source| Error::Migration { path: self.path.clone(), source: source.into() })
    }
}

/// Opens a file that only the user can read, making it and its folder if need be.
pub(crate) fn private_file(path: &Path) -> Result<File, Error> {
    let open = || {
        if let Some(folder) = path.parent() {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        }
        OpenOptions::new().append(true).create(true).mode(0o600).open(path)
    };
    open().map_err(|source| Error::Io { path: path.to_owned(), source })
}
