//! Gemini's `streamGenerateContent`.
//!
//! The replay is the list of parts of a reply that has signatures or call ids. A call keeps only those two.

mod request;
mod stream;

pub(super) use self::{request::render, stream::Stream};
