//! The two rows that say what is going on: the activity above the input, and the status below it.

use std::time::Duration;

use lair_runtime::Status;
use lair_terminal::describe;

use crate::chat::line::{Line, Style};

pub const SPINNER_STEP: Duration = Duration::from_millis(100);
const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

pub fn activity(label: &str, elapsed: Duration, columns: usize) -> Line {
    let step = (elapsed.as_millis() / SPINNER_STEP.as_millis()) as usize % SPINNER.len();
    let row = Line::new(Style::CYAN, SPINNER[step]).with(Style::PLAIN, &format!(" {label}"));
    let row = row.with(Style::FAINT, &format!(" · {}", clock(elapsed)));
    let hinted = row.clone().with(Style::FAINT, " · Esc interrupts");
    if hinted.width() <= columns { hinted } else { row.cut(columns) }
}

pub fn clock(elapsed: Duration) -> String {
    match elapsed.as_secs() {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds => format!("{}m {:02}s", seconds / 60, seconds % 60),
    }
}

/// On a narrow screen the words go first, and then the model's name is cut.
pub fn status_line(status: &Status, window: Option<u64>, columns: usize) -> Line {
    let percent = window.and_then(|window| status.context_tokens.saturating_mul(100).checked_div(window));
    let figures = |is_brief: bool| {
        let context = match (percent, window) {
            (Some(percent), _) if is_brief => format!("{percent}%"),
            (Some(percent), Some(window)) => {
                format!("{percent}% of {} context", describe::window(window))
            }
            _ if is_brief => describe::count(status.context_tokens),
            _ => format!("{} tokens in context", describe::count(status.context_tokens)),
        };
        let style = if percent >= Some(70) { Style::YELLOW } else { Style::FAINT };
        let cost = status.usage.cost_usd.map(|cost| format!(" · {}", describe::dollars(cost)));
        Line::new(Style::FAINT, " · ").with(style, &context).with(Style::FAINT, &cost.unwrap_or_default())
    };
    let model = status.model.as_deref().unwrap_or("no model");
    let mode = match status.is_read_only {
        true => Line::spaces(2).with(Style::MAGENTA, "planning").with(Style::FAINT, " · "),
        false => Line::spaces(2),
    };
    let effort = status.mode.effort.as_ref().map(|effort| format!(" ({effort})")).unwrap_or_default();
    let full =
        mode.clone().with(Style::FAINT, &format!("{model}{effort} · {}", status.agent)).join(&figures(false));
    if full.width() <= columns {
        return full;
    }
    let name = mode.with(Style::FAINT, model.rsplit('/').next().unwrap_or(model));
    name.cut(columns.saturating_sub(figures(true).width())).join(&figures(true))
}
