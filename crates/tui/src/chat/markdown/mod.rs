//! Markdown that arrives bit by bit. A line is handed over for good once later text can no longer change it.

mod highlight;
mod pieces;
mod table;

use std::{collections::BTreeMap, ops::Range};

use self::{highlight::Code, pieces::Piece};
use super::line::Line;

#[derive(Default)]
pub struct Markdown {
    /// From the start of the block that is under way.
    source: String,
    /// Everything in `source` before this offset has been handed over.
    settled: usize,
    has_begun: bool,
    code: BTreeMap<usize, Code>,
}

/// Rows, of which only those of code may be wider than the screen.
#[derive(Default)]
pub struct Rows {
    pub settled: Vec<Line>,
    pub tentative: Vec<Line>,
}

impl Markdown {
    pub fn push(&mut self, text: &str) {
        self.source += text;
        // A carriage return and its line feed may have arrived separately.
        if text.contains('\n') && self.source[self.settled..].contains("\r\n") {
            let rest = self.source.split_off(self.settled).replace("\r\n", "\n");
            self.source += &rest;
        }
    }

    /// Whether any row has been handed over.
    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub fn open_bytes(&self) -> usize {
        self.source.len()
    }

    pub fn advance(&mut self, columns: usize) -> Rows {
        // The next line can still make a heading or a table of the last whole one, or add a row to a table.
        let limit = self.source.rmatch_indices('\n').nth(1).map_or(0, |(index, _)| index + 1);
        self.rows(columns, |piece| piece.source.end <= limit)
    }

    pub fn finish(mut self, columns: usize) -> Vec<Line> {
        if !self.source.ends_with('\n') {
            self.push("\n");
        }
        self.rows(columns, |_| true).settled
    }

    fn rows(&mut self, columns: usize, is_settled: impl Fn(&Piece) -> bool) -> Rows {
        let (mut rows, mut block, mut is_code) = (Rows::default(), 0, false);
        for piece in pieces::parse(&self.source, self.settled, &mut self.code) {
            let gap = (piece.has_gap && (self.has_begun || !rows.tentative.is_empty())).then(Line::default);
            let lines = gap.into_iter().chain(piece.rows(columns));
            if rows.tentative.is_empty() && is_settled(&piece) {
                rows.settled.extend(lines);
                (self.settled, self.has_begun, block) = (piece.source.end, true, piece.block);
                is_code = piece.is_code();
            } else {
                rows.tentative.extend(lines);
            }
        }
        self.forget(0..self.line_start(block));
        if is_code && ["```", "~~~"].iter().any(|fence| self.source.starts_with(fence)) {
            self.forget_settled_code();
        }
        rows
    }

    /// Keeps the opening fence, and the last line that was handed over, which may be the closing one.
    fn forget_settled_code(&mut self) {
        let first = self.source.find('\n').map_or(usize::MAX, |index| index + 1);
        let last = self.line_start(self.source.floor_char_boundary(self.settled.saturating_sub(1)));
        if let Some(code) = self.code.get_mut(&0).filter(|_| first < last) {
            code.forgotten += self.source[first..last].matches('\n').count();
            self.forget(first..last);
        }
    }

    /// Drops these lines from the source, so that the cost of a frame does not grow with the reply.
    fn forget(&mut self, lines: Range<usize>) {
        self.source.drain(lines.clone());
        self.settled -= lines.len();
        let kept = std::mem::take(&mut self.code).into_iter().filter(|(at, _)| !lines.contains(at));
        self.code =
            kept.map(|(at, code)| (if at < lines.start { at } else { at - lines.len() }, code)).collect();
    }

    fn line_start(&self, offset: usize) -> usize {
        self.source[..offset].rfind('\n').map_or(0, |index| index + 1)
    }
}

pub fn render(text: &str, columns: usize) -> Vec<Line> {
    let mut markdown = Markdown::default();
    markdown.push(text);
    markdown.finish(columns)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::line::texts;

    const SAMPLE: &str = "# Plan\nSome **bold** and `code`, see [docs](http://x.y).\n\n\
        1. first item that is long enough to wrap\n   - nested\n\n2. second\n   ```sh\n   ls -l\n\n   ```\n\n\
        > quoted\n\n| Name | N |\n|---|--:|\n| 日本 | 1 |\n| b | 200 |\n\n```rust\n/* a\nb */\n\nfn main() {}\n```\n---\nEnd";

    fn streamed(text: &str, rng: &mut fastrand::Rng) -> Vec<Line> {
        let (mut markdown, mut lines) = (Markdown::default(), Vec::new());
        for character in text.chars() {
            markdown.push(&character.to_string());
            if rng.u8(..3) == 0 {
                lines.extend(markdown.advance(30).settled);
            }
        }
        [lines, markdown.finish(30)].concat()
    }

    #[test]
    fn blocks_are_laid_out() {
        let expected = "Plan\n\nSome bold and code, see docs\n(http://x.y).\n\n\
            1. first item that is long\n   enough to wrap\n   - nested\n\n2. second\n   ```sh\n   ls -l\n\n   ```\n\n\
            │ quoted\n\nName    N\n────  ───\n日本    1\nb     200\n\n```rust\n/* a\nb */\n\nfn main() {}\n```\n\n\
            ──────────────────────────────\n\nEnd";
        assert_eq!(texts(&render(SAMPLE, 30)).join("\n"), expected);
    }

    #[test]
    fn how_a_reply_is_cut_into_deltas_makes_no_difference() {
        for seed in 0..6 {
            let text = if seed % 2 == 0 { SAMPLE.to_owned() } else { SAMPLE.replace('\n', "\r\n") };
            assert_eq!(
                streamed(&text, &mut fastrand::Rng::with_seed(seed)),
                render(SAMPLE, 30),
                "seed {seed}"
            );
        }
    }

    #[test]
    fn no_word_is_lost_whatever_the_markup() {
        let marks = [
            "\n", "\n", "\n\n", " ", "    ", "\t", "- ", "1. ", "> ", "\n```\n", "`", "**", "# ", "\n---\n",
            "é日", "\x1b", "\r", "<div>", "&amp;", "\\",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut mark = || marks[rng.usize(..marks.len())];
            let text: String = (10..25).map(|word| format!("{}{}w{word}", mark(), mark())).collect();
            let shown = texts(&streamed(&text, &mut rng)).concat();
            assert!((10..25).all(|word| shown.contains(&format!("w{word}"))), "{text:?} became {shown:?}");
        }
    }

    #[test]
    fn a_long_block_of_code_settles_as_it_comes() {
        let mut markdown = Markdown::default();
        markdown.push(&format!("```\n{}", "line\n".repeat(50)));
        let rows = markdown.advance(30);
        assert_eq!((rows.settled.len(), rows.tentative.len()), (50, 1));
        assert_eq!(markdown.source, "```\nline\nline\n");
    }

    #[test]
    fn a_table_too_wide_for_the_screen_becomes_records() {
        let table = "| Language | Command | Remark |\n|-|-|-|\n| Rust | cargo test | quick |\n";
        assert_eq!(texts(&render(table, 20)), ["Language: Rust", "Command: cargo test", "Remark: quick"]);
    }
}
