//! bubblewrap's command line.

use std::ffi::OsString;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::process::{getgid, getuid};

use super::Grant;
use super::mounts::Mount;
use crate::files::read_small;
use crate::layout::{Layout, TMP, is_within};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Network {
    /// Whichever bubblewrap is started in.
    Inherited,
    New,
}

/// Everything before the program. `sockets` are covered up.
pub(crate) fn arguments(
    layout: &Layout,
    mounts: &[Mount],
    network: Network,
    sockets: &[PathBuf],
) -> Vec<OsString> {
    let mut line = Line::default();
    line.flags("--unshare-pid --as-pid-1 --unshare-ipc --cap-drop ALL");
    if network == Network::New {
        line.flags("--unshare-net");
    }
    if getuid().is_root() && layout.workspace.metadata().is_ok_and(|workspace| workspace.uid() != 0) {
        // In a user namespace, root could not write to another user's workspace.
        line.flags("--cap-add CAP_DAC_OVERRIDE");
    } else {
        line.flags(&format!("--unshare-user --uid {} --gid {}", getuid().as_raw(), getgid().as_raw()));
    }

    let (root, mounts): (Vec<_>, Vec<_>) =
        mounts.iter().partition(|mount| mount.rule.path() == Path::new("/"));
    if layout.readable.is_none() {
        let is_writable = root.iter().any(|mount| mount.rule.grant == Grant::Write);
        line.flags(if is_writable { "--bind / /" } else { "--ro-bind / /" });
    }
    for (link, target) in &layout.links {
        line.option("--symlink", &[target, link]);
    }
    line.flags("--dev /dev --proc /proc");
    if layout.can_replace_tmp() {
        line.option("--bind", &[&layout.temp, Path::new(TMP)]);
    }
    for mount in &mounts {
        let path = mount.rule.path();
        match mount.rule.grant {
            Grant::Write => line.option("--bind", &[path, path]),
            Grant::Read => line.option("--ro-bind", &[path, path]),
            Grant::Hide if mount.is_folder => line.option("--tmpfs", &[path]),
            // Reads as empty. An error would stop the programs that only look for optional settings there.
            Grant::Hide => line.option("--dev-bind", &[Path::new("/dev/null"), path]),
        }
    }
    for socket in sockets {
        line.option("--ro-bind", &[Path::new("/dev/null"), socket]);
    }
    for mount in mounts.iter().filter(|mount| mount.rule.grant == Grant::Hide && mount.is_folder) {
        line.option("--remount-ro", &[mount.rule.path()]);
    }
    if layout.readable.is_some() {
        line.flags("--remount-ro /");
    }
    line.flags("--chdir / --");
    line.0
}

#[derive(Default)]
struct Line(Vec<OsString>);

impl Line {
    fn flags(&mut self, words: &str) {
        self.0.extend(words.split(' ').map(Into::into));
    }

    fn option(&mut self, name: &str, paths: &[&Path]) {
        self.0.push(name.into());
        self.0.extend(paths.iter().map(Into::into));
    }
}

/// The host's sockets that the sandbox would show, for kernels that cannot refuse to connect to them.
pub(crate) fn host_sockets(layout: &Layout) -> Vec<PathBuf> {
    let table = read_small(Path::new("/proc/net/unix")).unwrap_or_default();
    let mut sockets: Vec<PathBuf> =
        table.lines().filter_map(|row| Some(row[row.find(" /")? + 1..].into())).collect();
    // The table lacks sockets that were mounted in from elsewhere, as Docker's often is.
    list_sockets(Path::new("/run"), 3, &mut sockets);
    let mut sockets: Vec<_> = sockets.iter().filter_map(|path| path.canonicalize().ok()).collect();
    sockets.retain(|path| {
        path.metadata().is_ok_and(|metadata| metadata.file_type().is_socket())
            && layout.check_read(path).is_ok()
            && layout.loose_in_tmp(path).is_none()
            && !is_within(path, Path::new("/dev"))
            && !is_within(path, &layout.temp)
    });
    sockets.sort();
    sockets.dedup();
    sockets
}

fn list_sockets(folder: &Path, depth: u8, sockets: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() && depth > 1 => list_sockets(&entry.path(), depth - 1, sockets),
            // A folder's listing calls a mounted socket by the type of what lies under it.
            Ok(kind)
                if kind.is_socket()
                    || (kind.is_file() && entry.path().extension() == Some("sock".as_ref())) =>
            {
                sockets.push(entry.path());
            }
            _ => {}
        }
    }
}
