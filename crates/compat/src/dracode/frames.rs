//! The frames, in DraCode's spelling: its clients write camelCase, and read PascalCase.

use std::fmt::Display;

use lair_server::socket::Outbox;
use serde::{Deserialize, Serialize};

/// The aliases are what a .NET client sends by default.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Command {
    #[serde(alias = "Command")]
    pub command: Option<String>,
    #[serde(alias = "AgentId")]
    pub agent_id: Option<String>,
    #[serde(alias = "Data")]
    pub data: Option<String>,
    #[serde(alias = "Config")]
    pub config: Option<Config>,
    #[serde(alias = "PromptId")]
    pub prompt_id: Option<String>,
}

/// All that a client may choose. Any other field is ignored.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Config {
    #[serde(alias = "Provider")]
    pub provider: Option<String>,
    #[serde(alias = "ApiKey")]
    pub api_key: Option<String>,
    #[serde(alias = "Model")]
    pub model: Option<String>,
    #[serde(alias = "WorkingDirectory")]
    pub working_directory: Option<String>,
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    #[default]
    Success,
    Connected,
    Disconnected,
    Reset,
    Processing,
    Stream,
    Prompt,
    Completed,
    Error,
}

/// A field that does not apply is `null`.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Frame {
    status: Status,
    message: Option<String>,
    data: Option<String>,
    error: Option<String>,
    agent_id: Option<String>,
    message_type: Option<&'static str>,
    prompt_id: Option<String>,
}

impl Frame {
    pub fn new(status: Status) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn error(cause: impl Display) -> Self {
        Self { error: Some(cause.to_string()), ..Self::new(Status::Error).message(cause) }
    }

    /// A line of an agent's log.
    pub fn stream(message_type: &'static str, message: impl Display) -> Self {
        Self { message_type: Some(message_type), ..Self::new(Status::Stream).message(message) }
    }

    pub fn prompt(id: &str, question: impl Display, context: Option<String>) -> Self {
        Self { prompt_id: Some(id.to_owned()), data: context, ..Self::new(Status::Prompt).message(question) }
    }

    pub fn message(self, message: impl Display) -> Self {
        Self { message: Some(message.to_string()), ..self }
    }

    pub fn data(self, data: String) -> Self {
        Self { data: Some(data), ..self }
    }
}

/// Sends frames in an agent's name.
pub(super) struct FrameSender {
    pub outbox: Outbox,
    pub agent_id: Option<String>,
}

impl FrameSender {
    pub async fn send(&self, frame: Frame) {
        self.outbox.send(&Frame { agent_id: self.agent_id.clone(), ..frame }).await;
    }
}
