//! The words for calls, results and usage, shared by every view in the terminal.

use lair_protocol::{Permission, ToolCall, ToolResult, Usage};
use lair_runtime::Rewind;
use serde_json::Value;

use super::{Tone, one_line};

const OUTPUT_LINES: usize = 5;
const DIFF_LINES: usize = 40;

/// A verb and its object, such as `Read` and `src/main.rs`. Neither is cut or made safe yet.
pub fn call(call: &ToolCall) -> (String, String) {
    let call = lair_protocol::mcp::inner_call(call);
    let (verb, key) = match call.name.as_str() {
        "read_file" => ("Read", "file_path"),
        "write_file" => ("Write", "file_path"),
        "edit_file" | "edit_lines" => ("Edit", "file_path"),
        "delete_file" => ("Delete", "file_path"),
        "list_files" => ("List", "directory"),
        "search_code" => ("Search", "query"),
        "run_command" => return (command_verb(&call), call.shell_line().unwrap_or_default()),
        "render_svg" => ("Render", "file_path"),
        "load_skill" if call.text("file").is_some() => ("Load", "file"),
        "load_skill" => ("Load skill", "name"),
        "delegate" => ("Delegate", "task"),
        "ask_user" => ("Ask", "question"),
        "display_text" => ("Show", "title"),
        name if call.arguments.is_empty() => return (name.to_owned(), String::new()),
        name => return (name.to_owned(), Value::Object(call.arguments.clone()).to_string()),
    };
    let fallback = if key == "directory" { "." } else { "" };
    (verb.to_owned(), call.text(key).unwrap_or(fallback).to_owned())
}

fn command_verb(call: &ToolCall) -> String {
    let is_set = |name| call.arguments.get(name) == Some(&Value::Bool(true));
    let verb = if is_set("background") { "Start" } else { "Run" };
    if is_set("unsandboxed") { format!("{verb} unsandboxed") } else { verb.to_owned() }
}

/// The few lines that say how a call went. They are not made safe yet.
pub fn result(call: &ToolCall, result: &ToolResult) -> Vec<(Tone, String)> {
    if result.is_error {
        return ends(&result.content, Tone::Bad);
    }
    match (call.name.as_str(), &result.diff) {
        (_, Some(diff)) => changes(diff),
        ("read_file" | "list_files" | "search_code" | "load_skill", _) => Vec::new(),
        ("display_text", _) => call
            .text("text")
            .unwrap_or_default()
            .lines()
            .map(|line| (Tone::Normal, line.to_owned()))
            .collect(),
        _ => ends(&result.content, Tone::Faint),
    }
}

/// The first and last lines of some output.
pub fn ends(text: &str, tone: Tone) -> Vec<(Tone, String)> {
    // A progress bar redraws its line after a carriage return; its last state is the one to show.
    let last_state = |line: &str| line.trim_end().rsplit('\r').next().unwrap_or_default().to_owned();
    let lines = text.lines().map(last_state).filter(|line| !line.is_empty());
    let mut lines: Vec<_> = lines.map(|line| (tone, line)).collect();
    if lines.len() > OUTPUT_LINES + 2 {
        let hidden = 1..lines.len() - OUTPUT_LINES;
        let note = (Tone::Faint, format!("… {} more lines", hidden.len()));
        lines.splice(hidden, [note]);
    }
    lines
}

fn changes(diff: &str) -> Vec<(Tone, String)> {
    let lines = diff.lines().skip_while(|line| !line.starts_with("@@"));
    let mut lines: Vec<_> = lines.map(|line| (Tone::of_diff_line(line), line.to_owned())).collect();
    if lines.len() > DIFF_LINES + 1 {
        let note = (Tone::Faint, format!("… {} more lines", lines.len() - DIFF_LINES));
        lines.splice(DIFF_LINES.., [note]);
    }
    lines
}

/// The heading of an undo or redo, and a line for each file. Both are safe to print.
pub fn rewind(verb: &str, rewind: &Rewind) -> (String, Vec<String>) {
    let mut files: Vec<_> = rewind.changes.iter().map(|change| one_line(change, usize::MAX)).collect();
    if files.is_empty() {
        files.push("no file was changed".to_owned());
    }
    (format!("{verb} the turn \"{}\"", one_line(&rewind.message, 60)), files)
}

/// Such as "This needs network access and write access to .git."
pub fn needs(permissions: &[Permission]) -> String {
    format!("This needs {}.", permissions.iter().map(Permission::to_string).collect::<Vec<_>>().join(" and "))
}

/// All that a call would do, for the user to approve. Nothing is left out.
pub fn in_full(call: &ToolCall) -> String {
    let call = lair_protocol::mcp::inner_call(call);
    call.shell_line().unwrap_or_else(|| format!("{} {:#}", call.name, Value::Object(call.arguments.clone())))
}

/// Such as `12.3k tokens in (9.0k cached), 450 out, $0.0312`.
pub fn usage(usage: &Usage) -> String {
    let cached = if usage.cached_tokens > 0 {
        format!(" ({} cached)", count(usage.cached_tokens))
    } else {
        String::new()
    };
    let cost = usage.cost_usd.map(|cost| format!(", {}", dollars(cost))).unwrap_or_default();
    format!("{} tokens in{cached}, {} out{cost}", count(usage.input_tokens), count(usage.output_tokens))
}

pub fn count(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        1_000..1_000_000 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// A context window, which is a round number: `200k`, not `200.0k`.
pub fn window(tokens: u64) -> String {
    count(tokens).replace(".0", "")
}

pub fn dollars(amount: f64) -> String {
    if amount < 0.1 { format!("${amount:.4}") } else { format!("${amount:.2}") }
}
