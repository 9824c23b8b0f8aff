//! The web UI's files. They hold no data, and so need no token.

use axum::{
    http::{Method, Uri, header},
    response::IntoResponse,
};

use crate::error::{ApiError, Result};

pub(crate) async fn asset(method: Method, uri: Uri) -> Result<impl IntoResponse> {
    let asset = lair_web::asset(uri.path()).filter(|_| matches!(method, Method::GET | Method::HEAD));
    let missing = || ApiError::not_found("there is no such route. /api/v1/openapi.json describes the API");
    let asset = asset.ok_or_else(missing)?;
    Ok(([(header::CONTENT_TYPE, asset.content_type), (header::CACHE_CONTROL, "no-cache")], asset.bytes))
}
