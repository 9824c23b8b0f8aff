//! The files that name servers. One that cannot be read costs only itself.

use std::path::Path;

use lair_host::files;
use serde_json::{Map, Value};

use super::written::Written;
use crate::formats::{self, is_json};
use crate::{Error, Host, Origin, Project};

/// The table of servers in lair's own settings.
pub(crate) const TOML_TABLE: &str = "mcp_servers";
const JSON_TABLES: [&str; 3] = ["mcpServers", "servers", TOML_TABLE];

const AGENTFUL: &str = ".agentful/mcp-servers.json";
/// The later wins.
const IN_PROJECT: [&str; 5] =
    [".vscode/mcp.json", AGENTFUL, ".mcp.json", ".lair/config.toml", ".lair/config.local.toml"];

const MAX_SERVERS_A_FILE: usize = 100;

pub(super) struct Listed {
    pub name: String,
    pub source: String,
    pub is_projects: bool,
    pub written: Result<Written, String>,
}

pub(super) fn of_user(host: &Host, warnings: &mut Vec<String>) -> Vec<Listed> {
    let agentful = host.user_home().map(|home| home.join(AGENTFUL));
    agentful.into_iter().chain([host.config_file()]).flat_map(|file| of_own(&file, warnings)).collect()
}

pub(super) fn of_plugin(plugin: &crate::plugins::Plugin, warnings: &mut Vec<String>) -> Vec<Listed> {
    let file = plugin.folder.join(".mcp.json");
    list(&file, files::read_text(&file).map(|text| text.map(|text| plugin.fill(&text))), false, warnings)
}

/// The file that `--config` names. If it is JSON, it is another program's settings, which name no servers.
pub(super) fn of_own_toml(file: &Path, warnings: &mut Vec<String>) -> Vec<Listed> {
    if is_json(file) { Vec::new() } else { of_own(file, warnings) }
}

fn of_own(file: &Path, warnings: &mut Vec<String>) -> Vec<Listed> {
    list(file, files::read_text(file), false, warnings)
}

pub(super) fn of_project(project: &Project, warnings: &mut Vec<String>) -> Vec<Listed> {
    let mut listed = Vec::new();
    for name in IN_PROJECT {
        let text = project.read(&project.workspace().join(name), warnings);
        if !matches!(text, Ok(None)) && (name != AGENTFUL || !project.is_home()) {
            listed.extend(list(Path::new(&project.label(name)), text, true, warnings));
        }
    }
    listed
}

fn list(
    file: &Path,
    text: Result<Option<String>, Error>,
    is_projects: bool,
    warnings: &mut Vec<String>,
) -> Vec<Listed> {
    let source = file.display().to_string();
    let entries = text.and_then(|text| entries(file, &text.unwrap_or_default())).unwrap_or_else(|error| {
        warnings.push(format!("{error}. Its MCP servers are not started"));
        Map::new()
    });
    let read = |(name, entry): (String, Value)| {
        let mut remarks = Vec::new();
        let written = if name.trim().is_empty() || name.contains(char::is_control) {
            Err("its name is empty or not printable".to_owned())
        } else {
            Written::read(entry, &mut remarks)
        };
        warnings
            .extend(remarks.iter().map(|remark| format!("{source}: in the MCP server {name:?}, {remark}")));
        Listed { name, source: source.clone(), is_projects, written }
    };
    entries.into_iter().map(read).collect()
}

fn entries(file: &Path, text: &str) -> Result<Map<String, Value>, Error> {
    let invalid = |problem: &str| Error::invalid(&Origin::file(file, 1), problem);
    let table = if is_json(file) {
        let mut root = formats::read_json(file, text)?;
        let is_entry = |value: &Value| value.get("command").or(value.get("url")).is_some();
        match JSON_TABLES.iter().find_map(|name| root.remove(*name)) {
            // A README's snippet is often pasted without what goes around it.
            None if root.values().all(is_entry) => root.into(),
            None => return Err(invalid("the file has no \"mcpServers\" object")),
            Some(table) => table,
        }
    } else if text.contains(TOML_TABLE) {
        formats::read_toml_whole(file, text)?[TOML_TABLE].take()
    } else {
        Value::Null
    };
    match table {
        Value::Null => Ok(Map::new()),
        Value::Object(entries) if entries.len() <= MAX_SERVERS_A_FILE => Ok(entries),
        Value::Object(_) => Err(invalid(&format!("the file names more than {MAX_SERVERS_A_FILE} servers"))),
        _ => Err(invalid("the servers must be a table, with each one under its name")),
    }
}
