//! Runs in the database. Every write notifies whoever is listening.

mod notify;

use std::{
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::Path,
};

use lair_runtime::Runtime;
use lair_store::Tables;
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior::Immediate, params, types::Type};
use serde::{Serialize, de::DeserializeOwned};

pub use self::notify::Changes;
pub(crate) use self::notify::{Claim, Notifier};
use crate::{
    Error, RunId,
    state::{Orders, Progress, Run, TaskProgress},
};

/// Append only.
const MIGRATIONS: &[&str] = &[include_str!("001_teams.sql")];

/// An edit of something stored, which may refuse. It is boxed so that its transaction is compiled only once.
pub(crate) type Change<'a, T> = Box<dyn FnOnce(&mut T) -> Result<(), Error> + 'a>;

#[derive(Clone)]
pub(crate) struct Runs {
    tables: Tables,
    pub notifier: Notifier,
}

impl Runs {
    pub fn open(runtime: &Runtime) -> Result<Self, Error> {
        let tables = runtime.store().tables("team", MIGRATIONS)?;
        Ok(Self { tables, notifier: Notifier::new(runtime.host().data_dir().join("team")) })
    }

    pub fn insert(&self, run: &Run) -> Result<(), Error> {
        let is_new = self.tables.with(|connection| {
            let transaction = connection.transaction_with_behavior(Immediate)?;
            let (id, repository) = (run.id.to_string(), run.repository.as_os_str().as_bytes());
            let sql = "INSERT INTO team_runs VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING";
            let row = params![id, run.owner, repository, run.name, run.created_at, json(&run.orders)?];
            if transaction.execute(sql, row)? == 0 {
                return Ok(false);
            }
            transaction.execute("INSERT INTO team_progress VALUES (?1, ?2)", [id, json(&run.progress)?])?;
            transaction.commit().map(|()| true)
        })?;
        self.notifier.notify_watchers(run.id);
        if is_new { Ok(()) } else { Err(Error::Busy(run.name.clone())) }
    }

    /// Newest first. A filter that is `None` lets all through.
    pub fn ids(
        &self,
        owner: Option<&str>,
        repository: Option<&Path>,
        name: Option<&str>,
    ) -> Result<Vec<RunId>, Error> {
        let sql = "SELECT id FROM team_runs
                   WHERE owner = coalesce(?1, owner) AND repository = coalesce(?2, repository)
                       AND name = coalesce(?3, name)
                   ORDER BY created_at DESC";
        let filters = params![owner, repository.map(|path| path.as_os_str().as_bytes()), name];
        let id = |row: &Row<'_>| row.get_ref(0)?.as_str()?.parse().map_err(|error| unreadable(0, error));
        Ok(self
            .tables
            .with(|connection| connection.prepare_cached(sql)?.query_map(filters, id)?.collect())?)
    }

    pub fn load(&self, id: RunId) -> Result<Run, Error> {
        let found = self.tables.with(|connection| load(&*connection.transaction()?, id))?;
        found.ok_or_else(|| Error::NotFound(id.to_string()))
    }

    /// Changes the orders, unless `change` refuses. Nothing else is written meanwhile.
    pub fn amend(
        &self,
        id: RunId,
        change: impl FnOnce(&mut Run) -> Result<(), Error>,
    ) -> Result<Orders, Error> {
        self.apply(id, Box::new(change))
    }

    fn apply(&self, id: RunId, change: Change<'_, Run>) -> Result<Orders, Error> {
        let orders = self.tables.with(|connection| {
            let transaction = connection.transaction_with_behavior(Immediate)?;
            let Some(mut run) = load(&transaction, id)? else {
                return Ok(Err(Error::NotFound(id.to_string())));
            };
            if let Err(refusal) = change(&mut run) {
                return Ok(Err(refusal));
            }
            let sql = "UPDATE team_runs SET orders = ?2 WHERE id = ?1";
            transaction.execute(sql, [id.to_string(), json(&run.orders)?])?;
            transaction.commit().map(|()| Ok(run.orders))
        })??;
        self.notifier.notify_holder(id);
        self.notifier.notify_watchers(id);
        Ok(orders)
    }

    /// Stores the run's progress and that of these tasks, all or nothing.
    pub fn save<'a>(
        &self,
        claim: &Claim,
        progress: &Progress,
        tasks: impl IntoIterator<Item = (&'a str, &'a TaskProgress)>,
    ) -> Result<(), Error> {
        let run = claim.run.to_string();
        self.tables.with(|connection| {
            let transaction = connection.transaction_with_behavior(Immediate)?;
            let sql = "UPDATE team_progress SET body = ?2 WHERE run = ?1";
            transaction.prepare_cached(sql)?.execute([&run, &json(progress)?])?;
            for (id, task) in tasks {
                let sql = "REPLACE INTO team_tasks VALUES (?1, ?2, ?3)";
                transaction.prepare_cached(sql)?.execute(params![run, id, json(task)?])?;
            }
            transaction.commit()
        })?;
        self.notifier.notify_watchers(claim.run);
        Ok(())
    }

    pub fn delete(&self, claim: Claim) -> Result<(), Error> {
        let sql = "DELETE FROM team_runs WHERE id = ?1";
        self.tables.with(|connection| connection.execute(sql, [claim.run.to_string()]))?;
        claim.discard();
        Ok(())
    }
}

fn load(connection: &Connection, id: RunId) -> rusqlite::Result<Option<Run>> {
    let key = [id.to_string()];
    let mut tasks = connection.prepare_cached("SELECT id, body FROM team_tasks WHERE run = ?1")?;
    let tasks =
        tasks.query_map(key.clone(), |row| Ok((row.get(0)?, parse(row, 1)?)))?.collect::<Result<_, _>>()?;
    let sql = "SELECT owner, repository, name, created_at, orders, body
               FROM team_runs JOIN team_progress ON run = id WHERE id = ?1";
    let run = |row: &Row<'_>| {
        Ok(Run {
            id,
            owner: row.get(0)?,
            repository: OsString::from_vec(row.get(1)?).into(),
            name: row.get(2)?,
            created_at: row.get(3)?,
            orders: parse(row, 4)?,
            progress: parse(row, 5)?,
            tasks,
        })
    };
    connection.prepare_cached(sql)?.query_row(key, run).optional()
}

fn json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

fn parse<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| unreadable(column, error))
}

fn unreadable(column: usize, error: impl std::error::Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, Box::new(error))
}
