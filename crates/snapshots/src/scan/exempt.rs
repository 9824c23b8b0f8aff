//! Decides which folders a scan does not enter: those that tools rebuild, and repositories.

use std::{
    ffi::OsStr,
    os::fd::{AsFd, OwnedFd},
    path::{Path, PathBuf},
};

use super::{
    Pass, Scan,
    rebuilt::{self, Rebuilt},
    walk,
};
use crate::{
    disk::Place,
    git::Index,
    heads::top_of,
    model::{Entry, Gap, Item},
    stamp,
};

/// A repository that a test suite has made holds fewer files and folders than this.
const SMALL_REPOSITORY: usize = 200;
const MAX_CHECKOUTS: usize = 10;

impl Scan<'_> {
    /// A folder in which git tracks a file is never one.
    pub(super) fn is_rebuilt(
        &self,
        place: Place,
        folder: &OwnedFd,
        path: &Path,
        known: Option<&Entry>,
    ) -> bool {
        let is_in = |folder, name: &str| Place { folder, name: name.as_ref() }.stat().is_ok();
        let list = || walk::names_in(folder).unwrap_or_default();
        let verdict = rebuilt::judge(
            place.name,
            |name| is_in(folder.as_fd(), name),
            |name| is_in(place.folder, name),
            list,
        );
        let was_rebuilt = known.is_some_and(|known| known.item == Item::Uncovered(Gap::Rebuilt));
        verdict != Rebuilt::No
            && !self.tracks_a_file_in(path)
            && (verdict == Rebuilt::Yes || was_rebuilt || self.is_ignored(path) != Some(false))
    }

    /// Whether a path is a repository that is to be guarded. Two kinds are saved like other folders instead, so that
    /// commands can change and remove them: one that was made during the turn, and a small one that git ignores.
    pub(super) fn is_guarded_repository(&self, name: &OsStr, path: &Path, known: Option<&Entry>) -> bool {
        if name != ".git" && name != ".jj" {
            return false;
        }
        let Some(top) = path.parent().filter(|top| *top != self.root) else { return true };
        match (self.pass, known.map(|known| &known.item)) {
            (Pass::Later { .. }, Some(item)) => *item == Item::Uncovered(Gap::Repository),
            (Pass::Later { turn_began }, None) if !stamp::was_made_before(path, turn_began) => false,
            _ => !(has_fewer_than(&mut { SMALL_REPOSITORY }, path) && self.is_ignored(top) == Some(true)),
        }
    }

    /// People work on a dependency where it is installed. Many repositories there are a package manager's own clones.
    pub(super) fn guard_checkouts_in(&self, folder: &Path) {
        let depth = match folder.file_name().and_then(OsStr::to_str) {
            Some("vendor") if self.is_first() => 2,
            Some("node_modules") if self.is_first() => 1,
            _ => return,
        };
        let found = repositories_in(folder, depth);
        if found.len() <= MAX_CHECKOUTS {
            self.found.lock().repositories.extend(found);
        }
    }

    fn tracks_a_file_in(&self, path: &Path) -> bool {
        let Some(top) = path.parent().and_then(top_of) else { return false };
        if self.root.starts_with(top) {
            return self.index().has_below(self.relative(path));
        }
        let mut nested = self.nested_indexes.lock();
        let index = nested
            .entry(top.to_owned())
            .or_insert_with(|| self.snapshots.git(top).map(Index::read).unwrap_or_default());
        index.has_below(&path.as_os_str().as_encoded_bytes()[top.as_os_str().len() + 1..])
    }

    /// `None` outside a repository.
    fn is_ignored(&self, path: &Path) -> Option<bool> {
        Some(!self.snapshots.git(top_of(path.parent()?)?)?.ignored([path].into_iter()).is_empty())
    }
}

fn has_fewer_than(left: &mut usize, folder: &Path) -> bool {
    let Ok(entries) = std::fs::read_dir(folder) else { return false };
    entries.flatten().all(|entry| {
        *left = left.saturating_sub(1);
        *left > 0
            && (!entry.file_type().is_ok_and(|kind| kind.is_dir()) || has_fewer_than(left, &entry.path()))
    })
}

fn repositories_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let found =
        folders.flat_map(|entry| match depth > 1 || entry.file_name().as_encoded_bytes().starts_with(b"@") {
            true => repositories_in(&entry.path(), 1),
            false => Vec::from_iter(Some(entry.path().join(".git")).filter(|git| git.is_dir())),
        });
    found.collect()
}
