//! `/agents/{agent}/{id}`, and the gate before it. Nothing is loaded or created for a request that it refuses.

use std::sync::Arc;

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
    response::Response,
};
use lair_protocol::SessionId;
use lair_server::{
    access::Caller,
    app::App,
    error::{ApiError, Result},
    extract::{Json, Path, Query},
    socket::Upgrade,
};
use serde::Deserialize;

use super::{if_absent, talk};
use crate::ui::{Approvals, Chat, Input, Message, Reply, Submission};

const OWN_AGENT: &str = "classmate-agent";

/// A chat that the caller may reach, and the agent that is to answer in it.
pub(super) struct Admitted {
    pub chat: Chat,
    /// The agent's name, as it is spelt in the route.
    pub name: String,
    agent: String,
    /// Whether the client's own frames are to show how it takes approvals.
    adapts: bool,
}

#[derive(Deserialize)]
struct AgentQuery {
    approvals: Option<Approvals>,
}

impl FromRequestParts<Arc<App>> for Admitted {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        const FORBIDDEN: StatusCode = StatusCode::FORBIDDEN;
        let caller = Caller::from_request_parts(parts, app).await?;
        let route = Path::<(String, SessionId)>::from_request_parts(parts, app).await;
        let Path((name, id)) = route.map_err(|_| {
            ApiError::new(FORBIDDEN, "INVALID_CHAT_ID", "a chat's id is a UUID from POST /chats")
        })?;
        let session = app.session(&caller, id).map_err(if_absent(FORBIDDEN, "CHAT_FORBIDDEN"))?;
        let agent = match name.as_str() {
            OWN_AGENT => lair_study::Mode::Default.agent().to_owned(),
            _ => session
                .agent_named(&name)
                .map_err(|error| ApiError::new(FORBIDDEN, "UNKNOWN_AGENT", error))?,
        };
        let Query(AgentQuery { approvals }) = Query::from_request_parts(parts, app).await?;
        let adapts = approvals.is_none() && name == OWN_AGENT;
        let usual = if adapts { Approvals::Output } else { Approvals::Request };
        let chat = Chat { approvals: approvals.unwrap_or(usual), session };
        Ok(Self { chat, name, agent, adapts })
    }
}

impl Admitted {
    /// Classmate's own client shows its buttons only on a call that has no output and no request. Once a client has
    /// done something that only newer ones do, it gets requests.
    pub fn note_newer_client(&mut self) {
        if self.adapts {
            self.chat.approvals = Approvals::Request;
        }
    }

    pub fn read(&self, mut submission: Submission) -> Result<Input> {
        submission.agent = Some(self.agent.clone());
        submission.read()
    }
}

pub(super) async fn open_socket(admitted: Admitted, upgrade: Upgrade) -> Response {
    upgrade.accept(|socket| talk::talk(socket, admitted))
}

/// For a client that has `useChat` and no socket.
pub(super) async fn submit(mut admitted: Admitted, submission: Submission) -> Result<Reply> {
    admitted.note_newer_client();
    admitted.chat.submit(admitted.read(submission)?).await
}

pub(super) async fn get_messages(admitted: Admitted) -> Result<Json<Vec<Message>>> {
    admitted.chat.messages().await.map(Json)
}
