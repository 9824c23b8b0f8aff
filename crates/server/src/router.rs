//! Every route, and the checks before it.

use std::sync::Arc;

use axum::{Router, http::StatusCode, middleware::from_fn_with_state, routing::get};
use serde_json::json;

use crate::{access, accounts, api, app::App, error::ApiError, extract::Json, page};

pub type Routes = Router<Arc<App>>;

/// A set of routes, divided by who may reach them.
#[derive(Debug, Default)]
pub struct Protocols {
    /// A request reaches these only with a [`Caller`](access::Caller).
    pub private: Routes,
    /// These find out for themselves who calls.
    pub public: Routes,
}

impl Protocols {
    /// Adds the server's own routes.
    pub fn with_own(self) -> Self {
        let health = get(|| async { Json(json!({"status": "ok"})) });
        Self {
            private: self.private.merge(api::routes()),
            public: self.public.route("/health", health).merge(accounts::public_routes()),
        }
    }
}

pub(crate) fn build(app: &Arc<App>, protocols: Protocols) -> Router {
    let Protocols { private, public } = protocols.with_own();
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
