//! Classmate's protocol: `/chats`, and the sockets of Cloudflare's `agents` clients. A chat is a session.

mod agents;
mod chats;
mod frames;
mod listing;
mod sync;
mod talk;

use axum::{
    http::StatusCode,
    routing::{delete, get, post},
};
use lair_server::{Routes, error::ApiError};

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/chats", get(listing::list_chats).post(chats::create))
        .route("/chats/{id}", get(chats::show).put(chats::update).delete(chats::bin))
        .route("/chats/{id}/hard", delete(chats::erase))
        .route("/chats/{id}/messages", get(listing::list_messages))
        .route("/agents/{agent}/{id}", get(agents::open_socket).post(agents::submit))
        .route("/agents/{agent}/{id}/get-messages", get(agents::get_messages))
}

pub(super) fn public_routes() -> Routes {
    Routes::new().route("/internal/chats/sync", post(sync::import))
}

/// Replaces the error for a missing session, or another owner's, with the code that this protocol uses.
fn if_absent(status: StatusCode, code: &'static str) -> impl Fn(ApiError) -> ApiError {
    move |error| match error.status {
        StatusCode::NOT_FOUND => ApiError::new(status, code, "you have no such chat. POST /chats makes one"),
        _ => error,
    }
}

fn chat_not_found(error: ApiError) -> ApiError {
    if_absent(StatusCode::NOT_FOUND, "CHAT_NOT_FOUND")(error)
}
