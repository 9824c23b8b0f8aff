//! Saved versions of a workspace's files, from which a turn's changes are shown, undone and redone.
//!
//! A [`Recording`] follows one turn. A file tool names each path before it writes. For commands it keeps a tree of
//! the whole workspace, which a file watcher keeps up to date, and stores as a step what differs once each has ended.
//! Copies are stored by hash in one database for each workspace, so a file that has not changed is read once.
//! Everything here blocks.

mod backup;
mod collect;
mod compare;
mod disk;
mod error;
mod git;
mod heads;
mod history;
mod model;
mod ownership;
mod pace;
mod pulse;
mod recording;
mod recovery;
mod relocate;
mod restore;
mod root;
mod scan;
mod stamp;
#[cfg(test)]
mod tests;
mod turn;
mod vault;
mod versions;
mod watch;

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

pub use collect::Stored;
pub use error::Error;
use git::Git;
pub use git::StartGit;
pub use history::{Gaps, Version};
pub use model::{Author, Gap};
pub use recording::{GitAccess, Recording};
pub use restore::{Outcome, Restored, RestoredPath};
pub use scan::{Unsaved, rebuilt::looks_rebuilt};
pub use turn::Direction;
use vault::{DATABASE, Vault};
pub use versions::Saved;

const FOLDER: &str = "snapshots";

pub const KEPT_DAYS: i64 = 30;

/// Says whether to give up.
type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

/// Names a recording within its workspace. It is the time at which that began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordingId(i64);

/// One workspace's snapshots. Any number of processes may use them at once.
#[derive(Clone)]
pub struct Snapshots {
    /// Holds the folder of every workspace.
    all: PathBuf,
    folder: PathBuf,
    workspace: PathBuf,
    scope: Scope,
    limits: Limits,
}

/// What is covered besides the workspace, and what is not. All paths are real ones.
#[derive(Clone, Default)]
pub struct Scope {
    /// Further folders that commands may write.
    pub writable: Vec<PathBuf>,
    /// Commands are not covered in a folder that holds it.
    pub home: Option<PathBuf>,
    /// Whatever it names is never read.
    pub is_hidden: Option<Arc<IsHidden>>,
    /// Without it, every file is copied and branches are not known.
    pub git: Option<StartGit>,
}

pub type IsHidden = dyn Fn(&Path) -> bool + Send + Sync;

#[derive(Clone, Copy)]
struct Limits {
    /// The files and folders that one scan visits.
    entries: usize,
    /// The bytes of a file that a scan copies, and of all that it copies.
    file: u64,
    scan: u64,
    /// The bytes that a scan copies before it asks what git holds.
    without_git: u64,
    /// The bytes of a file that appears during a turn, or that a file tool or an undo is about to replace.
    displaced: u64,
}

const LIMITS: Limits =
    Limits { entries: 1_000_000, file: 256 << 20, scan: 1 << 30, without_git: 1 << 20, displaced: 1 << 30 };

/// A scan tries to copy this much even when space is short.
const MIN_ROOM: u64 = 64 << 20;

impl Snapshots {
    /// Does no I/O. Both paths are real ones.
    pub fn new(data_folder: &Path, workspace: &Path, scope: Scope) -> Self {
        let all = data_folder.join(FOLDER);
        let folder = all.join(folder_name(workspace));
        Self { all, folder, workspace: workspace.to_owned(), scope, limits: LIMITS }
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    /// Where this workspace's snapshots are kept.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Starts to follow a turn, unless `stop` comes to say otherwise. It scans nothing yet.
    pub fn begin(&self, stop: impl Fn() -> bool + Sync) -> Result<Recording, Error> {
        let opened =
            self.open_settled(&stop).and_then(|vault| collect::collect_if_due(&vault, now()).map(|()| vault));
        match opened {
            Err(Error::Damaged) => Recording::begin(self, self.replace_damaged(&stop)?),
            opened => Recording::begin(self, opened?),
        }
    }

    /// What is wrong with the database, if anything is.
    pub fn find_damage(&self) -> Option<String> {
        let check = || self.vault()?.get::<String>("PRAGMA quick_check(1)", []);
        let found = self.exist().then(check)?;
        found.unwrap_or_else(|error| Some(error.to_string())).filter(|finding| finding != "ok")
    }

    /// The snapshots of every workspace.
    pub fn all(data_folder: &Path) -> impl Iterator<Item = Stored> + use<> {
        paths_in(&data_folder.join(FOLDER)).map(Stored::at)
    }

    /// Waits for the database for as long as it takes.
    fn vault(&self) -> Result<Vault, Error> {
        Vault::open(&self.folder, &|| false)
    }

    fn open_settled(&self, stop: Stop) -> Result<Vault, Error> {
        let vault = Vault::open(&self.folder, stop)?;
        recovery::close_dead(self, &vault).map(|()| vault)
    }

    /// After a power cut, a new database is better than no snapshots. The old one is kept beside it.
    fn replace_damaged(&self, stop: Stop) -> Result<Vault, Error> {
        let lock =
            vault::lock(&self.folder, stop).map_err(Error::io(&self.folder))?.ok_or(Error::Interrupted)?;
        let path = self.folder.join(DATABASE);
        fs::rename(&path, path.with_extension("damaged")).map_err(Error::io(&path))?;
        drop(lock);
        Vault::open(&self.folder, stop)
    }

    /// The folders that commands may write. One that lies in another is covered with it, except for the workspace.
    fn roots(&self) -> Result<BTreeSet<&PathBuf>, Error> {
        let all = || self.scope.writable.iter().chain([&self.workspace]);
        let is_inside = |folder: &PathBuf| all().any(|other| other != folder && folder.starts_with(other));
        let roots = all().filter(|folder| **folder == self.workspace || !is_inside(folder));
        let holds_home = |root: &&PathBuf| {
            root.parent().is_none() || self.scope.home.as_ref().is_some_and(|home| home.starts_with(root))
        };
        all().find(holds_home).map_or(Ok(roots.collect()), |root| Err(Error::Home(root.clone())))
    }

    fn covers(&self, path: &Path) -> bool {
        path.as_os_str() != self.all.as_os_str()
            && !self.scope.is_hidden.as_ref().is_some_and(|is_hidden| is_hidden(path))
    }

    /// Whether a path and each folder on the way to it are covered. The workspace may lie in a hidden folder.
    fn reaches(&self, path: &Path) -> bool {
        path.ancestors().all(|path| self.covers(path) || self.workspace.starts_with(path))
    }

    /// How much a scan may copy now.
    fn room(&self) -> u64 {
        let free = rustix::fs::statvfs(&self.folder)
            .map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize));
        let left = collect::FULL_BYTES.saturating_sub(collect::size(&self.folder));
        left.min(free / 2).max(MIN_ROOM).min(self.limits.scan)
    }

    /// `None` outside a repository.
    fn git(&self, folder: &Path) -> Option<Git> {
        self.git_anyhow(folder).filter(|_| heads::top_of(folder).is_some())
    }

    /// Also for a folder whose repository a command has just removed.
    fn git_anyhow(&self, folder: &Path) -> Option<Git> {
        self.scope.git.as_ref().map(|start| Git::new(start, folder))
    }
}

impl RecordingId {
    fn pulse_file(self, folder: &Path) -> PathBuf {
        folder.join(format!("{self}.pulse"))
    }

    fn backups(self, folder: &Path) -> PathBuf {
        self.pins(folder).join("backups")
    }

    fn pins(self, folder: &Path) -> PathBuf {
        folder.join(format!("{self}.pins"))
    }

    /// Leftovers do no harm, and the next collection removes them.
    fn remove_files(self, folder: &Path) {
        let _ = fs::remove_file(self.pulse_file(folder));
        let _ = fs::remove_dir_all(self.pins(folder));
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

/// What is in a folder, as far as it can be listed.
fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn folder_name(workspace: &Path) -> String {
    blake3::hash(workspace.as_os_str().as_encoded_bytes()).to_hex()[..32].to_owned()
}

fn now() -> i64 {
    nanoseconds(SystemTime::now())
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}
