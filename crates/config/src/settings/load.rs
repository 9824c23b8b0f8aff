//! Reads the layers in their order, and holds a project's files to what they may set.

use std::collections::BTreeSet;
use std::path::Path;

use lair_host::files;
use lair_keys::Keys;
use lair_protocol::text::at_most;
use serde_json::Value;

use super::entry::Entry;
use super::expand::looks_secret;
use super::merge::Merged;
use super::overrides::{self, Overrides};
use super::schema::InProject;
use crate::formats::claude::{self, Remarks};
use crate::plugins::{self, Plugin};
use crate::project::Source;
use crate::{Error, Host, Origin, Project, ProjectFile, Settings, formats};

#[derive(Clone, Debug)]
pub struct Loaded {
    pub settings: Settings,
    /// What was ignored, and why.
    pub warnings: Vec<String>,
    /// The pieces of other programs' files that lair has no use for.
    pub unused: Vec<String>,
    /// Each value in force. A list that adds up appears once for each layer that adds to it.
    pub origins: Vec<Shown>,
}

/// A value as it may be printed: it holds no secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    pub key: String,
    pub value: Value,
    pub origin: Origin,
}

impl Shown {
    pub(crate) fn new(entry: &Entry, value: &Value) -> Self {
        Self {
            key: entry.key.to_string(),
            value: entry.setting.kind.redact(value),
            origin: entry.origin.clone(),
        }
    }
}

/// Merges the built-in settings, the user's, the project's, `--config`, the environment and the flags.
/// The folders that they let commands write go off the `PATH` of lair's own programs.
pub fn load(host: &Host, workspace: &Path, overrides: &Overrides) -> Result<Loaded, Error> {
    let mut remarks = Remarks::default();
    let user = read_user_file(host, overrides.draft.clone())?;
    let named = match &overrides.config_file {
        Some(file) => read_named_file(host, file, &mut remarks.warnings)?,
        None => Vec::new(),
    };
    let project = Project::new(host, workspace);
    let plugins = plugins::find(host, project.workspace(), &mut remarks.warnings);

    let mut merged = Merged::new(host, user.iter().chain(&named));
    merged.add_layer(overrides::built_in(), Path::new(""))?;
    merged.add_layer(read_claudes(host, &plugins, &mut remarks), Path::new(""))?;
    merged.add_layer(user, host.config_dir())?;
    for layer in project.from_the_top() {
        for source in layer.sources(&mut remarks)? {
            let (is_agentful, label) =
                (source.file == ProjectFile::Agentful, layer.label(source.file.name()));
            let mut entries = admit(source, &label, &merged, &mut remarks.warnings)?;
            if is_agentful {
                drop_foreign_key_ids(host, &mut entries, &mut remarks.warnings)?;
            }
            merged.add_project_layer(entries, layer.workspace(), project.workspace())?;
        }
    }
    merged
        .add_layer(named, overrides.config_file.as_deref().and_then(Path::parent).unwrap_or(Path::new("")))?;
    merged.add_layer(overrides::environment(host)?, Path::new(""))?;
    merged.add_layer(overrides.entries()?, Path::new(""))?;
    let mut loaded = merged.finish()?;
    let settings = &mut loaded.settings;
    settings.folder = workspace.to_owned();
    if overrides.draft.is_none() {
        let writable = settings.sandbox.writable.iter().map(|folder| workspace.join(folder));
        host.keep_off_path(writable.chain(lair_host::projects_around(workspace)));
    }
    let (Remarks { mut warnings, unused }, named_file) = (remarks, overrides.config_file.as_deref());
    settings.mcp_servers =
        crate::mcp::load(host, &project, &plugins, named_file, &settings.secret_vars, &mut warnings)?;
    loaded.warnings.splice(..0, at_most(warnings, 20));
    Ok(Loaded { unused, ..loaded })
}

/// The user's own settings for Claude Code, and their plugins' hooks.
fn read_claudes(host: &Host, plugins: &[Plugin], remarks: &mut Remarks) -> Vec<Entry> {
    remarks.unused.extend(plugins.iter().flat_map(Plugin::unused));
    let settings = host.user_home().map(|home| (home.join(".claude/settings.json"), None));
    let hooks = plugins.iter().map(|plugin| (plugin.folder.join("hooks/hooks.json"), Some(&*plugin.folder)));
    let read = |(file, plugin): (std::path::PathBuf, _)| {
        claude::read(&file, files::read_text(&file), [host.user_home(), plugin], remarks)
    };
    hooks.chain(settings).flat_map(read).collect()
}

fn read_user_file(host: &Host, draft: Option<String>) -> Result<Vec<Entry>, Error> {
    let file = host.config_file();
    let text = if draft.is_some() { draft } else { files::read_text(&file)? };
    text.map_or(Ok(Vec::new()), |text| formats::read_toml(&file, &text))
}

fn read_named_file(host: &Host, file: &Path, warnings: &mut Vec<String>) -> Result<Vec<Entry>, Error> {
    let missing = || Error::Usage(format!("--config names {}, which does not exist", file.display()));
    let text = files::read_text(file)?.ok_or_else(missing)?;
    formats::read_any(host, file, &text, warnings)
}

/// agentful's ids name keys in its own store. Until lair has one by that id, the provider's usual key serves.
fn drop_foreign_key_ids(
    host: &Host,
    entries: &mut Vec<Entry>,
    warnings: &mut Vec<String>,
) -> Result<(), Error> {
    let stored = Keys::new(host).list()?;
    entries.retain(|entry| {
        let Some((provider, "api_key_id")) = entry.key.provider() else { return true };
        let is_stored = stored.iter().any(|key| entry.value == key.id);
        if !is_stored {
            let login = format!("lair auth login {} --id ID", provider.escape_debug());
            warnings.push(format!(
                "{}: lair has no key with this id, and ignores it. `{login}` stores one",
                entry.origin
            ));
        }
        is_stored
    });
    Ok(())
}

/// The entries of a project's file that take effect. The others get a warning.
fn admit(
    source: Source,
    file: &str,
    merged: &Merged<'_>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Entry>, Error> {
    let (mut admitted, mut withheld) = (Vec::new(), BTreeSet::new());
    for entry in source.entries {
        if let Some(reason) = never_in_project(&entry, |name| merged.secret_vars.contains(name)) {
            warnings.push(format!("{}: `{}` is ignored: {reason}", entry.origin, entry.key));
        } else if source.is_trusted || is_harmless(&entry, merged)? {
            admitted.push(entry);
        } else {
            withheld.insert(format!("`{}`", entry.key));
        }
    }
    if !withheld.is_empty() {
        let withheld = at_most(withheld.into_iter().collect(), 8);
        let state = if source.was_trusted { "has changed since you trusted it" } else { "is not trusted" };
        let keys = withheld.join(", ");
        warnings.push(format!("{file} {state}, so lair ignores its {keys}. Read it, then run `lair trust`"));
    }
    Ok(admitted)
}

fn is_harmless(entry: &Entry, merged: &Merged<'_>) -> Result<bool, Error> {
    if !entry.variables().is_empty() {
        return Ok(false);
    }
    // Checked even if withheld, so that trusting a file never breaks a project that worked.
    let value = entry.check(&entry.value)?;
    Ok(match entry.setting.in_project {
        InProject::Free => true,
        InProject::Stricter => entry.setting.is_as_strict(&value, merged.get(&entry.key)),
        InProject::Trusted | InProject::Never => false,
    })
}

/// Why not even a trusted project may have this entry.
pub(crate) fn never_in_project(entry: &Entry, is_secret_var: impl Fn(&str) -> bool) -> Option<String> {
    const RULE: &str = "no project file may choose where a key is sent. Put it in your own settings";
    if entry.setting.in_project == InProject::Never {
        return Some(RULE.to_owned());
    }
    let secret = entry.variables().into_iter().find(|name| looks_secret(name) || is_secret_var(name))?;
    Some(format!("{secret} may hold a key, and {RULE}"))
}
