//! Chat Completions.
//!
//! The replay is an object: `field` names the key that the reasoning came under, `reasoning_details` and
//! `reasoning_opaque` are OpenRouter's and Copilot's signed reasoning, and `extra_content` has Gemini's
//! signature for each call.

mod calls;
mod request;
mod stream;

pub(super) use self::{request::render, stream::Stream};

const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "reasoning", "reasoning_text"];
