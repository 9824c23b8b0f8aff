//! Styled text. Text becomes safe as it enters a [`Line`], so nothing that is drawn can steer the terminal.

use std::{fmt::Write, ops::Range};

use lair_terminal::{Tone, plain};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Colours are the terminal's own, so they suit its theme, light or dark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    colour: Option<u8>,
    /// Bit N stands for the terminal's attribute N.
    attributes: u16,
}

impl Style {
    pub const PLAIN: Self = Self { colour: None, attributes: 0 };
    pub const BOLD: Self = Self::attribute(1);
    pub const FAINT: Self = Self::attribute(2);
    pub const ITALIC: Self = Self::attribute(3);
    pub const UNDERLINED: Self = Self::attribute(4);
    pub const STRUCK: Self = Self::attribute(9);
    pub const RED: Self = Self::colour(31);
    pub const GREEN: Self = Self::colour(32);
    pub const YELLOW: Self = Self::colour(33);
    pub const BLUE: Self = Self::colour(34);
    pub const MAGENTA: Self = Self::colour(35);
    pub const CYAN: Self = Self::colour(36);

    const fn attribute(code: u8) -> Self {
        Self { colour: None, attributes: 1 << code }
    }

    const fn colour(code: u8) -> Self {
        Self { colour: Some(code), attributes: 0 }
    }

    pub fn and(self, other: Self) -> Self {
        Self { colour: other.colour.or(self.colour), attributes: self.attributes | other.attributes }
    }
}

impl From<Tone> for Style {
    fn from(tone: Tone) -> Self {
        match tone {
            Tone::Normal => Self::PLAIN,
            Tone::Strong => Self::BOLD,
            Tone::Faint => Self::FAINT,
            Tone::Accent => Self::CYAN,
            Tone::Good => Self::GREEN,
            Tone::Warning => Self::YELLOW,
            Tone::Bad => Self::RED,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    spans: Vec<(Style, String)>,
}

/// Where a line that is too wide may be broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Break {
    AtWords,
    Anywhere,
}

impl Line {
    pub fn new(style: Style, text: &str) -> Self {
        Self::default().with(style, text)
    }

    pub fn spaces(count: usize) -> Self {
        Self::new(Style::PLAIN, &" ".repeat(count))
    }

    pub fn with(mut self, style: Style, text: &str) -> Self {
        self.push(style, text);
        self
    }

    pub fn push(&mut self, style: Style, text: &str) {
        self.push_safe(style, &visible(text));
    }

    fn push_safe(&mut self, style: Style, text: &str) {
        match self.spans.last_mut() {
            _ if text.is_empty() => {}
            Some((last, joined)) if *last == style => *joined += text,
            _ => self.spans.push((style, text.to_owned())),
        }
    }

    pub fn join(mut self, other: &Self) -> Self {
        other.spans.iter().for_each(|(style, text)| self.push_safe(*style, text));
        self
    }

    pub fn width(&self) -> usize {
        self.spans.iter().map(|(_, text)| width(text)).sum()
    }

    /// Rows of at most `columns`. The first starts with `first`, and the others with `rest`, which is as wide.
    pub fn wrap(&self, columns: usize, at: Break, first: &Self, rest: &Self) -> Vec<Self> {
        let room = columns.saturating_sub(first.width()).max(2);
        if self.width() <= room {
            return vec![first.clone().join(self)];
        }
        let cells =
            self.spans.iter().flat_map(|(style, text)| text.graphemes(true).map(|cell| (*style, cell)));
        let (styles, cells): (Vec<_>, Vec<_>) = cells.unzip();
        let row = |mut range: Range<usize>| {
            let mut row = if range.start == 0 { first } else { rest }.clone();
            while at == Break::AtWords && !range.is_empty() && cells[range.end - 1] == " " {
                range.end -= 1;
            }
            range.for_each(|index| row.push_safe(styles[index], cells[index]));
            row
        };
        rows(&cells, room, at).into_iter().map(row).collect()
    }

    pub fn split(&self, columns: usize, at: Break) -> Vec<Self> {
        self.wrap(columns, at, &Self::default(), &Self::default())
    }

    /// One row, which ends in `…` if something is left out.
    pub fn cut(self, columns: usize) -> Self {
        if self.width() <= columns {
            return self;
        }
        let (mut row, mut used) = (Self::default(), 1);
        for (style, text) in &self.spans {
            for cell in text.graphemes(true) {
                used += cell.width();
                if used > columns {
                    return row.with(*style, "…");
                }
                row.push_safe(*style, cell);
            }
        }
        row
    }

    /// Appends the line as a terminal takes it.
    pub fn paint(&self, has_colour: bool, out: &mut String) {
        for (style, text) in &self.spans {
            if !has_colour || *style == Style::PLAIN {
                *out += text;
                continue;
            }
            let codes = (1..10).filter(|code| style.attributes & (1 << code) != 0).chain(style.colour);
            let codes: Vec<_> = codes.map(|code| code.to_string()).collect();
            let _ = write!(out, "\x1b[{}m{text}\x1b[m", codes.join(";"));
        }
    }
}

/// `text` as it is shown within one line.
pub fn visible(text: &str) -> String {
    plain(text).replace('\t', "    ").replace('\n', "↵")
}

pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.graphemes(true).map(UnicodeWidthStr::width).sum() }
}

/// Any text as rows, under a hanging `label`.
pub fn paragraph(label: &Line, style: Style, text: &str, columns: usize) -> Vec<Line> {
    let indent = Line::spaces(label.width());
    let wrap = |(index, line)| {
        Line::new(style, line).wrap(
            columns,
            Break::AtWords,
            if index == 0 { label } else { &indent },
            &indent,
        )
    };
    text.trim_end().lines().enumerate().flat_map(wrap).collect()
}

/// Which cells go in which row. Between words, one space may hang over a row's end.
pub fn rows(cells: &[impl AsRef<str>], columns: usize, at: Break) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let (mut start, mut used, mut chance, mut has_word) = (0, 0, None, false);
    for (index, cell) in cells.iter().map(AsRef::as_ref).enumerate() {
        let (is_space, needed) = (at == Break::AtWords && cell == " ", width(cell));
        while index > start && used + needed > columns + usize::from(is_space) {
            let end = chance.take().unwrap_or(index);
            rows.push(start..end);
            start = end;
            used = cells[start..index].iter().map(|cell| width(cell.as_ref())).sum();
        }
        used += needed;
        has_word |= !is_space;
        // Chinese and Japanese have no spaces, and break after any character.
        if at == Break::AtWords && has_word && (is_space || needed == 2) {
            chance = Some(index + 1);
        }
    }
    rows.push(start..cells.len());
    rows
}

#[cfg(test)]
pub fn texts(lines: &[Line]) -> Vec<String> {
    let text = |line: &Line| line.spans.iter().map(|(_, text)| text.as_str()).collect::<String>();
    lines.iter().map(|line| text(line).trim_end().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, columns: usize) -> Vec<String> {
        texts(&paragraph(&Line::new(Style::PLAIN, "> "), Style::PLAIN, text, columns))
    }

    #[test]
    fn rows_break_between_words_and_within_long_ones() {
        assert_eq!(wrapped("one two three abcdefghij", 9), ["> one two", "  three", "  abcdefg", "  hij"]);
    }

    #[test]
    fn wide_and_joined_characters_stay_whole() {
        assert_eq!(wrapped("日本語e\u{301}👩‍💻です", 7), ["> 日本", "  語e\u{301}👩‍💻", "  です"]);
        assert_eq!(texts(&[Line::new(Style::PLAIN, "日本語").cut(4)]), ["日…"]);
    }

    #[test]
    fn only_styles_reach_the_terminal() {
        let mut out = String::new();
        Line::new(Style::RED.and(Style::BOLD), "\x1b[2J\n").paint(true, &mut out);
        assert_eq!(out, "\x1b[1;31m^[[2J↵\x1b[m");
    }
}
