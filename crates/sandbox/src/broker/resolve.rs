//! Finds the file that a caller's path means, and holds on to it, so that what is judged is what gets changed.

use std::ffi::{OsStr, OsString};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use rustix::fs::{CWD, FileType, Mode, OFlags, PROC_SUPER_MAGIC, ResolveFlags, openat, openat2, readlinkat};
use rustix::io::{Errno, Result};

use super::caller::Caller;

pub(super) const MAX_LINKS: usize = 40;

const HOLD: OFlags = OFlags::PATH.union(OFlags::CLOEXEC);
const PROC_ROOT_INODE: u64 = 1;

/// How a call names a file.
pub(super) enum Location {
    Path { folder: i32, path: Vec<u8> },
    Descriptor(i32),
}

/// A file, folder or link that exists.
pub(super) struct Held(pub OwnedFd);

impl Held {
    /// A path that leads to this very file, whatever has been renamed since.
    pub fn handle(&self) -> String {
        format!("/proc/self/fd/{}", self.0.as_raw_fd())
    }

    /// It is not absolute for a pipe, a socket and the like.
    pub fn real_path(&self) -> Result<PathBuf> {
        Ok(OsString::from_vec(rustix::fs::readlink(self.handle(), Vec::new())?.into_bytes()).into())
    }

    pub fn kind(&self) -> Result<FileType> {
        Ok(FileType::from_raw_mode(rustix::fs::fstat(&self.0)?.st_mode))
    }

    fn child(&self, name: &[u8], flags: OFlags) -> Result<Self> {
        openat(&self.0, name, HOLD | flags, Mode::empty()).map(Self)
    }

    fn is_in_proc(&self) -> Result<bool> {
        Ok(rustix::fs::fstatfs(&self.0)?.f_type == PROC_SUPER_MAGIC)
    }
}

/// A name in a folder. Nothing need be there.
pub(super) struct Entry {
    pub folder: Held,
    /// With any slashes that followed it, which tell the kernel to insist on a folder.
    pub name: Vec<u8>,
}

impl Entry {
    pub fn real_path(&self) -> Result<PathBuf> {
        Ok(self.folder.real_path()?.join(OsStr::from_bytes(without_slashes(&self.name))))
    }

    /// What is there. A link is not followed.
    pub fn hold(&self) -> Result<Held> {
        self.folder.child(without_slashes(&self.name), OFlags::NOFOLLOW)
    }
}

impl Caller {
    /// `follows` says what becomes of a link at the path's end.
    pub fn find(&self, at: &Location, follows: bool) -> Result<Held> {
        match at {
            Location::Descriptor(descriptor) => self.file(*descriptor).map(Held),
            Location::Path { path, .. } if path.is_empty() => Err(Errno::NOENT),
            Location::Path { folder, path } => self.walk(self.start(*folder, path)?, path, follows),
        }
    }

    pub fn find_entry(&self, at: &Location) -> Result<Entry> {
        match at {
            Location::Path { folder, path } if !path.is_empty() => {
                self.entry(self.start(*folder, path)?, path)
            }
            _ => Err(Errno::NOENT),
        }
    }

    pub fn entry(&self, start: Held, path: &[u8]) -> Result<Entry> {
        let named = without_slashes(path);
        let (parent, name) = match named.iter().rposition(|byte| *byte == b'/') {
            Some(slash) => path.split_at(slash + 1),
            None if named.is_empty() => (path, &b"."[..]),
            None => return Ok(Entry { folder: start, name: path.to_vec() }),
        };
        Ok(Entry { folder: self.walk(start, parent, true)?, name: name.to_vec() })
    }

    fn start(&self, folder: i32, path: &[u8]) -> Result<Held> {
        if path.starts_with(b"/") { root() } else { self.file(folder).map(Held) }
    }

    /// The kernel walks a path that has no links. Any link may lead through `/proc/self`, as `/dev/stderr` does,
    /// and that would mean the broker.
    fn walk(&self, start: Held, path: &[u8], follows: bool) -> Result<Held> {
        let flags = if follows { HOLD } else { HOLD | OFlags::NOFOLLOW };
        match openat2(&start.0, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
            // Some containers withhold the call.
            Err(Errno::LOOP | Errno::NOSYS | Errno::PERM) => self.walk_by_name(start, path, follows, &mut 0),
            found => found.map(Held),
        }
    }

    fn walk_by_name(&self, start: Held, path: &[u8], follows: bool, links: &mut usize) -> Result<Held> {
        let mut current = if path.starts_with(b"/") { root()? } else { start };
        let last_slash = path.ends_with(b"/").then_some(&b"."[..]);
        let names = path.split(|byte| *byte == b'/').filter(|name| !name.is_empty());
        let mut names = names.chain(last_slash).peekable();
        while let Some(name) = names.next() {
            let next = current.child(name, OFlags::NOFOLLOW)?;
            let is_followed = next.kind()? == FileType::Symlink && (follows || names.peek().is_some());
            current = if is_followed { self.follow(current, name, &next, links)? } else { next };
        }
        Ok(current)
    }

    fn follow(&self, folder: Held, name: &[u8], link: &Held, links: &mut usize) -> Result<Held> {
        *links += 1;
        if *links > MAX_LINKS {
            return Err(Errno::LOOP);
        }
        if folder.is_in_proc()? {
            if rustix::fs::fstat(&folder.0)?.st_ino != PROC_ROOT_INODE {
                // A process's links jump to the open file itself, which may have no name.
                return folder.child(name, OFlags::empty());
            }
            if matches!(name, b"self" | b"thread-self") {
                return openat(&self.folder, ".", HOLD, Mode::empty()).map(Held);
            }
        }
        self.walk_by_name(folder, readlinkat(&link.0, "", Vec::new())?.as_bytes(), true, links)
    }
}

fn root() -> Result<Held> {
    openat(CWD, "/", HOLD, Mode::empty()).map(Held)
}

fn without_slashes(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|byte| *byte != b'/').map_or(0, |last| last + 1)]
}
