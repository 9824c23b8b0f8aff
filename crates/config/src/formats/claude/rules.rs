//! `permissions`, as lair's rules.

use std::path::Path;

use serde_json::{Map, Value};

use super::{Reader, items};

#[derive(Clone, Copy)]
enum Pattern {
    Command,
    Path,
    Domain,
    None,
}

const TOOLS: [(&[&str], &[&str], Pattern); 10] = [
    (&["Bash"], &["run_command"], Pattern::Command),
    (&["Read"], &["read_file"], Pattern::Path),
    (&["Edit", "MultiEdit", "NotebookEdit"], &["edit_file", "write_file"], Pattern::Path),
    (&["Write"], &["write_file"], Pattern::Path),
    (&["Grep"], &["search_code"], Pattern::Path),
    (&["Glob", "LS"], &["list_files"], Pattern::Path),
    (&["WebFetch"], &["web_fetch"], Pattern::Domain),
    (&["WebSearch"], &["web_search"], Pattern::None),
    (&["Task", "Agent"], &["delegate"], Pattern::None),
    (&["Skill"], &["load_skill"], Pattern::None),
];

impl Reader<'_> {
    pub(super) fn read_permissions(&mut self, table: &Map<String, Value>) {
        // A `Deny` that guarded nothing would be a trap.
        let lowered =
            |name: &String| Some(name.to_lowercase()).filter(|it| it.len() <= 5 && !table.contains_key(it));
        let table = &table
            .iter()
            .map(|(name, rules)| (lowered(name).unwrap_or(name.clone()), rules.clone()))
            .collect();
        self.leave_others(table, &["additionalDirectories", "allow", "ask", "deny"], "permissions.");
        for list in ["allow", "ask", "deny"] {
            for written in items(table.get(list)) {
                match written.as_str().and_then(|rule| translate(rule, self.home)) {
                    Some(rules) => {
                        rules.into_iter().for_each(|rule| self.add(&format!("rules.{list}"), rule.into()))
                    }
                    None if list == "allow" => {
                        self.leave(format!("lair has nothing like the allow rule {written}"))
                    }
                    None => self.warn(format!("lair cannot enforce the {list} rule {written}")),
                }
            }
        }
        for folder in items(table.get("additionalDirectories")) {
            self.leave(format!("the directory {folder} is not opened. Use --writable or /add-dir"));
        }
    }
}

pub(super) fn translate(rule: &str, home: Option<&Path>) -> Option<Vec<String>> {
    let (name, pattern) = match rule.trim().split_once('(') {
        Some((name, rest)) => (name.trim(), rest.strip_suffix(')')?.trim()),
        None => (rule.trim(), ""),
    };
    let is_whole = ["", "*"].contains(&pattern);
    if name.starts_with(lair_protocol::mcp::PREFIX) {
        return is_whole.then(|| vec![name.to_owned()]);
    }
    let (_, tools, kind) =
        TOOLS.iter().find(|(names, ..)| names.iter().any(|it| it.eq_ignore_ascii_case(name)))?;
    let pattern = match kind {
        _ if is_whole => return Some(tools.iter().map(|tool| (*tool).to_owned()).collect()),
        Pattern::Command => {
            pattern.strip_suffix(":*").map_or_else(|| pattern.to_owned(), |start| format!("{start} *"))
        }
        Pattern::Path => path(pattern, home)?,
        Pattern::Domain => {
            Some(pattern.strip_prefix("domain:")?.trim()).filter(|it| !it.is_empty())?.to_owned()
        }
        Pattern::None => return None,
    };
    Some(tools.iter().map(|tool| format!("{tool}({pattern})")).collect())
}

/// There, `//` starts at the root, and a single `/` at the project.
fn path(pattern: &str, home: Option<&Path>) -> Option<String> {
    Some(match pattern {
        _ if pattern.starts_with("//") => pattern[1..].to_owned(),
        _ if pattern.starts_with('/') => format!(".{pattern}"),
        _ if pattern.starts_with("~/") => {
            format!("{}{}", home?.canonicalize().ok()?.to_str()?, &pattern[1..])
        }
        _ => pattern.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_keep_their_meaning_or_are_not_taken() {
        let translated = |rule| translate(rule, Some(Path::new("/usr"))).map(|rules| rules.join(" + "));
        for (rule, own) in [
            ("Bash(git push:*)", "run_command(git push *)"),
            ("Bash(*)", "run_command"),
            ("Read(./.env.*)", "read_file(./.env.*)"),
            ("Read(~/notes/**)", "read_file(/usr/notes/**)"),
            ("Edit(/docs/**)", "edit_file(./docs/**) + write_file(./docs/**)"),
            ("Write(//etc/hosts)", "write_file(/etc/hosts)"),
            ("WebFetch(domain:example.com)", "web_fetch(example.com)"),
            ("mcp__github__create_issue", "mcp__github__create_issue"),
        ] {
            assert_eq!(translated(rule).as_deref(), Some(own));
        }
        for rule in ["TodoWrite", "Read(.env", "Agent(Explore)", "WebFetch(example.com)", "mcp__db(drop)"] {
            assert_eq!(translated(rule), None, "{rule}");
        }
    }
}
