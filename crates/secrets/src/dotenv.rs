//! The variables in a dotenv file, as they are written.
//!
//! A dotenv library gives what a program would get: it expands references, skips comments and stops at a faulty line.
//! A mask must match what `cat` shows, and a key that was commented out often still works.

use std::borrow::Cow;

/// A value that reads differently without its escapes or its comment is given in both forms.
pub(crate) fn variables(text: &str) -> Vec<(&str, Cow<'_, str>)> {
    let mut variables = Vec::new();
    let mut rest = text;
    for line in text.split_inclusive('\n') {
        if let Some((name, start)) = assignment(line) {
            variables.extend(forms(&rest[start..]).into_iter().map(|value| (name, value)));
        }
        rest = &rest[line.len()..];
    }
    variables
}

/// The name, and where its value starts. Whatever precedes the name, such as `export` or `#`, does not matter.
fn assignment(line: &str) -> Option<(&str, usize)> {
    let sign = [line.find('='), line.find(": ")].into_iter().flatten().min()?;
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_.-".contains(letter);
    let name =
        line[..sign].trim_end_matches([' ', '\t', '"', '\'']).rsplit(|letter| !is_in_name(letter)).next()?;
    let value = line[sign + 1..].trim_start_matches([' ', '\t']);
    Some((name, line.len() - value.len()))
}

/// `text` runs from the value's start to the end of the file, since quotes may span lines.
fn forms(text: &str) -> Vec<Cow<'_, str>> {
    if let Some(quoted) = quoted(text) {
        let unescaped =
            quoted.replace("\\n", "\n").replace("\\\"", "\"").replace("\\$", "$").replace("\\\\", "\\");
        return vec![quoted.into(), unescaped.into()];
    }
    let line = text.lines().next().unwrap_or_default().trim().trim_matches(['"', '\'']);
    let is_comment = |(index, _): &(usize, &str)| *index == 0 || line[..*index].ends_with([' ', '\t']);
    let value = line.match_indices('#').find(is_comment).map_or(line, |(index, _)| &line[..index]).trim();
    // Programs disagree on whether a `#` in the middle of a word begins a comment.
    [value, value.split('#').next().unwrap_or(value)].map(Cow::from).into()
}

fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|letter| "\"'`".contains(*letter))?;
    let inside = &text[1..];
    let ends = inside.match_indices(quote).map(|(index, _)| index);
    let end = ends.into_iter().find(|index| quote == '\'' || !inside[..*index].ends_with('\\'))?;
    // A quote that was left open must not be closed by one that opens a later value.
    let is_runaway =
        inside[..end].contains('\n') && inside[..end].ends_with('=') && !inside[end + 1..].starts_with('\n');
    (!is_runaway).then(|| &inside[..end])
}
