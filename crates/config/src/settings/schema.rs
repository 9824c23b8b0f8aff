//! The list of all settings, which their [declarations](super::declare) make, and looking keys up in it.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Value, json};

use self::InProject::*;
use super::declare::Table;
use super::entry::Key;
use super::kind::Kind::{self, Choice, Number, Path, Whole};
use crate::{Error, Settings, nearest};

#[derive(Debug)]
pub(crate) struct Setting {
    /// Dotted. A `*` stands for a name of the user's choice.
    pub key: String,
    pub kind: Kind,
    pub in_project: InProject,
    pub description: &'static str,
    pub default: Option<Value>,
    pub adds_up: bool,
}

/// What a project's files may do with a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InProject {
    Free,
    /// Without trust, only to a value that allows no more than the one in force. Choices are listed from the
    /// strictest to the loosest.
    Stricter,
    Trusted,
    /// The setting decides where a credential goes, or can read one.
    Never,
}

pub(crate) const AMOUNT: Kind = Whole(0, u32::MAX as u64);
pub(crate) const COUNT: Kind = Whole(1, u32::MAX as u64);
pub(crate) const SECONDS: Kind = Whole(1, 24 * 60 * 60);
pub(crate) const DOLLARS: Kind = Number(0.0, 1e9);

/// It is not among the [`settings`], since only an `appsettings.json` has it.
pub(crate) static WORKSPACE: LazyLock<Setting> = LazyLock::new(|| Setting::new("workspace", Path, Never, ""));

pub(crate) fn settings() -> impl Iterator<Item = &'static Setting> {
    static ALL: LazyLock<Vec<Setting>> = LazyLock::new(Settings::settings);
    ALL.iter()
}

impl Setting {
    pub fn new(key: &str, kind: Kind, in_project: InProject, description: &'static str) -> Self {
        Self { key: key.to_owned(), kind, in_project, description, default: None, adds_up: false }
    }

    pub fn with_default<T: Serialize>(self, default: T) -> Self {
        Self { default: Some(json!(default)), ..self }
    }

    /// The layers' lists are joined, where otherwise the last one wins.
    pub fn adds_up(self) -> Self {
        Self { adds_up: true, ..self }
    }

    /// It has a value for each name of the user's choice.
    pub fn by_name(self) -> Self {
        Self { key: format!("{}.*", self.key), ..self }
    }

    pub fn within(self, table: &str) -> Self {
        Self { key: format!("{table}.{}", self.key), ..self }
    }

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
    let is_mcp =
        key.parts().first().is_some_and(|name| ["mcp", "mcpServers", "mcp_servers"].contains(&&**name));
    let hint = match suggest(key) {
        _ if is_mcp => "An MCP server is a table `[mcp_servers.NAME]`: see `lair mcp --help`".to_owned(),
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
        default: setting.default.clone(),
        adds_up: setting.adds_up,
        description: setting.description.trim(),
    })
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SettingKey {
    pub key: String,
    pub holds: String,
    pub in_project: &'static str,
    pub default: Option<Value>,
    /// Whether the layers' lists are joined.
    pub adds_up: bool,
    pub description: &'static str,
}
