//! A reply as it streams: reasoning first, whether it comes apart or in `<think>` tags, and then the text.

use super::{Folded, View};
use crate::chat::{
    line::{Line, Style, paragraph},
    markdown::Markdown,
};

const THOUGHT_ROWS: usize = 3;
const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

#[derive(Default)]
pub struct Reply {
    pub reasoning: String,
    pub text: Markdown,
    /// Whether any of the text proper has come.
    pub has_text: bool,
    /// Text that is held back because it may be the start of a tag.
    held: String,
    is_thinking: bool,
    /// What was still to be shown when the user interrupted.
    skipped: String,
}

impl Reply {
    pub fn push(&mut self, text: &str) {
        if self.has_text {
            return self.text.push(text);
        }
        let held = std::mem::take(&mut self.held) + text;
        if self.is_thinking {
            if let Some((thought, rest)) = held.split_once(CLOSE) {
                self.reasoning += thought;
                self.is_thinking = false;
                return self.push(rest);
            }
            let tag =
                held.rfind('<').filter(|&start| CLOSE.starts_with(&held[start..])).unwrap_or(held.len());
            self.reasoning += &held[..tag];
            self.held = held[tag..].to_owned();
        } else if let Some(rest) = held.trim_start().strip_prefix(OPEN) {
            self.is_thinking = true;
            self.push(rest);
        } else if OPEN.starts_with(held.trim_start()) {
            self.held = held;
        } else {
            self.has_text = true;
            self.text.push(&held);
        }
    }

    pub fn skip(&mut self, text: &str) {
        self.skipped += text;
    }

    /// Ends the reply. Any text that was held back is not a tag after all.
    pub fn end(&mut self) {
        let held = std::mem::take(&mut self.held);
        if self.is_thinking { self.reasoning += &held } else { self.text.push(&held) }
    }
}

impl View {
    /// The length of the reply's block that is under way.
    pub fn open_bytes(&self) -> usize {
        self.reply.text.open_bytes()
    }

    /// The last rows of the reasoning under way.
    pub(super) fn thought(&self) -> Vec<Line> {
        let text = self.reply.reasoning.trim();
        let lines = text.lines().rev().filter(|line| !line.trim().is_empty()).take(THOUGHT_ROWS);
        let rows = lines.flat_map(|line| {
            // The start moves in large steps, so that the rows break at the same words from frame to frame.
            let start = line.ceil_char_boundary(line.len().saturating_sub(2_000) / 2_000 * 2_000);
            paragraph(&Line::spaces(2), Style::FAINT.and(Style::ITALIC), &line[start..], self.columns)
                .into_iter()
                .rev()
        });
        let mut rows: Vec<_> = rows.take(THOUGHT_ROWS).collect();
        rows.reverse();
        rows
    }

    pub(super) fn fold_reasoning(&mut self) {
        // Reasoning that comes in the middle of the text waits for its end.
        if self.reply.text.has_begun() {
            return;
        }
        let reasoning = std::mem::take(&mut self.reply.reasoning);
        if let Some(first) = reasoning.trim().lines().next() {
            let row =
                Line::new(Style::FAINT, "∴ ").with(Style::FAINT.and(Style::ITALIC), first.trim_matches('*'));
            let more = if reasoning.trim() == first { "" } else { " …" };
            self.block(vec![row.with(Style::FAINT, more).cut(self.columns)]);
            self.folded = Some(Folded::Text(reasoning));
        }
    }

    pub(super) fn end_reply(&mut self) {
        self.reply.end();
        self.fold_reasoning();
        let text = std::mem::take(&mut self.reply.text);
        self.reply_rows(text.has_begun(), text.finish(self.columns));
        self.fold_reasoning();
        let skipped = std::mem::take(&mut self.reply).skipped;
        if !skipped.trim().is_empty() {
            self.note("Ctrl-O shows the rest of the reply.");
            self.folded = Some(Folded::Text(skipped));
        }
    }

    pub(super) fn reply_rows(&mut self, has_begun: bool, rows: Vec<Line>) {
        if has_begun { self.finished.extend(rows) } else { self.block(rows) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::line::texts;

    #[test]
    fn only_a_leading_tag_is_folded_wherever_it_is_cut() {
        let mut reply = Reply::default();
        "\n<think>a < b</think>\n\nUse `<think>`.".chars().for_each(|letter| reply.push(&letter.to_string()));
        assert_eq!(reply.reasoning, "a < b");
        assert_eq!(texts(&reply.text.finish(80)), ["Use <think>."]);
    }
}
