//! Which folders a caller may work in. Inside one, the sandbox takes over.

use std::{
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use lair_runtime::{Host, InWorktree};

use crate::{
    access::Caller,
    error::{ApiError, Result},
};

/// The folder under the root that holds a folder for each confined owner.
const USERS: &str = "users";
const MAX_PATH_BYTES: usize = 1024;

pub struct Workspaces {
    /// The real path of the folder that all workspaces lie under.
    pub root: PathBuf,
    pub(crate) host: Arc<Host>,
    pub(crate) has_accounts: bool,
}

impl Workspaces {
    /// Whether this owner has a folder of their own, and sessions that can read nothing else.
    pub fn confines(&self, owner: &str) -> bool {
        // A token from the settings would otherwise work in the root, above every user's folder.
        owner.starts_with("user:") || self.has_accounts && owner.starts_with("token:")
    }

    /// The folder that all of an owner's workspaces lie under.
    pub fn home_of(&self, owner: &str) -> PathBuf {
        match self.confines(owner) {
            true => self.root.join(USERS).join(lair_accounts::folder_of(owner)),
            false => self.root.clone(),
        }
    }

    /// The real path of the folder that a caller names from their home. It may not exist yet.
    pub fn resolve(&self, caller: &Caller, name: Option<&str>) -> Result<PathBuf> {
        let (home, name) = (self.home_of(&caller.owner), name.unwrap_or_default().trim());
        if name.len() > MAX_PATH_BYTES || name.contains(char::is_control) {
            return Err(ApiError::invalid(
                "a workspace's path has up to 1,024 bytes, and no control characters",
            ));
        }
        let outside = || ApiError::forbidden(format!("the workspace {name:?} is outside the server's root"));
        let path = PathBuf::from(name.replace('\\', "/"));
        let tilde = self.host.user_home().filter(|_| !self.confines(&caller.owner)).unwrap_or(&home);
        let path = path.strip_prefix("~").map_or_else(|_| home.join(&path), |rest| tilde.join(rest));
        let real = real_path(&path).ok_or_else(outside)?;
        let inside = real.strip_prefix(&home).map_err(|_| outside())?;
        // Hidden folders are refused, because choosing `.git/hooks` as the workspace would make it writable.
        if !caller.is_operator() && inside.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) {
            return Err(ApiError::forbidden(format!(
                "only the operator works in a hidden folder like {name:?}"
            )));
        }
        if !caller.is_operator() && self.is_lairs_own(&real, &home) {
            return Err(ApiError::forbidden(format!(
                "{name:?} holds lair's own files, so only the operator works there"
            )));
        }
        if real.exists() && !real.is_dir() {
            return Err(ApiError::invalid(format!("the workspace {name:?} is a file, not a folder")));
        }
        Ok(real)
    }

    /// Whether `path` is in one of lair's own folders, which keep trust, approvals, agents and packages. The sandbox
    /// would make a workspace there writable.
    fn is_lairs_own(&self, path: &Path, home: &Path) -> bool {
        let host = &self.host;
        let mut own =
            [host.config_dir(), host.data_dir(), host.cache_dir()].into_iter().filter_map(real_path);
        own.any(|own| path.starts_with(&own) && own.starts_with(home))
    }

    /// The worktree that a workspace lies in. Only the operator has any.
    pub fn worktree_of(&self, owner: &str, workspace: &Path) -> Option<InWorktree> {
        (owner == lair_store::OPERATOR).then(|| InWorktree::find(&self.host, workspace))?
    }

    /// The workspace itself or, for one in a worktree, the same folder of the user's own checkout.
    pub fn project_of(&self, owner: &str, workspace: &Path) -> PathBuf {
        self.worktree_of(owner, workspace).map_or_else(|| workspace.to_owned(), |worktree| worktree.project)
    }

    /// A stored workspace may have come from the terminal, or have been replaced by a link since.
    pub fn check(&self, owner: &str, workspace: &Path) -> Result<()> {
        if self.project_of(owner, workspace).starts_with(self.home_of(owner))
            && real_path(workspace).as_deref() == Some(workspace)
        {
            return Ok(());
        }
        Err(ApiError::forbidden(
            "this session's workspace is outside the server's root, so it can only be read",
        ))
    }
}

/// The names of the folders in one that has been resolved, without hidden ones and links.
pub(crate) fn folders_in(folder: &Path) -> Vec<String> {
    const MAX_ENTRIES: usize = 10_000;
    let entries = folder.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES);
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut names: Vec<_> = folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    // A command may have put a link in the folder's place for a moment, so each name is looked up again.
    let is_inside = |path: PathBuf| real_path(&path).is_some_and(|real| real == path && real.is_dir());
    names.retain(|name| !name.starts_with('.') && is_inside(folder.join(name)));
    names.sort_by_key(|name| name.to_lowercase());
    names
}

/// Follows the links in the part that exists. `None` if one dangles, or if the rest leads up.
fn real_path(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let mut real = existing.canonicalize().ok()?;
    for part in path.strip_prefix(existing).ok()?.components() {
        match part {
            Component::Normal(name) => real.push(name),
            Component::CurDir => {}
            _ => return None,
        }
    }
    Some(real)
}
