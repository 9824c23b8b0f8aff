//! What several commands print in the same way.

use lair_terminal::{self as terminal, Palette, Tone};
use serde::Serialize;

use crate::outcome::Failure;

pub fn warn_all(warnings: impl IntoIterator<Item = impl AsRef<str>>) {
    warnings.into_iter().for_each(|warning| terminal::warn(warning.as_ref()));
}

/// Prints one JSON array, or else as [`table`] does.
pub fn list<T: Serialize, const N: usize>(
    items: &[T],
    json: bool,
    headings: [&str; N],
    row: impl Fn(&T) -> [String; N],
    if_none: &str,
) -> Result<(), Failure> {
    if json { terminal::print_json(&items) } else { table(headings, items.iter().map(row), if_none) }
}

/// Without any rows, this leaves standard output empty and notes `if_none`.
pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
    if_none: &str,
) -> Result<(), Failure> {
    if rows.len() == 0 {
        terminal::note(if_none);
        return Ok(());
    }
    terminal::print_table(headings, rows)
}

/// Prints each line in its tone.
pub fn lines(lines: impl IntoIterator<Item = (Tone, impl AsRef<str>)>) -> Result<(), Failure> {
    let palette = Palette::for_stdout();
    let painted = lines.into_iter().map(|(tone, line)| palette.paint(tone, line.as_ref()) + "\n");
    terminal::write_out(&painted.collect::<String>())
}

/// Prints a line of JSON that has the fields of `fields`, after a `type`.
pub fn typed_json(r#type: &str, fields: &impl Serialize) -> Result<(), Failure> {
    #[derive(Serialize)]
    struct Line<'a, T> {
        r#type: &'a str,
        #[serde(flatten)]
        fields: &'a T,
    }
    terminal::print_json(&Line { r#type, fields })
}

/// A line for each label that has a value.
pub fn facts(facts: &[(&str, String)]) -> String {
    let known = facts.iter().filter(|(_, value)| !value.is_empty());
    known.map(|(label, value)| format!("{label:8} {value}\n")).collect()
}
