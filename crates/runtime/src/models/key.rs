//! Where a provider's key comes from: what the settings name, else its variables, else `lair auth login`.

use std::{fmt, path::Path};

use lair_keys::StoredKey;
use lair_providers::SecretString;
use lair_sandbox::{Trusted, run_trusted};
use lair_secrets::Secrets;
use secrecy::ExposeSecret;

use super::{Models, provider::Configured};
use crate::Error;

const AUTH_HEADERS: [&str; 4] = ["authorization", "api-key", "x-api-key", "x-goog-api-key"];

/// Where a key would come from. Working this out runs no command and does not open the keychain.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeySource {
    Setting,
    Command,
    Header,
    Variable(String),
    Stored(StoredKey),
    /// No key, but AWS's or Google's usual credentials, from this place.
    Cloud(String),
}

impl fmt::Display for KeySource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting => write!(formatter, "the api_key setting"),
            Self::Command => write!(formatter, "api_key_command"),
            Self::Header => write!(formatter, "the headers setting"),
            Self::Variable(name) => write!(formatter, "${name}"),
            Self::Cloud(place) => formatter.write_str(place),
            Self::Stored(key) => write!(formatter, "{} ({})", key.store, key.id),
        }
    }
}

impl Models {
    /// `None` if the provider has no key and needs none.
    pub(super) fn key_source(&self, provider: &Configured) -> Result<Option<KeySource>, Error> {
        let Configured { row, settings, .. } = provider;
        if settings.api_key.is_some() {
            return Ok(Some(KeySource::Setting));
        }
        if settings.api_key_command.is_some() {
            return Ok(Some(KeySource::Command));
        }
        if let Some(id) = &settings.api_key_id {
            let missing =
                || format!("{0} has no stored key {id:?}. Run `lair auth login {0} --id ID`", row.id);
            return self.stored(&row.id, id)?.map(Some).ok_or_else(|| Error::Usage(missing()));
        }
        // If the settings name the provider's usual variable, the stored key is still a fallback. If they name another,
        // it is not.
        if settings.unset_vars.get("api_key").is_some_and(|variable| !row.key_vars.contains(variable)) {
            provider.require_vars(|field| field == "api_key")?;
        }
        if settings.headers.keys().any(|name| AUTH_HEADERS.contains(&name.to_lowercase().as_str())) {
            return Ok(Some(KeySource::Header));
        }
        if let Some(name) = row.key_vars.iter().find(|name| self.variable(name).is_some()) {
            return Ok(Some(KeySource::Variable(name.clone())));
        }
        match self.stored(&row.id, &row.id)? {
            None if row.needs_key => self.without_key(provider).map(Some),
            stored => Ok(stored),
        }
    }

    pub(super) async fn key(&self, provider: &Configured) -> Result<Option<SecretString>, Error> {
        Ok(match self.key_source(provider)? {
            None | Some(KeySource::Header | KeySource::Cloud(_)) => None,
            Some(KeySource::Setting) => provider.settings.api_key.clone(),
            Some(KeySource::Variable(name)) => self.variable(&name).map(SecretString::from),
            Some(KeySource::Command) => Some(self.keep(provider, self.run_key_command(provider).await?)),
            Some(KeySource::Stored(key)) => Some(self.keep(provider, self.read_stored(provider, key).await?)),
        })
    }

    fn keep(&self, provider: &Configured, key: SecretString) -> SecretString {
        let mut fetched = self.fetched.lock();
        if fetched.iter().all(|(_, known)| known.expose_secret() != key.expose_secret()) {
            fetched.push((provider.row.id.clone(), key.clone()));
        }
        key
    }

    /// Adds every key that has been fetched, for this session or another, to the secrets that it masks.
    pub(crate) fn add_fetched_keys(&self, secrets: &Secrets) {
        for (provider, key) in self.fetched.lock().iter() {
            secrets.add(&format!("{provider}.api_key"), key.expose_secret());
        }
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.host.var(name).map(str::trim).filter(|key| !key.is_empty())
    }

    /// A key serves only the provider that it was stored for, whatever id a project's file names.
    fn stored(&self, provider: &str, id: &str) -> Result<Option<KeySource>, Error> {
        let key = self.keys.find(id).map_err(Error::usage)?;
        Ok(key.filter(|key| key.provider == provider).map(KeySource::Stored))
    }

    async fn read_stored(&self, provider: &Configured, key: StoredKey) -> Result<SecretString, Error> {
        let keys = self.keys.clone().in_workspace(&provider.workspace);
        let read = tokio::task::spawn_blocking(move || keys.read(&key)).await.map_err(Error::usage)?;
        read.map_err(|error| match error {
            lair_config::Error::Keychain(_) => {
                let (id, advice) =
                    (&provider.row.id, without_keychain(&provider.row.id, &provider.row.key_vars));
                Error::Usage(format!("the key of {id} is stored, but {error}.\n{advice}"))
            }
            _ => Error::usage(error),
        })
    }

    async fn run_key_command(&self, provider: &Configured) -> Result<SecretString, Error> {
        let failed =
            |problem: &dyn fmt::Display| Error::Usage(format!("no key for {}: {problem}", provider.row.id));
        let line = provider.settings.api_key_command.as_deref().unwrap_or_default();
        let env = self.host.environment();
        // The command does not run in the workspace, where a repository could supply its own `./get-key` or a tool's
        // settings.
        let folder = self.host.user_home().filter(|home| home.is_dir()).unwrap_or(Path::new("/"));
        // If a key was put where the command belongs, the shell's error would show it, as in "KEY: not found".
        let output = run_trusted(Trusted::KeyCommand(line), folder, &env)
            .await
            .map_err(|error| failed(&error.to_string().replace(&format!(" {line}: "), " the command: ")))?;
        // Password managers print notes below the secret.
        let key = output.lines().map(str::trim).find(|line| !line.is_empty());
        key.map(SecretString::from).ok_or_else(|| failed(&"api_key_command printed nothing"))
    }
}

pub(super) fn without_keychain(id: &str, key_vars: &[String]) -> String {
    let variable = match key_vars.first() {
        Some(name) => format!("export {name}=..."),
        None => format!("lair config set providers.{id}.api_key '${{MY_KEY}}'"),
    };
    format!(
        "Give lair the key in one of these ways:\n  \
         in a variable:        {variable}\n  \
         from a command:       lair config set providers.{id}.api_key_command 'pass show {id}'\n  \
         in a file, mode 0600: lair auth login {id} --store file"
    )
}
