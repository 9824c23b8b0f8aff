//! axum's extractors and responses, with lair's limits and errors.

use std::{sync::Arc, time::Duration};

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Request, rejection::JsonRejection},
    http::{StatusCode, header, request::Parts},
    response::{
        IntoResponse, Response,
        sse::{self, KeepAlive, Sse},
    },
};
use futures_util::{StreamExt, stream::BoxStream};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    app::App,
    error::{ApiError, Result},
};

/// Once read, a value takes up to a hundred times the memory of its text.
const MAX_VALUES: usize = 50_000;
const BODY_TIMEOUT: Duration = Duration::from_secs(60);

/// A request's whole body, of up to `MAX_BYTES` and the server's limit.
pub struct Body<const MAX_BYTES: usize = { usize::MAX }>(pub Bytes);

/// As a request, an empty body reads as `{}`.
pub struct Json<T>(pub T);

pub struct Query<T>(pub T);

pub struct Path<T>(pub T);

impl<const MAX_BYTES: usize> FromRequest<Arc<App>> for Body<MAX_BYTES> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self> {
        let late = |_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "TIMEOUT", "the body took over a minute");
        let reading = read(request, app.limits.max_message_bytes.min(MAX_BYTES));
        tokio::time::timeout(BODY_TIMEOUT, reading).await.map_err(late)?.map(Self)
    }
}

/// A body that is somewhat too large is read to its end, as many clients see no answer before they have sent all.
async fn read(request: Request, limit: usize) -> Result<Bytes> {
    let declared =
        request.headers().get(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
    let (mut chunks, mut body, mut length) = (request.into_body().into_data_stream(), Vec::new(), 0);
    if declared.is_some_and(|declared: usize| declared > 2 * limit) {
        tokio::spawn(tokio::time::timeout(Duration::from_secs(2), chunks.for_each(|_| async {})));
        return Err(ApiError::too_large(limit));
    }
    while let Some(chunk) = chunks.next().await.filter(|_| length <= 2 * limit) {
        let chunk = chunk.map_err(|error| ApiError::invalid(format!("the body cannot be read: {error}")))?;
        length += chunk.len();
        if length <= limit {
            body.extend_from_slice(&chunk);
        }
    }
    if length > limit { Err(ApiError::too_large(limit)) } else { Ok(body.into()) }
}

impl<T: DeserializeOwned> FromRequest<Arc<App>> for Json<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self> {
        let Body(bytes) = <Body>::from_request(request, app).await?;
        parse(if bytes.is_empty() { b"{}" } else { &bytes }).map(Self)
    }
}

/// Reads a body or a frame, and names the field that is wrong.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    if bytes.len() > MAX_VALUES && count_values(bytes) > MAX_VALUES {
        let cause = format!("the JSON has over {MAX_VALUES} values. Send less at a time");
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "TOO_LARGE", cause));
    }
    parse_flat(bytes)
}

/// Each value but the outermost follows a comma or an opening bracket.
fn count_values(json: &[u8]) -> usize {
    let (mut bytes, mut is_in_text, mut count) = (json.iter(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_text = !is_in_text,
            b'\\' => _ = bytes.next(),
            b',' | b'[' | b'{' if !is_in_text => count += 1,
            _ => {}
        }
    }
    count
}

/// Like [`parse`], with no limit on values. It is for a type that keeps lists and objects as text, or skips them.
pub fn parse_flat<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    axum::Json::from_bytes(bytes).map(|json| json.0).map_err(invalid_json)
}

fn invalid_json(rejection: JsonRejection) -> ApiError {
    let text = rejection.body_text();
    let cause = text.split_once(": ").map_or(&*text, |(_, cause)| cause);
    // The cause may quote the input, so it is shortened.
    ApiError::invalid(format!("the JSON is not valid: {}", &cause[..cause.floor_char_boundary(500)]))
}

/// Server-sent events. The header asks nginx not to hold them back.
pub fn event_stream(events: BoxStream<'static, Result<sse::Event, axum::Error>>) -> Response {
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response()
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query.map(|query| Self(query.0)).map_err(|rejection| ApiError::invalid(rejection.body_text()))
    }
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|rejection| ApiError::invalid(rejection.body_text()))
    }
}
