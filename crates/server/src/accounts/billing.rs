//! Plans, checkout, and IntaSend's webhook.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
    response::Redirect,
    routing::{get, post},
};
use lair_accounts::{Plan, Transaction};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::{
    access::{Address, Caller, Operator, token_of},
    api::Api,
    app,
    error::Result,
    extract::{Body, Json, Path, Query},
    router::Routes,
};

/// IntaSend may add a query to the address that it returns to, which would spoil a fragment.
const RETURN_PATH: &str = "/billing/return";
/// The webhook's secret is in its body, so anyone can make the server read this much before it is checked.
const MAX_WEBHOOK_BYTES: usize = 64 << 10;

pub(super) fn routes() -> Api {
    Api::new()
        .routes(routes!(get_billing))
        .routes(routes!(check_out))
        .routes(routes!(list_transactions))
        .routes(routes!(check_payments))
        .routes(routes!(cancel_order))
}

pub(super) fn public_routes() -> Routes {
    Routes::new().route("/billing/webhook", post(webhook)).route(RETURN_PATH, get(come_back))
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

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PaymentCheck {
    /// From IntaSend's receipt, for a payment that lair has not heard of at all.
    invoice_id: Option<String>,
}

/// Asks IntaSend about the caller's unpaid orders, and credits what has been paid.
#[utoipa::path(post, path = "/billing/check", responses((status = OK, body = Billing)))]
async fn check_payments(
    State(app): app::State,
    caller: Caller,
    Json(check): Json<PaymentCheck>,
) -> Result<Json<Billing>> {
    let billing = app.accounts.billing()?;
    match check.invoice_id.as_deref().map(str::trim).filter(|id| !id.is_empty()) {
        Some(id) => _ = billing.check_invoice(id, None).await?,
        None => billing.check_orders(&caller.owner).await?,
    }
    get_billing(State(app), caller).await
}

/// Withdraws an unpaid order. If money arrives for it after all, that still counts.
#[utoipa::path(delete, path = "/billing/orders/{id}", params(("id" = String, Path)), responses((status = NO_CONTENT)))]
async fn cancel_order(State(app): app::State, caller: Caller, Path(id): Path<String>) -> Result<StatusCode> {
    app.accounts.billing()?.cancel(&caller.owner, &id)?;
    Ok(StatusCode::NO_CONTENT)
}

/// What IntaSend adds to the address that it returns to.
#[derive(Deserialize)]
struct Return {
    #[serde(alias = "invoice_id")]
    tracking_id: Option<String>,
    checkout_id: Option<String>,
}

/// The user gets to the billing page whatever IntaSend says, and can check again there.
async fn come_back(
    State(app): app::State,
    from: Address,
    uri: Uri,
    headers: HeaderMap,
    Query(given): Query<Return>,
) -> Redirect {
    let checked: Result<()> = async {
        app.gate.check_rate(&from.0.to_string())?;
        let billing = app.accounts.billing()?;
        if let Some(invoice_id) = given.tracking_id {
            return Ok(billing.check_invoice(&invoice_id, given.checkout_id.as_deref()).await.map(drop)?);
        }
        let caller = app.identify(token_of(&headers, &uri).as_deref(), &headers, from).await?;
        Ok(billing.check_orders(&caller.owner).await?)
    }
    .await;
    if let Err(error) = checked {
        tracing::warn!(cause = ?error.error, "a payment was not checked on its user's return");
    }
    Redirect::to("/#/billing")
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
