//! Where each character of the input stands on the screen.

use unicode_segmentation::UnicodeSegmentation;

use crate::chat::{
    console::Frame,
    line::{self, Break, Line, Style, visible},
};

const PROMPT: &str = "❯ ";
const MARGIN: usize = 2;

pub struct Layout {
    rows: Vec<Row>,
}

struct Row {
    start: usize,
    /// The offset of each character, and how it is shown. A line's last row ends in an empty one, for the cursor.
    cells: Vec<(usize, String)>,
}

impl Layout {
    pub fn new(text: &str, columns: usize) -> Self {
        // The last column is kept free for the cursor, or for a space at the end of a row.
        let room = columns.saturating_sub(MARGIN + 1).max(2);
        let (mut rows, mut start) = (Vec::new(), 0);
        for text in text.split('\n') {
            let cells = text.grapheme_indices(true).map(|(offset, cell)| (start + offset, visible(cell)));
            let (offsets, cells): (Vec<_>, Vec<_>) =
                cells.chain([(start + text.len(), String::new())]).unzip();
            rows.extend(line::rows(&cells, room, Break::AtWords).into_iter().map(|range| Row {
                start: offsets[range.start],
                cells: range.map(|index| (offsets[index], cells[index].clone())).collect(),
            }));
            start += text.len() + 1;
        }
        Self { rows }
    }

    /// Returns at most `max_rows` rows around the cursor. Arrows in the margin show that there are more.
    pub fn frame(&self, cursor: usize, placeholder: &str, max_rows: usize) -> Frame {
        let (row, column) = self.position(cursor);
        let top = row.saturating_sub(max_rows / 2).min(self.rows.len().saturating_sub(max_rows));
        let end = self.rows.len().min(top + max_rows);
        let line = |index: usize| {
            let margin = match index {
                0 => PROMPT,
                _ if index == top => "↑ ",
                _ if index + 1 == end && end < self.rows.len() => "↓ ",
                _ => "  ",
            };
            let text: String = self.rows[index].cells.iter().map(|(_, cell)| cell.as_str()).collect();
            let hint = if self.rows.len() == 1 && text.is_empty() { placeholder } else { "" };
            Line::new(Style::CYAN.and(Style::BOLD), margin).with(Style::PLAIN, &text).with(Style::FAINT, hint)
        };
        Frame { rows: (top..end).map(line).collect(), cursor: (row - top, MARGIN + column) }
    }

    /// The offset right above or below the cursor.
    pub fn neighbour(&self, cursor: usize, is_above: bool) -> Option<usize> {
        let (row, column) = self.position(cursor);
        let row = self.rows.get(if is_above { row.checked_sub(1)? } else { row + 1 })?;
        let mut used = 0;
        let found = row.cells.iter().find(|(_, cell)| {
            used += line::width(cell);
            used > column
        });
        found.or(row.cells.last()).map(|(offset, _)| *offset)
    }

    fn position(&self, cursor: usize) -> (usize, usize) {
        let row = self.rows.iter().rposition(|row| row.start <= cursor).unwrap_or(0);
        let before = self.rows[row].cells.iter().take_while(|(offset, _)| *offset < cursor);
        (row, before.map(|(_, cell)| line::width(cell)).sum())
    }
}
