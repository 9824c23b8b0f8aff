//! Estimating how much of the context window a text takes.

use lair_protocol::{Context, Message, text::estimate_tokens};
use serde_json::Value;

const TOKENS_PER_IMAGE: u64 = 1_600;
/// A message's role, ids and delimiters.
const TOKENS_PER_MESSAGE: u64 = 8;

pub fn tokens(message: &Message) -> u64 {
    let (bytes, images) = match message {
        Message::User(message) => (message.text.len(), message.images.len()),
        Message::Tool(result) => (result.content.len(), result.images.len()),
        Message::Assistant(reply) => {
            let arguments = reply.calls.iter().flat_map(|call| call.arguments.values()).map(bytes_of);
            (reply.text.len() + reply.reasoning.len() + arguments.sum::<usize>(), 0)
        }
    };
    TOKENS_PER_MESSAGE + estimate_tokens(bytes) + images as u64 * TOKENS_PER_IMAGE
}

pub fn total_tokens(messages: &[Message]) -> u64 {
    messages.iter().map(tokens).sum()
}

/// What the prompt and the tools take in every request.
pub fn fixed_tokens(context: &Context) -> u64 {
    let tools = context.tools.iter().map(|tool| tool.description.len() + bytes_of(&tool.parameters));
    estimate_tokens(context.system.len() + tools.sum::<usize>())
}

fn bytes_of(value: &Value) -> usize {
    value.as_str().map_or_else(|| value.to_string().len(), str::len)
}
