//! The list of servers that `lair mcp list` and the web UI show.

use std::path::Path;

use lair_config::{
    Host, Settings,
    mcp::{Standing, Transport},
};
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
    let configured = servers.iter().map(|server| {
        let missing = missing_program(&server.standing);
        Entry {
            name: server.name.clone(),
            state: if missing.is_some() { "broken".to_owned() } else { server.standing.to_string() },
            source: server.source.clone(),
            target: server.target.clone(),
            note: server.problem().or(missing),
        }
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

/// Says so if the server's program is not where a start would look for it.
fn missing_program(standing: &Standing) -> Option<String> {
    let Standing::Ready(launch) = standing else { return None };
    let Transport::Stdio(program) = &launch.transport else { return None };
    let name = program.command.first()?;
    let is_there = match name.contains('/') {
        true => program.folder.join(name).is_file(),
        false => {
            let (_, path) = program.env.iter().rfind(|(variable, _)| variable == "PATH")?;
            std::env::split_paths(path).any(|folder| program.folder.join(folder).join(name).is_file())
        }
    };
    (!is_there).then(|| "its program was not found. Install it, or give its full path".to_owned())
}
