//! Starting a run in the background.

use std::sync::Arc;

use lair_config::{Loaded, Settings, redact_url};
use lair_runtime::{Overrides, SessionOptions};
use tokio::{sync::mpsc, task::JoinHandle};
use tokio_util::sync::CancellationToken;

use super::{Cluster, Connector, Control, Handover, Notes, Team, Venue};
use crate::{
    Error, Executor, Git, LocalExecutor, RunId, RunState, Status, Summary, Update,
    drake::{Drake, Services},
    state::{RememberedFlags, Run},
};

/// How this process works on a run.
#[derive(Clone, Default)]
pub struct Launch {
    /// What every session and sandbox starts from. Without a model, the run keeps the one that it had.
    pub options: SessionOptions,
    pub venue: Venue,
    /// Without one, a run that works on a cluster is refused.
    pub connector: Option<Arc<dyn Connector>>,
    /// Whether this process is a server, which takes the run up again after a restart.
    pub is_served: bool,
}

/// A run that this process holds. It goes on if this is dropped.
pub struct Running {
    team: Team,
    id: RunId,
    updates: mpsc::UnboundedReceiver<Update>,
    stop: CancellationToken,
    driver: JoinHandle<Result<(), Error>>,
}

impl Running {
    /// `None` once the run has ended. It is safe to cancel.
    pub async fn next(&mut self) -> Option<Update> {
        self.updates.recv().await
    }

    /// Stops the work soon, in such a way that a later start goes on from there.
    pub fn interrupt(&self) {
        self.stop.cancel();
    }

    /// Waits for the end, and tells how the run stands then.
    pub async fn finish(self) -> Result<Status, Error> {
        drop(self.updates);
        self.driver.await??;
        self.team.status(self.id)
    }

    /// For tests: ends the run as the death of the process would.
    #[doc(hidden)]
    pub async fn crash(self) {
        self.driver.abort();
        let _ = self.driver.await;
    }
}

impl Team {
    /// Goes on from wherever the run stands, which ends a pause. After a run that ended in failure, the tasks that
    /// failed are tried again. It is [`Error::Busy`] if a process holds the run.
    pub async fn start(&self, id: RunId, launch: Launch) -> Result<Running, Error> {
        self.start_with(id, launch, true).await
    }

    /// Applies a control and, unless a process holds the run, starts it here. No other failed task is retried.
    pub async fn control_and_start(
        &self,
        id: RunId,
        control: Control,
        launch: Launch,
    ) -> Result<Option<Running>, Error> {
        self.control(id, control).await?;
        if self.runs.notifier.is_live(id) {
            return Ok(None);
        }
        self.start_with(id, launch, false).await.map(Some)
    }

    async fn start_with(&self, id: RunId, mut launch: Launch, may_retry: bool) -> Result<Running, Error> {
        let claim = self.runs.notifier.claim(id, &self.runs.load(id)?.name)?;
        let mut run = self.runs.load(id)?;
        run.check_not_cancelled()?;
        let flags = &mut launch.options.overrides;
        run.orders.flags.fill_in(flags)?;
        let (git, catalog) = (self.ready_git(&run).await?, Arc::new(self.catalog(&run.project()).await?));
        let Loaded { settings, warnings, .. } =
            launch.options.extras.settings(self.runtime.host(), &run.project(), flags)?;
        let (sender, updates) = mpsc::unbounded_channel();
        let cluster = launch.venue.cluster(run.orders.cluster.clone());
        let elsewhere = match cluster.clone().filter(|_| !run.is_complete() || run.lacks_final_review()) {
            Some(cluster) => {
                let connector = launch.connector.ok_or_else(|| no_connector(&run))?;
                Some(connector.connect(self.handover(&run, cluster, &git, &settings, &sender)).await?)
            }
            None => None,
        };
        run.orders = self.runs.amend(id, |run| {
            if may_retry && matches!(run.progress.state, RunState::Failed | RunState::Asking) {
                run.retry(&[])?;
            }
            run.orders.hold = run.check_not_cancelled().map(|()| None)?;
            run.orders.flags = RememberedFlags::of(flags);
            (run.orders.cluster, run.orders.is_served) = (cluster, launch.is_served);
            run.orders.budget = flags.max_cost.or(run.orders.budget);
            run.orders.verify =
                flags.verify.clone().filter(|it| !it.trim().is_empty()).or(run.orders.verify.take());
            run.orders.preparation.command_seconds = settings.team.check_seconds;
            Ok(())
        })?;

        let worktrees = self.worktrees(id);
        let (runtime, project) = (self.runtime.clone(), run.project());
        let local = LocalExecutor::new(runtime, git.clone(), project, worktrees.clone(), launch.options);
        let local = Arc::new(local.await?);
        let executor = elsewhere.unwrap_or_else(|| local.clone() as Arc<dyn Executor>);
        let first_notes = run.progress.notes.iter().filter(|_| run.progress.state == RunState::Draft);
        for text in warnings.into_iter().chain(first_notes.cloned()) {
            let _ = sender.send(Update::Note { text });
        }
        let services = Services {
            runs: self.runs.clone(),
            git,
            settings,
            catalog,
            local,
            executor,
            worktrees,
            updates: sender,
        };
        let stop = CancellationToken::new();
        let driver = tokio::spawn(Drake::new(services, claim, run).drive(stop.clone()));
        Ok(Running { team: self.clone(), id, updates, stop, driver })
    }

    /// The runs on this machine that a server was working on when it stopped, and that nothing else has stopped.
    pub fn cut_off(&self) -> Result<Vec<Summary>, Error> {
        let mut found = Vec::new();
        for summary in self.list(None, None)?.into_iter().filter(|run| run.state == RunState::Interrupted) {
            let run = self.runs.load(summary.id)?;
            let was_at_work = matches!(
                run.progress.state,
                RunState::Surveying | RunState::Planning | RunState::Running | RunState::Interrupted
            );
            if was_at_work && run.orders.is_served && summary.reason.is_none() {
                found.push(summary);
            }
        }
        Ok(found)
    }

    fn handover(
        &self,
        run: &Run,
        cluster: Cluster,
        git: &Git,
        settings: &Settings,
        updates: &mpsc::UnboundedSender<Update>,
    ) -> Handover {
        Handover {
            id: run.id,
            name: run.name.clone(),
            origin: run.progress.base.clone(),
            cluster,
            settings: settings.cluster.clone(),
            runtime: self.runtime.clone(),
            git: git.clone(),
            folder: self.worktrees(run.id),
            notes: Notes(updates.downgrade()),
        }
    }

    pub(super) async fn ready_git(&self, run: &Run) -> Result<Git, Error> {
        let git = self.git(run);
        if !run.repository.is_dir() || git.resolve(&run.progress.base).await?.is_none() {
            return Err(Error::Usage(format!(
                "{} no longer holds the repository of the run {name}. You can delete the run (`lair team delete {name}` in a terminal)",
                run.repository.display(),
                name = run.name
            )));
        }
        git.ready().await
    }
}

fn no_connector(run: &Run) -> Error {
    Error::Usage(format!(
        "the run {name} works on a cluster. Only a terminal can resume it: run `lair team resume {name}` in a build with the `cluster` \
         feature, or add --local to work on this machine",
        name = run.name
    ))
}

impl RememberedFlags {
    fn of(flags: &Overrides) -> Self {
        let base_url = flags.base_url.clone().filter(|url| redact_url(url) == *url);
        let is_incomplete = flags.config_file.is_some() || base_url != flags.base_url;
        Self { model: flags.model.clone(), agent: flags.agent.clone(), base_url, is_incomplete }
    }

    /// Without the address that it had, a run's work and a gateway's key would go to the provider's own service.
    fn fill_in(&self, flags: &mut Overrides) -> Result<(), Error> {
        flags.agent = flags.agent.take().or_else(|| self.agent.clone());
        if flags.model.is_some() && flags.model != self.model {
            return Ok(());
        }
        if self.is_incomplete && flags.base_url.is_none() && flags.config_file.is_none() {
            return Err(Error::usage(
                "this run was started with a --config or --base-url that lair does not keep. Resume it in a terminal and give that again, or name another model",
            ));
        }
        flags.model = self.model.clone();
        flags.base_url = flags.base_url.take().or_else(|| self.base_url.clone());
        Ok(())
    }
}
