//! Estimating and bounding how much of the context window a text takes.

use std::borrow::Cow;

use lair_protocol::{Context, Message};
use serde_json::Value;

/// Prose takes about four bytes a token and code nearer three. Guessing high only compacts a little early.
pub const BYTES_PER_TOKEN: u64 = 3;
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
    TOKENS_PER_MESSAGE + bytes as u64 / BYTES_PER_TOKEN + images as u64 * TOKENS_PER_IMAGE
}

pub fn total_tokens(messages: &[Message]) -> u64 {
    messages.iter().map(tokens).sum()
}

/// What the prompt and the tools take in every request.
pub fn fixed_tokens(context: &Context) -> u64 {
    let tools = context.tools.iter().map(|tool| tool.description.len() + bytes_of(&tool.parameters));
    (context.system.len() + tools.sum::<usize>()) as u64 / BYTES_PER_TOKEN
}

fn bytes_of(value: &Value) -> usize {
    value.as_str().map_or_else(|| value.to_string().len(), str::len)
}

/// At most `limit` bytes of `text`: its two ends, and how much lay between.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    const NOTE_BYTES: usize = 48;
    if text.len() <= limit {
        return text.into();
    }
    let half = limit.saturating_sub(NOTE_BYTES) / 2;
    let head = &text[..text.floor_char_boundary(half)];
    let tail = &text[text.ceil_char_boundary(text.len() - half)..];
    format!("{head}\n[… {} bytes left out …]\n{tail}", text.len() - head.len() - tail.len()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_keeps_both_ends_within_the_limit() {
        let text = format!("start{}end", "é".repeat(500));
        for limit in 60..80 {
            let clipped = clip(&text, limit);
            assert!(
                clipped.len() <= limit && clipped.starts_with("start") && clipped.ends_with("end"),
                "{clipped}"
            );
        }
        assert_eq!(clip("short", 5), "short");
    }
}
