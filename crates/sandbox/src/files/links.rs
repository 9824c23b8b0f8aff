//! Following symbolic links by hand, and opening paths without following any.

use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, mkdirat, openat};
use rustix::io::{Errno, Result};

const MAX_LINKS: usize = 40;

/// `O_PATH` passes through folders that may be entered but not listed.
#[cfg(target_os = "linux")]
const PASS_THROUGH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const PASS_THROUGH: OFlags = OFlags::RDONLY;

/// Like `canonicalize`, but the path need not exist, and `locate` says where each step really is. A relative
/// path begins at `start`, which must have no link in it.
pub(crate) fn follow_links(
    start: &Path,
    path: &Path,
    locate: impl Fn(&Path) -> PathBuf,
) -> io::Result<PathBuf> {
    if path.as_os_str().as_encoded_bytes().contains(&0) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "a path cannot hold a NUL character"));
    }
    if path.as_os_str().len() > libc::PATH_MAX as usize {
        return Err(Errno::NAMETOOLONG.into());
    }
    let mut ahead: Vec<OsString> = path.iter().rev().map(Into::into).collect();
    let mut resolved = start.to_owned();
    let mut links = 0;
    while let Some(name) = ahead.pop() {
        if name == ".." {
            resolved.pop();
        } else if name != "." {
            resolved.push(name);
            let Ok(target) = locate(&resolved).read_link() else { continue };
            links += 1;
            if links > MAX_LINKS {
                return Err(Errno::LOOP.into());
            }
            resolved.pop();
            ahead.extend(target.iter().rev().map(Into::into));
        }
    }
    Ok(resolved)
}

/// Opens an absolute path, and fails if any part of it is a link.
pub(crate) fn open_real(path: &Path, flags: OFlags) -> Result<OwnedFd> {
    let flags = flags | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    #[cfg(target_os = "linux")]
    match rustix::fs::openat2(
        rustix::fs::CWD,
        path,
        flags,
        Mode::empty(),
        rustix::fs::ResolveFlags::NO_SYMLINKS,
    ) {
        // Old kernels and some containers lack the call.
        Err(Errno::NOSYS | Errno::PERM) => {}
        opened => return opened,
    }
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => openat(open_folder(parent, false)?, name, flags, Mode::empty()),
        _ => rustix::fs::open(path, flags, Mode::empty()),
    }
}

/// Opens a path only to learn what it is. No folder on the way may be a link.
pub(crate) fn look_at(path: &Path) -> Result<OwnedFd> {
    open_real(path, PASS_THROUGH)
}

/// Walks down to a folder without following a link. With `create`, makes what is missing.
pub(crate) fn open_folder(path: &Path, create: bool) -> Result<OwnedFd> {
    let flags = PASS_THROUGH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let root = rustix::fs::open("/", flags, Mode::empty())?;
    path.iter().skip(1).try_fold(root, |folder, name| match openat(&folder, name, flags, Mode::empty()) {
        Err(Errno::NOENT) if create => match mkdirat(&folder, name, Mode::from_raw_mode(0o777)) {
            Ok(()) | Err(Errno::EXIST) => openat(&folder, name, flags, Mode::empty()),
            Err(errno) => Err(errno),
        },
        opened => opened,
    })
}
