//! Expands, checks and merges entries, layer by layer.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lair_host::expand_tilde;
use serde_json::Value;

use super::above;
use super::entry::{Entry, Key};
use super::expand::{expand, looks_secret};
use super::kind::Kind;
use super::load::{Loaded, Shown};
use super::schema::settings;
use crate::{Error, Host, Settings};

/// The three ways to give a provider its key. A layer that uses one replaces the others.
const KEY_FIELDS: [&str; 3] = ["api_key", "api_key_command", "api_key_id"];

pub(super) struct Merged<'a> {
    host: &'a Host,
    /// Several for a list that adds up, otherwise one.
    values: BTreeMap<Key, Vec<InForce>>,
    pub secret_vars: BTreeSet<String>,
    base_url_model: Option<String>,
    model_is_projects: bool,
}

struct InForce {
    entry: Entry,
    /// The error is the name of a variable that is not set.
    value: Result<Value, String>,
    /// For a project's file, the way from its folder down to the workspace, which is mostly empty.
    way_down: Option<PathBuf>,
}

impl<'a> Merged<'a> {
    /// `own` are the entries of the user's files, which say which variables hold secrets.
    pub fn new<'e>(host: &'a Host, own: impl Iterator<Item = &'e Entry>) -> Self {
        let secrets = own.filter(|entry| matches!(entry.setting.kind, Kind::Secret));
        let mut secret_vars: BTreeSet<_> = secrets.flat_map(Entry::variables).map(str::to_owned).collect();
        // `Agent__Providers__openai__ApiKey`, whether or not an appsettings.json is in use.
        let names = host.vars().filter_map(|(name, _)| name.to_str());
        let is_secret = |name: String| name.ends_with("__apikey") || name.starts_with("authentication__");
        secret_vars.extend(names.filter(|name| is_secret(name.to_lowercase())).map(str::to_owned));
        Self { host, values: BTreeMap::new(), secret_vars, base_url_model: None, model_is_projects: false }
    }

    pub fn get(&self, key: &Key) -> Option<&Value> {
        self.values.get(key)?.last()?.value.as_ref().ok()
    }

    fn model(&self) -> Option<String> {
        self.get(&Key::parse("model"))?.as_str().map(str::to_owned)
    }

    /// Relative paths start from `folder`.
    pub fn add_layer(&mut self, entries: Vec<Entry>, folder: &Path) -> Result<(), Error> {
        let sets = |key: &str| entries.iter().any(|entry| entry.setting.key == key);
        let (sets_model, sets_base_url) = (sets("model"), sets("base_url"));
        entries.into_iter().try_for_each(|entry| self.add(entry, folder, None))?;
        // The layers after the project's are the user's own, so a model or URL in them is the user's choice again.
        self.model_is_projects &= !sets_model && !sets_base_url;
        if sets_base_url {
            self.base_url_model = self.model();
        }
        Ok(())
    }

    pub fn add_project_layer(
        &mut self,
        entries: Vec<Entry>,
        folder: &Path,
        workspace: &Path,
    ) -> Result<(), Error> {
        // A provider's settings count as choosing too, since they decide the default model.
        let chooses = |entry: &Entry| entry.setting.key == "model" || entry.key.provider().is_some();
        self.model_is_projects |= entries.iter().any(chooses);
        let way_down = workspace.strip_prefix(folder).unwrap_or(Path::new(""));
        entries.into_iter().try_for_each(|entry| self.add(entry, folder, Some(way_down)))
    }

    fn add(&mut self, entry: Entry, folder: &Path, way_down: Option<&Path>) -> Result<(), Error> {
        let expanded =
            if entry.expands() { expand(&entry.value, self.host) } else { Ok(entry.value.clone()) };
        let value = match expanded {
            Ok(value) => Ok(self.anchor(&entry.setting.kind, entry.check(&value)?, folder)),
            Err(variable) => Err(variable),
        };
        if value == Ok(Value::Null) {
            self.values.remove(&entry.key);
            return Ok(());
        }
        if let Some((provider, _)) = entry.key.provider().filter(|(_, field)| KEY_FIELDS.contains(field)) {
            for field in KEY_FIELDS {
                self.values.remove(&Key::parse("providers").child(provider).child(field));
            }
        }
        let values = self.values.entry(entry.key.clone()).or_default();
        if !entry.setting.adds_up {
            values.clear();
        }
        values.push(InForce { entry, value, way_down: way_down.map(Path::to_owned) });
        Ok(())
    }

    /// Makes paths absolute.
    fn anchor(&self, kind: &Kind, value: Value, folder: &Path) -> Value {
        match (kind, value) {
            (Kind::List(item), Value::Array(items)) => {
                items.into_iter().map(|value| self.anchor(item, value, folder)).collect()
            }
            (Kind::Path, Value::String(path)) => {
                let path = folder.join(expand_tilde(Path::new(&path), self.host.user_home()));
                std::path::absolute(&path).unwrap_or(path).to_string_lossy().into()
            }
            (_, value) => value,
        }
    }

    pub fn finish(mut self) -> Result<Loaded, Error> {
        let mut warnings = Vec::new();
        if self.base_url_model.is_none() && self.model_is_projects {
            // If the URL stayed, the project could choose which provider's key is sent to it.
            for InForce { entry, .. } in self.values.remove(&Key::parse("base_url")).unwrap_or_default() {
                let advice = "Set `model` beside it, or use `providers.NAME.base_url`";
                warnings.push(format!(
                    "{}: `base_url` is not used for a project's model. {advice}",
                    entry.origin
                ));
            }
        }
        let mut settings = self.to_settings()?;
        settings.base_url_model = self.base_url_model.clone().or_else(|| self.model());
        let origins = self.origins();
        settings.secret_vars = self.secret_vars;
        Ok(Loaded { settings, warnings, origins, unused: Vec::new() })
    }

    fn to_settings(&self) -> Result<Settings, Error> {
        let (mut tree, mut rules_from_above) = (Value::Object(Default::default()), Vec::new());
        let (mut unset, mut unset_for_server, mut skipped_tokens) = (Vec::new(), None, BTreeMap::new());
        for InForce { entry, value, way_down } in self.values.values().flatten() {
            match (value, entry.key.provider()) {
                (Ok(value), _) => {
                    insert(&mut tree, &entry.key, &above::seen_from_below(entry, value, way_down.as_deref()));
                    rules_from_above.extend(way_down.iter().flat_map(|way| above::rules(entry, value, way)));
                }
                (Err(variable), Some((provider, field))) => unset.push((provider, field, variable)),
                (Err(variable), None) => {
                    let advice = format!("Set it, or give a default: ${{{variable}:-value}}");
                    let problem =
                        format!("`{}` needs the variable {variable}, which is not set. {advice}", entry.key);
                    let error = Error::invalid(&entry.origin, problem);
                    if !["server.", "accounts."].iter().any(|table| entry.setting.key.starts_with(table)) {
                        return Err(error);
                    }
                    if entry.setting.key.starts_with("server.tokens.") {
                        skipped_tokens.extend(entry.key.parts().get(2).map(|name| (name, error.to_string())));
                    } else {
                        unset_for_server.get_or_insert(error.to_string());
                    }
                }
            }
        }
        let mut settings: Settings =
            serde_json::from_value(tree).map_err(|error| Error::Usage(error.to_string()))?;
        settings.rules.from_above = rules_from_above;
        settings.server.unset_variable = unset_for_server;
        // All of such a token goes, since without its addresses it would work from anywhere.
        settings.server.tokens.retain(|name, _| !skipped_tokens.contains_key(name));
        settings.server.skipped_tokens = skipped_tokens.into_values().collect();
        for (provider, field, variable) in unset {
            let provider = settings.providers.entry(provider.to_owned()).or_default();
            provider.unset_vars.insert(field.to_owned(), variable.clone());
        }
        Ok(settings)
    }

    fn origins(&self) -> Vec<Shown> {
        let mut values: Vec<_> = self.values.values().flatten().collect();
        values.retain(|value| !(value.entry.setting.adds_up && value.value == Ok(Value::Array(Vec::new()))));
        // In the order of the schema, but with each provider's and model's values together.
        values.sort_by_key(|InForce { entry, .. }| {
            let named = entry.key.parts().get(..2).filter(|_| entry.setting.key.contains('*'));
            (named, settings().position(|setting| setting.key == entry.setting.key))
        });
        let show = |InForce { entry, value, .. }: &InForce| {
            let is_secret = matches!(entry.setting.kind, Kind::Secret)
                || entry
                    .variables()
                    .iter()
                    .any(|name| looks_secret(name) || self.secret_vars.contains(*name));
            Shown::new(entry, value.as_ref().ok().filter(|_| !is_secret).unwrap_or(&entry.value))
        };
        values.into_iter().map(show).collect()
    }
}

fn insert(tree: &mut Value, key: &Key, value: &Value) {
    // No key in the schema is both a table and a value, so each step meets an object or makes one.
    match (key.parts().iter().fold(tree, |table, part| &mut table[part]), value) {
        (Value::Array(list), Value::Array(more)) => list.extend_from_slice(more),
        (slot, _) => *slot = value.clone(),
    }
}
