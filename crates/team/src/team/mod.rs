//! The entry point: finding runs, looking at them, and starting them.

mod control;
mod diff;
mod merge;
mod open;
mod start;
mod venue;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use lair_catalog::Catalog;
use lair_runtime::Runtime;

pub(crate) use self::merge::checkout::fast_forward;
pub(crate) use self::open::no_verify_command;
pub use self::{
    control::Control,
    diff::ChangedFile,
    merge::{MergeOptions, MergeOutcome, Merged, Outlook},
    open::Commission,
    start::{Launch, Running},
    venue::{Cluster, Connector, Handover, Notes, Venue},
};
use crate::{Changes, Error, Git, RunId, Status, Summary, state::Run, store::Runs};

/// One user's runs. Clones share them, and every method works whichever process holds the run.
///
/// A caller that serves several owners gets ids from [`find`](Self::find) or [`list`](Self::list), or compares
/// [`Summary::owner`].
#[derive(Clone)]
pub struct Team {
    runtime: Arc<Runtime>,
    runs: Runs,
}

impl Team {
    pub fn new(runtime: Arc<Runtime>) -> Result<Self, Error> {
        Ok(Self { runs: Runs::open(&runtime)?, runtime })
    }

    /// The top of the working tree that `folder` lies in.
    pub async fn repository(&self, folder: &Path) -> Result<Option<PathBuf>, Error> {
        Ok(Git::discover(self.runtime.host(), folder).await?.map(|git| git.folder().to_owned()))
    }

    /// The run with this name. Without an `owner` it may be anyone's, and without a `repository` anywhere.
    pub fn find(&self, owner: Option<&str>, repository: Option<&Path>, name: &str) -> Result<RunId, Error> {
        match self.runs.ids(owner, repository, Some(name))?[..] {
            [] => Err(Error::NotFound(name.to_owned())),
            [id] => Ok(id),
            _ => Err(Error::Usage(format!("several repositories have a run {name:?}. Name one with -C"))),
        }
    }

    /// Newest first.
    pub fn list(&self, owner: Option<&str>, repository: Option<&Path>) -> Result<Vec<Summary>, Error> {
        self.runs.ids(owner, repository, None)?.into_iter().map(|id| self.summary(id)).collect()
    }

    pub fn summary(&self, id: RunId) -> Result<Summary, Error> {
        let is_live = self.runs.notifier.is_live(id);
        Ok(self.runs.load(id)?.settled(is_live).summary(is_live))
    }

    pub fn status(&self, id: RunId) -> Result<Status, Error> {
        let is_live = self.runs.notifier.is_live(id);
        Ok(self.runs.load(id)?.settled(is_live).status(is_live))
    }

    /// Tells of each change to one run, or to any. A session's every step is one. Call it inside a Tokio runtime.
    pub fn changes(&self, id: Option<RunId>) -> Result<Changes, Error> {
        self.runs.notifier.watch(id)
    }

    fn git(&self, run: &Run) -> Git {
        Git::new(self.runtime.host(), &run.repository)
    }

    /// Sandboxed commands cannot reach `LAIR_HOME`, so worktrees lie in the cache.
    fn worktrees(&self, id: RunId) -> PathBuf {
        self.runtime.host().cache_dir().join("worktrees").join(id.short())
    }

    async fn catalog(&self, repository: &Path) -> Result<Catalog, Error> {
        let (host, repository) = (self.runtime.host().clone(), repository.to_owned());
        Ok(tokio::task::spawn_blocking(move || Catalog::load(&host, &repository)).await?)
    }
}
