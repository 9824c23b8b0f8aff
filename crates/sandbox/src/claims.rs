//! What a session has made in the host's `/tmp` and `/dev/shm`, under a back end that cannot replace them.
//!
//! Commands may change only those files there, and the files go when the session ends, as a private `/tmp` would.
//! Several processes keep the record, so it is a folder with an empty file for each claim.

use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use rustix::fs::AtFlags;

use crate::files::{entries, look_at, open_folder};
use crate::layout::TMP;

pub(crate) const SHARED: [&str; 2] = [TMP, "/dev/shm"];

/// The record lies beside the session's temp folder, whose name it has with this extension.
pub(crate) const EXTENSION: &str = "claims";

pub(crate) struct Claims {
    folder: PathBuf,
}

impl Claims {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn add(&self, file: BorrowedFd<'_>) {
        // Without its claim the file is only read-only.
        let _ = metadata(file).map(|metadata| File::create(self.marker(&metadata)));
    }

    /// A socket is claimed by its path, since the kernel makes it only afterwards.
    pub fn add_socket(&self, path: &Path) {
        let _ = File::create(self.socket_marker(path));
    }

    /// Drops the claim on a file that has no name left, since another may get its number.
    pub fn release(&self, file: BorrowedFd<'_>) {
        if let Some(metadata) = metadata(file).filter(|metadata| metadata.nlink() == 0) {
            let _ = fs::remove_file(self.marker(&metadata));
        }
    }

    pub fn has(&self, file: BorrowedFd<'_>, path: &Path) -> bool {
        metadata(file).is_some_and(|metadata| {
            self.marker(&metadata).exists()
                || metadata.file_type().is_socket() && self.socket_marker(path).exists()
        })
    }

    /// Whether a file tool may write there: to a file of the session's, or to a new one in a folder that is.
    pub fn may_write(&self, path: &Path) -> bool {
        let nearest = path.ancestors().find_map(|path| Some((look_at(path).ok()?, path)));
        nearest.is_some_and(|(file, found)| self.has(file.as_fd(), found) || found != path && found == TMP)
    }

    /// Removes what is claimed. A folder stays if someone else has put something in it.
    pub fn sweep(&self) {
        if entries(&self.folder).next().is_some() {
            SHARED.iter().for_each(|top| self.sweep_in(top.as_ref()));
        }
    }

    fn sweep_in(&self, path: &Path) {
        let Ok(folder) = open_folder(path, false) else { return };
        for entry in entries(path) {
            let path = entry.path();
            if !look_at(&path).is_ok_and(|file| self.has(file.as_fd(), &path)) {
                continue;
            }
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder {
                self.sweep_in(&path);
            }
            let flags = if is_folder { AtFlags::REMOVEDIR } else { AtFlags::empty() };
            let _ = rustix::fs::unlinkat(&folder, entry.file_name(), flags);
        }
    }

    /// Inode numbers are soon reused, so the time of birth is part of the name.
    fn marker(&self, file: &Metadata) -> PathBuf {
        let born = file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        self.folder.join(format!("{}-{}-{}", file.dev(), file.ino(), born.unwrap_or_default().as_nanos()))
    }

    fn socket_marker(&self, path: &Path) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        path.hash(&mut hasher);
        self.folder.join(format!("socket-{:016x}", hasher.finish()))
    }
}

fn metadata(file: BorrowedFd<'_>) -> Option<Metadata> {
    File::from(file.try_clone_to_owned().ok()?).metadata().ok()
}
