//! Stores a folder as a tree of listings: finds what has changed, decides what to copy, and copies it.

mod budget;
mod exempt;
pub(crate) mod rebuilt;
mod walk;

use std::{
    collections::{BTreeSet, HashMap},
    io,
    os::fd::AsFd,
    path::{Path, PathBuf},
    sync::{
        OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
};

pub use budget::Unsaved;
use parking_lot::Mutex;
use rustix::fs::OFlags;
use walk::{Node, Work};

use super::{
    Error, Snapshots, Stop,
    disk::{self, Place},
    git::{Fingerprint, Index},
    model::{Entry, Gap, Hash, Item},
    vault::Vault,
    watch::Watcher,
};

const MAX_THREADS: usize = 4;

/// A file costs at least this much to copy and to keep.
const MIN_WEIGHT: u64 = 4 << 10;

/// One scan of one covered folder.
pub(super) struct Scan<'a> {
    snapshots: &'a Snapshots,
    vault: &'a Vault,
    root: &'a Path,
    watcher: &'a Watcher,
    stop: Stop<'a>,
    pass: Pass,
    relies_on_git: AtomicBool,
    began_at: i64,
    entries: AtomicUsize,
    index: OnceLock<Index>,
    nested_indexes: Mutex<HashMap<PathBuf, Index>>,
    found: Mutex<Unsaved>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Pass {
    /// A turn's first scan decides afresh what is covered, and what git holds.
    #[default]
    First,
    /// Like the first, but copies what git holds too.
    WithoutGit,
    Later {
        turn_began: i64,
    },
}

pub(super) struct Scanned {
    pub tree: Hash,
    /// What this scan has newly left unsaved.
    pub unsaved: Unsaved,
    pub relies_on_git: bool,
}

/// A file or link whose content is not yet accounted for.
struct Unread<'a> {
    path: PathBuf,
    entry: &'a mut Entry,
    fingerprint: Fingerprint,
}

impl Unread<'_> {
    fn weight(&self) -> u64 {
        self.fingerprint.size.max(MIN_WEIGHT)
    }
}

impl<'a> Scan<'a> {
    pub fn new(
        snapshots: &'a Snapshots,
        vault: &'a Vault,
        root: &'a Path,
        watcher: &'a Watcher,
        pass: Pass,
        stop: Stop<'a>,
    ) -> Self {
        Self {
            snapshots,
            vault,
            root,
            watcher,
            stop,
            pass,
            relies_on_git: AtomicBool::new(false),
            began_at: super::now(),
            entries: AtomicUsize::new(0),
            index: OnceLock::new(),
            nested_indexes: Mutex::default(),
            found: Mutex::default(),
        }
    }

    /// With `dirty`, all other paths are taken to be as in `last`.
    pub fn run(self, last: Option<Hash>, dirty: Option<&BTreeSet<PathBuf>>) -> Result<Scanned, Error> {
        let mut work = self.walk(last, dirty)?;
        let mut unread = Vec::new();
        collect_unread(self.root, &mut work, &mut unread);
        self.leave_to_git(&mut unread);
        self.leave_out_excess(&mut unread);
        self.copy(unread)?;
        let tree = self.store(work)?.or(last).ok_or(Error::Damaged)?;
        Ok(Scanned { tree, unsaved: self.found.into_inner(), relies_on_git: self.relies_on_git.into_inner() })
    }

    fn walk(&self, last: Option<Hash>, dirty: Option<&BTreeSet<PathBuf>>) -> Result<Work, Error> {
        // No link is followed: a command in an outer workspace may have put one in this one's place.
        let opened = disk::at(self.root, |place| place.open(OFlags::RDONLY | OFlags::DIRECTORY));
        let folder = opened.and_then(|folder| Ok(folder.ok_or(io::ErrorKind::NotFound)??));
        let folder = folder.map_err(Error::io(self.root))?;
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(32 << 20).build();
        pool.map_err(io::Error::other).map_err(Error::io(self.root))?.install(|| match last.zip(dirty) {
            Some((last, dirty)) => self.part(folder.as_fd(), self.root, last, dirty),
            None => {
                let names = self.list(&folder, self.root).map_err(Error::io(self.root))?;
                self.folder(&folder, self.root, &names, last)
            }
        })
    }

    /// Copying a little is quicker than asking git, and does not depend on it.
    fn leave_to_git(&self, unread: &mut Vec<Unread>) {
        if self.pass != Pass::First
            || unread.iter().map(Unread::weight).sum::<u64>() <= self.snapshots.limits.without_git
        {
            return;
        }
        let files: Vec<_> = unread.iter().map(|file| (self.relative(&file.path), file.fingerprint)).collect();
        self.relies_on_git.store(true, Ordering::Relaxed);
        let mut held = self.index().exact_copies(&files).into_iter();
        unread.retain_mut(|file| match held.next().flatten() {
            Some(tracked) => {
                file.entry.item = Item::Tracked(tracked);
                false
            }
            None => true,
        });
    }

    fn leave_out_excess(&self, unread: &mut Vec<Unread>) {
        let is_large = |file: &Unread| file.fingerprint.size > self.max_file_bytes();
        let others = unread.iter().filter(|file| !is_large(file)).map(|file| (&*file.path, file.weight()));
        let mut left_out = budget::shed(self.root, others.collect(), self.snapshots.room());
        left_out.extend(unread.iter().filter(|file| is_large(file)).map(|file| file.path.clone()));
        for file in unread.extract_if(.., |file| file.path.ancestors().any(|path| left_out.contains(path))) {
            file.entry.item = Item::Large { stamp: file.entry.stamp };
        }
        self.found.lock().files.extend(left_out);
    }

    fn copy(&self, mut unread: Vec<Unread>) -> Result<(), Error> {
        for files in unread.chunk_by_mut(|a, b| a.path.parent() == b.path.parent()) {
            let parent = files[0].path.parent().unwrap_or(self.root);
            let Some(folder) = disk::enter(parent).map_err(Error::io(parent))? else { continue };
            for Unread { path, entry, .. } in files {
                self.check_stop()?;
                let place = Place { folder: folder.as_fd(), name: &entry.name };
                entry.item = place.read(self.vault, self.max_file_bytes())?;
                self.note_unsaved(path, &entry.item);
            }
        }
        Ok(())
    }

    /// The hash of a folder's new listing, if it has one.
    fn store(&self, work: Work) -> Result<Option<Hash>, Error> {
        let Work::List(nodes) = work else { return Ok(None) };
        let mut entries = Vec::with_capacity(nodes.len());
        for Node { entry, work } in nodes.into_iter().filter(|node| node.entry.item != Item::Absent) {
            entries.push(Entry { tree: self.store(work)?.or(entry.tree), ..entry });
        }
        self.vault.put_tree(&entries).map(Some)
    }

    fn note_unsaved(&self, path: &Path, item: &Item) {
        match item.gap() {
            Some(Gap::Repository) => self.found.lock().repositories.insert(path.to_owned()),
            Some(Gap::TooLarge | Gap::Unreadable) => self.found.lock().files.insert(path.to_owned()),
            _ => false,
        };
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| self.snapshots.git(self.root).map(Index::read).unwrap_or_default())
    }

    /// Cuts bytes, since this runs for every file.
    fn relative<'p>(&self, path: &'p Path) -> &'p [u8] {
        path.as_os_str().as_encoded_bytes().get(self.root.as_os_str().len() + 1..).unwrap_or_default()
    }

    /// A large file that appears during a turn is most often one that the turn builds, and will want to build again.
    fn max_file_bytes(&self) -> u64 {
        if self.is_first() { self.snapshots.limits.file } else { self.snapshots.limits.displaced }
    }

    fn is_first(&self) -> bool {
        !matches!(self.pass, Pass::Later { .. })
    }

    fn check_stop(&self) -> Result<(), Error> {
        if (self.stop)() { Err(Error::Interrupted) } else { Ok(()) }
    }
}

fn collect_unread<'a>(folder: &Path, work: &'a mut Work, unread: &mut Vec<Unread<'a>>) {
    let Work::List(nodes) = work else { return };
    for Node { entry, work } in nodes {
        match *work {
            Work::None => {}
            Work::Read(fingerprint) => {
                unread.push(Unread { path: folder.join(&entry.name), entry, fingerprint })
            }
            Work::List(_) => collect_unread(&folder.join(&entry.name), work, unread),
        }
    }
}
