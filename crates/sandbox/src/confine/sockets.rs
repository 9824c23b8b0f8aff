//! Finds the host's Unix sockets, so that they can be covered up.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use crate::files::{entries, read_small};
use crate::layout::{Layout, is_within};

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
    for entry in entries(folder) {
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
