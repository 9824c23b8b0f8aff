//! The protocol, as the chat is taught it.

use lair_protocol::ToolSpec;

use crate::{
    parse::Kind,
    plan::{FINISH, tool_for},
};

const INTRODUCTION: &str = "\
You are working on a project on my computer, through a program called lair. You cannot reach its files with any tool of \
your own. Instead, write the commands below in your reply. I carry the reply to lair, which runs them, and bring you the \
results. Each round trip takes me half a minute, so do as much as you can in each reply: read all the files you may \
need at once, and send changes together with the command that tests them.";

const COMMANDS: [(Kind, &str); 8] = [
    (
        Kind::ReadFile,
        r#"Show a file, each line prefixed with `number|`. Optional: start_line, end_line.
[READ_FILE path="src/app.py"]"#,
    ),
    (
        Kind::Search,
        r#"Find lines in the project. Optional: path (a folder), pattern="*.py", regex="true", case_sensitive="true".
[SEARCH query="text to find"]"#,
    ),
    (
        Kind::CreateFile,
        r#"Create or overwrite a file. Give all of it: a placeholder such as "rest unchanged" is refused.
[CREATE_FILE path="src/app.py"]
the whole content
[/CREATE_FILE]"#,
    ),
    (
        Kind::ReplaceText,
        r#"Replace text that occurs once in a file. Optional: replace_all="true".
[REPLACE_TEXT path="src/app.py"]
the old text, copied exactly, without line numbers
[WITH]
the new text
[/REPLACE_TEXT]"#,
    ),
    (
        Kind::EditFile,
        r#"Replace a range of lines, both ends included. Use only numbers that you have been shown: never count lines yourself. An empty body deletes them; start_line="5" end_line="4" inserts before line 5. All numbers in one reply mean the file as it was before that reply, so do not adjust for your other edits. Ranges must not overlap.
[EDIT_FILE path="src/app.py" start_line="10" end_line="12"]
the new lines, without line numbers
[/EDIT_FILE]"#,
    ),
    (
        Kind::DeleteFile,
        r#"Delete a file.
[DELETE_FILE path="src/old.py"]"#,
    ),
    (
        Kind::RunCommand,
        r#"Run a bash script in the project's folder: a new shell each time, without input, in a sandbox. Optional: directory, timeout_seconds, background="true" (for servers). network="true", git_write="true" (to commit) and unsandboxed="true" each need my approval.
[RUN_COMMAND]
python3 -m unittest
[/RUN_COMMAND]"#,
    ),
    (
        Kind::Message,
        r#"Tell me something while you work. To ask me something, reply with the question alone, and I will answer here.
[MESSAGE]
text
[/MESSAGE]"#,
    ),
];

const GENERIC: &str = r#"Call one of the tools listed below, with a JSON object of arguments.
[TOOL name="tool_name"]
{"argument": "value"}
[/TOOL]"#;

const DONE: &str = "\
Finish, with your report or answer. It counts only if every other command of the reply succeeds, so it can follow your \
last change and its test. You will not see the results of a reply that finishes.
[DONE]
report
[/DONE]";

const FINISH_NOTES: &str = "\
If you cannot go on, open with [DONE status=\"blocked\"]. The report may have lines such as \"Assumed: what\", and \
\"Changed test: path: why\" for each existing test that had to change.";

const RULES: &str = "\
Rules:
- Put all commands of a reply inside one code fence of four backticks, so that copying keeps them intact.
- Each tag stands alone on its line. Text between tags is taken literally: escape nothing. Paths are relative to the project.
- Commands run in order, and one that fails does not stop the rest. READ_FILE and SEARCH run last, so they show the result.
- Never make up results. End your reply, and wait for them.";

pub(super) const REMINDER: &str =
    "Reply with your next commands, in one four-backtick fence, or finish with [DONE] ... [/DONE].";

/// Only the commands that the agent has a tool for are taught.
pub(super) fn instructions(tools: &[ToolSpec]) -> String {
    let has_tool = |kind| tools.iter().any(|tool| tool.name == tool_for(kind));
    let mut paragraphs = vec![INTRODUCTION];
    paragraphs.extend(COMMANDS.iter().filter(|(kind, _)| has_tool(*kind)).map(|(_, text)| *text));

    let others = tools.iter().filter(|tool| COMMANDS.iter().all(|(kind, _)| tool_for(*kind) != tool.name));
    let others: Vec<_> = others.filter(|tool| tool.name != FINISH).map(describe).collect();
    let generic = format!("{GENERIC}\n{}", others.join("\n"));
    paragraphs.extend((!others.is_empty()).then_some(generic.as_str()));
    paragraphs.push(DONE);
    paragraphs.extend(tools.iter().any(|tool| tool.name == FINISH).then_some(FINISH_NOTES));
    paragraphs.push(RULES);
    paragraphs.join("\n\n")
}

fn describe(tool: &ToolSpec) -> String {
    format!("- {}: {} Schema: {}", tool.name, tool.description, tool.parameters)
}
