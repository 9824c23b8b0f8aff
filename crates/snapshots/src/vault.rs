//! One workspace's database, opened for one piece of work at a time.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::{self, DirBuilder, TryLockError},
    io::{self, Read, Take},
    os::unix::{
        ffi::{OsStrExt, OsStringExt},
        fs::{DirBuilderExt, MetadataExt},
    },
    path::{Path, PathBuf},
    time::Duration,
};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Row, params, types::FromSql};

use super::{
    Error, RecordingId, Stop,
    model::{self, Author, Entry, File, Hash, Item, Step},
};

pub(super) const DATABASE: &str = "snapshots.db";

/// Files are stored in pieces, so that a large one is never held in memory while it is copied.
const CHUNK_BYTES: usize = 256 << 10;

/// Append only: the position of an entry is the version that users have on disk.
const MIGRATIONS: &[&str] =
    &[include_str!("migrations/001_recordings.sql"), include_str!("migrations/002_steps.sql")];

/// Stands for whichever recording scanned last.
pub(super) const NEWEST: RecordingId = RecordingId(0);

/// A covered folder as a scan found it.
#[derive(Clone)]
pub(super) struct Baseline {
    pub root: PathBuf,
    pub tree: Hash,
    pub at: i64,
}

/// Holds the workspace's lock and one transaction. Dropping it without [`commit`](Self::commit) changes nothing.
pub(super) struct Vault {
    connection: Mutex<Connection>,
    pub folder: PathBuf,
    _lock: fs::File,
}

impl Vault {
    /// Waits for whoever else is at work on this workspace's snapshots.
    pub fn open(folder: &Path, stop: Stop) -> Result<Self, Error> {
        let lock = lock(folder, stop).map_err(Error::io(folder))?.ok_or(Error::Interrupted)?;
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

    /// Commits, waits until all is safely on disk, and goes on. The lock is ours, so SQLite's own do not matter.
    pub fn sync(&self) -> Result<(), Error> {
        self.execute("COMMIT", [])?;
        let path = self.folder.join(DATABASE);
        fs::File::open(&path).and_then(|file| file.sync_all()).map_err(Error::io(&path))?;
        self.execute("BEGIN", [])
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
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
        self.rows(sql, values, |row| row.get(0))
    }

    pub fn put_chunk(&self, bytes: &[u8]) -> Result<Hash, Error> {
        let id = model::hash(bytes);
        self.execute("INSERT OR IGNORE INTO chunks VALUES (?1, ?2)", params![id, bytes]).map(|()| id)
    }

    /// Stores all that is left of `content`. Returns `None` if it cannot be read.
    pub fn put_content(&self, content: &mut Take<impl Read>) -> Result<Option<Vec<Hash>>, Error> {
        let (mut ids, mut chunk) =
            (Vec::new(), Vec::with_capacity(CHUNK_BYTES.min(content.limit() as usize)));
        loop {
            match content.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk) {
                Ok(0) => return Ok(Some(ids)),
                Ok(_) => ids.push(self.put_chunk(&chunk)?),
                Err(_) => return Ok(None),
            }
            chunk.clear();
        }
    }

    pub fn put_bytes(&self, content: &[u8]) -> Result<Vec<Hash>, Error> {
        content.chunks(CHUNK_BYTES).map(|chunk| self.put_chunk(chunk)).collect()
    }

    /// Checks it against its hash.
    pub fn chunk(&self, id: &Hash) -> Result<Vec<u8>, Error> {
        let chunk: Option<Vec<u8>> = self.get("SELECT bytes FROM chunks WHERE id = ?1", [id])?;
        let Some(chunk) = chunk.filter(|chunk| model::hash(chunk) == *id) else {
            // Makes the next scan store a good copy, and not rely on this one.
            self.execute("DELETE FROM chunks WHERE id = ?1", [id])?;
            self.execute("DELETE FROM baselines WHERE recording = ?1", [NEWEST.0])?;
            return Err(Error::Damaged);
        };
        Ok(chunk)
    }

    pub fn content(&self, file: &File) -> Result<Vec<u8>, Error> {
        Ok(file.chunks.iter().map(|id| self.chunk(id)).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Reads no content: every piece but the last is a whole one.
    pub fn size(&self, file: &File) -> Result<u64, Error> {
        let Some((last, whole)) = file.chunks.split_last() else { return Ok(0) };
        let rest: Option<u32> = self.get("SELECT length(bytes) FROM chunks WHERE id = ?1", [last])?;
        Ok((whole.len() * CHUNK_BYTES) as u64 + u64::from(rest.unwrap_or(0)))
    }

    pub fn put_tree(&self, entries: &[Entry]) -> Result<Hash, Error> {
        let bytes = postcard::to_stdvec(entries)?;
        let id = model::hash(&bytes);
        self.execute("INSERT OR REPLACE INTO trees VALUES (?1, ?2)", params![id, bytes]).map(|()| id)
    }

    /// No tree has no entries.
    pub fn tree(&self, id: Option<Hash>) -> Result<Vec<Entry>, Error> {
        let Some(id) = id else { return Ok(Vec::new()) };
        let bytes: Vec<u8> =
            self.get("SELECT bytes FROM trees WHERE id = ?1", [id])?.ok_or(Error::Damaged)?;
        Ok(postcard::from_bytes(&bytes)?)
    }

    /// The covered folders as a recording last saw them.
    pub fn baselines(&self, id: RecordingId, workspace: &Path) -> Result<Vec<Baseline>, Error> {
        let rows: Vec<(Vec<u8>, Hash, i64)> =
            self.rows("SELECT root, tree, at FROM baselines WHERE recording = ?1", [id.0], |row| {
                row.try_into()
            })?;
        let root = |root: Vec<u8>| if root.is_empty() { workspace.to_owned() } else { to_path(root) };
        Ok(rows.into_iter().map(|(path, tree, at)| Baseline { root: root(path), tree, at }).collect())
    }

    /// It is also the newest scan of all.
    pub fn put_baseline(&self, id: RecordingId, workspace: &Path, baseline: &Baseline) -> Result<(), Error> {
        let root = if baseline.root == workspace { &[] } else { baseline.root.as_os_str().as_bytes() };
        let sql = "INSERT OR REPLACE INTO baselines VALUES (?1, ?3, ?4, ?5), (?2, ?3, ?4, ?5)";
        self.execute(sql, params![id.0, NEWEST.0, root, baseline.tree, baseline.at])
    }

    /// One that says nothing is left out.
    pub fn put_step(&self, step: &Step) -> Result<(), Error> {
        if step.changes.changes.is_empty()
            && step.changes.gaps.is_empty()
            && step.checkouts.is_empty()
            && !step.changes.is_partial
        {
            return Ok(());
        }
        let checkouts = postcard::to_stdvec(&step.checkouts)?;
        let changes = postcard::to_stdvec(&step.changes)?;
        let values = params![step.author.code(), step.began, step.ended, checkouts, changes];
        self.execute("INSERT INTO steps VALUES (?1, ?2, ?3, ?4, ?5)", values)
    }

    /// The steps that meet a condition, in the order in which they ended.
    pub fn steps(&self, condition: &'static str, values: impl Params) -> Result<Vec<Step>, Error> {
        let sql = format!("SELECT * FROM steps WHERE {condition} ORDER BY ended, rowid");
        let step = |(author, began, ended, checkouts, changes): (_, _, _, Vec<u8>, Vec<u8>)| {
            let checkouts = postcard::from_bytes(&checkouts)?;
            let changes = postcard::from_bytes(&changes)?;
            Ok(Step { author: Author::from_code(author), began, ended, checkouts, changes })
        };
        self.rows(&sql, values, |row| row.try_into())?.into_iter().map(step).collect()
    }

    pub fn open_recordings(&self) -> Result<Vec<RecordingId>, Error> {
        self.rows("SELECT id FROM recordings WHERE is_open", [], |row| row.get(0).map(RecordingId))
    }

    /// From now on a recording needs only its steps.
    pub fn close_recording(&self, id: RecordingId) -> Result<(), Error> {
        self.execute("UPDATE recordings SET is_open = 0 WHERE id = ?1", [id.0])?;
        self.execute("DELETE FROM baselines WHERE recording = ?1", [id.0])?;
        self.execute("DELETE FROM touched WHERE recording = ?1", [id.0])
    }

    /// The first item for a path is the one that counts.
    pub fn put_touched(&self, id: RecordingId, path: &Path, item: &Item) -> Result<(), Error> {
        let values = params![id.0, path.as_os_str().as_bytes(), postcard::to_stdvec(item)?];
        self.execute("INSERT OR IGNORE INTO touched VALUES (?1, ?2, ?3)", values)
    }

    pub fn touched(&self, id: RecordingId) -> Result<BTreeMap<PathBuf, Item>, Error> {
        let rows: Vec<(Vec<u8>, Vec<u8>)> =
            self.rows("SELECT path, item FROM touched WHERE recording = ?1", [id.0], |row| row.try_into())?;
        rows.into_iter().map(|(path, item)| Ok((to_path(path), postcard::from_bytes(&item)?))).collect()
    }

    fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        self.with(|connection| connection.prepare(sql)?.query_map(values, read)?.collect())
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
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let Some(due) = MIGRATIONS.get(version as usize..) else { return Ok(None) };
    due.iter().try_for_each(|migration| connection.execute_batch(migration))?;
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
