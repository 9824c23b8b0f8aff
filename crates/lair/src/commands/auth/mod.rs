//! `lair auth`

mod browser;

use std::{
    io::{self, IsTerminal, Read},
    process::ExitCode,
    sync::Arc,
};

use lair_config::{Settings, provider_name};
use lair_credentials::chatgpt;
use lair_keys::{KeyStore, Keys, MAX_KEY_BYTES, Removal, Saved, StoredKey, clean_key};
use lair_providers::{DeviceLogin, SecretString, SignIn};
use lair_runtime::{
    Host,
    models::{KeySource, Models, ProviderInfo},
};
use lair_terminal::{
    self as terminal,
    exit::{FAILED, INTERRUPTED},
};
use secrecy::ExposeSecret;
use serde_json::json;

pub use self::browser::open as open_browser;
use crate::{
    flags::{WorkspaceFlags, key_store},
    outcome::{Failure, Outcome},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Store or replace a provider's key, typed at a prompt or piped in; or sign in to chatgpt or copilot
    Login(Login),
    /// Delete stored keys
    Logout {
        /// A key's id. That of a provider's default key is the provider's name
        #[arg(required_unless_present = "all", value_name = "PROVIDER_OR_ID")]
        name: Option<String>,
        /// Delete every stored key
        #[arg(long, conflicts_with = "name")]
        all: bool,
    },
    /// List stored keys, without showing them
    List {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Show when stored keys were created, read, rotated and deleted
    Log {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
struct Login {
    /// Such as anthropic or openai
    provider: Option<String>,
    /// Caught here, so that the parser's own error does not repeat a key.
    #[arg(hide = true)]
    misplaced_key: Vec<String>,
    /// Store a further key under this id, for the setting providers.NAME.api_key_id
    #[arg(long)]
    id: Option<String>,
    /// Where to keep the key; a file has mode 0600, but is not encrypted
    #[arg(long, default_value = "keychain", value_parser = key_store())]
    store: KeyStore,
    /// Your GitHub OAuth app's id [default: providers.copilot.client_id]
    #[arg(long, value_name = "ID", help_heading = "Copilot")]
    client_id: Option<String>,
    /// Where to sign in, which is saved [default: providers.copilot.sign_in_url, else github.com]
    #[arg(long, value_name = "URL", help_heading = "Copilot")]
    github_url: Option<String>,
    #[command(flatten)]
    place: WorkspaceFlags,
}

pub async fn run(args: Args, host: Arc<Host>) -> Outcome {
    let keys = Keys::new(&host);
    match args.action {
        Action::Login(args) => return login(args, host).await,
        Action::Logout { name, .. } => return logout(&keys, &Models::new(host), name.as_deref()).await,
        Action::List { json } => list(&keys.list()?, json)?,
        Action::Log { json: true } => terminal::print_json(&keys.audit_log()?)?,
        Action::Log { json: false } => {
            let rows = keys.audit_log()?.into_iter().map(|record| {
                let result = if record.success { "ok" } else { "failed" }.to_owned();
                let action = format!("{:?}", record.action).to_lowercase();
                [
                    record.time,
                    action,
                    record.id,
                    record.store.to_string(),
                    result,
                    record.workspace.unwrap_or_default(),
                ]
            });
            terminal::print_table(["TIME", "ACTION", "ID", "STORE", "RESULT", "WORKSPACE"], rows)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

async fn login(args: Login, host: Arc<Host>) -> Outcome {
    if !args.misplaced_key.is_empty() {
        let advice = "Leave it out, and type it at the prompt or pipe it in";
        return Err(Failure::usage(format!(
            "a key on the command line stays in the shell's history. {advice}"
        )));
    }
    let project = args.place.project(&host)?;
    let settings = lair_config::load(&host, project.workspace(), &args.place.overrides())?.settings;
    let (keys, models) = (Keys::new(&host).in_workspace(project.workspace()), Models::new(host.clone()));
    let name = args.provider.clone().map_or_else(|| ask_provider(&models.providers(&settings)), Ok)?;
    let provider = models.provider(&settings, &name).map_err(Failure::usage)?;
    let explain = |error| match error {
        lair_config::Error::Keychain(_) => {
            Failure::failed(format!("{error}.\n{}", provider.without_keychain()))
        }
        _ => error.into(),
    };

    let store = args.store;
    if store == KeyStore::Keychain {
        keys.check_keychain().map_err(explain)?;
    }
    let Some(secret) = obtain_key(&args, &host, &provider, &settings, &models).await? else {
        return Ok(INTERRUPTED.into());
    };
    let id = args.id.as_deref().unwrap_or(&provider.name);
    let saved = keys.save(&provider.name, id, store, &secret).map_err(explain)?;

    let place = if store == KeyStore::File { "a file that only you can read" } else { "the keychain" };
    let rotated = if matches!(saved, Saved::Rotated) { ", and deleted the old one" } else { "" };
    terminal::print(&format!("Stored the key `{id}` in {place}{rotated}."))?;
    // Each customer of GitHub Enterprise has a Copilot of their own, which later sessions must find.
    if let Some(url) = &args.github_url {
        let setting = format!("providers.{}.sign_in_url", provider.name);
        lair_config::set_value(&host.config_file(), &setting, url)?;
        terminal::note(&format!("Saved the address as {setting}."));
    }
    if let Saved::OldKeyRemains(error) = saved {
        terminal::warn(&format!("the old key is out of use, but not deleted: {error}"));
    }
    match models.provider(&settings, &name).map_err(Failure::usage)?.key {
        Some(KeySource::Stored(key)) if key.id == id => {}
        Some(other) if id == provider.name => {
            terminal::warn(&format!("{id} still takes its key from {other}"))
        }
        _ => {
            terminal::note(&format!("To use it: lair config set providers.{}.api_key_id {id}", provider.name))
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn ask_provider(providers: &[ProviderInfo]) -> Result<String, Failure> {
    let names = providers.iter().filter(|provider| provider.needs_key).map(|provider| provider.name.as_str());
    let names = names.collect::<Vec<_>>().join(", ");
    if !io::stdin().is_terminal() {
        return Err(Failure::usage(format!("name the provider: lair auth login PROVIDER ({names})")));
    }
    terminal::write_err(&format!("Providers: {names}\nWhich one? "));
    Ok(io::stdin().lines().next().transpose()?.unwrap_or_default().trim().to_owned())
}

/// `None` if the user gave up.
async fn obtain_key(
    args: &Login,
    host: &Host,
    provider: &ProviderInfo,
    settings: &Settings,
    models: &Models,
) -> Result<Option<SecretString>, Failure> {
    let own = settings.providers.get(&provider.name).cloned().unwrap_or_default();
    let is_copilot = provider.sign_in == SignIn::GitHub;
    if (args.client_id.is_some() || args.github_url.is_some()) && !is_copilot {
        return Err(Failure::usage(
            "--client-id and --github-url are for signing in to copilot. Leave them out",
        ));
    }
    let url = args.github_url.as_deref().or(own.sign_in_url.as_deref());
    if provider.sign_in == SignIn::ChatGpt {
        let id = args.id.as_deref().unwrap_or(&provider.name);
        return browser::chatgpt(host, models, url.unwrap_or(chatgpt::ISSUER), id).await.map(Some);
    }
    if let Some(client_id) = args.client_id.as_ref().or(own.client_id.as_ref()).filter(|_| is_copilot) {
        return browser::github(models, url.unwrap_or(DeviceLogin::GITHUB_URL), client_id).await.map(Some);
    }
    if is_copilot {
        terminal::note(
            "To sign in through the browser, pass --client-id with the id of your own GitHub OAuth app.",
        );
    }
    let text = if io::stdin().is_terminal() {
        terminal::ask_hidden(&format!("Key for {} (not shown): ", provider.name))?
    } else {
        let mut bytes = Vec::new();
        io::stdin().take(2 * MAX_KEY_BYTES as u64 + 8).read_to_end(&mut bytes)?;
        Some(
            lair_protocol::text::decode(&bytes)
                .map_err(|cause| Failure::usage(format!("cannot read the key: {cause}")))?,
        )
    };
    let key = text.as_deref().map(clean_key).transpose()?;
    let is_personal = |key: &SecretString| {
        ["ghp_", "github_pat_"].iter().any(|start| key.expose_secret().starts_with(start))
    };
    if is_copilot && key.as_ref().is_some_and(is_personal) {
        terminal::warn(
            "that is a personal access token, which Copilot usually refuses. It takes an OAuth token (gho_ or ghu_)",
        );
    }
    Ok(key)
}

/// Without a name, this deletes every key.
async fn logout(keys: &Keys, models: &Models, name: Option<&str>) -> Outcome {
    let is_default_key = |key: &StoredKey, name| key.id == key.provider && key.id == provider_name(name);
    let is_chosen = |key: &StoredKey| name.is_none_or(|name| key.id == name || is_default_key(key, name));
    for key in keys.list()?.iter().filter(|key| is_chosen(key) && key.provider == "chatgpt") {
        browser::leave_chatgpt(models, keys, key).await;
    }
    let removals = keys.remove(is_chosen)?;
    for Removal { key, result } in &removals {
        match result {
            Ok(()) => terminal::print(&format!("Deleted the key `{}` from its {}.", key.id, key.store))?,
            Err(error) => terminal::error(&format!("the key `{}` was not deleted: {error}", key.id)),
        }
    }
    match name {
        _ if removals.iter().any(|removal| removal.result.is_err()) => return Ok(FAILED.into()),
        _ if !removals.is_empty() => {}
        Some(name) => {
            return Err(Failure::usage(format!("no key {name:?} is stored. `lair auth list` shows the ids")));
        }
        None => terminal::print("No keys are stored.")?,
    }
    Ok(ExitCode::SUCCESS)
}

fn list(keys: &[StoredKey], json: bool) -> Result<(), Failure> {
    if json {
        let object = |key: &StoredKey| json!({"id": key.id, "provider": key.provider, "store": key.store, "created": key.created});
        return terminal::print_json(&keys.iter().map(object).collect::<Vec<_>>());
    }
    let row =
        |key: &StoredKey| [key.id.clone(), key.provider.clone(), key.store.to_string(), key.created.clone()];
    let none = "No keys are stored. `lair models --providers` shows those in variables and settings.";
    output::table(["ID", "PROVIDER", "STORE", "CREATED"], keys.iter().map(row), none)
}
