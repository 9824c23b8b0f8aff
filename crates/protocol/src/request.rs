//! What a front end asks of a session, and what a session asks of its user.

use serde::{Deserialize, Serialize, de::IntoDeserializer};
use utoipa::ToSchema;

use crate::UserMessage;

/// Everything that a front end can ask of a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Request {
    /// Starts a turn. During one, it steers: the model reads the message before its next step. During other work,
    /// the turn starts when that ends.
    Prompt(UserMessage),
    /// Finishes a turn that was interrupted, stopped by a limit or cut off by a crash.
    Continue,
    /// Answers an open `request_opened` event. After a restart, this also resumes the turn.
    Answer { request_id: String, answer: Answer },
    /// The chat's reply to the `relay_message` that waits. If it is refused, a `notice` says why.
    RelayReply { text: String },
    /// Ends the turn now. Every call still gets a result.
    Interrupt,
    /// Summarises the history so far.
    Compact,
    /// Runs the user's own command in the sandbox. The model reads its output in the next turn.
    Shell { command: String },
    /// Goes on with another `provider/model`. During a turn, the change holds from the next one.
    SetModel { model: String },
    /// Goes on with another agent's prompt and tools, likewise.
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
    Approval {
        permissions: Vec<Permission>,
        /// What later calls get if the approval is remembered. If there are none, they get `permissions`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        grants: Vec<Permission>,
        /// The same as a sentence, to be shown beside the choices.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        covers: String,
        /// The call is running already, as a command is that has just asked for a host.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_mid_call: bool,
    },
}

impl Question {
    /// Asks for `permissions` now, and for `grants` if the answer is to be remembered.
    #[doc(hidden)]
    pub fn approval(permissions: Vec<Permission>, grants: Vec<Permission>, is_mid_call: bool) -> Self {
        let covered: Vec<_> = grants.iter().map(Permission::coverage).collect();
        let covers = format!("For the session or always, this allows {}.", covered.join(", and "));
        Self::Approval { permissions, grants, covers, is_mid_call }
    }

    /// The first permission that it asks for which widens the sandbox, and so is for a server's operator to give.
    #[doc(hidden)]
    pub fn operators_permission(&self) -> Option<&Permission> {
        use Permission::{LargeWrite, Rule, Tool, WithoutUndo};
        let Self::Approval { permissions, .. } = self else { return None };
        permissions.iter().find(|it| !matches!(it, Tool(_) | Rule(_) | LargeWrite | WithoutUndo))
    }

    /// Whether it is an approval for a call that has begun.
    pub fn is_mid_call(&self) -> bool {
        matches!(self, Self::Approval { is_mid_call: true, .. })
    }
}

/// What happens when a call needs an approval that nobody has given yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Approve {
    Ask,
    All,
    None,
}

impl std::str::FromStr for Approve {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(text.into_deserializer())
    }
}

/// One thing that a user can approve, and have remembered.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Permission {
    /// Use the host's network, still in the sandbox.
    Network,
    /// Reach this host, as in `example.com` or `localhost:5432`.
    Host(String),
    /// Reach these hosts, which are the package registries that the user's tools are set to.
    Registries(Vec<String>),
    /// Change files in this further folder. It is only ever granted, never needed.
    Folder(String),
    /// Write to the repository's `.git`, still in the sandbox.
    GitWrite,
    /// Change files that are too large for undo to save, which are otherwise read-only.
    LargeWrite,
    /// Make changes although nothing can be saved for undo.
    WithoutUndo,
    /// Run outside the sandbox.
    Unsandboxed,
    /// Run commands that begin with these words outside the sandbox. It is only ever granted, never needed.
    UnsandboxedPrefix(String),
    /// Run exactly this shell line outside the sandbox. It is only ever granted, never needed.
    UnsandboxedLine(String),
    /// Read this file or folder, which lies outside the workspace, with a file tool.
    Read(String),
    /// Call this tool, which is marked as needing confirmation.
    Tool(String),
    /// Do what this `ask` rule of the user's matches.
    Rule(String),
}

impl Permission {
    /// Whether it opens the network, or a part of it.
    pub fn is_of_network(&self) -> bool {
        matches!(self, Self::Network | Self::Host(_) | Self::Registries(_))
    }

    /// Completes the sentence "Remembering it allows …".
    pub fn coverage(&self) -> String {
        match self {
            Self::Network => "every command to use the network".to_owned(),
            Self::Host(host) => format!("commands and web_fetch to reach {host}"),
            Self::Registries(_) => "commands and web_fetch to reach your package registries".to_owned(),
            Self::Folder(path) => format!("changes in {path}"),
            Self::GitWrite => "every command to write to .git".to_owned(),
            Self::LargeWrite => {
                "every command to change or delete files that are too large for undo".to_owned()
            }
            Self::WithoutUndo => "every change that cannot be saved for undo".to_owned(),
            Self::Unsandboxed => "every command to run outside the sandbox".to_owned(),
            Self::UnsandboxedPrefix(words) => {
                format!("commands that begin with `{words}` to run outside the sandbox")
            }
            Self::UnsandboxedLine(_) => "only this exact command to run outside the sandbox".to_owned(),
            Self::Read(path) => format!("file tools to read {path} and anything below it"),
            Self::Tool(name) => format!("{name} each time"),
            Self::Rule(rule) => format!("every call that the rule {rule} asks about"),
        }
    }

    /// Such as "This needs network access and write access to .git."
    pub fn needed(permissions: &[Self]) -> String {
        format!("This needs {}.", permissions.iter().map(Self::to_string).collect::<Vec<_>>().join(" and "))
    }
}

impl std::fmt::Display for Permission {
    /// Completes the sentence "The call needs …".
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Network => write!(formatter, "network access"),
            Self::Host(host) => write!(formatter, "access to {host}"),
            Self::Registries(hosts) => {
                write!(formatter, "access to your package registries ({})", hosts.join(", "))
            }
            Self::Folder(path) => write!(formatter, "write access to {path}"),
            Self::GitWrite => write!(formatter, "write access to .git"),
            Self::LargeWrite => write!(formatter, "write access to files that are too large for undo"),
            Self::WithoutUndo => write!(formatter, "permission to make changes that cannot be undone"),
            Self::Unsandboxed => write!(formatter, "to run outside the sandbox"),
            Self::UnsandboxedPrefix(command) | Self::UnsandboxedLine(command) => {
                write!(formatter, "to run `{command}` outside the sandbox")
            }
            Self::Read(path) => write!(formatter, "to read {path}, which is outside the workspace"),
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
