//! The `appsettings.json` of DraCode and of CodingAgent, with .NET's `Agent__Key` variables on top.

use std::path::Path;

use lair_host::files;
use lair_protocol::MAX_RESULT_BYTES;

use super::authentication;
use super::json::{Leaf, Mapping};
use crate::settings::entry::Entry;
use crate::settings::kind::Kind;
use crate::settings::schema::WORKSPACE;
use crate::{Error, Host, Origin};

const KEYS: Mapping = &[
    // DraCode
    ("Agent.Provider", "model"),
    ("Agent.WorkingDirectory", "workspace"),
    ("Agent.MaxIterations", "max_steps"),
    ("Agent.Providers.*.Type", "providers.*.type"),
    ("Agent.Providers.*.Enabled", "providers.*.enabled"),
    ("Agent.Providers.*.ApiKey", "providers.*.api_key"),
    ("Agent.Providers.*.Model", "providers.*.model"),
    ("Agent.Providers.*.Deployment", "providers.*.model"),
    ("Agent.Providers.*.BaseUrl", "providers.*.base_url"),
    ("Agent.Providers.*.Endpoint", "providers.*.base_url"),
    ("Agent.Providers.*.ApiVersion", "providers.*.api_version"),
    ("Agent.Providers.*.ClientId", "providers.*.client_id"),
    ("Agent.Verbose", ""),
    ("Agent.Interactive", ""),
    ("Agent.TaskPrompt", ""),
    ("Agent.Tasks", ""),
    // CodingAgent
    ("Agent.WorkspaceDir", "workspace"),
    ("Agent.InboxDir", "relay.inbox"),
    ("Agent.OutboxDir", "relay.outbox"),
    ("Agent.SessionsDir", ""),
    ("Agent.CommandTimeoutSeconds", "shell.timeout_seconds"),
    ("Agent.MaxOutputLength", "shell.max_output_bytes"),
];

pub(super) fn read(
    host: &Host,
    mut leaves: Vec<Leaf>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Entry>, Error> {
    leaves.extend(variables(host));
    let mut entries = authentication::read(&leaves, warnings)?;
    // The other sections belong to ASP.NET.
    leaves.retain(|leaf| leaf.is_within("Agent"));
    // Azure is called by its deployment's name, whatever `Model` says. Later entries win.
    leaves.sort_by_key(|leaf| leaf.is("Agent.Providers.*.Deployment"));

    for leaf in leaves {
        if leaf.is("Agent.SessionsDir") {
            warnings.push(format!(
                "{}: `SessionsDir` is ignored, since lair keeps sessions in its own database",
                leaf.origin
            ));
        }
        let Some(key) = leaf.key(KEYS, warnings) else { continue };
        let mut entry = if key.parts() == [WORKSPACE.key.as_str()] {
            Entry { key, setting: &WORKSPACE, value: leaf.value, origin: leaf.origin }
        } else {
            leaf.into_entry(key)?
        };
        adapt(&mut entry);
        entries.push(entry);
    }
    Ok(entries)
}

/// Names what is there of these programs' settings, for a command that was not told to read them.
pub fn unread_appsettings(host: &Host, folder: &Path) -> Vec<String> {
    const FILE: &str = "appsettings.json";
    let file = folder.join(FILE);
    let root = super::read_json(&file, &files::read_text(&file).ok().flatten().unwrap_or_default());
    let has_section = root.is_ok_and(|root| root.keys().any(|name| name.eq_ignore_ascii_case("Agent")));
    let set = variables(host).filter(|leaf| leaf.is_within("Agent")).map(|leaf| leaf.path.join("__"));
    let unread = has_section.then(|| FILE.to_owned()).into_iter().chain(set);
    unread.map(|name| format!("{name} is ignored without `--config {FILE}`")).collect()
}

fn variables(host: &Host) -> impl Iterator<Item = Leaf> {
    host.vars().filter_map(|(name, _)| {
        let name = name.to_str().filter(|name| name.contains("__"))?;
        let path = name.split("__").map(str::to_owned).collect();
        Some(Leaf { path, value: host.var(name)?.into(), origin: Origin::Variable(name.to_owned()) })
    })
}

/// Brings a value that is right for those programs into lair's terms.
fn adapt(entry: &mut Entry) {
    if let (Kind::Path, Some(path)) = (&entry.setting.kind, entry.value.as_str()) {
        entry.value = path.replace('\\', "/").into();
    }
    let number = Kind::Whole(0, u64::MAX).check(&entry.value).ok().and_then(|number| number.as_u64());
    if let ("shell.max_output_bytes", Some(bytes)) = (entry.setting.key.as_str(), number) {
        entry.value = bytes.min(MAX_RESULT_BYTES as u64).into();
    }
}
