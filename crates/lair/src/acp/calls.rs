//! How an editor is shown a call and its result.

use std::path::Path;

use agent_client_protocol::v1::schema::{self as acp, ToolCallContent, ToolCallStatus, ToolKind};
use lair_protocol::{Image, ToolCall, ToolResult};
use serde_json::Value;

use crate::{
    terminal::{describe, one_line, plain},
    transcript::fenced,
};

const TITLE_COLUMNS: usize = 200;

pub fn title((verb, object): (String, String)) -> String {
    one_line(&format!("{verb} {object}"), TITLE_COLUMNS)
}

pub fn announce(call: &ToolCall, status: ToolCallStatus, cwd: &Path) -> acp::ToolCall {
    let line = call.arguments.get("offset").and_then(Value::as_u64).and_then(|line| line.try_into().ok());
    let file = call.text("file_path").map(|path| acp::ToolCallLocation::new(cwd.join(path)).line(line));
    acp::ToolCall::new(call.call_id.clone(), title(describe::call(call)))
        .name(call.name.clone())
        .kind(kind(call))
        .status(status)
        .locations(file.into_iter().collect())
        .raw_input(Value::Object(call.arguments.clone()))
}

pub fn kind(call: &ToolCall) -> ToolKind {
    match call.name.as_str() {
        "read_file" | "load_skill" => ToolKind::Read,
        "write_file" | "edit_file" | "edit_lines" => ToolKind::Edit,
        "delete_file" => ToolKind::Delete,
        "list_files" | "search_code" => ToolKind::Search,
        "run_command" => ToolKind::Execute,
        "delegate" => ToolKind::Think,
        _ => ToolKind::Other,
    }
}

pub fn conclude(call: &ToolCall, result: &ToolResult, cwd: &Path) -> acp::ToolCallUpdateFields {
    let fields = acp::ToolCallUpdateFields::new().status(status(!result.is_error));
    let mut content = match (call.name.as_str(), result.diff.as_deref().zip(call.text("file_path"))) {
        (_, Some((patch, path))) => {
            let (path, hunks) = (cwd.join(path), hunks(patch));
            let start = acp::ToolCallLocation::new(&path).line(hunks.first().map(|hunk| hunk.line));
            return fields.locations(vec![start]).content(changes(patch, hunks, &path));
        }
        _ if result.is_error => vec![output(&result.content)],
        ("display_text", _) => vec![call.text("text").unwrap_or_default().to_owned().into()],
        ("delegate", _) => vec![result.content.clone().into()],
        _ => vec![output(&result.content)],
    };
    content.extend(result.images.iter().map(|image| picture(image).into()));
    fields.content(content)
}

pub fn status(went_well: bool) -> ToolCallStatus {
    if went_well { ToolCallStatus::Completed } else { ToolCallStatus::Failed }
}

/// Editors render Markdown, and a program's output must stay text.
pub fn output(text: &str) -> ToolCallContent {
    fenced("", &plain(text)).into()
}

pub fn picture(image: &Image) -> acp::ContentBlock {
    acp::ContentBlock::Image(acp::ImageContent::new(&image.data, &image.media_type))
}

/// A diff for each hunk: the log has the patch, and not the whole file as it was.
fn changes(patch: &str, hunks: Vec<Hunk>, path: &Path) -> Vec<ToolCallContent> {
    let is_new = patch.starts_with("--- /dev/null\n");
    let diff = |hunk: Hunk| acp::Diff::new(path, hunk.new).old_text((!is_new).then_some(hunk.old)).into();
    let cut =
        patch.lines().last().and_then(|line| line.strip_prefix("\\ ")).filter(|it| it.ends_with("not shown"));
    hunks.into_iter().map(diff).chain(cut.map(|note| note.to_owned().into())).collect()
}

#[derive(Debug, Default, PartialEq)]
struct Hunk {
    /// Where it starts in the new file.
    line: u32,
    old: String,
    new: String,
}

fn hunks(patch: &str) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(ranges) = line.strip_prefix("@@ ") {
            let start =
                ranges.split_once('+').and_then(|(_, new)| new.split([',', ' ']).next()?.parse().ok());
            hunks.push(Hunk { line: start.unwrap_or(1).max(1), ..Hunk::default() });
        } else if let Some((hunk, (sign, text))) = hunks.last_mut().zip(line.split_at_checked(1)) {
            let end =
                if lines.peek().is_some_and(|next| next.starts_with("\\ No newline")) { "" } else { "\n" };
            if matches!(sign, " " | "-") {
                hunk.old.extend([text, end]);
            }
            if matches!(sign, " " | "+") {
                hunk.new.extend([text, end]);
            }
        }
    }
    hunks
}
