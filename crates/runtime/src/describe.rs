//! How the calls of the built-in tools read.

use lair_protocol::{CallKind, Describer, Description, ToolCall};

pub(crate) fn built_in() -> Describer {
    Describer::default().with(describe)
}

fn describe(call: &ToolCall) -> Option<Description> {
    let arguments = &call.arguments;
    Some(match call.name.as_str() {
        "read_file" => {
            let mut description = Description::of_file(CallKind::Read, "Read", arguments);
            description.line = arguments.get("offset").and_then(|line| line.as_u64()?.try_into().ok());
            description
        }
        "write_file" => Description::of_file(CallKind::Edit, "Write", arguments),
        "edit_file" | "edit_lines" => Description::of_file(CallKind::Edit, "Edit", arguments),
        "delete_file" => Description::of_file(CallKind::Delete, "Delete", arguments),
        "render_svg" => Description::of_file(CallKind::Read, "Render", arguments),
        "list_files" => Description::new(CallKind::Search, "List", call.text("directory").unwrap_or("."))
            .with_path(arguments, "directory"),
        "search_code" => {
            Description::of(CallKind::Search, "Search", arguments, "query").with_path(arguments, "directory")
        }
        "run_command" => {
            let is_set = |name| arguments.get(name) == Some(&true.into());
            let verb = if is_set("background") { "Start" } else { "Run" };
            let verb = if is_set("unsandboxed") { format!("{verb} unsandboxed") } else { verb.to_owned() };
            Description::new(CallKind::Execute, verb, call.shell_line().unwrap_or_default())
        }
        "check_command" => Description::of(CallKind::Other, "Check job", arguments, "job"),
        "load_skill" if call.text("file").is_some() => {
            Description::of(CallKind::Read, "Load", arguments, "file")
        }
        "load_skill" => Description::of(CallKind::Read, "Load skill", arguments, "name"),
        "delegate" => Description::of(CallKind::Delegate, "Delegate", arguments, "task"),
        "ask_user" => Description::of(CallKind::Ask, "Ask", arguments, "question"),
        "display_text" => {
            let mut description = Description::of(CallKind::Show, "Show", arguments, "title");
            description.markdown = call.text("text").map(str::to_owned);
            description
        }
        _ => return None,
    })
}
