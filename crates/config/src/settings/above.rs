//! What a project's file means in a workspace that lies below its own folder: its commands run in that folder, and the
//! paths in its rules start there.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::entry::Entry;

/// `way_down` leads from a project file's folder to the workspace. A command says where it runs, so all who show it do too.
pub(super) fn seen_from_below(entry: &Entry, value: &Value, way_down: Option<&Path>) -> Value {
    let Some(way_down) = way_down else { return value.clone() };
    let way_up = vec![".."; way_down.iter().count()].join("/");
    let run_above = |command: &Value| format!("cd {way_up}; {}", command.as_str().unwrap_or_default()).into();
    let mut value = value.clone();
    match (entry.setting.key.as_str(), &mut value) {
        ("verify" | "team.setup", command) if !way_up.is_empty() => *command = run_above(command),
        ("hooks", Value::Array(hooks)) => {
            for hook in hooks {
                if !way_up.is_empty() {
                    hook["command"] = run_above(&hook["command"]);
                }
                hook["is_projects"] = true.into();
                hook["way_down"] = way_down.to_string_lossy().into();
            }
        }
        _ => {}
    }
    value
}

/// Whether a verify command begins by leaving the workspace for a folder above, as one from a file there does.
pub fn runs_above(command: &str) -> bool {
    command.starts_with("cd ..")
}

/// Each rule of an entry from above, with its `way_down`.
pub(super) fn rules(entry: &Entry, value: &Value, way_down: &Path) -> Vec<(String, PathBuf)> {
    let is_from_above = entry.setting.key.starts_with("rules.") && way_down != Path::new("");
    let rules = value.as_array().filter(|_| is_from_above).into_iter().flatten().filter_map(Value::as_str);
    rules.map(|rule| (rule.to_owned(), way_down.to_owned())).collect()
}
