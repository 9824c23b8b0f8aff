//! Removes old recordings, the copies that only they needed, and the snapshots of workspaces no longer in use.

use std::{collections::HashSet, fs, path::Path};

use super::{
    Error, KEPT_DAYS, KEPT_RECORDINGS, RecordingId,
    model::{Hash, Item},
    vault::{DATABASE, Vault},
};

const DAY: i64 = 24 * 60 * 60 * 1_000_000_000;

/// Collecting reads every listing, so it waits for a day to pass or for this many recordings.
const RECORDINGS_BETWEEN: i64 = 50;

/// A database over this size keeps only a few recordings.
const MAX_BYTES: u64 = 4 << 30;
const KEPT_WHEN_FULL: usize = 5;

pub(super) fn collect_if_due(vault: &Vault, now: i64) -> Result<(), Error> {
    let last: i64 = vault.get("SELECT collected_at FROM state", [])?.unwrap_or(0);
    let since: i64 = vault.get("SELECT count(*) FROM recordings WHERE id > ?1", [last])?.unwrap_or(0);
    let is_full = fs::metadata(vault.folder.join(DATABASE)).is_ok_and(|file| file.len() > MAX_BYTES);
    if now - last < DAY && since < RECORDINGS_BETWEEN && !is_full {
        return Ok(());
    }
    let oldest = now - KEPT_DAYS * DAY;
    // A new database has no garbage.
    if last > 0 {
        drop_recordings(vault, oldest, if is_full { KEPT_WHEN_FULL } else { KEPT_RECORDINGS })?;
        sweep(vault)?;
    }
    for other in vault.folder.parent().and_then(|all| fs::read_dir(all).ok()).into_iter().flatten().flatten()
    {
        remove_if_unused(&other.path(), oldest);
    }
    vault.execute("UPDATE state SET collected_at = ?1", [now])
}

fn drop_recordings(vault: &Vault, oldest: i64, kept: usize) -> Result<(), Error> {
    let ids: Vec<i64> = vault.all("SELECT id FROM recordings ORDER BY id DESC", [])?;
    for (_, id) in ids.into_iter().enumerate().filter(|(index, id)| *index >= kept || *id < oldest) {
        vault.execute("DELETE FROM recordings WHERE id = ?1", [id])?;
        vault.execute("DELETE FROM touched WHERE recording = ?1", [id])?;
        let _ = fs::remove_file(RecordingId(id).pulse_file(&vault.folder));
    }
    // A claim matters only to the recordings that were open when it was made.
    let sql =
        "DELETE FROM claims WHERE NOT EXISTS (SELECT 1 FROM recordings WHERE changes IS NULL AND id < at)";
    vault.execute(sql, [])
}

fn sweep(vault: &Vault) -> Result<(), Error> {
    let mut needed = Needed::default();
    needed.add_tree(vault, vault.get("SELECT tree FROM state", [])?)?;
    for id in vault.all("SELECT id FROM recordings", [])?.into_iter().map(RecordingId) {
        needed.add_tree(vault, vault.tree_of(id)?)?;
        vault.touched(id)?.values().for_each(|item| needed.add_item(item));
        for change in vault.changes(id)?.unwrap_or_default().changes {
            needed.add_item(&change.from);
            needed.add_item(&change.to);
        }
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
        if let Item::File(file) = item {
            self.chunks.extend(&file.chunks);
        }
    }
}

/// Opening fails for a workspace that is in use, and for one of a newer lair. Both stay.
fn remove_if_unused(folder: &Path, oldest: i64) {
    let used_at = fs::metadata(folder.join(DATABASE)).and_then(|file| file.modified());
    if used_at.is_ok_and(|time| super::nanoseconds(time) < oldest)
        && let Ok(_held) = Vault::open(folder, &|| true)
    {
        let _ = fs::remove_dir_all(folder);
    }
}
