//! One file or link on disk, as a [`Version`].

use std::{
    ffi::OsStr,
    fs, io,
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, PermissionsExt, symlink},
    },
    path::Path,
};

use lair_snapshots::Version;

/// A file or link as it is now.
pub fn read_version(path: &Path) -> Option<Version> {
    let found = path.symlink_metadata().ok()?;
    let content = match fs::read_link(path) {
        Ok(target) => target.as_os_str().as_bytes().to_vec(),
        Err(_) => found.is_file().then(|| fs::read(path))?.ok()?,
    };
    Some(Version { mode: found.mode(), content })
}

/// Replaces whatever is at `path`, or with `None` removes it. The caller makes sure that no link leads there.
pub fn write_version(path: &Path, version: Option<&Version>) -> io::Result<()> {
    remove_path(path)?;
    match version {
        None => Ok(()),
        Some(link) if link.mode & 0o170_000 == 0o120_000 => symlink(OsStr::from_bytes(&link.content), path),
        Some(file) => {
            fs::write(path, &file.content)?;
            fs::set_permissions(path, fs::Permissions::from_mode(file.mode & 0o777))
        }
    }
}

/// Removes a file, a link or a folder, if it is there.
pub fn remove_path(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => lair_sandbox::remove_folder(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
