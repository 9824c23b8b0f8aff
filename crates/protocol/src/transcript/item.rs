//! The entries of a transcript.

use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Action, Answer, Description, Ending, NoticeLevel, Question, Receipt, SessionId, ToolResult, Usage,
    UserMessage,
};

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Item {
    /// From the user, from their own command, or from lair to the model.
    Message(UserMessage),
    /// A whole reply of the model. Both parts may be empty, when it only makes calls.
    Reply {
        text: String,
        reasoning: String,
    },
    Call(Box<Call>),
    Check(Check),
    /// From here on, the model has this summary in place of what came before.
    Summary {
        text: String,
    },
    /// The agent and model from here on. Only the first of a session is no change.
    Context {
        agent: String,
        model: String,
        is_change: bool,
    },
    Notice {
        level: NoticeLevel,
        text: String,
    },
    /// What is known about the turn's work. It comes just before the ending.
    Receipt(Receipt),
    /// The end of a turn. `text` is the final answer or, with any other reason than `done`, the cause.
    Ending {
        reason: Ending,
        text: String,
        usage: Usage,
        /// Whether `text` is a plan, which `/build` accepts.
        is_plan: bool,
    },
}

/// A call, with all that has happened to it.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Call {
    pub action: Action,
    pub status: CallStatus,
    /// The end of what it has printed while it runs. Its result replaces this.
    pub output: String,
    /// What the user was asked on its behalf.
    pub exchanges: Vec<Exchange>,
    pub subagent: Option<Subagent>,
    pub result: Option<ToolResult>,
}

impl Call {
    pub fn id(&self) -> &str {
        &self.action.call.call_id
    }

    pub fn description(&self) -> &Description {
        &self.action.description
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CallStatus {
    /// Behind other calls of the same reply.
    Queued,
    /// If the session is not working, a crash has cut the call off, and the next turn gives it a result.
    Running,
    /// For an answer or an approval.
    Waiting,
    Done,
    /// Its result is an error, as when a command exits with another status than 0.
    Failed,
    /// The user did not approve it.
    Denied,
}

/// A question or an approval, and its answer once there is one.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Exchange {
    pub request_id: String,
    pub question: Question,
    /// If the call is a delegation, the subagent's own call that this is about.
    pub subagent_action: Option<Action>,
    pub answer: Option<Answer>,
}

impl Exchange {
    pub fn is_denied(&self) -> bool {
        matches!(self.question, Question::Approval { .. })
            && self.answer.as_ref().is_some_and(|answer| !matches!(answer, Answer::Approve { .. }))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Subagent {
    /// The session that has its log.
    pub session_id: SessionId,
    pub agent: String,
}

/// A run of the verify command, or of a hook at the end of a turn.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Check {
    pub command: String,
    pub output: String,
    /// `None` while it runs, and if the turn ended before it did.
    pub passed: Option<bool>,
}
