//! Profiles, and the tier that each has.

use std::sync::Arc;

use jiff::Timestamp;
use lair_config::sections::AccountSettings;
use parking_lot::RwLock;
use rusqlite::{Connection, Row, params};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    DAY_SECONDS, Error, Tier, Tiers,
    access::{Access, names},
    database::Database,
    http::quoted,
    jwt::Claims,
    stored_time,
};

/// `last_seen_at` is updated only this often, which spares most requests a write.
const SEEN_SECONDS: i64 = 5 * 60;
/// OpenID Connect's limit for `sub`.
const MAX_ID_BYTES: usize = 255;
const MAX_DAYS: u32 = 36_500;
pub(crate) const GITHUB_PREFIX: &str = "github:";
pub(crate) const OIDC_PREFIX: &str = "oidc:";

/// The owner's name for the user with this id. Its prefix keeps any id from passing for the operator or a settings
/// token.
pub fn owner_of(id: &str) -> String {
    format!("user:{id}")
}

/// The name of the folder that holds an owner's workspaces. Their own name comes from an issuer, and may hold anything.
pub fn folder_of(owner: &str) -> String {
    blake3::hash(owner.as_bytes()).to_hex()[..24].to_owned()
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct User {
    /// `user:ID`.
    pub owner: String,
    pub name: Option<String>,
    pub email: Option<String>,
    pub github_login: Option<String>,
    pub is_operator: bool,
    pub tier: String,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub tier_expires_at: Option<Timestamp>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub last_seen_at: Timestamp,
}

/// What an issuer says of a person.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Identity {
    pub owner: String,
    pub name: Option<String>,
    pub email: Option<String>,
    pub is_email_verified: bool,
    pub github_login: Option<String>,
}

impl Identity {
    /// `prefix` keeps this issuer's ids apart from another's.
    pub fn from_claims(claims: Claims, prefix: &str) -> Result<Self, Error> {
        let sub = claims.text("sub").unwrap_or_default();
        let is_reserved =
            prefix.is_empty() && [GITHUB_PREFIX, OIDC_PREFIX].iter().any(|own| sub.starts_with(own));
        if sub.is_empty() || sub.len() > MAX_ID_BYTES || sub.contains(char::is_control) || is_reserved {
            let rule =
                format!("1 to {MAX_ID_BYTES} bytes that do not start with {GITHUB_PREFIX} or {OIDC_PREFIX}");
            return Err(Error::Unauthorized(format!("the token's `sub` must be {rule}")));
        }
        Ok(Self {
            owner: owner_of(&format!("{prefix}{sub}")),
            name: claims.name().map(quoted),
            email: claims.text("email").filter(|email| email.len() <= MAX_ID_BYTES).map(str::to_owned),
            is_email_verified: claims.is_email_verified(),
            github_login: None,
        })
    }

    /// Fills the missing fields from the known profile, since a short token says less than the sign-in before it did.
    pub fn over(self, known: &Self) -> Self {
        let (email, is_email_verified) = match self.email {
            Some(email) => (Some(email), self.is_email_verified),
            None => (known.email.clone(), known.is_email_verified),
        };
        Self { name: self.name.or_else(|| known.name.clone()), email, is_email_verified, ..self }
    }

    /// Names the person in a way that they recognise, and that the operator could put in the allow list.
    fn shown(&self) -> String {
        match (&self.github_login, &self.email) {
            (Some(login), _) => format!("@{login}"),
            (None, Some(email)) if self.is_email_verified => email.clone(),
            _ => self.owner.clone(),
        }
    }
}

struct Stored {
    identity: Identity,
    created_at: i64,
    last_seen_at: i64,
}

#[derive(Clone)]
pub struct Users {
    pub tiers: Arc<Tiers>,
    pub(crate) db: Database,
    access: Arc<RwLock<Access>>,
}

impl Users {
    pub(crate) fn new(db: Database, settings: &AccountSettings) -> Self {
        Self { db, tiers: Arc::new(Tiers::new(settings)), access: Arc::new(Access::new(settings).into()) }
    }

    /// Takes the lists of allowed people and operators from newer settings.
    pub fn follow(&self, settings: &AccountSettings) {
        self.access.write().follow(settings);
    }

    pub fn get(&self, owner: &str) -> Result<Option<User>, Error> {
        self.stored(owner)?.map(|stored| self.user(stored)).transpose()
    }

    /// Oldest first.
    pub fn list(&self) -> Result<Vec<User>, Error> {
        self.all()?.into_iter().map(|stored| self.user(stored)).collect()
    }

    /// The one user with this id, owner, verified address or `@login`.
    pub fn find(&self, who: &str) -> Result<User, Error> {
        let mut found = self.all()?;
        found.retain(|stored| names(who.trim(), &stored.identity));
        match found.pop() {
            Some(stored) if found.is_empty() => self.user(stored),
            Some(_) => {
                Err(Error::Invalid(format!("several users match {who:?}. Give an id from `lair users list`")))
            }
            None => Err(Error::NotFound(format!(
                "no user matches {who:?}. `lair users list` shows the id of everyone who has signed in"
            ))),
        }
    }

    /// Replaces whatever the user had, paid time included. Without `days`, it does not expire.
    pub fn set_tier(&self, who: &str, tier: &str, days: Option<u32>) -> Result<User, Error> {
        let (tier, owner) = (self.tiers.get(tier)?, self.find(who)?.owner);
        if days.is_some_and(|days| !(1..=MAX_DAYS).contains(&days)) {
            return Err(Error::Invalid(format!(
                "the days must be from 1 to {MAX_DAYS}. Leave them out for no end"
            )));
        }
        let expires_at = days.map(|days| self.db.now() + i64::from(days) * DAY_SECONDS);
        self.db.tables.durably(|connection| {
            let transaction = connection.transaction()?;
            transaction.execute("DELETE FROM user_tiers WHERE owner = ?1", [&owner])?;
            if tier != self.tiers.free() {
                let sql = "INSERT INTO user_tiers (owner, tier, expires_at) VALUES (?1, ?2, ?3)";
                transaction.execute(sql, params![owner, tier.name, expires_at])?;
            }
            transaction.commit()
        })?;
        self.find(&owner)
    }

    /// Lets in someone whom an issuer has vouched for, if the allow list does, and keeps their profile current.
    pub(crate) fn admit(&self, identity: Identity) -> Result<User, Error> {
        let known = self.stored(&identity.owner)?;
        let identity = match &known {
            Some(known) => identity.over(&known.identity),
            None => identity,
        };
        if !self.access.read().allows(&identity) {
            return Err(Error::NotAllowed(identity.shown()));
        }
        let now = self.db.now();
        let stored = match known {
            Some(known) if known.identity == identity && now < known.last_seen_at + SEEN_SECONDS => known,
            _ => self.db.tables.with(|connection| save(connection, &identity, now))?,
        };
        self.user(stored)
    }

    /// Like [`admit`](Self::admit), for someone who was vouched for earlier. The allow list may have changed.
    pub(crate) fn readmit(&self, owner: &str) -> Result<Option<User>, Error> {
        self.stored(owner)?.map(|stored| self.admit(stored.identity)).transpose()
    }

    fn stored(&self, owner: &str) -> Result<Option<Stored>, Error> {
        self.db.row("SELECT * FROM users WHERE owner = ?1", [owner], read)
    }

    fn all(&self) -> Result<Vec<Stored>, Error> {
        self.db.rows("SELECT * FROM users ORDER BY rowid", [], read)
    }

    fn user(&self, Stored { identity, created_at, last_seen_at }: Stored) -> Result<User, Error> {
        let (tier, expires_at) = self.tier_in_force(&identity.owner)?;
        Ok(User {
            is_operator: self.access.read().is_operator(&identity),
            owner: identity.owner,
            name: identity.name,
            email: identity.email,
            github_login: identity.github_login,
            tier: tier.name.clone(),
            tier_expires_at: expires_at.map(stored_time),
            created_at: stored_time(created_at),
            last_seen_at: stored_time(last_seen_at),
        })
    }

    /// Works out the owner's tier each time, so that expiry needs no background job. A tier that is no longer in the
    /// settings is skipped.
    fn tier_in_force(&self, owner: &str) -> Result<(&Tier, Option<i64>), Error> {
        let sql =
            "SELECT tier, expires_at FROM user_tiers WHERE owner = ?1 AND coalesce(expires_at > ?2, TRUE)";
        let held: Vec<(String, Option<i64>)> =
            self.db.rows(sql, params![owner, self.db.now()], |row| row.try_into())?;
        let known =
            held.iter().filter_map(|(name, expires_at)| Some((self.tiers.get(name).ok()?, *expires_at)));
        Ok(known.max_by_key(|(tier, _)| tier.generosity()).unwrap_or((self.tiers.free(), None)))
    }
}

fn save(connection: &Connection, identity: &Identity, now: i64) -> rusqlite::Result<Stored> {
    let sql =
        "INSERT INTO users (owner, name, email, is_email_verified, github_login, created_at, last_seen_at)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6)
               ON CONFLICT DO UPDATE SET name = ?2, email = ?3, is_email_verified = ?4, github_login = ?5,
                                         last_seen_at = ?6
               RETURNING *";
    let Identity { owner, name, email, is_email_verified, github_login } = identity;
    connection.query_row(sql, params![owner, name, email, is_email_verified, github_login, now], read)
}

fn read(row: &Row<'_>) -> rusqlite::Result<Stored> {
    let identity = Identity {
        owner: row.get("owner")?,
        name: row.get("name")?,
        email: row.get("email")?,
        is_email_verified: row.get("is_email_verified")?,
        github_login: row.get("github_login")?,
    };
    Ok(Stored { identity, created_at: row.get("created_at")?, last_seen_at: row.get("last_seen_at")? })
}
