//! Finds the files that running programs are writing. Replacing one would cost such a program its data.

use std::{
    collections::HashSet,
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use super::plan::database_of;
use crate::paths_in;

/// Those of `paths` that a process has open for writing, as far as `/proc` tells. A database counts with its journal.
pub(super) fn open_for_writing<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    // The mode of a descriptor's link says how the file was opened.
    let is_for_writing =
        |link: &PathBuf| link.symlink_metadata().is_ok_and(|it| it.permissions().mode() & 0o200 != 0);
    let descriptors = paths_in(Path::new("/proc")).flat_map(|process| paths_in(&process.join("fd")));
    let files = descriptors.filter(is_for_writing).flat_map(fs::read_link);
    let open: HashSet<_> = files.map(|file| database_of(&file).to_owned()).collect();
    paths.filter(|path| open.contains(database_of(path))).cloned().collect()
}
