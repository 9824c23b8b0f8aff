//! The person's side of relay mode in a terminal: the clipboard, and what to do next.

mod clipboard;
mod keys;
mod watch;

use std::path::Path;

use lair_protocol::RelayMessage;
use lair_terminal::{Tone, describe};

pub(crate) use self::clipboard::Clipboard;
pub use self::{keys::pasted_text, watch::Watch};

/// Hands out a message's parts one by one, and fetches the reply. It prints nothing itself.
pub struct RelayExchange {
    clipboard: Clipboard,
    message: RelayMessage,
    /// The part that was copied last.
    part: usize,
    /// The inbox that the user has been told of.
    known_inbox: String,
}

/// What to tell the user.
#[derive(Default)]
pub struct Note {
    /// These lines may still hold control characters.
    pub lines: Vec<(Tone, String)>,
    /// An escape sequence for the terminal, which must be written unchanged.
    pub escape: Option<String>,
}

/// What comes of pressing Enter.
pub enum Advance {
    Show(Note),
    Reply(String),
}

impl RelayExchange {
    pub fn new() -> Self {
        Self {
            clipboard: Clipboard::find(),
            message: RelayMessage::default(),
            part: 0,
            known_inbox: String::new(),
        }
    }

    /// Copies a new message's first part. What stays the same, such as a front end's `keys`, is said only once.
    pub fn take_up(&mut self, message: RelayMessage, keys: &str) -> Note {
        (self.message, self.part) = (message, 0);
        let mut note = self.copy();
        if self.known_inbox != self.message.inbox {
            self.known_inbox.clone_from(&self.message.inbox);
            note.lines
                .push((Tone::Faint, format!("  Or save the reply as a .txt file in {}", self.known_inbox)));
            note.lines.push((Tone::Faint, format!("  {keys}")));
        }
        note
    }

    /// Copies the current part, and says what to do with it.
    pub fn copy(&mut self) -> Note {
        let RelayMessage { number, parts, stands_alone, outbox, .. } = &self.message;
        let Some(part) = parts.get(self.part) else { return Note::default() };
        let escape = self.clipboard.copy(&part.text);
        let name = match parts.len() {
            1 => format!("Message {number}"),
            count => format!("Part {} of {count} of message {number}", self.part + 1),
        };
        let size = describe::count(part.text.chars().count() as u64);
        let doubt = if escape.is_some() { ", if the terminal allows" } else { "" };
        let chat = if *stands_alone && self.part == 0 { "a new web chat" } else { "the chat" };
        let then = match self.clipboard.can_be_read() {
            _ if self.part + 1 < parts.len() => "Press Enter here for the next part.",
            true => "Copy the chat's whole reply, and press Enter here.",
            false => "Copy the chat's whole reply, and paste it here.",
        };
        let lines = vec![
            (Tone::Strong, format!("{name} ({size} characters) is on your clipboard{doubt}.")),
            (Tone::Normal, format!("  1. Paste it into {chat}, and send it.")),
            (Tone::Normal, format!("  2. {then}")),
            (Tone::Faint, format!("  As a file: {}", Path::new(outbox).join(&part.file).display())),
        ];
        Note { lines, escape }
    }

    /// Goes on to the next part or, after the last, takes the reply from the clipboard.
    pub fn advance(&mut self) -> Advance {
        if self.part + 1 < self.message.parts.len() {
            self.part += 1;
            return Advance::Show(self.copy());
        }
        match self.clipboard.text() {
            Ok(text) => Advance::Reply(text),
            Err(cause) => {
                let advice = format!("{cause}. Copy the chat's reply, and paste it here.");
                Advance::Show(Note { lines: vec![(Tone::Warning, advice)], escape: None })
            }
        }
    }

    /// The current part, for copying by hand.
    fn text(&self) -> Note {
        let lines = self.message.parts.get(self.part).map(|part| (Tone::Normal, part.text.clone()));
        Note { lines: lines.into_iter().collect(), escape: None }
    }
}

/// What to do next when there is only the outbox and the inbox.
fn by_files(message: &RelayMessage) -> String {
    let RelayMessage { number, parts, stands_alone, inbox, outbox, .. } = message;
    let chat = if *stands_alone { "a new web chat" } else { "the chat" };
    let files = if parts.len() == 1 { "this file" } else { "these files, one by one," };
    let paths: String = parts
        .iter()
        .map(|part| format!("       {}\n", Path::new(outbox).join(&part.file).display()))
        .collect();
    format!(
        "Message {number} is ready.\n  1. Paste {files} into {chat}:\n{paths}  \
         2. Save the chat's whole reply as a .txt or .md file in:\n       {inbox}"
    )
}
