//! What a person carries to a web chat in relay mode.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A message for the chat. The reply goes into `inbox`, or into a
/// [`Request::RelayReply`](crate::Request::RelayReply).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct RelayMessage {
    /// Counts from 1 within a session. Not even an undo makes a number come again.
    pub number: u32,
    /// To be sent in this order. The chat answers after the last.
    pub parts: Vec<RelayPart>,
    /// Whether a chat that has seen nothing of the session can go on from it.
    pub stands_alone: bool,
    /// The files that the user asked to have shown in it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    pub inbox: String,
    pub outbox: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RelayPart {
    /// The name of the file in the outbox that holds `text`.
    pub file: String,
    pub text: String,
}
