//! Anthropic's Messages.
//!
//! The replay is the list of content blocks of a reply that has thinking, or used a tool of the server's.
//! A call to one of lair's keeps only its type.

mod request;
mod stream;

pub(super) use self::{request::render, stream::Stream};
