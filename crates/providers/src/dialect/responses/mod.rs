//! OpenAI's Responses, with nothing stored on the server.
//!
//! The replay is the list of output items as they were when done. A call keeps only its type and item id.

mod request;
mod stream;

pub(super) use self::{request::render, stream::Stream};
