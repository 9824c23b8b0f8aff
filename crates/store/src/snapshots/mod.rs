//! Snapshots of a workspace, from which a turn's changes to files are shown, undone and redone.
//!
//! A [`Recording`] scans the workspace when it begins and when it ends, and keeps the difference. Copies are
//! stored by hash in one database for each workspace, so a file that has not changed is stored and read once.
//! Everything here blocks.

mod collect;
mod compare;
mod disk;
mod error;
mod history;
mod model;
mod pulse;
mod restore;
mod rules;
mod scan;
#[cfg(test)]
mod tests;
mod vault;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

pub use error::Error;
use history::History;
pub use history::{Gaps, Version};
pub use model::Gap;
use model::{Changes, Item};
use pulse::Pulse;
pub use restore::{Outcome, Restored, RestoredPath};
use vault::Vault;

/// A larger file is not copied.
pub const MAX_FILE_BYTES: u64 = 32 << 20;

/// In a workspace with more files and folders, or more bytes, only what file tools touch is recorded.
pub const MAX_ENTRIES: u64 = 150_000;
pub const MAX_BYTES: u64 = 1 << 30;

const KEPT_RECORDINGS: usize = 200;
const KEPT_DAYS: i64 = 30;

/// Says whether to give up.
type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

/// Names a recording within its workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordingId(i64);

/// Which way recorded changes are played.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

/// One workspace's snapshots. Any number of processes may use them at once.
#[derive(Clone)]
pub struct Snapshots {
    folder: PathBuf,
    workspace: PathBuf,
    covers: Arc<dyn Fn(&Path) -> bool + Send + Sync>,
    limits: Limits,
}

#[derive(Clone, Copy)]
struct Limits {
    entries: u64,
    bytes: u64,
}

/// The time during which changes count as one turn's. If it is dropped unfinished, it ends as if by a crash.
pub struct Recording {
    snapshots: Snapshots,
    id: RecordingId,
    is_partial: bool,
    _pulse: Pulse,
}

impl Snapshots {
    /// Does no I/O. Both paths are real ones. Whatever `covers` refuses is never read, and nor are the snapshots.
    pub fn new(
        data_folder: &Path,
        workspace: &Path,
        covers: impl Fn(&Path) -> bool + Send + Sync + 'static,
    ) -> Self {
        let all = data_folder.join("snapshots");
        let name = blake3::hash(workspace.as_os_str().as_encoded_bytes()).to_hex();
        Self {
            folder: all.join(&name[..32]),
            workspace: workspace.to_owned(),
            covers: Arc::new(move |path| path.as_os_str() != all.as_os_str() && covers(path)),
            limits: Limits { entries: MAX_ENTRIES, bytes: MAX_BYTES },
        }
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    /// Takes a snapshot, unless `stop` comes to say otherwise.
    pub fn begin(&self, stop: impl Fn() -> bool + Sync) -> Result<Recording, Error> {
        match self.try_to_begin(&stop) {
            // After a power cut, losing the old snapshots is better than taking no new ones.
            Err(Error::Damaged) => self.discard(&stop).and_then(|()| self.try_to_begin(&stop)),
            begun => begun,
        }
    }

    /// Shows each changed file or link, as it was and as it became. A recording may still be open.
    pub fn diff(
        &self,
        ids: &[RecordingId],
        visit: impl FnMut(&Path, Option<Version>, Option<Version>),
    ) -> Result<Gaps, Error> {
        let vault = Vault::open(&self.folder, &|| false)?;
        let history = self.history(&vault, ids)?;
        history.visit(&vault, visit)?;
        Ok(history.gaps)
    }

    /// Takes back the changes of consecutive recordings, or makes them again.
    pub fn restore(&self, ids: &[RecordingId], direction: Direction) -> Result<Restored, Error> {
        let Some(&owner) = ids.last() else { return Ok(Restored::default()) };
        let vault = self.open_settled(&|| false)?;
        let mut history = self.history(&vault, ids)?;
        if direction == Direction::Undo {
            history.reverse();
        }
        // What is about to be overwritten will exist nowhere else.
        vault.sync()?;
        let restored = restore::restore(&vault, owner, history)?;
        vault.commit().map(|()| restored)
    }

    fn try_to_begin(&self, stop: Stop) -> Result<Recording, Error> {
        let vault = self.open_settled(stop)?;
        collect::collect_if_due(&vault, now())?;
        let id = RecordingId(now());
        let tree = scan::scan(self, &vault, stop)?;
        vault.execute("INSERT INTO recordings (id, tree) VALUES (?1, ?2)", (id.0, tree))?;
        let path = id.pulse_file(&self.folder);
        let pulse = Pulse::start(&path).map_err(|source| Error::Io { path, source })?;
        vault.commit()?;
        Ok(Recording { snapshots: self.clone(), id, is_partial: tree.is_none(), _pulse: pulse })
    }

    fn discard(&self, stop: Stop) -> Result<(), Error> {
        let discarded = vault::lock(&self.folder, stop).and_then(|lock| match lock {
            Some(_held) => fs::remove_dir_all(&self.folder),
            None => Ok(()),
        });
        discarded.map_err(|source| Error::Io { path: self.folder.clone(), source })
    }

    /// First ends the recordings that a crash left open, before further changes blur what they did.
    fn open_settled(&self, stop: Stop) -> Result<Vault, Error> {
        loop {
            let vault = Vault::open(&self.folder, stop)?;
            let open = vault.all("SELECT id FROM recordings WHERE changes IS NULL", [])?;
            let is_dead = |id: &RecordingId| !pulse::is_alive(&id.pulse_file(&self.folder));
            let Some(id) = open.into_iter().map(RecordingId).find(is_dead) else { return Ok(vault) };
            let changes = compare::changes_since(self, &vault, id, Some(self.last_alive(id)))?;
            self.end(vault, id, &changes)?;
        }
    }

    fn end(&self, vault: Vault, id: RecordingId, changes: &Changes) -> Result<(), Error> {
        vault.put_changes(id, changes)?;
        vault.commit()?;
        let _ = fs::remove_file(id.pulse_file(&self.folder));
        Ok(())
    }

    fn history(&self, vault: &Vault, ids: &[RecordingId]) -> Result<History, Error> {
        let mut history = History::default();
        for &id in ids {
            history.add(match vault.changes(id)? {
                Some(changes) => changes,
                None => compare::changes_since(self, vault, id, Some(self.last_alive(id)))?,
            });
        }
        Ok(history)
    }

    fn last_alive(&self, id: RecordingId) -> i64 {
        pulse::last_alive(&id.pulse_file(&self.folder)).unwrap_or(id.0)
    }
}

impl Recording {
    pub fn id(&self) -> RecordingId {
        self.id
    }

    /// Whether the workspace is over the limits, so that only [`touch`](Self::touch) records anything.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// Covers a real path that a file tool is about to change, even if it is ignored or outside the workspace.
    pub fn touch(&self, path: &Path) -> Result<(), Error> {
        let Snapshots { folder, workspace, covers, .. } = &self.snapshots;
        if !path.ancestors().all(|path| covers(path) || workspace.starts_with(path)) {
            return Ok(());
        }
        let vault = Vault::open(folder, &|| false)?;
        let tree = vault.tree_of(self.id)?;
        let missing_folders = path.ancestors().skip(1).take_while(|folder| !folder.exists());
        for path in missing_folders.chain([path]) {
            let known =
                path.strip_prefix(workspace).map_or(Ok(None), |path| compare::look_up(&vault, tree, path));
            let item: Item = known?.map_or_else(|| disk::inspect(&vault, path), Ok)?;
            vault.put_touched(self.id, path, &item)?;
            vault.claim(self.id, path)?;
        }
        vault.commit()
    }

    /// Keeps what has changed, and returns what it could not keep.
    pub fn finish(self) -> Result<Gaps, Error> {
        let vault = Vault::open(&self.snapshots.folder, &|| false)?;
        let changes = compare::changes_since(&self.snapshots, &vault, self.id, None)?;
        changes.changes.iter().try_for_each(|change| vault.claim(self.id, change.path.as_ref()))?;
        self.snapshots.end(vault, self.id, &changes)?;
        let mut history = History::default();
        history.add(changes);
        Ok(history.gaps)
    }
}

impl RecordingId {
    fn pulse_file(self, folder: &Path) -> PathBuf {
        folder.join(format!("{self}.pulse"))
    }
}

impl std::fmt::Display for RecordingId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::str::FromStr for RecordingId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse().map(Self).map_err(|_| Error::Collected)
    }
}

fn now() -> i64 {
    nanoseconds(SystemTime::now())
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}
