//! Profiles and usage: one's own, and for the operator everyone's.

use axum::extract::State;
use lair_accounts::{Report, User};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::{
    access::{Caller, Operator},
    api::Api,
    app::{self, blocking},
    error::Result,
    extract::{Json, Path},
};

pub(super) fn routes() -> Api {
    Api::new().routes(routes!(get_account)).routes(routes!(list_users)).routes(routes!(set_tier))
}

/// The caller's profile, limits and usage.
#[utoipa::path(get, path = "/account", responses((status = OK, body = Report)))]
async fn get_account(State(app): app::State, caller: Caller) -> Result<Json<Report>> {
    blocking(move || Ok(app.accounts.get()?.report(app.accounts.user(&caller)?)?)).await.map(Json)
}

#[derive(Serialize, ToSchema)]
struct AllUsers {
    users: Vec<Report>,
    /// The names that a user's tier can be set to.
    tiers: Vec<String>,
}

/// For the operator: every account, with its token counts and tool calls.
#[utoipa::path(get, path = "/users", responses((status = OK, body = AllUsers)))]
async fn list_users(State(app): app::State, _: Operator) -> Result<Json<AllUsers>> {
    let tiers = app.accounts.get()?.users.tiers.iter().map(|tier| tier.name.clone()).collect();
    let users = blocking(move || Ok(app.accounts.get()?.reports()?)).await?;
    Ok(Json(AllUsers { users, tiers }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewTier {
    tier: String,
    /// Without it, the tier does not expire.
    days: Option<u32>,
}

/// For the operator: gives a user a tier in place of theirs, paid or not.
#[utoipa::path(put, path = "/users/{user}/tier", params(("user" = String, Path)), responses((status = OK, body = User)))]
async fn set_tier(
    State(app): app::State,
    _: Operator,
    Path(user): Path<String>,
    Json(new): Json<NewTier>,
) -> Result<Json<User>> {
    Ok(Json(app.accounts.get()?.users.set_tier(&user, &new.tier, new.days)?))
}
