//! The saved versions of a path, whichever turn or undo displaced them, and bringing one back.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use super::{
    Error, Outcome, Snapshots, compare, disk,
    model::{Author, Change, Item, Step},
    restore::{self, Plan},
    vault::{DATABASE, NEWEST, Vault},
};

/// A file or link as it once was.
#[derive(Clone)]
#[non_exhaustive]
pub struct Saved {
    pub path: PathBuf,
    /// When it was last known to be there.
    pub at: SystemTime,
    pub size: u64,
    /// Who replaced or removed it then.
    pub displaced_by: Author,
    /// Whether the path holds the same content now.
    pub is_on_disk: bool,
    item: Item,
    snapshots: Snapshots,
}

impl Snapshots {
    /// Whether any turn has been recorded in this workspace.
    pub fn exist(&self) -> bool {
        self.folder.join(DATABASE).exists()
    }

    /// The versions of a real path, in no order and perhaps several times each. [`Saved::sort`] tidies them.
    pub fn versions(&self, path: &Path) -> Result<Vec<Saved>, Error> {
        let vault = self.open_settled(&|| false)?;
        let mut found = Vec::new();
        for baseline in vault.baselines(NEWEST, &self.workspace)? {
            if let Ok(relative) = path.strip_prefix(&baseline.root) {
                let item = compare::look_up(&vault, baseline.tree, relative)?;
                found.push((item, baseline.at, Author::Unknown));
            }
        }
        for Step { author, began, ended, changes, .. } in vault.steps("true", [])? {
            for change in changes.changes.into_iter().filter(|change| change.path() == path) {
                found.extend([(change.from, began, author), (change.to, ended, Author::Unknown)]);
            }
        }
        if let Some(git) = self.git(&self.workspace) {
            git.copy_out(&vault, None, &mut Vec::from_iter(found.iter_mut().map(|(item, ..)| item)))?;
        }
        let present = disk::inspect(&vault, path, self.limits.displaced)?;
        let saved = |(item, at, author)| {
            let is_on_disk = has_same_content(&item, &present);
            self.saved(&vault, path, item, at, author).map(|saved| Saved { is_on_disk, ..saved })
        };
        let all = found.into_iter().filter(|(item, ..)| item.is_saved()).map(saved).collect();
        vault.commit().and(all)
    }

    /// The files below a folder that the last step to remove any has removed, and that are still missing.
    pub fn last_removed_below(&self, folder: &Path) -> Result<Vec<Saved>, Error> {
        let vault = self.open_settled(&|| false)?;
        for Step { author, began, changes, .. } in vault.steps("true", [])?.into_iter().rev() {
            let mut removed = changes.changes;
            removed.retain(|change| change.path().starts_with(folder) && change.from.is_saved());
            removed.retain(|change| change.to == Item::Absent && change.path().symlink_metadata().is_err());
            if !removed.is_empty() {
                let saved = |it: &Change| self.saved(&vault, it.path(), it.from.clone(), began, author);
                return removed.iter().map(saved).collect();
            }
        }
        Ok(Vec::new())
    }

    fn saved(
        &self,
        vault: &Vault,
        path: &Path,
        item: Item,
        at: i64,
        displaced_by: Author,
    ) -> Result<Saved, Error> {
        let size = item.as_file().map_or(Ok(0), |file| vault.size(file))?;
        let at = SystemTime::UNIX_EPOCH + Duration::from_nanos(at.unsigned_abs());
        let (path, snapshots) = (path.to_owned(), self.clone());
        Ok(Saved { path, at, size, displaced_by, is_on_disk: false, item, snapshots })
    }
}

impl Saved {
    /// Puts the versions of one path newest first, each content once.
    pub fn sort(mut all: Vec<Self>) -> Vec<Self> {
        all.sort_by_key(|saved| saved.at);
        let mut kept: Vec<Self> = Vec::new();
        for saved in all.into_iter().rev() {
            if !kept.iter().any(|newer| has_same_content(&newer.item, &saved.item)) {
                kept.push(saved);
            }
        }
        kept
    }

    /// Puts versions from one workspace's snapshots back, and saves what they replace.
    pub fn restore(all: &[Self]) -> Result<BTreeMap<PathBuf, Outcome>, Error> {
        let Some(Self { snapshots, .. }) = all.first() else { return Ok(BTreeMap::new()) };
        let vault = snapshots.vault()?;
        let mut plan = Plan::default();
        for Self { path, item, .. } in all {
            path.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::io(path))?;
            plan.add(&vault, path, snapshots.limits.displaced, |found| {
                found.wanted = item.clone();
                Ok(true)
            })?;
        }
        let outcomes = restore::carry_out(&vault, Author::Restore, plan)?;
        vault.commit().map(|()| outcomes)
    }
}

fn has_same_content(one: &Item, other: &Item) -> bool {
    one.as_file().zip(other.as_file()).map_or(one == other, |(one, other)| one.chunks == other.chunks)
}
