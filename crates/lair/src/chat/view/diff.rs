//! A unified diff as coloured, numbered rows.

use crate::chat::line::{Break, Line, Style};

/// `names` says whether to show the lines that name each file.
pub fn rows(patch: &str, names: bool, columns: usize) -> Vec<Line> {
    let (mut rows, mut hunk) = (Vec::new(), Hunk::default());
    let mut follows_hunk = false;
    for line in patch.lines() {
        if let Some((number, style)) = hunk.take(line) {
            let gutter =
                Line::new(Style::FAINT, &if columns < 40 { String::new() } else { format!("{number:>5} ") });
            let below = Line::spaces(gutter.width() + 1);
            let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
            rows.extend(Line::new(style, text).wrap(
                columns,
                Break::Anywhere,
                &gutter.with(style, sign),
                &below,
            ));
        } else if let Some(next) = Hunk::parse(line) {
            rows.extend(follows_hunk.then(|| Line::new(Style::FAINT, "    ⋮")));
            (hunk, follows_hunk) = (next, true);
        } else if line.starts_with('\\') {
            rows.push(Line::spaces(6).with(Style::FAINT, line).cut(columns));
        } else if names && let Some(paths) = line.strip_prefix("diff --git ") {
            rows.extend((!rows.is_empty()).then(Line::default));
            rows.extend(Line::new(Style::BOLD, file_name(paths)).split(columns, Break::Anywhere));
            follows_hunk = false;
        } else if names && !["--- ", "+++ ", "index "].iter().any(|start| line.starts_with(start)) {
            rows.extend(Line::new(Style::FAINT, line).split(columns, Break::AtWords));
        }
    }
    rows
}

/// Such as ` +3 -1`.
pub fn totals(patch: &str) -> Line {
    let body = || patch.lines().skip_while(|line| !line.starts_with("@@"));
    let total =
        |line: Line, (sign, style): (char, Style)| match body().filter(|line| line.starts_with(sign)).count()
        {
            0 => line,
            count => line.with(style, &format!(" {sign}{count}")),
        };
    [('+', Style::GREEN), ('-', Style::RED)].into_iter().fold(Line::default(), total)
}

/// The one name in `a/NAME b/NAME`.
fn file_name(paths: &str) -> &str {
    let halves = paths.split_at_checked(paths.len() / 2);
    let names = halves.and_then(|(old, new)| old.strip_prefix("a/").zip(new.strip_prefix(" b/")));
    names.filter(|(old, new)| old == new).map_or(paths, |(name, _)| name)
}

/// The lines that remain on either side. Counting them tells a removed `-- comment` from a file's header.
#[derive(Default)]
struct Hunk {
    old: std::ops::Range<usize>,
    new: std::ops::Range<usize>,
}

impl Hunk {
    fn parse(header: &str) -> Option<Self> {
        let mut sides = header.strip_prefix("@@ ")?.split(' ').map(|side| {
            let side = side.get(1..)?;
            let (start, count) = side.split_once(',').unwrap_or((side, "1"));
            let start: usize = start.parse().ok()?;
            Some(start..start.checked_add(count.parse().ok()?)?)
        });
        Some(Self { old: sides.next()??, new: sides.next()?? })
    }

    fn take(&mut self, line: &str) -> Option<(usize, Style)> {
        match line.chars().next() {
            Some('+') => Some((self.new.next()?, Style::GREEN)),
            Some('-') => Some((self.old.next()?, Style::RED)),
            Some(' ') | None => Some((self.old.next().and(self.new.next())?, Style::PLAIN)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::chat::line::texts;

    #[test]
    fn lines_are_numbered_and_never_taken_for_headers() {
        let patch =
            "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -9,2 +9,2 @@\n a\n--- old\n+new\n";
        assert_eq!(
            texts(&super::rows(patch, true, 80)),
            ["q.sql", "    9  a", "   10 --- old", "   10 +new"]
        );
    }
}
