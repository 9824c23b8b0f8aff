//! The agent and model that a client has chosen for a session's next turn. From that turn on, the log has them.

use std::path::Path;

use lair_protocol::SessionId;
use lair_runtime::internal::is_relay;
use lair_store::{Error, Store, Tables};
use rusqlite::{OptionalExtension, params};

use crate::{app::App, error::ApiError};

const MIGRATIONS: &[&str] = &["CREATE TABLE session_choices (
    session TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    agent   TEXT,
    model   TEXT
) STRICT"];

const MAX_MODEL_BYTES: usize = 300;

/// What is `None` stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Choice {
    pub agent: Option<String>,
    pub model: Option<String>,
}

impl Choice {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The same choice in the catalog's spelling, if `workspace` has such an agent and provider.
    pub(super) fn checked(self, app: &App, owner: &str, workspace: &Path) -> Result<Self, ApiError> {
        let given =
            |name: Option<String>| name.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        let agent = given(self.agent)
            .map(|name| Ok::<_, ApiError>(app.catalog(owner, workspace)?.agent(&name)?))
            .transpose()?;
        let model = given(self.model);
        match model.as_deref() {
            Some(model) if model.len() > MAX_MODEL_BYTES || model.contains(char::is_control) => {
                return Err(ApiError::invalid("that is no model's name. Write it as PROVIDER/MODEL"));
            }
            Some(model) if !is_relay(model) => {
                app.runtime
                    .models()
                    .provider(&app.settings(owner, workspace)?.settings, model)
                    .map_err(ApiError::invalid)?;
            }
            _ => {}
        }
        Ok(Self { agent: agent.map(|agent| agent.name), model })
    }
}

pub(super) struct Choices(Tables);

impl Choices {
    pub fn open(store: &Store) -> Result<Self, Error> {
        store.tables("choices", MIGRATIONS).map(Self)
    }

    pub fn get(&self, id: SessionId) -> Result<Choice, Error> {
        let sql = "SELECT agent, model FROM session_choices WHERE session = ?1";
        let read = |row: &rusqlite::Row<'_>| Ok(Choice { agent: row.get(0)?, model: row.get(1)? });
        let found = self.0.with(|db| db.prepare_cached(sql)?.query_row([id.to_string()], read).optional())?;
        Ok(found.unwrap_or_default())
    }

    pub fn add(&self, id: SessionId, choice: &Choice) -> Result<(), Error> {
        let sql = "INSERT INTO session_choices VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET agent = coalesce(?2, agent), model = coalesce(?3, model)";
        self.execute(sql, id, choice)
    }

    /// Removes a choice that has taken effect, unless another has been made since.
    pub fn settle(&self, id: SessionId, choice: &Choice) -> Result<(), Error> {
        self.execute(
            "DELETE FROM session_choices WHERE session = ?1 AND agent IS ?2 AND model IS ?3",
            id,
            choice,
        )
    }

    fn execute(&self, sql: &str, id: SessionId, choice: &Choice) -> Result<(), Error> {
        if choice.is_empty() {
            return Ok(());
        }
        self.0.with(|db| db.execute(sql, params![id.to_string(), choice.agent, choice.model]).map(drop))
    }
}
