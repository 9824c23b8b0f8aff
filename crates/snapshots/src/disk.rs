//! Reading and changing one name in a folder. No link is ever followed, at any step of a path.

use std::{
    ffi::{OsStr, OsString},
    fs,
    io::{self, Read, Seek, Write},
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::{ffi::OsStringExt, fs::fchown},
    },
    path::Path,
};

use rustix::{
    fs::{
        AtFlags, FileType, Mode, OFlags, Stat, fchmod, mkdirat, openat, renameat, statat, symlinkat, unlinkat,
    },
    io::Errno,
};

use super::{
    Error,
    model::{self, File, Gap, Item},
    stamp,
    vault::Vault,
};

const PLAIN: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::NOCTTY).union(OFlags::CLOEXEC);

/// `O_PATH` passes through folders that may be entered but not listed.
#[cfg(target_os = "linux")]
const PASS_THROUGH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const PASS_THROUGH: OFlags = OFlags::RDONLY;

/// A name in an open folder.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub folder: BorrowedFd<'a>,
    pub name: &'a OsStr,
}

/// Works on an absolute path. Returns `None` if a folder on the way is missing, or is a link or a file.
pub(super) fn at<T>(path: &Path, work: impl FnOnce(Place) -> T) -> io::Result<Option<T>> {
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return Ok(None) };
    Ok(enter(parent)?.map(|folder| work(Place { folder: folder.as_fd(), name })))
}

/// Opens a folder only to reach the names in it.
pub(super) fn enter(path: &Path) -> io::Result<Option<OwnedFd>> {
    let flags = PASS_THROUGH | OFlags::DIRECTORY | PLAIN;
    let root = rustix::fs::open("/", flags, Mode::empty())?;
    match path.iter().skip(1).try_fold(root, |folder, name| openat(folder, name, flags, Mode::empty())) {
        Ok(folder) => Ok(Some(folder)),
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
        Err(errno) => Err(errno.into()),
    }
}

/// What a path holds now. A file of up to `max_bytes` is stored on the way.
pub(super) fn inspect(vault: &Vault, path: &Path, max_bytes: u64) -> Result<Item, Error> {
    let read = |place: Place| place.read(vault, max_bytes);
    at(path, read).unwrap_or(Some(Ok(Item::Uncovered(Gap::Unreadable)))).unwrap_or(Ok(Item::Absent))
}

pub(super) fn stat(path: &Path) -> Option<Stat> {
    at(path, |place| place.stat().ok()).ok()??
}

pub(super) fn unreadable(errno: Errno) -> Item {
    if errno == Errno::NOENT { Item::Absent } else { Item::Uncovered(Gap::Unreadable) }
}

#[allow(clippy::useless_conversion, reason = "the type of a mode differs between systems")]
pub(super) fn mode(stat: &Stat) -> u32 {
    u32::from(stat.st_mode) & 0o7777
}

impl Place<'_> {
    pub fn stat(self) -> rustix::io::Result<Stat> {
        statat(self.folder, self.name, AtFlags::SYMLINK_NOFOLLOW)
    }

    pub fn open(self, flags: OFlags) -> rustix::io::Result<OwnedFd> {
        openat(self.folder, self.name, flags | PLAIN, Mode::RUSR | Mode::WUSR)
    }

    pub fn read(self, vault: &Vault, max_bytes: u64) -> Result<Item, Error> {
        let stat = &match self.stat() {
            Ok(stat) => stat,
            Err(errno) => return Ok(unreadable(errno)),
        };
        Ok(match FileType::from_raw_mode(stat.st_mode) {
            FileType::Directory => Item::Folder { mode: mode(stat) },
            FileType::Symlink => rustix::fs::readlinkat(self.folder, self.name, Vec::new())
                .map_or_else(unreadable, |target| Item::Link {
                    target: OsString::from_vec(target.into_bytes()),
                }),
            FileType::RegularFile if stat.st_size as u64 > max_bytes => {
                Item::Large { stamp: stamp::of(stat) }
            }
            FileType::RegularFile => match self.open(OFlags::RDONLY) {
                Ok(file) => store(&file.into(), stat, vault)?,
                Err(errno) => unreadable(errno),
            },
            _ => Item::Uncovered(Gap::Special),
        })
    }

    /// A folder must be empty.
    pub fn remove(self, item: &Item) -> io::Result<()> {
        let flags = if item.is_folder() { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        Ok(unlinkat(self.folder, self.name, flags)?)
    }

    pub fn make_folder(self) -> io::Result<()> {
        Ok(mkdirat(self.folder, self.name, Mode::RWXU)?)
    }

    pub fn set_mode(self, mode: u32) -> io::Result<()> {
        Ok(fchmod(self.open(OFlags::RDONLY)?, Mode::from_raw_mode(mode as _))?)
    }

    /// Sets the mode of a file or folder that its owner may not read or enter. Returns whether it was one.
    pub fn unlock(self, wanted: u32) -> bool {
        let is_locked = |stat: Stat| match FileType::from_raw_mode(stat.st_mode) {
            FileType::Directory => mode(&stat) & 0o500 != 0o500,
            FileType::RegularFile => mode(&stat) & 0o400 == 0,
            _ => false,
        };
        self.stat().is_ok_and(is_locked)
            && rustix::fs::chmodat(self.folder, self.name, Mode::from_raw_mode(wanted as _), AtFlags::empty())
                .is_ok()
    }

    pub fn put_link(self, target: &OsStr) -> io::Result<()> {
        self.replace(|draft| Ok(symlinkat(target, draft.folder, draft.name)?))
    }

    pub fn put_file(self, vault: &Vault, content: &File) -> io::Result<()> {
        self.replace(|draft| {
            let mut file = fs::File::from(draft.open(OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)?);
            write(&mut file, vault, content)?;
            if let Ok(old) = self.stat().or_else(|_| rustix::fs::fstat(self.folder)) {
                // Only root may give a file away, and anyone else's own file will do.
                let _ = fchown(&file, Some(old.st_uid), Some(old.st_gid));
            }
            Ok(fchmod(&file, Mode::from_raw_mode(content.mode as _))?)
        })
    }

    /// For a file with hard links, which a rename would part from them.
    pub fn write_in_place(self, vault: &Vault, content: &File) -> io::Result<()> {
        let mut file = fs::File::from(self.open(OFlags::WRONLY)?);
        write(&mut file, vault, content)?;
        let length = file.stream_position()?;
        file.set_len(length)?;
        Ok(fchmod(&file, Mode::from_raw_mode(content.mode as _))?)
    }

    /// The name holds either the old or the whole new thing at every moment.
    fn replace(self, make: impl FnOnce(Place) -> io::Result<()>) -> io::Result<()> {
        // The draft's name follows from the file's, so the next try removes what a killed one left.
        let [a, b, c, d, ..] = model::hash(self.name.as_encoded_bytes());
        let name = OsString::from(format!(".lair-{:08x}.tmp", u32::from_le_bytes([a, b, c, d])));
        let _ = unlinkat(self.folder, &name, AtFlags::empty());
        let draft = Place { folder: self.folder, name: &name };
        let done = make(draft).and_then(|()| Ok(renameat(self.folder, &name, self.folder, self.name)?));
        done.inspect_err(|_| _ = unlinkat(self.folder, &name, AtFlags::empty()))
    }
}

fn write(file: &mut fs::File, vault: &Vault, content: &File) -> io::Result<()> {
    content.chunks.iter().try_for_each(|id| file.write_all(&vault.chunk(id).map_err(io::Error::other)?))
}

/// Reads as much as `stat` promised. If the file has grown since, its stamp will tell the next scan.
fn store(file: &fs::File, stat: &Stat, vault: &Vault) -> Result<Item, Error> {
    Ok(match vault.put_content(&mut file.take(stat.st_size as u64))? {
        Some(chunks) => Item::File(File { mode: mode(stat), chunks, is_shared: stat.st_nlink > 1 }),
        None => Item::Uncovered(Gap::Unreadable),
    })
}
