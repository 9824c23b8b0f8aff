//! A session as a document.

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::Path,
    time::SystemTime,
};

use lair_protocol::{Author, Ending, Event, Record, ToolCall, ToolResult};
use lair_runtime::SessionInfo;
use serde_json::{Value, json};

use crate::{outcome::Failure, terminal};

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The conversation as it stands, for people
    #[value(alias = "md")]
    Markdown,
    /// Every stored event, undone ones too
    Json,
}

impl Format {
    pub fn for_file(path: Option<&Path>) -> Self {
        if path.and_then(Path::extension).is_some_and(|ending| ending == "json") {
            Self::Json
        } else {
            Self::Markdown
        }
    }
}

/// The events that undo has not taken back.
pub fn in_force(records: &[Record]) -> impl DoubleEndedIterator<Item = &Event> {
    records
        .iter()
        .zip(lair_runtime::in_force(records))
        .filter_map(|(record, kept)| kept.then_some(&record.event))
}

pub fn summary(session: &SessionInfo) -> Value {
    let time = |time: SystemTime| jiff::Timestamp::try_from(time).map(|time| time.to_string()).ok();
    json!({
        "id": session.id,
        "title": session.title,
        "workspace": session.workspace.to_string_lossy(),
        "created_at": time(session.created_at),
        "updated_at": time(session.updated_at),
    })
}

pub fn export(session: &SessionInfo, records: &[Record], format: Format) -> String {
    match format {
        Format::Json => {
            let mut document = summary(session);
            document["events"] = json!(records);
            terminal::json_line(&document)
        }
        Format::Markdown => markdown(session, records),
    }
}

/// Never replaces a file: the name may be a typing slip.
pub fn save(path: &Path, text: &str) -> Result<(), Failure> {
    let saved = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    saved.map_err(|error| {
        Failure::failed(match error.kind() {
            ErrorKind::AlreadyExists => format!("{} exists already. Choose another name", path.display()),
            _ => format!("cannot create {}: {error}", path.display()),
        })
    })
}

fn markdown(session: &SessionInfo, records: &[Record]) -> String {
    let started = terminal::local_time(session.created_at);
    let mut blocks =
        vec![format!("# {}", session.title), format!("Session `{}`, started {started}.", session.id)];
    // Calls are recorded together, but read best beside their results.
    let mut calls: Vec<&ToolCall> = Vec::new();
    for event in in_force(records) {
        match event {
            Event::ContextSet(context) => {
                blocks.push(format!("*Agent {} on {}*", context.agent, context.model))
            }
            Event::UserMessage(message) if message.author == Author::User => {
                blocks.extend(["## User".to_owned(), message.text.clone()]);
            }
            Event::UserMessage(message) => blocks.push(fenced("text", &message.text)),
            Event::AssistantMessage(reply) if !reply.text.trim().is_empty() => {
                blocks.extend(["## Assistant".to_owned(), reply.text.trim().to_owned()]);
            }
            Event::ToolCall(call) => calls.push(call),
            Event::ToolResult(result) => {
                blocks.extend(calls.extract_if(.., |call| call.call_id == result.call_id).map(call_block));
                blocks.push(result_block(result));
            }
            Event::CheckFinished { command, passed: true, .. } => {
                blocks.push(format!("**Check passed**\n\n{}", fenced("sh", command)));
            }
            Event::Compacted { .. } => {
                blocks.push("*From here on, the model saw a summary of the above.*".to_owned())
            }
            Event::TurnFinished { reason, text, .. } if *reason != Ending::Done => {
                blocks.push(format!("**The turn stopped**\n\n{}", fenced("text", text)));
            }
            _ => {}
        }
    }
    blocks.extend(calls.into_iter().map(call_block));
    terminal::plain(&(blocks.join("\n\n") + "\n")).into_owned()
}

fn call_block(call: &ToolCall) -> String {
    let arguments = match call.text("command") {
        Some(command) if call.arguments.len() == 1 => fenced("sh", command),
        _ => fenced("json", &format!("{:#}", Value::Object(call.arguments.clone()))),
    };
    format!("### Call: {}\n\n{arguments}", call.name.escape_default())
}

fn result_block(result: &ToolResult) -> String {
    let diff = result.diff.iter().map(|diff| format!("\n\n{}", fenced("diff", diff))).collect::<String>();
    format!(
        "{}\n\n{}{diff}",
        if result.is_error { "Error:" } else { "Result:" },
        fenced("text", &result.content)
    )
}

/// A code block whose fence is longer than any inside it.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

#[cfg(test)]
mod tests {
    #[test]
    fn output_cannot_close_its_own_fence() {
        assert_eq!(super::fenced("text", "a\n```\n<b>\n"), "````text\na\n```\n<b>\n````");
    }
}
