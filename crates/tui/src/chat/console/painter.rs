//! From frames to the bytes that draw them.
//!
//! Finished lines are written once, and scroll away like any output. Below them lies the live region, in which only
//! rows that changed are written again. Every move is relative, so the terminal is never asked where its cursor is.

use std::fmt::Write;

use crate::chat::line::{Break, Line};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

/// The live region. If it is taller than the screen, its top is left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    pub rows: Vec<Line>,
    /// A row and a column.
    pub cursor: (usize, usize),
}

impl Frame {
    pub fn below(mut self, mut rows: Vec<Line>) -> Self {
        self.cursor.0 += rows.len();
        rows.append(&mut self.rows);
        Self { rows, ..self }
    }

    fn fit(mut self, size: Size) -> Self {
        let hidden = self.rows.len().saturating_sub(size.rows).min(self.cursor.0);
        self.rows =
            self.rows.into_iter().skip(hidden).take(size.rows).map(|row| row.cut(size.columns)).collect();
        if self.rows.is_empty() {
            self.rows.push(Line::default());
        }
        self.cursor =
            ((self.cursor.0 - hidden).min(self.rows.len() - 1), self.cursor.1.min(size.columns - 1));
        self
    }
}

/// Clears from the start of this row down. It takes two steps, because tmux treats one step from the screen's corner as
/// clearing the screen, and saves the rows to its history.
const CLEAR_DOWN: &str = "\x1b[2K\x1b[C\x1b[J\r";

pub struct Painter {
    has_colour: bool,
    /// Whether the terminal breaks its rows anew when it gets narrower.
    reflows: bool,
    shown: Frame,
    size: Option<Size>,
}

impl Painter {
    pub fn new(has_colour: bool, reflows: bool) -> Self {
        Self { has_colour, reflows, shown: Frame::default(), size: None }
    }

    /// Call this when another program has written to the screen. The next frame then starts where the cursor is.
    pub fn forget(&mut self) {
        (self.shown, self.size) = (Frame::default(), None);
    }

    pub fn paint(&mut self, finished: &[Line], frame: Frame, size: Size) -> String {
        let frame = frame.fit(size);
        let is_resized = self.size != Some(size);
        if finished.is_empty() && !is_resized && frame == self.shown {
            return String::new();
        }
        let mut out = String::from("\x1b[?2026h\x1b[?25l\r");
        move_up(&mut out, self.rows_above_cursor(size.columns));
        // A line of code is left for the terminal to break, so that it is copied as one.
        if is_resized || finished.iter().any(|line| line.width() > size.columns) {
            out += CLEAR_DOWN;
        }
        for line in finished {
            self.write_row(line, &mut out);
            out += "\r\n";
        }
        let kept = if is_resized || !finished.is_empty() { &[][..] } else { &self.shown.rows };
        // With wrapping off, a terminal that measures a character differently cannot shift the rows.
        out += "\x1b[?7l";
        for (index, row) in frame.rows.iter().enumerate() {
            out += if index > 0 { "\r\n" } else { "" };
            if kept.get(index) != Some(row) {
                self.write_row(row, &mut out);
            }
        }
        if finished.len() + frame.rows.len() < self.shown.rows.len() {
            out += "\r\n";
            out += CLEAR_DOWN;
            move_up(&mut out, 1);
        }
        move_up(&mut out, frame.rows.len() - 1 - frame.cursor.0);
        let _ = write!(out, "\x1b[{}G\x1b[?7h\x1b[?25h\x1b[?2026l", frame.cursor.1 + 1);
        (self.shown, self.size) = (frame, Some(size));
        out
    }

    fn write_row(&self, row: &Line, out: &mut String) {
        *out += "\x1b[2K";
        row.paint(self.has_colour, out);
    }

    fn rows_above_cursor(&self, columns: usize) -> usize {
        let (row, column) = self.shown.cursor;
        if !self.reflows || self.size.is_none_or(|size| size.columns <= columns) {
            return row;
        }
        let height = |line: &Line| line.split(columns, Break::Anywhere).len();
        let own = self.shown.rows.get(row).map_or(0, |line| (column / columns).min(height(line) - 1));
        self.shown.rows.iter().take(row).map(height).sum::<usize>() + own
    }
}

fn move_up(out: &mut String, rows: usize) {
    if rows > 0 {
        let _ = write!(out, "\x1b[{rows}A");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::line::Style;

    const SIZE: Size = Size { columns: 10, rows: 4 };

    fn lines(texts: &[&str]) -> Vec<Line> {
        texts.iter().map(|text| Line::new(Style::PLAIN, text)).collect()
    }

    fn frame(texts: &[&str], cursor: (usize, usize)) -> Frame {
        Frame { rows: lines(texts), cursor }
    }

    #[test]
    fn only_what_changed_is_written() {
        let mut painter = Painter::new(false, true);
        painter.paint(&[], frame(&["same", "old"], (1, 0)), SIZE);
        let bytes = painter.paint(&[], frame(&["same", "new"], (1, 0)), SIZE);
        assert!(bytes.contains("new") && !bytes.contains("same"));
        assert_eq!(painter.paint(&[], frame(&["same", "new"], (1, 0)), SIZE), "");
    }

    #[test]
    fn a_frame_that_grows_and_shrinks_leaves_nothing_behind() {
        let (mut painter, mut terminal) =
            (Painter::new(false, true), vt100::Parser::new(4.try_into().unwrap(), 10.try_into().unwrap(), 0));
        for (finished, frame) in [
            (lines(&[]), frame(&["1", "2", "3", "4", "5", "6"], (4, 1))),
            (lines(&["done"]), frame(&["> ab"], (0, 3))),
        ] {
            terminal.process(painter.paint(&finished, frame, SIZE).as_bytes());
        }
        assert_eq!(terminal.screen().contents().trim_end(), "done\n> ab");
        assert_eq!(terminal.screen().cursor_position(), (1, 3));
    }

    #[test]
    fn rows_that_the_terminal_broke_are_counted() {
        for (reflows, expected) in [(true, 4), (false, 1)] {
            let mut painter = Painter::new(false, reflows);
            painter.paint(&[], frame(&["0123456789", "> abcd", "status"], (1, 6)), SIZE);
            assert_eq!(painter.rows_above_cursor(4), expected);
        }
    }
}
