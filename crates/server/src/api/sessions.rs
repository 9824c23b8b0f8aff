//! Who calls, and their sessions.

use axum::{extract::State, http::StatusCode, response::IntoResponse};
use lair_protocol::{Choice, SessionId};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Api;
use crate::{
    access::{Caller, Role},
    app,
    error::Result,
    extract::{Json, Query},
    hub::{self, Handle, SessionView},
};

pub(super) fn routes() -> Api {
    Api::new()
        .routes(routes!(get_me))
        .routes(routes!(search_sessions))
        .routes(routes!(list_sessions, create_session))
        .routes(routes!(get_session, update_session, delete_session))
}

#[derive(Serialize, ToSchema)]
struct Me {
    owner: String,
    role: Role,
    /// lair's.
    version: &'static str,
    /// What a new session gets unless it names another.
    default_model: Option<String>,
    default_agent: String,
    max_message_bytes: usize,
    has_accounts: bool,
    has_billing: bool,
    /// The caller has a folder of their own, which lair reads only through the sandbox.
    is_confined: bool,
}

/// Who the token belongs to.
#[utoipa::path(get, path = "/me", responses((status = OK, body = Me)))]
async fn get_me(State(app): app::State, Caller { owner, role }: Caller) -> Result<Json<Me>> {
    let settings = app.root_settings()?;
    Ok(Json(Me {
        is_confined: app.workspaces.confines(&owner),
        default_model: app.model_for_tier(&owner)?.or_else(|| app.runtime.models().default_model(&settings)),
        owner,
        role,
        version: env!("CARGO_PKG_VERSION"),
        default_agent: settings.agent,
        max_message_bytes: app.limits.max_message_bytes,
        has_accounts: app.accounts.is_on(),
        has_billing: app.accounts.has_billing(),
    }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Listing {
    /// For the operator: every owner's.
    all: Option<bool>,
    /// Only those that are archived, or only those that are not.
    archived: Option<bool>,
    /// Without it, all.
    limit: Option<usize>,
    offset: Option<usize>,
}

/// The caller's sessions, the most recently used first. The header `X-Total-Count` has their number on all pages.
#[utoipa::path(get, path = "/sessions", params(Listing), responses((status = OK, body = Vec<SessionView>)))]
async fn list_sessions(
    State(app): app::State,
    caller: Caller,
    Query(wanted): Query<Listing>,
) -> Result<impl IntoResponse> {
    let listing = hub::Listing {
        owner: (wanted.all != Some(true) || !caller.is_operator()).then_some(caller.owner),
        is_archived: wanted.archived,
        limit: wanted.limit,
        offset: wanted.offset.unwrap_or(0),
        ..hub::Listing::default()
    };
    let page = app::blocking(move || app.list(&listing)).await?;
    Ok(([("x-total-count", page.total)], Json(page.sessions)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewSession {
    /// A folder under the server's root, which is created if need be.
    workspace: Option<String>,
    /// For the operator: the worktree of that folder to work in, which is made and set up if need be.
    worktree: Option<String>,
    title: Option<String>,
    agent: Option<String>,
    /// `provider/model`, a provider alone, or `relay`.
    model: Option<String>,
}

/// Makes a session. It asks no model until it has a message.
#[utoipa::path(post, path = "/sessions", responses((status = CREATED, body = SessionView)))]
async fn create_session(
    State(app): app::State,
    caller: Caller,
    Json(new): Json<NewSession>,
) -> Result<(StatusCode, Json<SessionView>)> {
    let NewSession { workspace, worktree, title, agent, model } = new;
    let mut folder = app.workspaces.resolve(&caller, workspace.as_deref())?;
    if let Some(name) = worktree {
        folder = app.worktrees(&caller, &folder).await?.enter(&name, |_| {}, &Default::default()).await?;
    }
    let new = hub::NewSession { id: None, workspace, title, choice: Choice { agent, model } };
    Ok((StatusCode::CREATED, Json(app.create_session_in(folder, &caller, new)?.view()?)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Search {
    /// In any order. A word also finds those that begin with it.
    words: String,
}

#[derive(Serialize, ToSchema)]
struct FoundSession {
    session: SessionView,
    /// A passage that has some of the words.
    excerpt: String,
}

/// Up to 50 of the caller's sessions whose messages have all the words.
#[utoipa::path(get, path = "/search", params(Search), responses((status = OK, body = Vec<FoundSession>)))]
async fn search_sessions(
    State(app): app::State,
    caller: Caller,
    Query(Search { words }): Query<Search>,
) -> Result<Json<Vec<FoundSession>>> {
    let found = app::blocking(move || app.search(&caller, &words)).await?;
    Ok(Json(found.into_iter().map(|(session, excerpt)| FoundSession { session, excerpt }).collect()))
}

/// The `{id}` that a [`Handle`] is taken from.
#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
#[expect(dead_code, reason = "it only describes the route")]
pub(super) struct Id {
    id: SessionId,
}

/// One session, or a subagent's.
#[utoipa::path(get, path = "/sessions/{id}", params(Id), responses((status = OK, body = SessionView)))]
async fn get_session(session: Handle) -> Result<Json<SessionView>> {
    session.view().map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SessionUpdate {
    title: Option<String>,
    agent: Option<String>,
    model: Option<String>,
    is_archived: Option<bool>,
}

/// Renames or archives a session, or chooses the agent or model of its next turn.
#[utoipa::path(patch, path = "/sessions/{id}", params(Id), responses((status = OK, body = SessionView)))]
async fn update_session(session: Handle, Json(update): Json<SessionUpdate>) -> Result<Json<SessionView>> {
    let SessionUpdate { title, agent, model, is_archived } = update;
    session.update(title.as_deref(), Choice { agent, model })?;
    is_archived.map(|wanted| session.change_meta(|meta| meta.is_archived = wanted)).transpose()?;
    session.view().map(Json)
}

/// Ends its turn, and deletes its log. The workspace stays.
#[utoipa::path(delete, path = "/sessions/{id}", params(Id), responses((status = NO_CONTENT)))]
async fn delete_session(session: Handle) -> Result<StatusCode> {
    session.delete().await.map(|()| StatusCode::NO_CONTENT)
}
