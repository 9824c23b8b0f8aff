//! Relay mode: a [`Provider`](lair_protocol::Provider) whose transport is a person with a web chat.
//!
//! A request becomes a message (`compose`), which is stored as an event and written to the outbox (`folders`).
//! The reply is read into blocks (`parse`), and those into ordinary tool calls (`plan`). What the chat has been
//! told is a fold over the session's log (`ledger`), so a process that resumes needs nothing else.

mod chat_state;
mod compose;
mod folders;
mod parse;
mod plan;
mod provider;
mod refusal;

pub use provider::{Options, Relay, Session};
pub use refusal::MAX_REPLY_BYTES;

/// The name that selects relay mode as a model.
pub const MODEL: &str = "relay";

/// The calls that a text would stand for as a reply, or why it would be refused.
pub fn read_reply(text: &str) -> Result<Vec<lair_protocol::ToolCall>, String> {
    let reply = plan::reply(text, None, &|_| None);
    reply.map(|reply| reply.calls).map_err(|refusal| refusal.to_string())
}
