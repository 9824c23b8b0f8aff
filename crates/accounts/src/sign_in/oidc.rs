//! Any OpenID Connect provider, found by discovery.

use lair_config::sections::OidcSettings;
use oauth2::AuthType;
use reqwest::Method;
use secrecy::SecretString;
use serde::Deserialize;
use tokio::sync::OnceCell;
use url::Url;

use super::{
    client::{Client, Tokens},
    failed,
};
use crate::{
    Clock, Error,
    error::required,
    http::{self, Http, below, is_web_page, parse_url, quoted},
    is_same,
    jwt::{Claims, Verifier},
    users::{Identity, OIDC_PREFIX},
};

const WHO: &str = "the sign-in provider";

pub(super) struct Oidc {
    pub label: String,
    issuer: Url,
    client_id: String,
    client_secret: Option<SecretString>,
    /// Keeps its ids apart from those of `[server.jwt]`, if that is another issuer.
    prefix: &'static str,
    http: Http,
    clock: Clock,
    /// Discovery waits for the first sign-in, so that the server can start while the provider is down.
    discovered: OnceCell<Discovered>,
}

struct Discovered {
    client: Client,
    verifier: Verifier,
    userinfo: Option<Url>,
}

#[derive(Deserialize)]
struct Metadata {
    issuer: String,
    authorization_endpoint: Url,
    token_endpoint: Url,
    jwks_uri: Url,
    userinfo_endpoint: Option<Url>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

impl Oidc {
    pub fn new(
        settings: &OidcSettings,
        jwt_issuer: Option<&str>,
        http: &Http,
        clock: &Clock,
    ) -> Result<Self, Error> {
        let issuer = parse_url("accounts.oidc.issuer", &required(&settings.issuer, "accounts.oidc.issuer")?)?;
        Ok(Self {
            label: settings.label.clone().unwrap_or_else(|| issuer.host_str().unwrap_or_default().to_owned()),
            client_id: required(&settings.client_id, "accounts.oidc.client_id")?,
            client_secret: settings.client_secret.clone(),
            prefix: if jwt_issuer.is_none_or(|other| is_issuer(&issuer, other)) { "" } else { OIDC_PREFIX },
            issuer,
            http: http.clone(),
            clock: clock.clone(),
            discovered: OnceCell::new(),
        })
    }

    pub async fn client(&self) -> Result<&Client, Error> {
        Ok(&self.discovered().await?.client)
    }

    pub async fn identify(&self, tokens: &Tokens, nonce: &str) -> Result<Identity, Error> {
        let Discovered { verifier, userinfo, .. } = self.discovered().await?;
        let id_token = tokens.id_token.as_deref().ok_or_else(|| failed("the provider sent no ID token"))?;
        let claims = verifier.verify(id_token).await?;
        let is_for_us = claims.text("azp").is_none_or(|party| party == self.client_id);
        if !is_for_us || !claims.text("nonce").is_some_and(|given| is_same(nonce, given)) {
            return Err(failed("the ID token belongs to another sign-in"));
        }
        let identity = Identity::from_claims(claims, self.prefix)?;
        // The standard puts the profile at this endpoint, though many providers also put it in the token.
        let Some(url) = userinfo.clone().filter(|_| identity.email.is_none()) else { return Ok(identity) };
        let request = self.http.request(Method::GET, url)?.bearer_auth(&tokens.access_token);
        let profile = Identity::from_claims(http::json::<Claims>(WHO, request).await?, self.prefix)?;
        if profile.owner != identity.owner {
            return Err(failed("the provider sent another person's profile"));
        }
        Ok(profile.over(&identity))
    }

    async fn discovered(&self) -> Result<&Discovered, Error> {
        self.discovered.get_or_try_init(|| self.discover()).await
    }

    async fn discover(&self) -> Result<Discovered, Error> {
        let url = below(&self.issuer, ".well-known/openid-configuration");
        let found: Metadata = http::json(WHO, self.http.request(Method::GET, url)?).await?;
        if !is_issuer(&self.issuer, &found.issuer) {
            let name = quoted(&found.issuer);
            return Err(Error::Upstream(format!(
                "{WHO} calls itself {name:?}. Set `accounts.oidc.issuer` to that"
            )));
        }
        if !is_web_page(&found.authorization_endpoint) {
            return Err(Error::Upstream(format!("{WHO} has no web page to sign in on")));
        }
        let methods = found.token_endpoint_auth_methods_supported;
        let takes_basic =
            methods.is_none_or(|methods| methods.iter().any(|method| method == "client_secret_basic"));
        let client = Client {
            id: self.client_id.clone(),
            secret: self.client_secret.clone(),
            auth_type: if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody },
            authorize_url: found.authorization_endpoint,
            token_url: found.token_endpoint,
            scopes: &["openid", "profile", "email"],
            http: self.http.clone(),
        };
        let verifier =
            Verifier::for_id_tokens(&found.issuer, &client.id, found.jwks_uri, &self.http, &self.clock);
        Ok(Discovered { client, verifier, userinfo: found.userinfo_endpoint })
    }
}

/// Providers disagree about the last slash, and people copy it either way.
fn is_issuer(issuer: &Url, name: &str) -> bool {
    issuer.as_str().trim_end_matches('/') == name.trim_end_matches('/')
}
