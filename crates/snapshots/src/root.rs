//! One covered folder, kept in step with the disk while a recording lasts.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::Instant,
};

use super::{
    Error, RecordingId, Snapshots, Stop, compare,
    model::{Change, Gap, Item},
    pace::Pace,
    scan::{Pass, Scan, Scanned},
    vault::{Baseline, NEWEST, Vault},
    watch::Watcher,
};

#[derive(Default)]
pub(super) struct Root {
    pub path: PathBuf,
    /// The last scan that was committed.
    pub baseline: Option<Baseline>,
    /// Whether git holds files of which there is no other copy.
    pub relies_on_git: bool,
    /// What the next scan is to be.
    pub pass: Pass,
    watcher: Watcher,
    /// What may have changed since the baseline. `None` means anything.
    dirty: Option<BTreeSet<PathBuf>>,
    /// What has changed too, but was saved so lately that the next scan passes it over.
    postponed: BTreeSet<PathBuf>,
    pace: Pace,
}

/// A scan that is stored, but not yet committed.
pub(super) struct Update {
    pub scanned: Scanned,
    pub changes: Vec<Change>,
    /// When the scan before it was made.
    pub since: i64,
    pub baseline: Baseline,
}

impl Root {
    pub fn watched(path: PathBuf) -> Self {
        Self { path, watcher: Watcher::new(), ..Self::default() }
    }

    /// As another process's recording left it.
    pub fn stored(baseline: Baseline, id: RecordingId) -> Self {
        let (path, pass) = (baseline.root.clone(), Pass::Later { turn_began: id.0 });
        Self { path, baseline: Some(baseline), pass, ..Self::default() }
    }

    /// Whether a scan could find anything. It costs one system call.
    pub fn may_have_changed(&mut self) -> bool {
        let (known, more) = (self.dirty.take(), self.watcher.take_dirty());
        let postponed = std::mem::take(&mut self.postponed);
        let paths = known.zip(more).filter(|_| matches!(self.pass, Pass::Later { .. }));
        self.dirty = paths.map(|(known, more)| known.into_iter().chain(more).chain(postponed).collect());
        self.dirty.as_ref().is_none_or(|dirty| !dirty.is_empty())
    }

    /// Like [`may_have_changed`](Self::may_have_changed), but postpones the paths that keep changing.
    pub fn has_changes_due(&mut self) -> bool {
        if self.baseline.is_none() || !self.is_watched() || !self.may_have_changed() {
            return false;
        }
        let now = Instant::now();
        let Some(dirty) = &mut self.dirty else { return self.pace.is_due(&self.path, now) };
        self.postponed = dirty.extract_if(.., |path| !self.pace.is_due(path, now)).collect();
        !dirty.is_empty()
    }

    pub fn is_postponed(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.postponed.contains(path))
    }

    pub fn is_watched(&self) -> bool {
        self.watcher.is_watching()
    }

    pub fn scan(&self, snapshots: &Snapshots, vault: &Vault, stop: Stop) -> Result<Update, Error> {
        let at = super::now();
        let last = match self.baseline.clone() {
            None => {
                vault.baselines(NEWEST, &snapshots.workspace)?.into_iter().find(|it| it.root == self.path)
            }
            last => last,
        };
        let before = last.as_ref().map(|last| last.tree);
        let scan = |dirty| {
            Scan::new(snapshots, vault, &self.path, &self.watcher, self.pass, stop).run(before, dirty)
        };
        let linked = self.watcher.linked_files();
        let mut scanned = scan(self.dirty.as_ref())?;
        // A new hard link may lead to any file, and a write through it causes no event under the older name.
        if self.dirty.is_some() && self.watcher.linked_files() > linked {
            scanned = scan(None)?;
        }
        let mut changes = Vec::new();
        if before.is_some() {
            compare::trees(vault, &self.path, [before, Some(scanned.tree)], &mut changes)?;
        }
        let baseline = Baseline { root: self.path.clone(), tree: scanned.tree, at };
        Ok(Update { scanned, changes, since: last.map_or(at, |last| last.at), baseline })
    }

    /// Gives each change the content that only git had, and drops those that turn out to be none.
    pub fn copy_from_git(
        &self,
        snapshots: &Snapshots,
        vault: &Vault,
        id: RecordingId,
        changes: &mut Vec<Change>,
    ) -> Result<(), Error> {
        let is_tracked = |item: &&mut Item| matches!(item, Item::Tracked(_));
        let mut items: Vec<_> =
            changes.iter_mut().map(|change| &mut change.from).filter(is_tracked).collect();
        if let Some(git) = snapshots.git_anyhow(&self.path) {
            git.copy_out(vault, Some(&self.pinned(&snapshots.folder, id)), &mut items)?;
        }
        items.into_iter().filter(is_tracked).for_each(|item| *item = Item::Uncovered(Gap::Unreadable));
        changes.retain(|change| change.from != change.to || change.from.gap().is_some());
        Ok(())
    }

    /// Where a recording keeps git's objects out of a command's reach.
    pub fn pinned(&self, folder: &Path, id: RecordingId) -> PathBuf {
        id.pins(folder).join(super::folder_name(&self.path))
    }

    /// Comes once the update is committed.
    pub fn accept(&mut self, update: &Update, id: RecordingId) {
        if !matches!(self.pass, Pass::Later { .. }) {
            self.relies_on_git = self.pass == Pass::First && update.scanned.relies_on_git;
        }
        self.baseline = Some(update.baseline.clone());
        self.pass = Pass::Later { turn_began: id.0 };
        self.dirty = Some(BTreeSet::new());
    }
}
