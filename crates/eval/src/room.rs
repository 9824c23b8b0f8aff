//! The folders that checkouts are made in. Each is hidden from all the others.
//!
//! A sandbox's hidden folders are fixed when it starts. So there is a fixed set of rooms, which also keeps the trials
//! of two `lair eval` commands apart.

use std::{
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use lair_host::files::create_private_dir;
use lair_protocol::SessionId;
use lair_runtime::{Error, Host};
use lair_sandbox::remove_folder;

pub const MAX_JOBS: usize = 16;

pub(crate) struct Rooms {
    all: Vec<PathBuf>,
    /// What holds an answer or a hidden test.
    secret: Vec<PathBuf>,
}

/// An empty folder, until this is dropped.
pub(crate) struct Room {
    pub folder: PathBuf,
    pub hidden: Vec<PathBuf>,
    _lock: File,
}

impl Rooms {
    pub async fn open(host: &Host, tasks: &Path, repositories: Vec<&Path>) -> Result<Self, Error> {
        let top = host.cache_dir().with_added_extension("evals");
        let mut all = Vec::new();
        for room in (0..MAX_JOBS).map(|number| top.join(number.to_string())) {
            create_private_dir(&room)?;
            all.push(room.canonicalize()?);
        }
        // lair's caches and worktrees have copies of the project as it is today.
        let mut secret = vec![tasks.to_owned(), host.cache_dir().to_owned(), host.worktrees_dir()];
        // A task may be a link into a larger set, whose other tasks hold the same tests.
        let entries = tasks.read_dir()?.flatten().filter(|entry| entry.path().is_symlink());
        secret.extend(entries.filter_map(|link| Some(link.path().canonicalize().ok()?.parent()?.to_owned())));
        for repository in repositories {
            secret.extend(crate::history::folders(host, repository).await);
        }
        let mut secret: Vec<_> = secret.iter().filter_map(|path| path.canonicalize().ok()).collect();
        secret.sort();
        secret.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(Self { all, secret })
    }

    pub async fn claim(&self) -> Result<Room, Error> {
        loop {
            for room in &self.all {
                let lock = File::open(room)?;
                if lock.try_lock().is_ok() {
                    return self.enter(room, lock).await;
                }
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    async fn enter(&self, room: &Path, lock: File) -> Result<Room, Error> {
        let mut left_by_a_crash = room.read_dir()?;
        crate::blocking(move || left_by_a_crash.try_for_each(|entry| remove_folder(entry?.path()))).await?;
        // Snapshots go by their workspace's path, so no two checkouts may have the same.
        let folder = room.join(SessionId::random().short());
        create_private_dir(&folder)?;
        let others = self.all.iter().filter(|other| *other != room);
        Ok(Room { folder, hidden: self.secret.iter().chain(others).cloned().collect(), _lock: lock })
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        // What stays is removed before the room is used again.
        let _ = remove_folder(&self.folder);
    }
}
