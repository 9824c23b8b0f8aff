//! Reads git's index, to find the files of which the repository has an exact copy.

use std::{collections::HashSet, ops::Range, os::unix::fs::MetadataExt};

use rustix::fs::Stat;

use super::{Git, joined};
use crate::{disk, model::Tracked, stamp};

/// What git compares to tell that a file is as it was when it was staged.
#[derive(Clone, Copy)]
pub(crate) struct Fingerprint {
    pub size: u64,
    mode: u32,
    inode: u32,
    changed_at: i64,
}

impl From<&Stat> for Fingerprint {
    fn from(stat: &Stat) -> Self {
        let (size, inode) = (stat.st_size as u64, stat.st_ino as u32);
        Self { size, mode: disk::mode(stat), inode, changed_at: stamp::changed_at(stat) }
    }
}

/// The staged files below a folder, sorted by their relative paths.
#[derive(Default)]
pub(crate) struct Index {
    git: Option<Git>,
    listing: Vec<u8>,
    files: Vec<Staged>,
}

/// Places in the listing.
struct Staged {
    /// `MODE BLOB STAGE`
    about: Range<usize>,
    path: Range<usize>,
    /// The five lines with the file's times, inode and size.
    details: Range<usize>,
}

impl Index {
    pub fn read(git: Git) -> Self {
        let listing = git.ask(&["ls-files", "--stage", "--debug", "-z"], &[]).unwrap_or_default();
        let files =
            std::iter::successors(staged_at(&listing, 0), |last| staged_at(&listing, last.details.end));
        Self { files: files.collect(), listing, git: Some(git) }
    }

    pub fn has_below(&self, folder: &[u8]) -> bool {
        let start = [folder, b"/"].concat();
        self.first_from(&start).is_some_and(|file| self.path(file).starts_with(&start))
    }

    pub fn holds(&self, path: &[u8], blob: &str) -> bool {
        self.find(path).is_some_and(|(found, _)| found == blob)
    }

    /// For each file, the blob that has its very bytes.
    pub fn exact_copies(&self, files: &[(&[u8], Fingerprint)]) -> Vec<Option<Tracked>> {
        self.git.as_ref().and_then(|git| self.compare(git, files)).unwrap_or_default()
    }

    /// Converting line endings, as most filters too, changes a file's size. So the sizes are compared whatever the
    /// settings say, since those may have changed after the checkout.
    fn compare(&self, git: &Git, files: &[(&[u8], Fingerprint)]) -> Option<Vec<Option<Tracked>>> {
        std::thread::scope(|scope| {
            let filtered = scope.spawn(|| filtered(git, files));
            let mut copies = self.unchanged(git, files)?;
            let blobs = joined(copies.iter().flatten().map(|copy| copy.blob.as_bytes()), b'\n');
            let sizes = git.ask(&["cat-file", "--buffer", "--batch-check=%(objectsize)"], &blobs)?;
            let mut sizes = str::from_utf8(&sizes).ok()?.lines().map(str::parse::<u64>);
            let filtered = filtered.join().ok()??;
            for (copy, (path, _)) in copies.iter_mut().zip(files) {
                copy.take_if(|copy| sizes.next() != Some(Ok(copy.size)) || filtered.contains(*path));
            }
            Some(copies)
        })
    }

    fn unchanged(&self, git: &Git, files: &[(&[u8], Fingerprint)]) -> Option<Vec<Option<Tracked>>> {
        let index = git.own_path("index")?.metadata().ok()?;
        let written_at = index.mtime() * 1_000_000_000 + index.mtime_nsec();
        let copy = |&(path, now): &(&[u8], Fingerprint)| {
            let (blob, details) = self.find(path)?;
            // A file as new as the index may have changed again within the same tick of the clock.
            let is_unchanged = is_same(details, now)? && now.changed_at < written_at;
            is_unchanged.then(|| Tracked { mode: now.mode, size: now.size, blob: blob.into() })
        };
        Some(files.iter().map(copy).collect())
    }

    /// The blob and the details of a regular file that has no conflict.
    fn find(&self, path: &[u8]) -> Option<(&str, &str)> {
        let file = self.first_from(path).filter(|file| self.path(file) == path)?;
        let text = |range: &Range<usize>| str::from_utf8(&self.listing[range.clone()]).ok();
        let (_, blob) = text(&file.about)?.strip_prefix("100")?.strip_suffix(" 0")?.split_once(' ')?;
        Some((blob, text(&file.details)?))
    }

    fn first_from(&self, path: &[u8]) -> Option<&Staged> {
        self.files.get(self.files.partition_point(|file| self.path(file) < path))
    }

    fn path(&self, file: &Staged) -> &[u8] {
        &self.listing[file.path.clone()]
    }
}

fn staged_at(listing: &[u8], start: usize) -> Option<Staged> {
    let next =
        |wanted: u8, from: usize| Some(from + listing.get(from..)?.iter().position(|byte| *byte == wanted)?);
    let tab = next(b'\t', start)?;
    let nul = next(0, tab)?;
    let end = (0..5).try_fold(nul, |from, _| next(b'\n', from + 1))?;
    Some(Staged { about: start..tab, path: tab + 1..nul, details: nul + 1..end + 1 })
}

/// The details are `ctime: S:NS`, `mtime: S:NS`, `dev`, `ino`, `uid`, `gid`, `size` and `flags`.
fn is_same(details: &str, now: Fingerprint) -> Option<bool> {
    let words = details.as_bytes().split(|byte| !byte.is_ascii_digit()).filter(|word| !word.is_empty());
    let mut numbers = words.map(|word| str::from_utf8(word).ok()?.parse::<u32>().ok());
    let (seconds, nanoseconds, inode, size) =
        (numbers.next()??, numbers.next()??, numbers.nth(3)??, numbers.nth(2)??);
    let changed_at = i64::from(seconds) * 1_000_000_000 + i64::from(nanoseconds);
    Some(changed_at == now.changed_at && inode == now.inode && u64::from(size) == now.size)
}

/// The files that an attribute lets git convert in any way.
fn filtered(git: &Git, files: &[(&[u8], Fingerprint)]) -> Option<HashSet<Vec<u8>>> {
    let output =
        git.ask(&["check-attr", "--all", "--stdin", "-z"], &joined(files.iter().map(|file| file.0), 0))?;
    let fields: Vec<_> = output.split(|byte| *byte == 0).collect();
    let converts = |name: &[u8]| matches!(name, b"filter" | b"ident" | b"working-tree-encoding");
    let found = fields.as_chunks().0.iter().filter(|[_, name, value]| converts(name) && value != b"unset");
    Some(found.map(|[path, ..]| path.to_vec()).collect())
}
