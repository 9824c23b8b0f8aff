//! The messages, events and traits that lair's parts share. Nothing here does I/O.
//!
//! A front end sends [`Request`]s and reads [`Event`]s. The loop between them sees a model as a
//! [`Provider`] and everything that a model can do as a [`Tool`].

mod aliases;
#[doc(hidden)]
pub mod args;
mod describe;
mod event;
mod host;
mod id;
#[doc(hidden)]
pub mod mask;
#[doc(hidden)]
pub mod mcp;
mod message;
mod proof;
mod provider;
mod relay;
mod request;
mod state;
#[doc(hidden)]
pub mod text;
mod tool;
pub mod transcript;

pub use aliases::Aliases;
pub use describe::{Action, CallKind, Describer, Description};
pub use event::{Context, Ending, Event, Facts, NoticeLevel, Record, Stream};
pub use host::HostRule;
pub use id::{SessionId, mint_id};
pub use message::{Author, Image, Message, Reply, RunsAs, Stop, ToolCall, ToolResult, Usage, UserMessage};
pub use proof::{ChangedTest, Denied, Proof, Receipt, TestCounts, Unchecked, Verdict};
pub use provider::{
    Cleared, Clearing, ModelLimits, Progress, Prompt, Provider, ProviderError, ProviderErrorKind,
};
pub use relay::{RelayMessage, RelayPart};
pub use request::{Answer, Approve, Permission, Question, Remember, Request};
pub use state::{Activity, Choice, Mode, State, Unread, Wait};
pub use tool::{Arguments, MAX_RESULT_BYTES, Tool, ToolContext, ToolError, ToolOutput, ToolSpec};
