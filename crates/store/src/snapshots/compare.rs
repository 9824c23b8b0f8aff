//! Finds what has changed since a recording began.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{
    Error, RecordingId, Snapshots, disk,
    model::{self, Change, Changes, Entry, File, Gap, Hash, Item},
    scan,
    vault::Vault,
};

/// How far a file's times may trail the clock, in nanoseconds.
const CLOCK_LAG: i64 = 30_000_000;

/// Whatever changed after `died_at` is not the recording's.
pub(super) fn changes_since(
    snapshots: &Snapshots,
    vault: &Vault,
    id: RecordingId,
    died_at: Option<i64>,
) -> Result<Changes, Error> {
    let mut comparison = Comparison { vault, found: BTreeMap::new() };
    let before = vault.tree_of(id)?;
    let after = if before.is_some() { scan::scan(snapshots, vault, &|| false)? } else { None };
    if after.is_some() {
        comparison.folders(&snapshots.workspace, before, after)?;
    }
    let touched = vault.touched(id)?;
    for (path, from) in &touched {
        comparison.found.remove(path);
        comparison.with_disk(path, from)?;
    }

    let claimed = vault.claimed_by_others(id)?;
    let moved_in = comparison.moved_in(id);
    let mut changes = Changes { is_partial: after.is_none(), ..Changes::default() };
    for (path, (from, to)) in comparison.found {
        let gap = match (&from, &to) {
            (Item::Uncovered(gap), _) | (_, Item::Uncovered(gap)) => Some(*gap),
            _ if moved_in.contains(&path) => Some(Gap::MovedIn),
            _ if claimed.contains(&path) => Some(Gap::OtherSession),
            _ if !to.is_folder() && died_at.is_some_and(|time| changed_after(&path, time)) => {
                Some(Gap::AfterCrash)
            }
            _ => None,
        };
        let by_file_tool = touched.contains_key(&path);
        match gap {
            Some(gap) => changes.gaps.push((path.into(), gap)),
            None => changes.changes.push(Change { path: path.into(), from, to, by_file_tool }),
        }
    }
    Ok(changes)
}

/// What the tree says that a path held. `None` if the tree does not reach there.
pub(super) fn look_up(vault: &Vault, tree: Option<Hash>, relative: &Path) -> Result<Option<Item>, Error> {
    let (mut tree, mut item) = (tree, None);
    if tree.is_some() {
        for name in relative {
            match model::find(&vault.tree(tree)?, name) {
                None => return Ok(Some(Item::Absent)),
                Some(Entry { item: Item::Uncovered(_), .. }) => return Ok(None),
                Some(entry) => (tree, item) = (entry.tree, Some(entry.item.clone())),
            }
        }
    }
    Ok(item)
}

fn changed_after(path: &Path, time: i64) -> bool {
    rustix::fs::lstat(path).is_ok_and(|stat| scan::changed_at(&stat) > time)
}

/// Whether a file was both made and last written before `time`. Unpacking or copying can fake only the latter.
fn existed_before(path: &Path, time: i64) -> bool {
    let is_earlier =
        |stamp: io::Result<SystemTime>| stamp.is_ok_and(|stamp| super::nanoseconds(stamp) < time - CLOCK_LAG);
    path.symlink_metadata().is_ok_and(|file| is_earlier(file.created()) && is_earlier(file.modified()))
}

struct Comparison<'a> {
    vault: &'a Vault,
    /// What each changed path held before and after.
    found: BTreeMap<PathBuf, (Item, Item)>,
}

impl Comparison<'_> {
    fn folders(&mut self, path: &Path, before: Option<Hash>, after: Option<Hash>) -> Result<(), Error> {
        if before == after {
            return Ok(());
        }
        let (before, after) = (self.vault.tree(before)?, self.vault.tree(after)?);
        let names: BTreeSet<_> = before.iter().chain(&after).map(|entry| &entry.name).collect();
        for name in names {
            let (before, after) = (model::find(&before, name), model::find(&after, name));
            if before != after {
                self.entries(&path.join(name), before, after)?;
            }
        }
        Ok(())
    }

    fn entries(&mut self, path: &Path, before: Option<&Entry>, after: Option<&Entry>) -> Result<(), Error> {
        let item = |entry: Option<&Entry>| entry.map_or(Item::Absent, |entry| entry.item.clone());
        let (from, to) = (item(before), item(after));
        let is_untouched = before.map(|entry| entry.stamp) == after.map(|entry| entry.stamp);
        let has_changed = match (&from, &to) {
            // New build output is not worth a word.
            (Item::Absent, Item::Uncovered(Gap::Ignored | Gap::Special))
            | (Item::Uncovered(Gap::Special), _) => false,
            // A file that has merely stopped being ignored is not new, and undo must not remove it.
            (Item::Uncovered(_), _) => !is_untouched,
            (_, Item::Uncovered(Gap::Ignored)) => {
                return before.map_or(Ok(()), |entry| self.newly_ignored(path, entry));
            }
            (_, Item::Uncovered(_)) => true,
            _ => {
                self.folders(path, before.and_then(|entry| entry.tree), after.and_then(|entry| entry.tree))?;
                from != to
            }
        };
        if has_changed {
            self.found.insert(path.to_owned(), (from, to));
        }
        Ok(())
    }

    /// What was covered when the recording began stays covered until it ends.
    fn newly_ignored(&mut self, path: &Path, before: &Entry) -> Result<(), Error> {
        if !matches!(before.item, Item::Uncovered(_)) {
            self.with_disk(path, &before.item)?;
        }
        self.vault
            .tree(before.tree)?
            .iter()
            .try_for_each(|entry| self.newly_ignored(&path.join(&entry.name), entry))
    }

    /// The new names of files that are older than the recording, and that undo would not put back anywhere.
    fn moved_in(&self, id: RecordingId) -> HashSet<PathBuf> {
        let files_before = self.found.values().filter_map(|(from, _)| from.as_file());
        let comes_back: HashSet<_> = files_before.map(|file| &file.chunks).collect();
        let is_only_copy = |file: &File| !file.is_shared && !comes_back.contains(&file.chunks);
        let candidates = self
            .found
            .iter()
            .filter(|(_, (from, to))| *from == Item::Absent && to.as_file().is_some_and(is_only_copy));
        candidates.map(|(path, _)| path).filter(|path| existed_before(path, id.0)).cloned().collect()
    }

    fn with_disk(&mut self, path: &Path, from: &Item) -> Result<(), Error> {
        let to = disk::inspect(self.vault, path)?;
        if *from != to {
            self.found.insert(path.to_owned(), (from.clone(), to));
        }
        Ok(())
    }
}
