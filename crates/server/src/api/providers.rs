//! Providers, their models and their keys. A key goes in, and never comes out.

use axum::{extract::State, http::StatusCode};
use lair_config::{Settings, provider_name};
use lair_keys::{AuditAction, KeyStore, Keys, clean_key};
use lair_relay::{RELAY, is_relay};
use lair_runtime::models::{KeySource, ModelInfo, ProviderInfo};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Api;
use crate::{
    access::{Caller, Operator},
    app::{self, App, blocking},
    error::{ApiError, Result},
    extract::{Json, Path, Query},
};

pub(super) fn routes() -> Api {
    Api::new()
        .routes(routes!(list_providers))
        .routes(routes!(list_models))
        .routes(routes!(store_key, delete_key))
        .routes(routes!(read_key_audit))
}

/// Only the operator is told `base_url` and `key_source`.
#[derive(Default, Serialize, ToSchema)]
pub struct Provider {
    pub name: String,
    /// Whether it has all that it needs, such as a key. A local server may still be down.
    pub is_configured: bool,
    pub default_model: Option<String>,
    needs_key: bool,
    /// The variables that its key is looked for in.
    key_variables: Vec<String>,
    key_source: Option<String>,
    has_stored_key: bool,
    base_url: Option<String>,
    /// Why it is not configured.
    problem: Option<String>,
}

impl App {
    /// Every provider that is not switched off, and relay mode.
    pub fn providers(&self, caller: &Caller) -> Result<Vec<Provider>> {
        let settings = self.root_settings()?;
        let stored = Keys::new(self.runtime.host()).list()?;
        let providers = self.runtime.models().providers(&settings).into_iter().filter(|it| it.enabled);
        let providers = providers.map(|provider| Provider {
            is_configured: provider.problem.is_none(),
            default_model: default_model(&settings, &provider),
            has_stored_key: stored.iter().any(|key| key.provider == provider.name),
            key_source: provider.key.as_ref().map(KeySource::to_string).filter(|_| caller.is_operator()),
            base_url: provider.base_url.filter(|_| caller.is_operator()),
            problem: provider.problem.map(|problem| ApiError::from(problem).error),
            needs_key: provider.needs_key,
            key_variables: provider.key_vars,
            name: provider.name,
        });
        let relay = Provider { name: RELAY.to_owned(), is_configured: true, ..Provider::default() };
        Ok(providers.chain([relay]).collect())
    }
}

/// For the provider of the server's default model, that model is a better default than the provider's usual one.
fn default_model(settings: &Settings, provider: &ProviderInfo) -> Option<String> {
    let own = settings.model.as_deref().and_then(|model| model.split_once('/'));
    let own = own.filter(|(name, _)| provider_name(name) == provider.name).map(|(_, model)| model.to_owned());
    own.or_else(|| provider.default_model.clone())
}

/// The providers, and whether each is ready. Nothing is sent to them.
#[utoipa::path(get, path = "/providers", responses((status = OK, body = Vec<Provider>)))]
async fn list_providers(State(app): app::State, caller: Caller) -> Result<Json<Vec<Provider>>> {
    app.providers(&caller).map(Json)
}

/// Prices are in US dollars for a million tokens.
#[derive(Serialize, ToSchema)]
struct Model {
    /// `provider/model`.
    name: String,
    context_window: Option<u64>,
    input_price: Option<f64>,
    output_price: Option<f64>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Source {
    /// `true` asks the provider's server what it serves.
    served: Option<bool>,
}

/// The models that lair's table or the settings name for a provider.
#[utoipa::path(get, path = "/providers/{name}/models", params(("name" = String, Path), Source), responses((status = OK, body = Vec<Model>)))]
async fn list_models(
    State(app): app::State,
    caller: Caller,
    Path(name): Path<String>,
    Query(source): Query<Source>,
) -> Result<Json<Vec<Model>>> {
    if is_relay(&name) {
        return Ok(Json(Vec::new()));
    }
    let (models, settings) = (app.runtime.models(), app.root_settings()?);
    let name = models.provider(&settings, &name).map_err(unknown)?.name;
    let found = if source.served == Some(true) {
        let served = models.served_models(&settings, &name).await?;
        // The cause names the provider's address.
        let told = |cause| {
            if caller.is_operator() { cause } else { format!("{name} does not list its models just now") }
        };
        served.map_err(|error| {
            ApiError::new(StatusCode::BAD_GATEWAY, "PROVIDER_FAILED", told(error.to_string()))
        })?
    } else {
        models.known_models(&settings).into_iter().filter(|model| model.provider == name).collect()
    };
    let describe = |ModelInfo { name, context_window, input_price, output_price, .. }| Model {
        name,
        context_window,
        input_price,
        output_price,
    };
    let tier = app.accounts.tier(&caller.owner)?;
    let allowed =
        found.into_iter().filter(|model| tier.is_none_or(|tier| tier.check_model(&model.name).is_ok()));
    Ok(Json(allowed.map(describe).collect()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewKey {
    key: String,
    /// `keychain`, the default, or `file`: one that only the server's user can read.
    #[schema(value_type = Option<String>)]
    store: Option<KeyStore>,
}

/// Stores a provider's key in place of its last one. The code `NO_KEYCHAIN` says that the server has none.
#[utoipa::path(put, path = "/providers/{name}/key", params(("name" = String, Path)), responses((status = NO_CONTENT)))]
async fn store_key(
    State(app): app::State,
    _: Operator,
    Path(name): Path<String>,
    Json(new): Json<NewKey>,
) -> Result<StatusCode> {
    let settings = app.root_settings()?;
    let provider = app.runtime.models().provider(&settings, &name).map_err(unknown)?;
    if provider.takes_no_key() {
        let advice = format!("{0} takes no key. On the server, run `lair auth login {0}`", provider.name);
        return Err(lair_runtime::Error::usage(advice).into());
    }
    let name = provider.name;
    let (keys, key) =
        (Keys::new(app.runtime.host()).in_workspace(&app.workspaces.root), clean_key(&new.key)?);
    let id = settings.providers.get(&name).and_then(|own| own.api_key_id.clone()).unwrap_or(name.clone());
    blocking(move || Ok(keys.save(&name, &id, new.store.unwrap_or(KeyStore::Keychain), &key)?)).await?;
    app.hub.refresh();
    Ok(StatusCode::NO_CONTENT)
}

/// Deletes a provider's stored keys.
#[utoipa::path(delete, path = "/providers/{name}/key", params(("name" = String, Path)), responses((status = NO_CONTENT)))]
async fn delete_key(State(app): app::State, _: Operator, Path(name): Path<String>) -> Result<StatusCode> {
    let (keys, name) =
        (Keys::new(app.runtime.host()).in_workspace(&app.workspaces.root), provider_name(&name));
    let removals = blocking(move || Ok(keys.remove(|key| key.provider == name)?)).await?;
    app.hub.refresh();
    if removals.is_empty() {
        return Err(ApiError::not_found("no key is stored for this provider"));
    }
    removals.into_iter().try_for_each(|removal| removal.result)?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
struct KeyUse {
    /// RFC 3339.
    time: String,
    /// `create`, `rotate`, `read` or `delete`.
    #[schema(value_type = String)]
    action: AuditAction,
    id: String,
    provider: String,
    store: String,
    success: bool,
    /// The folder that lair worked in.
    workspace: Option<String>,
}

/// What was done with stored keys, the oldest first.
#[utoipa::path(get, path = "/keys/audit", responses((status = OK, body = Vec<KeyUse>)))]
async fn read_key_audit(State(app): app::State, _: Operator) -> Result<Json<Vec<KeyUse>>> {
    let describe = |lair_keys::AuditRecord { time, action, id, provider, store, success, workspace }| {
        KeyUse { time, action, id, provider, store: store.to_string(), success, workspace }
    };
    Ok(Json(Keys::new(app.runtime.host()).audit_log()?.into_iter().map(describe).collect()))
}

fn unknown(error: lair_runtime::Error) -> ApiError {
    ApiError::not_found(ApiError::from(error))
}
