//! Relay mode in the chat. While a message waits, an empty input takes its reply; typed words still steer.

use lair_protocol::{RelayMessage, Request, Wait};
use lair_relay::{RELAY, is_relay_reply};
use lair_terminal::Tone;

use super::{
    Chat,
    console::{Input, Key},
    input::Item,
    line::{Line, Style, paragraph},
};
use crate::relay::{Advance, Note, RelayExchange, pasted_text};

const KEYS: &str = "Tab copies the message again. What you type goes with the next one.";

/// Relay mode in a list of providers or models.
pub fn item() -> Item {
    Item::new(RELAY, "no key: copy and paste with any web chat")
}

impl Chat {
    pub(super) fn take_up_relay(&mut self, message: RelayMessage) {
        let note = self.exchange.get_or_insert_with(RelayExchange::new).take_up(message, KEYS);
        self.show_note(note);
    }

    pub(super) fn awaits_relay(&self) -> bool {
        self.fold.waiting().is_some_and(|waiting| matches!(waiting.wait, Wait::Relay(_)))
    }

    /// Says whether `input` was meant for the message that waits.
    pub(super) fn relay_takes(&mut self, input: &Input) -> bool {
        let is_open = self.awaits_relay() && !self.composer.has_popup();
        let Some(exchange) = self.exchange.as_mut().filter(|_| is_open) else { return false };
        let editor = &mut self.composer.editor;
        let advance = match input {
            Input::Key(Key::Enter) if editor.is_empty() => exchange.advance(),
            Input::Key(Key::Tab) if editor.is_empty() => Advance::Show(exchange.copy()),
            Input::Paste(text) if editor.is_empty() && !text.trim().is_empty() => {
                Advance::Reply(pasted_text(text))
            }
            // A terminal that does not mark a paste has typed it into the editor.
            Input::Key(Key::Enter) if is_relay_reply(&editor.expanded()) => {
                Advance::Reply(std::mem::take(editor).expanded())
            }
            _ => return false,
        };
        match advance {
            Advance::Show(note) => self.show_note(note),
            // This fails only if another reply has just arrived, and the next event will show that.
            Advance::Reply(text) => drop(self.session.send(Request::RelayReply { text })),
        }
        self.is_about_to_quit = false;
        true
    }

    fn show_note(&mut self, Note { lines, escape }: Note) {
        escape.into_iter().for_each(|escape| self.console.obey(&escape));
        let rows = |(tone, text): &(Tone, String)| {
            let words = text.trim_start();
            paragraph(&Line::spaces(text.len() - words.len()), Style::from(*tone), words, self.view.columns)
        };
        self.view.block(lines.iter().flat_map(rows).collect());
    }
}
