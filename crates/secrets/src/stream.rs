//! Masking text that arrives in pieces, which may be cut in the middle of a secret.

use std::sync::Arc;

use lair_sandbox::OutputFilter;

use crate::{Secrets, keys};

/// Beyond this, even a word or a line that has not ended is passed on, but for its end.
const MAX_HELD_BYTES: usize = 64 << 10;
const MIN_KEPT_BYTES: usize = 4 << 10;

/// Masks one stream. It holds back the last word until that has ended, or the last line where a word is not enough.
///
/// Holding back only what looks like the start of a secret would be quicker. But a command could then find a key that
/// it cannot read, letter by letter, from what is held back.
pub struct Masker {
    secrets: Arc<Secrets>,
    held: String,
    keys: keys::Reader,
}

impl Masker {
    pub fn new(secrets: Arc<Secrets>) -> Self {
        Self { secrets, held: String::new(), keys: keys::Reader::default() }
    }

    fn release(&mut self, length: usize) -> String {
        let rest = self.held.split_off(length);
        let mut text = std::mem::replace(&mut self.held, rest);
        self.secrets.learn_more(&text, &mut self.keys);
        self.secrets.mask_in(&mut text);
        text
    }

    /// How much of a line that has not ended can be passed on.
    fn safe_part_of_line(&self) -> usize {
        let matcher = self.secrets.known.lock().matcher();
        let needs_whole_line = matcher.has_spaces
            || self.keys.is_in_key
            || self.keys.is_in_dotenv
            || ["-----", ".env", "diff "].iter().any(|sign| self.held.contains(sign));
        let words =
            if needs_whole_line { 0 } else { self.held.rfind([' ', '\t']).map_or(0, |space| space + 1) };
        if self.held.len() - words <= MAX_HELD_BYTES {
            return words;
        }
        self.secrets.learn_more(&self.held, &mut self.keys.clone());
        let cut = self
            .held
            .floor_char_boundary(self.held.len().saturating_sub(matcher.longest.max(MIN_KEPT_BYTES)));
        let across = self.secrets.find(&self.held).into_iter().find(|found| found.range.contains(&cut));
        across.map_or(cut, |found| found.range.start)
    }
}

impl OutputFilter for Masker {
    fn push(&mut self, text: &str) -> String {
        let lines = text.rfind(['\n', '\r']).map_or(0, |end| self.held.len() + end + 1);
        self.held.push_str(text);
        let lines = self.release(lines);
        lines + &self.release(self.safe_part_of_line())
    }

    fn finish(&mut self) -> String {
        self.release(self.held.len())
    }
}
