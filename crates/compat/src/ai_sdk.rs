//! `/api/chat`, as the AI SDK's `useChat` calls it.

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, State},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use lair_protocol::SessionId;
use lair_server::{
    Routes,
    access::Caller,
    app::{self, App},
    error::{ApiError, Result},
    extract::{Json, Path},
    hub::NewSession,
};

use super::ui::{Chat, Input, Message, Reply, Submission, checked_id};

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/api/chat", post(submit))
        .route("/api/chat/{id}/stream", get(resume))
        .route("/api/chat/{id}/messages", get(list_messages))
        .route("/api/chat/{id}/cancel", post(cancel))
}

async fn submit(State(app): app::State, caller: Caller, mut body: Submission) -> Result<Reply> {
    let id = body.id.take().ok_or_else(|| ApiError::invalid("`id` is missing. It names the chat"))?;
    let (workspace, input) = (body.workspace.take(), body.read()?);
    if let Some(chat) = find(&app, &caller, &id)? {
        return chat.submit(input).await;
    }
    if matches!(input, Input::Answered(_)) {
        return Err(ApiError::not_found("there is no such chat. Begin it with a message of the user's"));
    }
    let new = NewSession { id: Some(session_id(&caller, &id)), workspace, ..NewSession::default() };
    let session = app.create_session(&caller, new).map_err(|error| match error.code {
        "EXISTS" => {
            ApiError::conflict("EXISTS", "a chat with this id was deleted, or is being made. Choose another")
        }
        _ => error,
    })?;
    let chat = Chat::new(session);
    let reply = chat.submit(input).await;
    // If the first message is refused, the chat that was made for it is deleted again.
    if reply.is_err() && chat.session.view().is_ok_and(|view| view.last_seq == 0) {
        chat.session.delete().await?;
    }
    reply
}

/// Streams the assistant's current message from its start, even if it is waiting for an answer.
async fn resume(Named(chat): Named) -> Result<Response> {
    if let Some(chat) = chat {
        let history = chat.history().await?;
        if history.asked.is_some() || chat.is_streaming(&history)? {
            return Ok(chat.replay(&history)?.into_response());
        }
    }
    Ok(StatusCode::NO_CONTENT.into_response())
}

async fn list_messages(Named(chat): Named) -> Result<Json<Vec<Message>>> {
    match chat {
        Some(chat) => chat.messages().await.map(Json),
        None => Ok(Json(Vec::new())),
    }
}

async fn cancel(Named(chat): Named) -> Result<StatusCode> {
    if let Some(chat) = chat {
        chat.session.stop().await?;
    }
    Ok(StatusCode::NO_CONTENT)
}

/// The chat of a route's `{id}`. A client makes up an id before there is any, so having none is no error.
struct Named(Option<Chat>);

impl FromRequestParts<Arc<App>> for Named {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let Path(id) = Path::<String>::from_request_parts(parts, app).await?;
        find(app, &Caller::from_request_parts(parts, app).await?, &id).map(Self)
    }
}

/// A chat's id is that of one of the caller's own sessions, or any name of their choosing.
fn find(app: &Arc<App>, caller: &Caller, id: &str) -> Result<Option<Chat>> {
    for id in checked_id(id)?.parse().into_iter().chain([session_id(caller, id)]) {
        match app.session(caller, id) {
            Ok(session) if session.view()?.owner == caller.owner => {
                return Ok(Some(Chat::new(session)));
            }
            Err(error) if error.status != StatusCode::NOT_FOUND => return Err(error),
            _ => {}
        }
    }
    Ok(None)
}

/// Derives a session's id from the owner and the name, since two owners may pick the same name.
fn session_id(caller: &Caller, name: &str) -> SessionId {
    let owner = blake3::derive_key("lair chat ids", caller.owner.as_bytes());
    let mut bytes = [0; 16];
    blake3::Hasher::new_keyed(&owner).update(name.as_bytes()).finalize_xof().fill(&mut bytes);
    let id = uuid::Builder::from_random_bytes(bytes).into_uuid();
    id.to_string().parse().expect("a UUID is a session's id")
}
