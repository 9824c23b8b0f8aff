//! The secrets in a file that is being changed. The model has seen masks in their place, and writes masks back.

use std::{borrow::Cow, ops::Range};

use lair_protocol::mask;
use lair_secrets::{Found, Secrets};

pub(crate) struct FileSecrets<'a> {
    text: &'a str,
    /// The same text as the model sees it. It has the same lines.
    pub masked: Cow<'a, str>,
    found: Vec<Found>,
}

impl<'a> FileSecrets<'a> {
    pub fn of(text: &'a str, secrets: &Secrets) -> Self {
        secrets.learn(text);
        Self { text, masked: secrets.mask(text), found: secrets.find(text) }
    }

    /// What the model wrote, with the secret in place of each mask. Only this file's own secrets are put back: any
    /// other would be copied to a file that may be committed. The error is for the model to read.
    pub fn restore(&self, written: &str) -> Result<String, String> {
        let (mut restored, mut done) = (String::new(), 0);
        for range in mask::find_all(written) {
            let mask = &written[range.clone()];
            let value = match self.found.iter().find(|found| *found.mask == *mask) {
                Some(found) => &self.text[found.range.clone()],
                // The file itself holds text that looks like a mask, as documentation about masking does.
                None if self.text.contains(mask) => mask,
                None => {
                    return Err(format!(
                        "{mask} stands for a secret that is not in this file. Have the program read it from its \
                         variable or file, or write a placeholder. To move a secret, copy its line with a command."
                    ));
                }
            };
            restored.extend([&written[done..range.start], value]);
            done = range.end;
        }
        Ok(restored + &written[done..])
    }

    /// Whether a match begins or ends inside a secret, where the model cannot have meant it.
    pub(super) fn is_cut_by(&self, range: &Range<usize>) -> bool {
        [range.start, range.end].into_iter().any(|edge| {
            let before = self.found.partition_point(|found| found.range.start < edge);
            self.found[..before].last().is_some_and(|found| edge < found.range.end)
        })
    }

    /// No more matches than this can cut a secret.
    pub(super) fn most_cuts(&self) -> usize {
        self.found.iter().map(|found| 2 * found.range.len()).sum()
    }
}
