//! What the loop needs from a model.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Message, Reply, SessionId, ToolSpec, Usage};

/// A model, however it is reached.
#[async_trait]
pub trait Provider: Send + Sync {
    /// `provider/model`.
    fn model(&self) -> &str;

    /// What the model can hold. The first call may ask the server; it never fails.
    async fn limits(&self) -> ModelLimits;

    /// How old results can be taken out of this history without voiding its signed reasoning.
    fn clearing(&self, history: &[Message]) -> Clearing {
        let is_signed =
            |message: &Message| matches!(message, Message::Assistant(reply) if reply.replay.is_some());
        if history.iter().any(is_signed) { Clearing::Never } else { Clearing::Stubs }
    }

    /// Whether it takes a prompt that [searches](Prompt::searches).
    fn can_search(&self) -> bool {
        false
    }

    /// Gets one whole reply, retrying as the provider sees fit. Dropping the future cancels the request.
    async fn reply(
        &self,
        prompt: Prompt<'_>,
        progress: &(dyn for<'a> Fn(Progress<'a>) + Sync),
    ) -> Result<Reply, ProviderError>;
}

/// One request to a model.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Prompt<'a> {
    /// Also the key under which a provider may cache the prompt.
    pub session: SessionId,
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    pub messages: &'a [Message],
    /// False when only text is wanted. The tools are still declared, so that the cached prefix holds.
    pub may_call_tools: bool,
    /// Once failed attempts have cost this many US dollars, no other is made.
    pub budget_usd: Option<f64>,
    /// Set only once the provider has chosen [`Clearing::ByProvider`].
    pub cleared: Option<&'a Cleared>,
    /// The provider's own web search takes the place of `tools`, and the reply's text ends with its sources.
    pub searches: bool,
}

impl<'a> Prompt<'a> {
    pub fn new(session: SessionId, system: &'a str, tools: &'a [ToolSpec], messages: &'a [Message]) -> Self {
        Self {
            session,
            system,
            tools,
            messages,
            may_call_tools: true,
            budget_usd: None,
            cleared: None,
            searches: false,
        }
    }
}

/// Who takes old results out of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clearing {
    /// The loop, which puts stubs in their place.
    Stubs,
    /// The provider, as [`Prompt::cleared`] tells it.
    ByProvider,
    Never,
}

/// The results that a provider is to leave out itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cleared {
    /// The first so many of the history…
    pub results: usize,
    /// …except those of these tools.
    pub spared_tools: Vec<String>,
}

/// What a model can hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ModelLimits {
    /// The tokens that a request and its reply may take together. Without it, only an overflow error compacts.
    pub context_window: Option<u64>,
}

/// What happens while a reply is under way.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Progress<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    /// An attempt failed and another follows, so its deltas are void. The text says why, and how long the wait is.
    Retry(&'a str),
    /// The seconds until the next attempt: once a second during a long wait, and 0 at its end.
    Countdown(u64),
    /// An attempt has failed, and yet the server has counted this much for it.
    Wasted(Usage),
    /// Something that the user should know, such as a change to a fallback model.
    Notice(&'a str),
}

/// A request that failed for good. The message names the cause and the next step, and holds no key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ProviderError {
    pub kind: ProviderErrorKind,
    pub message: String,
}

impl ProviderError {
    pub fn new(kind: ProviderErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

/// The cause of a [`ProviderError`], which decides whether to retry, compact or give up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProviderErrorKind {
    /// The key is missing, wrong or not allowed to do this.
    Auth,
    /// The account has no credit left.
    Quota,
    RateLimited,
    ContextOverflow,
    /// No connection could be made.
    Unreachable,
    /// The server failed, went silent or cut the reply short.
    Unavailable,
    /// A content filter, the provider's policy or the model itself declined.
    Refused,
    /// The server rejects this request, and would again.
    Rejected,
}

impl ProviderErrorKind {
    /// Whether the same request may succeed later.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::RateLimited | Self::Unreachable | Self::Unavailable)
    }
}
