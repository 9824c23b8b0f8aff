//! A session's earlier turns: what they changed, taking them back, and forking.

use axum::http::StatusCode;
use lair_runtime::Span;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Api, sessions::Id};
use crate::{
    error::{ApiError, Result},
    extract::{Json, Query},
    hub::{Handle, SessionView},
};

pub(super) fn routes() -> Api {
    Api::new()
        .routes(routes!(list_turns))
        .routes(routes!(get_diff))
        .routes(routes!(preview_undo, undo))
        .routes(routes!(redo))
        .routes(routes!(rewind_to))
        .routes(routes!(fork))
}

#[derive(Serialize, ToSchema)]
struct Turn {
    /// From 1. Turns that were undone do not count.
    number: usize,
    /// The user's message that began it.
    message: String,
}

/// The session's turns, oldest first.
#[utoipa::path(get, path = "/sessions/{id}/turns", params(Id), responses((status = OK, body = Vec<Turn>)))]
async fn list_turns(session: Handle) -> Result<Json<Vec<Turn>>> {
    Ok(Json((1..).zip(session.turns().await?).map(|(number, message)| Turn { number, message }).collect()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Which {
    /// A turn's number, or `all` for the whole session. The default is the last turn.
    turn: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Since {
    /// For a rewind: this turn and all later ones, in place of the last.
    from: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct Diff {
    /// In git's format. Empty if no file changed.
    patch: String,
    /// What the patch cannot show.
    warnings: Vec<String>,
}

/// What a turn or the whole session changed in files, or has changed so far.
#[utoipa::path(get, path = "/sessions/{id}/diff", params(Id, Which), responses((status = OK, body = Diff)))]
async fn get_diff(session: Handle, Query(Which { turn }): Query<Which>) -> Result<Json<Diff>> {
    let span = match turn.as_deref() {
        None => Span::LastTurn,
        Some("all") => Span::Session,
        Some(number) => {
            Span::Turn(number.parse().map_err(|_| ApiError::invalid("`turn` is a number, or `all`"))?)
        }
    };
    let lair_runtime::Diff { patch, warnings, .. } = session.diff(span).await?;
    Ok(Json(Diff { patch, warnings }))
}

#[derive(Serialize, ToSchema)]
struct Rewind {
    /// The user's message that began the turn.
    message: String,
    /// A line for each path.
    changes: Vec<String>,
    /// What was left alone, and why.
    warnings: Vec<String>,
}

fn rewind(lair_runtime::Rewind { message, changes, warnings, .. }: lair_runtime::Rewind) -> Json<Rewind> {
    Json(Rewind { message, changes, warnings })
}

#[derive(Serialize, ToSchema)]
struct UndoPreview {
    /// The files that undo would change although no file tool wrote them. They changed while one of the turn's
    /// commands ran, so they may be the user's own work.
    doubtful: Vec<String>,
}

/// What to ask the user before an undo.
#[utoipa::path(get, path = "/sessions/{id}/undo", params(Id, Since), responses((status = OK, body = UndoPreview)))]
async fn preview_undo(session: Handle, Query(Since { from }): Query<Since>) -> Result<Json<UndoPreview>> {
    let session = session.load().await?;
    let doubtful = match from {
        Some(turn) => session.doubtful_files_from(turn).await?,
        None => session.doubtful_files().await?,
    };
    Ok(Json(UndoPreview { doubtful }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct UndoChoice {
    /// Those of the doubtful files that are to stay as they are.
    #[serde(default)]
    keep: Vec<String>,
}

/// Takes back the last turn: its files and its part of the conversation.
#[utoipa::path(post, path = "/sessions/{id}/undo", params(Id), responses((status = OK, body = Rewind)))]
async fn undo(session: Handle, Json(UndoChoice { keep }): Json<UndoChoice>) -> Result<Json<Rewind>> {
    Ok(rewind(session.load().await?.undo_except(keep).await?))
}

/// Brings back the turn that was undone last.
#[utoipa::path(post, path = "/sessions/{id}/redo", params(Id), responses((status = OK, body = Rewind)))]
async fn redo(session: Handle) -> Result<Json<Rewind>> {
    Ok(rewind(session.load().await?.redo().await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct RewindChoice {
    turn: usize,
    /// Whether the turns' changes to files are taken back too.
    files: bool,
    /// Those of the doubtful files that are to stay as they are.
    #[serde(default)]
    keep: Vec<String>,
}

/// Takes back a turn and all later ones.
#[utoipa::path(post, path = "/sessions/{id}/rewind", params(Id), responses((status = OK, body = Rewind)))]
async fn rewind_to(
    session: Handle,
    Json(RewindChoice { turn, files, keep }): Json<RewindChoice>,
) -> Result<Json<Rewind>> {
    let session = session.load().await?;
    Ok(rewind(if files {
        session.rewind_with_files(turn, keep).await?
    } else {
        session.rewind_conversation(turn)?
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ForkChoice {
    /// How many turns the new session keeps. The default is all.
    turns: Option<usize>,
    /// For the operator: the name of a new worktree, which gets the files as they were then.
    worktree: Option<String>,
}

/// Copies the conversation into a new session.
#[utoipa::path(post, path = "/sessions/{id}/fork", params(Id), responses((status = CREATED, body = SessionView)))]
async fn fork(
    session: Handle,
    Json(ForkChoice { turns, worktree }): Json<ForkChoice>,
) -> Result<(StatusCode, Json<SessionView>)> {
    Ok((StatusCode::CREATED, Json(session.fork(turns, worktree).await?.view()?)))
}
