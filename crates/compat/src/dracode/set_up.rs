//! The providers that a client may pick from, and what it has picked.

use std::sync::Arc;

use lair_config::provider_name;
use lair_keys::clean_key;
use lair_protocol::Choice;
use lair_relay::is_relay;
use lair_server::{
    access::Caller,
    app::App,
    error::{ApiError, Result},
    hub::{Handle, NewSession},
};
use secrecy::SecretString;
use serde_json::{Value, json};

use super::frames::Config;

pub(super) fn list(app: &App, caller: &Caller) -> Result<Vec<Value>> {
    let settings = app.root_settings()?;
    let entries = app.providers(caller)?.into_iter().map(|provider| {
        let kind = settings.providers.get(&provider.name).and_then(|own| own.like.as_deref());
        let kind = provider_name(kind.unwrap_or(&provider.name));
        json!({
            "name": provider.name,
            "type": kind,
            "model": provider.default_model,
            "deployment": provider.default_model.as_ref().filter(|_| kind == "azure"),
            "configured": provider.is_configured,
        })
    });
    Ok(entries.collect())
}

/// A checked `config`. It becomes a session with the first task, so an agent that gets none leaves no session.
#[derive(Clone)]
pub(super) struct SetUp {
    /// The provider's name, as the client spells it.
    pub provider: String,
    /// `provider/model`, or a provider alone.
    model: String,
    key: Option<SecretString>,
    config: Config,
}

impl SetUp {
    /// Creates the working directory, if all else is in order.
    pub fn check(app: &App, caller: &Caller, config: Config) -> Result<Self> {
        let provider = given(&config.provider).ok_or_else(|| ApiError::invalid("Provider not specified"))?;
        let workspace = app.workspaces.resolve(caller, config.working_directory.as_deref())?;
        let key = given(&config.api_key).map(clean_key).transpose()?;
        let name = provider_name(provider);
        let Some(known) = app.providers(caller)?.into_iter().find(|known| known.name == name) else {
            return Err(ApiError::invalid(format!(
                "Unknown provider: {provider:.100}. `list` names them all"
            )));
        };
        if key.is_none() && !is_relay(&name) {
            let settings = app.settings(&caller.owner, &app.workspaces.root)?.settings;
            let info = app.runtime.models().provider(&settings, &name)?;
            if let Some(problem) = info.problem.filter(|_| info.needs_key && info.key.is_none()) {
                return Err(ApiError::invalid(format!(
                    "Provider not configured: {}",
                    ApiError::from(problem)
                )));
            }
        }
        let model = match given(&config.model).or(known.default_model.as_deref()) {
            Some(model) if !is_relay(&name) => format!("{name}/{model}"),
            _ => name,
        };
        std::fs::create_dir_all(&workspace)
            .map_err(|error| ApiError::invalid(format!("Cannot create the working directory: {error}")))?;
        Ok(Self { provider: provider.to_owned(), model, key, config })
    }

    /// Fields that `new` leaves out keep their values, except that a key and a model never pass to another provider.
    pub fn changed_by(&self, new: Config) -> Config {
        let old = self.config.clone();
        let working_directory = new.working_directory.or(old.working_directory);
        if given(&new.provider).is_some_and(|name| provider_name(name) != provider_name(&self.provider)) {
            return Config { working_directory, ..new };
        }
        Config {
            provider: old.provider,
            api_key: new.api_key.or(old.api_key),
            model: new.model.or(old.model),
            working_directory,
        }
    }

    pub fn create_session(&self, app: &Arc<App>, caller: &Caller) -> Result<Handle> {
        let new = NewSession {
            workspace: self.config.working_directory.clone(),
            choice: Choice { agent: None, model: Some(self.model.clone()) },
            ..NewSession::default()
        };
        let session = app.create_session(caller, new)?;
        if let Some(key) = self.key.clone() {
            session.use_key(&self.model, key);
        }
        Ok(session)
    }
}

/// Treats an empty field as missing, since forms send their empty fields too.
fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
