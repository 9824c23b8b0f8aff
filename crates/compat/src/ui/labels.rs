//! What a client said of a message that the log has no place for, such as its id.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use lair_protocol::SessionId;
use lair_store::{Error, Store, Tables};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MIGRATIONS: &[&str] = &["CREATE TABLE message_labels (
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    -- The label is for the first message that follows this event.
    after   INTEGER NOT NULL,
    label   TEXT NOT NULL,
    PRIMARY KEY (session, after)
) STRICT"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Label {
    pub id: Option<String>,
    pub metadata: Option<Value>,
    /// The id of the socket's request that sent it.
    pub request: Option<String>,
    /// The sequence number that an imported message came with.
    pub sequence: Option<u32>,
    pub role: Option<Role>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    User,
    Assistant,
    System,
    Tool,
}

pub(crate) struct Labels {
    tables: Tables,
    session: String,
}

impl Labels {
    pub fn of(store: &Store, session: SessionId) -> Result<Self, Error> {
        Ok(Self { tables: store.tables("labels", MIGRATIONS)?, session: session.to_string() })
    }

    pub fn all(&self) -> Result<BTreeMap<u64, Label>, Error> {
        self.tables.with(|db| {
            let mut query =
                db.prepare_cached("SELECT after, label FROM message_labels WHERE session = ?1")?;
            let labels = query.query_map([&self.session], |row| {
                let label = serde_json::from_str(row.get_ref(1)?.as_str()?).unwrap_or_default();
                Ok((row.get::<_, i64>(0)?.unsigned_abs(), label))
            })?;
            labels.collect()
        })
    }

    pub fn put(&self, after: u64, label: &Label) -> Result<(), Error> {
        let values = params![self.session, after as i64, serde_json::json!(label).to_string()];
        self.tables.with(|db| db.execute("REPLACE INTO message_labels VALUES (?1, ?2, ?3)", values).map(drop))
    }

    /// When the event `seq` was stored.
    pub fn time_of(&self, seq: u64) -> Result<SystemTime, Error> {
        let sql =
            "SELECT at FROM events WHERE session = (SELECT key FROM sessions WHERE id = ?1) AND seq = ?2";
        let values = params![self.session, seq as i64];
        let millis: i64 =
            self.tables.with(|db| db.prepare_cached(sql)?.query_row(values, |row| row.get(0)))?;
        Ok(SystemTime::UNIX_EPOCH + Duration::from_millis(millis.unsigned_abs()))
    }

    /// Removes the labels of messages that could not be stored after all.
    pub fn remove_from(&self, after: u64) -> Result<(), Error> {
        let sql = "DELETE FROM message_labels WHERE session = ?1 AND after >= ?2";
        self.tables.with(|db| db.execute(sql, params![self.session, after as i64]).map(drop))
    }
}
