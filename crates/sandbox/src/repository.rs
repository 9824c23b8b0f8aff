//! Finds where the workspace's git repository keeps its data, without starting git.

use std::path::{Path, PathBuf};

use crate::files::{entries, open_folder, read_small};
use crate::layout::real_path;

/// Enough for a folder of projects, and few enough not to delay the start in a huge one.
const MAX_NESTED: usize = 256;

/// The `.git` of the workspace, of its submodules and of the repositories directly in it.
pub(crate) fn git_paths(workspace: &Path) -> Vec<PathBuf> {
    let modules = read_small(&workspace.join(".gitmodules")).unwrap_or_default();
    let submodules = modules.lines().filter_map(|line| {
        let (key, value) = line.split_once('=')?;
        (key.trim() == "path").then(|| workspace.join(value.trim().trim_matches('"')))
    });
    let children = entries(workspace).map(|entry| entry.path());
    let nested = submodules.take(MAX_NESTED).chain(children.take(MAX_NESTED));
    let nested = nested.filter_map(|folder| folder.join(".git").canonicalize().ok());
    let mut paths = enclosing(workspace);
    paths.extend(nested.filter(|path| path.starts_with(workspace) && path.ends_with(".git")));
    paths
}

/// One path for all worktrees of a repository: the place of `workspace` in the main checkout. Without a
/// repository, or in that checkout, it is the workspace's real path.
pub fn repository_home(workspace: &Path) -> PathBuf {
    let workspace = workspace.canonicalize().unwrap_or_else(|_| workspace.to_owned());
    let top = workspace.ancestors().find(|folder| folder.join(".git").exists());
    let in_main =
        |top: &Path| Some(main_checkout(top)?.iter().chain(workspace.strip_prefix(top).ok()?).collect());
    top.and_then(in_main).unwrap_or(workspace)
}

/// Anyone can write a `.git` file, so it counts only if the repository lists this worktree as its own.
fn main_checkout(worktree: &Path) -> Option<PathBuf> {
    let dot_git = worktree.join(".git");
    let entry = pointer(&dot_git, "gitdir:")?;
    let common = pointer(&entry.join("commondir"), "")?;
    let is_listed =
        entry.parent()? == common.join("worktrees") && pointer(&entry.join("gitdir"), "")? == dot_git;
    // A bare repository has no checkout.
    is_listed.then(|| common.parent().filter(|_| common.ends_with(".git")).unwrap_or(&common).to_owned())
}

/// The nearest `.git` and, if that is a file as in a worktree or submodule, the folders behind it.
fn enclosing(workspace: &Path) -> Vec<PathBuf> {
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

/// Only what exists can be made read-only, so a repository without a folder for hooks gets an empty one.
pub(crate) fn ensure_hooks(git: &Path) {
    if git.join("objects").is_dir()
        && let Ok(folder) = open_folder(git, false)
    {
        let _ = rustix::fs::mkdirat(folder, "hooks", rustix::fs::Mode::from_raw_mode(0o777));
    }
}

/// Where the hooks of a submodule are, given its `.git` file. They lie within its parent's `.git`.
pub(crate) fn hooks_behind(dot_git: &Path) -> Option<PathBuf> {
    Some(pointer(dot_git, "gitdir:")?.join("hooks"))
}

fn is_git_folder(path: &Path) -> bool {
    path.join("HEAD").is_file() && (path.join("objects").is_dir() || path.join("commondir").is_file())
}

/// The path that a one-line file of git's names.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = read_small(file)?;
    Some(real_path(&file.parent()?.join(text.strip_prefix(prefix)?.trim())))
}
