//! A server's tokens, kept with the user's other keys. They belong to a URL, not to a server's name, so no
//! other entry of that name gets them.

use std::collections::BTreeSet;

use async_trait::async_trait;
use lair_keys::{KeyStore, Keys};
use parking_lot::Mutex;
use rmcp::transport::auth::{
    AuthError, AuthorizationMetadata, CredentialRefreshGuard, CredentialStore, StoredCredentials,
};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What `lair auth` lists in a provider's place.
const PROVIDER: &str = "mcp";
const VERSION: u64 = 1;

/// What renewing a token takes.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Client {
    pub id: String,
    pub secret: Option<String>,
    pub metadata: AuthorizationMetadata,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u64,
    client: Client,
    tokens: StoredCredentials,
}

pub(super) struct TokenStore {
    pub client: Client,
    keys: Keys,
    id: String,
    store: KeyStore,
    /// Each request needs them, and the keychain is slow.
    tokens: Mutex<Option<StoredCredentials>>,
}

impl TokenStore {
    pub fn new(keys: &Keys, url: &str, store: KeyStore, client: Client) -> Self {
        Self { client, keys: keys.clone(), id: key_id(url), store, tokens: Mutex::default() }
    }

    pub async fn open(keys: &Keys, url: &str) -> Result<Option<Self>, AuthError> {
        let Some((store, record)) = read(keys.clone(), key_id(url)).await? else { return Ok(None) };
        Ok(Some(Self { tokens: Some(record.tokens).into(), ..Self::new(keys, url, store, record.client) }))
    }

    pub fn granted_scopes(&self) -> BTreeSet<String> {
        self.tokens.lock().iter().flat_map(|tokens| tokens.granted_scopes.clone()).collect()
    }
}

#[async_trait]
impl CredentialStore for TokenStore {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.tokens.lock().clone())
    }

    async fn save(&self, tokens: StoredCredentials) -> Result<(), AuthError> {
        *self.tokens.lock() = Some(tokens.clone());
        let text = serde_json::to_string(&Record { version: VERSION, client: self.client.clone(), tokens });
        let (keys, id, store, secret) =
            (self.keys.clone(), self.id.clone(), self.store, text.map_err(failed)?.into());
        blocking(move || keys.save(PROVIDER, &id, store, &secret).map(drop)).await
    }

    async fn clear(&self) -> Result<(), AuthError> {
        *self.tokens.lock() = None;
        Ok(())
    }

    /// A refresh token may be good for one use, and another lair may have used it.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let stored = read(self.keys.clone(), self.id.clone()).await?;
        *self.tokens.lock() = stored.map(|(_, record)| record.tokens);
        Ok(None)
    }
}

/// Deletes the tokens for `url`, and says whether there were any.
pub fn log_out(keys: &Keys, url: &str) -> Result<bool, lair_config::Error> {
    let id = key_id(url);
    let removals = keys.remove(|key| key.id == id)?;
    removals.into_iter().try_fold(false, |_, removal| removal.result.map(|()| true))
}

async fn read(keys: Keys, id: String) -> Result<Option<(KeyStore, Record)>, AuthError> {
    let stored =
        blocking(move || keys.find(&id)?.map(|key| Ok((key.store, keys.read(&key)?))).transpose()).await?;
    let Some((store, secret)) = stored else { return Ok(None) };
    let record: Value = serde_json::from_str(secret.expose_secret()).unwrap_or_default();
    if record["version"].as_u64() > Some(VERSION) {
        return Err(failed("its tokens were stored by a newer lair. Upgrade lair to use them"));
    }
    // With a damaged record, the user is asked to sign in again.
    Ok(serde_json::from_value(record).ok().map(|record| (store, record)))
}

fn key_id(url: &str) -> String {
    let parsed = url.parse::<reqwest::Url>().ok();
    let host =
        lair_protocol::mcp::portable(parsed.as_ref().and_then(|url| url.host_str()).unwrap_or_default());
    format!("{PROVIDER}.{host:.60}.{:.32}", blake3::hash(url.as_bytes()).to_hex().as_str())
}

/// The keychain may wait for the user to unlock it.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, lair_config::Error> + Send + 'static,
) -> Result<T, AuthError> {
    tokio::task::spawn_blocking(work).await.map_err(failed)?.map_err(failed)
}

fn failed(cause: impl ToString) -> AuthError {
    AuthError::CredentialStoreError(cause.to_string())
}
