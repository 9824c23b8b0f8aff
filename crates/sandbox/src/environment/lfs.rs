//! Lets git read a repository that uses LFS while its `.git` is read-only.
//!
//! To tell whether a file has changed, LFS stores it, so even `git status` writes. It is given a folder in the temp
//! folder for that, but only in the read-only repositories: any other must keep what it commits.

use std::ffi::OsString;
use std::path::Path;

use super::Variables;
use crate::Policy;
use crate::files::replace;
use crate::layout::Layout;

/// Git's settings, as variables that add to those which the user has set in the same way.
pub(crate) fn scratch_storage(policy: &Policy, layout: &Layout) -> Option<Variables> {
    let with_lfs = layout
        .repositories()
        .into_iter()
        .filter(|git| git.join("lfs").is_dir() || git.join("modules").is_dir());
    // The second pattern is for the worktrees and submodules whose data lies in the same folder.
    let patterns: Vec<_> =
        with_lfs.filter_map(|git| glob(&git)).flat_map(|git| [format!("{git}/"), git]).collect();
    if patterns.is_empty() {
        return None;
    }
    let settings = layout.temp.join(".lfs-settings");
    if !settings.exists() {
        let storage = layout.temp.join(".lfs").to_str()?.replace('\\', "\\\\").replace('"', "\\\"");
        replace(&settings, format!("[lfs]\nstorage = \"{storage}\"\n").as_bytes()).ok()?;
    }
    let inherited = policy.var("GIT_CONFIG_COUNT").filter(|_| layout.readable.is_none());
    let first: usize = inherited.and_then(|count| count.to_str()?.parse().ok()).unwrap_or(0);
    let mut variables =
        vec![("GIT_CONFIG_COUNT".into(), first.checked_add(patterns.len())?.to_string().into())];
    for (index, pattern) in (first..).zip(patterns) {
        let key = OsString::from(format!("includeIf.gitdir:{pattern}.path"));
        variables.push((format!("GIT_CONFIG_KEY_{index}").into(), key));
        variables.push((format!("GIT_CONFIG_VALUE_{index}").into(), settings.clone().into()));
    }
    Some(variables)
}

/// The pattern that matches only this path. Git takes no setting with a line break in its name.
pub(super) fn glob(path: &Path) -> Option<String> {
    let escape = |letter| if "\\*?[".contains(letter) { format!("\\{letter}") } else { String::from(letter) };
    Some(path.to_str().filter(|path| !path.contains('\n'))?.chars().map(escape).collect())
}
