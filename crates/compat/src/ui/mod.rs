//! A session as the AI SDK's UI messages, which both `/api/chat` and Classmate's socket carry.
//!
//! A user's message and all that follows it are two UI messages. A stream ends when the turn does, or when it waits
//! for the user; the stream after the answer goes on with the same message.

mod chat;
mod chunk;
mod history;
mod input;
mod labels;
mod prose;
mod reply;
mod translator;

pub(super) use self::{
    chat::Chat,
    chunk::{Approvals, Chunk},
    history::{History, Message, sequences},
    input::{Input, Part, Submission, checked_id},
    labels::{Label, Labels, Role},
    reply::Reply,
};
