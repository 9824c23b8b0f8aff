//! Reading what users write, and keeping what models write within bounds.

use std::{borrow::Cow, fs::File, io::Read, path::Path};

use lair_protocol::text;

use crate::Error;

/// Reads a text file of at most `limit` bytes, however an editor saved it.
pub(crate) fn read_file(what: &str, path: &Path, limit: usize) -> Result<String, Error> {
    let unreadable =
        |cause: String| Error::Usage(format!("cannot read the {what} {}: {cause}", path.display()));
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(error.to_string()))?;
    if bytes.len() > limit {
        return Err(unreadable(format!("it is over {} KB. Split it into several runs", limit / 1000)));
    }
    text::decode(&bytes).map_err(|cause| unreadable(cause.to_string()))
}

/// Reports and output come with blank lines around them, which would only take up the room.
pub(crate) fn clip(report: &str, limit: usize) -> Cow<'_, str> {
    text::clip(report.trim(), limit)
}

/// Names for a sentence: the first few, and how many more there are.
pub(crate) fn list(names: &[impl AsRef<str>]) -> String {
    text::at_most(names.iter().map(|name| name.as_ref().to_owned()).collect(), 12).join(", ")
}

pub(crate) fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..32].to_owned()
}

/// Refuses a run's name or a task's id that could not be part of a branch's name.
pub(crate) fn check_name(what: &str, name: &str) -> Result<(), String> {
    let is_fit = name.len() <= 100
        && name.starts_with(char::is_alphanumeric)
        && name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter))
        && !(name.contains("..") || name.ends_with('.') || name.ends_with(".lock"));
    if is_fit {
        return Ok(());
    }
    Err(format!(
        "the {what} {:?} cannot be part of a branch's name. Use up to 100 letters, digits, `-` and `_`",
        text::shorten(name, 200)
    ))
}

/// How many lines a patch adds and removes. A file without any, such as a picture, counts as one.
pub(crate) fn changed_lines(patch: &str) -> usize {
    let in_file = |file: &str| {
        let hunks = file.lines().skip_while(|line| !line.starts_with("@@"));
        hunks.filter(|line| line.starts_with(['+', '-'])).count().max(1)
    };
    patch.split("\ndiff --git ").filter(|file| !file.is_empty()).map(in_file).sum()
}

/// A state, a priority or a verdict, as JSON spells it.
pub(crate) fn json_name(value: &impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

/// The same for people, with spaces between its words.
pub fn word(value: &impl serde::Serialize) -> String {
    json_name(value).replace('_', " ")
}
