//! Builds a [`View`] without bubblewrap, on kernels that let any user make namespaces.

mod calls;

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::process::{getgid, getuid};
use rustix::thread::UnshareFlags;

use super::view::{Binding, Step, View};
use crate::files::{look_at, open_folder};
use crate::layout::TMP;

/// While the view is built, the host's files are under the first of these and the view is under the second.
const HOST: &str = "/host";
const VIEW: &str = "/view";

const BLANK: &str = "/blank";

const WRITABLE: u64 = libc::MOUNT_ATTR_NODEV;
const READ_ONLY: u64 = libc::MOUNT_ATTR_NODEV | libc::MOUNT_ATTR_RDONLY;

const DEVICES: [&str; 6] = ["full", "null", "random", "tty", "urandom", "zero"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("ptmx", "pts/ptmx"),
    ("stderr", "/proc/self/fd/2"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
];

/// Root needs no capability to change the kernel's settings through these.
const KERNEL_SETTINGS: [&str; 4] = ["/proc/bus", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"];

/// Moves this process into new namespaces. Its next child is the first process there, and must call [`build`].
pub(crate) fn enter(view: &View) -> io::Result<()> {
    let (user, group) = (getuid().as_raw(), getgid().as_raw());
    let mut kinds = UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWIPC;
    kinds.set(UnshareFlags::NEWNET, view.has_own_network);
    kinds.set(UnshareFlags::NEWUSER, !view.overrides_modes);
    let entered = calls::unshare(kinds).and_then(|()| {
        if !view.overrides_modes {
            fs::write("/proc/self/setgroups", "deny")?;
            fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
            fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
        }
        // Ubuntu hands out a user namespace, but no powers in it, which only this call shows.
        calls::keep_mounts_from_host()
    });
    entered.map_err(|error| io::Error::other(format!("this system does not allow them: {error}")))
}

/// Makes the view this process's root. The caller must give up its capabilities before it runs anything.
pub(crate) fn build(view: &View) -> io::Result<()> {
    if view.has_own_network {
        calls::raise_loopback()?;
    }
    // Any folder can hold the scaffolding, and shows again under `HOST` once that is the root.
    calls::mount_new(c"tmpfs", Path::new(TMP), c"mode=755")?;
    for folder in [HOST, VIEW] {
        fs::create_dir(under(TMP, folder))?;
    }
    calls::pivot_root(Path::new(TMP), &under(TMP, HOST))?;
    std::env::set_current_dir("/")?;
    calls::mount_new(c"tmpfs", Path::new(VIEW), c"mode=755")?;
    fs::write(BLANK, "")?;
    for step in &view.steps {
        take(step).map_err(|error| io::Error::other(format!("cannot mount {}: {error}", place(step))))?;
    }
    std::env::set_current_dir(VIEW)?;
    // This stacks the old root on the new one, from where it can be taken off.
    calls::pivot_root(Path::new("."), Path::new("."))?;
    calls::detach(Path::new("."))?;
    std::env::set_current_dir("/")
}

fn take(step: &Step) -> io::Result<()> {
    match step {
        Step::Bind { from, to, how: Binding::Writable } => {
            bind(&under(HOST, from), &under(VIEW, to), WRITABLE)
        }
        Step::Bind { from, to, how: Binding::ReadOnly } => {
            bind(&under(HOST, from), &under(VIEW, to), READ_ONLY)
        }
        Step::Blank(path) => bind(Path::new(BLANK), &under(VIEW, path), READ_ONLY),
        Step::Empty(path) => calls::mount_new(c"tmpfs", &folder(path)?, c"mode=755"),
        Step::Seal(path) => calls::restrict(&under(VIEW, path), libc::MOUNT_ATTR_RDONLY, false),
        Step::Link { target, path } => {
            folder(Path::new(path).parent().unwrap_or(Path::new("/")))?;
            symlink(target, under(VIEW, path))
        }
        Step::Devices => devices(),
        Step::Processes => processes(),
    }
}

fn place(step: &Step) -> std::ffi::os_str::Display<'_> {
    match step {
        Step::Bind { to: path, .. }
        | Step::Empty(path)
        | Step::Blank(path)
        | Step::Seal(path)
        | Step::Link { path, .. } => path.display(),
        Step::Devices => std::ffi::OsStr::new("/dev").display(),
        Step::Processes => std::ffi::OsStr::new("/proc").display(),
    }
}

fn bind(from: &Path, to: &Path, attributes: u64) -> io::Result<()> {
    if fs::metadata(from)?.is_dir() {
        open_folder(to, true)?;
    } else if let (Err(_), Some(parent), Some(name)) = (look_at(to), to.parent(), to.file_name()) {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        rustix::fs::openat(open_folder(parent, true)?, name, flags, Mode::RUSR)?;
    }
    calls::bind(from, to)?;
    calls::restrict(to, attributes | libc::MOUNT_ATTR_NOSUID, true)
}

fn devices() -> io::Result<()> {
    let (theirs, ours) = (under(HOST, "/dev"), folder("/dev")?);
    calls::mount_new(c"tmpfs", &ours, c"mode=755")?;
    // A device on a read-only mount can still be written to, but root cannot change its mode.
    let attributes = if getuid().is_root() { libc::MOUNT_ATTR_RDONLY } else { 0 };
    for name in DEVICES.into_iter().filter(|name| theirs.join(name).exists()) {
        bind(&theirs.join(name), &ours.join(name), attributes)?;
    }
    for (name, target) in DEVICE_LINKS {
        symlink(target, ours.join(name))?;
    }
    folder("/dev/shm")?;
    calls::mount_new(c"devpts", &folder("/dev/pts")?, c"newinstance,ptmxmode=0666,mode=620")
}

fn processes() -> io::Result<()> {
    calls::mount_new(c"proc", &folder("/proc")?, c"")?;
    let mut present = KERNEL_SETTINGS.into_iter().map(|path| under(VIEW, path)).filter(|path| path.exists());
    present.try_for_each(|path| bind(&path, &path, READ_ONLY))
}

/// Makes a folder of the view if it is missing, and returns where it is for now.
fn folder(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let path = under(VIEW, path);
    open_folder(&path, true)?;
    Ok(path)
}

fn under(root: &str, path: impl AsRef<Path>) -> PathBuf {
    Path::new(root).iter().chain(path.as_ref().iter().skip(1)).collect()
}
