//! A table that fits the screen.

use pulldown_cmark::Alignment;

use crate::chat::line::{Break, Line, Style};

const GAP: usize = 2;
/// A column is not squeezed below this. The table becomes a list of records instead.
const NARROWEST: usize = 8;

#[derive(Default)]
pub struct Table {
    pub alignments: Vec<Alignment>,
    /// The headings come first.
    pub rows: Vec<Vec<Line>>,
}

impl Table {
    pub fn layout(&self, columns: usize) -> Vec<Line> {
        let Some(widths) = self.widths(columns) else { return self.records(columns) };
        let rule: Vec<_> = widths.iter().map(|&width| Line::new(Style::FAINT, &"─".repeat(width))).collect();
        let rows = self.rows.iter().take(1).chain([&rule]).chain(self.rows.iter().skip(1));
        rows.flat_map(|cells| self.row(cells, &widths)).collect()
    }

    fn widths(&self, columns: usize) -> Option<Vec<usize>> {
        let widest = |column| self.rows.iter().filter_map(|row| row.get(column)).map(Line::width).max();
        let mut widths: Vec<_> = (0..self.alignments.len())
            .map(|column| widest(column).unwrap_or(0).clamp(1, columns.max(1)))
            .collect();
        let room = (columns + GAP).checked_sub(GAP * widths.len())?;
        while widths.iter().sum::<usize>() > room {
            *widths.iter_mut().max().filter(|width| **width > NARROWEST)? -= 1;
        }
        Some(widths)
    }

    fn row(&self, cells: &[Line], widths: &[usize]) -> Vec<Line> {
        let cells: Vec<_> =
            cells.iter().zip(widths).map(|(cell, &width)| cell.split(width, Break::AtWords)).collect();
        let line = |index: usize| {
            let (mut line, mut edge) = (Line::default(), 0);
            for ((cell, width), alignment) in cells.iter().zip(widths).zip(&self.alignments) {
                if let Some(text) = cell.get(index) {
                    let spare = width.saturating_sub(text.width());
                    let start = match alignment {
                        Alignment::Right => edge + spare,
                        Alignment::Center => edge + spare / 2,
                        _ => edge,
                    };
                    let padding = Line::spaces(start.saturating_sub(line.width()));
                    line = line.join(&padding).join(text);
                }
                edge += width + GAP;
            }
            line
        };
        (0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
    }

    fn records(&self, columns: usize) -> Vec<Line> {
        let Some((headings, rows)) = self.rows.split_first() else { return Vec::new() };
        let field = |(heading, cell): (&Line, &Line)| {
            heading.clone().with(Style::FAINT, ": ").join(cell).split(columns, Break::AtWords)
        };
        if rows.is_empty() {
            return headings.iter().flat_map(|heading| heading.split(columns, Break::AtWords)).collect();
        }
        let records: Vec<Vec<_>> =
            rows.iter().map(|row| headings.iter().zip(row).flat_map(field).collect()).collect();
        records.join(&Line::default())
    }
}
