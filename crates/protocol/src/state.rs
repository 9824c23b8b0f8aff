//! What a session is doing, as every front end sees it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Event, Question, RelayMessage, ToolCall};

/// A session's state. All of it can be read from the store, so it is the same after a restart and from another process.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// Whether a process has a turn or another request under way. A session can wait without one, after a restart.
    pub is_working: bool,
    pub wait: Option<Wait>,
    /// The messages that the session has accepted and the model has not read yet, oldest first.
    pub unread: Vec<Unread>,
    /// The agent and model that were chosen for the next turn.
    pub next: Choice,
}

impl State {
    pub fn activity(&self) -> Activity {
        Activity::of(self.is_working, self.wait.is_some())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Idle,
    Running,
    /// For an answer, an approval or a web chat's reply.
    Waiting,
}

impl Activity {
    pub fn of(is_working: bool, is_waiting: bool) -> Self {
        match (is_working, is_waiting) {
            (_, true) => Self::Waiting,
            (true, false) => Self::Running,
            (false, false) => Self::Idle,
        }
    }
}

/// What a turn needs from a person before it can go on.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Wait {
    /// A question or an approval, with the fields of its `request_opened` event.
    Request { request_id: String, call_id: String, question: Question, subagent_call: Option<ToolCall> },
    /// A web chat's reply to this message.
    Relay(RelayMessage),
}

impl Wait {
    /// What a session waits for after `event`. The outer `None` means that the event does not change that.
    pub fn after(event: &Event) -> Option<Option<Self>> {
        match event {
            Event::RequestOpened { request_id, call_id, question, subagent_call } => {
                Some(Some(Self::Request {
                    request_id: request_id.clone(),
                    call_id: call_id.clone(),
                    question: question.clone(),
                    subagent_call: subagent_call.clone(),
                }))
            }
            Event::RelayMessage(message) => Some(Some(Self::Relay(message.clone()))),
            Event::RequestAnswered { .. }
            | Event::AssistantMessage(_)
            | Event::TurnStarted { resumed: false }
            | Event::TurnFinished { .. }
            | Event::Rewound { .. } => Some(None),
            _ => None,
        }
    }

    /// Whether it can still be answered once its process is gone. Neither a subagent nor a running command is resumed, so
    /// their requests cannot.
    pub fn survives_restart(&self) -> bool {
        !matches!(self, Self::Request { subagent_call, question, .. } if subagent_call.is_some() || question.is_mid_call())
    }

    pub fn request_id(&self) -> Option<&str> {
        match self {
            Self::Request { request_id, .. } => Some(request_id),
            Self::Relay(_) => None,
        }
    }
}

/// A message that waits for the model's next step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Unread {
    /// The id that its sender gave it, or else a random one.
    pub id: String,
    pub text: String,
}

/// How the user has asked a session to work, from its next turn on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Mode {
    /// It changes no file, and answers with a plan.
    pub is_planning: bool,
    /// How long the model thinks, in place of the setting `reasoning_effort`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
}

/// An agent and a model to go on with. What is `None` stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    pub agent: Option<String>,
    pub model: Option<String>,
}

impl Choice {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
