//! From a response's bytes to JSON events, however the bytes are cut.
//!
//! Each line says what it is, so one reader serves server-sent events, NDJSON, a plain JSON document, and
//! the bare error that some servers put in the middle of a stream. `Content-Type` is too often wrong to help.

use lair_protocol::ProviderErrorKind;
use serde_json::{Value, json};

use crate::failure::Failure;

/// The most that one line or event may hold.
const MAX_EVENT_BYTES: usize = 16 << 20;
const MAX_STRAY_BYTES: usize = 4096;

#[derive(Debug, PartialEq)]
pub(crate) enum Frame {
    Event(Value),
    /// `data: [DONE]`.
    Done,
}

type Emit<'a> = &'a mut dyn FnMut(Frame) -> Result<(), Failure>;

#[derive(Default)]
pub(crate) struct Framer {
    /// The start of a line whose end has not arrived.
    line: Vec<u8>,
    after_carriage_return: bool,
    /// The lines so far of JSON that takes several.
    pending: String,
    /// Whether `pending` is a bare document, which only the end of the body ends.
    bare: bool,
    /// Whether the event under way is named `error`.
    is_error: bool,
    /// The first lines that were no part of any event.
    stray: String,
}

impl Framer {
    pub fn feed(&mut self, mut bytes: &[u8], emit: Emit<'_>) -> Result<(), Failure> {
        while !bytes.is_empty() {
            if std::mem::take(&mut self.after_carriage_return) {
                bytes = bytes.strip_prefix(b"\n").unwrap_or(bytes);
            }
            let (part, rest) = bytes.split_at(memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len()));
            if self.line.len() + self.pending.len() + part.len() > MAX_EVENT_BYTES {
                return Err(Failure::too_large("event", MAX_EVENT_BYTES));
            }
            self.line.extend_from_slice(part);
            let Some((&ending, rest)) = rest.split_first() else { break };
            self.after_carriage_return = ending == b'\r';
            self.end_line(emit)?;
            bytes = rest;
        }
        Ok(())
    }

    /// Reads what the end of the body completes.
    pub fn finish(&mut self, emit: Emit<'_>) -> Result<(), Failure> {
        self.end_line(emit)?;
        self.end_event(emit)
    }

    /// The start of what the server sent that was no event.
    pub fn stray(&self) -> &str {
        self.stray.trim()
    }

    fn end_line(&mut self, emit: Emit<'_>) -> Result<(), Failure> {
        let mut line = std::mem::take(&mut self.line);
        let outcome =
            self.read_line(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim(), emit);
        line.clear();
        self.line = line;
        outcome
    }

    fn read_line(&mut self, line: &str, emit: Emit<'_>) -> Result<(), Failure> {
        if self.bare || (self.stray.is_empty() && line.starts_with(['{', '['])) {
            self.read_data(line, emit)?;
            self.bare = !self.pending.is_empty();
            return Ok(());
        }
        match line.split_once(':').map(|(field, value)| (field, value.trim_start())) {
            None if line.is_empty() => return self.end_event(emit),
            // The start of a field, where the stream was cut.
            None if "data".starts_with(line) || "event".starts_with(line) => {}
            Some(("data", data)) => return self.read_data(data, emit),
            // Older llama.cpp servers have a field of their own for errors.
            Some(("error", data)) => {
                self.is_error = true;
                return self.read_data(data, emit);
            }
            Some(("event", name)) => self.is_error = name == "error",
            Some(("" | "id" | "retry", _)) => {}
            _ => {
                let room = MAX_STRAY_BYTES.saturating_sub(self.stray.len());
                self.stray.extend(line.chars().chain([' ']).take(room));
            }
        }
        Ok(())
    }

    /// An event that is whole on its first line goes out at once, as some servers send no blank lines.
    fn read_data(&mut self, data: &str, emit: Emit<'_>) -> Result<(), Failure> {
        if self.pending.is_empty() {
            if data == "[DONE]" {
                return emit(Frame::Done);
            }
            if let Ok(value) = parse(data) {
                return self.emit_value(value, emit);
            }
        } else {
            self.pending.push('\n');
        }
        self.pending.push_str(data);
        Ok(())
    }

    fn end_event(&mut self, emit: Emit<'_>) -> Result<(), Failure> {
        let data = std::mem::take(&mut self.pending);
        let outcome = match parse(&data) {
            _ if data.is_empty() => Ok(()),
            Ok(value) => self.emit_value(value, emit),
            Err(_) if self.is_error => self.emit_value(data.into(), emit),
            // Skipping it would leave a hole in the text, or in a call's arguments.
            Err(error) if data.starts_with(['{', '[']) => {
                let broken =
                    Failure::new(ProviderErrorKind::Unavailable, format!("it sent broken JSON ({error})"));
                Err(if error.is_eof() { Failure::cut() } else { broken })
            }
            // A keep-alive, such as `data: ping`.
            Err(_) => Ok(()),
        };
        self.is_error = false;
        outcome
    }

    fn emit_value(&mut self, value: Value, emit: Emit<'_>) -> Result<(), Failure> {
        match value {
            _ if self.is_error && value.get("error").is_none() => emit(Frame::Event(json!({"error": value}))),
            Value::Array(events) => events.into_iter().try_for_each(|event| emit(Frame::Event(event))),
            event => emit(Frame::Event(event)),
        }
    }
}

fn parse(data: &str) -> serde_json::Result<Value> {
    serde_json::from_str(data).or_else(|_| serde_json::from_str(&without_half_characters(data)))
}

/// A server that counts in UTF-16 may cut an emoji in two, and serde refuses either half. Losing that
/// character is better than losing the reply, on every retry.
fn without_half_characters(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::new(), json);
    while let Some((before, escape)) = rest.find('\\').map(|at| rest.split_at(at)) {
        let (length, replacement) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, None),
            (Some(0xd800..=0xdfff), _) => (6, Some("\u{fffd}")),
            _ => (2, None),
        };
        let Some((sequence, after)) = escape.split_at_checked(length) else { break };
        mended.extend([before, replacement.unwrap_or(sequence)]);
        rest = after;
    }
    mended + rest
}
