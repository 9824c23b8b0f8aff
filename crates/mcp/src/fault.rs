//! What goes wrong with a server, and how the user is told.

use std::time::Duration;

use lair_config::mcp::{Launch, Transport};
use lair_protocol::text::shorten;
use rmcp::ServiceError;
use rmcp::model::ErrorCode;
use rmcp::service::ClientInitializeError;
use rmcp::transport::auth::{AuthError, WWWAuthenticateParams};
use rmcp::transport::streamable_http_client::StreamableHttpError;

use crate::oauth::has_own_key;

/// Names the server, the cause and the next step, and holds none of its secrets.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

const MAX_MESSAGE_BYTES: usize = 4_000;

#[derive(Debug)]
pub(crate) enum Fault {
    /// The server answered with an error, and is still fit for use.
    Refused {
        code: ErrorCode,
        message: String,
    },
    /// A request went without an answer, and has been cancelled.
    Silent(Duration),
    SlowToStart(Duration),
    /// With the `WWW-Authenticate` header, if there was one.
    Unauthorized(Option<String>),
    /// It does not speak the protocol's version that was tried.
    Mismatch(String),
    /// What it sent is not the protocol. Unlike `Lost`, this stays the cause if its process then ends.
    Garbled(String),
    /// The connection is of no more use. Completes "the server …".
    Lost(String),
}

impl Fault {
    pub fn ends_connection(&self) -> bool {
        !matches!(self, Self::Refused { .. } | Self::Silent(_))
    }

    /// `stderr` is the last that a stdio server printed.
    pub fn explain(&self, name: &str, launch: &Launch, stderr: &str) -> Error {
        let cause = match self {
            Self::Refused { message, .. } => format!("answered with an error: {message}"),
            Self::Silent(limit) => {
                format!(
                    "did not answer within {limit:?}, so the request was cancelled. Its `timeout_seconds` sets the limit"
                )
            }
            Self::SlowToStart(limit) => {
                format!("did not start within {limit:?}. Its `startup_timeout_seconds` sets the limit")
            }
            Self::Unauthorized(challenge) => unauthorized(name, launch, challenge.as_deref()),
            Self::Mismatch(cause) => format!("refused to begin: {cause}"),
            Self::Garbled(cause) => format!("does not speak MCP: {cause}"),
            Self::Lost(cause) => cause.clone(),
        };
        let mut text = shorten(&launch.redact(&format!("the MCP server {name} {cause}")), MAX_MESSAGE_BYTES)
            .into_owned();
        if !stderr.is_empty() && !matches!(self, Self::Refused { .. }) {
            text += ". It last printed:";
            text.extend(stderr.lines().map(|line| format!("\n  {line}")));
        }
        Error(text)
    }

    fn of_transport(error: &(dyn std::error::Error + 'static)) -> Self {
        let mut cause = error;
        loop {
            cause = match (cause.downcast_ref::<StreamableHttpError<reqwest::Error>>(), cause.source()) {
                // rmcp does not give the client's error as a source.
                (Some(StreamableHttpError::Client(error)), _) => error,
                (Some(StreamableHttpError::UnexpectedContentType(kind)), _) => {
                    let kind = kind.as_deref().unwrap_or("no content type");
                    return Self::Garbled(format!(
                        "it answered with {kind}. Check its URL, which mostly ends in /mcp"
                    ));
                }
                (_, Some(source)) => source,
                (_, None) => break,
            };
        }
        let cause = cause.to_string();
        // rmcp has no type for most statuses.
        let answer = cause.split_once("HTTP ").map(|(_, answer)| answer);
        match answer.and_then(|answer| Some((answer.get(..3)?, shorten(answer, 300)))) {
            Some(("401", _)) => Self::Unauthorized(None),
            Some(("400", answer)) => Self::Mismatch(format!("HTTP {answer}")),
            Some((status @ ("404" | "405"), _)) => Self::Lost(format!(
                "answered HTTP {status}. Check its URL: lair speaks streamable HTTP, mostly served at /mcp, and \
                 not the older transport at /sse"
            )),
            Some((_, answer)) => Self::Lost(format!("answered HTTP {answer}")),
            None => Self::Lost(format!("cannot be reached: {cause}")),
        }
    }
}

fn unauthorized(name: &str, launch: &Launch, challenge: Option<&str>) -> String {
    let Transport::Http(remote) = &launch.transport else { return "refused access".to_owned() };
    if has_own_key(remote) {
        return "refused the Authorization header of its entry. Check the key in it".to_owned();
    }
    let demand = challenge
        .zip(remote.url.parse().ok())
        .map(|(header, url)| WWWAuthenticateParams::parse(header, &url));
    // The user may paste this into a shell.
    let is_plain =
        |scope: &&str| scope.chars().all(|letter| letter.is_ascii_alphanumeric() || ":/._-".contains(letter));
    match demand.filter(WWWAuthenticateParams::is_insufficient_scope).and_then(|demand| demand.scope) {
        Some(scopes) => {
            let flags: String =
                scopes.split_whitespace().filter(is_plain).map(|scope| format!(" --scope {scope}")).collect();
            format!("needs wider access. Run `lair mcp login {name}{flags}`")
        }
        None => format!(
            "needs you to sign in. Run `lair mcp login {name}`, or give its entry a header with a key"
        ),
    }
}

impl From<ServiceError> for Fault {
    fn from(error: ServiceError) -> Self {
        match error {
            _ if error.auth_challenge().is_some() || error.is_authorization_required() => {
                Self::Unauthorized(error.auth_challenge().map(str::to_owned))
            }
            ServiceError::McpError(error) => {
                Self::Refused { code: error.code, message: error.message.into() }
            }
            ServiceError::ResponseTooLarge { max_line_length } => Self::Refused {
                code: ErrorCode::INTERNAL_ERROR,
                message: format!("its answer is larger than {} MiB", max_line_length >> 20),
            },
            ServiceError::Timeout { timeout } => Self::Silent(timeout),
            ServiceError::TransportSend(error) => Self::of_transport(&error),
            ServiceError::TransportClosed => Self::Lost("closed the connection".to_owned()),
            other => Self::Lost(format!("failed: {other}")),
        }
    }
}

impl From<ClientInitializeError> for Fault {
    fn from(error: ClientInitializeError) -> Self {
        use ClientInitializeError as E;
        match error {
            _ if error.auth_challenge().is_some() || error.is_authorization_required() => {
                Self::Unauthorized(error.auth_challenge().map(str::to_owned))
            }
            E::JsonRpcError(error) => Self::Mismatch(error.message.into()),
            E::NoCompatibleProtocolVersion { server_supported, .. } => {
                let versions: Vec<_> = server_supported.iter().map(ToString::to_string).collect();
                Self::Mismatch(format!("it speaks only version {}", versions.join(", ")))
            }
            E::TransportError { error, .. } => Self::of_transport(&error),
            E::ConnectionClosed(_) => Self::Lost("closed the connection".to_owned()),
            other => Self::Garbled(shorten(&other.to_string(), 300).into_owned()),
        }
    }
}

impl From<AuthError> for Fault {
    fn from(error: AuthError) -> Self {
        match error {
            AuthError::AuthorizationRequired => Self::Unauthorized(None),
            other => Self::Lost(format!("cannot be signed in to: {other}")),
        }
    }
}
