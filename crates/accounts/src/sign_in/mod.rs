//! Signing in with a browser: OAuth's authorization code flow, ending in a cookie.
//!
//! The server keeps nothing for a sign-in that has only begun. Its state, PKCE verifier and nonce wait in a cookie
//! of the browser that began it, which is also what ties the answer to that browser.

mod client;
mod github;
mod oidc;

use lair_config::Settings;
use oauth2::{CsrfToken, PkceCodeChallenge, PkceCodeVerifier};
use ring::digest::{SHA256, digest};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use self::{client::Client, github::GitHub, oidc::Oidc};
use crate::{
    DAY_SECONDS, Error, User, Users,
    http::{Http, quoted},
    is_same,
};

/// A button on the sign-in page.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[schema(as = SignInMethod)]
pub struct Method {
    /// `github` or `oidc`.
    pub name: String,
    pub label: String,
}

/// Send the browser to `url`, with `pending` in a short-lived cookie.
pub struct Redirect {
    pub url: Url,
    pub pending: String,
}

/// The query that the browser comes back with.
#[derive(Debug, Default, Deserialize)]
pub struct Callback {
    pub code: Option<String>,
    pub state: Option<String>,
    pub error: Option<String>,
}

pub struct Login {
    pub user: User,
    pub cookie: String,
    pub seconds: i64,
}

enum Provider<'a> {
    GitHub(&'a GitHub),
    Oidc(&'a Oidc),
}

pub struct SignIn {
    github: Option<GitHub>,
    oidc: Option<Oidc>,
    users: Users,
    seconds: i64,
}

impl SignIn {
    pub(crate) fn new(settings: &Settings, users: &Users, http: &Http) -> Result<Self, Error> {
        let (accounts, jwt_issuer) = (&settings.accounts, settings.server.jwt.issuer.as_deref());
        let oidc = |oidc| Oidc::new(oidc, jwt_issuer, http, &users.db.clock);
        Ok(Self {
            github: accounts.github.as_ref().map(|github| GitHub::new(github, http)).transpose()?,
            oidc: accounts.oidc.as_ref().map(oidc).transpose()?,
            users: users.clone(),
            seconds: i64::from(accounts.sign_in_days) * DAY_SECONDS,
        })
    }

    pub fn methods(&self) -> Vec<Method> {
        let method = |name: &str, label: &str| Method { name: name.into(), label: label.into() };
        let github = self.github.iter().map(|_| method("github", "GitHub"));
        github.chain(self.oidc.iter().map(|oidc| method("oidc", &oidc.label))).collect()
    }

    pub async fn begin(&self, method: &str, callback_url: Url) -> Result<Redirect, Error> {
        let (state, nonce) = (secret(), secret());
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let url =
            self.provider(method)?.client().await?.authorize_url(callback_url, &state, &nonce, challenge);
        Ok(Redirect { url, pending: [method, &state, &nonce, verifier.secret()].join(".") })
    }

    /// `pending` is the cookie from [`begin`](Self::begin), or empty.
    pub async fn finish(
        &self,
        method: &str,
        callback_url: Url,
        callback: Callback,
        pending: &str,
    ) -> Result<Login, Error> {
        let provider = self.provider(method)?;
        let (nonce, verifier) = match (&pending.split('.').collect::<Vec<_>>()[..], &callback.state) {
            (&[begun, state, nonce, verifier], Some(given)) if begun == method && is_same(state, given) => {
                (nonce, PkceCodeVerifier::new(verifier.to_owned()))
            }
            _ => return Err(failed("it took too long, or began in another browser or at another address")),
        };
        let code = match (callback.code, callback.error.as_deref()) {
            (Some(code), None) => code,
            (_, Some("access_denied")) => return Err(failed("it was cancelled")),
            (_, error) => {
                return Err(failed(&format!("the provider said {:?}", quoted(error.unwrap_or("nothing")))));
            }
        };
        let tokens = provider.client().await?.exchange(callback_url, code, verifier).await?;
        let identity = match provider {
            Provider::GitHub(github) => github.identify(&tokens).await?,
            Provider::Oidc(oidc) => oidc.identify(&tokens, nonce).await?,
        };
        self.log_in(self.users.admit(identity)?)
    }

    /// Whose browser has this cookie.
    pub fn authenticate(&self, cookie: &str) -> Result<User, Error> {
        let sql = "SELECT owner FROM logins WHERE cookie_hash = ?1 AND expires_at > ?2";
        let owner: Option<String> = self.users.db.value(sql, params![hash(cookie), self.users.db.now()])?;
        let user = owner.map(|owner| self.users.readmit(&owner)).transpose()?.flatten();
        user.ok_or_else(|| Error::Unauthorized("you have been signed out. Sign in again".into()))
    }

    pub fn sign_out(&self, cookie: &str) -> Result<(), Error> {
        self.users.db.execute("DELETE FROM logins WHERE cookie_hash = ?1", [hash(cookie)]).map(drop)
    }

    fn log_in(&self, user: User) -> Result<Login, Error> {
        let (db, cookie) = (&self.users.db, secret());
        db.execute("DELETE FROM logins WHERE expires_at <= ?1", [db.now()])?;
        let sql = "INSERT INTO logins (cookie_hash, owner, expires_at) VALUES (?1, ?2, ?3)";
        db.execute(sql, params![hash(&cookie), user.owner, db.now() + self.seconds])?;
        Ok(Login { user, cookie, seconds: self.seconds })
    }

    fn provider(&self, method: &str) -> Result<Provider<'_>, Error> {
        let provider = match method {
            "github" => self.github.as_ref().map(Provider::GitHub),
            "oidc" => self.oidc.as_ref().map(Provider::Oidc),
            _ => None,
        };
        provider.ok_or_else(|| Error::NotFound("this server has no such way to sign in".into()))
    }
}

impl Provider<'_> {
    async fn client(&self) -> Result<&Client, Error> {
        match self {
            Self::GitHub(github) => Ok(&github.client),
            Self::Oidc(oidc) => oidc.client().await,
        }
    }
}

/// 256 random bits, in letters that a URL and a cookie both take.
fn secret() -> String {
    CsrfToken::new_random_len(32).into_secret()
}

fn hash(cookie: &str) -> Vec<u8> {
    digest(&SHA256, cookie.as_bytes()).as_ref().to_vec()
}

fn failed(why: &str) -> Error {
    Error::Unauthorized(format!("the sign-in did not finish: {why}. Try again"))
}
