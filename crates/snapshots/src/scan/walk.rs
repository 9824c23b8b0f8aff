//! Finds what differs from the last scan, by names and stamps alone. No file is read here.

use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    ops::Bound,
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::ffi::OsStrExt,
    },
    path::{Path, PathBuf},
    sync::atomic::Ordering::Relaxed,
};

use rayon::prelude::*;
use rustix::fs::{Dir, FileType, OFlags, Stat};

use super::{Pass, Scan};
use crate::{
    Error,
    disk::{self, Place},
    git::Fingerprint,
    model::{self, Entry, Gap, Hash, Item, Tracked},
    stamp,
};

const MAX_DEPTH: usize = 100;

/// An entry, with what remains to be done before it can be stored.
pub(super) struct Node {
    pub entry: Entry,
    pub work: Work,
}

pub(super) enum Work {
    None,
    /// A file or link that has to be read.
    Read(Fingerprint),
    /// A folder whose listing has changed.
    List(Vec<Node>),
}

impl From<Entry> for Node {
    fn from(entry: Entry) -> Self {
        Self { entry, work: Work::None }
    }
}

pub(super) fn names_in(folder: &OwnedFd) -> rustix::io::Result<Vec<OsString>> {
    let mut names = Vec::new();
    for entry in Dir::read_from(folder)? {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        if name != "." && name != ".." {
            names.push(name.to_owned());
        }
    }
    names.sort_unstable();
    Ok(names)
}

impl Scan<'_> {
    /// The sorted names in a folder. It is watched first, so that no change falls between the two.
    pub(super) fn list(&self, folder: &OwnedFd, path: &Path) -> rustix::io::Result<Vec<OsString>> {
        self.watcher.watch(folder.as_fd(), path);
        names_in(folder)
    }

    /// Looks at every name in a folder, and below.
    pub(super) fn folder(
        &self,
        folder: &OwnedFd,
        path: &Path,
        names: &[OsString],
        last: Option<Hash>,
    ) -> Result<Work, Error> {
        if self.entries.fetch_add(names.len(), Relaxed) + names.len() > self.snapshots.limits.entries {
            return Err(Error::TooLarge(self.root.to_owned()));
        }
        self.check_stop()?;
        let known = self.vault.tree(last)?;
        let visit = |name: &OsString| {
            self.entry(Place { folder: folder.as_fd(), name }, &path.join(name), model::find(&known, name))
        };
        let nodes = names.par_iter().map(visit).collect::<Result<_, _>>()?;
        Ok(work_for(nodes, last.map(|_| &known[..])))
    }

    /// Looks only at the paths below a folder that the watcher has named.
    pub(super) fn part(
        &self,
        folder: BorrowedFd,
        path: &Path,
        last: Hash,
        dirty: &BTreeSet<PathBuf>,
    ) -> Result<Work, Error> {
        let known = self.vault.tree(Some(last))?;
        let below = dirty.range::<Path, _>((Bound::Excluded(path), Bound::Unbounded));
        let names: BTreeSet<_> =
            below.map_while(|dirty| dirty.strip_prefix(path).ok()?.iter().next()).collect();
        let untouched = known.iter().filter(|entry| !names.contains(&*entry.name));
        let mut nodes: Vec<Node> = untouched.cloned().map(Node::from).collect();
        for name in names {
            let (place, path, known) = (Place { folder, name }, path.join(name), model::find(&known, name));
            let passed = known.filter(|_| !dirty.contains(&path)).and_then(|known| {
                Some((known, known.tree?, place.open(OFlags::RDONLY | OFlags::DIRECTORY).ok()?))
            });
            nodes.push(match passed {
                Some((known, tree, inner)) => {
                    Node { entry: known.clone(), work: self.part(inner.as_fd(), &path, tree, dirty)? }
                }
                None => self.entry(place, &path, known)?,
            });
        }
        nodes.sort_unstable_by(|a, b| a.entry.name.cmp(&b.entry.name));
        Ok(work_for(nodes, Some(&known)))
    }

    fn entry(&self, place: Place, path: &Path, known: Option<&Entry>) -> Result<Node, Error> {
        let name = place.name.to_owned();
        let blank = Entry { name, item: Item::Absent, tree: None, stamp: [0; 8], is_settled: false };
        // A workspace within a writable folder has a tree of its own.
        if !self.snapshots.covers(path) || path.as_os_str() == self.snapshots.workspace.as_os_str() {
            return Ok(blank.into());
        }
        let node = match place.stat() {
            Err(errno) => Entry { item: disk::unreadable(errno), ..blank }.into(),
            Ok(_) if self.is_guarded_repository(place.name, path, known) => {
                Entry { item: Item::Uncovered(Gap::Repository), ..blank }.into()
            }
            Ok(stat) if FileType::from_raw_mode(stat.st_mode).is_dir() => {
                self.subfolder(place, path, disk::mode(&stat), blank, known)?
            }
            Ok(stat) => self.file(path, &stat, blank, known),
        };
        if self.is_first() || known.is_none_or(|known| known.item != node.entry.item) {
            self.note_unsaved(path, &node.entry.item);
        }
        Ok(node)
    }

    fn subfolder(
        &self,
        place: Place,
        path: &Path,
        mode: u32,
        blank: Entry,
        known: Option<&Entry>,
    ) -> Result<Node, Error> {
        let folder = match place.open(OFlags::RDONLY | OFlags::DIRECTORY) {
            Ok(folder) => folder,
            Err(errno) => return Ok(Entry { item: disk::unreadable(errno), ..blank }.into()),
        };
        let last = known.and_then(|known| known.tree);
        // What was covered when the turn began stays covered, whatever a command has put in it.
        let stays_covered = last.is_some() && !self.is_first();
        if !stays_covered && self.is_rebuilt(place, &folder, path, known) {
            self.guard_checkouts_in(path);
            return Ok(Entry { item: Item::Uncovered(Gap::Rebuilt), ..blank }.into());
        }
        if path.components().count() > MAX_DEPTH {
            return Ok(Entry { item: Item::Uncovered(Gap::TooLarge), ..blank }.into());
        }
        Ok(match self.list(&folder, path) {
            Ok(names) => Node {
                entry: Entry { item: Item::Folder { mode }, tree: last, ..blank },
                work: self.folder(&folder, path, &names, last)?,
            },
            Err(errno) => Entry { item: disk::unreadable(errno), ..blank }.into(),
        })
    }

    fn file(&self, path: &Path, stat: &Stat, blank: Entry, known: Option<&Entry>) -> Node {
        let entry =
            Entry { stamp: stamp::of(stat), is_settled: stamp::is_settled(stat, self.began_at), ..blank };
        if stat.st_nlink > 1 {
            self.watcher.watch_linked(path, entry.stamp);
        }
        let unchanged = known.filter(|known| known.stamp == entry.stamp);
        let kept = unchanged.filter(|known| match &known.item {
            Item::File(_) | Item::Link { .. } => known.is_settled,
            Item::Tracked(tracked) => !self.is_first() || self.is_still_in_git(path, tracked),
            // A turn tries once more, since there may be room by now.
            Item::Large { .. } => !self.is_first(),
            _ => false,
        });
        match (kept, FileType::from_raw_mode(stat.st_mode)) {
            (Some(known), _) => known.clone().into(),
            (None, FileType::RegularFile | FileType::Symlink) => {
                Node { entry, work: Work::Read(stat.into()) }
            }
            (None, _) => Entry { item: Item::Uncovered(Gap::Special), ..entry }.into(),
        }
    }

    /// git may drop a blob once the index no longer names it.
    fn is_still_in_git(&self, path: &Path, tracked: &Tracked) -> bool {
        self.relies_on_git.store(true, Relaxed);
        self.pass == Pass::First && self.index().holds(self.relative(path), &tracked.blob)
    }
}

/// A folder in which nothing has changed keeps its stored listing, and takes no memory.
fn work_for(mut nodes: Vec<Node>, known: Option<&[Entry]>) -> Work {
    nodes.retain(|node| node.entry.item != Item::Absent || matches!(node.work, Work::Read(_)));
    let is_same = known.is_some_and(|known| nodes.iter().map(|node| &node.entry).eq(known))
        && nodes.iter().all(|node| matches!(node.work, Work::None));
    if is_same { Work::None } else { Work::List(nodes) }
}
