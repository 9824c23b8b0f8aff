//! Brings back a saved version of a file, whichever session or undo displaced it.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use lair_snapshots::{KEPT_DAYS, Outcome, Saved, Snapshots};
use lair_store::OPERATOR;

use super::{report, scope};
use crate::{Error, Runtime};

/// For the `lair` binary: these are not part of the API. They block, and start a relative `path` at `folder`.
impl Runtime {
    /// The saved versions of a file, newest first.
    pub fn saved_versions(&self, folder: &Path, path: &Path) -> Result<Vec<Saved>, Error> {
        let real = real_name(&folder.join(path));
        let mut all = Vec::new();
        for snapshots in self.snapshots_around(folder, &real)? {
            all.append(&mut snapshots.versions(&real).map_err(Error::failed)?);
        }
        Ok(Saved::sort(all))
    }

    /// Brings back the version with this number, counted from 1, or else the newest that differs from the file on
    /// disk. For a folder, it brings back the files that were removed from it last.
    pub fn restore(&self, folder: &Path, path: &Path, number: Option<usize>) -> Result<Vec<Saved>, Error> {
        let (name, versions) = (path.display(), self.saved_versions(folder, path)?);
        let chosen = match number {
            Some(number) => versions.get(number.wrapping_sub(1)),
            None => versions.iter().find(|version| !version.is_on_disk),
        };
        let chosen = match chosen {
            Some(version) => vec![version.clone()],
            None if versions.is_empty() => self.last_removed_below(folder, &real_name(&folder.join(path)))?,
            None if number.is_none() => {
                return Err(Error::Failed(format!("{name} is as it was saved, and has no other version")));
            }
            None => {
                return Err(Error::Usage(format!(
                    "{name} has no such version. `lair restore --list` shows the {} that it has",
                    versions.len()
                )));
            }
        };
        if chosen.is_empty() {
            return Err(Error::Failed(format!(
                "no version of {name} is saved. lair keeps what a turn or an undo has replaced, for {KEPT_DAYS} days"
            )));
        }
        for (path, outcome) in Saved::restore(&chosen).map_err(Error::failed)? {
            let why = match outcome {
                Outcome::Failed(cause) => cause,
                outcome => match report::why_left_alone(&outcome) {
                    Some(why) => why.to_owned(),
                    None => continue,
                },
            };
            return Err(Error::Failed(format!("cannot restore {}: {why}", path.display())));
        }
        Ok(chosen)
    }

    fn last_removed_below(&self, folder: &Path, real: &Path) -> Result<Vec<Saved>, Error> {
        let all = self.snapshots_around(folder, real)?;
        let removed: Result<Vec<_>, _> =
            all.iter().map(|snapshots| snapshots.last_removed_below(real)).collect();
        let removed = removed.map_err(Error::failed)?.into_iter();
        Ok(removed.max_by_key(|files| files.first().map(|file| file.at)).unwrap_or_default())
    }

    /// A session may have worked in any folder above the file or, with `--writable`, in the one that the user is in.
    fn snapshots_around(&self, folder: &Path, real: &Path) -> Result<Vec<Snapshots>, Error> {
        let folder = real_name(&folder.join("."));
        let workspaces: BTreeSet<_> = real.ancestors().chain(folder.ancestors()).collect();
        let used = workspaces.into_iter().filter(|workspace| scope::stored(&self.host, workspace).exist());
        let open = |workspace: &Path| {
            if !workspace.is_dir() {
                return Ok(scope::stored(&self.host, workspace));
            }
            let sessions = self.sessions(Some(workspace))?;
            self.snapshots(workspace, sessions.iter().any(|session| session.owner != OPERATOR))
        };
        used.map(open).collect()
    }
}

/// A path without the links in its folders, as far as they exist. Its last part may itself be a saved link.
fn real_name(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let skipped = usize::from(path.file_name().is_some() && !path.is_dir());
    let real = |folder: &Path| {
        Some(folder.canonicalize().ok()?.iter().chain(path.strip_prefix(folder).ok()?).collect())
    };
    path.ancestors().skip(skipped).find_map(real).unwrap_or(path.clone())
}
