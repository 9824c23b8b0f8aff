//! The session's history in the protocol's words.

use std::collections::HashMap;

use lair_protocol::text::shorten;
use lair_protocol::{Author, Message, ToolCall, ToolResult, UserMessage};

use super::section;
use crate::chat_state::Receipt;

/// How many of the earlier steps a recap lists.
const MAX_RECAP_STEPS: usize = 60;
const MAX_RECAP_LINE_BYTES: usize = 160;
const MAX_RECAP_TEXT_BYTES: usize = 1_500;

/// Each call of `messages` that has a result, with that result.
pub(super) fn outcomes(messages: &[Message]) -> impl DoubleEndedIterator<Item = (&ToolCall, &ToolResult)> {
    let calls = messages.iter().flat_map(|message| match message {
        Message::Assistant(reply) => reply.calls.as_slice(),
        _ => &[],
    });
    let calls: HashMap<_, _> = calls.map(|call| (&call.call_id, call)).collect();
    messages.iter().filter_map(move |message| match message {
        Message::Tool(result) => Some((*calls.get(&result.call_id)?, result)),
        _ => None,
    })
}

/// All that follows the reply with which `messages` begin: its results in full, and what has been said since.
pub(super) fn news(messages: &[Message]) -> Vec<String> {
    let mut results: Vec<_> = outcomes(messages)
        .map(|(call, result)| format!("{}\n{}", verdict(call, result), output(call, result)))
        .collect();
    let said_done = matches!(messages.first(), Some(Message::Assistant(reply))
        if Receipt::of(reply).is_some_and(|receipt| receipt.done.is_some()));
    if said_done && outcomes(messages).any(|(_, result)| result.is_error) {
        results.push("Your DONE did not count, because a command failed.".to_owned());
    }
    let results = (!results.is_empty()).then(|| section("results", &results.join("\n\n")));
    let said = messages.iter().filter_map(|message| match message {
        Message::User(message) => Some(section(speaker(message), &message.text)),
        _ => None,
    });
    results.into_iter().chain(said).collect()
}

/// The user's words in full, and the rest in brief.
pub(super) fn recap(messages: &[Message]) -> String {
    let calls: HashMap<_, _> = outcomes(messages).map(|(call, _)| (&call.call_id, call)).collect();
    let mut too_early = calls.len().saturating_sub(MAX_RECAP_STEPS);
    let mut lines = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        match message {
            // A summary can only stand first, and holds the user's earlier words.
            Message::User(message) if message.author == Author::User || index == 0 => {
                lines.push(format!("I wrote: {}", message.text));
            }
            Message::User(message) => {
                lines.push(format!("lair wrote: {}", shorten(message.text.trim(), MAX_RECAP_TEXT_BYTES)))
            }
            Message::Assistant(reply) if reply.text.trim().is_empty() => {}
            Message::Assistant(_)
                if too_early > 0 && !matches!(messages.get(index + 1), Some(Message::User(_))) => {}
            Message::Assistant(reply) => {
                lines.push(format!("You wrote: {}", shorten(reply.text.trim(), MAX_RECAP_TEXT_BYTES)))
            }
            Message::Tool(_) if too_early > 0 => too_early -= 1,
            Message::Tool(result) => {
                let Some(call) = calls.get(&result.call_id) else { continue };
                let answer = if call.name == "ask_user" {
                    format!(" I answered: {}", result.content)
                } else {
                    String::new()
                };
                lines.push(verdict(call, result) + &answer);
            }
        }
    }
    if calls.len() > MAX_RECAP_STEPS {
        lines.push(format!("(Only the last {MAX_RECAP_STEPS} of {} commands are listed.)", calls.len()));
    }
    lines.join("\n")
}

fn speaker(message: &UserMessage) -> &'static str {
    match message.author {
        Author::User => "my request",
        Author::Shell => "a command that I ran",
        _ => "note",
    }
}

/// Such as `--- ok: READ_FILE src/main.rs`.
fn verdict(call: &ToolCall, result: &ToolResult) -> String {
    let (command, key) = match call.name.as_str() {
        "write_file" => ("CREATE_FILE", "file_path"),
        "edit_lines" => ("EDIT_FILE", "file_path"),
        "edit_file" => ("REPLACE_TEXT", "file_path"),
        "delete_file" => ("DELETE_FILE", "file_path"),
        "read_file" => ("READ_FILE", "file_path"),
        "search_code" => ("SEARCH", "query"),
        "run_command" => ("RUN_COMMAND", "command"),
        "display_text" if call.malformed.is_some() => ("a block", ""),
        "display_text" => ("MESSAGE", ""),
        name => (name, "question"),
    };
    let object =
        shorten(call.text(key).unwrap_or_default().trim(), MAX_RECAP_LINE_BYTES).replace('\n', " ↵ ");
    let verdict = if result.is_error { "FAILED" } else { "ok" };
    format!("--- {verdict}: {command} {object}").trim_end().to_owned()
}

fn output(call: &ToolCall, result: &ToolResult) -> String {
    match &call.malformed {
        Some(fault) => format!("Not run. {fault}."),
        None => result.content.trim_end_matches('\n').to_owned(),
    }
}
