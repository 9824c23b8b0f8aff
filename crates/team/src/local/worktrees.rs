//! A pool of git worktrees. Each is reused, so what it has built, and git ignores, is there for the next task.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use lair_protocol::SessionId;
use parking_lot::Mutex;

use super::files;
use crate::{Error, git::Git};

pub(super) struct Worktrees {
    git: Git,
    folder: PathBuf,
    /// Where git keeps the data of the repository's worktrees.
    registry: PathBuf,
    /// Starts each worktree's name, which must be unique in the repository.
    prefix: String,
    slots: Arc<Mutex<Vec<Slot>>>,
}

/// git fails on meeting another worktree that is half made.
static ADDING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

#[derive(Clone, Default)]
struct Slot {
    is_taken: bool,
    kept: Option<StoppedAttempt>,
}

/// An attempt that was stopped, or died, with its work in a worktree.
#[derive(Clone)]
struct StoppedAttempt {
    attempt: String,
    session: SessionId,
}

/// Goes back to the pool when dropped.
pub(super) struct Worktree {
    pub git: Git,
    /// Where git keeps what it knows of it. No command can write there.
    pub data: PathBuf,
    index: usize,
    slots: Arc<Mutex<Vec<Slot>>>,
}

impl Worktrees {
    /// Finds the worktrees that an earlier process left in `folder`. It blocks.
    pub fn open(git: Git, common: &Path, folder: &Path, kind: &str) -> Self {
        let prefix = format!("{}{kind}-", prefix_of(folder));
        let mut slots = Vec::new();
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let index =
                name.strip_prefix(&prefix).and_then(|rest| rest.strip_suffix(".kept")?.parse::<u16>().ok());
            if let Some(index) = index.map(usize::from) {
                slots.resize(slots.len().max(index + 1), Slot::default());
                slots[index].kept = read_kept(&entry.path());
            }
        }
        let (folder, registry) = (folder.to_owned(), common.join("worktrees"));
        Self { git, folder, registry, prefix, slots: Arc::new(Mutex::new(slots)) }
    }

    /// The worktree in which this attempt was stopped, as it was left, and its session.
    pub fn take_back(&self, attempt: &str) -> Option<(Worktree, SessionId)> {
        let session_in =
            |slot: &Slot| Some(slot.kept.as_ref().filter(|kept| kept.attempt == attempt)?.session);
        let mut slots = self.slots.lock();
        let mut idle = slots.iter().enumerate().filter(|(_, slot)| !slot.is_taken);
        let (index, session) = idle.find_map(|(index, slot)| Some((index, session_in(slot)?)))?;
        slots[index].is_taken = true;
        drop(slots);
        let worktree = self.worktree(index);
        if !worktree.exists() {
            worktree.release();
            return None;
        }
        let _ = fs::remove_file(worktree.data.join("index.lock"));
        Some((worktree, session))
    }

    /// A worktree that holds exactly `commit`, but for ignored files.
    pub async fn take(&self, commit: &str) -> Result<Worktree, Error> {
        let worktree = self.worktree(self.free_slot());
        let is_usable = worktree.exists();
        self.fill(worktree, is_usable, commit).await
    }

    /// Likewise, but nothing that was built from files which `commit` lacks is there to make its check pass.
    pub async fn take_for_check(&self, commit: &str) -> Result<Worktree, Error> {
        let worktree = self.worktree(self.free_slot());
        let is_usable = worktree.exists() && worktree.remove_stale_outputs(commit).await.is_ok();
        self.fill(worktree, is_usable, commit).await
    }

    async fn fill(&self, worktree: Worktree, is_usable: bool, commit: &str) -> Result<Worktree, Error> {
        if is_usable && worktree.check_out(commit).await.is_ok() {
            return Ok(worktree);
        }
        self.make(&worktree, commit).await?;
        worktree.check_out(commit).await.map(|()| worktree)
    }

    fn free_slot(&self) -> usize {
        let mut slots = self.slots.lock();
        let index =
            slots.iter().position(|slot| !slot.is_taken && slot.kept.is_none()).unwrap_or(slots.len());
        let count = slots.len().max(index + 1);
        slots.resize(count, Slot::default());
        slots[index].is_taken = true;
        index
    }

    fn worktree(&self, index: usize) -> Worktree {
        let name = format!("{}{index}", self.prefix);
        let data = self.registry.join(&name);
        Worktree {
            git: self.git.in_worktree(&self.folder.join(name), &data),
            data,
            index,
            slots: self.slots.clone(),
        }
    }

    async fn make(&self, worktree: &Worktree, commit: &str) -> Result<(), Error> {
        let path = worktree.path().to_str().ok_or_else(|| {
            Error::Usage(format!(
                "{} is not valid Unicode. Set XDG_CACHE_HOME to another folder",
                self.folder.display()
            ))
        })?;
        let (folder, remains) = (self.folder.clone(), [worktree.path().to_owned(), worktree.data.clone()]);
        let _turn = ADDING.lock().await;
        tokio::task::spawn_blocking(move || {
            lair_host::files::create_private_dir(&folder)?;
            remains.iter().try_for_each(|path| files::remove(path))
        })
        .await??;
        self.git
            .run_over_worktrees(&["worktree", "add", "--quiet", "--detach", "--no-checkout", path, commit])
            .await
            .map(drop)
    }
}

/// Removes the worktrees in `folder`, also if the repository is gone. Unlike `git worktree prune`, it leaves the user's
/// own alone.
pub(crate) async fn remove_worktrees(git: &Git, folder: PathBuf) -> Result<(), Error> {
    let common = git.common_folder().await.ok();
    let _turn = ADDING.lock().await;
    let remove = move || {
        let registered =
            common.iter().flat_map(|common| common.join("worktrees").read_dir()).flatten().flatten();
        let mut ours =
            registered.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix_of(&folder)));
        ours.try_for_each(|entry| files::remove(&entry.path()))?;
        files::remove(&folder)
    };
    tokio::task::spawn_blocking(remove).await?
}

fn prefix_of(folder: &Path) -> String {
    format!("lair-{}-", &blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex()[..8])
}

fn read_kept(path: &Path) -> Option<StoppedAttempt> {
    let text = fs::read_to_string(path).ok()?;
    let (session, attempt) = text.split_once(' ')?;
    Some(StoppedAttempt { attempt: attempt.to_owned(), session: session.parse().ok()? })
}

impl Worktree {
    /// One that belongs to no pool.
    pub fn alone(git: Git, data: PathBuf) -> Self {
        Self { git, data, index: 0, slots: Arc::new(Mutex::new(vec![Slot::default()])) }
    }

    pub fn path(&self) -> &Path {
        self.git.folder()
    }

    /// As a sandbox needs it.
    pub fn real_path(&self) -> Result<PathBuf, Error> {
        self.path().canonicalize().map_err(Error::io("find", self.path()))
    }

    /// Until [`release`](Self::release), only this attempt gets the worktree, in this process or a later one.
    pub fn keep_for(&self, attempt: &str, session: SessionId) -> Result<(), Error> {
        self.slots.lock()[self.index].kept = Some(StoppedAttempt { attempt: attempt.to_owned(), session });
        fs::write(self.marker(), format!("{session} {attempt}")).map_err(Error::io("write", &self.marker()))
    }

    pub fn release(self) {
        self.slots.lock()[self.index].kept = None;
        let _ = fs::remove_file(self.marker());
    }

    fn marker(&self) -> PathBuf {
        self.path().with_added_extension("kept")
    }

    fn exists(&self) -> bool {
        self.path().join(".git").is_file() && self.data.join("HEAD").is_file()
    }

    /// Build tools notice a source that has changed, but keep what they made of one that is gone.
    async fn remove_stale_outputs(&self, next: &str) -> Result<(), Error> {
        let deletions = ["--diff-filter=D", "HEAD", next];
        let (follows, deleted) =
            tokio::try_join!(self.git.contains(next, "HEAD"), self.git.changed_files(&deletions))?;
        if follows && deleted.is_empty() { Ok(()) } else { files::remove_outputs(&self.git).await }
    }

    async fn check_out(&self, commit: &str) -> Result<(), Error> {
        self.git
            .run(&["checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", commit])
            .await?;
        self.git.run(&["clean", "-ffdq"]).await.map(drop)
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        self.slots.lock()[self.index].is_taken = false;
    }
}
