//! The options that servers and teams set for a session, beyond those of a single user.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use lair_catalog::Catalog;
use lair_config::{Approve, Host, Loaded, Overrides, Settings, mcp, provider_of};
use lair_protocol::{Provider, Tool};
use lair_sandbox::{Replica, Sandbox};
use lair_store::Store;
use secrecy::SecretString;

use crate::{Error, InWorktree, confined};

#[derive(Clone, Default)]
pub struct Extras {
    /// The folder whose settings, agents, trust and package caches apply, if not the workspace's. A worktree has
    /// its repository's, so that a task cannot change the rules that it works under.
    pub project: Option<PathBuf>,
    /// The user's own checkout, if the workspace lies in another that stands in for it.
    pub replica: Option<Replica>,
    /// Commands and file tools read only the workspace and system folders, and nothing leaves the sandbox.
    /// The workspace and the project must be given by their real paths.
    pub is_confined: bool,
    /// Nothing from outside reaches the session, whatever its settings say: no network, no MCP server, and none of
    /// these folders.
    pub sealed_from: Option<Vec<PathBuf>>,
    /// Rules that are added to the settings' `deny`, and so hold whatever has been approved.
    pub denied: Vec<String>,
    /// Takes no snapshots and makes no proofs, for a workspace whose history someone else keeps and judges.
    pub without_undo: bool,
    /// Files such as AGENTS.md stay out of the prompt, for a session that judges the work of someone who could edit them.
    pub without_instructions: bool,
    /// Started beside those of the settings. One with the name of such a server replaces it.
    pub mcp_servers: Vec<mcp::Server>,
    /// These servers are running already. Each replaces the session's own server of that name.
    pub shared_mcp: Vec<Arc<lair_mcp::Server>>,
    /// The model and agent of the flags are only defaults. The session's last ones and an agent's own model win.
    pub flags_are_defaults: bool,
    /// For sessions that share one budget.
    pub spent_by_others: Option<lair_agent::SpentByOthers>,
    /// Used instead of the key of the model's provider, and never stored.
    pub api_key: Option<SecretString>,
}

/// Makes further tools for each session that opens. It runs before the first request, so it must be quick.
pub type ToolSource = Box<dyn Fn(&Opened<'_>) -> Vec<Arc<dyn Tool>> + Send + Sync>;

/// Holds each session that opens to its owner's limits. It may return what each of the session's models must pass through.
pub type Limiter = Box<dyn Fn(&Opened<'_>) -> Result<Option<Meter>, Error> + Send + Sync>;

/// Refuses a model, or returns the one to use in its place.
pub type Meter = Box<dyn Fn(Arc<dyn Provider>) -> Result<Arc<dyn Provider>, Error> + Send + Sync>;

/// The session that a [`ToolSource`] or a [`Limiter`] is asked about.
pub struct Opened<'a> {
    pub owner: &'a str,
    pub workspace: &'a Path,
    pub settings: &'a Settings,
    pub store: &'a Store,
    pub sandbox: &'a Arc<Sandbox>,
    /// The flags as the front end gave them, without those that the session remembers.
    pub flags: &'a Overrides,
}

impl Extras {
    /// The folder whose settings a session in `workspace` has.
    pub fn project(&self, host: &Host, workspace: &Path) -> PathBuf {
        let of_worktree = || Some(self.worktree(host, workspace)?.project);
        self.project.clone().or_else(of_worktree).unwrap_or_else(|| workspace.to_owned())
    }

    pub(crate) fn worktree(&self, host: &Host, workspace: &Path) -> Option<InWorktree> {
        (!self.is_confined).then(|| InWorktree::find(host, workspace))?
    }

    /// The settings of a session in `workspace`.
    pub fn settings(&self, host: &Host, workspace: &Path, flags: &Overrides) -> Result<Loaded, Error> {
        let project = &self.project(host, workspace);
        let mut loaded = match self.is_confined {
            true => confined::settings(host, project, flags)?,
            false => lair_config::load(host, project, flags)?,
        };
        if self.sealed_from.is_some() {
            seal(&mut loaded.settings);
        }
        Ok(loaded)
    }

    /// The agents and skills of a session in `workspace`.
    pub fn catalog(&self, host: &Host, workspace: &Path) -> Result<Catalog, Error> {
        if self.is_confined {
            confined::catalog(host)
        } else {
            Ok(Catalog::load(host, &self.project(host, workspace)))
        }
    }

    pub(crate) fn add_to(&self, settings: &mut Settings) {
        settings.rules.deny.extend(self.denied.iter().cloned());
        settings.mcp_servers.retain(|server| self.mcp_servers.iter().all(|extra| extra.name != server.name));
        settings.mcp_servers.extend(self.mcp_servers.iter().cloned());
        if let (Some(key), Some(model)) = (&self.api_key, &settings.model) {
            settings.providers.entry(provider_of(model)).or_default().api_key = Some(key.clone());
        }
    }
}

fn seal(settings: &mut Settings) {
    let ways_out = ["network", "unsandboxed", "git_write", "web_fetch", "web_search"];
    settings.rules.deny.extend(ways_out.map(str::to_owned));
    (settings.approve, settings.scope) = (Some(Approve::None), Default::default());
    settings.mcp_servers.clear();
    settings.sandbox.network = false;
    settings.sandbox.hosts.clear();
    settings.sandbox.writable.clear();
}
