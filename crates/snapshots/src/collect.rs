//! Removes old steps, the copies that only they needed, and the snapshots of workspaces no longer in use.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs,
    os::unix::{ffi::OsStringExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

use super::{
    Error, KEPT_DAYS, RecordingId,
    model::{Author, Hash, Item},
    paths_in, pulse,
    vault::{DATABASE, Vault},
};

/// A file beside the database that holds the workspace's path.
pub(super) const LABEL: &str = "workspace";

/// Another, which tells the workspace's folder under any name.
pub(super) const IDENTITY: &str = "identity";

const DAY: i64 = 24 * 60 * 60 * 1_000_000_000;

/// A database over this size keeps only what lair itself has displaced, and takes few new copies.
pub(super) const FULL_BYTES: u64 = 4 << 30;

/// Collecting reads every listing, so it waits for a day to pass.
pub(super) fn collect_if_due(vault: &Vault, now: i64) -> Result<(), Error> {
    let last: i64 = vault.get("SELECT collected_at FROM state", [])?.unwrap_or(0);
    if now - last < DAY {
        return Ok(());
    }
    let oldest = now - KEPT_DAYS * DAY;
    // A new database has no garbage.
    if last > 0 {
        drop_old(vault, oldest)?;
        sweep(vault)?;
    }
    for other in vault.folder.parent().into_iter().flat_map(paths_in).map(Stored::at) {
        if other.is_stale() {
            other.remove();
        }
    }
    vault.execute("UPDATE state SET collected_at = ?1", [now])
}

fn drop_old(vault: &Vault, oldest: i64) -> Result<(), Error> {
    let is_old =
        "NOT is_open AND id < ?1 AND NOT EXISTS (SELECT 1 FROM steps WHERE author = id AND ended >= ?1)";
    for id in vault.all(&format!("DELETE FROM recordings WHERE {is_old} RETURNING id"), [oldest])? {
        RecordingId(id).remove_files(&vault.folder);
    }
    vault.execute(
        "DELETE FROM steps WHERE ended < ?1 AND author NOT IN (SELECT id FROM recordings)",
        [oldest],
    )?;
    if size(&vault.folder) > FULL_BYTES {
        vault.execute("DELETE FROM steps WHERE author = ?1", [Author::Unknown.code()])?;
    }
    Ok(())
}

fn sweep(vault: &Vault) -> Result<(), Error> {
    let mut needed = Needed::default();
    for tree in vault.all("SELECT tree FROM baselines", [])? {
        needed.add_tree(vault, tree)?;
    }
    for id in vault.open_recordings()? {
        vault.touched(id)?.values().for_each(|item| needed.add_item(item));
    }
    for change in vault.steps("true", [])?.into_iter().flat_map(|step| step.changes.changes) {
        needed.add_item(&change.from);
        needed.add_item(&change.to);
    }
    for (table, needed) in [("trees", needed.trees), ("chunks", needed.chunks)] {
        let stored: Vec<Hash> = vault.all(&format!("SELECT id FROM {table}"), [])?;
        let delete = format!("DELETE FROM {table} WHERE id = ?1");
        stored.iter().filter(|id| !needed.contains(*id)).try_for_each(|id| vault.execute(&delete, [id]))?;
    }
    Ok(())
}

#[derive(Default)]
struct Needed {
    trees: HashSet<Hash>,
    chunks: HashSet<Hash>,
}

impl Needed {
    fn add_tree(&mut self, vault: &Vault, tree: Option<Hash>) -> Result<(), Error> {
        for entry in vault.tree(tree.filter(|tree| self.trees.insert(*tree)))? {
            self.add_item(&entry.item);
            self.add_tree(vault, entry.tree)?;
        }
        Ok(())
    }

    fn add_item(&mut self, item: &Item) {
        self.chunks.extend(item.chunks());
    }
}

/// Inode numbers are soon reused, so the time at which the folder was made counts too.
pub(super) fn identity(folder: &Path) -> Option<String> {
    let found = fs::metadata(folder).ok()?;
    Some(format!("{} {} {}", found.dev(), found.ino(), found.created().map_or(0, super::nanoseconds)))
}

pub(super) fn used_at(folder: &Path) -> Option<i64> {
    fs::metadata(folder.join(DATABASE)).and_then(|file| file.modified()).ok().map(super::nanoseconds)
}

pub(super) fn size(folder: &Path) -> u64 {
    fs::metadata(folder.join(DATABASE)).map_or(0, |file| file.len())
}

/// One workspace's snapshots, seen from outside.
#[non_exhaustive]
pub struct Stored {
    pub folder: PathBuf,
    /// The first version of the format did not say.
    pub workspace: Option<PathBuf>,
}

impl Stored {
    pub(super) fn at(folder: PathBuf) -> Self {
        Self {
            workspace: fs::read(folder.join(LABEL)).ok().map(|bytes| OsString::from_vec(bytes).into()),
            folder,
        }
    }

    /// Whether all that is in it has had its time.
    pub fn is_stale(&self) -> bool {
        used_at(&self.folder).is_some_and(|time| time < super::now() - KEPT_DAYS * DAY)
    }

    /// Whether the workspace still exists under another name: at `near`, or beside where it or a folder above it was.
    pub fn has_moved(&self, near: &Path) -> bool {
        let (Some(old), Ok(known)) = (&self.workspace, fs::read_to_string(self.folder.join(IDENTITY))) else {
            return false;
        };
        let Some(left) = old.ancestors().find(|folder| folder.exists()) else { return false };
        let rest = old.strip_prefix(left).unwrap_or(old);
        let below: PathBuf = rest.iter().skip(1).collect();
        let beside = paths_in(left).flat_map(|folder| [folder.join(&below), folder.join(rest)]);
        beside
            .chain(near.ancestors().map(Path::to_owned))
            .any(|folder| identity(&folder).as_ref() == Some(&known))
    }

    /// Returns false if a turn is using it, or if it is a newer lair's.
    pub fn remove(&self) -> bool {
        let Ok(vault) = Vault::open(&self.folder, &|| true) else { return false };
        let open = vault.open_recordings().unwrap_or_default();
        let is_in_use = open.into_iter().any(|id| pulse::is_alive(&id.pulse_file(&self.folder)));
        !is_in_use && fs::remove_dir_all(&self.folder).is_ok()
    }
}
