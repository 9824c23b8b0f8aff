//! A folder's own AGENTS.md, given to the model when it first works below that folder.
//!
//! Whether the model has one is read from the conversation itself. So it survives a resume, and comes again
//! once compaction or undo has taken it away, or the file has changed.

use lair_protocol::text::clip;
use lair_protocol::{Action, Author, Message};

use crate::turn::{Halt, Turn};

/// Of one command line.
const MAX_WORDS: usize = 24;

impl Turn<'_> {
    /// Adds the instructions for the places that the last reply's calls named.
    pub(crate) async fn add_nested_instructions(&self) -> Result<(), Halt> {
        for mut text in self.instructions_for_last_calls() {
            self.agent.runner.secrets.mask(&mut text);
            let text = clip(&text, self.result_limit().await);
            if !self.is_told(&text) {
                self.tell_model(text)?;
            }
        }
        Ok(())
    }

    fn instructions_for_last_calls(&self) -> Vec<String> {
        let calls = self.log.conversation().history.last_reply().map(|reply| reply.calls.clone());
        let actions: Vec<_> =
            calls.iter().flatten().map(|call| self.agent.runner.describer.action(call)).collect();
        actions.iter().flat_map(paths).flat_map(|path| self.agent.instructions.above(path)).collect()
    }

    /// Whether this is the last version of its file that the model was given.
    fn is_told(&self, text: &str) -> bool {
        let messages = self.log.conversation().messages();
        let mut told = messages.iter().rev().filter_map(|message| match message {
            Message::User(note) if note.author == Author::Lair => Some(note.text.as_str()),
            _ => None,
        });
        told.find(|note| note.lines().next() == text.lines().next())
            .is_some_and(|note| note.starts_with(text))
    }
}

/// Any word of a command may be a path, as in `cd web && npm test`, and so may any text in quotes.
pub(crate) fn paths(Action { call, description }: &Action) -> impl Iterator<Item = &str> {
    let is_gap = |letter: char| letter.is_whitespace() || "\"';&|()<>=".contains(letter);
    // Other tools than the shell, such as those of MCP servers, often take a line or a folder under these names.
    let command = description.command.as_deref().or(call.text("command")).unwrap_or_default();
    let folder = description.folder.as_deref().or(call.text("directory"));
    let quoted = command.split(['"', '\'']).skip(1).step_by(2).take(MAX_WORDS);
    let words = command.split(is_gap);
    let words = words.filter(|word| !word.is_empty() && !word.starts_with('-')).take(MAX_WORDS);
    description.paths.iter().map(String::as_str).chain(folder).chain(words).chain(quoted)
}
