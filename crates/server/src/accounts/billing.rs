//! Plans, checkout, and IntaSend's webhook.

use axum::{
    extract::State,
    http::HeaderMap,
    response::Redirect,
    routing::{get, post},
};
use lair_accounts::{Plan, Transaction};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::{
    access::{Address, Caller, Operator},
    api::Api,
    app,
    error::Result,
    extract::{Body, Json},
    router::Routes,
};

/// IntaSend may add a query to the address that it returns to, which would spoil a fragment.
const RETURN_PATH: &str = "/billing/return";
/// The webhook's secret is in its body, so anyone can make the server read this much before it is checked.
const MAX_WEBHOOK_BYTES: usize = 64 << 10;

pub(super) fn routes() -> Api {
    Api::new().routes(routes!(get_billing)).routes(routes!(check_out)).routes(routes!(list_transactions))
}

pub(super) fn public_routes() -> Routes {
    Routes::new()
        .route("/billing/webhook", post(webhook))
        .route(RETURN_PATH, get(|| async { Redirect::to("/#/billing") }))
}

#[derive(Serialize, ToSchema)]
struct Billing {
    plans: Vec<Plan>,
    transactions: Vec<Transaction>,
}

/// What is for sale, and the caller's last 500 transactions.
#[utoipa::path(get, path = "/billing", responses((status = OK, body = Billing)))]
async fn get_billing(State(app): app::State, caller: Caller) -> Result<Json<Billing>> {
    let (billing, user) = (app.accounts.billing()?, app.accounts.user(&caller)?);
    Ok(Json(Billing {
        plans: billing.plans(&user),
        transactions: billing.transactions(Some(&caller.owner))?,
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewOrder {
    tier: String,
}

#[derive(Serialize, ToSchema)]
struct Checkout {
    /// IntaSend's page for this order.
    url: String,
}

/// Orders 30 days of a tier, at the server's price. The tier changes when IntaSend confirms the payment.
#[utoipa::path(post, path = "/billing/checkout", responses((status = OK, body = Checkout)))]
async fn check_out(
    State(app): app::State,
    caller: Caller,
    headers: HeaderMap,
    Json(order): Json<NewOrder>,
) -> Result<Json<Checkout>> {
    let accounts = &app.accounts;
    let (user, return_url) = (accounts.user(&caller)?, accounts.own_url(&headers, RETURN_PATH)?);
    let url = accounts.billing()?.checkout(&user, &order.tier, &return_url).await?;
    Ok(Json(Checkout { url: url.into() }))
}

/// For the operator: the last 500 transactions of all users.
#[utoipa::path(get, path = "/billing/transactions", responses((status = OK, body = Vec<Transaction>)))]
async fn list_transactions(State(app): app::State, _: Operator) -> Result<Json<Vec<Transaction>>> {
    Ok(Json(app.accounts.billing()?.transactions(None)?))
}

async fn webhook(
    State(app): app::State,
    from: Address,
    headers: HeaderMap,
    Body(body): Body<MAX_WEBHOOK_BYTES>,
) -> Result<Json<Value>> {
    app.gate.check_rate(&from.0.to_string())?;
    let signature = headers.get("x-intasend-signature").and_then(|signature| signature.to_str().ok());
    Ok(Json(json!({"result": app.accounts.billing()?.settle(&body, signature).await?})))
}
