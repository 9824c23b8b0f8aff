//! A session's metadata: whether it is pinned, archived or in the bin, and what it is about.

use std::time::SystemTime;

use lair_protocol::SessionId;
use lair_store::{Error, Store, Tables};
use parking_lot::Mutex;
use rusqlite::{OptionalExtension, params};

use super::{Handle, timestamp};
use crate::{app::App, error::Result};

const MIGRATIONS: &[&str] = &[
    "CREATE TABLE session_marks (
    session      TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    is_pinned    INTEGER NOT NULL,
    is_archived  INTEGER NOT NULL,
    -- In the bin, a session is gone for every client, but its log is kept.
    is_binned    INTEGER NOT NULL,
    context_type TEXT,
    context_id   TEXT,
    changed_at   TEXT NOT NULL
) STRICT",
    "
    CREATE INDEX pinned_sessions ON session_marks (session) WHERE is_pinned;
    CREATE INDEX archived_sessions ON session_marks (session) WHERE is_archived;
    CREATE INDEX binned_sessions ON session_marks (session) WHERE is_binned",
];

#[derive(Clone, Default)]
pub struct SessionMeta {
    pub is_pinned: bool,
    pub is_archived: bool,
    pub is_binned: bool,
    pub context_type: Option<String>,
    pub context_id: Option<String>,
    /// RFC 3339, or empty.
    pub changed_at: String,
}

pub(super) struct MetaStore {
    pub tables: Tables,
    /// Held during a change, so that the metadata and the count of active chats agree.
    changing: Mutex<()>,
}

impl MetaStore {
    pub fn open(store: &Store) -> Result<Self, Error> {
        let tables = store.tables("marks", MIGRATIONS)?;
        tables.with(super::listing::add_functions)?;
        Ok(Self { tables, changing: Mutex::default() })
    }
}

impl App {
    pub fn meta(&self, id: SessionId) -> Result<SessionMeta> {
        let sql = "SELECT is_pinned, is_archived, is_binned, context_type, context_id, changed_at
                   FROM session_marks WHERE session = ?1";
        let read = |row: &rusqlite::Row<'_>| {
            let (is_pinned, is_archived, is_binned, context_type, context_id, changed_at) = row.try_into()?;
            Ok(SessionMeta { is_pinned, is_archived, is_binned, context_type, context_id, changed_at })
        };
        let tables = &self.hub.meta.tables;
        let found = tables.with(|db| db.prepare_cached(sql)?.query_row([id.to_string()], read).optional())?;
        Ok(found.unwrap_or_default())
    }

    fn put_meta(&self, id: SessionId, meta: &SessionMeta) -> Result<()> {
        let SessionMeta { is_pinned, is_archived, is_binned, context_type, context_id, changed_at } = meta;
        let values =
            params![id.to_string(), is_pinned, is_archived, is_binned, context_type, context_id, changed_at];
        let sql = "REPLACE INTO session_marks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)";
        Ok(self.hub.meta.tables.with(|db| db.execute(sql, values).map(drop))?)
    }
}

impl Handle {
    /// A session leaves the archive only if its owner has room for another active one.
    pub fn change_meta(&self, change: impl FnOnce(&mut SessionMeta)) -> Result<SessionMeta> {
        self.refuse_part()?;
        let _alone = self.app.hub.meta.changing.lock();
        let mut meta = self.app.meta(self.id())?;
        change(&mut meta);
        meta.changed_at = timestamp(SystemTime::now());
        self.app.accounts.set_active(self.id(), !meta.is_archived && !meta.is_binned)?;
        self.app.put_meta(self.id(), &meta)?;
        self.announce();
        Ok(meta)
    }

    /// Moves the session to the bin, and ends its turn.
    pub async fn bin(&self) -> Result<SessionMeta> {
        let gate = self.slot.gate.lock().await;
        let meta = self.change_meta(|meta| meta.is_binned = true)?;
        self.slot.stop(&gate).await;
        self.app.announce_deletion(self.id(), &self.slot.owner);
        Ok(meta)
    }

    /// A session that gets a message is an active one. Otherwise archiving would be a way around the quota.
    pub(super) fn activate(&self) -> Result<()> {
        match self.app.meta(self.id())? {
            SessionMeta { is_binned: true, .. } => Err(Error::NotFound(self.id().to_string()).into()),
            SessionMeta { is_archived: true, .. } => {
                self.change_meta(|meta| meta.is_archived = false).map(drop)
            }
            _ => Ok(()),
        }
    }
}
