//! Tables that other crates keep beside the log, each set with migrations of its own.

use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use crate::{Error, Store, database::Database};

/// Access to a set of tables that is up to date. Clones share the store's one connection.
#[derive(Clone)]
pub struct Tables {
    database: Arc<Database>,
}

impl Store {
    /// Creates or upgrades the set `name`. `migrations` is append only: users' databases record how many have run.
    pub fn tables(&self, name: &str, migrations: &[&str]) -> Result<Tables, Error> {
        let known = migrations.len() as i64;
        let found = self.database.with(|connection| match version(connection, name)? {
            found if found >= known => Ok(found),
            _ => upgrade(connection, name, migrations),
        })?;
        if found > known {
            return Err(self.database.newer(found, known));
        }
        Ok(Tables { database: self.database.clone() })
    }
}

impl Tables {
    /// Runs `work` with the connection to itself. Every session's commits wait meanwhile, so it must be brief.
    pub fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        self.database.with(work)
    }

    /// Like [`with`](Self::with), but what `work` commits also survives a power cut.
    pub fn durably<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        self.database.with(|connection| {
            connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
            let outcome = work(connection);
            connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA fullfsync = OFF").and(outcome)
        })
    }
}

fn version(connection: &Connection, name: &str) -> rusqlite::Result<i64> {
    let sql = "SELECT version FROM table_sets WHERE name = ?1";
    connection.query_row(sql, [name], |row| row.get(0)).optional().map(Option::unwrap_or_default)
}

/// Returns the version that it found.
fn upgrade(connection: &mut Connection, name: &str, migrations: &[&str]) -> rusqlite::Result<i64> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have got there first.
    let found = version(&transaction, name)?;
    for (version, migration) in (1..).zip(migrations).filter(|(version, _)| *version > found) {
        transaction.execute_batch(migration)?;
        transaction
            .execute("REPLACE INTO table_sets (name, version) VALUES (?1, ?2)", params![name, version])?;
    }
    transaction.commit().map(|()| found)
}
