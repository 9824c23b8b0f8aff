//! Messages, answers, and how a turn works.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use base64::{prelude::BASE64_STANDARD, read::DecoderReader};
use lair_protocol::{Answer, Image, Mode, Request, UserMessage};
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Api, sessions::Id};
use crate::{
    error::{ApiError, Result},
    extract::Json,
    hub::Handle,
};

pub(super) fn routes() -> Api {
    Api::new()
        .routes(routes!(send_message))
        .routes(routes!(run_skill))
        .routes(routes!(continue_turn))
        .routes(routes!(cancel_turn))
        .routes(routes!(answer_request))
        .routes(routes!(send_relay_reply))
        .routes(routes!(compact))
        .routes(routes!(get_mode, set_mode))
}

fn accepted(_: ()) -> StatusCode {
    StatusCode::ACCEPTED
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewMessage {
    /// Of the client's choosing. A message whose id the session has accepted before is ignored, so it is safe to resend.
    id: Option<String>,
    text: String,
    #[serde(default)]
    images: Vec<Image>,
}

/// Starts a turn, or steers the one that runs. The session's events tell what comes of it.
#[utoipa::path(post, path = "/sessions/{id}/messages", params(Id), responses((status = ACCEPTED)))]
async fn send_message(session: Handle, Json(message): Json<NewMessage>) -> Result<StatusCode> {
    let images = message.images.iter().map(|image| picture(&image.data)).collect::<Result<_>>()?;
    session.send(message.id, UserMessage { images, ..UserMessage::new(message.text) }).await.map(accepted)
}

/// Decodes and checks a picture. One that a provider refuses would stay in the history, and fail every later request.
pub fn picture(base64: &str) -> Result<Image> {
    let bytes = DecoderReader::new(base64.as_bytes(), &BASE64_STANDARD);
    lair_tools::read_picture("the attachment", bytes).map_err(ApiError::invalid)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SkillRun {
    name: String,
    /// Its parameters: strings, numbers or booleans.
    #[serde(default)]
    arguments: BTreeMap<String, Value>,
    /// Any other words.
    #[serde(default)]
    text: String,
}

/// Has the agent carry out a skill.
#[utoipa::path(post, path = "/sessions/{id}/skills", params(Id), responses((status = ACCEPTED)))]
async fn run_skill(session: Handle, Json(run): Json<SkillRun>) -> Result<StatusCode> {
    let given = run.arguments.into_iter().filter(|(_, value)| !value.is_null());
    let values = given.map(|(name, value)| (name, super::as_text(value))).collect();
    session.run_skill(&run.name, values, run.text).await.map(accepted)
}

/// Finishes a turn that was cancelled, stopped by a limit, or cut off by a restart.
#[utoipa::path(post, path = "/sessions/{id}/continue", params(Id), responses((status = ACCEPTED)))]
async fn continue_turn(session: Handle) -> Result<StatusCode> {
    session.request(Request::Continue).await.map(accepted)
}

/// Ends the turn, if one runs or waits.
#[utoipa::path(post, path = "/sessions/{id}/cancel", params(Id), responses((status = ACCEPTED)))]
async fn cancel_turn(session: Handle) -> Result<StatusCode> {
    session.cancel().await.map(accepted)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewAnswer {
    request_id: String,
    answer: Answer,
}

/// Answers a `request_opened` event. Only the operator approves leaving the sandbox, or anything for good.
#[utoipa::path(post, path = "/sessions/{id}/answers", params(Id), responses((status = ACCEPTED)))]
async fn answer_request(session: Handle, Json(new): Json<NewAnswer>) -> Result<StatusCode> {
    session.answer(new.request_id, new.answer).await.map(accepted)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct RelayReply {
    text: String,
}

/// Hands in a web chat's reply to a `relay_message` event. If it is refused, a `notice` says why.
#[utoipa::path(post, path = "/sessions/{id}/relay-reply", params(Id), responses((status = ACCEPTED)))]
async fn send_relay_reply(session: Handle, Json(reply): Json<RelayReply>) -> Result<StatusCode> {
    session.request(Request::RelayReply { text: reply.text }).await.map(accepted)
}

/// Summarises the history, and answers when that is done.
#[utoipa::path(post, path = "/sessions/{id}/compact", params(Id), responses((status = NO_CONTENT)))]
async fn compact(session: Handle) -> Result<StatusCode> {
    session.request(Request::Compact).await.map(|()| StatusCode::NO_CONTENT)
}

/// Whether the next turn plans or works, and the effort that was chosen for it.
#[utoipa::path(get, path = "/sessions/{id}/mode", params(Id), responses((status = OK, body = Mode)))]
async fn get_mode(session: Handle) -> Result<Json<Mode>> {
    session.mode().await.map(Json)
}

/// Chooses that, from the next turn on. A session with a read-only sandbox can only plan.
#[utoipa::path(put, path = "/sessions/{id}/mode", params(Id), responses((status = OK, body = Mode)))]
async fn set_mode(session: Handle, Json(mode): Json<Mode>) -> Result<Json<Mode>> {
    session.load().await?.set_mode(mode)?;
    session.announce();
    session.mode().await.map(Json)
}
