//! How a call or a command looks while it runs, and once it is done.

use std::time::{Duration, Instant};

use lair_protocol::{ToolResult, text::keep_tail, transcript::Call};
use lair_terminal::describe;

use super::{clock, diff};
use crate::chat::{
    line::{Break, Line, Style},
    markdown,
};

const LIVE_LINES: usize = 5;
const HEADING_ROWS: usize = 3;
/// Of a command with many lines, such as a here-document.
const SCRIPT_LINES: usize = 12;
const DIFF_ROWS: usize = 60;

pub struct Running {
    /// Empty for a check, and for the user's own command.
    pub call_id: String,
    pub verb: String,
    pub object: String,
    pub since: Instant,
    tail: String,
}

impl Running {
    pub fn new(verb: &str, object: &str, since: Instant) -> Self {
        Self {
            call_id: String::new(),
            verb: verb.to_owned(),
            object: object.to_owned(),
            since,
            tail: String::new(),
        }
    }

    pub fn call(call: &Call, since: Instant) -> Self {
        let description = call.description();
        Self { call_id: call.id().to_owned(), ..Self::new(&description.verb, &description.subject, since) }
    }

    pub fn push(&mut self, output: &str) {
        keep_tail(&mut self.tail, output);
    }

    pub fn output(&self) -> &str {
        &self.tail
    }

    pub fn rows(&self, now: Instant, columns: usize) -> Vec<Line> {
        let mut rows = self.heading(Style::FAINT, &self.took(now), columns);
        let last: Vec<_> = self.tail.trim_end().lines().rev().take(LIVE_LINES).collect();
        let state = |line: &&str| bar().with(Style::FAINT, describe::last_state(line)).cut(columns);
        rows.extend(last.iter().rev().map(state));
        rows
    }

    pub fn took(&self, now: Instant) -> Line {
        let elapsed = now.saturating_duration_since(self.since);
        let is_notable = elapsed >= Duration::from_secs(1);
        if is_notable { Line::new(Style::FAINT, &format!(" · {}", clock(elapsed))) } else { Line::default() }
    }

    pub fn heading(&self, bullet: Style, suffix: &Line, columns: usize) -> Vec<Line> {
        let mut lines = self.object.trim().lines();
        let object =
            Line::new(Style::PLAIN, lines.next().unwrap_or_default()).cut(columns * HEADING_ROWS * 3 / 4);
        let text = Line::new(Style::BOLD, &self.verb).with(Style::PLAIN, " ").join(&object).join(suffix);
        let mut rows = text.wrap(columns, Break::AtWords, &Line::new(bullet, "• "), &Line::spaces(2));
        let script = lines.by_ref().take(SCRIPT_LINES);
        rows.extend(script.map(|line| Line::spaces(4).with(Style::PLAIN, line).cut(columns)));
        if let count @ 1.. = lines.count() {
            rows.push(Line::spaces(4).with(Style::FAINT, &format!("… {count} more lines")));
        }
        rows
    }
}

/// What is shown of a result, below its heading.
pub fn outcome(call: &Call, result: &ToolResult, columns: usize) -> Vec<Line> {
    match (&call.description().markdown, &result.diff) {
        _ if !result.images.is_empty() => {
            vec![bar().with(Style::FAINT, "A picture. /picture opens it.").cut(columns)]
        }
        _ if result.is_error => ends(&result.content, columns),
        (_, Some(patch)) => shortened(diff::rows(patch, columns), DIFF_ROWS),
        (Some(text), _) => markdown::render(text, columns),
        _ if describe::is_quiet(call) => Vec::new(),
        _ => ends(&result.content, columns),
    }
}

/// The first and last lines of some output.
pub fn ends(text: &str, columns: usize) -> Vec<Line> {
    let bar = bar();
    let rows = |(tone, line): (_, String)| {
        Line::new(Style::from(tone), &line).cut(columns.max(60) * 2).wrap(columns, Break::AtWords, &bar, &bar)
    };
    describe::ends(text, lair_terminal::Tone::Faint).into_iter().flat_map(rows).collect()
}

/// Shows all of `text`, with a bar in the left margin.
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
