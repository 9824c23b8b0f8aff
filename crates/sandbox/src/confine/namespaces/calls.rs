//! The system calls that make a namespace, each behind a safe function.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::net::{AddressFamily, SocketType};
use rustix::thread::UnshareFlags;

pub(super) fn unshare(kinds: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the table of open files is unsound, and that flag is taken out.
    Ok(unsafe { rustix::thread::unshare_unsafe(kinds - UnshareFlags::FILES) }?)
}

/// From now on, no mount of this namespace shows on the host.
pub(super) fn keep_mounts_from_host() -> io::Result<()> {
    mount(c"", Path::new("/"), c"", libc::MS_SLAVE | libc::MS_REC, c"")
}

pub(super) fn mount_new(kind: &CStr, at: &Path, options: &CStr) -> io::Result<()> {
    let devices = if kind == c"devpts" { 0 } else { libc::MS_NODEV };
    let programs = if kind == c"tmpfs" { 0 } else { libc::MS_NOEXEC };
    mount(kind, at, kind, libc::MS_NOSUID | devices | programs, options)
}

pub(super) fn bind(from: &Path, to: &Path) -> io::Result<()> {
    mount(&text(from)?, to, c"", libc::MS_BIND | libc::MS_REC, c"")
}

fn mount(source: &CStr, at: &Path, kind: &CStr, flags: libc::c_ulong, options: &CStr) -> io::Result<()> {
    let at = text(at)?;
    // SAFETY: each pointer is to a terminated string that outlives the call.
    check(unsafe { libc::mount(source.as_ptr(), at.as_ptr(), kind.as_ptr(), flags, options.as_ptr().cast()) })
}

/// Adds attributes to the mount at `path` and, if `is_deep`, to all mounts in it.
pub(super) fn restrict(path: &Path, attributes: u64, is_deep: bool) -> io::Result<()> {
    let change = libc::mount_attr { attr_set: attributes, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (path, flags) = (text(path)?, if is_deep { libc::AT_RECURSIVE } else { 0 });
    let size = size_of_val(&change);
    // SAFETY: the call only reads the string, and `size` bytes of the structure.
    check(unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), flags, &raw const change, size)
    })
}

pub(super) fn pivot_root(new: &Path, old: &Path) -> io::Result<()> {
    let (new, old) = (text(new)?, text(old)?);
    // SAFETY: both pointers are to terminated strings that outlive the call.
    check(unsafe { libc::syscall(libc::SYS_pivot_root, new.as_ptr(), old.as_ptr()) })
}

pub(super) fn detach(path: &Path) -> io::Result<()> {
    let path = text(path)?;
    // SAFETY: the pointer is to a terminated string that outlives the call.
    check(unsafe { libc::umount2(path.as_ptr(), libc::MNT_DETACH) })
}

/// A new network's loopback is down. The kernel gives it its addresses when it comes up.
pub(super) fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: the structure is plain data, for which zeros are valid.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
    request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_LOOPBACK) as libc::c_short;
    // SAFETY: this request reads one such structure.
    check(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request) })
}

fn text(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn check(result: impl Into<i64>) -> io::Result<()> {
    if result.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
