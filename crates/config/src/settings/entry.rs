//! One value from one source: the form that all sources are read into.

use std::fmt;

use serde_json::Value;

use super::expand;
use super::schema::{self, InProject, Setting};
use crate::{Error, Origin};

/// A setting's name, such as `providers.openai.model`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(Vec<String>);

impl Key {
    /// Reads a dotted name. A model's id may have dots of its own, with or without quotes around it.
    pub fn parse(text: &str) -> Self {
        let parts = match text.strip_prefix("models.").and_then(|rest| rest.rsplit_once('.')) {
            Some((model, field)) => vec!["models", model, field],
            None => text.split('.').collect(),
        };
        Self(parts.into_iter().map(|part| part.trim_matches(['"', '\'']).to_owned()).collect())
    }

    pub fn parts(&self) -> &[String] {
        &self.0
    }

    pub fn child(&self, name: &str) -> Self {
        Self(self.0.iter().cloned().chain([name.to_owned()]).collect())
    }

    /// The provider that the setting belongs to, and its field.
    pub fn provider(&self) -> Option<(&str, &str)> {
        match &self.0[..] {
            [table, name, field, ..] if table == "providers" => Some((name, field)),
            _ => None,
        }
    }

    /// Gives a provider its one name, so that layers which spell it differently still merge.
    fn canonical(mut self) -> Self {
        if let [table, name, ..] = &mut self.0[..]
            && table == "providers"
        {
            *name = provider_name(name);
        }
        self
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_bare =
            |part: &str| part.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
        let parts = self.0.iter().map(|part| if is_bare(part) { part.clone() } else { format!("{part:?}") });
        write!(formatter, "{}", parts.collect::<Vec<_>>().join("."))
    }
}

/// The name under which a provider's settings and keys are kept: in lower case, and no alias.
pub fn provider_name(name: &str) -> String {
    match name.to_lowercase().as_str() {
        "claude" => "anthropic",
        "azureopenai" => "azure",
        "githubcopilot" => "copilot",
        "zhipu" | "zhipuai" => "zai",
        other => other,
    }
    .to_owned()
}

/// The provider in `provider/model`, under its own name.
pub fn provider_of(model: &str) -> String {
    provider_name(model.split('/').next().unwrap_or_default().trim())
}

/// The value is as it was written: neither expanded nor checked.
#[derive(Clone)]
pub(crate) struct Entry {
    pub key: Key,
    pub setting: &'static Setting,
    pub value: Value,
    pub origin: Origin,
}

impl Entry {
    pub fn new(key: Key, value: Value, origin: Origin) -> Result<Self, Error> {
        let setting = schema::find(&key).ok_or_else(|| Error::invalid(&origin, schema::unknown(&key)))?;
        if key.parts().iter().any(|part| part.is_empty() || part.contains(char::is_control)) {
            return Err(Error::invalid(
                &origin,
                format!("`{key}` has a name that is empty or not printable"),
            ));
        }
        Ok(Self { key: key.canonical(), setting, value, origin })
    }

    /// The variables that the value would expand. In a flag or a variable, the shell has had its turn.
    pub fn variables(&self) -> Vec<&str> {
        if self.expands() { expand::variables(&self.value) } else { Vec::new() }
    }

    pub fn expands(&self) -> bool {
        self.setting.kind.expands() && matches!(self.origin, Origin::File { .. })
    }

    /// Whether trust can make a difference to this entry, if a project's file holds it.
    pub fn may_need_trust(&self) -> bool {
        match self.setting.in_project {
            InProject::Free => !self.variables().is_empty(),
            InProject::Stricter | InProject::Trusted => true,
            InProject::Never => false,
        }
    }

    pub fn check(&self, value: &Value) -> Result<Value, Error> {
        let checked = self.setting.kind.check(value);
        checked.map_err(|problem| Error::invalid(&self.origin, format!("`{}` {problem}", self.key)))
    }
}
