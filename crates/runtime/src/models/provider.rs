//! The provider table with the user's settings laid over it.

use std::time::Duration;

use lair_config::{ModelSettings, ProviderSettings, Settings, nearest, provider_name};
use lair_providers::{KnownModel, ModelConfig, Prices, ProviderRow};

use super::split;
use crate::{Error, Hint};

/// What a provider of the user's own is like, unless its `type` says otherwise.
const GENERIC: &str = "openai-compatible";

pub(super) struct Configured {
    pub row: ProviderRow,
    pub settings: ProviderSettings,
    pub workspace: std::path::PathBuf,
}

impl Configured {
    /// The built-in providers in their order, then the user's own.
    fn names(settings: &Settings) -> impl Iterator<Item = &str> {
        let own = settings
            .providers
            .iter()
            .filter(|(name, own)| ProviderRow::find(name).is_none() && is_defined(own));
        ProviderRow::built_in().iter().map(|row| row.id.as_str()).chain(own.map(|(name, _)| name.as_str()))
    }

    pub fn all(settings: &Settings) -> impl Iterator<Item = Self> {
        Self::names(settings).filter_map(|name| Self::find(settings, name).ok())
    }

    pub fn of_model(settings: &Settings, model: &str) -> Result<Self, Error> {
        Self::find(settings, split(model).0)
    }

    pub fn find(all: &Settings, name: &str) -> Result<Self, Error> {
        let name = provider_name(name);
        let settings = all.providers.get(&name).cloned().unwrap_or_default();
        let has_url = has_url(&settings);
        let like = match &settings.like {
            Some(like) => ProviderRow::find(&provider_name(like)).ok_or_else(|| unknown_type(&name, like))?,
            None => ProviderRow::find(&name)
                .or_else(|| ProviderRow::find(GENERIC).filter(|_| has_url))
                .ok_or_else(|| unknown_provider(all, &name))?,
        };

        let mut row = like.clone();
        if row.id != name {
            row.id = name;
            row.aliases.clear();
            if has_url {
                // Another server does not get the key that is meant for the original.
                row.key_vars.clear();
                row.base_url_vars.clear();
                row.needs_key = false;
            }
        }
        if let Some(dialect) = &settings.dialect {
            row.dialect = dialect.parse().map_err(Error::usage)?;
        }
        row.default_model = settings.model.clone().or(row.default_model);
        row.max_concurrent = settings.max_concurrency.unwrap_or(row.max_concurrent);
        Ok(Self { row, settings, workspace: all.folder.clone() })
    }

    pub fn is_enabled(&self) -> bool {
        self.settings.enabled != Some(false)
    }

    pub fn check_usable(&self) -> Result<(), Error> {
        let id = &self.row.id;
        if !self.is_enabled() {
            let advice = format!(
                "Choose another model, or see where `providers.{id}.enabled` is set: `lair config show`"
            );
            return Err(Error::Usage(format!("{id} is turned off in the settings. {advice}")));
        }
        // The URL and the key have other sources, and only signing in needs the client id.
        self.require_vars(|field| !["base_url", "api_key", "client_id"].contains(&field))
    }

    /// Fails if one of these fields names a variable that is not set.
    pub fn require_vars(&self, is_needed: impl Fn(&str) -> bool) -> Result<(), Error> {
        self.settings.unset_vars.iter().find(|(field, _)| is_needed(field)).map_or(
            Ok(()),
            |(field, variable)| {
                let id = &self.row.id;
                Err(Error::Usage(format!(
                    "`providers.{id}.{field}` needs the variable {variable}, which is not set"
                )))
            },
        )
    }

    /// The provider's configuration, in which the address, the key and the model are still to be filled in.
    pub fn config(&self) -> ModelConfig {
        let mut config = ModelConfig::new(self.row.clone(), "");
        config.headers = self.settings.headers.clone().into_iter().collect();
        config.api_version = self.settings.api_version.clone();
        if let Some(retries) = self.settings.max_retries {
            (config.max_retries, config.patience) = (retries, Duration::ZERO);
        }
        config.idle_timeout =
            self.settings.idle_timeout_seconds.map_or(config.idle_timeout, Duration::from_secs);
        config
    }
}

/// Whether the table says enough to make a provider, and does not only adjust one.
fn is_defined(settings: &ProviderSettings) -> bool {
    settings.like.is_some() || has_url(settings)
}

fn has_url(settings: &ProviderSettings) -> bool {
    settings.base_url.is_some() || settings.unset_vars.contains_key("base_url")
}

/// Applies the settings for all models, and those for `config.model`.
pub(super) fn tune(config: &mut ModelConfig, settings: &Settings) {
    let is_this = |name: &str| {
        let (provider, model) = split(name);
        provider_name(provider) == config.row.id && model == Some(&config.model)
    };
    let by_name = settings.models.iter().find(|(name, _)| is_this(name)).map(|(_, model)| model);
    let own = by_name.or_else(|| settings.models.get(&config.model)).copied().unwrap_or_default();

    config.temperature = settings.temperature;
    config.effort = settings.reasoning_effort.as_deref().and_then(|effort| effort.parse().ok());
    config.max_output_tokens = own.max_output_tokens.or(settings.max_output_tokens);
    config.context_window = own.context_window;
    config.prices = prices(&own, config.known_prices());
}

/// `None` leaves the table's prices alone, with their steps for long requests.
fn prices(own: &ModelSettings, known: Option<Prices>) -> Option<Prices> {
    own.input_price.or(own.output_price).or(own.cache_read_price).or(own.cache_write_price)?;
    // The table's cache prices are fractions of its input price, and make no sense beside another.
    let cache = known.filter(|_| own.input_price.is_none()).unwrap_or_default();
    Some(Prices {
        input: own.input_price.or(known.map(|known| known.input))?,
        output: own.output_price.or(known.map(|known| known.output))?,
        cache_read: own.cache_read_price.or(cache.cache_read),
        cache_write: own.cache_write_price.or(cache.cache_write),
    })
}

fn unknown_provider(settings: &Settings, name: &str) -> Error {
    let hint = if let Some(model) = KnownModel::all().iter().find(|model| model.id == name) {
        format!("Did you mean `{}/{name}`?", model.provider)
    } else if let Some(meant) = nearest(name, Configured::names(settings)) {
        format!("Did you mean `{meant}`?")
    } else if settings.providers.contains_key(name) {
        "One of your own needs a `base_url` or a `type`".to_owned()
    } else {
        return Error::not_set_up(format!("there is no provider named {name:?}"), Hint::ChooseProvider);
    };
    Error::Usage(format!("there is no provider named {name:?}. {hint}"))
}

fn unknown_type(name: &str, like: &str) -> Error {
    let types: Vec<_> = ProviderRow::built_in().iter().map(|row| row.id.as_str()).collect();
    Error::Usage(format!("`providers.{name}.type` is {like:?}, but must be one of {}", types.join(", ")))
}
