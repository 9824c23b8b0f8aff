//! What happens in a session. The stored events are the session: every other view is a fold over them.

use serde::{Deserialize, Serialize};

use crate::{Answer, Question, Reply, SessionId, ToolCall, ToolResult, ToolSpec, Usage, UserMessage};

/// An event as it is published: one JSON object. Only a stored event has a `seq`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    #[serde(flatten)]
    pub event: Event,
    /// Counts from 1 within a session, without gaps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seq: Option<u64>,
}

/// Later releases add types and fields, so match with `..` and a wildcard arm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// Live: the first event that a reader gets, also on resume.
    SessionStarted {
        session_id: SessionId,
    },
    /// The agent, model, prompt and tools now in force.
    ContextSet {
        agent: String,
        model: String,
        system: String,
        tools: Vec<ToolSpec>,
    },
    /// A turn begins, or one that was cut short goes on.
    TurnStarted,
    UserMessage(UserMessage),
    /// Live.
    TextDelta {
        text: String,
    },
    /// Live.
    ReasoningDelta {
        text: String,
    },
    /// Live: the deltas since the last finished reply are void.
    ReplyDiscarded {
        reason: String,
    },
    /// A finished reply. Its calls follow, committed with it.
    AssistantMessage(Reply),
    ToolCall(ToolCall),
    /// Live. The `call_id` is empty for a check or a user's own command.
    ToolOutput {
        call_id: String,
        stream: Stream,
        text: String,
    },
    ToolResult(ToolResult),
    /// The call waits for the user, until a `request_answered` with the same id.
    RequestOpened {
        request_id: String,
        call_id: String,
        #[serde(flatten)]
        question: Question,
    },
    RequestAnswered {
        request_id: String,
        answer: Answer,
    },
    /// Live: the verify command, or a hook at the end of the turn, begins.
    CheckStarted {
        command: String,
    },
    /// After a failure, the output goes to the model as a `user_message`.
    CheckFinished {
        command: String,
        passed: bool,
        output: String,
    },
    /// `summary` replaces every message but the last `kept`. `usage` is what writing it took.
    Compacted {
        summary: String,
        kept: usize,
        usage: Usage,
    },
    /// The turn changed files: `before` and `after` name snapshots of the workspace.
    Snapshot {
        before: String,
        after: Option<String>,
    },
    /// An undo or redo: the conversation is again what it was after the event `to_seq`.
    Rewound {
        to_seq: u64,
        redo: bool,
    },
    /// Live: something that the user should know.
    Notice {
        level: NoticeLevel,
        text: String,
    },
    /// `text` is the final answer or, with any other reason than `done`, the cause.
    TurnFinished {
        reason: Ending,
        text: String,
        usage: Usage,
    },
}

/// Why a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    Done,
    Failed,
    MaxSteps,
    MaxCost,
    Loop,
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NoticeLevel {
    Info,
    Warning,
}
