//! `lair models`

use std::sync::Arc;

use lair_providers::KnownModel;
use lair_relay::{RELAY, is_relay};
use lair_runtime::{
    Host,
    models::{ModelInfo, Models, ProviderInfo},
};
use lair_terminal as terminal;
use serde_json::json;

use crate::{flags::WorkspaceFlags, outcome::Failure};

#[derive(clap::Args)]
pub struct Args {
    /// Ask this provider's server what it serves, instead of reading lair's table
    provider: Option<String>,
    /// That provider's base URL
    #[arg(long, value_name = "URL", requires = "provider")]
    base_url: Option<String>,
    /// List the providers, and whether each has a key
    #[arg(long, conflicts_with = "provider")]
    providers: bool,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    place: WorkspaceFlags,
}

pub async fn run(
    Args { provider, base_url, providers, json, place }: Args,
    host: Arc<Host>,
) -> Result<(), Failure> {
    let mut overrides = place.overrides();
    if base_url.is_some() {
        (overrides.model, overrides.base_url) = (provider.clone(), base_url);
    }
    let settings = place.load(&host, &overrides)?.settings;
    let models = Models::new(host);

    if providers {
        list_providers(&models.providers(&settings), json)?;
    } else if provider.as_deref().is_some_and(is_relay) {
        list_models(&[], json)?;
        terminal::note("Relay mode has no list: its model is the web chat that you paste into.");
    } else if let Some(provider) = provider {
        let served = models.served_models(&settings, &provider).await.map_err(Failure::usage)?;
        list_models(&served.map_err(Failure::failed)?, json)?;
    } else {
        let known = models.known_models(&settings);
        list_models(&if json { known } else { abridged(known) }, json)?;
        if !json {
            let default = models.default_model(&settings).map(|model| format!("The default is {model}. "));
            terminal::note(&format!(
                "\nPrices are US dollars for a million tokens, as of {}. Any other model's id works too.\n\
                 Of a provider that is not ready, only the first few models are shown; --json has them all.\n\
                 {}`lair models PROVIDER` asks a server for its own list.",
                KnownModel::AS_OF,
                default.unwrap_or_default()
            ));
        }
    }
    Ok(())
}

/// The whole table has hundreds of rows, and most users have a key for one provider.
fn abridged(models: Vec<ModelInfo>) -> Vec<ModelInfo> {
    const FEW: usize = 3;
    let providers = models.chunk_by(|a, b| a.provider == b.provider);
    providers.flat_map(|all| all.iter().take(if all[0].ready { usize::MAX } else { FEW })).cloned().collect()
}

fn list_models(models: &[ModelInfo], json: bool) -> Result<(), Failure> {
    if json {
        return terminal::print_json(&models);
    }
    let row = |model: &ModelInfo| {
        let window = model.context_window.map_or("-".into(), tokens);
        [
            model.name.clone(),
            window,
            price(model.input_price),
            price(model.output_price),
            yes_or_no(model.ready),
        ]
    };
    terminal::print_table(["MODEL", "CONTEXT", "INPUT", "OUTPUT", "READY"], models.iter().map(row))
}

fn list_providers(providers: &[ProviderInfo], json: bool) -> Result<(), Failure> {
    if json {
        let object = |provider: &ProviderInfo| {
            json!({
                "name": provider.name,
                "enabled": provider.enabled,
                "ready": provider.problem.is_none(),
                "base_url": provider.base_url,
                "default_model": provider.default_model,
                "key": provider.key.as_ref().map(ToString::to_string),
                "key_variables": provider.key_vars,
                "problem": provider.problem.as_ref().map(ToString::to_string),
            })
        };
        let relay = json!({
            "name": RELAY, "enabled": true, "ready": true, "base_url": null, "default_model": null,
            "key": null, "key_variables": [], "problem": null,
        });
        return terminal::print_json(&providers.iter().map(object).chain([relay]).collect::<Vec<_>>());
    }
    let row = |provider: &ProviderInfo| {
        let ready = if provider.enabled { yes_or_no(provider.problem.is_none()) } else { "off".into() };
        let key = match (&provider.key, provider.key_vars.first()) {
            (Some(source), _) => source.to_string(),
            (None, Some(variable)) if provider.needs_key => format!("needs {variable}"),
            (None, _) if provider.takes_no_key() => "needs a sign-in".into(),
            (None, _) => "-".into(),
        };
        [provider.name.clone(), ready, key, provider.base_url.clone().unwrap_or("needs base_url".into())]
    };
    let relay = [RELAY, "yes", "-", "any web chat, by copy and paste"].map(str::to_owned);
    terminal::print_table(["PROVIDER", "READY", "KEY", "ADDRESS"], providers.iter().map(row).chain([relay]))
}

fn yes_or_no(answer: bool) -> String {
    if answer { "yes" } else { "no" }.into()
}

fn tokens(count: u64) -> String {
    if count < 10_000 { count.to_string() } else { format!("{}k", count / 1000) }
}

fn price(dollars: Option<f64>) -> String {
    match dollars {
        None => "-".into(),
        Some(dollars) if format!("{dollars:.2}").parse() == Ok(dollars) => format!("${dollars:.2}"),
        Some(dollars) => format!("${dollars}"),
    }
}
