//! Which files a session's snapshots cover.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use lair_config::{Host, SandboxMode, Settings};
use lair_sandbox::Sandbox;
use lair_snapshots::{Scope, Snapshots, StartGit};

/// Where tools keep what they can download or build again, relative to the home folder.
const CACHES: &[&str] = &[
    ".cache/bazel",
    ".cache/go-build",
    ".cache/huggingface",
    ".cache/pip",
    ".cache/uv",
    ".cargo",
    ".gradle",
    ".ivy2",
    ".local/share/pnpm",
    ".m2",
    ".npm",
    ".nuget",
    ".pub-cache",
    ".rustup",
    "Library/Caches",
    "go/pkg",
];

/// Snapshots cover nothing that the sandbox hides, and even without a sandbox none of lair's own folders.
pub(super) fn snapshots(host: &Host, sandbox: Arc<Sandbox>, settings: &Settings) -> Snapshots {
    let workspace = sandbox.workspace().to_owned();
    let home = host.user_home().map(real);
    let is_confined = sandbox.is_confined();
    let may_write = !is_confined && settings.sandbox.mode != SandboxMode::ReadOnly;
    let writable =
        settings.sandbox.writable.iter().filter(|_| may_write).map(|folder| real(&workspace.join(folder)));
    let is_cache = |folder: &Path| {
        let below = home.as_ref().and_then(|home| folder.strip_prefix(home).ok());
        below.is_some_and(|below| {
            below == Path::new(".cache") || CACHES.iter().any(|cache| below.starts_with(cache))
        })
    };
    let writable = writable
        .filter(|folder| !is_cache(folder) && !temp_folders(host).any(|temp| temp == *folder))
        .collect();

    let own = [host.data_dir(), host.config_dir(), host.cache_dir()].map(real);
    let is_workspace_own = own.contains(&workspace);
    let is_hidden = move |path: &Path| {
        // Compared as bytes, since this runs for every file.
        is_workspace_own
            || own.iter().any(|own| own.as_os_str() == path.as_os_str())
            || !sandbox.is_readable(path)
    };
    // git would read a stranger's repository with the operator's rights.
    let git = (!is_confined).then(|| start_git(host));
    let scope = Scope { writable, home, is_hidden: Some(Arc::new(is_hidden)), git };
    Snapshots::new(&data_folder(host), &workspace, scope)
}

/// Enough to find a workspace's snapshots, but not to scan it.
pub(crate) fn stored(host: &Host, workspace: &Path) -> Snapshots {
    Snapshots::new(&data_folder(host), workspace, Scope::default())
}

pub(crate) fn data_folder(host: &Host) -> PathBuf {
    real(host.data_dir())
}

/// A file in the temp folder will be gone with the session.
pub(super) fn is_scratch(host: &Host, workspace: &Path, path: &Path) -> bool {
    !path.starts_with(workspace) && temp_folders(host).any(|folder| path.starts_with(folder))
}

fn temp_folders(host: &Host) -> impl Iterator<Item = PathBuf> {
    host.var("TMPDIR").into_iter().map(Path::new).chain([Path::new("/tmp")]).map(real)
}

fn start_git(host: &Host) -> StartGit {
    let environment = host.environment();
    Arc::new(move |folder| lair_sandbox::git_command(folder, &environment).ok())
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.components().collect())
}
