//! Reading a session's state without opening the session, and storing the choice for its next turn.

use lair_protocol::{Choice, SessionId, State, Unread, UserMessage, Wait};
use rusqlite::{OptionalExtension, Row, params, types::Type};
use serde::de::DeserializeOwned;

use crate::{Error, Store};

impl Store {
    /// The state of a session, whichever process writes it, or none.
    pub fn state(&self, id: SessionId) -> Result<State, Error> {
        let is_working = self.is_working(id);
        let unread = self.unread(id)?.into_iter().map(|(id, message)| Unread { id, text: message.text });
        Ok(State {
            is_working,
            wait: self.wait(id)?.filter(|wait| is_working || wait.survives_restart()),
            unread: unread.collect(),
            next: self.choice(id)?,
        })
    }

    /// Reads the log backwards, as far as the last event that begins or ends a wait. That is usually the last of all.
    pub fn wait(&self, id: SessionId) -> Result<Option<Wait>, Error> {
        let sql = "SELECT body FROM events WHERE session = (SELECT key FROM sessions WHERE id = ?1) ORDER BY seq DESC";
        self.database.with(|connection| {
            let mut query = connection.prepare_cached(sql)?;
            // One damaged event must not keep a list of sessions from being shown. Reading the log reports it.
            let mut events = query.query_map([id.to_string()], |row| json(row, 0))?.map_while(Result::ok);
            Ok(events.find_map(|event| Wait::after(&event)).flatten())
        })
    }

    /// The messages that are accepted and not yet in the log, oldest first, each with its id.
    pub fn unread(&self, id: SessionId) -> Result<Vec<(String, UserMessage)>, Error> {
        let sql = "SELECT id, message FROM inbox
                   WHERE session = (SELECT key FROM sessions WHERE id = ?1) AND message IS NOT NULL ORDER BY rowid";
        self.database.with(|connection| {
            let read = |row: &Row<'_>| Ok((row.get(0)?, json(row, 1)?));
            connection.prepare_cached(sql)?.query_map([id.to_string()], read)?.collect()
        })
    }

    /// Whether the session has ever accepted a message with this id.
    pub fn has_message(&self, id: SessionId, message_id: &str) -> Result<bool, Error> {
        let sql = "SELECT 1 FROM inbox WHERE session = (SELECT key FROM sessions WHERE id = ?1) AND id = ?2";
        self.database.with(|connection| connection.prepare_cached(sql)?.exists([&id.to_string(), message_id]))
    }

    /// What was chosen for the session's next turn. Once a turn has used it, the log has it instead.
    pub fn choice(&self, id: SessionId) -> Result<Choice, Error> {
        let sql = "SELECT agent, model FROM session_choices WHERE session = ?1";
        let read = |row: &Row<'_>| Ok(Choice { agent: row.get(0)?, model: row.get(1)? });
        let found = self.database.with(|connection| {
            connection.prepare_cached(sql)?.query_row([id.to_string()], read).optional()
        })?;
        Ok(found.unwrap_or_default())
    }

    /// Any process may choose, since the session's writer reads the choice at the start of each turn.
    pub fn choose(&self, id: SessionId, choice: &Choice) -> Result<(), Error> {
        let sql = "INSERT INTO session_choices VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET agent = coalesce(?2, agent), model = coalesce(?3, model)";
        self.change_choice(sql, id, choice)
    }

    /// Forgets the agent and the model of `choice`, except where another has been chosen since.
    pub fn forget_choice(&self, id: SessionId, choice: &Choice) -> Result<(), Error> {
        let sql = "UPDATE session_choices SET agent = nullif(agent, ?2), model = nullif(model, ?3) WHERE session = ?1";
        self.change_choice(sql, id, choice)
    }

    fn change_choice(&self, sql: &str, id: SessionId, choice: &Choice) -> Result<(), Error> {
        if choice.is_empty() {
            return Ok(());
        }
        let values = params![id.to_string(), choice.agent, choice.model];
        self.database.with(|connection| connection.execute(sql, values).map(drop))
    }

    /// A number that changes whenever another process writes to the database.
    pub fn foreign_writes(&self) -> Result<i64, Error> {
        self.database.with(|connection| connection.pragma_query_value(None, "data_version", |row| row.get(0)))
    }
}

fn json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, Box::new(error)))
}
