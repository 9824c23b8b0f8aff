//! Anthropic's Messages.
//!
//! The replay is the list of content blocks of a reply that has thinking. A call keeps only its type.

mod request;
mod stream;

pub(super) use self::{request::render, stream::Stream};
