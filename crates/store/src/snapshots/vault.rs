//! One workspace's database, opened for one piece of work at a time.

use std::{
    collections::{BTreeMap, HashSet},
    ffi::OsString,
    fs::{self, DirBuilder, TryLockError},
    io,
    os::unix::{
        ffi::{OsStrExt, OsStringExt},
        fs::{DirBuilderExt, MetadataExt},
    },
    path::{Path, PathBuf},
    time::Duration,
};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, params, types::FromSql};

use super::{
    Error, RecordingId, Stop,
    model::{self, Changes, Entry, File, Hash, Item},
};

pub(super) const DATABASE: &str = "snapshots.db";
const VERSION: i64 = 1;

/// Holds the workspace's lock and one transaction. Dropping it without [`commit`](Self::commit) changes nothing.
pub(super) struct Vault {
    connection: Mutex<Connection>,
    pub folder: PathBuf,
    _lock: fs::File,
}

impl Vault {
    /// Waits for whoever else is at work on this workspace's snapshots.
    pub fn open(folder: &Path, stop: Stop) -> Result<Self, Error> {
        let failed = |source| Error::Io { path: folder.to_owned(), source };
        let lock = lock(folder, stop).map_err(failed)?.ok_or(Error::Interrupted)?;
        match connect(&folder.join(DATABASE)) {
            Ok(Some(connection)) => {
                Ok(Self { connection: Mutex::new(connection), folder: folder.into(), _lock: lock })
            }
            Ok(None) => Err(Error::Newer(folder.to_owned())),
            Err(source) => Err(database_error(folder, source)),
        }
    }

    pub fn commit(self) -> Result<(), Error> {
        self.execute("COMMIT", [])
    }

    /// Puts all that was ever committed safely on disk. The lock is ours, so SQLite's own do not matter.
    pub fn sync(&self) -> Result<(), Error> {
        let path = self.folder.join(DATABASE);
        fs::File::open(&path).and_then(|file| file.sync_all()).map_err(|source| Error::Io { path, source })
    }

    pub fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        work(&self.connection.lock()).map_err(|source| database_error(&self.folder, source))
    }

    pub fn execute(&self, sql: &str, values: impl Params) -> Result<(), Error> {
        self.with(|connection| connection.prepare_cached(sql)?.execute(values).map(drop))
    }

    /// The first column of the first row, unless there is none or it is null.
    pub fn get<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Option<T>, Error> {
        self.with(|connection| connection.prepare_cached(sql)?.query_row(values, |row| row.get(0)).optional())
            .map(Option::flatten)
    }

    /// The first column of every row.
    pub fn all<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Vec<T>, Error> {
        self.with(|connection| connection.prepare(sql)?.query_map(values, |row| row.get(0))?.collect())
    }

    pub fn put_chunk(&self, bytes: &[u8]) -> Result<Hash, Error> {
        let id = model::hash(bytes);
        self.execute("INSERT OR IGNORE INTO chunks VALUES (?1, ?2)", params![id, bytes]).map(|()| id)
    }

    pub fn content(&self, file: &File) -> Result<Vec<u8>, Error> {
        let mut content = Vec::new();
        for id in &file.chunks {
            let chunk: Option<Vec<u8>> = self.get("SELECT bytes FROM chunks WHERE id = ?1", [id])?;
            let Some(chunk) = chunk.filter(|chunk| model::hash(chunk) == *id) else {
                // Makes the next scan store a good copy, and not rely on this one.
                self.execute("DELETE FROM chunks WHERE id = ?1", [id])?;
                self.execute("UPDATE state SET tree = NULL", [])?;
                return Err(Error::Damaged);
            };
            content.extend(chunk);
        }
        Ok(content)
    }

    pub fn put_tree(&self, entries: &[Entry]) -> Result<Hash, Error> {
        let bytes = postcard::to_stdvec(entries)?;
        let id = model::hash(&bytes);
        self.execute("INSERT OR IGNORE INTO trees VALUES (?1, ?2)", params![id, bytes]).map(|()| id)
    }

    /// No tree has no entries.
    pub fn tree(&self, id: Option<Hash>) -> Result<Vec<Entry>, Error> {
        let Some(id) = id else { return Ok(Vec::new()) };
        let bytes: Vec<u8> =
            self.get("SELECT bytes FROM trees WHERE id = ?1", [id])?.ok_or(Error::Damaged)?;
        Ok(postcard::from_bytes(&bytes)?)
    }

    /// The workspace when a recording began.
    pub fn tree_of(&self, id: RecordingId) -> Result<Option<Hash>, Error> {
        self.get("SELECT tree FROM recordings WHERE id = ?1", [id.0])
    }

    /// `None` while the recording has not ended.
    pub fn changes(&self, id: RecordingId) -> Result<Option<Changes>, Error> {
        self.get::<i64>("SELECT id FROM recordings WHERE id = ?1", [id.0])?.ok_or(Error::Collected)?;
        let bytes: Option<Vec<u8>> = self.get("SELECT changes FROM recordings WHERE id = ?1", [id.0])?;
        Ok(bytes.map(|bytes| postcard::from_bytes(&bytes)).transpose()?)
    }

    /// Ends a recording. From now on it needs only the files that changed.
    pub fn put_changes(&self, id: RecordingId, changes: &Changes) -> Result<(), Error> {
        let sql = "UPDATE recordings SET tree = NULL, changes = ?2 WHERE id = ?1";
        self.execute(sql, params![id.0, postcard::to_stdvec(changes)?])?;
        self.execute("DELETE FROM touched WHERE recording = ?1", [id.0])
    }

    /// The first item for a path is the one that counts.
    pub fn put_touched(&self, id: RecordingId, path: &Path, item: &Item) -> Result<(), Error> {
        let values = params![id.0, path.as_os_str().as_bytes(), postcard::to_stdvec(item)?];
        self.execute("INSERT OR IGNORE INTO touched VALUES (?1, ?2, ?3)", values)
    }

    pub fn touched(&self, id: RecordingId) -> Result<BTreeMap<PathBuf, Item>, Error> {
        let rows: Vec<(Vec<u8>, Vec<u8>)> = self.with(|connection| {
            let mut query = connection.prepare("SELECT path, item FROM touched WHERE recording = ?1")?;
            query.query_map([id.0], |row| row.try_into())?.collect()
        })?;
        rows.into_iter().map(|(path, item)| Ok((to_path(path), postcard::from_bytes(&item)?))).collect()
    }

    pub fn claim(&self, id: RecordingId, path: &Path) -> Result<(), Error> {
        let values = params![id.0, path.as_os_str().as_bytes(), super::now()];
        self.execute("INSERT OR REPLACE INTO claims VALUES (?1, ?2, ?3)", values)
    }

    /// What other recordings have changed since this one began.
    pub fn claimed_by_others(&self, id: RecordingId) -> Result<HashSet<PathBuf>, Error> {
        let paths = self.all("SELECT path FROM claims WHERE at > ?1 AND recording != ?1", [id.0])?;
        Ok(paths.into_iter().map(to_path).collect())
    }
}

fn to_path(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

fn database_error(folder: &Path, source: rusqlite::Error) -> Error {
    match source.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Error::Damaged,
        _ => Error::Database { path: folder.to_owned(), source },
    }
}

/// Returns `None` for a database of a newer version.
fn connect(path: &Path) -> rusqlite::Result<Option<Connection>> {
    let connection = Connection::open(path)?;
    // The journal makes a commit survive the death of the process. Waiting for the disk as well would delay
    // every turn, so that is left to `sync`, and whatever is restored is first checked against its hash.
    connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA cache_size = -2048")?;
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        0 => connection.execute_batch(include_str!("schema.sql"))?,
        VERSION => {}
        _ => return Ok(None),
    }
    connection.execute_batch("BEGIN")?;
    Ok(Some(connection))
}

/// Makes the folder and locks it. Returns `None` if told to stop waiting.
pub(super) fn lock(folder: &Path, stop: Stop) -> io::Result<Option<fs::File>> {
    loop {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let file = fs::File::open(folder)?;
        match file.try_lock() {
            // The last holder may have removed the folder.
            Ok(()) if file.metadata()?.nlink() == 0 => {}
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) if stop() => return Ok(None),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}
