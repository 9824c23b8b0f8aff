//! Finds where the workspace's git repository keeps its data, without starting git.

use std::path::{Path, PathBuf};

use crate::files::read_small;
use crate::layout::real_path;

/// The nearest `.git` and, if that is a file as in a worktree or submodule, the folders behind it.
pub(crate) fn git_paths(workspace: &Path) -> Vec<PathBuf> {
    let own = workspace.join(".git");
    let mut candidates = workspace.ancestors().map(|folder| folder.join(".git"));
    let Some(dot_git) = candidates.find(|path| path.exists()) else { return vec![own] };
    let mut paths = vec![own, real_path(&dot_git)];
    if let Some(folder) = pointer(&dot_git, "gitdir:") {
        paths.extend(pointer(&folder.join("commondir"), ""));
        paths.push(folder);
    }
    // A repository is untrusted, and `git_write` opens these paths: they must be what they claim to be.
    paths.retain(|path| path.ends_with(".git") || is_git_folder(path));
    paths.dedup();
    paths
}

fn is_git_folder(path: &Path) -> bool {
    path.join("HEAD").is_file() && (path.join("objects").is_dir() || path.join("commondir").is_file())
}

/// The path that a one-line file of git's names.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = read_small(file)?;
    Some(real_path(&file.parent()?.join(text.strip_prefix(prefix)?.trim())))
}
