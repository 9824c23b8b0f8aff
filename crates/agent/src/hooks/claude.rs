//! Hooks in Claude Code's format. They know its names for tools and arguments, and only the status 2 objects.

use std::path::Path;

use lair_protocol::{Action, Message};
use serde_json::{Value, json};

use super::{Occasion, Response, said};
use crate::{JobOutcome, Log, Workspace};

const OBJECTS: i32 = 2;

/// lair's names, and Claude Code's.
const TOOLS: [(&str, &str); 14] = [
    ("ask_user", "AskUserQuestion"),
    ("check_command", "BashOutput"),
    ("delegate", "Task"),
    ("delete_file", "Write"),
    ("edit_file", "Edit"),
    ("edit_lines", "Edit"),
    ("list_files", "Glob"),
    ("load_skill", "Skill"),
    ("read_file", "Read"),
    ("run_command", "Bash"),
    ("search_code", "Grep"),
    ("web_fetch", "WebFetch"),
    ("web_search", "WebSearch"),
    ("write_file", "Write"),
];
const ARGUMENTS: [(&str, &str, &str); 9] = [
    ("Bash", "background", "run_in_background"),
    ("Edit", "new_text", "new_string"),
    ("Edit", "old_text", "old_string"),
    ("Glob", "directory", "path"),
    ("Grep", "directory", "path"),
    ("Grep", "pattern", "glob"),
    ("Grep", "query", "pattern"),
    ("Task", "agent", "subagent_type"),
    ("Task", "task", "prompt"),
];

fn tool_name(action: &Action) -> &str {
    let name = action.call.name.as_str();
    TOOLS.iter().find(|(own, _)| *own == name).map_or(name, |(_, theirs)| theirs)
}

fn tool_input(action: &Action, workspace: &Path) -> Value {
    let tool = tool_name(action);
    let renamed = action.call.arguments.iter().map(|(name, value)| {
        let theirs = ARGUMENTS.iter().find(|(of, own, _)| *of == tool && own == name);
        (theirs.map_or(name.as_str(), |(.., theirs)| theirs).to_owned(), value.clone())
    });
    let mut input = Value::Object(renamed.collect());
    if let Some(path) = action.call.text("file_path") {
        input["file_path"] =
            workspace.join(path).components().collect::<std::path::PathBuf>().to_string_lossy().into();
    }
    input
}

/// The event's name, and what a matcher is tried on.
fn event(occasion: Occasion<'_>) -> (&'static str, Option<&str>) {
    match occasion {
        Occasion::Call { part, result: None, .. } => ("PreToolUse", Some(tool_name(part))),
        Occasion::Call { part, .. } => ("PostToolUse", Some(tool_name(part))),
        Occasion::TurnEnd { .. } => ("Stop", None),
        Occasion::SessionStart { is_resumed } => {
            ("SessionStart", Some(if is_resumed { "resume" } else { "startup" }))
        }
        Occasion::Message(_) => ("UserPromptSubmit", None),
        Occasion::Notification { is_waiting, .. } => {
            ("Notification", Some(if is_waiting { "permission_prompt" } else { "idle_prompt" }))
        }
        Occasion::Compaction { is_asked_for } => {
            ("PreCompact", Some(if is_asked_for { "manual" } else { "auto" }))
        }
    }
}

/// Plain names with `|` or `,` between them match whole. Anything else is a regular expression.
pub(super) fn matches(matcher: &str, occasion: Occasion<'_>) -> bool {
    let Some(subject) = event(occasion).1.filter(|_| matcher != "*") else { return true };
    if matcher.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-|, ".contains(letter)) {
        return matcher
            .split(['|', ','])
            .any(|name| name.trim() == subject || (name.trim(), subject) == ("Agent", "Task"));
    }
    regex::Regex::new(matcher).is_ok_and(|pattern| pattern.is_match(subject))
}

pub(super) fn input(occasion: Occasion<'_>, log: &dyn Log, files: &dyn Workspace) -> Value {
    let (session, workspace) = (log.session(), files.root());
    let (name, subject) = event(occasion);
    let mut input = match occasion {
        Occasion::Call { call, part, result } => {
            let tool_input = tool_input(part, workspace);
            let response = result
                .map(|text| json!({"stdout": text, "filePath": tool_input["file_path"], "success": true}));
            json!({"tool_name": subject, "tool_use_id": call.call_id, "tool_input": tool_input, "tool_response": response})
        }
        Occasion::TurnEnd { is_again } => json!({"stop_hook_active": is_again}),
        Occasion::SessionStart { .. } => json!({"source": subject}),
        Occasion::Message(text) => json!({"prompt": text}),
        Occasion::Notification { text, .. } => {
            json!({"message": text, "title": "lair", "notification_type": subject})
        }
        Occasion::Compaction { .. } => json!({"trigger": subject, "custom_instructions": ""}),
    };
    input["hook_event_name"] = name.into();
    input["session_id"] = session.to_string().into();
    input["cwd"] = workspace.to_string_lossy().into();
    // Copying the conversation for each call would be slow, and it is at a turn's end that hooks read it.
    let transcript = matches!(occasion, Occasion::TurnEnd { .. })
        .then(|| files.hand_over("transcript.jsonl", &transcript(log)));
    input["transcript_path"] = transcript.flatten().unwrap_or("/dev/null".to_owned()).into();
    input
}

/// What the user and the model have said, a message on each line.
fn transcript(log: &dyn Log) -> String {
    let line = |message: &Message| {
        let (role, text) = match message {
            Message::User(message) => ("user", &message.text),
            Message::Assistant(reply) => ("assistant", &reply.text),
            Message::Tool(_) => return None,
        };
        Some(format!(
            "{}\n",
            json!({"type": role, "message": {"role": role, "content": [{"type": "text", "text": text}]}})
        ))
    };
    let messages = log.conversation().messages();
    messages.iter().filter_map(line).collect()
}

pub(super) fn response(occasion: Occasion<'_>, outcome: &JobOutcome, workspace: &Path) -> Response {
    if outcome.code == Some(OBJECTS) {
        return Response { objection: Some(outcome.stderr.clone()), ..Response::default() };
    }
    if !outcome.succeeded {
        return Response { warning: Some(outcome.report.clone()), ..Response::default() };
    }
    let Some(output) = serde_json::from_str(&outcome.stdout).ok().filter(Value::is_object) else {
        let is_for_model = matches!(occasion, Occasion::SessionStart { .. } | Occasion::Message(_));
        return Response { remark: said(&outcome.stdout).filter(|_| is_for_model), ..Response::default() };
    };
    let (own, text) = (&output["hookSpecificOutput"], |value: &Value| value.as_str().and_then(said));
    let reason = |value: &Value| {
        Some(
            text(value).or(text(&output["systemMessage"])).unwrap_or_else(|| "It gave no reason.".to_owned()),
        )
    };
    let objection = match occasion {
        _ if output["continue"] == false && matches!(occasion, Occasion::TurnEnd { .. }) => None,
        _ if output["continue"] == false => reason(&output["stopReason"]),
        _ if output["decision"] == "block" => reason(&output["reason"]),
        _ if own["permissionDecision"] == "deny" => reason(&own["permissionDecisionReason"]),
        // The log holds the call that runs, so the model has to make the changed one itself.
        Occasion::Call { part, result: None, .. }
            if differs(&own["updatedInput"], &tool_input(part, workspace)) =>
        {
            Some(format!("Make the call with these arguments instead: {}", own["updatedInput"]))
        }
        _ => None,
    };
    let (remark, warning) = (text(&own["additionalContext"]), text(&output["systemMessage"]));
    Response { objection, remark, warning, asks: own["permissionDecision"] == "ask" }
}

fn differs(wanted: &Value, given: &Value) -> bool {
    wanted.as_object().is_some_and(|wanted| wanted.iter().any(|(name, value)| given[name] != *value))
}
