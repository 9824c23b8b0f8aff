//! A command's outcome, prepared for looking for phrases in it.

use anstream::adapter::strip_str;

use crate::{Exit, Output};

/// The cause of a failure is near the end, and a flood must not take long to look through.
const MAX_LINES: usize = 5_000;

pub(super) struct Printed {
    pub exit: Exit,
    /// In lower case, the last one first.
    lines: Vec<String>,
}

impl Printed {
    pub fn new(exit: Exit, output: &Output) -> Self {
        // `| tail` hides a failure's exit code, but further up a successful command is only quoting errors.
        let lines =
            output.head.lines().chain(output.tail.lines()).rev().filter(|line| !line.trim().is_empty());
        let lines = lines.take(if exit.success() { 3 } else { MAX_LINES });
        // Some programs colour their output even in a pipe, and a colour's code ends in a letter.
        Self { exit, lines: lines.map(|line| strip_str(line).to_string().to_ascii_lowercase()).collect() }
    }

    pub fn last_line(&self) -> Option<&str> {
        self.lines.first().map(|line| line.trim())
    }

    pub fn lines_with<'a>(&'a self, phrases: &'a [&str]) -> impl Iterator<Item = &'a str> + Clone {
        let lines = self.lines.iter().map(String::as_str);
        lines.filter(|line| phrases.iter().any(|phrase| has_words(line, phrase)))
    }

    pub fn says(&self, phrases: &[&str]) -> bool {
        self.lines_with(phrases).next().is_some()
    }
}

/// Whether the phrase is there and is no part of a longer word, as `ENOTFOUND` is of `FileNotFoundError`.
pub(super) fn has_words(line: &str, phrase: &str) -> bool {
    stands_alone(line, phrase, char::is_alphanumeric)
}

/// Whether a path's name is there and is no part of a longer name, as `.git` is of `.github`.
pub(super) fn has_name(line: &str, name: &str) -> bool {
    stands_alone(line, name, |letter| letter.is_alphanumeric() || "_-".contains(letter))
}

fn stands_alone(line: &str, part: &str, is_inner: impl Fn(char) -> bool + Copy) -> bool {
    let mut places = line.match_indices(part).map(|(start, _)| (&line[..start], &line[start + part.len()..]));
    !part.is_empty()
        && places.any(|(before, after)| !before.ends_with(is_inner) && !after.starts_with(is_inner))
}
