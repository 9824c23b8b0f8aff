//! lair's own API, under `/api/v1`. Its OpenAPI document, and from that the web UI's types, come from this code.

mod assessments;
mod catalog;
mod commands;
mod events;
mod history;
mod live;
mod mcp;
mod providers;
mod sessions;
mod settings;
mod study;
mod teams;
mod turns;
mod worktrees;

use std::{path::PathBuf, sync::Arc};

use axum::{extract::FromRequestParts, http::request::Parts, routing::get};
use lair_catalog::Catalog;
use lair_config::Loaded;
use serde::Deserialize;
use utoipa::{
    IntoParams, OpenApi,
    openapi::{
        Content, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};
use utoipa_axum::router::OpenApiRouter;

pub use self::turns::picture;
use crate::{
    access::Caller,
    accounts::SignInOptions,
    app::App,
    error::{ApiError, Result},
    extract::{Json, Query},
    router::Routes,
};

pub(crate) type Api = OpenApiRouter<Arc<App>>;

#[derive(OpenApi)]
#[openapi(
    info(title = "lair", version = "1", description = "Sessions of coding agents, and what they work with."),
    components(schemas(ApiError, live::ClientFrame, live::ServerFrame, SignInOptions)),
    security(("token" = [])),
)]
struct Document;

/// Which workspace a route is about.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WorkspaceQuery {
    /// From the server's root, which is the default.
    workspace: Option<String>,
}

/// The workspace that a [`WorkspaceQuery`] names, if the caller may work there.
struct Workspace {
    app: Arc<App>,
    caller: Caller,
    path: PathBuf,
}

impl FromRequestParts<Arc<App>> for Workspace {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let caller = Caller::from_request_parts(parts, app).await?;
        let Query(WorkspaceQuery { workspace }) = Query::from_request_parts(parts, app).await?;
        Ok(Self { app: app.clone(), path: app.workspaces.resolve(&caller, workspace.as_deref())?, caller })
    }
}

impl Workspace {
    fn catalog(&self) -> Result<Catalog> {
        self.app.catalog(&self.caller.owner, &self.path)
    }

    fn settings(&self) -> Result<Loaded> {
        self.app.settings(&self.caller.owner, &self.path)
    }
}

pub(crate) fn routes() -> Routes {
    let parts = [
        sessions::routes(),
        turns::routes(),
        history::routes(),
        worktrees::routes(),
        commands::routes(),
        events::routes(),
        live::routes(),
        catalog::routes(),
        providers::routes(),
        mcp::routes(),
        settings::routes(),
        teams::routes(),
        study::routes(),
        assessments::routes(),
        crate::accounts::routes(),
    ];
    let api = parts.into_iter().fold(Api::new(), Api::merge);
    let (routes, mut document) =
        Api::with_openapi(Document::openapi()).nest("/api/v1", api).split_for_parts();
    complete(&mut document);
    let document = Arc::new(document);
    routes.route("/api/v1/openapi.json", get(|| async { Json(document) }))
}

/// Adds what holds for every operation.
fn complete(document: &mut utoipa::openapi::OpenApi) {
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", token);
    let error = Content::new(Some(Ref::from_schema_name("ApiError")));
    let error = ResponseBuilder::new()
        .description("A refusal or a failure")
        .content("application/json", error)
        .build();
    for path in document.paths.paths.values_mut() {
        let methods = [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete];
        for operation in methods.into_iter().flatten() {
            operation.responses.responses.insert("default".to_owned(), error.clone().into());
        }
    }
}

/// A value as it would be typed on the command line.
fn as_text(value: serde_json::Value) -> String {
    match value {
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    }
}
