//! Dragon's side of a team: projects with their specifications and features, and the tools that manage them.
//!
//! Dragon itself is an agent file. What only the user may decide is put to them as a question by the tool that
//! would act on it. A question is no approval, so neither `--approve all` nor a remembered one answers it.

mod project;
mod repository;
mod store;
mod teams;
mod tools;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use lair_protocol::Tool;
use lair_runtime::{Opened, Overrides};
use lair_sandbox::Sandbox;
use lair_store::OPERATOR;

pub use self::{
    project::{Build, Feature, Project, ProjectId},
    teams::Teams,
    tools::describe,
};
use crate::{Error, Summary, text};

/// The name of its agent.
pub const DRAGON: &str = "dragon";

/// Why a confined session has no team.
pub const NOT_FOR_ACCOUNTS: &str =
    "teams are not open to accounts on this server, because a team's git commands run outside the sandbox";

/// What one session's tools reach: its owner's projects, in and below its workspace.
struct Dragon {
    teams: Teams,
    owner: String,
    sandbox: Arc<Sandbox>,
    flags: Overrides,
}

impl Teams {
    /// They do nothing, and open nothing, until one is called.
    pub fn tools(&self, session: &Opened<'_>) -> Vec<Arc<dyn Tool>> {
        tools::all(Dragon {
            teams: self.clone(),
            owner: session.owner.to_owned(),
            sandbox: session.sandbox.clone(),
            flags: session.flags.clone(),
        })
    }
}

impl Dragon {
    fn projects(&self) -> Result<Vec<Project>, Error> {
        let mut projects = self.teams.projects(Some(&self.owner))?;
        projects.retain(|project| project.folder.starts_with(self.sandbox.workspace()));
        Ok(projects)
    }

    /// By its name or, where two share one, by its folder.
    fn find(&self, name: &str) -> Result<Option<Project>, Error> {
        let (projects, folder) = (self.projects()?, self.sandbox.workspace().join(name));
        let named: Vec<_> = projects.iter().filter(|project| project.is_called(name)).collect();
        match (&named[..], projects.iter().find(|project| project.folder == folder)) {
            (&[project], _) | (_, Some(project)) => Ok(Some(project.clone())),
            ([], None) => Ok(None),
            _ => Err(Error::Usage(format!("several projects are called {name}. Give its folder instead"))),
        }
    }

    fn project(&self, name: &str) -> Result<Project, Error> {
        let project = self.find(name)?;
        project.ok_or_else(|| Error::Usage(format!("there is no project {name:?}. list_projects shows them")))
    }

    /// Adds a project whose folder need not exist yet.
    fn register(&self, name: &str, folder: PathBuf, specification: String) -> Result<Project, Error> {
        text::check_name("name", name).map_err(Error::Usage)?;
        if self.projects()?.iter().any(|project| project.is_called(name)) {
            return Err(Error::Usage(format!("there is a project {name} already. Choose another name")));
        }
        let project = Project::new(&self.owner, name, folder, specification);
        self.teams.add(&project).map(|()| project)
    }

    /// The real path of a folder that the session itself may change, in or below its workspace.
    fn folder(&self, path: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let real = self.sandbox.resolve_write(path).map_err(Error::usage)?;
        let host = self.teams.host();
        // A first commit would put them where every Kobold can read them.
        let secrets = self.flags.config_file.as_deref().filter(|_| self.owner != OPERATOR);
        let own = [host.config_dir(), host.data_dir(), host.cache_dir()].into_iter().chain(secrets);
        let mut own = own.filter_map(|own| own.canonicalize().ok());
        let fault = match () {
            () if !real.starts_with(self.sandbox.workspace()) => "is outside the workspace",
            () if own.any(|own| own.starts_with(&real) || real.starts_with(own)) => "holds lair's own files",
            () if real.to_str().is_none() => "has a name that is not UTF-8",
            () => return Ok(real),
        };
        Err(Error::Usage(format!("{} {fault}, so it cannot be a project", real.display())))
    }

    /// Fails if a link has been put in its place since.
    fn check_folder(&self, project: &Project) -> Result<(), Error> {
        match self.folder(&project.folder)? == project.folder {
            true => Ok(()),
            false => Err(Error::Usage(format!("{} is now a link to elsewhere", project.folder.display()))),
        }
    }

    /// Newest first, with those that `lair team run` made in its repository.
    fn runs(&self, project: &Project) -> Result<Vec<Summary>, Error> {
        self.teams.team()?.list(Some(&self.owner), Some(&project.folder))
    }
}
