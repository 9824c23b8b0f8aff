//! Stores the workspace as a tree of listings, reading only the files that changed since the last scan.

use std::{
    ffi::{OsStr, OsString},
    io,
    os::{fd::OwnedFd, unix::ffi::OsStrExt},
    path::Path,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use rayon::prelude::*;
use rustix::fs::{Dir, FileType, OFlags, Stat};

use super::{
    Error, MAX_FILE_BYTES, Snapshots, Stop,
    disk::{self, Place},
    model::{self, Entry, Gap, Hash, Item},
    rules::Rules,
    vault::Vault,
};

const MAX_THREADS: usize = 4;
const MAX_DEPTH: usize = 100;

/// So much is copied before it is known that the whole workspace is within the limits.
const FIRST_TRY_BYTES: u64 = 32 << 20;

/// Opening a file costs about as much as copying this many bytes.
const COST_OF_A_FILE: u64 = 16 << 10;

const SURVEY_TIME: Duration = Duration::from_secs(10);

/// The workspace's tree, or `None` if it is over the limits.
pub(super) fn scan(snapshots: &Snapshots, vault: &Vault, stop: Stop) -> Result<Option<Hash>, Error> {
    let failed = |source| Error::Io { path: snapshots.workspace.clone(), source };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(32 << 20).build();
    let pool = pool.map_err(|error| failed(io::Error::other(error)))?;
    let last = vault.get("SELECT tree FROM state", [])?;
    let rules = Rules::around(&snapshots.workspace);
    let run = |pass| {
        let listing = Listing::read(open_root(&snapshots.workspace).map_err(failed)?)
            .map_err(|errno| failed(errno.into()))?;
        let scan = Scan::new(snapshots, vault, stop, pass);
        pool.install(|| scan.folder(&listing, &snapshots.workspace, &rules, last, 0))
    };
    let scanned = match run(Pass::FirstTry) {
        Err(Halt::MuchToCopy) => run(Pass::Survey).and_then(|_| run(Pass::Whole)),
        scanned => scanned,
    };
    match scanned {
        Ok(tree) if tree == last => Ok(tree),
        Ok(tree) => vault.execute("UPDATE state SET tree = ?1", [tree]).map(|()| tree),
        Err(Halt::Failed(error)) => Err(error),
        Err(Halt::OverLimits | Halt::MuchToCopy) => Ok(None),
    }
}

/// Most scans have little to copy. One that has much first makes sure that it will not give up half way.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    FirstTry,
    /// Only counts.
    Survey,
    Whole,
}

enum Halt {
    MuchToCopy,
    OverLimits,
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// An open folder and its sorted names.
struct Listing {
    folder: Dir,
    names: Vec<OsString>,
}

impl Listing {
    fn read(folder: OwnedFd) -> rustix::io::Result<Self> {
        let mut folder = Dir::new(folder)?;
        let mut names = Vec::new();
        for entry in &mut folder {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            if name != "." && name != ".." {
                names.push(name.to_owned());
            }
        }
        names.sort_unstable();
        Ok(Self { folder, names })
    }

    fn has(&self, name: &str) -> bool {
        self.names.binary_search_by(|other| other.as_os_str().cmp(name.as_ref())).is_ok()
    }
}

struct Scan<'a> {
    snapshots: &'a Snapshots,
    vault: &'a Vault,
    stop: Stop<'a>,
    pass: Pass,
    began_at: i64,
    deadline: Instant,
    entries: AtomicU64,
    bytes: AtomicU64,
    copied: AtomicU64,
}

impl<'a> Scan<'a> {
    fn new(snapshots: &'a Snapshots, vault: &'a Vault, stop: Stop<'a>, pass: Pass) -> Self {
        let (entries, bytes, copied) = Default::default();
        let (began_at, deadline) = (super::now(), Instant::now() + SURVEY_TIME);
        Self { snapshots, vault, stop, pass, began_at, deadline, entries, bytes, copied }
    }

    fn folder(
        &self,
        listing: &Listing,
        path: &Path,
        rules: &Rules,
        last: Option<Hash>,
        depth: usize,
    ) -> Result<Option<Hash>, Halt> {
        let is_survey = self.pass == Pass::Survey;
        let is_late = is_survey && Instant::now() > self.deadline;
        if add(&self.entries, listing.names.len() as u64) > self.snapshots.limits.entries || is_late {
            return Err(Halt::OverLimits);
        }
        self.check_stop()?;
        let rules = rules.inside(path, |name| listing.has(name));
        let known = self.vault.tree(last.filter(|_| !is_survey))?;
        let folder =
            listing.folder.fd().map_err(|errno| Error::Io { path: path.into(), source: errno.into() })?;
        let visit = |name: &OsString| {
            self.entry(Place { folder, name }, &path.join(name), &rules, model::find(&known, name), depth)
        };
        let mut entries: Vec<Entry> = listing.names.par_iter().map(visit).collect::<Result<_, _>>()?;
        entries.retain(|entry| entry.item != Item::Absent);
        if is_survey || (last.is_some() && entries == known) {
            return Ok(last);
        }
        Ok(Some(self.vault.put_tree(&entries)?))
    }

    fn entry(
        &self,
        place: Place,
        path: &Path,
        rules: &Rules,
        known: Option<&Entry>,
        depth: usize,
    ) -> Result<Entry, Halt> {
        let name = place.name.to_owned();
        let mut entry = Entry { name, item: Item::Absent, tree: None, stamp: [0; 8], is_settled: false };
        if !(self.snapshots.covers)(path) {
            return Ok(entry);
        }
        let stat = match place.stat() {
            Ok(stat) => stat,
            Err(errno) => return Ok(Entry { item: disk::unreadable(errno), ..entry }),
        };
        let is_folder = FileType::from_raw_mode(stat.st_mode).is_dir();
        if !is_folder {
            (entry.stamp, entry.is_settled) = (stamp(&stat), is_settled(&stat, self.began_at));
        }
        if place.name == ".git" || place.name == ".jj" || rules.ignore(path, is_folder) {
            entry.item = Item::Uncovered(Gap::Ignored);
        } else if !is_folder {
            let unchanged = known.filter(|known| known.is_settled && known.stamp == entry.stamp);
            entry.item = self.file(place, &stat, unchanged)?;
        } else {
            match place.open(OFlags::RDONLY | OFlags::DIRECTORY).and_then(Listing::read) {
                Err(errno) => entry.item = disk::unreadable(errno),
                // Build tools mark their output so, as Cargo does `target`.
                Ok(listing) if listing.has("CACHEDIR.TAG") => entry.item = Item::Uncovered(Gap::Ignored),
                Ok(_) if depth >= MAX_DEPTH => entry.item = Item::Uncovered(Gap::TooLarge),
                Ok(listing) => {
                    entry.item = Item::Folder { mode: disk::mode(&stat) };
                    entry.tree =
                        self.folder(&listing, path, rules, known.and_then(|known| known.tree), depth + 1)?;
                }
            }
        }
        Ok(entry)
    }

    fn file(&self, place: Place, stat: &Stat, unchanged: Option<&Entry>) -> Result<Item, Halt> {
        let size = Some(stat.st_size as u64).filter(|size| *size <= MAX_FILE_BYTES).unwrap_or(0);
        if add(&self.bytes, size) > self.snapshots.limits.bytes {
            return Err(Halt::OverLimits);
        }
        if let Some(Entry { item: item @ (Item::File(_) | Item::Link { .. }), .. }) = unchanged {
            return Ok(item.clone());
        }
        match self.pass {
            Pass::Survey => Ok(Item::Absent),
            Pass::FirstTry if add(&self.copied, size + COST_OF_A_FILE) > FIRST_TRY_BYTES => {
                Err(Halt::MuchToCopy)
            }
            _ => Ok(self.check_stop().and_then(|()| place.read(stat, self.vault))?),
        }
    }

    fn check_stop(&self) -> Result<(), Error> {
        if (self.stop)() { Err(Error::Interrupted) } else { Ok(()) }
    }
}

fn add(counter: &AtomicU64, amount: u64) -> u64 {
    counter.fetch_add(amount, Relaxed) + amount
}

/// The time of the last change of any kind, in nanoseconds. Unlike the modification time, no program can set it.
#[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
pub(super) fn changed_at(stat: &Stat) -> i64 {
    (stat.st_ctime as i64).saturating_mul(1_000_000_000).saturating_add(stat.st_ctime_nsec as i64)
}

#[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
fn stamp(stat: &Stat) -> [u8; 8] {
    let fields = [
        changed_at(stat) as u64,
        stat.st_mtime as u64,
        stat.st_mtime_nsec as u64,
        stat.st_size as u64,
        stat.st_ino as u64,
        stat.st_mode as u64,
    ];
    // Each step is one-to-one, so a change to a single field always shows.
    let mix = |stamp: u64, field: u64| (stamp ^ field).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32);
    fields.into_iter().fold(0, mix).to_le_bytes()
}

/// File systems keep time in ticks, of up to two seconds. A second change in the same tick leaves no trace.
fn is_settled(stat: &Stat, now: i64) -> bool {
    let tick = if stat.st_ctime_nsec == 0 { 2_100_000_000 } else { 50_000_000 };
    changed_at(stat) < now - tick
}

/// Follows no link: a command in an outer workspace may have put one in this one's place.
fn open_root(workspace: &Path) -> io::Result<OwnedFd> {
    if workspace.parent().is_none() {
        return std::fs::File::open(workspace).map(Into::into);
    }
    let opened = disk::at(workspace, |place| place.open(OFlags::RDONLY | OFlags::DIRECTORY))?;
    Ok(opened.ok_or(io::ErrorKind::NotFound)??)
}
