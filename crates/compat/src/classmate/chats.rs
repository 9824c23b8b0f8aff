//! One chat of `/chats`.

use std::{sync::Arc, time::SystemTime};

use axum::{
    extract::{FromRequestParts, State},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use lair_protocol::{Choice, SessionId};
use lair_runtime::checked_title;
use lair_server::{
    access::Caller,
    app::{self, App, blocking},
    error::{ApiError, Result},
    extract::{Json, Path},
    hub::{Handle, NewSession, SessionView, timestamp},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::chat_not_found;
use crate::ui::{Approvals, History, checked_id};

pub(super) struct Success<T>(pub T);

impl<T: Serialize> IntoResponse for Success<T> {
    fn into_response(self) -> Response {
        Json(json!({"success": true, "result": self.0})).into_response()
    }
}

/// The chat of a route's `{id}`.
pub(super) struct Named(pub Handle);

impl FromRequestParts<Arc<App>> for Named {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let Path(id) = Path::from_request_parts(parts, app).await?;
        let caller = Caller::from_request_parts(parts, app).await?;
        app.session(&caller, id).map(Self).map_err(chat_not_found)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ContextType {
    Global,
    Subject,
    Task,
    Pdf,
}

impl ContextType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Subject => "subject",
            Self::Task => "task",
            Self::Pdf => "pdf",
        }
    }
}

#[derive(Serialize)]
pub(super) struct ChatView {
    id: SessionId,
    title: Option<String>,
    last_message_at: Option<String>,
    message_count: usize,
    is_pinned: bool,
    is_archived: bool,
    context_type: String,
    context_id: Option<String>,
    created_at: String,
    /// This field is left out in lists of chats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<String>,
}

impl ChatView {
    /// It blocks.
    pub fn read(app: &App, session: SessionView) -> Result<Self> {
        let meta = app.meta(session.id)?;
        let message_count =
            History::read(app.runtime.store(), session.id, Approvals::default())?.messages.len();
        Ok(Self {
            id: session.id,
            title: Some(session.title).filter(|title| !title.is_empty()),
            last_message_at: (message_count > 0).then(|| session.updated_at.clone()),
            message_count,
            is_pinned: meta.is_pinned,
            is_archived: meta.is_archived,
            context_type: meta.context_type.unwrap_or_else(|| ContextType::Global.name().to_owned()),
            context_id: meta.context_id,
            created_at: session.created_at,
            updated_at: Some(session.updated_at.max(meta.changed_at)),
        })
    }
}

pub(super) async fn show(Named(session): Named) -> Result<Success<ChatView>> {
    blocking(move || ChatView::read(session.app(), session.view()?)).await.map(Success)
}

#[derive(Deserialize)]
pub(super) struct NewChat {
    title: Option<String>,
    context_type: Option<ContextType>,
    context_id: Option<String>,
}

pub(super) async fn create(
    State(app): app::State,
    caller: Caller,
    Json(NewChat { title, context_type, context_id }): Json<NewChat>,
) -> Result<(StatusCode, Success<ChatView>)> {
    context_id.as_deref().map(checked_id).transpose()?;
    let choice = Choice { agent: Some(lair_study::Mode::Default.agent().to_owned()), model: None };
    let session = app.create_session(&caller, NewSession { title, choice, ..NewSession::default() })?;
    let context_type = context_type.map(|it| it.name().to_owned());
    session.change_meta(|meta| (meta.context_type, meta.context_id) = (context_type, context_id))?;
    Ok((StatusCode::CREATED, show(Named(session)).await?))
}

#[derive(Deserialize)]
pub(super) struct ChatUpdate {
    title: Option<String>,
    is_pinned: Option<bool>,
    is_archived: Option<bool>,
}

pub(super) async fn update(
    Named(session): Named,
    Json(update): Json<ChatUpdate>,
) -> Result<Success<ChatView>> {
    let ChatUpdate { title, is_pinned, is_archived } = update;
    if title.is_none() && is_pinned.is_none() && is_archived.is_none() {
        return Err(ApiError::invalid("give at least one of `title`, `is_pinned` and `is_archived`"));
    }
    // Checked first, so that a refusal changes nothing.
    if title.as_deref().map(checked_title).transpose()? == Some("") {
        return Err(ApiError::invalid("the title is empty"));
    }
    session.change_meta(|meta| {
        meta.is_pinned = is_pinned.unwrap_or(meta.is_pinned);
        meta.is_archived = is_archived.unwrap_or(meta.is_archived);
    })?;
    session.update(title.as_deref(), Choice::default())?;
    show(Named(session)).await
}

pub(super) async fn bin(Named(session): Named) -> Result<Success<Value>> {
    Ok(Success(json!({"id": session.id(), "deleted_at": session.bin().await?.changed_at})))
}

/// Deletes a chat for good, also from the bin.
pub(super) async fn erase(
    State(app): app::State,
    caller: Caller,
    Path(id): Path<SessionId>,
) -> Result<Success<Value>> {
    app.session_or_binned(&caller, id).map_err(chat_not_found)?.delete().await?;
    Ok(Success(json!({"id": id, "deleted_at": timestamp(SystemTime::now())})))
}
