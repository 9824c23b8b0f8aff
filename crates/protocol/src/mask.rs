//! The text that stands in for a secret, such as `[lair-masked:MAIL_PASSWORD]`.

use std::ops::Range;

const START: &str = "[lair-masked:";
const MAX_NAME_BYTES: usize = 80;

/// The mask of the `number`th value that has this name, counted from 1.
pub fn named(name: &str, number: usize) -> String {
    let name: String = name.chars().filter(|letter| is_in_name(*letter)).take(MAX_NAME_BYTES - 10).collect();
    if number == 1 { format!("{START}{name}]") } else { format!("{START}{name}.{number}]") }
}

/// Where `text` has masks.
pub fn find_all(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(START).filter_map(|(start, _)| {
        let name = start + START.len();
        let mut letters = text[name..].char_indices().take(MAX_NAME_BYTES);
        let (length, end) = letters.find(|(_, letter)| !is_in_name(*letter))?;
        (end == ']').then_some(start..name + length + 1)
    })
}

/// The first mask in `text`.
pub fn first(text: &str) -> Option<&str> {
    find_all(text).next().map(|range| &text[range])
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_-.".contains(letter)
}
