//! The accounts' tables, and the clock by which their rows are dated.

use lair_store::{Store, Tables};
use rusqlite::{OptionalExtension, Params, Row, types::FromSql};

use crate::{Clock, Error};

/// Append only.
const MIGRATIONS: &[&str] =
    &[include_str!("migrations/001_accounts.sql"), include_str!("migrations/002_spending.sql")];

type Read<T> = fn(&Row<'_>) -> rusqlite::Result<T>;

#[derive(Clone)]
pub(crate) struct Database {
    pub tables: Tables,
    pub clock: Clock,
}

impl Database {
    pub fn open(store: &Store, clock: Clock) -> Result<Self, Error> {
        Ok(Self { tables: store.tables("accounts", MIGRATIONS)?, clock })
    }

    pub fn now(&self) -> i64 {
        (self.clock)().as_second()
    }

    /// Returns how many rows it changed.
    pub fn execute(&self, sql: &str, values: impl Params) -> Result<usize, Error> {
        Ok(self.tables.with(|db| db.prepare_cached(sql)?.execute(values))?)
    }

    /// Like [`execute`](Self::execute), but the change also survives a power cut.
    pub fn execute_durably(&self, sql: &str, values: impl Params) -> Result<usize, Error> {
        Ok(self.tables.durably(|db| db.execute(sql, values))?)
    }

    pub fn rows<T>(&self, sql: &str, values: impl Params, read: Read<T>) -> Result<Vec<T>, Error> {
        Ok(self.tables.with(|db| db.prepare_cached(sql)?.query_map(values, read)?.collect())?)
    }

    pub fn row<T>(&self, sql: &str, values: impl Params, read: Read<T>) -> Result<Option<T>, Error> {
        Ok(self.tables.with(|db| db.prepare_cached(sql)?.query_row(values, read).optional())?)
    }

    /// The first column of the first row.
    pub fn value<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Option<T>, Error> {
        self.row(sql, values, |row| row.get(0))
    }
}
