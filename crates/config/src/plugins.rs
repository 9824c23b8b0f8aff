//! Plugins: folders with agents, commands, skills, hooks and MCP servers, in Claude Code's layout.
//!
//! The user has installed each, so it counts as their own. A project can only switch one on or off.

use std::path::{Path, PathBuf};

use lair_host::files;
use serde_json::{Map, Value};

use crate::loose::one_or_many;
use crate::{Host, folders_up_to_root, read_json};

/// In a plugin's files, it stands for the plugin's folder.
const ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
pub const MANIFEST: &str = ".claude-plugin/plugin.json";
/// What makes a folder a plugin, with or without a manifest.
pub const PARTS: [&str; 6] = [MANIFEST, ".mcp.json", "agents", "commands", "hooks/hooks.json", "skills"];
const UNUSED_PARTS: [&str; 4] = [".lsp.json", "bin", "monitors", "output-styles"];
const UNUSED_FIELDS: [&str; 6] = ["agents", "commands", "hooks", "lspServers", "mcpServers", "skills"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plugin {
    pub name: String,
    /// Its real path.
    pub folder: PathBuf,
}

impl Plugin {
    /// One of its files' text, with its folder filled in.
    pub fn fill(&self, text: &str) -> String {
        text.replace(ROOT, &self.folder.to_string_lossy())
    }

    /// A sentence for each part that lair does not load.
    pub(crate) fn unused(&self) -> Vec<String> {
        let manifest = object(&self.folder.join(MANIFEST), &mut Vec::new());
        let parts = UNUSED_PARTS
            .iter()
            .filter(|part| self.folder.join(part).exists())
            .map(|part| format!("its {part}"));
        let is_usual = |path: &Value| {
            let path = path.as_str().unwrap_or_default().trim_start_matches("./");
            PARTS.iter().any(|part| path.starts_with(part))
        };
        let is_unusual = |paths: &Value| !one_or_many(paths).iter().all(is_usual);
        let fields = UNUSED_FIELDS.iter().filter(|field| manifest.get(**field).is_some_and(is_unusual));
        let unused = parts.chain(fields.map(|field| format!("`{field}` in its {MANIFEST}")));
        unused.map(|piece| format!("the plugin {}: lair does not use {piece}", self.name)).collect()
    }
}

/// Those that `lair plugin add` has added, and then those that are installed and enabled in Claude Code.
pub fn find(host: &Host, workspace: &Path, warnings: &mut Vec<String>) -> Vec<Plugin> {
    let entries = host.plugins_dir().read_dir().into_iter().flatten().flatten();
    let mut named: Vec<_> =
        entries.map(|it| (it.file_name().to_string_lossy().into_owned(), it.path())).collect();
    named.retain(|(name, _)| !name.starts_with('.'));
    named.sort();
    named.extend(
        host.user_home().into_iter().flat_map(|home| installed(&home.join(".claude"), workspace, warnings)),
    );
    let mut plugins: Vec<Plugin> = Vec::new();
    for (name, folder) in named {
        match folder.canonicalize() {
            _ if plugins.iter().any(|plugin| plugin.name == name) => {}
            Ok(folder) => plugins.push(Plugin { name, folder }),
            Err(error) => {
                warnings.push(format!("the plugin {name} was skipped: {}: {error}", folder.display()))
            }
        }
    }
    plugins
}

fn installed(claude: &Path, workspace: &Path, warnings: &mut Vec<String>) -> Vec<(String, PathBuf)> {
    let Some(Value::Object(installed)) =
        object(&claude.join("plugins/installed_plugins.json"), warnings).remove("plugins")
    else {
        return Vec::new();
    };
    let folders = folders_up_to_root(workspace).into_iter().rev().map(|folder| folder.join(".claude"));
    let files =
        folders.flat_map(|folder| ["settings.json", "settings.local.json"].map(|name| folder.join(name)));
    let mut enabled = Map::new();
    for file in [claude.join("settings.json")].into_iter().chain(files) {
        // What is wrong with these is told where their rules are read.
        if let Some(Value::Object(switches)) = object(&file, &mut Vec::new()).remove("enabledPlugins") {
            enabled.extend(switches);
        }
    }
    let place = |installs: &Value| {
        let is_here =
            |it: &&Value| it["projectPath"].as_str().is_none_or(|project| workspace.starts_with(project));
        let mut here = one_or_many(installs).iter().filter(is_here);
        here.find_map(|install| install["installPath"].as_str().map(PathBuf::from))
    };
    let enabled = installed.iter().filter(|(id, _)| enabled.get(*id) == Some(&Value::Bool(true)));
    enabled.filter_map(|(id, installs)| Some((id.split('@').next()?.to_owned(), place(installs)?))).collect()
}

fn object(file: &Path, warnings: &mut Vec<String>) -> Map<String, Value> {
    let read = files::read_text(file).and_then(|text| read_json(file, &text.unwrap_or_default()));
    read.inspect_err(|error| warnings.push(error.to_string())).unwrap_or_default()
}
