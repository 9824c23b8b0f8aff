//! A cell's outputs as text.

use serde_json::Value;

/// Of each end of one output.
const KEPT_LINES: usize = 15;

/// Indented, so that no line can be taken for a marker. Each picture comes with its line, counted from 1.
pub(super) fn render(outputs: &Value) -> (String, Vec<(usize, String)>) {
    let (mut lines, mut pictures) = (Vec::new(), Vec::new());
    for output in outputs.as_array().into_iter().flatten() {
        let data = &output["data"];
        if let Some(kind) = ["image/png", "image/jpeg"].into_iter().find(|kind| !data[kind].is_null()) {
            lines.push(format!("[{kind}]"));
            pictures.push((lines.len(), joined(&data[kind], "")));
        } else {
            lines.extend(ends(&text_of(output)));
        }
    }
    (lines.iter().map(|line| format!("  {line}\n")).collect(), pictures)
}

fn text_of(output: &Value) -> String {
    let text = match (output["output_type"].as_str(), output["data"].as_object()) {
        (Some("error"), _) if output["traceback"][0].is_string() => joined(&output["traceback"], "\n"),
        (Some("error"), _) => format!("{}: {}", joined(&output["ename"], ""), joined(&output["evalue"], "")),
        (_, Some(data)) => match data.get("text/markdown").or(data.get("text/plain")) {
            Some(text) => joined(text, ""),
            None => format!("[{}]", data.keys().cloned().collect::<Vec<_>>().join(", ")),
        },
        (_, None) => joined(&output["text"], ""),
    };
    anstream::adapter::strip_str(&text).to_string()
}

fn joined(text: &Value, separator: &str) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(separator),
        _ => text.as_str().unwrap_or_default().to_owned(),
    }
}

/// Only whole lines are left out, since half a secret would not be masked.
fn ends(text: &str) -> Vec<String> {
    // A progress bar redraws its line after a carriage return.
    let last_state = |line: &str| line.trim_end().rsplit('\r').next().unwrap_or_default().to_owned();
    let mut lines: Vec<_> = text.lines().map(last_state).collect();
    if let left_out @ 2.. = lines.len().saturating_sub(2 * KEPT_LINES) {
        lines.splice(KEPT_LINES..KEPT_LINES + left_out, [format!("[… {left_out} more lines]")]);
    }
    lines
}
