//! Drake, the scheduler: plain code that waits for something to happen, records it, and starts what that allows.

mod branch;
mod prepare;
mod queue;
mod schedule;
mod tasks;

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::Arc,
};

use lair_catalog::Catalog;
use lair_config::Settings;
use tokio::{sync::mpsc, task::JoinSet};
use tokio_util::sync::CancellationToken;

pub(crate) use self::branch::tidy_branches;
use self::{
    prepare::Prepared,
    queue::{BatchResult, Queue},
    tasks::{Finished, Worker},
};
use crate::{
    Activity, Error, Executor, Git, LocalExecutor, RunState, SessionEntry, TaskState, Update,
    state::{Hold, Orders, Run, TaskProgress},
    store::{Claim, Runs},
};

/// What Drake works with.
pub(crate) struct Services {
    pub runs: Runs,
    pub git: Git,
    pub settings: Settings,
    pub catalog: Arc<Catalog>,
    /// For Wyrm and Wyvern, who always work here.
    pub local: Arc<LocalExecutor>,
    pub executor: Arc<dyn Executor>,
    pub worktrees: PathBuf,
    pub updates: mpsc::UnboundedSender<Update>,
}

pub(crate) struct Drake {
    services: Services,
    claim: Claim,
    run: Run,
    /// The tasks whose progress has changed since it was stored.
    unsaved: HashSet<String>,
    jobs: JoinSet<Result<Done, Error>>,
    /// Stops every job. A pause replaces it.
    shift: CancellationToken,
    workers: HashMap<String, Worker>,
    queue: Queue,
    reporter: mpsc::UnboundedSender<Report>,
    reports: mpsc::UnboundedReceiver<Report>,
    /// Once set, nothing more is started, and the run ends in this state.
    halt: Option<RunState>,
}

/// A job's result.
enum Done {
    Preparation(Prepared),
    Attempt(Box<Finished>),
    Batch(BatchResult),
}

/// A job's news, while it runs.
enum Report {
    Session(SessionEntry),
    Task(String, Activity),
}

impl Drake {
    pub fn new(services: Services, claim: Claim, run: Run) -> Self {
        let (reporter, reports) = mpsc::unbounded_channel();
        let (unsaved, jobs, shift, workers, queue) = Default::default();
        Self { services, claim, run, unsaved, jobs, shift, workers, queue, reporter, reports, halt: None }
    }

    /// Works until all is done that can be, or until `stop`. Whatever happens, a later start can go on.
    pub async fn drive(mut self, stop: CancellationToken) -> Result<(), Error> {
        let driven = self.work(&stop).await;
        if let Err(error) = &driven {
            self.stop_for(RunState::Interrupted, Some(error.to_string()));
            while self.jobs.join_next().await.is_some() {}
            self.take_reports();
        }
        let closed = self.close().await;
        driven.and(closed)
    }

    async fn work(&mut self, stop: &CancellationToken) -> Result<(), Error> {
        self.take_over().await?;
        loop {
            self.dispatch()?;
            self.save()?;
            if self.jobs.is_empty()
                && (self.halt.is_some() || !self.is_paused())
                && !self.has_late_orders()?
            {
                return Ok(());
            }
            let due = self.queue.due.filter(|_| self.may_start());
            tokio::select! {
                biased;
                () = stop.cancelled(), if self.halt.is_none() => self.stop_for(RunState::Interrupted, None),
                () = self.claim.orders_changed() => self.obey().await?,
                Some(report) = self.reports.recv() => self.hear(report),
                Some(done) = self.jobs.join_next() => self.conclude(done??).await?,
                () = tokio::time::sleep_until(due.unwrap_or_else(tokio::time::Instant::now)), if due.is_some() => {}
            }
        }
    }

    fn dispatch(&mut self) -> Result<(), Error> {
        if self.shift.is_cancelled() && self.jobs.is_empty() {
            self.shift = CancellationToken::new();
        }
        if let Some(budget) =
            self.run.orders.budget.filter(|_| self.budget_left() == Some(0.0) && self.needs_a_model())
        {
            self.wind_down_for(budget);
        }
        if self.is_paused() && self.halt.is_none() {
            self.enter(RunState::Paused);
        }
        if self.may_start() && self.prepare()? {
            self.enter(RunState::Running);
            self.start_tasks();
            self.start_batch();
        }
        Ok(())
    }

    /// What has been paid for still lands, so the run stops only once the queue is empty.
    fn wind_down_for(&mut self, budget: f64) {
        self.workers.values().for_each(Worker::stop);
        let is_queued = |task: &TaskProgress| matches!(task.state, TaskState::Queued | TaskState::Verifying);
        if self.workers.is_empty()
            && (self.run.orders.needs_plan() || !self.run.tasks.values().any(is_queued))
        {
            let reason = format!("The budget of ${budget} is spent. Resume with a higher --max-cost.");
            self.stop_for(RunState::OverBudget, Some(reason));
        }
    }

    fn needs_a_model(&self) -> bool {
        self.run.orders.needs_plan()
            || !self.workers.is_empty()
            || schedule::next_task(&self.run, |_| true).is_some()
    }

    async fn conclude(&mut self, done: Done) -> Result<(), Error> {
        self.take_reports();
        if let Some(spec) = &self.run.orders.spec
            && !self.is_paused()
            && spec.edited().await.is_some()
        {
            self.stop_for_new_spec();
        }
        match done {
            Done::Preparation(prepared) => self.finish_preparation(prepared),
            Done::Attempt(finished) => self.finish_attempt(*finished).await,
            Done::Batch(tried) => self.finish_batch(tried).await,
        }
    }

    /// Reads the orders again, and brings the work into line with them.
    async fn obey(&mut self) -> Result<(), Error> {
        let old = std::mem::replace(&mut self.run.orders, self.services.runs.load(self.run.id)?.orders);
        match self.run.orders.hold {
            Some(Hold::Cancelled) => self.stop_for(RunState::Cancelled, None),
            _ if spec_of(&self.run.orders) != spec_of(&old) => self.stop_for_new_spec(),
            Some(Hold::Paused) => self.shift.cancel(),
            None if old.hold.is_some() => self.read_spec_again().await?,
            None => {}
        }
        self.follow_plan();
        self.adopt_fixes().await
    }

    /// Whoever finds the run live relies on it to see their order. So it first stops being live, and then looks.
    fn has_late_orders(&mut self) -> Result<bool, Error> {
        self.claim.stop_listening();
        if self.halt.is_some() || self.services.runs.load(self.run.id)?.orders == self.run.orders {
            return Ok(false);
        }
        self.claim.listen()?;
        self.services.runs.notifier.notify_holder(self.run.id);
        Ok(true)
    }

    async fn close(&mut self) -> Result<(), Error> {
        self.run.tasks.values_mut().for_each(|task| task.state = task.state.at_rest());
        let was_merged = self.run.progress.state == RunState::Merged;
        let state = match self.halt {
            _ if self.run.is_complete() && was_merged => RunState::Merged,
            _ if self.run.is_complete() => RunState::Done,
            halt => halt.unwrap_or(RunState::Failed),
        };
        self.enter(state);
        let tidied = tidy_branches(&self.services.git, &mut self.run).await;
        self.unsaved.extend(self.run.tasks.keys().cloned());
        self.save().and(tidied)?;
        // The worktree of an attempt that was stopped holds its work.
        if state == RunState::Cancelled || self.run.tasks.values().all(|task| task.underway.is_none()) {
            self.services.executor.clean_up().await;
            LocalExecutor::remove_worktrees(&self.services.git, self.services.worktrees.clone()).await?;
        }
        Ok(())
    }

    fn stop_for(&mut self, state: RunState, reason: Option<String>) {
        self.shift.cancel();
        if self.halt.is_none() {
            (self.halt, self.run.progress.reason) = (Some(state), reason);
        }
    }

    fn stop_for_new_spec(&mut self) {
        let reason = "The specification was edited. Resume the run to plan again; what has landed stays.";
        self.stop_for(RunState::SpecChanged, Some(reason.to_owned()));
    }

    fn is_paused(&self) -> bool {
        self.run.orders.hold == Some(Hold::Paused)
    }

    fn may_start(&self) -> bool {
        self.halt.is_none() && !self.is_paused() && !self.shift.is_cancelled()
    }

    fn budget_left(&self) -> Option<f64> {
        self.run.orders.budget.map(|budget| (budget - self.run.usage().cost_usd.unwrap_or(0.0)).max(0.0))
    }

    fn enter(&mut self, state: RunState) {
        if std::mem::replace(&mut self.run.progress.state, state) != state {
            self.tell(Update::Run { state });
        }
    }

    fn take_reports(&mut self) {
        while let Ok(report) = self.reports.try_recv() {
            self.hear(report);
        }
    }

    fn hear(&mut self, report: Report) {
        match report {
            Report::Session(session) => record_session(&mut self.run.progress.sessions, session),
            Report::Task(id, activity) => self.record_activity(&id, activity),
        }
    }

    fn save(&mut self) -> Result<(), Error> {
        let tasks = self.unsaved.iter().filter_map(|id| Some((id.as_str(), self.run.tasks.get(id)?)));
        self.services.runs.save(&self.claim, &self.run.progress, tasks)?;
        self.unsaved.clear();
        self.tell(Update::Tally(self.run.tally()));
        Ok(())
    }

    fn tell(&self, update: Update) {
        // Sending fails only if nobody listens, which is fine.
        let _ = self.services.updates.send(update);
    }

    /// Tells the user now, and again in the report.
    fn note(&mut self, text: String) {
        if !self.run.progress.notes.contains(&text) {
            self.run.progress.notes.push(text.clone());
        }
        self.tell(Update::Note { text });
    }
}

fn spec_of(orders: &Orders) -> Option<&str> {
    orders.spec.as_ref().map(|spec| spec.text.as_str())
}

fn record_session(sessions: &mut Vec<SessionEntry>, session: SessionEntry) {
    match sessions.iter_mut().find(|known| known.id == session.id) {
        Some(known) => *known = session,
        None => sessions.push(session),
    }
}
