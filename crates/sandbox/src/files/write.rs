//! Replacing a file's content so that a failure loses nothing.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileExt, MetadataExt, fchown};
use std::path::Path;

use rustix::fs::{AtFlags, Mode, OFlags, XattrFlags, openat};
use rustix::io::Errno;

use super::links::open_folder;

const OPEN: OFlags = OFlags::WRONLY.union(OFlags::NOFOLLOW).union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

pub(crate) fn replace(real: &Path, content: &[u8]) -> io::Result<()> {
    let (Some(parent), Some(name)) = (real.parent(), real.file_name()) else {
        return Err(Errno::ISDIR.into());
    };
    let folder = open_folder(parent, true)?;
    // Opening for writing refuses a read-only file, which a rename would replace regardless.
    let old = match openat(&folder, name, OPEN, Mode::empty()) {
        Ok(old) => File::from(old),
        Err(Errno::NOENT) => return by_rename(&folder, name, None, content),
        // A running program cannot be opened, but it can be replaced.
        Err(Errno::TXTBSY) => {
            let old = openat(&folder, name, OPEN.difference(OFlags::WRONLY), Mode::empty())?;
            return by_rename(&folder, name, Some(&old.into()), content);
        }
        Err(errno) => return Err(errno.into()),
    };
    let metadata = old.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.nlink() > 1 {
        return in_place(&old, &metadata, content);
    }
    match by_rename(&folder, name, Some(&old), content) {
        // The folder is read-only, the file is someone else's, or it is a mount point.
        Err(error)
            if matches!(Errno::from_io_error(&error), Some(Errno::ACCESS | Errno::PERM | Errno::BUSY)) =>
        {
            in_place(&old, &metadata, content)
        }
        done => done,
    }
}

fn by_rename(folder: &OwnedFd, name: &OsStr, old: Option<&File>, content: &[u8]) -> io::Result<()> {
    let draft = format!(".lair-{:016x}.tmp", fastrand::u64(..));
    let mode = Mode::from_raw_mode(if old.is_some() { 0o600 } else { 0o666 });
    let mut file = File::from(openat(folder, &draft, OPEN | OFlags::CREATE | OFlags::EXCL, mode)?);
    let mut finish = || {
        file.write_all(content)?;
        if let Some(old) = old {
            copy_metadata(old, &file)?;
            // Otherwise a power cut could leave an empty file where the old one was.
            file.sync_data()?;
        }
        Ok(rustix::fs::renameat(folder, &draft, folder, name)?)
    };
    finish().inspect_err(|_| {
        let _ = rustix::fs::unlinkat(folder, &draft, AtFlags::empty());
    })
}

fn copy_metadata(old: &File, new: &File) -> io::Result<()> {
    let (wanted, present) = (old.metadata()?, new.metadata()?);
    if (wanted.uid(), wanted.gid()) != (present.uid(), present.gid()) {
        fchown(new, Some(wanted.uid()), Some(wanted.gid()))?;
    }
    copy_attributes(old, new);
    new.set_permissions(wanted.permissions())
}

/// Access lists and security labels are extended attributes. Not every one may be set, and that is no failure.
fn copy_attributes(old: &File, new: &File) {
    let mut names = [0; 4096];
    let length = rustix::fs::flistxattr(old, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        let mut value = vec![0; 1 << 16];
        if let Ok(length) = rustix::fs::fgetxattr(old, name, &mut value[..]) {
            let _ = rustix::fs::fsetxattr(new, name, &value[..length], XattrFlags::empty());
        }
    }
}

/// Writes the part that needs new space first, so a full disk is met before any old byte has changed.
fn in_place(file: &File, old: &Metadata, content: &[u8]) -> io::Result<()> {
    let (overlap, growth) = content.split_at(content.len().min(old.len().try_into().unwrap_or(usize::MAX)));
    if let Err(error) = file.write_all_at(growth, old.len()) {
        let _ = file.set_len(old.len());
        return Err(error);
    }
    file.write_all_at(overlap, 0)?;
    file.set_len(content.len() as u64)?;
    file.sync_data()
}
