//! Where pnpm keeps its store.
//!
//! pnpm writes the store's path into `node_modules`, and refuses to add to a project that was installed from another.
//! So where there are mounts, the project's own store is shown at the path of the user's.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Variables;
use crate::Policy;
use crate::layout::Layout;

/// The project's own store, in its cache.
pub(crate) const STORE: &str = "pnpm";

/// The user's store, if there is one that can be covered. Newer versions run programs from its `links`.
pub(crate) fn users_store(policy: &Policy, home: &Path) -> Option<PathBuf> {
    let data = policy.var("XDG_DATA_HOME").map_or_else(|| home.join(".local/share"), PathBuf::from);
    let store = policy.var("PNPM_HOME").map_or_else(|| data.join("pnpm"), PathBuf::from).join("store");
    let runs_programs = store.read_dir().ok()?.flatten().any(|version| version.path().join("links").exists());
    (!runs_programs && store.canonicalize().ok()? == store).then_some(store)
}

/// Left to itself, pnpm would make a store in the workspace, as the only place that it can make hard links from.
/// npm warns of this variable, so only commands that may run pnpm get it.
pub(crate) fn variables(layout: &Layout, line: &str, has_mounts: bool) -> Variables {
    let may_run = line.contains("pnpm") || layout.workspace.join("pnpm-lock.yaml").exists();
    let Some(cache) = layout.cache.as_ref().filter(|_| may_run) else { return Vec::new() };
    let covered = layout.pnpm_store.clone().filter(|_| has_mounts);
    let store = OsString::from(covered.unwrap_or_else(|| cache.join(STORE)));
    ["npm_config_store_dir", "pnpm_config_store_dir"].map(|name| (name.into(), store.clone())).into()
}
