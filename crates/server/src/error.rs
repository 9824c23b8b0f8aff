//! A refusal or a failure, as every route reports it.

use std::fmt::Display;

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use lair_runtime::Hint;
use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Clone, Debug, Serialize, ToSchema, thiserror::Error)]
#[error("{error}")]
pub struct ApiError {
    #[serde(skip)]
    pub status: StatusCode,
    /// The cause and the next step, for people.
    pub error: String,
    /// For programs, such as `NOT_FOUND`.
    pub code: &'static str,
    /// What a code says more, such as a quota's figures.
    #[serde(flatten)]
    #[schema(ignore)]
    pub details: Box<Map<String, Value>>,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &'static str, error: impl Display) -> Self {
        Self { status, error: error.to_string(), code, details: Box::default() }
    }

    pub fn invalid(error: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "VALIDATION_ERROR", error)
    }

    pub fn unauthorized(error: impl Display) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "UNAUTHORIZED", error)
    }

    pub fn forbidden(error: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, "FORBIDDEN", error)
    }

    pub fn not_found(error: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, "NOT_FOUND", error)
    }

    pub fn conflict(code: &'static str, error: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, code, error)
    }

    pub fn too_large(max_bytes: usize) -> Self {
        let error =
            format!("the message is over this server's limit of {max_bytes} bytes. Send less at a time");
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "TOO_LARGE", error)
    }

    /// The same request may well succeed in a moment.
    pub fn unavailable(code: &'static str, error: impl Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, code, error)
    }

    /// The server's own failure, which its operator must hear of too.
    pub fn internal(error: impl Display) -> Self {
        tracing::error!(cause = ?error.to_string(), "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "FAILED", error)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let hint = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "1")),
            _ if self.code == "RATE_LIMITED" => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        let mut response = (self.status, axum::Json(self)).into_response();
        response.headers_mut().extend(hint.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

impl From<lair_runtime::Error> for ApiError {
    fn from(error: lair_runtime::Error) -> Self {
        match error {
            lair_runtime::Error::Usage(_) => Self::invalid(error),
            lair_runtime::Error::NotSetUp { cause, hint } => {
                Self::invalid(format!("{cause}. {}", worded(&hint)))
            }
            lair_runtime::Error::NothingToDo(_) => Self::conflict("NOTHING_TO_DO", error),
            lair_runtime::Error::Busy => Self::conflict("BUSY", error),
            lair_runtime::Error::NotWaiting(_) => Self::conflict("NOT_WAITING", error),
            lair_runtime::Error::InUse(_) => Self::conflict("IN_USE", error),
            _ => Self::internal(error),
        }
    }
}

/// Words a hint for the server's clients, which have pages and menus but no command line.
fn worded(hint: &Hint) -> String {
    match hint {
        Hint::AddKey { .. } => "The server's operator can add one on the Providers page".to_owned(),
        Hint::NameModel { provider } => format!("Choose one, as {provider}/MODEL"),
        Hint::ChooseProvider => "A model is written PROVIDER/MODEL".to_owned(),
        _ => "Choose a model, or have the server's operator add a key on the Providers page".to_owned(),
    }
}

impl From<lair_store::Error> for ApiError {
    fn from(error: lair_store::Error) -> Self {
        match error {
            lair_store::Error::NotFound(_) => Self::not_found("there is no such session"),
            lair_store::Error::Exists(_) => Self::conflict("EXISTS", error),
            _ => lair_runtime::Error::from(error).into(),
        }
    }
}

impl From<lair_config::Error> for ApiError {
    fn from(error: lair_config::Error) -> Self {
        match error {
            lair_config::Error::Keychain(_) => Self::conflict("NO_KEYCHAIN", error),
            _ => Self::invalid(error),
        }
    }
}
