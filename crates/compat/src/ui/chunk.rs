//! The chunks of a UI message stream. Early clients refuse a field that they do not know, so none is added.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub(crate) enum Chunk {
    /// Without an id, the client goes on with its last message.
    Start {
        #[serde(skip_serializing_if = "Option::is_none")]
        message_id: Option<String>,
    },
    StartStep,
    TextStart {
        id: String,
    },
    TextDelta {
        id: String,
        delta: String,
    },
    TextEnd {
        id: String,
    },
    ReasoningStart {
        id: String,
    },
    ReasoningDelta {
        id: String,
        delta: String,
    },
    ReasoningEnd {
        id: String,
    },
    ToolInputAvailable {
        tool_call_id: String,
        tool_name: String,
        input: Value,
    },
    ToolApprovalRequest {
        approval_id: String,
        tool_call_id: String,
    },
    ToolOutputAvailable {
        tool_call_id: String,
        output: Value,
    },
    ToolOutputError {
        tool_call_id: String,
        error_text: String,
    },
    ToolOutputDenied {
        tool_call_id: String,
    },
    /// Being `transient`, the `data-` chunks reach a client's `onData` and stay out of its messages.
    DataToolOutput {
        data: Value,
        transient: bool,
    },
    DataPermissions {
        data: Value,
        transient: bool,
    },
    DataRetry {
        data: Value,
        transient: bool,
    },
    FinishStep,
    Finish {
        finish_reason: &'static str,
    },
    Error {
        error_text: String,
    },
    Abort,
}

/// How a client is asked to approve a call. It may answer in either form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Approvals {
    /// By a `tool-approval-request`.
    #[default]
    Request,
    /// By leaving the call without an output, for a client that knows which tools need confirming.
    Output,
}
