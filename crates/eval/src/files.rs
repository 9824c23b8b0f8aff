//! Reading and writing sets of files below a folder.

use std::{
    fs, io,
    path::{Component, Path},
};

use lair_proof::{Files, read_version, remove_path, write_version};
use lair_runtime::Error;
use lair_snapshots::Version;

/// Whether a path stays below a folder, and out of its git data.
pub(crate) fn is_plain(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git")))
}

pub(crate) fn read<'a>(top: &Path, paths: impl Iterator<Item = &'a Path>) -> Files {
    paths.map(|path| (path.to_owned(), read_version(&top.join(path)))).collect()
}

/// A folder that is not there has no files.
pub(crate) fn read_all(top: &Path) -> Result<Files, Error> {
    let mut files = Files::new();
    for entry in ignore::WalkBuilder::new(top).standard_filters(false).build().filter(|_| top.exists()) {
        let path = entry.map_err(Error::failed)?.into_path();
        let name = path.strip_prefix(top).map_err(Error::failed)?;
        if is_plain(name) && (path.is_symlink() || !path.is_dir()) {
            let unreadable = || Error::Failed(format!("cannot read {}", path.display()));
            files.insert(name.to_owned(), Some(read_version(&path).ok_or_else(unreadable)?));
        }
    }
    Ok(files)
}

/// It follows no link, since an agent may have made one that leads out of `top`.
pub(crate) fn write(top: &Path, files: &Files) -> Result<(), Error> {
    for (path, version) in files {
        let written = write_one(top, path, version.as_ref());
        written.map_err(|error| Error::Failed(format!("cannot write {}: {error}", path.display())))?;
    }
    Ok(())
}

fn write_one(top: &Path, path: &Path, version: Option<&Version>) -> io::Result<()> {
    let mut real = top.to_owned();
    for part in path.parent().into_iter().flatten() {
        real.push(part);
        if real.is_symlink() || !real.is_dir() {
            if version.is_none() {
                return Ok(());
            }
            remove_path(&real)?;
            fs::create_dir(&real)?;
        }
    }
    write_version(&top.join(path), version)
}
