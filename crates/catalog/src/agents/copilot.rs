//! The names that Copilot's agent files have for tools, such as `edit/editFiles`.

const READ: &[&str] = &["read_file", "list_files"];
/// Its search tools show what they find, and its agents often list no other way to read.
const SEARCH: &[&str] = &["search_code", "list_files", "read_file"];
const EDIT: &[&str] = &["edit_file", "write_file", "read_file"];
const RUN: &[&str] = &["run_command", "check_command"];

/// A tool's name, in lower case and without its set, or the name of a whole set.
const TOOLS: [(&[&str], &[&str]); 8] = [
    (&["read", "readfile", "view", "listdirectory", "filesearch"], READ),
    (&["search", "codebase", "usages", "textsearch", "searchresults", "findtestfiles"], SEARCH),
    (&["edit", "editfiles", "createfile", "createdirectory", "editnotebook"], EDIT),
    (
        &[
            "execute",
            "runcommands",
            "runinterminal",
            "terminalcommand",
            "runtests",
            "runtasks",
            "runtask",
            "createandruntask",
        ],
        RUN,
    ),
    (&["agent", "runsubagent", "custom-agent"], &["delegate"]),
    (&["askquestions"], &["ask_user"]),
    (&["web"], &["web_fetch", "web_search"]),
    (&["fetch"], &["web_fetch"]),
];

/// The sets of the editor's own tools. Any other name before a slash is an MCP server's.
const SETS: [&str; 9] =
    ["agent", "browser", "edit", "execute", "read", "runcommands", "search", "vscode", "web"];

/// lair's tools for an entry. The list is empty for one that only an editor has, and `None` if the name is not known.
pub(super) fn tools(entry: &str) -> Option<Vec<String>> {
    let known = |name: &str| {
        let (_, tools) =
            TOOLS.iter().find(|(names, _)| names.iter().any(|known| known.eq_ignore_ascii_case(name)))?;
        Some(tools.iter().map(|tool| (*tool).to_owned()).collect())
    };
    match entry.split_once('/').filter(|_| !entry.contains('(')) {
        None => known(entry),
        Some((set, name)) if SETS.iter().any(|known| known.eq_ignore_ascii_case(set)) => {
            Some(known(if name == "*" { set } else { name }).unwrap_or_default())
        }
        Some((server, name)) => Some(vec![format!("{}{server}__{name}", lair_protocol::mcp::PREFIX)]),
    }
}
