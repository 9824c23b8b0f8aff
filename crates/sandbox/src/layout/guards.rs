//! The paths that undo has asked the sandbox to keep.

use std::collections::BTreeSet;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Layout, is_normal};
use crate::files::entries;
use crate::{Guarded, lock};

/// A file's device, inode and number of names.
type Linked = (u64, u64, u64);

#[derive(Default)]
pub(super) struct Guards {
    guarded: Arc<Guarded>,
    /// The unsaved files that have several names, and those names. Finding them takes a walk, so it is done
    /// again only when these files change.
    linked: BTreeSet<Linked>,
    other_names: Vec<PathBuf>,
}

impl Layout {
    pub fn guard(&self, mut guarded: Guarded) {
        for paths in [&mut guarded.unsaved, &mut guarded.repositories] {
            paths.retain(|path| is_normal(path) && self.is_named(path));
        }
        let mut guards = lock(&self.guards);
        // A hard link is the same file, so writing to it would empty the guarded one.
        let linked: BTreeSet<_> = guarded.unsaved.iter().filter_map(|path| linked(path)).collect();
        if linked != guards.linked {
            guards.other_names = if linked.is_empty() { Vec::new() } else { self.names_of(&linked) };
            guards.linked = linked;
        }
        guarded.unsaved.extend_from_slice(&guards.other_names);
        for paths in [&mut guarded.unsaved, &mut guarded.repositories] {
            paths.sort();
            paths.dedup();
        }
        guards.guarded = Arc::new(guarded);
    }

    pub fn guarded(&self) -> Arc<Guarded> {
        lock(&self.guards).guarded.clone()
    }

    /// Every `.git` and the like that is kept.
    pub fn repositories(&self) -> Vec<PathBuf> {
        [&self.git[..], &self.guarded().repositories].concat()
    }

    fn names_of(&self, files: &BTreeSet<Linked>) -> Vec<PathBuf> {
        let total: u64 = files.iter().map(|(_, _, names)| names).sum();
        let (mut folders, mut names) = (self.writable.clone(), BTreeSet::new());
        while let Some(folder) = folders.pop().filter(|_| (names.len() as u64) < total) {
            for entry in entries(&folder) {
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.extend(
                        Some(entry.path())
                            .filter(|path| self.check_read(path).is_ok() && !path.ends_with(".git")),
                    );
                } else if files.iter().any(|(_, inode, _)| *inode == entry.ino())
                    && linked(&entry.path()).is_some_and(|file| files.contains(&file))
                {
                    names.insert(entry.path());
                }
            }
        }
        names.into_iter().collect()
    }
}

fn linked(path: &Path) -> Option<Linked> {
    let file = path.symlink_metadata().ok().filter(|file| file.is_file() && file.nlink() > 1)?;
    Some((file.dev(), file.ino(), file.nlink()))
}
