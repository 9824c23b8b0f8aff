//! Finding, reading and deleting sessions.

use std::{
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use lair_protocol::{Record, SessionId};
use rusqlite::{Connection, OptionalExtension, Params, Row, params, types::Type};

use crate::{Error, Writer, database::Database};

/// The owner of every session that was not started through a server's token or account.
pub const OPERATOR: &str = "operator";

/// The sessions in one data folder. Clones share a connection.
#[derive(Clone)]
pub struct Store {
    pub(crate) database: Arc<Database>,
}

/// A stored session, without its events.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SessionInfo {
    pub id: SessionId,
    /// `operator`, or whoever started it on a server.
    pub owner: String,
    /// The session that this one is a part of.
    pub parent: Option<SessionId>,
    pub workspace: PathBuf,
    /// The start of the first message, unless it was given another.
    pub title: String,
    pub created_at: SystemTime,
    /// When the last event was stored.
    pub updated_at: SystemTime,
    /// The `seq` of the last event, or 0.
    pub last_seq: u64,
}

/// A session to store before it has any event.
#[derive(Clone, Copy, Debug)]
pub struct NewSession<'a> {
    pub id: SessionId,
    pub owner: &'a str,
    /// With a parent it is never listed, and is deleted with it.
    pub parent: Option<SessionId>,
    pub workspace: &'a Path,
    /// If empty, the first message gives one.
    pub title: &'a str,
}

impl NewSession<'_> {
    /// Returns the row's key.
    pub(crate) fn insert(&self, connection: &Connection, now: i64) -> rusqlite::Result<i64> {
        let sql = "INSERT INTO sessions (id, owner, parent, workspace, title, created_at, used_at)
                   VALUES (?1, coalesce((SELECT owner FROM sessions WHERE id = ?3), ?2), ?3, ?4, ?5, ?6, ?6)
                   ON CONFLICT DO NOTHING";
        let (id, parent) = (self.id.to_string(), self.parent.map(|parent| parent.to_string()));
        let workspace = self.workspace.as_os_str().as_bytes();
        connection.prepare_cached(sql)?.insert(params![id, self.owner, parent, workspace, self.title, now])
    }
}

impl Store {
    /// Opens the database in `folder`, creating or upgrading it. One from a newer lair is refused untouched.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        Ok(Self { database: Arc::new(Database::open(folder)?) })
    }

    /// Starts a session. It is listed once it has an event, so a chat that is closed at once leaves nothing.
    pub fn create(&self, workspace: &Path) -> Result<Writer, Error> {
        Writer::for_new(self.clone(), workspace)
    }

    /// Starts a subagent's session. It is found by its id but never listed, and is deleted with its parent.
    ///
    /// It is stored at once, since clients learn its id from the parent's log before it has an event.
    pub fn create_child(&self, parent: SessionId, workspace: &Path) -> Result<Writer, Error> {
        let id = SessionId::random();
        self.insert(NewSession { id, owner: OPERATOR, parent: Some(parent), workspace, title: "" })?;
        self.claim(id)
    }

    /// Stores a session at once, for a client that is to find it again before its first message.
    pub fn insert(&self, session: NewSession<'_>) -> Result<SessionInfo, Error> {
        match self.database.with(|connection| session.insert(connection, now())) {
            Err(Error::Database { source: rusqlite::Error::StatementChangedRows(0), .. }) => {
                Err(Error::Exists(session.id))
            }
            inserted => inserted.and_then(|_| self.get(session.id)),
        }
    }

    pub fn rename(&self, id: SessionId, title: &str) -> Result<(), Error> {
        let sql = "UPDATE sessions SET title = ?2 WHERE id = ?1";
        self.database.with(|connection| connection.execute(sql, [&id.to_string(), title]).map(drop))
    }

    /// Gives the operator's sessions in one folder another as their workspace.
    pub fn relocate(&self, old: &Path, new: &Path) -> Result<(), Error> {
        let sql = "UPDATE sessions SET workspace = ?2 WHERE workspace = ?1 AND owner = ?3";
        let values = params![old.as_os_str().as_bytes(), new.as_os_str().as_bytes(), OPERATOR];
        self.database.with(|connection| connection.execute(sql, values).map(drop))
    }

    /// Reads the whole database, and returns the first damage that it finds.
    pub fn find_damage(&self) -> Result<Option<String>, Error> {
        let read =
            |connection: &mut Connection| connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0));
        Ok(Some(self.database.with(read)?).filter(|verdict| verdict != "ok"))
    }

    /// Becomes the one writer of an existing session.
    pub fn claim(&self, id: SessionId) -> Result<Writer, Error> {
        Writer::for_existing(self.clone(), id)
    }

    /// The sessions of one workspace, or of all, most recently used first.
    pub fn list(&self, workspace: Option<&Path>) -> Result<Vec<SessionInfo>, Error> {
        match workspace {
            Some(path) => self.select("parent IS NULL AND workspace = ?1", [path.as_os_str().as_bytes()]),
            None => self.select("parent IS NULL", []),
        }
    }

    /// One owner's sessions, most recently used first.
    pub fn owned_by(&self, owner: &str) -> Result<Vec<SessionInfo>, Error> {
        self.select("parent IS NULL AND owner = ?1", [owner])
    }

    /// The sessions of a session's subagents.
    pub fn children(&self, id: SessionId) -> Result<Vec<SessionInfo>, Error> {
        self.select("parent = ?1", [id.to_string()])
    }

    pub fn get(&self, id: SessionId) -> Result<SessionInfo, Error> {
        self.select("id = ?1", [id.to_string()])?.pop().ok_or_else(|| Error::NotFound(id.to_string()))
    }

    /// The one session whose id starts with `prefix`.
    pub fn find(&self, prefix: &str) -> Result<SessionInfo, Error> {
        let start = prefix.trim().to_lowercase();
        let mut found = self.select("?1 != '' AND substr(id, 1, length(?1)) = ?1", [start])?;
        match found.pop() {
            None => Err(Error::NotFound(prefix.to_owned())),
            Some(session) if found.is_empty() => Ok(session),
            Some(_) => Err(Error::Ambiguous(prefix.to_owned())),
        }
    }

    /// Up to `limit` events that follow the event `after`.
    pub fn read(&self, id: SessionId, after: u64, limit: u32) -> Result<Vec<Record>, Error> {
        let sql = "SELECT seq, body FROM events WHERE session = (SELECT key FROM sessions WHERE id = ?1) AND seq > ?2
                   ORDER BY seq LIMIT ?3";
        let after = i64::try_from(after).unwrap_or(i64::MAX);
        self.database.with(|connection| {
            let mut query = connection.prepare_cached(sql)?;
            let records = query.query_map(params![id.to_string(), after, limit], |row| {
                let seq = row.get::<_, i64>(0)?.unsigned_abs();
                Ok(match serde_json::from_str(row.get_ref(1)?.as_str()?) {
                    Ok(event) => Ok(Record { event, seq: Some(seq) }),
                    Err(source) => Err(Error::Event { session: id, seq, source }),
                })
            })?;
            records.collect()
        })?
    }

    /// The agent and the model that the session worked with last.
    pub fn last_context(&self, id: SessionId) -> Result<Option<(String, String)>, Error> {
        let sql = r#"SELECT body ->> 'agent', body ->> 'model' FROM events INDEXED BY contexts
                     WHERE session = (SELECT key FROM sessions WHERE id = ?1)
                       AND substr(body, 1, 22) = '{"type":"context_set",'
                     ORDER BY seq DESC LIMIT 1"#;
        self.database.with(|connection| {
            connection.prepare_cached(sql)?.query_row([id.to_string()], |row| row.try_into()).optional()
        })
    }

    pub fn read_all(&self, id: SessionId) -> Result<Vec<Record>, Error> {
        self.read(id, 0, u32::MAX)
    }

    /// Deletes a session that no process is writing, overwrites its text on disk, and gives the space back.
    pub fn delete(&self, id: SessionId) -> Result<(), Error> {
        let _claim = self.claim(id)?;
        self.forget_words(id)?;
        self.database.with(|connection| {
            connection.execute("DELETE FROM sessions WHERE id = ?1", [id.to_string()])?;
            // Shrinking rewrites the whole file, so it waits until a good part is unused. It may fail for lack of room.
            let is_sparse =
                "SELECT freelist_count * 5 > page_count FROM pragma_freelist_count, pragma_page_count";
            if connection.query_row(is_sparse, [], |row| row.get(0))? {
                let _ = connection.execute_batch("VACUUM");
            }
            connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        })
    }

    fn select(&self, condition: &'static str, values: impl Params) -> Result<Vec<SessionInfo>, Error> {
        let sql = format!(
            "SELECT id, workspace, title, created_at,
                    coalesce((SELECT at FROM events WHERE session = key ORDER BY seq DESC LIMIT 1), created_at)
                        AS updated_at,
                    owner, coalesce((SELECT max(seq) FROM events WHERE session = key), 0), parent
             FROM sessions WHERE {condition} ORDER BY updated_at DESC, key DESC"
        );
        self.database
            .with(|connection| connection.prepare_cached(&sql)?.query_map(values, session_info)?.collect())
    }
}

fn session_info(row: &Row<'_>) -> rusqlite::Result<SessionInfo> {
    let time = |millis: i64| SystemTime::UNIX_EPOCH + Duration::from_millis(millis.unsigned_abs());
    let id = row.get_ref(0)?.as_str()?.parse();
    Ok(SessionInfo {
        id: id.map_err(|error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, Box::new(error)))?,
        workspace: OsString::from_vec(row.get(1)?).into(),
        title: row.get(2)?,
        created_at: time(row.get(3)?),
        updated_at: time(row.get(4)?),
        owner: row.get(5)?,
        parent: row.get::<_, Option<String>>(7)?.and_then(|parent| parent.parse().ok()),
        last_seq: row.get::<_, i64>(6)?.unsigned_abs(),
    })
}

/// In milliseconds since 1970, as times are stored.
pub(crate) fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
}
