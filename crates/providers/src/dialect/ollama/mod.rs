//! Ollama's own API, which unlike its Chat Completions can set the context window.
//!
//! The replay is `true` where the reply has thinking to send back.

mod request;
mod stream;

pub(super) use self::{
    request::{check_fits, render},
    stream::Stream,
};
