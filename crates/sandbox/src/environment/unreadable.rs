//! Has git leave alone the files that the model may not read. It would otherwise add a hidden file as an empty one,
//! and show a tracked one's content in a diff.

use std::ffi::OsString;
use std::path::PathBuf;

use super::lfs::glob;
use crate::Sandbox;

/// Each of git's lists: its setting, its usual name, and what follows a pattern in it.
const LISTS: [(&str, &str, &str); 2] =
    [("core.excludesFile", "ignore", ""), ("core.attributesFile", "attributes", " -diff")];

impl Sandbox {
    /// The variable that gives git longer copies of the user's own lists.
    pub(crate) fn git_without_unreadable(&self) -> Option<(OsString, OsString)> {
        let top = self.work_tree().unwrap_or(self.workspace());
        let hidden = self.layout.unreadable.paths(false);
        // A space would end a pattern among the attributes.
        let patterns =
            hidden.iter().filter_map(|path| Some(glob(path.strip_prefix(top).ok()?)?.replace(' ', "?")));
        let patterns: Vec<_> =
            patterns.flat_map(|pattern| [format!("/{pattern}/**"), format!("/{pattern}")]).collect();
        if patterns.is_empty() {
            return None;
        }
        let setting = |(key, name, rest): (&str, &str, &str)| {
            let lines: String = patterns.iter().map(|pattern| format!("\n{pattern}{rest}")).collect();
            let own = self.users_list(key, name).and_then(|file| std::fs::read_to_string(file).ok());
            let file = self.put_in_temp(&format!(".git-{name}"), &(own.unwrap_or_default() + &lines)).ok()?;
            Some(format!("'{key}={}'", file.to_str()?.replace('\'', r"'\''")))
        };
        let settings = LISTS.into_iter().map(setting).collect::<Option<Vec<_>>>()?;
        Some(("GIT_CONFIG_PARAMETERS".into(), settings.join(" ").into()))
    }

    /// Only the user's own settings are asked, since a repository's could name any file.
    fn users_list(&self, key: &str, name: &str) -> Option<PathBuf> {
        let policy = Some(&self.launcher.policy).filter(|policy| !policy.is_confined)?;
        let mut git = policy.git_command(self.workspace()).ok()?;
        let named = git.args(["config", "--global", "--path", key]).output().ok()?;
        if named.status.success() {
            return Some(String::from_utf8_lossy(&named.stdout).trim_end().into());
        }
        Some(policy.place("XDG_CONFIG_HOME", ".config")?.join("git").join(name))
    }
}
