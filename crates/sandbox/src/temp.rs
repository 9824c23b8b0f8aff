//! A session's temp folder. It is locked while the session lives, so an unlocked one is litter.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::claims::{self, Claims};
use crate::files::entries;
use crate::layout::{TMP, real_path};
use crate::{Error, Policy};

const PREFIX: &str = "lair-tmp-";

/// A folder younger than this may be one that its session has made and not yet locked.
const GRACE: Duration = Duration::from_secs(10);

/// The name is short because a socket's whole path must fit in about a hundred bytes.
pub(crate) fn new_name(policy: &Policy) -> PathBuf {
    let base = policy.var("TMPDIR").map(Path::new).filter(|base| base.is_absolute() && base.is_dir());
    let random: String = std::iter::repeat_with(fastrand::alphanumeric).take(10).collect();
    real_path(base.unwrap_or(Path::new(TMP))).join(format!("{PREFIX}{random}"))
}

pub(crate) struct TempFolder {
    path: PathBuf,
    _lock: File,
}

impl TempFolder {
    fn create(path: &Path) -> io::Result<Self> {
        DirBuilder::new().mode(0o700).create(path)?;
        let lock = File::open(path)?;
        // Without locks on this file system nothing is collected either, so the folder is safe.
        let _ = lock.try_lock();
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    /// Makes the folder if it is not there. A command or a cleaner of old files may have removed it.
    /// It then also removes those that killed sessions left beside it.
    pub fn ensure(held: &mut Option<Self>, path: &Path) -> Result<(), Error> {
        if held.is_none() || !path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            *held = None;
            *held = Some(Self::create(path).map_err(|error| Error::io("create", path, error))?);
            if let Some(base) = path.parent().map(Path::to_owned) {
                let _ = std::thread::Builder::new().spawn(move || collect(&base));
            }
        }
        Ok(())
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        discard(&self.path);
    }
}

fn discard(folder: &Path) {
    if folder.extension().is_some_and(|extension| extension == claims::EXTENSION) {
        Claims::at(folder.to_owned()).sweep();
    }
    let _ = remove_folder(folder);
}

fn collect(base: &Path) {
    for entry in
        entries(base).filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()))
    {
        let is_ours_and_old = entry.metadata().is_ok_and(|metadata| {
            metadata.is_dir()
                && metadata.uid() == rustix::process::geteuid().as_raw()
                && metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > GRACE))
        });
        if is_ours_and_old && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
            discard(&entry.path());
        }
    }
}

/// Removes a folder with all that is in it, read-only folders too, as Go's module cache has. A missing one is no
/// error, and no link is followed.
pub fn remove_folder(path: impl AsRef<Path>) -> io::Result<()> {
    let path = path.as_ref();
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(_) if path.symlink_metadata()?.is_dir() => {
            make_writable(path);
            fs::remove_dir_all(path)
        }
        removed => removed,
    }
}

fn make_writable(folder: &Path) {
    let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
    for entry in entries(folder) {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_writable(&entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_folders_are_collected() {
        let base = tempfile::tempdir().unwrap();
        let [live, abandoned, new, foreign] =
            ["lair-tmp-live", "lair-tmp-abandoned", "lair-tmp-new", "other"]
                .map(|name| base.path().join(name));
        let _session = TempFolder::create(&live).unwrap();
        for folder in [&live, &abandoned, &new, &foreign] {
            fs::create_dir_all(folder.join("inner")).unwrap();
        }
        for folder in [&live, &abandoned, &foreign] {
            File::open(folder).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        }
        collect(base.path());
        assert_eq!([live, abandoned, new, foreign].map(|folder| folder.exists()), [true, false, true, true]);
    }
}
