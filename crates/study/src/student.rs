//! One owner's view of the study tables.

use std::sync::OnceLock;

use lair_config::{Host, Settings, sections::StudySettings};
use lair_store::{Store, Tables};
use rusqlite::{Connection, TransactionBehavior};

use crate::Error;

/// Append only.
const MIGRATIONS: &[&str] = &[include_str!("migrations/001_records.sql")];

/// Cheap to make: it touches neither the database nor the time zone files until it is used.
pub struct Student {
    pub(crate) owner: String,
    pub(crate) defaults: StudySettings,
    /// The `TZ` variable.
    pub(crate) machine_zone: Option<String>,
    store: Store,
    tables: OnceLock<Tables>,
}

impl Student {
    pub fn new(store: &Store, host: &Host, settings: &Settings, owner: &str) -> Self {
        Self {
            owner: owner.to_owned(),
            defaults: settings.study.clone(),
            machine_zone: host.var("TZ").map(str::to_owned),
            store: store.clone(),
            tables: OnceLock::new(),
        }
    }

    pub(crate) fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    /// Keeps all that `work` did, or none of it if it fails.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.tables()?.with(|connection| {
            let transaction = connection.transaction_with_behavior(behavior)?;
            match work(&transaction) {
                Ok(value) => transaction.commit().map(|()| Ok(value)),
                // The store knows the file's name, and what to do about a full disk.
                Err(Error::Database(error)) => Err(error),
                Err(error) => Ok(Err(error)),
            }
        })?
    }

    fn tables(&self) -> Result<&Tables, Error> {
        if let Some(tables) = self.tables.get() {
            return Ok(tables);
        }
        let tables = self.store.tables("study", MIGRATIONS)?;
        Ok(self.tables.get_or_init(|| tables))
    }
}
