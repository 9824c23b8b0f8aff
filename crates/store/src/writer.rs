//! Appending to one session's log.

use std::path::{Path, PathBuf};

use lair_protocol::text::shorten;
use lair_protocol::{Event, SessionId, UserMessage};
use rusqlite::{OptionalExtension, ToSql, Transaction, TransactionBehavior, params, params_from_iter};

use crate::{Error, Lock, NewSession, OPERATOR, Store, sessions::now};

const TITLE_CHARS: usize = 72;

/// The right to append to a session. An OS lock makes it exclusive, so it ends with the process.
pub struct Writer {
    store: Store,
    id: SessionId,
    row: Row,
    last_seq: u64,
    _lock: Lock,
}

enum Row {
    Stored { key: i64 },
    New { workspace: PathBuf },
}

impl Writer {
    pub(crate) fn for_new(store: Store, workspace: &Path) -> Result<Self, Error> {
        let id = SessionId::random();
        let lock = store.lock_log(id)?;
        Ok(Self { store, id, row: Row::New { workspace: workspace.to_owned() }, last_seq: 0, _lock: lock })
    }

    pub(crate) fn for_existing(store: Store, id: SessionId) -> Result<Self, Error> {
        let lock = store.lock_log(id)?;
        let sql = "SELECT key, coalesce((SELECT max(seq) FROM events WHERE session = key), 0)
                   FROM sessions WHERE id = ?1";
        let found: Option<(i64, i64)> = store.database.with(|connection| {
            connection.prepare_cached(sql)?.query_row([id.to_string()], |row| row.try_into()).optional()
        })?;
        let (key, last_seq) = found.ok_or_else(|| Error::NotFound(id.to_string()))?;
        Ok(Self { store, id, row: Row::Stored { key }, last_seq: last_seq.unsigned_abs(), _lock: lock })
    }

    pub fn id(&self) -> SessionId {
        self.id
    }

    /// The `seq` of the newest event, or 0.
    pub fn last_seq(&self) -> u64 {
        self.last_seq
    }

    /// Whether the session can be found in the store. A new one can from its first event on.
    pub fn is_stored(&self) -> bool {
        matches!(self.row, Row::Stored { .. })
    }

    /// Tells other processes that the session works, until the lock is dropped.
    pub fn begin_work(&self) -> Result<Lock, Error> {
        self.store.lock_work(self.id)
    }

    /// Keeps a message until the model reads it. A session that is not stored yet has no client that could look for
    /// the message after a crash, so nothing is kept for it.
    pub fn enqueue(&self, id: &str, message: &UserMessage) -> Result<(), Error> {
        let message = serde_json::json!(message).to_string();
        self.change_inbox("INSERT INTO inbox VALUES (?1, ?2, ?3)", &[id, &message])
    }

    /// Takes back a message as if it had never been sent.
    pub fn withdraw(&self, id: &str) -> Result<(), Error> {
        self.change_inbox("DELETE FROM inbox WHERE session = ?1 AND id = ?2", &[id])
    }

    fn change_inbox(&self, sql: &str, texts: &[&str]) -> Result<(), Error> {
        let Row::Stored { key } = &self.row else { return Ok(()) };
        let values = [key as &dyn ToSql].into_iter().chain(texts.iter().map(|text| text as &dyn ToSql));
        self.store
            .database
            .with(|connection| connection.prepare_cached(sql)?.execute(params_from_iter(values)).map(drop))
    }

    /// Commits all of `events` or none. They get the numbers after [`last_seq`](Self::last_seq).
    pub fn append(&mut self, events: &[Event]) -> Result<(), Error> {
        self.append_reading(events, &[])
    }

    /// Like [`append`](Self::append), for events that hold the inbox's messages with the ids `read`. Those leave the
    /// inbox in the same transaction, so that no crash loses or repeats one.
    pub fn append_reading(&mut self, events: &[Event], read: &[String]) -> Result<(), Error> {
        if events.is_empty() {
            return Ok(());
        }
        let first = self.last_seq + 1;
        let bodies = events.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>();
        let bodies = bodies.map_err(|source| Error::Event { session: self.id, seq: first, source })?;
        let now = now();
        let key = self.store.database.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let key = self.key(&transaction, events, now)?;
            for (seq, body) in (first as i64..).zip(&bodies) {
                transaction
                    .prepare_cached("INSERT INTO events (session, seq, at, body) VALUES (?1, ?2, ?3, ?4)")?
                    .execute(params![key, seq, now, body])?;
            }
            // The steps within a turn are spared this further write.
            if !matches!(events.last(), Some(Event::ToolCall(_) | Event::ToolResult(_))) {
                transaction
                    .prepare_cached("UPDATE sessions SET used_at = ?2 WHERE key = ?1")?
                    .execute([key, now])?;
            }
            for id in read {
                transaction
                    .prepare_cached("REPLACE INTO inbox VALUES (?1, ?2, NULL)")?
                    .execute(params![key, id])?;
            }
            transaction.commit().map(|()| key)
        })?;
        self.row = Row::Stored { key };
        self.last_seq += events.len() as u64;
        Ok(())
    }

    /// The session's row, which its first events insert. Its first message gives it a title.
    fn key(&self, transaction: &Transaction<'_>, events: &[Event], now: i64) -> rusqlite::Result<i64> {
        match &self.row {
            Row::Stored { key } if events.iter().any(|event| matches!(event, Event::UserMessage(_))) => {
                let sql = "UPDATE sessions SET title = ?2 WHERE key = ?1 AND title = ''";
                transaction.prepare_cached(sql)?.execute(params![key, title(events)]).map(|_| *key)
            }
            Row::Stored { key } => Ok(*key),
            Row::New { workspace } => {
                NewSession { id: self.id, owner: OPERATOR, parent: None, workspace, title: &title(events) }
                    .insert(transaction, now)
            }
        }
    }
}

fn title(events: &[Event]) -> String {
    let first_line = events.iter().find_map(|event| match event {
        Event::UserMessage(message) => message.text.trim().lines().next(),
        _ => None,
    });
    let line = first_line.unwrap_or_default().trim_end();
    // The limit is in characters, so that a title in any script has as many.
    let kept: String = line.chars().take(TITLE_CHARS).collect();
    shorten(line, kept.trim_end().len()).into_owned()
}
