//! An agent's `tools` and `disallowedTools`, in lair's names or another program's.
//!
//! Whatever is not understood narrows the agent: such a grant gives nothing, and such a refusal takes more.

use lair_config::loose::{boolean, scalar};
use serde::Serialize;
use serde_json::Value;

use super::copilot;
use crate::front_matter::{Document, items, plain};

const DEFAULT: &str = "default";
/// Not in the default set, since every request would pay for them.
const ON_REQUEST: [&str; 1] = ["render_svg"];

/// lair's tools by the [`plain`] names that other programs have for them.
const ALIASES: [(&[&str], &str); 12] = [
    (&["read", "notebookread"], "read_file"),
    (&["write"], "write_file"),
    (&["edit", "multiedit", "apply_patch", "patch"], "edit_file"),
    (&["glob", "ls", "list"], "list_files"),
    (&["grep"], "search_code"),
    (&["bash", "shell"], "run_command"),
    (&["bashoutput", "killshell", "killbash"], "check_command"),
    (&["askuserquestion"], "ask_user"),
    (&["task", "agent"], "delegate"),
    (&["skill"], "load_skill"),
    (&["webfetch", "fetch", "web"], "web_fetch"),
    (&["websearch"], "web_search"),
];

/// Other programs' tools that lair has nothing like.
const FOREIGN: &[&str] = &[
    "changes",
    "extensions",
    "githubrepo",
    "new",
    "opensimplebrowser",
    "problems",
    "runnotebooks",
    "terminallastcommand",
    "terminalselection",
    "testfailure",
    "todo",
    "todos",
    "vscode",
    "vscodeapi",
    "todowrite",
    "todoread",
    "notebookedit",
    "slashcommand",
    "enterplanmode",
    "exitplanmode",
];

/// The tools whose calls a pattern can be tried on.
const SCOPED: [&str; 4] = ["run_command", "read_file", "write_file", "edit_file"];

/// A call must match one of `granted` and none of `refused`. Both are written like the rules in the settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ToolLimit {
    pub granted: Vec<String>,
    pub refused: Vec<String>,
}

impl ToolLimit {
    /// From an agent's file, its parent's and so on: the first list of tools, less what any of them refuses.
    pub(super) fn of<'a>(line: impl Iterator<Item = &'a ToolLists> + Clone) -> Self {
        let listed = line.clone().find_map(|lists| lists.granted.clone());
        let mut granted = listed.unwrap_or_else(|| vec![DEFAULT.to_owned()]);
        let mut refused: Vec<_> = line.flat_map(|lists| lists.refused.clone()).collect();
        if granted.iter().any(|tool| tool == DEFAULT) {
            let unasked = ON_REQUEST.iter().filter(|name| !granted.iter().any(|tool| tool == *name));
            refused.extend(unasked.map(|name| (*name).to_owned()));
        }
        for tool in granted.iter_mut().chain(&mut refused).filter(|tool| *tool == DEFAULT) {
            *tool = "*".to_owned();
        }
        Self { granted, refused }
    }
}

/// The tools that one agent's file grants and refuses.
pub(super) struct ToolLists {
    granted: Option<Vec<String>>,
    refused: Vec<String>,
}

impl ToolLists {
    /// In Copilot's files, `read` and `edit` stand for more than they do in others.
    pub fn read(document: &Document<'_>, is_copilots: bool, remarks: &mut Vec<String>) -> Self {
        Self::try_read(document, is_copilots, remarks).unwrap_or_else(|fault| {
            remarks.push(format!(
                "{fault}, so the agent gets no tools. Write `tools: Read, Grep` in the front matter"
            ));
            Self { granted: None, refused: vec!["*".to_owned()] }
        })
    }

    fn try_read(
        document: &Document<'_>,
        is_copilots: bool,
        remarks: &mut Vec<String>,
    ) -> Result<Self, String> {
        if has_stray_limit(document) {
            return Err("a line about tools is not where it can be read".to_owned());
        }
        let mut refused = Vec::new();
        let mut granted = None;
        if let Some(value) = ["tools", "allowed_tools", "tool"].iter().find_map(|field| document.get(field)) {
            let (on, off) = switches(value).ok_or("`tools` is not a list of tools")?;
            // A table that only turns tools off leaves the others as they are.
            if !on.is_empty() || off.is_empty() {
                let copilots = |entry: &str| copilot::tools(entry).filter(|_| is_copilots);
                granted = Some(
                    on.iter().flat_map(|it| copilots(it).unwrap_or_else(|| grant(it, remarks))).collect(),
                );
            }
            refused = off;
        }
        if let Some(value) = document.get("disallowed_tools") {
            refused.extend(items(value).ok_or("`disallowedTools` is not a list of tools")?);
        }
        refused.extend(document.get("permission").map(denied).transpose()?.unwrap_or_default());
        let is_plan = document.text("permission_mode").is_some_and(|mode| mode.eq_ignore_ascii_case("plan"));
        if is_plan || document.get("readonly").is_some() && document.flag("readonly") != Some(false) {
            refused.extend(["write_file", "edit_file", "run_command"].map(str::to_owned));
        }
        let refused = refused
            .iter()
            .map(|entry| refusal(entry).ok_or_else(|| format!("the refused tool {entry:?} cannot be read")));
        Ok(Self { granted, refused: refused.collect::<Result<Vec<_>, _>>()?.concat() })
    }
}

/// Whether the file tries to limit its tools in a line that is not read, as under another name, after a wrong
/// indent or in front matter that is never closed.
fn has_stray_limit(document: &Document<'_>) -> bool {
    const FIELDS: [&str; 3] = ["tools", "allowedtools", "disallowedtools"];
    let lines = match document.header {
        Some(header) => header.lines().take(usize::MAX),
        None => document.body.lines().take(30),
    };
    // A comment, or a bullet such as `- **Tools**: Vite`, is only prose.
    let names = lines.filter(|line| !line.starts_with(['#', '-', '*']));
    let names = names.filter_map(|line| line.split_once([':', '=']));
    let is_read = |name: &str| FIELDS.contains(&name) && document.get(name).is_some();
    let words = names.map(|(name, _)| name.trim()).filter(|name| !name.contains(' '));
    words.map(plain).any(|name| name.ends_with("tools") && !is_read(&name))
}

/// The entries that are turned on, and those turned off, as in `{bash: false}`.
fn switches(value: &Value) -> Option<(Vec<String>, Vec<String>)> {
    let Value::Object(table) = value else { return Some((items(value)?, Vec::new())) };
    let (mut on, mut off) = (Vec::new(), Vec::new());
    for (name, value) in table {
        if boolean(&scalar(value)?)? { &mut on } else { &mut off }.push(name.clone());
    }
    Some((on, off))
}

/// The tools that opencode's `permission` table denies, in whole or for some pattern.
fn denied(permission: &Value) -> Result<Vec<String>, &'static str> {
    fn denies(action: &Value) -> bool {
        match action {
            Value::Object(by_pattern) => by_pattern.values().any(denies),
            _ => action != "allow" && action != "ask",
        }
    }
    let Value::Object(table) = permission else {
        return if denies(permission) { Err("`permission` is not a table of tools") } else { Ok(Vec::new()) };
    };
    let names = table.iter().filter(|(_, action)| denies(action)).flat_map(|(name, _)| match name.as_str() {
        "edit" => vec!["edit", "write"],
        other => vec![other],
    });
    Ok(names.map(str::to_owned).collect())
}

fn grant(entry: &str, remarks: &mut Vec<String>) -> Vec<String> {
    let rule = parse(entry).and_then(|(tool, pattern)| match pattern {
        None => Some(tool),
        // Claude Code's `git:*` is any command that begins with the word.
        Some(pattern) if SCOPED.contains(&&*tool) => Some(format!("{tool}({})", with_prefix(pattern, " *"))),
        Some(pattern) if tool == "web_fetch" => {
            Some(format!("{tool}({})", pattern.trim_start_matches("domain:")))
        }
        Some(_) => None,
    });
    match rule {
        _ if is_foreign(entry) => Vec::new(),
        // A command that runs in the background is of no use without the means to look at it.
        Some(rule) if rule.starts_with("run_command") => vec![rule, "check_command".to_owned()],
        Some(rule) => vec![rule],
        None => {
            remarks.push(format!("lair cannot enforce the tool {entry:?}, so that entry grants nothing"));
            Vec::new()
        }
    }
}

fn refusal(entry: &str) -> Option<Vec<String>> {
    Some(match parse(entry)? {
        _ if is_foreign(entry) => Vec::new(),
        (tool, Some(pattern)) if tool == "run_command" => {
            vec![format!("{tool}({})", with_prefix(pattern, "*"))]
        }
        // Programs differ in what a pattern for paths covers, so the whole tool goes.
        (tool, _) => vec![tool],
    })
}

fn is_foreign(entry: &str) -> bool {
    FOREIGN.contains(&&*plain(entry.split('(').next().unwrap_or_default()))
}

fn with_prefix(pattern: &str, rest: &str) -> String {
    pattern.strip_suffix(":*").map_or_else(|| pattern.to_owned(), |prefix| format!("{prefix}{rest}"))
}

/// lair's name for the tool in `NAME` or `NAME(PATTERN)`, and the pattern.
fn parse(entry: &str) -> Option<(String, Option<&str>)> {
    let (name, pattern) = match entry.split_once('(') {
        Some((name, rest)) => (name, Some(rest.strip_suffix(')')?.trim())),
        None => (entry, None),
    };
    let is_name = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.*".contains(letter));
    if name.is_empty() || !is_name || pattern == Some("") {
        return None;
    }
    let alias =
        ALIASES.iter().find(|(aliases, _)| aliases.iter().any(|alias| alias.eq_ignore_ascii_case(name)));
    let tool = match (alias, name.strip_prefix("mcp__")) {
        (Some((_, tool)), _) => (*tool).to_owned(),
        (_, Some(server)) if !server.contains("__") && !server.ends_with('*') => format!("{name}__*"),
        (_, Some(_)) => name.to_owned(),
        // Some tools are named in camel case, such as `listTasks`.
        _ if name.starts_with(|first: char| first.is_ascii_lowercase()) && !name.contains('_') => {
            name.to_owned()
        }
        _ => name.to_lowercase(),
    };
    Some((tool, pattern.filter(|pattern| *pattern != "*")))
}
