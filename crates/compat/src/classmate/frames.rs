//! The `cf_agent_*` frames.

use lair_server::error::ApiError;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::ui::{Chunk, Message};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub(super) enum ClientFrame {
    #[serde(rename = "cf_agent_use_chat_request")]
    Request {
        id: String,
        /// Read later, so that a fault in it can be reported under `id`.
        #[serde(default)]
        init: Value,
    },
    #[serde(rename = "cf_agent_chat_request_cancel")]
    Cancel { id: String },
    #[serde(rename = "cf_agent_tool_result")]
    ToolResult {
        tool_call_id: String,
        tool_name: Option<String>,
        output: Option<Value>,
        error_text: Option<String>,
        auto_continue: Option<bool>,
    },
    #[serde(rename = "cf_agent_tool_approval")]
    ToolApproval { tool_call_id: String, approved: bool, auto_continue: Option<bool> },
    #[serde(rename = "cf_agent_stream_resume_request")]
    ResumeRequest { probe_id: Option<String> },
    #[serde(rename = "cf_agent_stream_resume_ack")]
    ResumeAck { id: String },
    #[serde(rename = "cf_agent_chat_messages")]
    Messages,
    #[serde(rename = "cf_agent_chat_clear")]
    Clear,
    /// Any other frame, such as an agent's `state`, which lair does not keep.
    #[serde(other)]
    Other,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub(super) enum ServerFrame<'a> {
    #[serde(rename = "cf_agent_identity")]
    Identity { name: String, agent: &'a str },
    #[serde(rename = "cf_agent_use_chat_response")]
    Response(Response<'a>),
    #[serde(rename = "cf_agent_chat_messages")]
    Messages { messages: &'a [Message] },
    #[serde(rename = "cf_agent_chat_clear")]
    Clear,
    #[serde(rename = "cf_agent_message_updated")]
    MessageUpdated { message: &'a Message },
    #[serde(rename = "cf_agent_stream_resuming")]
    Resuming {
        id: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        probe_id: Option<String>,
    },
    #[serde(rename = "cf_agent_stream_resume_none")]
    NothingToResume {
        reason: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        probe_id: Option<String>,
    },
    /// lair's own addition, which reports a fault in a frame that has no response. Clients ignore the types that they
    /// do not know.
    #[serde(rename = "cf_agent_error")]
    Error(ApiError),
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Response<'a> {
    pub id: &'a str,
    /// A chunk as JSON text or, with `error`, plain words.
    pub body: String,
    pub done: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub error: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub continuation: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replay: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replay_complete: bool,
}

impl<'a> Response<'a> {
    /// Wraps a chunk. `None` marks the end of the stream.
    pub fn of(id: &'a str, chunk: Option<Chunk>) -> Self {
        let empty = Self { id, ..Self::default() };
        match chunk {
            Some(Chunk::Error { error_text }) => Self { body: error_text, done: true, error: true, ..empty },
            Some(chunk) => Self { body: json!(chunk).to_string(), ..empty },
            None => Self { done: true, ..empty },
        }
    }

    pub fn refusal(id: &'a str, ApiError { error, code, .. }: ApiError) -> Self {
        Self { code: Some(code), ..Self::of(id, Some(Chunk::Error { error_text: error })) }
    }
}
