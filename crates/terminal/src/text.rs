//! Making any text safe to print.

use std::{borrow::Cow, fmt::Write};

use serde::Serialize;
use unicode_width::UnicodeWidthChar;

/// Whether a terminal would act on this character. Direction overrides count, since they can make a command that
/// awaits approval read as another.
fn is_active(character: char) -> bool {
    let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || character.is_control() && !matches!(character, '\n' | '\t')
}

/// `text` with its control characters spelt out, such as `^[` for escape. Newlines and tabs stay.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match u8::try_from(character) {
            _ if !is_active(character) => safe.push(character),
            Ok(byte) if byte.is_ascii() => safe.extend(['^', char::from(byte ^ 0x40)]),
            _ => safe.extend(character.escape_unicode()),
        }
    }
    safe.into()
}

/// `text`, made safe, on one line of at most `columns`.
pub fn one_line(text: &str, columns: usize) -> String {
    let mut line = String::new();
    let mut used = 0;
    for character in plain(text.trim_end()).chars() {
        let character = match character {
            '\n' => '↵',
            '\t' => ' ',
            other => other,
        };
        used += character.width().unwrap_or(0);
        if used > columns {
            while line.pop().is_some_and(|last| last.width() == Some(0)) {}
            return line + "…";
        }
        line.push(character);
    }
    line
}

/// One line of JSON. JSON lets some control characters and line separators stand; here they are escaped too.
pub fn json_line(value: &impl Serialize) -> String {
    escaped_line(serde_json::to_string(value))
}

/// This part is not generic, so that it is compiled once and not for each type.
fn escaped_line(json: serde_json::Result<String>) -> String {
    let json = json.unwrap_or_else(|error| format!("{:?}", error.to_string()));
    let needs_escape = |character| is_active(character) || matches!(character, '\u{2028}' | '\u{2029}');
    if !json.contains(needs_escape) {
        return json + "\n";
    }
    let mut line = String::with_capacity(json.len());
    for character in json.chars() {
        if needs_escape(character) {
            let _ = write!(line, "\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    line + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "a\x1b]0;title\x07\r\n\tb\rc\u{9b}2J\u{202e}\x7f";

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(plain(HOSTILE), "a^[]0;title^G\n\tb^Mc\\u{9b}2J\\u{202e}^?");
    }

    #[test]
    fn json_is_safe_to_print_and_means_the_same() {
        let line = json_line(&HOSTILE);
        assert!(!line.contains(is_active));
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), HOSTILE);
    }

    #[test]
    fn a_line_is_cut_by_its_width_on_screen() {
        assert_eq!(one_line("日本語です", 7), "日本…");
        assert_eq!(one_line("a\nb\n", 3), "a↵b");
    }
}
