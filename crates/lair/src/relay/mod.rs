//! The person's side of relay mode in a terminal: the clipboard, and what to do next.

mod clipboard;
mod keys;
mod watch;

use std::path::Path;

use lair_protocol::RelayMessage;

use self::clipboard::Clipboard;
pub use self::watch::Watch;
use crate::terminal::{Palette, Tone, describe};

/// Hands out a message's parts one by one, and fetches the reply. It prints nothing itself: its methods return
/// text that is ready for the terminal.
pub struct Courier {
    palette: Palette,
    clipboard: Clipboard,
    message: RelayMessage,
    /// The part that was copied last.
    part: usize,
}

/// What comes of pressing Enter.
pub enum Advance {
    Show(String),
    Reply(String),
}

impl Courier {
    pub fn new(palette: Palette) -> Self {
        Self { palette, clipboard: Clipboard::find(), message: RelayMessage::default(), part: 0 }
    }

    /// Copies a new message's first part.
    pub fn take_up(&mut self, message: RelayMessage) -> String {
        (self.message, self.part) = (message, 0);
        self.copy()
    }

    /// Copies the current part, and says what to do with it.
    pub fn copy(&mut self) -> String {
        let RelayMessage { number, parts, stands_alone, .. } = &self.message;
        let Some(part) = parts.get(self.part) else { return String::new() };
        let escape = self.clipboard.copy(&part.text);
        let name = match parts.len() {
            1 => format!("Message {number}"),
            count => format!("Part {} of {count} of message {number}", self.part + 1),
        };
        let size = describe::count(part.text.chars().count() as u64);
        let place =
            if escape.is_some() { "on your clipboard, if the terminal allows" } else { "on your clipboard" };
        let chat = if *stands_alone && self.part == 0 { "a new web chat" } else { "the chat" };
        let then = match self.clipboard.can_be_read() {
            _ if self.part + 1 < parts.len() => "Press Enter here for the next part.",
            true => "Copy the chat's whole reply, and press Enter here.",
            false => "Copy the chat's whole reply, and paste it here.",
        };
        let files = format!(
            "  As a file: {}\n  Or save the reply as a .txt file in {}",
            Path::new(&self.message.outbox).join(&part.file).display(),
            self.message.inbox
        );
        format!(
            "{}\n{}\n  1. Paste it into {chat}, and send it.\n  2. {then}\n{}\n",
            escape.unwrap_or_default(),
            self.palette.paint(Tone::Strong, &format!("{name} ({size} characters) is {place}.")),
            self.palette.paint(Tone::Faint, &files)
        )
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
                Advance::Show(self.palette.paint(Tone::Warning, &advice) + "\n")
            }
        }
    }

    /// The current part, for copying by hand.
    pub fn text(&self) -> String {
        let text = self.message.parts.get(self.part).map_or("", |part| &part.text);
        format!("\n{}\n", self.palette.paint(Tone::Normal, text))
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
