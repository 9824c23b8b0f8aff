//! GitHub, which speaks OAuth but not OpenID Connect.

use lair_config::sections::GitHubSettings;
use oauth2::AuthType;
use reqwest::Method;
use serde::{Deserialize, de::DeserializeOwned};
use url::Url;

use super::client::{Client, Tokens};
use crate::{
    Error,
    error::required,
    http::{self, Http, below, parse_url, quoted},
    owner_of,
    users::{GITHUB_PREFIX, Identity},
};

pub(super) struct GitHub {
    pub client: Client,
    api: Url,
}

#[derive(Deserialize)]
struct Profile {
    /// Unlike the login, this id is never given to someone else.
    id: u64,
    login: String,
    name: Option<String>,
}

#[derive(Deserialize)]
struct Address {
    email: String,
    primary: bool,
    verified: bool,
}

impl GitHub {
    pub fn new(settings: &GitHubSettings, http: &Http) -> Result<Self, Error> {
        let parse = |url| parse_url("accounts.github.url", url);
        let site = parse(settings.url.as_deref().unwrap_or("https://github.com"))?;
        let api = match site.host_str() {
            Some("github.com") => parse("https://api.github.com")?,
            _ => below(&site, "api/v3"),
        };
        let client = Client {
            id: required(&settings.client_id, "accounts.github.client_id")?,
            secret: Some(required(&settings.client_secret, "accounts.github.client_secret")?),
            auth_type: AuthType::RequestBody,
            authorize_url: below(&site, "login/oauth/authorize"),
            token_url: below(&site, "login/oauth/access_token"),
            scopes: &["user:email"],
            http: http.clone(),
        };
        Ok(Self { client, api })
    }

    pub async fn identify(&self, tokens: &Tokens) -> Result<Identity, Error> {
        let profile: Profile = self.get("user", tokens).await?;
        // A GitHub App may lack the permission to read them.
        let addresses: Vec<Address> = self.get("user/emails", tokens).await.unwrap_or_default();
        let email = addresses.into_iter().find(|address| address.primary && address.verified);
        Ok(Identity {
            owner: owner_of(&format!("{GITHUB_PREFIX}{}", profile.id)),
            name: profile.name.as_deref().map(quoted),
            is_email_verified: email.is_some(),
            email: email.map(|address| address.email),
            github_login: Some(profile.login),
        })
    }

    async fn get<T: DeserializeOwned>(&self, path: &str, tokens: &Tokens) -> Result<T, Error> {
        let request = self.client.http.request(Method::GET, below(&self.api, path))?;
        http::json("GitHub", request.bearer_auth(&tokens.access_token)).await
    }
}
