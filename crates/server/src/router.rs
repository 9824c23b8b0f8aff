//! Every route, and the checks before it.

use std::sync::Arc;

use axum::{Router, http::StatusCode, middleware::from_fn_with_state, routing::get};
use serde_json::json;

use crate::{access, accounts, api, app::App, compat, error::ApiError, extract::Json, page};

pub(crate) type Routes = Router<Arc<App>>;

pub(crate) fn build(app: &Arc<App>) -> Router {
    let private = api::routes().merge(compat::routes());
    let public = Routes::new()
        .route("/health", get(|| async { Json(json!({"status": "ok"})) }))
        .merge(accounts::public_routes())
        .merge(compat::public_routes());
    private
        .route_layer(from_fn_with_state(app.clone(), access::require_caller))
        .merge(public)
        .fallback(page::asset)
        .method_not_allowed_fallback(|| async {
            let cause = "this route does not take that method. /api/v1/openapi.json describes the API";
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "METHOD_NOT_ALLOWED", cause)
        })
        .layer(from_fn_with_state(app.clone(), access::require_own_site))
        .with_state(app.clone())
}
