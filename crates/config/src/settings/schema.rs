//! Every setting: what it holds, and whether a project's files may set it.

use lair_protocol::MAX_RESULT_BYTES;
use serde_json::Value;

use super::entry::Key;
use super::kind::Kind::{self, *};
use super::sections::{accounts, cluster, command_tools, container, server, study, team};
use crate::{Error, nearest};

use self::InProject::*;

#[derive(Debug)]
pub(crate) struct Setting {
    /// Dotted. A `*` stands for a name of the user's choice.
    pub key: &'static str,
    pub kind: Kind,
    pub in_project: InProject,
    /// The layers' lists are joined, where otherwise the last one wins.
    pub adds_up: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InProject {
    Free,
    /// Without trust, only to a value that allows no more than the one in force.
    Stricter,
    Trusted,
    /// The setting decides where a credential goes, or can read one.
    Never,
}

pub(crate) const fn one(key: &'static str, kind: Kind, in_project: InProject) -> Setting {
    Setting { key, kind, in_project, adds_up: false }
}

pub(crate) const fn many(key: &'static str, kind: Kind, in_project: InProject) -> Setting {
    Setting { key, kind, in_project, adds_up: true }
}

pub(crate) const COUNT: Kind = Whole(1, u32::MAX as u64);
pub(crate) const SECONDS: Kind = Whole(1, 24 * 60 * 60);
pub(crate) const DOLLARS: Kind = Number(0.0, 1e9);

pub(crate) fn settings() -> impl Iterator<Item = &'static Setting> {
    [
        GENERAL,
        container::KEYS,
        command_tools::KEYS,
        team::KEYS,
        cluster::KEYS,
        server::KEYS,
        accounts::KEYS,
        study::KEYS,
    ]
    .into_iter()
    .flatten()
}

/// The choices of a `Stricter` setting go from the strictest to the loosest.
const GENERAL: &[Setting] = &[
    one("model", Text, Free),
    one("base_url", Url, Never),
    one("fallback_models", List(&Text), Free),
    one("reasoning_effort", Choice(&["none", "minimal", "low", "medium", "high", "xhigh", "max"]), Free),
    one("temperature", Number(0.0, 2.0), Free),
    one("max_output_tokens", COUNT, Free),
    one("context_window", COUNT, Free),
    one("agent", Text, Free),
    one("verify", Command, Trusted),
    one("undo", Switch, Trusted),
    one("max_steps", COUNT, Stricter),
    one("max_cost", DOLLARS, Stricter),
    one("approve", Choice(&["none", "ask", "all"]), Stricter),
    one("sandbox.mode", Choice(&["read-only", "container", "workspace", "off"]), Stricter),
    one("sandbox.network", Switch, Stricter),
    many("sandbox.writable", List(&Path), Trusted),
    many("sandbox.pass_env", List(&Variable), Never),
    many("sandbox.shared_servers", List(&Text), Never),
    one("scope", List(&Target), Never),
    one("shell.timeout_seconds", SECONDS, Free),
    one("shell.max_output_bytes", Whole(1, MAX_RESULT_BYTES as u64), Free),
    many("rules.allow", List(&Command), Trusted),
    many("rules.ask", List(&Command), Free),
    many("rules.deny", List(&Command), Free),
    many("hooks", List(&Table(HOOK)), Trusted),
    one("mcp_tool_tokens", Whole(0, u32::MAX as u64), Free),
    one("relay.inbox", Path, Trusted),
    one("relay.outbox", Path, Trusted),
    one("relay.max_message_chars", Whole(1000, u32::MAX as u64), Free),
    one("providers.*.type", Text, Never),
    one("providers.*.enabled", Switch, Stricter),
    one("providers.*.model", Text, Free),
    one("providers.*.base_url", Url, Never),
    one("providers.*.dialect", Choice(&["chat", "responses", "anthropic", "gemini", "ollama"]), Never),
    one("providers.*.api_version", Text, Never),
    one("providers.*.api_key", Secret, Never),
    one("providers.*.api_key_command", SecretCommand, Never),
    one("providers.*.api_key_id", Text, Trusted),
    one("providers.*.headers.*", Secret, Never),
    one("providers.*.client_id", Text, Never),
    one("providers.*.max_concurrency", Whole(1, 100_000), Trusted),
    one("providers.*.max_retries", Whole(0, 100), Trusted),
    one("providers.*.idle_timeout_seconds", SECONDS, Trusted),
    one("models.*.context_window", COUNT, Free),
    one("models.*.max_output_tokens", COUNT, Free),
    // A false price would get round `max_cost`.
    one("models.*.input_price", DOLLARS, Trusted),
    one("models.*.output_price", DOLLARS, Trusted),
    one("models.*.cache_read_price", DOLLARS, Trusted),
    one("models.*.cache_write_price", DOLLARS, Trusted),
    one("agents.*.model", Text, Free),
];

/// Only an `appsettings.json` has it.
pub(crate) const WORKSPACE: Setting = one("workspace", Path, Never);

/// A field of a table in a list.
#[derive(Debug)]
pub(crate) struct Field {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
}

const HOOK: &[Field] = &[
    Field { name: "on", kind: Choice(&["before_tool", "after_tool", "turn_end"]), required: true },
    Field { name: "tools", kind: List(&Text), required: false },
    Field { name: "command", kind: Command, required: true },
    Field { name: "timeout_seconds", kind: SECONDS, required: false },
];

impl Setting {
    fn starts_with(&self, key: &Key) -> bool {
        // Each key of a file is tried on every setting, and bytes split several times faster than text.
        let mut parts = self.key.as_bytes().split(|byte| *byte == b'.');
        key.parts()
            .iter()
            .all(|name| parts.next().is_some_and(|part| part == b"*" || part == name.as_bytes()))
    }

    /// Whether `new` allows no more than `old` does.
    pub fn is_as_strict(&self, new: &Value, old: Option<&Value>) -> bool {
        // Even read-only mode shows more of the host than a container does.
        if old.is_some_and(|old| old == "container") {
            return old == Some(new);
        }
        let looseness = |value: &Value| match (&self.kind, value) {
            (Choice(choices), _) => choices.iter().position(|choice| value == choice).map(|rank| rank as f64),
            (_, Value::Bool(on)) => Some(f64::from(*on)),
            _ => value.as_f64(),
        };
        // With nothing set, there is no limit and a provider is on; `approve` depends on who can answer.
        let unset = if matches!(self.kind, Choice(_)) { 0.0 } else { f64::INFINITY };
        looseness(new).is_some_and(|new| new <= old.and_then(looseness).unwrap_or(unset))
    }
}

pub(crate) fn find(key: &Key) -> Option<&'static Setting> {
    settings().find(|setting| setting.starts_with(key) && setting.key.split('.').count() == key.parts().len())
}

/// A setting that lies within the table `key`, if that is one.
pub(crate) fn first_within(key: &Key) -> Option<&'static Setting> {
    settings().find(|setting| setting.starts_with(key) && setting.key.split('.').count() > key.parts().len())
}

/// Fails unless `key` names a setting, or a table of them.
pub fn check_key(key: &str) -> Result<(), Error> {
    let key = Key::parse(key);
    find(&key).or_else(|| first_within(&key)).map(drop).ok_or_else(|| Error::Usage(unknown(&key)))
}

/// Says that `key` is no setting, and which one may be meant.
pub(crate) fn unknown(key: &Key) -> String {
    let hint = match suggest(key) {
        _ if key
            .parts()
            .first()
            .is_some_and(|name| ["mcp", "mcpServers", "mcp_servers"].contains(&&**name)) =>
        {
            "An MCP server is a table `[mcp_servers.NAME]`: see `lair mcp --help`".to_owned()
        }
        Some(meant) => format!("Did you mean `{meant}`?"),
        None => "`lair config keys` lists them all".to_owned(),
    };
    format!("there is no setting `{key}`. {hint}")
}

fn suggest(key: &Key) -> Option<String> {
    // A right name in the wrong table: TOML puts every line below a header into that table.
    let last = key.parts().last()?;
    let misplaced = settings().find(|setting| setting.key.rsplit('.').next() == Some(last));
    let respelt = respell(key).filter(|key| find(key).or_else(|| first_within(key)).is_some());
    match (respelt, misplaced) {
        (Some(respelt), None) => Some(respelt.to_string()),
        (Some(respelt), Some(_)) if respelt.parts().last() == Some(last) => Some(respelt.to_string()),
        // Within a table, a near name of its own is likelier than the same name in another table.
        (Some(respelt), Some(setting)) if key.parts().len() > 1 && setting.key.contains('.') => {
            Some(respelt.to_string())
        }
        (_, Some(setting)) => Some(setting.key.replace('*', "NAME")),
        (None, None) => {
            let nearest = nearest(last, settings().filter_map(|setting| setting.key.rsplit('.').next()))?;
            let setting = settings().find(|setting| setting.key.rsplit('.').next() == Some(nearest))?;
            Some(setting.key.replace('*', "NAME"))
        }
    }
}

/// Replaces each part with the nearest name that can stand there.
fn respell(key: &Key) -> Option<Key> {
    key.parts().iter().enumerate().try_fold(Key::default(), |parent, (depth, part)| {
        let within = settings().filter(|setting| setting.starts_with(&parent));
        let names: Vec<_> = within.filter_map(|setting| setting.key.split('.').nth(depth)).collect();
        Some(parent.child(if names.contains(&"*") { part } else { nearest(part, names)? }))
    })
}

/// Every key that a settings file may have, with what it holds and what a project may do with it.
pub fn setting_keys() -> impl Iterator<Item = SettingKey> {
    settings().map(|setting| SettingKey {
        key: setting.key.replace('*', "NAME"),
        holds: setting.kind.describe(),
        in_project: match setting.in_project {
            Free => "yes",
            Stricter => "stricter, or with trust",
            Trusted => "with trust",
            Never => "never",
        },
    })
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct SettingKey {
    pub key: String,
    pub holds: String,
    pub in_project: &'static str,
}
