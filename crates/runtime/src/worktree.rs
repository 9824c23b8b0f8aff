//! Recognises the worktrees of `--worktree`. A session there has its project's settings, trust and caches.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use lair_config::Host;
use lair_sandbox::Replica;

/// The ending of the link that leads from a repository's folder of worktrees to the user's checkout.
const CHECKOUT: &str = "checkout";

/// The worktree that a workspace lies in, or lay in.
#[derive(Clone, Debug)]
pub struct InWorktree {
    pub name: String,
    /// The same folder in the user's own checkout.
    pub project: PathBuf,
    /// How far the workspace lies below the worktree's top.
    depth: usize,
}

impl InWorktree {
    pub fn find(host: &Host, workspace: &Path) -> Option<Self> {
        let all = host.worktrees_dir().canonicalize().ok()?;
        let mut parts = workspace.strip_prefix(&all).ok()?.iter();
        let (group, name) = (all.join(parts.next()?), parts.next()?.to_str()?.to_owned());
        let project = match group.join(&name).exists() {
            true => Some(lair_sandbox::repository_home(workspace)).filter(|project| project != workspace)?,
            false => {
                group.with_added_extension(CHECKOUT).read_link().ok()?.iter().chain(parts.clone()).collect()
            }
        };
        Some(Self { name, project, depth: parts.count() })
    }

    /// Call it before the worktree at `top` is removed, so that its sessions stay those of its project.
    pub fn remember_checkout(top: &Path) {
        if let Some(group) = top.parent() {
            // The link is there already if another worktree of this repository was removed.
            let _ = std::os::unix::fs::symlink(
                lair_sandbox::repository_home(top),
                group.with_added_extension(CHECKOUT),
            );
        }
    }

    /// Has what leads to the user's own files, such as an editable install, lead to the worktree's.
    pub(crate) fn replica(&self, host: &Host, workspace: &Path) -> Option<Replica> {
        let [path, original] = [workspace, &self.project].map(|folder| folder.ancestors().nth(self.depth));
        let borrowed = installed_in(host, original?, &self.project);
        Some(Replica { path: path?.to_owned(), original: original?.to_owned(), borrowed })
    }
}

/// The repository's data and the installed packages of a checkout: those at its top or in the project's folder, and
/// those on the `PATH`. Anything else there may be the user's version of what a worktree changes. It blocks.
pub fn installed_in(host: &Host, top: &Path, project: &Path) -> Vec<PathBuf> {
    let on_path: Vec<_> = host.var("PATH").into_iter().flat_map(std::env::split_paths).collect();
    let near = [top, project].into_iter().flat_map(Path::read_dir).flatten().flatten();
    let folders =
        near.map(|entry| entry.path()).chain(on_path.iter().flat_map(|it| it.ancestors()).map(Into::into));
    let is_installed =
        |it: &PathBuf| it.starts_with(top) && it != top && it.is_dir() && lair_proof::is_installed(it);
    Vec::from_iter(folders.filter(is_installed).collect::<BTreeSet<_>>())
}
