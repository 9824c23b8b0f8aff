//! The list of servers that `lair mcp list` and the web UI show.

use std::path::Path;

use lair_config::{Host, Settings};
use serde::Serialize;

/// A server that is configured, or a package that could be.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Entry {
    pub name: String,
    /// `ready`, `disabled`, `untrusted`, `broken` or, for an installed package, `available`.
    pub state: String,
    /// The file that names it, or the package.
    pub source: String,
    /// Its command or URL, without secrets.
    pub target: String,
    /// What stands between it and being ready.
    pub note: Option<String>,
}

/// What there is, without starting anything.
pub fn overview(host: &Host, workspace: &Path, settings: &Settings) -> Vec<Entry> {
    let servers = &settings.mcp_servers;
    let configured = servers.iter().map(|server| Entry {
        name: server.name.clone(),
        state: server.standing.to_string(),
        source: server.source.clone(),
        target: server.target.clone(),
        note: server.problem(),
    });
    let mut packages = lair_config::mcp::installed_packages(host, workspace);
    packages.retain(|package| {
        !servers.iter().any(|it| it.name == package.server || it.target.contains(&package.name))
    });
    let available = packages.into_iter().map(|package| Entry {
        note: Some(format!("{} is installed. To use it: {}", package.name, package.command_to_add())),
        name: package.server,
        state: "available".to_owned(),
        source: package.name,
        target: package.program.display().to_string(),
    });
    configured.chain(available).collect()
}
