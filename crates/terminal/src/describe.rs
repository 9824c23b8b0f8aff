//! The words for calls, results and usage, shared by every view in the terminal.

pub use lair_protocol::text::{count, dollars, usage};
use lair_protocol::{Action, CallKind, Receipt, Verdict, transcript::Call};
use lair_runtime::Rewind;
use serde_json::Value;

use super::{Tone, diff, one_line};

const OUTPUT_LINES: usize = 5;
const DIFF_LINES: usize = 40;

/// The few lines that say how a finished call went. They are not made safe yet.
pub fn result(call: &Call) -> Vec<(Tone, String)> {
    let Some(result) = &call.result else { return Vec::new() };
    match (&result.diff, &call.description().markdown) {
        _ if result.is_error => ends(&result.content, Tone::Bad),
        (Some(diff), _) => changes(diff),
        (_, Some(text)) => text.lines().map(|line| (Tone::Normal, line.to_owned())).collect(),
        _ if is_quiet(call) => Vec::new(),
        _ => ends(&result.content, Tone::Faint),
    }
}

/// Whether to hide the call's result. What a call has read matters to the model, and people only need to see the call.
pub fn is_quiet(call: &Call) -> bool {
    matches!(call.description().kind, CallKind::Read | CallKind::Search)
}

pub fn countdown(seconds: u64) -> String {
    format!("Trying again in {seconds} s")
}

/// A progress bar redraws its line after a carriage return; its last state is the one to show.
pub fn last_state(line: &str) -> &str {
    line.trim_end().rsplit('\r').next().unwrap_or_default()
}

/// The first and last lines of some output.
pub fn ends(text: &str, tone: Tone) -> Vec<(Tone, String)> {
    let lines = text.lines().map(last_state).filter(|line| !line.is_empty());
    let mut lines: Vec<_> = lines.map(|line| (tone, line.to_owned())).collect();
    if lines.len() > OUTPUT_LINES + 2 {
        let hidden = 1..lines.len() - OUTPUT_LINES;
        let note = (Tone::Faint, format!("… {} more lines", hidden.len()));
        lines.splice(hidden, [note]);
    }
    lines
}

fn changes(patch: &str) -> Vec<(Tone, String)> {
    let lines = diff::parts(patch)
        .filter(|(part, line)| *part != diff::Part::Header || line.starts_with(diff::FILE_HEADER));
    let mut lines: Vec<_> =
        lines.map(|(part, line)| (part.tone(), diff::file_name(line).unwrap_or(line).to_owned())).collect();
    if lines.len() > DIFF_LINES + 1 {
        let note = (Tone::Faint, format!("… {} more lines", lines.len() - DIFF_LINES));
        lines.splice(DIFF_LINES.., [note]);
    }
    lines
}

/// A receipt's lines. They are not made safe yet.
pub fn receipt(receipt: &Receipt) -> Vec<(Tone, String)> {
    let changed = receipt.changed_tests.iter().map(|line| (Tone::Warning, line.clone()));
    let patch = diff::parts(&receipt.test_diff)
        .filter(|(part, line)| *part != diff::Part::Header || !line.starts_with("---"));
    let patch = patch.map(|(part, line)| (part.tone(), format!("  {line}")));
    let first = match receipt.verdict {
        Some(Verdict::Proven) => Tone::Good,
        Some(Verdict::Passes) | None => Tone::Normal,
        Some(Verdict::Failed) => Tone::Bad,
        Some(_) => Tone::Warning,
    };
    let tones = [first].into_iter().chain(std::iter::repeat(Tone::Normal));
    changed.chain(patch).chain(tones.zip(receipt.lines.iter().cloned())).collect()
}

/// The heading of an undo or redo, and a line for each file. Both are safe to print.
pub fn rewind(verb: &str, rewind: &Rewind) -> (String, Vec<String>) {
    let mut files: Vec<_> = rewind.changes.iter().map(|change| one_line(change, usize::MAX)).collect();
    if files.is_empty() {
        files.push("no file was changed".to_owned());
    }
    (format!("{verb} the turn \"{}\"", one_line(&rewind.message, 60)), files)
}

/// All that a call would do, for the user to approve. Nothing is left out.
pub fn in_full(Action { call, description }: &Action) -> String {
    match description.kind {
        CallKind::Execute => description.subject.clone(),
        _ if description.host.is_some() => format!("{} {}", description.verb, description.subject),
        CallKind::Record => {
            let values = description.markdown.as_deref().unwrap_or_default();
            format!("{} {}\n{values}", description.verb, description.subject).trim_end().to_owned()
        }
        _ => format!("{} {:#}", call.name, Value::Object(call.arguments.clone())),
    }
}

pub fn size(bytes: u64) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) => format!("{:.1} {unit}", bytes as f64 / f64::from(1 << shift)),
        None => format!("{bytes} B"),
    }
}

/// A context window, which is a round number: `200k`, not `200.0k`.
pub fn window(tokens: u64) -> String {
    count(tokens).replace(".0", "")
}
