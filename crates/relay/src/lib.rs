//! Relay mode: a [`Provider`](lair_protocol::Provider) whose transport is a person with a web chat.
//!
//! A request becomes a message (`compose`), which is stored as an event and written to the outbox (`folders`).
//! The reply is read into blocks (`parse`), and those into ordinary tool calls (`plan`). What the chat has been
//! told is a fold over the session's log (`chat_state`), so a process that resumes needs nothing else.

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
pub const RELAY: &str = "relay";

/// Whether this model is relay mode. After a slash, users may note which chat they use.
pub fn is_relay(model: &str) -> bool {
    model.split('/').next().is_some_and(|provider| provider.trim().eq_ignore_ascii_case(RELAY))
}

/// Whether `text` has relay mode's commands in it, and so is a chat's reply rather than the user's own words.
pub fn is_relay_reply(text: &str) -> bool {
    read_reply(text).is_ok()
}

/// The calls that a text would stand for as a reply, or why it would be refused.
pub fn read_reply(text: &str) -> Result<Vec<lair_protocol::ToolCall>, String> {
    let reply = plan::reply(text, None, &|_| None);
    reply.map(|reply| reply.calls).map_err(|refusal| refusal.to_string())
}
