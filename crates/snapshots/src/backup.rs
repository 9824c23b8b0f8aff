//! Keeps repositories from a command that may write to them, and puts one back if that command deletes it.
//!
//! Approving a commit does not mean approving `rm -rf .[a-z]*`. git replaces files and never rewrites one, so hard
//! links make a backup that costs no room.

use std::{
    ffi::OsString,
    fs, io,
    os::unix::{
        ffi::{OsStrExt, OsStringExt},
        fs::MetadataExt,
    },
    path::{Path, PathBuf},
};

use super::{disk, paths_in, stamp};

/// Says, beside a backup, which folder it is of. It is there only while a command runs.
const ORIGIN: &str = "origin";

/// Makes or refreshes the backup of a `.git` folder. On another file system it copies up to `room` bytes.
pub(super) fn make(backups: &Path, repository: &Path, mut room: u64) -> io::Result<()> {
    let backup = backups.join(super::folder_name(repository));
    let is_stale = |from: &fs::Metadata, to: &fs::Metadata| {
        (from.len(), from.modified().ok()) != (to.len(), to.modified().ok())
    };
    mirror(repository, &backup, &is_stale, &mut room)?;
    fs::write(backup.with_extension(ORIGIN), repository.as_os_str().as_bytes())
}

/// Puts back what is missing from each repository that was deleted since `since`, and returns those. One that is now
/// among the `present` under another name was only moved.
pub(super) fn repair(backups: &Path, since: i64, present: &[&Path]) -> io::Result<Vec<PathBuf>> {
    let mut repaired = Vec::new();
    for origin in paths_in(backups).filter(|path| path.extension().is_some_and(|it| it == ORIGIN)) {
        let (repository, backup) =
            (PathBuf::from(OsString::from_vec(fs::read(&origin)?)), origin.with_extension(""));
        let identity =
            |folder: &Path| folder.join("config").metadata().ok().map(|file| (file.dev(), file.ino()));
        let was_moved =
            present.iter().any(|other| *other != repository && identity(other) == identity(&backup));
        if is_deleted(&repository, since) && !was_moved && has_no_link(&repository) {
            mirror(&backup, &repository, &|_, _| false, &mut { u64::MAX })?;
            repaired.push(repository);
        }
        fs::remove_file(origin)?;
    }
    Ok(repaired)
}

/// No git command removes these, or makes `objects` anew in a repository that had it.
fn is_deleted(repository: &Path, since: i64) -> bool {
    ["HEAD", "objects", "refs"].iter().any(|name| !repository.join(name).exists())
        || stamp::was_made_after(&repository.join("objects"), since)
}

/// A command could have left a link in a folder's place, to have lair write elsewhere.
fn has_no_link(path: &Path) -> bool {
    let existing = path.ancestors().find(|path| path.symlink_metadata().is_ok());
    existing.is_some_and(|folder| disk::enter(folder).is_ok_and(|opened| opened.is_some()))
}

/// Links or copies each file that `to` lacks, or has in a stale version. No symbolic link is followed.
fn mirror(
    from: &Path,
    to: &Path,
    is_stale: &dyn Fn(&fs::Metadata, &fs::Metadata) -> bool,
    room: &mut u64,
) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        // git may be tidying up at the same time.
        let Ok(found) = entry.metadata() else { continue };
        match to.symlink_metadata().ok() {
            there if found.is_dir() && there.as_ref().is_none_or(fs::Metadata::is_dir) => {
                mirror(&from, &to, is_stale, room)?
            }
            there if found.is_file() && there.as_ref().is_none_or(|there| is_stale(&found, there)) => {
                let _ = fs::remove_file(&to);
                if fs::hard_link(&from, &to).is_err() {
                    *room = room.checked_sub(found.len()).ok_or(io::ErrorKind::FileTooLarge)?;
                    fs::copy(&from, &to)?;
                    fs::File::open(&to)?.set_modified(found.modified()?)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}
