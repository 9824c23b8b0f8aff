//! What a front end asks of a session, and what a session asks of its user.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::UserMessage;

/// Everything that a front end can ask of a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Request {
    /// Starts a turn. During one, it steers: the model reads the message before its next step.
    Prompt(UserMessage),
    /// Finishes a turn that was interrupted, stopped by a limit or cut off by a crash.
    Continue,
    /// Answers an open `request_opened` event.
    Answer { request_id: String, answer: Answer },
    /// The chat's reply to the `relay_message` that waits. If it is refused, a `notice` says why.
    RelayReply { text: String },
    /// Ends the turn now. Every call still gets a result.
    Interrupt,
    /// Summarises the history so far.
    Compact,
    /// Runs the user's own command in the sandbox. The model reads its output in the next turn.
    Shell { command: String },
    /// Goes on with another `provider/model`.
    SetModel { model: String },
    /// Goes on with another agent's prompt and tools.
    SetAgent { agent: String },
}

/// What a session waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Question {
    /// The model asks something, and takes [`Answer::Text`].
    Question {
        question: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        context: Option<String>,
    },
    /// A recorded call needs these permissions, and takes [`Answer::Approve`].
    Approval { permissions: Vec<Permission> },
}

/// One thing that a user can approve, and have remembered.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Permission {
    /// Use the host's network, still in the sandbox.
    Network,
    /// Write to the repository's `.git`, still in the sandbox.
    GitWrite,
    /// Change files that are too large for undo to save, which are otherwise read-only.
    LargeWrite,
    /// Make changes although nothing can be saved for undo.
    WithoutUndo,
    /// Run outside the sandbox.
    Unsandboxed,
    /// Call this tool, which is marked as needing confirmation.
    Tool(String),
    /// Do what this `ask` rule of the user's matches.
    Rule(String),
}

impl std::fmt::Display for Permission {
    /// Completes the sentence "The call needs …".
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Network => write!(formatter, "network access"),
            Self::GitWrite => write!(formatter, "write access to .git"),
            Self::LargeWrite => write!(formatter, "write access to files that are too large for undo"),
            Self::WithoutUndo => write!(formatter, "permission to make changes that cannot be undone"),
            Self::Unsandboxed => write!(formatter, "to run outside the sandbox"),
            Self::Tool(name) => write!(formatter, "confirmation of {name}"),
            Self::Rule(rule) => write!(formatter, "approval under the rule {rule}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Answer {
    Text {
        text: String,
    },
    Approve {
        #[serde(default)]
        remember: Remember,
    },
    /// Refuses an approval, or declines to answer a question. The model is told the reason.
    Deny {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
}

/// How long an approval holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Remember {
    #[default]
    Once,
    Session,
    /// In every session of this workspace.
    Always,
}
