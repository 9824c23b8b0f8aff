//! The variables in a dotenv file, as they are written.
//!
//! A dotenv library does not fit. It expands references from lair's own environment, which a project's file must not
//! read. It also skips comments and stops at a faulty line, while a key that was commented out must still be masked.

use std::borrow::Cow;

pub struct Variable<'a> {
    pub name: &'a str,
    /// Whether a program would get it. One in a comment, or inside another's quotes, is not set.
    pub is_set: bool,
    /// Without its quotes, or the comment after it.
    written: &'a str,
    quote: Option<char>,
}

impl<'a> Variable<'a> {
    /// What a program gets.
    pub fn value(&self) -> Cow<'a, str> {
        if self.quote == Some('"') { self.unescaped().into() } else { self.written.into() }
    }

    /// The value as it is written, and as another program might read it. Programs disagree on escapes, and on whether
    /// a `#` in the middle of a word begins a comment.
    pub fn readings(&self) -> [Cow<'a, str>; 2] {
        if self.quote.is_some() {
            return [self.written.into(), self.unescaped().into()];
        }
        let bare = self.written.trim_matches(['"', '\'']);
        [bare.into(), bare.split('#').next().unwrap_or(bare).into()]
    }

    fn unescaped(&self) -> String {
        let unescape = |part: &str| part.replace("\\n", "\n").replace("\\\"", "\"").replace("\\$", "$");
        self.written.split("\\\\").map(unescape).collect::<Vec<_>>().join("\\")
    }
}

pub fn variables(text: &str) -> Vec<Variable<'_>> {
    let mut variables = Vec::new();
    let (mut line_start, mut last_value_end) = (0, 0);
    for line in text.split_inclusive('\n') {
        if let Some((prefix, name, value_start)) = assignment(line) {
            let (written, quote) = value(&text[line_start + value_start..]);
            let is_set =
                matches!(prefix.trim(), "" | "export") && !name.is_empty() && line_start >= last_value_end;
            if is_set {
                last_value_end = line_start + value_start + written.len();
            }
            variables.push(Variable { name, is_set, written, quote });
        }
        line_start += line.len();
    }
    variables
}

/// What precedes the name, such as `export` or `#`, then the name, and where its value starts.
fn assignment(line: &str) -> Option<(&str, &str, usize)> {
    let sign = [line.find('='), line.find(": ")].into_iter().flatten().min()?;
    let before = line[..sign].trim_end_matches([' ', '\t', '"', '\'']);
    let prefix = before.trim_end_matches(|letter: char| letter.is_alphanumeric() || "_.-".contains(letter));
    let value = line[sign + 1..].trim_start_matches([' ', '\t']);
    Some((prefix, &before[prefix.len()..], line.len() - value.len()))
}

/// `text` runs from the value's start to the end of the file, since quotes may span lines.
fn value(text: &str) -> (&str, Option<char>) {
    if let Some(quoted) = quoted(text) {
        return (quoted, text.chars().next());
    }
    let line = text.lines().next().unwrap_or_default().trim();
    let is_comment = |(index, _): &(usize, &str)| *index == 0 || line[..*index].ends_with([' ', '\t']);
    let value = line.match_indices('#').find(is_comment).map_or(line, |(index, _)| &line[..index]);
    (value.trim(), None)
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_program_gets_only_what_is_set() {
        let text = "# A=0\nexport A=1 # one\nB=\"x\\ny\"\nC='1\nD=2'\nE=a#b\nF=\"c:\\\\new\"\n";
        let set = super::variables(text).into_iter().filter(|variable| variable.is_set);
        let set: Vec<_> = set.map(|variable| format!("{}:{}", variable.name, variable.value())).collect();
        assert_eq!(set, ["A:1", "B:x\ny", "C:1\nD=2", "E:a#b", "F:c:\\new"]);
    }
}
