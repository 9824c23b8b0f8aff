//! The layout as a list of rules, and its translation for each back end.

pub(crate) mod bubblewrap;
#[cfg(target_os = "linux")]
pub(crate) mod landlock;
pub(crate) mod mounts;
#[cfg(target_os = "linux")]
pub(crate) mod namespaces;
pub(crate) mod seatbelt;
#[cfg(target_os = "linux")]
pub(crate) mod seccomp;
pub(crate) mod sockets;
pub(crate) mod view;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::claims::SHARED;
use crate::layout::{Layout, is_within};
use crate::policy::Level;
use crate::repository::hooks_behind;

/// The Landlock versions that brought what lair uses.
pub(crate) mod abi {
    /// Before it, no file could be moved to another folder, which few build tools survive.
    pub const RENAME: u32 = 2;
    #[cfg(target_os = "linux")]
    pub const TRUNCATE: u32 = 3;
    /// Signals and abstract sockets.
    pub const SCOPES: u32 = 6;
    pub const UNIX_SOCKETS: u32 = 9;
}

/// Git runs what these name, outside any sandbox, and a commit needs to change none of them.
const GIT_CODE: [&str; 3] = ["config", "config.worktree", "hooks"];

/// In order of strictness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Grant {
    Write,
    Read,
    Hide,
}

/// An exception to "everything is read-only" or, if the layout names what is readable, to "nothing is there".
/// In a list, a later rule overrides an earlier one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rule {
    /// Not a `PathBuf`, which serde refuses unless it is UTF-8.
    path: OsString,
    pub grant: Grant,
}

impl Rule {
    pub fn new(path: impl Into<PathBuf>, grant: Grant) -> Self {
        Self { path: path.into().into(), grant }
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }
}

/// What a supervisor applies to itself on Linux, inside bubblewrap or in its place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Restrictions {
    pub landlock_abi: u32,
    pub internet_sockets: bool,
    pub unix_sockets: bool,
    pub overrides_modes: bool,
    /// For the supervisor to build, where bubblewrap has not.
    pub view: Option<view::View>,
    /// For the supervisor to check before it runs anything.
    pub mounts: Vec<mounts::Mount>,
}

/// What Landlock and the broker hold where no mounts do. It comes with each command, since guards change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FileRules {
    pub landlock_abi: u32,
    pub rules: Vec<Rule>,
    /// Whether `rules` name all that can be read.
    pub is_confined: bool,
    /// The folder of the session's claims, if it may use the host's `/tmp` and `/dev/shm`.
    pub claims: Option<OsString>,
}

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
impl FileRules {
    fn with(&self, grant: Grant) -> impl Iterator<Item = &Path> {
        self.rules.iter().filter(move |rule| rule.grant == grant).map(Rule::path)
    }

    /// The folders in which anything at all may be written.
    fn writable(&self) -> impl Iterator<Item = &Path> {
        self.with(Grant::Write).chain(SHARED.iter().filter(|_| self.claims.is_some()).map(Path::new))
    }

    /// Whether a new file can appear beside a hidden one. No Landlock rule would let the command read it.
    pub fn hides_within_writable(&self) -> bool {
        self.with(Grant::Hide).any(|hidden| self.writable().any(|folder| is_within(hidden, folder)))
    }
}

/// The rule that decides about `path`.
pub(crate) fn governing<'a>(rules: &'a [Rule], path: &Path) -> Option<&'a Rule> {
    rules.iter().rfind(|rule| is_within(path, rule.path()))
}

pub(crate) fn rules(layout: &Layout, level: Level) -> Vec<Rule> {
    let mut writable = layout.writable.clone();
    let mut guarded = layout.protected.clone();
    writable.retain(|root| !level.read_only || *root == layout.temp || Some(root) == layout.cache.as_ref());
    if !level.checkout {
        guarded.extend_from_slice(&layout.settings);
    }
    writable.extend(layout.work_tree().filter(|_| level.whole_tree).map(Path::to_owned));
    let kept = layout.guarded();
    let unsaved = if level.large_write { &[][..] } else { &kept.unsaved };
    writable.retain(|root| !unsaved.contains(root));
    guarded.extend_from_slice(unsaved);
    for path in layout.git.iter().chain(&kept.repositories) {
        if level.git_write && path.is_dir() && layout.check_read(path).is_ok() {
            writable.push(path.clone());
            guarded.extend(GIT_CODE.map(|name| path.join(name)));
        } else {
            guarded.push(path.clone());
            guarded.extend(level.git_write.then(|| hooks_behind(path)).flatten());
        }
    }
    // A guard can be a repository's link to anywhere. It may only ever take rights away.
    guarded
        .retain(|path| writable.iter().any(|root| is_within(path, root)) && layout.check_read(path).is_ok());
    guarded.push(layout.workspace.clone());
    let readable = layout.readable.iter().flatten();
    guarded.extend(readable.filter(|path| !writable.iter().any(|root| is_within(path, root))).cloned());
    guarded.retain(|path| !writable.contains(path));
    guarded.extend_from_slice(&layout.borrowed);
    let borrowed = layout.replica.iter().flat_map(|replica| &replica.borrowed);
    guarded.extend(borrowed.filter(|path| !writable.contains(path)).cloned());
    let originals = layout.original.iter().chain(layout.replica.iter().map(|replica| &replica.original));
    let unreadable =
        if level.hides_unreadable { layout.unreadable.paths(level.git_write) } else { Vec::new() };
    let hidden = layout.hidden.iter().chain(&unreadable).filter(|path| layout.shows(path));
    let hidden = hidden.chain(originals).cloned().collect();

    let lists = [(writable, Grant::Write), (guarded, Grant::Read), (hidden, Grant::Hide)];
    let rules = lists
        .into_iter()
        .flat_map(|(paths, grant)| paths.into_iter().map(move |path| Rule::new(path, grant)));
    sorted(rules.collect())
}

/// Folders come before what is in them, and for one path the strictest rule comes last.
fn sorted(mut rules: Vec<Rule>) -> Vec<Rule> {
    rules.sort_by(|a, b| (&a.path, a.grant).cmp(&(&b.path, b.grant)));
    rules.dedup();
    rules
}

#[cfg(not(target_os = "linux"))]
pub(crate) mod landlock {
    pub(crate) fn abi() -> u32 {
        0
    }
}
