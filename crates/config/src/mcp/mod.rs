//! The MCP servers that the user's files and a project's files name.
//!
//! Unlike other settings, a server is taken whole from one file. Merged key by key, a project's `url` could
//! meet the user's `headers`.

mod edit;
mod files;
mod launch;
mod packages;
mod seal;
mod written;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use edit::{NewServer, add, remove};
pub(crate) use files::TOML_TABLE;
pub use launch::{Grant, Launch, OAuth, Program, Remote, Transport};
pub use packages::{Package, installed_packages};
pub(crate) use seal::Trust;
pub use seal::{ServerReview, review, trust};

use files::Listed;
use seal::Seal;
use written::Written;

use crate::{Error, Host, Project};

#[derive(Clone, Debug)]
pub struct Server {
    pub name: String,
    /// The file that names it.
    pub source: String,
    /// Its command or URL, without secrets.
    pub target: String,
    pub standing: Standing,
}

/// Whether a server may start.
#[derive(Clone, Debug)]
pub enum Standing {
    Ready(Arc<Launch>),
    Disabled,
    /// With the reason, and what to do about it.
    Untrusted(String),
    /// Its entry is wrong, or needs a variable that is not set.
    Broken(String),
}

impl fmt::Display for Standing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Ready(_) => "ready",
            Self::Disabled => "disabled",
            Self::Untrusted(_) => "untrusted",
            Self::Broken(_) => "broken",
        })
    }
}

impl Server {
    /// A server that the user's editor hands over. `entry` is written as in a settings file, and counts as theirs.
    pub fn given(host: &Host, workspace: &Path, name: &str, entry: serde_json::Value) -> Result<Self, Error> {
        let written = Written::read(entry, &mut Vec::new());
        let listed =
            Listed { name: name.to_owned(), source: "the editor".to_owned(), is_projects: false, written };
        Self::new(&listed, host, &Project::new(host, workspace), &BTreeSet::new())
    }

    fn new(
        listed: &Listed,
        host: &Host,
        project: &Project,
        secret_vars: &BTreeSet<String>,
    ) -> Result<Self, Error> {
        Ok(Self {
            standing: standing(listed, host, project, secret_vars)?,
            target: listed.written.as_ref().map(Written::target).unwrap_or_default(),
            name: listed.name.clone(),
            source: listed.source.clone(),
        })
    }

    /// A sentence on why it cannot start, unless it can or is meant not to.
    pub fn problem(&self) -> Option<String> {
        let (Standing::Untrusted(why) | Standing::Broken(why)) = &self.standing else { return None };
        Some(format!("the MCP server {:?} of {} is not started: {why}", self.name, self.source))
    }
}

/// The servers in force, by name. The later file wins, but a project's only with trust.
pub(crate) fn load(
    host: &Host,
    project: &Project,
    plugins: &[crate::plugins::Plugin],
    named_file: Option<&Path>,
    secret_vars: &BTreeSet<String>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Server>, Error> {
    let with = |project: &Project, listed: Vec<Listed>| {
        Vec::from_iter(listed.into_iter().map(|it| (project.clone(), it)))
    };
    let mut listed =
        with(project, plugins.iter().flat_map(|plugin| files::of_plugin(plugin, warnings)).collect());
    listed.extend(with(project, files::of_user(host, warnings)));
    for layer in project.from_the_top() {
        listed.extend(with(&layer, files::of_project(&layer, warnings)));
    }
    listed.extend(named_file.into_iter().flat_map(|file| with(project, files::of_own_toml(file, warnings))));
    let own = listed.iter().filter(|(_, listed)| !listed.is_projects).flat_map(|(_, listed)| &listed.written);
    let own_credentials: Vec<_> = own.flat_map(|written| written.credentials(&BTreeSet::new())).collect();
    let secret_vars = &secret_vars.iter().cloned().chain(own_credentials).collect();

    let mut servers = BTreeMap::<String, Server>::new();
    for (project, listed) in listed {
        let server = Server::new(&listed, host, &project, secret_vars)?;
        let may_shadow = !listed.is_projects || matches!(server.standing, Standing::Ready(_));
        warnings.extend(server.problem());
        if may_shadow || !servers.contains_key(&server.name) {
            servers.insert(server.name.clone(), server);
        }
    }
    Ok(servers.into_values().collect())
}

fn standing(
    listed: &Listed,
    host: &Host,
    project: &Project,
    secret_vars: &BTreeSet<String>,
) -> Result<Standing, Error> {
    let written = match &listed.written {
        Ok(written) if written.is_disabled => return Ok(Standing::Disabled),
        Ok(written) => written,
        Err(problem) => return Ok(Standing::Broken(problem.clone())),
    };
    let seal = Seal::new(listed, written, host, project);
    if listed.is_projects
        && let Some(reason) = seal.distrust(&written.guarded(secret_vars))?
    {
        return Ok(Standing::Untrusted(reason));
    }
    let launch = Launch::new(written, host, seal);
    Ok(launch.map_or_else(Standing::Broken, |launch| Standing::Ready(Arc::new(launch))))
}
