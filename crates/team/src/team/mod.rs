//! The entry point: finding runs, looking at them, and starting them.

mod control;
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

pub(crate) use self::open::no_verify_command;
pub use self::{
    control::Control,
    merge::Merged,
    open::Commission,
    start::{Launch, Running},
    venue::{Cluster, Connector, Handover, Notes, Venue},
};
use crate::{Changes, Error, Git, RunId, Status, Summary, state::Run, store::Runs, text};

/// A diff is cut at this size.
const MAX_DIFF_BYTES: usize = 2_000_000;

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

    /// The unified diff of a task's latest commit or, without a task, of all that has landed.
    pub async fn diff(&self, id: RunId, task: Option<&str>) -> Result<String, Error> {
        let run = self.runs.load(id)?;
        let (from, to) = match task {
            None => (run.progress.base.clone(), run.progress.tip.clone()),
            Some(task) => match run.progress_of(run.task(task)?).commit {
                Some(commit) => (format!("{commit}^"), commit),
                None => return Ok(String::new()),
            },
        };
        let patch = self.git(&run).diff(&["--patch", "--find-renames", &from, &to]).await?;
        let patch = String::from_utf8_lossy(&patch);
        Ok(if patch.len() > MAX_DIFF_BYTES { text::clip(&patch, MAX_DIFF_BYTES) } else { patch }.into_owned())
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
