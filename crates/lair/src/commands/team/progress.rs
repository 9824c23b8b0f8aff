//! A run as it happens: a line for each thing of note and, on a terminal, a tally below them.

use std::{
    io::{self, IsTerminal},
    sync::mpsc::Receiver,
};

use lair_protocol::text::counted;
use lair_team::{Role, RunState, Tally, TaskState, Update};
use lair_terminal::{self as terminal, Palette, Tone, describe, one_line};

use crate::outcome::Failure;

const ERASE_LINE: &str = "\r\x1b[K";
const DRAKE: &str = "Drake (merge queue)";

/// Prints until the run ends.
pub fn show(updates: Receiver<Update>, json: bool) -> Result<(), Failure> {
    if json {
        let mut worth_a_line = updates.into_iter().filter(|update| !matches!(update, Update::Tally(_)));
        return worth_a_line.try_for_each(|update| terminal::print_json(&update));
    }
    let palette = Palette::for_stderr();
    let has_tally = io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
    let erase = if has_tally { ERASE_LINE } else { "" };
    let mut footer = String::new();
    for update in updates {
        match update {
            Update::Tally(tally) if has_tally && tally.total > 0 => {
                // A line that wraps could not be erased.
                let columns = rustix::termios::tcgetwinsize(io::stderr()).map_or(0, |size| size.ws_col);
                let columns = if columns == 0 { 80 } else { usize::from(columns) };
                let new = palette.paint(Tone::Faint, &one_line(&describe_tally(&tally), columns - 1));
                if new != footer {
                    footer = new;
                    terminal::write_err(&format!("{erase}{footer}"));
                }
            }
            update => {
                if let Some((tone, line)) = describe_update(update) {
                    terminal::write_err(&format!("{erase}{}\n{footer}", palette.paint(tone, &line)));
                }
            }
        }
    }
    terminal::write_err(erase);
    Ok(())
}

fn describe_tally(Tally { total, landed, failed, asking, working, queued, usage }: &Tally) -> String {
    let counts =
        [(working, "at work"), (queued, "in the merge queue"), (asking, "asking"), (failed, "failed")];
    let counts =
        counts.iter().filter(|(count, _)| **count > 0).map(|(count, what)| format!(" · {count} {what}"));
    format!("{landed} of {total} landed{} · {}", counts.collect::<String>(), describe::usage(usage))
}

fn describe_update(update: Update) -> Option<(Tone, String)> {
    Some(match update {
        Update::Note { text } => (Tone::Warning, text),
        Update::Run { state: RunState::Paused } => {
            (Tone::Warning, "Paused, until `lair team resume`.".to_owned())
        }
        Update::Role { role: Role::Reviewer } => {
            (Tone::Normal, format!("{} reads the branch against the specification", Role::Reviewer))
        }
        Update::Role { role } => (Tone::Normal, format!("{role} starts")),
        Update::Planned { tasks } => {
            (Tone::Normal, format!("{} planned {}", Role::Wyvern, counted(tasks, "task")))
        }
        Update::CheckStarted { tasks } if tasks.is_empty() => {
            (Tone::Faint, format!("{DRAKE} verifies the project before any work"))
        }
        Update::CheckStarted { tasks } => {
            (Tone::Faint, one_line(&format!("{DRAKE} verifies {}", tasks.join(", ")), 200))
        }
        Update::CheckFailed { tasks, command } if tasks.len() > 1 => {
            (Tone::Warning, format!("{DRAKE} splits the batch: `{}` failed", one_line(&command, 80)))
        }
        Update::Task { id, title, state, attempt, detail } => {
            let title = one_line(&title, 80);
            let cause =
                one_line(detail.as_deref().and_then(|text| text.lines().next()).unwrap_or_default(), 200);
            let cause = cause.trim_end_matches(':');
            match state {
                TaskState::Planning => (Tone::Normal, format!("{} starts {id}: {title}", Role::Planner)),
                TaskState::Working if attempt > 1 => {
                    (Tone::Normal, format!("{} starts {id}, attempt {attempt}: {title}", Role::Kobold))
                }
                TaskState::Working => (Tone::Normal, format!("{} starts {id}: {title}", Role::Kobold)),
                TaskState::Pending => (Tone::Warning, format!("↻ {id} goes back: {cause}")),
                TaskState::Asking => (Tone::Accent, format!("? {id} asks, and the others go on: {cause}")),
                TaskState::Reviewing => (Tone::Faint, format!("{} reads {id}", Role::Reviewer)),
                TaskState::Landed => (Tone::Good, format!("✓ {id} landed")),
                TaskState::Failed => (Tone::Bad, format!("✗ {id} failed: {cause}")),
                _ => return None,
            }
        }
        _ => return None,
    })
}
