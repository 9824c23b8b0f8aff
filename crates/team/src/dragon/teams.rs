//! The projects, and the runs that this process works on in the background.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use lair_config::Settings;
use lair_runtime::{Host, Overrides, Runtime, SessionOptions};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Project, ProjectId, repository, store::Projects};
use crate::{
    Control, Error, Launch, MergeOptions, MergeOutcome, RunId, RunState, Running, Status, Summary, Team,
};

/// How many runs one process works on at once.
const MAX_HELD: usize = 16;

/// Opens the runtime that runs work on, when the first is needed.
type Opener = fn(Arc<Host>) -> Result<Runtime, lair_runtime::Error>;

/// Clones share everything. It costs nothing until it is used.
#[derive(Clone)]
pub struct Teams(Arc<Shared>);

struct Shared {
    host: Arc<Host>,
    open: Opener,
    opened: Mutex<Option<Arc<Opened>>>,
    held: Mutex<HashMap<RunId, Held>>,
    /// What cancels each merge under way.
    merging: Mutex<HashMap<RunId, CancellationToken>>,
    /// Whether this process is a server.
    serves: AtomicBool,
    /// Stops every run that is held, and any that starts later.
    closing: CancellationToken,
    edits: watch::Sender<()>,
}

struct Opened {
    runtime: Arc<Runtime>,
    team: Team,
    projects: Projects,
}

#[derive(Clone)]
struct Held {
    stop: CancellationToken,
    ended: CancellationToken,
}

impl Teams {
    pub fn new(host: Arc<Host>, open: Opener) -> Self {
        let (opened, held, merging, serves, closing, edits) = Default::default();
        Self(Arc::new(Shared { host, open, opened, held, merging, serves, closing, edits }))
    }

    pub fn team(&self) -> Result<Team, Error> {
        Ok(self.opened()?.team.clone())
    }

    fn opened(&self) -> Result<Arc<Opened>, Error> {
        let mut opened = self.0.opened.lock();
        if let Some(opened) = &*opened {
            return Ok(opened.clone());
        }
        let runtime = Arc::new((self.0.open)(self.0.host.clone())?);
        let (projects, team) = (Projects::open(runtime.store())?, Team::new(runtime.clone())?);
        Ok(opened.insert(Arc::new(Opened { runtime, team, projects })).clone())
    }

    /// The model of the roles that have none of their own.
    pub(super) fn usual_model(&self, settings: &Settings) -> Result<Option<String>, Error> {
        Ok(self.opened()?.runtime.models().default_model(settings))
    }

    pub(super) fn host(&self) -> &Host {
        &self.0.host
    }

    /// Newest first. Without an `owner`, everyone's.
    pub fn projects(&self, owner: Option<&str>) -> Result<Vec<Project>, Error> {
        self.opened()?.projects.list(owner)
    }

    pub fn project(&self, id: ProjectId) -> Result<Project, Error> {
        self.opened()?.projects.get(id)
    }

    /// Tells of each change that this process makes to a project, and of each run that it lets go of.
    pub fn edits(&self) -> watch::Receiver<()> {
        self.0.edits.subscribe()
    }

    pub(super) fn add(&self, project: &Project) -> Result<(), Error> {
        self.opened()?.projects.insert(project).inspect(|()| self.0.edits.send_replace(()))
    }

    pub(super) fn amend(
        &self,
        id: ProjectId,
        change: impl FnOnce(&mut Project) -> Result<(), Error>,
    ) -> Result<Project, Error> {
        self.opened()?.projects.amend(id, Box::new(change)).inspect(|_| self.0.edits.send_replace(()))
    }

    /// Its folder and its runs stay.
    pub fn forget(&self, id: ProjectId) -> Result<(), Error> {
        self.opened()?.projects.delete(id).inspect(|()| self.0.edits.send_replace(()))
    }

    /// For the operator alone. They hold from a run's next start.
    pub fn set_external_paths(&self, id: ProjectId, paths: &[PathBuf]) -> Result<Project, Error> {
        let real = |path: &PathBuf| {
            let real = path.canonicalize().ok().filter(|real| path.is_absolute() && real.is_dir());
            real.ok_or_else(|| Error::Usage(format!("{} is not the whole path of a folder", path.display())))
        };
        let mut paths = paths.iter().map(real).collect::<Result<Vec<_>, _>>()?;
        paths.sort();
        paths.dedup();
        self.amend(id, |project| {
            project.external_paths = paths;
            Ok(())
        })
    }

    /// As [`Team::status`]. A run stops being live just before its end is stored, which must not pass for a crash.
    pub fn status(&self, id: RunId) -> Result<Status, Error> {
        let is_held = self.held(id).is_some_and(|held| !held.ended.is_cancelled());
        let mut status = self.team()?.status(id)?;
        if is_held && status.summary.state == RunState::Interrupted {
            (status.summary.state, status.summary.is_live) = (RunState::Running, true);
        }
        status.is_merging = self.0.merging.lock().contains_key(&id);
        Ok(status)
    }

    /// For a server that starts: goes on with the runs below `root` that were cut off when one stopped. Returns why any
    /// could not be.
    pub async fn take_up(&self, root: &Path, flags: &Overrides) -> Result<Vec<String>, Error> {
        self.0.serves.store(true, Ordering::Relaxed);
        let mut failures = Vec::new();
        for run in self.team()?.cut_off()?.iter().filter(|run| Path::new(&run.repository).starts_with(root)) {
            let resumed = self.steer(run.id, Control::Resume, flags).await;
            failures.extend(resumed.err().map(|error| format!("the run {} cannot go on: {error}", run.name)));
        }
        Ok(failures)
    }

    /// Applies a control. If it asks for work and no process holds the run, this one takes it up.
    pub async fn steer(&self, id: RunId, mut control: Control, flags: &Overrides) -> Result<(), Error> {
        let (team, run) = self.settled(id).await?;
        if control == Control::Approve && run.state != RunState::Review {
            return Err(Error::Usage(format!("the run {} has no plan that waits for review", run.name)));
        }
        if !control.asks_for_work() {
            return team.control(id, control).await;
        }
        if run.is_live {
            team.control(id, control).await?;
            // Only a run that is still live after the order was stored is sure to see it.
            if self.settled(id).await?.1.is_live {
                return Ok(());
            }
            control = Control::Resume;
        }
        self.check_room()?;
        let (options, is_served) = (self.options(&run, flags).await?, self.0.serves.load(Ordering::Relaxed));
        let launch = Launch { options, is_served, ..Launch::default() };
        if let Some(running) = team.control_and_start(id, control, launch).await? {
            self.hold(id, running);
        }
        Ok(())
    }

    /// It goes on if the caller leaves, until [`cancel_merge`](Self::cancel_merge). If it needs a Kobold, this process
    /// takes up the run.
    pub async fn merge(
        &self,
        id: RunId,
        flags: &Overrides,
        accepts_changed_tests: bool,
    ) -> Result<MergeOutcome, Error> {
        let (team, run) = self.settled(id).await?;
        let (session, stop) = (self.options(&run, flags).await?, self.0.closing.child_token());
        if self.0.merging.lock().entry(id).or_insert_with(|| stop.clone()) != &stop {
            return Err(Error::Busy(run.name));
        }
        self.0.edits.send_replace(());
        let (teams, flags) = (self.clone(), flags.clone());
        tokio::spawn(async move {
            let outcome = team.merge(id, MergeOptions { session, accepts_changed_tests, stop }).await;
            teams.0.merging.lock().remove(&id);
            teams.0.edits.send_replace(());
            match &outcome {
                Ok(MergeOutcome::Merged(_)) => teams.record_merge(&run)?,
                Ok(MergeOutcome::NeedsKobold { .. }) => teams.steer(id, Control::Resume, &flags).await?,
                Err(_) => {}
            }
            outcome
        })
        .await?
    }

    /// Once the user's files are being written it is too late, and the merge goes through.
    pub fn cancel_merge(&self, id: RunId) {
        self.0.merging.lock().get(&id).inspect(|stop| stop.cancel());
    }

    fn record_merge(&self, run: &Summary) -> Result<(), Error> {
        let Some(project) = self.project_of(run)? else { return Ok(()) };
        self.amend(project.id, |project| {
            project.builds.iter_mut().for_each(|build| build.is_merged |= build.run == run.id);
            Ok(())
        })
        .map(drop)
    }

    fn project_of(&self, run: &Summary) -> Result<Option<Project>, Error> {
        let mut projects = self.projects(Some(&run.owner))?.into_iter();
        Ok(projects.find(|project| project.folder == Path::new(&run.repository)))
    }

    /// The team, for reading a run's repository once that has been checked.
    pub async fn for_reading(&self, id: RunId) -> Result<Team, Error> {
        let team = self.team()?;
        let run = team.summary(id)?;
        repository::existing(self.host(), &run.owner, Path::new(&run.repository)).await.map(|_| team)
    }

    /// Forgets a run that nobody works on. Its branches stay.
    pub async fn delete(&self, id: RunId) -> Result<(), Error> {
        let (team, run) = self.settled(id).await?;
        // `lair team merge` knows nothing of projects.
        if run.state == RunState::Merged {
            self.record_merge(&run)?;
        }
        team.delete(id).await
    }

    /// Stops this process's work on a run, so that any can go on with it.
    pub(super) async fn release(&self, id: RunId) {
        if let Some(Held { stop, ended }) = self.held(id) {
            stop.cancel();
            ended.cancelled().await;
        }
    }

    /// Stops all work, in such a way that it can go on later. Returns the runs that it has interrupted.
    pub async fn close(&self) -> Vec<Summary> {
        let mut held = self.0.held.lock().clone();
        held.retain(|_, held| !held.ended.is_cancelled());
        self.0.closing.cancel();
        for held in held.values() {
            held.ended.cancelled().await;
        }
        held.into_keys().filter_map(|id| self.team().ok()?.summary(id).ok()).collect()
    }

    /// A run is no longer live a moment before it has been cleaned up.
    pub(super) async fn settled(&self, id: RunId) -> Result<(Team, Summary), Error> {
        let (team, held) = (self.team()?, self.held(id));
        if let Some(held) = held.filter(|_| team.summary(id).is_ok_and(|run| !run.is_live)) {
            held.ended.cancelled().await;
        }
        team.summary(id).map(|run| (team, run))
    }

    /// What a run's sessions start from. Its verify command and budget were settled when it was made.
    async fn options(&self, run: &Summary, flags: &Overrides) -> Result<SessionOptions, Error> {
        repository::existing(self.host(), &run.owner, Path::new(&run.repository)).await?;
        let mut options = SessionOptions::default();
        options.overrides = Overrides { agent: None, verify: None, max_cost: None, ..flags.clone() };
        for path in self.project_of(run)?.into_iter().flat_map(|project| project.external_paths) {
            if path.canonicalize().ok().as_ref() != Some(&path) {
                let path = path.display();
                return Err(Error::Usage(format!(
                    "the external path {path} is gone, or is now a link. Remove it"
                )));
            }
            options.overrides.writable.push(path);
        }
        Ok(options)
    }

    pub(super) fn check_room(&self) -> Result<(), Error> {
        let mut held = self.0.held.lock();
        held.retain(|_, held| !held.ended.is_cancelled());
        match held.len() < MAX_HELD {
            true => Ok(()),
            false => {
                Err(Error::Usage(format!("{MAX_HELD} runs are at work already. Wait for one, or suspend it")))
            }
        }
    }

    fn held(&self, id: RunId) -> Option<Held> {
        self.0.held.lock().get(&id).cloned()
    }

    fn hold(&self, id: RunId, mut running: Running) {
        let held = Held { stop: self.0.closing.child_token(), ended: CancellationToken::new() };
        self.0.held.lock().insert(id, held.clone());
        let edits = self.0.edits.clone();
        tokio::spawn(async move {
            let ended = held.ended.drop_guard();
            while let Some(Some(_)) = held.stop.run_until_cancelled(running.next()).await {}
            running.interrupt();
            // The run's status already records why it stopped early.
            let _ = running.finish().await;
            drop(ended);
            edits.send_replace(());
        });
    }
}
