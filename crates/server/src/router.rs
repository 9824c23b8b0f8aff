//! Every route, and the checks before it.

use std::{collections::BTreeSet, sync::Arc};

use axum::{Router, http::StatusCode, middleware::from_fn_with_state, routing::get};
use serde_json::json;

use crate::{access, accounts, api, app::App, compat, error::ApiError, extract::Json, page};

pub(crate) type Routes = Router<Arc<App>>;

fn private() -> Routes {
    api::routes().merge(compat::routes())
}

fn public() -> Routes {
    Routes::new()
        .route("/health", get(|| async { Json(json!({"status": "ok"})) }))
        .merge(accounts::public_routes())
        .merge(compat::public_routes())
}

/// The path of every route, for the test that tries each as a stranger. axum shows them only in `Debug`.
#[doc(hidden)]
pub fn route_paths() -> BTreeSet<String> {
    let shown = format!("{:?}", private().merge(public()));
    let is_path = |text: &&str| text.starts_with('/') && text.len() > 1 && !text.contains("__private__");
    shown.split('"').filter(is_path).map(str::to_owned).collect()
}

pub(crate) fn build(app: &Arc<App>) -> Router {
    private()
        .route_layer(from_fn_with_state(app.clone(), access::require_caller))
        .merge(public())
        .fallback(page::asset)
        .method_not_allowed_fallback(|| async {
            let cause = "this route does not take that method. /api/v1/openapi.json describes the API";
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "METHOD_NOT_ALLOWED", cause)
        })
        .layer(from_fn_with_state(app.clone(), access::require_own_site))
        .with_state(app.clone())
}
