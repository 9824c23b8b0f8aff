//! Signing in to a remote server. A session never opens a browser: it uses and renews what a login stored.

mod store;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use lair_config::mcp::{Grant, Remote};
use lair_http::Callback;
use lair_keys::{KeyStore, Keys};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationRequest, AuthorizationSession, ClientCredentialsConfig,
    OAuthClientConfig, OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest,
};
use secrecy::ExposeSecret;

use crate::fault::{Error, Fault};
pub use store::log_out;
use store::{Client, TokenStore};

const SIGN_IN_TIMEOUT: Duration = Duration::from_secs(10 * 60);

/// What signs a server's requests, if the user has signed in or its entry has a client's credentials.
pub(crate) async fn authorization(remote: &Remote, keys: &Keys) -> Result<AuthorizationManager, AuthError> {
    if has_own_key(remote) {
        return anonymous(remote).await;
    }
    if remote.oauth.grant == Grant::ClientCredentials {
        return with_client_credentials(remote).await;
    }
    let Some(vault) = TokenStore::open(keys, &remote.url).await? else { return anonymous(remote).await };
    let mut manager = AuthorizationManager::new(&remote.url).await?;
    // Not discovered again, so that the server cannot have the refresh token sent elsewhere.
    manager.set_metadata(vault.client.metadata.clone());
    let mut client = OAuthClientConfig::new(&vault.client.id, &remote.url);
    client.client_secret = vault.client.secret.clone();
    manager.set_credential_store(vault);
    manager.configure_client(client)?;
    Ok(manager)
}

pub(crate) fn has_own_key(remote: &Remote) -> bool {
    remote.headers.keys().any(|header| header.eq_ignore_ascii_case("authorization"))
}

/// Signs nothing. With it every remote server has one type of client, so rmcp's large transport is compiled once.
pub(crate) async fn anonymous(remote: &Remote) -> Result<AuthorizationManager, AuthError> {
    AuthorizationManager::new_with_oauth_http_client(&remote.url, Arc::new(NoRequests)).await
}

/// Without tokens there is nothing to renew, and rmcp's own client would load certificates in vain.
struct NoRequests;

impl OAuthHttpClient for NoRequests {
    fn execute(&self, _: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async { Err("nobody has signed in".into()) })
    }
}

async fn with_client_credentials(remote: &Remote) -> Result<AuthorizationManager, AuthError> {
    let oauth = &remote.oauth;
    let (Some(id), Some(secret)) = (&oauth.client_id, &oauth.client_secret) else {
        return Err(AuthError::ClientCredentialsError(
            "set `oauth.client_id` and `oauth.client_secret`".into(),
        ));
    };
    let config = ClientCredentialsConfig::ClientSecret {
        client_id: id.clone(),
        client_secret: secret.expose_secret().to_owned(),
        scopes: oauth.scopes.clone(),
        resource: Some(remote.url.clone()),
    };
    let mut manager = AuthorizationManager::new(&remote.url).await?;
    manager.set_metadata(manager.resolve_metadata().await?.metadata);
    manager.configure_client_credentials(&config)?;
    manager.exchange_client_credentials(&config).await?;
    Ok(manager)
}

/// A sign-in that waits for the user's browser.
pub struct Login {
    session: AuthorizationSession,
    callback: Callback,
}

impl Login {
    pub(crate) async fn begin(
        remote: &Remote,
        challenge: Option<&str>,
        more_scopes: &[String],
        keys: &Keys,
        store: KeyStore,
    ) -> Result<Self, Fault> {
        let port = remote.oauth.callback_port;
        let callback = Callback::listen(port, "/callback").await.map_err(|error| {
            Fault::Lost(format!("cannot be signed in to: lair cannot listen on port {port}: {error}"))
        })?;
        let mut manager = AuthorizationManager::new(&remote.url).await?;
        let metadata = manager.resolve_metadata_from_challenge(challenge).await?.metadata;
        // The browser is handed this, and would open a file or another program as readily.
        if !["https://", "http://"].iter().any(|scheme| metadata.authorization_endpoint.starts_with(scheme)) {
            return Err(
                AuthError::MetadataError("its authorization endpoint is no web address".into()).into()
            );
        }
        let takes_url = metadata
            .additional_fields
            .get("client_id_metadata_document_supported")
            .is_some_and(|it| it == true);
        manager.set_metadata(metadata.clone());
        let scopes = scopes(remote, &manager, more_scopes, keys).await;

        let oauth = &remote.oauth;
        let (id, secret) =
            match oauth.client_id.as_ref().or(oauth.client_metadata_url.as_ref().filter(|_| takes_url)) {
                Some(id) => {
                    (id.clone(), oauth.client_secret.as_ref().map(|secret| secret.expose_secret().to_owned()))
                }
                None => register(&mut manager, callback.url(), &scopes).await?,
            };
        let mut request = AuthorizationRequest::new(callback.url())
            .with_initial_scope_selection()
            .with_scopes(scopes)
            .with_preregistered_client(&id);
        request.client_secret = secret.clone();
        manager.set_credential_store(TokenStore::new(
            keys,
            &remote.url,
            store,
            Client { id, secret, metadata },
        ));
        let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| error)?;
        Ok(Self { session, callback })
    }

    /// The page that the user has to open.
    pub fn url(&self) -> &str {
        self.session.get_authorization_url()
    }

    /// Waits for the browser to come back, and stores the tokens.
    pub async fn finish(self) -> Result<(), Error> {
        let visit = tokio::time::timeout(SIGN_IN_TIMEOUT, self.callback.wait(self.url())).await;
        let visit = visit.map_err(|_| Error("nobody signed in within ten minutes".to_owned()))?;
        let outcome = match visit.refusal() {
            Some(reason) => Err(format!("the server refused: {reason}")),
            None => self
                .session
                .handle_callback_url(visit.url())
                .await
                .map(drop)
                .map_err(|error| error.to_string()),
        };
        visit.answer(outcome.is_ok()).await;
        outcome.map_err(|cause| Error(format!("signing in failed: {cause}")))
    }
}

/// The entry's scopes or else the server's. Asking for more keeps what was granted before.
async fn scopes(
    remote: &Remote,
    manager: &AuthorizationManager,
    more: &[String],
    keys: &Keys,
) -> Vec<String> {
    let mut scopes = BTreeSet::from_iter(remote.oauth.scopes.clone());
    if scopes.is_empty() {
        scopes.extend(manager.select_initial_scopes(&[]).await);
    }
    if !more.is_empty() {
        let before = TokenStore::open(keys, &remote.url).await.ok().flatten();
        scopes.extend(before.iter().flat_map(TokenStore::granted_scopes).chain(more.iter().cloned()));
    }
    scopes.into_iter().collect()
}

/// The id and secret of a new client.
async fn register(
    manager: &mut AuthorizationManager,
    callback: &str,
    scopes: &[String],
) -> Result<(String, Option<String>), Fault> {
    let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();
    let client = manager.register_client("lair", callback, &scopes).await.map_err(|error| {
        Fault::Lost(format!(
            "does not let lair register itself ({error}). Give its entry an `oauth.client_id`, or a header with a key"
        ))
    })?;
    Ok((client.client_id, client.client_secret))
}
