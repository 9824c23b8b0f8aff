//! A session's events, transcript and export over plain HTTP.

use axum::{
    http::HeaderMap,
    response::{Response, sse},
};
use futures_util::{StreamExt, stream};
use lair_protocol::{
    Event, Record,
    transcript::{Passage, Transcript},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Api, sessions::Id};
use crate::{
    error::Result,
    extract::{Json, Query, event_stream},
    hub::{Handle, Watch},
};

const MAX_PAGE: u32 = 1000;

pub(super) fn routes() -> Api {
    Api::new()
        .routes(routes!(read_log))
        .routes(routes!(stream_events))
        .routes(routes!(get_transcript))
        .routes(routes!(export))
}

/// The conversation as typed items, without what was undone.
#[utoipa::path(get, path = "/sessions/{id}/transcript", params(Id), responses((status = OK, body = Transcript)))]
async fn get_transcript(session: Handle) -> Result<Json<Transcript>> {
    session.transcript().await.map(Json)
}

#[derive(Serialize, ToSchema)]
struct Export {
    markdown: String,
    /// The same document in parts, with its pictures, for showing it as a page.
    passages: Vec<Passage>,
}

/// The conversation as the document that `lair sessions export` writes.
#[utoipa::path(get, path = "/sessions/{id}/export", params(Id), responses((status = OK, body = Export)))]
async fn export(session: Handle) -> Result<Json<Export>> {
    let passages = session.export().await?;
    Ok(Json(Export { markdown: Passage::join(&passages), passages }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Page {
    /// The `seq` to go on from.
    after: Option<u64>,
    /// At most 1,000, which is the default.
    limit: Option<u32>,
}

/// A page of stored events.
#[utoipa::path(get, path = "/sessions/{id}/log", params(Id, Page), responses((status = OK, body = Vec<Record>)))]
async fn read_log(session: Handle, Query(page): Query<Page>) -> Result<Json<Vec<Record>>> {
    session.log(page.after.unwrap_or(0), page.limit.unwrap_or(MAX_PAGE).min(MAX_PAGE)).map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Start {
    /// The `seq` to go on from. The header `Last-Event-ID` wins over it.
    after: Option<u64>,
}

/// Server-sent events: `session_started`, the stored ones, the reply so far, and then everything as it happens.
#[utoipa::path(
    get,
    path = "/sessions/{id}/events",
    params(Id, Start),
    responses((status = OK, body = Record, content_type = "text/event-stream")),
)]
async fn stream_events(session: Handle, headers: HeaderMap, Query(start): Query<Start>) -> Result<Response> {
    let last_seen = headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse().ok());
    let watch = session.watch(last_seen.or(start.after).unwrap_or(0))?;
    let greeting = Record { event: Event::SessionStarted { session_id: session.id() }, seq: None };
    let next = |mut watch: Watch| async { Some((watch.next().await.ok()??, watch)) };
    let events = stream::iter([greeting]).chain(stream::unfold(watch, next)).map(|record| {
        let event = record.seq.map(|seq| sse::Event::default().id(seq.to_string()));
        event.unwrap_or_default().json_data(record)
    });
    Ok(event_stream(events.boxed()))
}
