//! Who is calling, and from where.

mod addresses;
mod gate;
mod lease;
mod sites;

use std::sync::Arc;

use axum::{extract::FromRequestParts, http::request::Parts};
use serde::Serialize;
use utoipa::ToSchema;

pub use self::{
    addresses::Address,
    lease::{Lease, Visitor},
};
pub(crate) use self::{
    gate::{Gate, require_caller, token_of},
    sites::{Sites, require_own_site},
};
use crate::{
    app::App,
    error::{ApiError, Result},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    /// `operator`, `token:NAME` or `user:ID`. It owns what the caller makes.
    pub owner: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Operator,
    Token,
    Account,
}

/// A caller who may change the server's set-up.
pub(crate) struct Operator(pub Caller);

impl Caller {
    pub fn is_operator(&self) -> bool {
        self.role == Role::Operator
    }

    /// An operator may have one too.
    pub fn is_account(&self) -> bool {
        self.owner.starts_with("user:")
    }

    /// The one rule for everything that has an owner.
    pub fn may_reach(&self, owner: &str) -> bool {
        self.is_operator() || self.owner == owner
    }
}

impl FromRequestParts<Arc<App>> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<App>) -> Result<Self> {
        parts.extensions.get().cloned().ok_or_else(|| ApiError::unauthorized("this route needs a token"))
    }
}

impl FromRequestParts<Arc<App>> for Operator {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        match Caller::from_request_parts(parts, app).await? {
            caller if caller.is_operator() => Ok(Self(caller)),
            _ => Err(ApiError::forbidden("only the server's operator may do this")),
        }
    }
}
