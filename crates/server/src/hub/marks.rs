//! How an owner has filed a session: pinned, archived or in the bin, and what it is about.

use std::time::SystemTime;

use lair_protocol::SessionId;
use lair_store::{Error, Store, Tables};
use parking_lot::Mutex;
use rusqlite::{OptionalExtension, params};

use super::{Handle, timestamp};
use crate::{app::App, error::Result};

const MIGRATIONS: &[&str] = &["CREATE TABLE session_marks (
    session      TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    is_pinned    INTEGER NOT NULL,
    is_archived  INTEGER NOT NULL,
    -- In the bin, a session is gone for every client, but its log is kept.
    is_binned    INTEGER NOT NULL,
    context_type TEXT,
    context_id   TEXT,
    changed_at   TEXT NOT NULL
) STRICT"];

#[derive(Clone, Default)]
pub struct Marks {
    pub is_pinned: bool,
    pub is_archived: bool,
    pub is_binned: bool,
    pub context_type: Option<String>,
    pub context_id: Option<String>,
    /// RFC 3339, or empty.
    pub changed_at: String,
}

pub(super) struct MarkStore {
    tables: Tables,
    /// Keeps the marks and the count of active chats in step.
    changing: Mutex<()>,
}

impl MarkStore {
    pub fn open(store: &Store) -> Result<Self, Error> {
        Ok(Self { tables: store.tables("marks", MIGRATIONS)?, changing: Mutex::default() })
    }

    fn get(&self, id: SessionId) -> Result<Marks, Error> {
        let sql = "SELECT is_pinned, is_archived, is_binned, context_type, context_id, changed_at
                   FROM session_marks WHERE session = ?1";
        let read = |row: &rusqlite::Row<'_>| {
            let (is_pinned, is_archived, is_binned, context_type, context_id, changed_at) = row.try_into()?;
            Ok(Marks { is_pinned, is_archived, is_binned, context_type, context_id, changed_at })
        };
        let found =
            self.tables.with(|db| db.prepare_cached(sql)?.query_row([id.to_string()], read).optional())?;
        Ok(found.unwrap_or_default())
    }

    fn put(&self, id: SessionId, marks: &Marks) -> Result<(), Error> {
        let Marks { is_pinned, is_archived, is_binned, context_type, context_id, changed_at } = marks;
        let values =
            params![id.to_string(), is_pinned, is_archived, is_binned, context_type, context_id, changed_at];
        let sql = "REPLACE INTO session_marks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)";
        self.tables.with(|db| db.execute(sql, values).map(drop))
    }
}

impl App {
    pub fn marks(&self, id: SessionId) -> Result<Marks> {
        Ok(self.hub.marks.get(id)?)
    }
}

impl Handle {
    /// A session leaves the archive only if its owner has room for another active one.
    pub fn mark(&self, change: impl FnOnce(&mut Marks)) -> Result<Marks> {
        self.refuse_part()?;
        let _alone = self.app.hub.marks.changing.lock();
        let mut marks = self.app.marks(self.id())?;
        change(&mut marks);
        marks.changed_at = timestamp(SystemTime::now());
        self.app.accounts.set_active(self.id(), !marks.is_archived && !marks.is_binned)?;
        self.app.hub.marks.put(self.id(), &marks)?;
        Ok(marks)
    }

    /// Ends its turn too.
    pub async fn bin(&self) -> Result<Marks> {
        let gate = self.slot.gate.lock().await;
        let marks = self.mark(|marks| marks.is_binned = true)?;
        self.slot.stop(&gate).await;
        self.app.announce_deletion(self.id(), &self.slot.owner);
        Ok(marks)
    }

    /// A session that gets a message is an active one. Otherwise archiving would be a way around the quota.
    pub(super) fn activate(&self) -> Result<()> {
        match self.app.marks(self.id())? {
            Marks { is_binned: true, .. } => Err(Error::NotFound(self.id().to_string()).into()),
            Marks { is_archived: true, .. } => self.mark(|marks| marks.is_archived = false).map(drop),
            _ => Ok(()),
        }
    }
}
