//! Where accounts meet the server: who a token or cookie belongs to, and what that user may still do.

use axum::http::HeaderMap;
use lair_config::Settings;
use lair_runtime::{Error, Runtime};

use crate::{access::Caller, error::Result, router::Routes};

pub(crate) struct Accounts;

impl Accounts {
    pub fn new(_runtime: &Runtime, _settings: &Settings) -> Result<Self, Error> {
        Ok(Self)
    }

    /// For a token that is none of the server's own, or for no token.
    pub async fn authenticate(&self, _token: Option<&str>, _headers: &HeaderMap) -> Result<Option<Caller>> {
        Ok(None)
    }

    /// Whether this owner has a folder of their own, and sessions that can read nothing else.
    pub fn confines(&self, owner: &str) -> bool {
        owner.starts_with("user:")
    }

    /// Runs `create` if the caller may have one more session.
    pub fn admit_session<T>(&self, _caller: &Caller, create: impl FnOnce() -> Result<T>) -> Result<T> {
        create()
    }

    /// Counts a message that is about to be sent, on any protocol.
    pub fn admit_message(&self, _caller: &Caller) -> Result<()> {
        Ok(())
    }
}

/// The routes that need no caller.
pub(crate) fn public_routes() -> Routes {
    Routes::new()
}
