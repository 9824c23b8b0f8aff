//! lair's accounts: sign-in, tiers, quotas and billing.
//!
//! [`Accounts`] answers three questions for a server: who is this, may they start a chat, and may they send a
//! message. It knows nothing of HTTP routes, and keeps its tables beside the event log.

mod access;
mod billing;
mod database;
mod error;
mod http;
mod jwt;
mod metered;
mod quota;
mod sign_in;
mod tiers;
mod usage;
mod users;

use std::sync::Arc;

use jiff::Timestamp;
use lair_config::{Host, Settings};
use lair_store::Store;
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use subtle::ConstantTimeEq;
use url::Url;
use utoipa::ToSchema;

pub use billing::{Billing, PaymentState, Plan, Settlement, Transaction};
pub use error::Error;
pub use quota::{ChatSlot, Quota, Quotas};
pub use sign_in::{Callback, Login, Method, Redirect, SignIn};
pub use tiers::{Tier, Tiers};
pub use usage::{ToolUse, UsageMeter, UserUsage};
pub use users::{User, Users, folder_of, owner_of};

use crate::{database::Database, http::Http, jwt::Verifier, users::Identity};

const DAY_SECONDS: i64 = 24 * 60 * 60;

/// The time, which tests move.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// All that is known of one user.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[schema(as = AccountReport)]
pub struct Report {
    #[serde(flatten)]
    pub user: User,
    pub quota: Quota,
    pub usage: UserUsage,
}

pub struct Accounts {
    pub users: Users,
    pub quotas: Quotas,
    pub meter: UsageMeter,
    pub sign_in: SignIn,
    pub billing: Option<Billing>,
    /// The server's address as browsers know it, if the settings say.
    pub public_url: Option<Url>,
    bearer: Option<Verifier>,
    internal_key: Option<SecretString>,
}

impl Accounts {
    /// Checks the settings, and makes the tables. With no way to sign in there are no accounts, and no tables.
    pub fn open(settings: &Settings, store: &Store, host: &Host) -> Result<Option<Self>, Error> {
        Self::with_clock(settings, store, host, Arc::new(Timestamp::now))
    }

    pub fn with_clock(
        settings: &Settings,
        store: &Store,
        host: &Host,
        clock: Clock,
    ) -> Result<Option<Self>, Error> {
        let (jwt, accounts) = (&settings.server.jwt, &settings.accounts);
        let http = Http::new(host);
        let bearer = Verifier::for_bearer(jwt, &http, &clock)?;
        if bearer.is_none() && accounts.github.is_none() && accounts.oidc.is_none() {
            let expects_accounts = accounts.intasend.is_some() || !accounts.allow.is_empty();
            return if expects_accounts { Err(Error::no_accounts()) } else { Ok(None) };
        }
        let users = Users::new(Database::open(store, clock)?, accounts);
        let billing = accounts.intasend.as_ref().map(|intasend| Billing::new(intasend, &users, &http));
        Ok(Some(Self {
            quotas: Quotas::new(users.clone()),
            meter: UsageMeter::new(store.clone(), users.db.clone()),
            sign_in: SignIn::new(settings, &users, &http)?,
            billing: billing.transpose()?,
            public_url: accounts.public_url.as_deref().map(public_url).transpose()?,
            users,
            bearer,
            internal_key: accounts.internal_key.clone(),
        }))
    }

    /// The user of a bearer token, who gets an account the first time.
    pub async fn authenticate(&self, token: &str) -> Result<User, Error> {
        let verifier = self.bearer.as_ref().ok_or(Error::Unauthorized("this server takes no JWTs".into()))?;
        let claims = verifier.verify(token).await?;
        self.users.admit(Identity::from_claims(claims, "")?)
    }

    /// Blocks while it reads what is new in the user's sessions.
    pub fn report(&self, user: User) -> Result<Report, Error> {
        Ok(Report { quota: self.quotas.of(&user.owner)?, usage: self.meter.usage(&user.owner)?, user })
    }

    pub fn reports(&self) -> Result<Vec<Report>, Error> {
        self.users.list()?.into_iter().map(|user| self.report(user)).collect()
    }

    /// Whether this is `accounts.internal_key`. It is always false if that is not set.
    pub fn is_internal_key(&self, given: &str) -> bool {
        self.internal_key.as_ref().is_some_and(|key| is_same(key.expose_secret(), given))
    }
}

fn public_url(text: &str) -> Result<Url, Error> {
    let url = http::parse_url("accounts.public_url", text)?;
    if url.path() != "/" || url.query().is_some() || url.fragment().is_some() {
        return Err(Error::Settings("`accounts.public_url` must have no path: https://lair.example".into()));
    }
    Ok(url)
}

/// Compares secrets in a time that does not tell how much of a guess was right.
fn is_same(expected: &str, given: &str) -> bool {
    expected.as_bytes().ct_eq(given.as_bytes()).into()
}

/// Times are stored as seconds since 1970.
fn stored_time(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX)
}
