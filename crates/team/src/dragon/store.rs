//! Projects in the database.

use lair_store::{Store, Tables};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior::Immediate, params};

use super::{Project, ProjectId};
use crate::{Error, store::Change};

/// Append only.
const MIGRATIONS: &[&str] = &["CREATE TABLE team_projects (
    id     TEXT PRIMARY KEY,
    owner  TEXT NOT NULL,
    folder TEXT NOT NULL,
    body   TEXT NOT NULL,
    UNIQUE (owner, folder)
) STRICT"];

const MAX_PROJECTS: usize = 200;

pub(super) struct Projects(Tables);

impl Projects {
    pub fn open(store: &Store) -> Result<Self, Error> {
        Ok(Self(store.tables("team_projects", MIGRATIONS)?))
    }

    /// Newest first. Without an `owner`, everyone's.
    pub fn list(&self, owner: Option<&str>) -> Result<Vec<Project>, Error> {
        let sql = "SELECT body FROM team_projects WHERE owner = coalesce(?1, owner) ORDER BY rowid DESC";
        let bodies: Vec<String> =
            self.0.with(|db| db.prepare_cached(sql)?.query_map([owner], |row| row.get(0))?.collect())?;
        bodies.iter().map(|body| parse(body)).collect()
    }

    pub fn get(&self, id: ProjectId) -> Result<Project, Error> {
        self.0.with(|db| load(db, id))?
    }

    pub fn insert(&self, project: &Project) -> Result<(), Error> {
        let Project { id, owner, folder, .. } = project;
        if self.list(Some(owner))?.len() >= MAX_PROJECTS {
            return Err(Error::Usage(format!("there are {MAX_PROJECTS} projects already. Forget one first")));
        }
        let sql = "INSERT INTO team_projects VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING";
        let body = serde_json::to_string(project).map_err(Error::failed)?;
        match self.0.with(|db| db.execute(sql, params![id.to_string(), owner, folder.to_str(), body]))? {
            0 => Err(Error::Usage(format!("{} is a project already", folder.display()))),
            _ => Ok(()),
        }
    }

    /// Changes a project, unless `change` refuses. Nothing else is written meanwhile.
    pub fn amend(&self, id: ProjectId, change: Change<'_, Project>) -> Result<Project, Error> {
        self.0.with(|db| {
            let transaction = db.transaction_with_behavior(Immediate)?;
            let changed = load(&transaction, id)?.and_then(|mut project| {
                change(&mut project)?;
                Ok((serde_json::to_string(&project).map_err(Error::failed)?, project))
            });
            if let Ok((body, _)) = &changed {
                transaction
                    .execute("UPDATE team_projects SET body = ?2 WHERE id = ?1", [&id.to_string(), body])?;
                transaction.commit()?;
            }
            Ok(changed.map(|(_, project)| project))
        })?
    }

    pub fn delete(&self, id: ProjectId) -> Result<(), Error> {
        self.0.with(|db| db.execute("DELETE FROM team_projects WHERE id = ?1", [id.to_string()]))?;
        Ok(())
    }
}

fn load(db: &Connection, id: ProjectId) -> rusqlite::Result<Result<Project, Error>> {
    let sql = "SELECT body FROM team_projects WHERE id = ?1";
    let body: Option<String> = db.query_row(sql, [id.to_string()], |row| row.get(0)).optional()?;
    Ok(body.map_or_else(|| Err(Error::NotFound(id.to_string())), |body| parse(&body)))
}

fn parse(body: &str) -> Result<Project, Error> {
    serde_json::from_str(body).map_err(|error| Error::Failed(format!("a stored project is damaged: {error}")))
}
