//! Where accounts meet the server: who a token or cookie belongs to, and what that user may still do.

mod billing;
mod cookies;
mod sign_in;
mod users;

use axum::http::{HeaderMap, StatusCode, header};
use lair_accounts::{Tier, User};
use lair_config::Settings;
use lair_protocol::SessionId;
use lair_runtime::{Error, Runtime};
use serde_json::json;
use url::Url;

use self::cookies::Cookie;
pub(crate) use self::sign_in::SignInOptions;
use crate::{
    access::{Caller, Role},
    api::Api,
    error::{ApiError, Result},
    router::Routes,
};

/// The server's accounts. If they are turned off, no user is recognised and no quota applies.
pub struct Accounts(Option<lair_accounts::Accounts>);

impl Accounts {
    pub fn new(runtime: &Runtime, settings: &Settings) -> Result<Self, Error> {
        let accounts = lair_accounts::Accounts::open(settings, runtime.store(), runtime.host());
        accounts.map(Self).map_err(|error| match error {
            lair_accounts::Error::Store(error) => error.into(),
            error => Error::Usage(error.to_string()),
        })
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn follow(&self, settings: &Settings) {
        self.0.iter().for_each(|accounts| accounts.users.follow(&settings.accounts));
    }

    /// The tier that binds an owner, if any does.
    pub fn tier(&self, owner: &str) -> Result<Option<&Tier>> {
        Ok(self.0.as_ref().map(|accounts| accounts.quotas.tier(owner)).transpose()?.flatten())
    }

    pub fn has_billing(&self) -> bool {
        self.billing().is_ok()
    }

    /// For a route that exists only with accounts.
    pub fn get(&self) -> Result<&lair_accounts::Accounts> {
        self.0.as_ref().ok_or_else(|| ApiError::not_found("this server has no accounts"))
    }

    pub fn public_url(&self) -> Option<&Url> {
        self.0.as_ref()?.public_url.as_ref()
    }

    /// Identifies the user of a token that is not one of the server's own, or else of a cookie. A bad token is refused
    /// even with a good cookie.
    pub async fn authenticate(&self, token: Option<&str>, headers: &HeaderMap) -> Result<Option<Caller>> {
        let Some(accounts) = &self.0 else { return Ok(None) };
        let user = match (token, self.cookie(Cookie::LOGIN).read(headers)) {
            (Some(token), _) if token.contains('.') => accounts.authenticate(token).await?,
            (None, Some(cookie)) => accounts.sign_in.authenticate(&cookie)?,
            _ => return Ok(None),
        };
        Ok(Some(Caller {
            owner: user.owner,
            role: if user.is_operator { Role::Operator } else { Role::Account },
        }))
    }

    /// Runs `create` if the caller may have one more session.
    pub fn admit_session<T>(&self, caller: &Caller, create: impl FnOnce() -> Result<T>) -> Result<T> {
        let _slot = self.0.as_ref().map(|accounts| accounts.quotas.admit_chat(&caller.owner)).transpose()?;
        create()
    }

    /// A session that is archived or in the bin is not active. It can come back only if its owner has room.
    pub fn set_active(&self, session: SessionId, is_active: bool) -> Result<()> {
        match &self.0 {
            Some(accounts) if is_active => Ok(accounts.quotas.reactivate_chat(session)?),
            Some(accounts) => Ok(accounts.quotas.deactivate_chat(session)?),
            None => Ok(()),
        }
    }

    /// Counts a message that is about to be sent, on any protocol.
    pub fn admit_message(&self, caller: &Caller) -> Result<()> {
        Ok(self.0.iter().try_for_each(|accounts| accounts.quotas.admit_message(&caller.owner))?)
    }

    /// Takes back the count of a message for which its sender got nothing.
    pub fn refund_message(&self, owner: &str) -> Result<()> {
        Ok(self.0.iter().try_for_each(|accounts| accounts.quotas.refund_message(owner))?)
    }

    /// Saves an owner's usage totals, before one of their sessions is deleted. It blocks.
    pub fn tally(&self, owner: &str) -> Result<()> {
        match &self.0 {
            Some(accounts) if accounts.users.get(owner)?.is_some() => Ok(accounts.meter.tally(owner)?),
            _ => Ok(()),
        }
    }

    fn billing(&self) -> Result<&lair_accounts::Billing> {
        self.get()?.billing.as_ref().ok_or_else(|| ApiError::not_found("this server has no billing"))
    }

    fn user(&self, caller: &Caller) -> Result<User> {
        self.get()?.users.get(&caller.owner)?.ok_or_else(|| ApiError::not_found("this token has no account"))
    }

    /// `path` on this server, for another site to send a browser back to. `Host` has been checked by now.
    fn own_url(&self, headers: &HeaderMap, path: &str) -> Result<Url> {
        let asked = || format!("http://{}", headers.get(header::HOST)?.to_str().ok()?).parse().ok();
        let mut url =
            self.public_url().cloned().or_else(asked).ok_or_else(|| ApiError::invalid("`Host` is wrong"))?;
        url.set_path(path);
        Ok(url)
    }

    fn cookie(&self, cookie: Cookie) -> Cookie {
        Cookie { is_secure: self.public_url().is_some_and(|url| url.scheme() == "https"), ..cookie }
    }
}

pub(crate) fn routes() -> Api {
    users::routes().merge(billing::routes())
}

/// The routes that need no caller.
pub(crate) fn public_routes() -> Routes {
    sign_in::routes().merge(billing::public_routes())
}

impl From<lair_accounts::Error> for ApiError {
    fn from(error: lair_accounts::Error) -> Self {
        use lair_accounts::Error::{ChatQuota, MessageQuota};

        let (status, code) = error.status_and_code();
        let mut refusal = Self::new(StatusCode::from_u16(status).unwrap_or_default(), code, &error);
        let details = match error {
            ChatQuota { tier, count, limit } => {
                json!({"current_count": count, "max_allowed": limit, "tier": tier})
            }
            MessageQuota { tier, limit, resets_at } => {
                json!({"max_allowed": limit, "tier": tier, "resets_at": resets_at})
            }
            _ => return refusal,
        };
        refusal.details.extend(details.as_object().cloned().unwrap_or_default());
        refusal
    }
}
