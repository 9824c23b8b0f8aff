//! Installed `@agentful/mcp-*` packages. They are offered, never started.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lair_host::files;
use serde_json::Value;

use crate::Host;

const SCOPE: &str = "@agentful";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    /// Such as `@agentful/mcp-server-filesystem`.
    pub name: String,
    /// A name for its server, such as `filesystem`.
    pub server: String,
    pub program: PathBuf,
    is_in_project: bool,
}

impl Package {
    pub fn command_to_add(&self) -> String {
        let place = if self.is_in_project { " --local" } else { "" };
        let program = self.program.to_string_lossy();
        format!(
            "lair mcp add{place} {} -- node {}",
            self.server,
            shlex::try_quote(&program).unwrap_or_default()
        )
    }
}

/// Those of the workspace, and those in npm's global folder. That is found without running npm.
pub fn installed_packages(host: &Host, workspace: &Path) -> Vec<Package> {
    let path = host.var("PATH").into_iter().flat_map(std::env::split_paths);
    let prefixes =
        path.filter(|folder| folder.is_absolute()).filter_map(|bin| Some(bin.parent()?.to_owned()));
    let prefixes = prefixes.chain(host.var("NPM_CONFIG_PREFIX").map(PathBuf::from));
    let roots = prefixes.map(|prefix| (prefix.join("lib"), false)).chain([(workspace.to_owned(), true)]);
    let mut packages = BTreeMap::new();
    for (root, is_in_project) in roots {
        for entry in std::fs::read_dir(root.join("node_modules").join(SCOPE)).into_iter().flatten().flatten()
        {
            packages
                .extend(read(&entry.path(), is_in_project).map(|package| (package.name.clone(), package)));
        }
    }
    packages.into_values().collect()
}

fn read(folder: &Path, is_in_project: bool) -> Option<Package> {
    let name = folder.file_name()?.to_str()?;
    let server = name.strip_prefix("mcp-")?;
    let manifest: Value =
        serde_json::from_str(&files::read_text(&folder.join("package.json")).ok()??).ok()?;
    let bin = manifest.get("bin")?;
    let program = bin.as_str().or_else(|| bin.as_object()?.values().next()?.as_str())?;
    Some(Package {
        name: format!("{SCOPE}/{name}"),
        server: lair_protocol::mcp::portable(server.strip_prefix("server-").unwrap_or(server)),
        program: folder.join(program).components().collect(),
        is_in_project,
    })
}
