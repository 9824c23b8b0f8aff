//! How a call or a command looks while it runs, and once it is done.

use std::time::{Duration, Instant};

use lair_protocol::{ToolCall, ToolResult};

use super::{clock, diff};
use crate::{
    chat::{
        line::{Break, Line, Style},
        markdown,
    },
    terminal::describe,
};

const LIVE_LINES: usize = 5;
const TAIL_BYTES: usize = 8_000;
const HEADING_ROWS: usize = 3;
const DIFF_ROWS: usize = 60;

pub struct Running {
    pub verb: String,
    pub object: String,
    pub since: Instant,
    tail: String,
}

impl Running {
    pub fn new((verb, object): (String, String), since: Instant) -> Self {
        Self { verb, object, since, tail: String::new() }
    }

    pub fn push(&mut self, output: &str) {
        self.tail += output;
        self.tail.drain(..self.tail.ceil_char_boundary(self.tail.len().saturating_sub(TAIL_BYTES)));
    }

    pub fn output(&self) -> &str {
        &self.tail
    }

    pub fn rows(&self, now: Instant, columns: usize) -> Vec<Line> {
        let mut rows = self.heading(Style::FAINT, &self.took(now), columns);
        let last: Vec<_> = self.tail.trim_end().lines().rev().take(LIVE_LINES).collect();
        // A progress bar redraws its line after a carriage return.
        let state = |line: &&str| {
            bar().with(Style::FAINT, line.trim_end().rsplit('\r').next().unwrap_or_default()).cut(columns)
        };
        rows.extend(last.iter().rev().map(state));
        rows
    }

    pub fn took(&self, now: Instant) -> Line {
        let elapsed = now.saturating_duration_since(self.since);
        let is_notable = elapsed >= Duration::from_secs(1);
        if is_notable { Line::new(Style::FAINT, &format!(" · {}", clock(elapsed))) } else { Line::default() }
    }

    pub fn heading(&self, bullet: Style, suffix: &Line, columns: usize) -> Vec<Line> {
        let object = Line::new(Style::PLAIN, self.object.trim()).cut(columns * HEADING_ROWS * 3 / 4);
        let text = Line::new(Style::BOLD, &self.verb).with(Style::PLAIN, " ").join(&object).join(suffix);
        text.wrap(columns, Break::AtWords, &Line::new(bullet, "• "), &Line::spaces(2))
    }
}

/// What is shown of a result, below its heading.
pub fn outcome(call: &ToolCall, result: &ToolResult, columns: usize) -> Vec<Line> {
    match (call.name.as_str(), &result.diff) {
        _ if result.is_error => ends(&result.content, columns),
        (_, Some(patch)) => shortened(diff::rows(patch, false, columns), DIFF_ROWS),
        ("display_text", _) => markdown::render(call.text("text").unwrap_or_default(), columns),
        _ if describe::result(call, result).is_empty() => Vec::new(),
        _ => ends(&result.content, columns),
    }
}

/// The first and last lines of some output.
pub fn ends(text: &str, columns: usize) -> Vec<Line> {
    let bar = bar();
    let rows = |(tone, line): (_, String)| {
        Line::new(Style::from(tone), &line).cut(columns.max(60) * 2).wrap(columns, Break::AtWords, &bar, &bar)
    };
    describe::ends(text, crate::terminal::Tone::Faint).into_iter().flat_map(rows).collect()
}

/// Every character of `text`, behind a bar.
pub fn whole(style: Style, text: &str, columns: usize) -> Vec<Line> {
    let (bar, below) = (bar(), Line::new(Style::FAINT, "  ┆ "));
    text.trim_end()
        .lines()
        .flat_map(|line| Line::new(style, line).wrap(columns, Break::Anywhere, &bar, &below))
        .collect()
}

pub fn shortened(mut rows: Vec<Line>, limit: usize) -> Vec<Line> {
    if rows.len() > limit + 1 {
        let note = format!("  … {} more lines (Ctrl-O)", rows.len() - limit);
        rows.splice(limit.., [Line::new(Style::FAINT, &note)]);
    }
    rows
}

fn bar() -> Line {
    Line::new(Style::FAINT, "  │ ")
}
