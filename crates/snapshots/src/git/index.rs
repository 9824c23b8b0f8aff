//! Reads git's index, to find the files of which the repository has an exact copy.

use std::{collections::HashMap, ops::Range, os::unix::fs::MetadataExt};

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

/// How a file on disk may differ from its blob.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Conversion {
    None,
    /// Converting line endings changes the size, so equal sizes show that none were converted.
    LineEndings,
    Any,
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

    fn compare(&self, git: &Git, files: &[(&[u8], Fingerprint)]) -> Option<Vec<Option<Tracked>>> {
        let (unchanged, conversions) = std::thread::scope(|scope| {
            let conversions = scope.spawn(|| conversions(git, files));
            (self.unchanged(git, files), conversions.join().ok().flatten())
        });
        let mut copies = unchanged?;
        let mut doubtful = Vec::new();
        for (copy, conversion) in copies.iter_mut().zip(conversions?) {
            match conversion {
                Conversion::LineEndings if copy.is_some() => doubtful.push(copy),
                Conversion::Any => *copy = None,
                _ => {}
            }
        }
        let blobs = joined(doubtful.iter().filter_map(|copy| Some(copy.as_ref()?.blob.as_bytes())), b'\n');
        let sizes = git.ask(&["cat-file", "--buffer", "--batch-check=%(objectsize)"], &blobs)?;
        let mut sizes = str::from_utf8(&sizes).ok()?.lines().map(str::parse::<u64>);
        for copy in doubtful {
            copy.take_if(|copy| sizes.next() != Some(Ok(copy.size)));
        }
        Some(copies)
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

/// What the attributes and settings allow for each file.
fn conversions(git: &Git, files: &[(&[u8], Fingerprint)]) -> Option<Vec<Conversion>> {
    let output =
        git.ask(&["check-attr", "--all", "--stdin", "-z"], &joined(files.iter().map(|file| file.0), 0))?;
    let fields: Vec<_> = output.split(|byte| *byte == 0).collect();
    let mut found = HashMap::new();
    for &[path, name, value] in fields.as_chunks().0 {
        let conversion = match name {
            _ if value == b"unset" => continue,
            b"filter" | b"ident" | b"working-tree-encoding" => Conversion::Any,
            b"text" | b"eol" | b"crlf" => Conversion::LineEndings,
            _ => continue,
        };
        let worst = found.entry(path).or_insert(conversion);
        *worst = conversion.max(*worst);
    }
    let autocrlf = git.ask(&["config", "--default", "false", "core.autocrlf"], &[])?;
    let otherwise = if autocrlf == b"false\n" { Conversion::None } else { Conversion::LineEndings };
    Some(files.iter().map(|(path, _)| found.get(path).copied().unwrap_or(otherwise)).collect())
}
