//! The lists of people in the settings: who may have an account, and who is an operator.

use lair_config::sections::AccountSettings;

use crate::{owner_of, users::Identity};

pub(crate) struct Access {
    is_open: bool,
    allow: Vec<String>,
    operators: Vec<String>,
}

impl Access {
    pub fn new(settings: &AccountSettings) -> Self {
        // An issuer of JWTs is the operator's own, and has chosen its users. With GitHub, anyone can sign in.
        let has_only_jwts = settings.github.is_none() && settings.oidc.is_none();
        let is_open =
            settings.allow.iter().any(|entry| entry == "*") || settings.allow.is_empty() && has_only_jwts;
        Self { is_open, allow: settings.allow.clone(), operators: settings.operators.clone() }
    }

    pub fn follow(&mut self, settings: &AccountSettings) {
        // The ways to sign in stay until the next start, so an emptied list must not open the server.
        let may_be_open = self.is_open || !settings.allow.is_empty();
        *self = Self::new(settings);
        self.is_open &= may_be_open;
    }

    pub fn allows(&self, identity: &Identity) -> bool {
        self.is_open || self.allow.iter().any(|entry| names(entry, identity)) || self.is_operator(identity)
    }

    pub fn is_operator(&self, identity: &Identity) -> bool {
        self.operators.iter().any(|entry| names(entry, identity))
    }
}

/// The shape of an entry decides what it is compared with, so that nobody gets in by choosing a login or an
/// address that looks like someone else's id.
pub(crate) fn names(entry: &str, identity: &Identity) -> bool {
    // Anyone can claim an address that the issuer has not verified.
    let email = identity.email.as_deref().filter(|_| identity.is_email_verified);
    let is =
        |known: Option<&str>, wanted: &str| known.is_some_and(|known| known.eq_ignore_ascii_case(wanted));
    match entry.split_once('@') {
        _ if entry.starts_with(&owner_of("")) => entry == identity.owner,
        None => owner_of(entry) == identity.owner,
        Some(("", login)) => is(identity.github_login.as_deref(), login),
        Some(("*", domain)) => is(email.and_then(|email| Some(email.rsplit_once('@')?.1)), domain),
        Some(_) => is(email, entry),
    }
}
