//! Drake, the scheduler: plain code that waits for something to happen, records it, and starts what that allows.

mod batch;
mod branch;
mod contest;
mod gate;
mod job;
mod prepare;
mod queue;
mod schedule;
mod setbacks;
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

use self::{
    batch::BatchResult,
    gate::Finished,
    prepare::Prepared,
    queue::Queue,
    setbacks::{Model, Outage},
    tasks::Worker,
};
pub(crate) use self::{branch::tidy_branches, gate::undeclared};
use crate::{
    Activity, Error, Executor, Git, LocalExecutor, RunState, SessionEntry, TaskState, Update,
    local::remove_worktrees,
    state::{Hold, Run},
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
    outages: HashMap<Model, Outage>,
    reporter: mpsc::UnboundedSender<Report>,
    reports: mpsc::UnboundedReceiver<Report>,
    /// Once set, nothing more is started, and the run ends in this state.
    halt: Option<RunState>,
}

/// A job's result.
enum Done {
    Preparation(Box<Prepared>),
    Attempt(Box<Finished>),
    Batch(Box<BatchResult>),
}

/// A job's news, while it runs.
enum Report {
    Session(SessionEntry),
    Task(String, Activity),
    /// The task's check has passed, and its reviewer begins.
    Reviewing(String),
}

impl Report {
    /// The review of the whole run has no task.
    fn of(task: &str, activity: Activity) -> Self {
        if task.is_empty() { Self::Session(activity.session) } else { Self::Task(task.to_owned(), activity) }
    }
}

impl Drake {
    pub fn new(services: Services, claim: Claim, run: Run) -> Self {
        let (reporter, reports) = mpsc::unbounded_channel();
        let (unsaved, jobs, shift, workers, queue, outages, halt) = Default::default();
        Self { services, claim, run, unsaved, jobs, shift, workers, queue, outages, reporter, reports, halt }
    }

    /// Works until all is done that can be, or until `stop`. Whatever happens, a later start can go on.
    pub async fn drive(mut self, stop: CancellationToken) -> Result<(), Error> {
        let driven = self.work(&stop).await;
        if let Err(error) = &driven {
            self.stop_for(RunState::Interrupted, Some(error.to_stored()));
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
                && (self.halt.is_some() || !self.is_paused() && self.next_try().is_none())
                && !self.has_late_orders()?
            {
                return Ok(());
            }
            let due = self.next_try().into_iter().chain(self.queue.due.filter(|_| self.may_start())).min();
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
        self.end_waits_that_are_due();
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
            if !self.run.is_complete() {
                self.enter(RunState::Running);
            }
            self.start_tasks();
            self.start_batch();
            self.start_final_review();
        }
        Ok(())
    }

    /// What has been paid for still lands if it needs no review, so the run stops only once that has.
    fn wind_down_for(&mut self, budget: f64) {
        self.workers.values().for_each(Worker::stop);
        let can_land = self.queue.is_busy() || !schedule::landable(&self.run, false).is_empty();
        if self.workers.is_empty() && (self.run.orders.needs_plan() || !can_land) {
            let reason = format!(
                "The budget of ${budget} is spent. Resume with a higher one (--max-cost in a terminal)."
            );
            self.stop_for(RunState::OverBudget, Some(reason));
        }
    }

    fn needs_a_model(&self) -> bool {
        self.run.orders.needs_plan()
            || !self.workers.is_empty()
            || schedule::next_task(&self.run, |_| true).is_some()
            || schedule::landable(&self.run, true).len() > schedule::landable(&self.run, false).len()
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
            Done::Preparation(prepared) => self.finish_preparation(*prepared),
            Done::Attempt(finished) => self.finish_attempt(*finished).await,
            Done::Batch(tried) => self.finish_batch(*tried).await,
        }
    }

    /// Reads the orders again, and brings the work into line with them.
    async fn obey(&mut self) -> Result<(), Error> {
        let old = std::mem::replace(&mut self.run.orders, self.services.runs.load(self.run.id)?.orders);
        match self.run.orders.hold {
            Some(Hold::Cancelled) => self.stop_for(RunState::Cancelled, None),
            _ if self.run.orders.spec_text() != old.spec_text() => self.stop_for_new_spec(),
            Some(Hold::Paused) => self.shift.cancel(),
            None if old.hold.is_some() => self.read_spec_again().await?,
            None => {}
        }
        if self.run.orders.verify != old.verify {
            self.queue.abandon();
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
            Some(RunState::Interrupted) if self.run.lacks_final_review() => RunState::Interrupted,
            _ if self.run.is_complete() => RunState::Done,
            halt => halt.or_else(|| self.run.state_at_end()).unwrap_or(RunState::Failed),
        };
        self.run.progress.outage = None;
        self.enter(state);
        let tidied = tidy_branches(&self.services.git, &mut self.run).await;
        self.unsaved.extend(self.run.tasks.keys().cloned());
        self.save().and(tidied)?;
        // The worktree of an attempt that was stopped holds its work.
        if state == RunState::Cancelled || self.run.tasks.values().all(|task| task.underway.is_none()) {
            self.services.executor.clean_up().await;
            remove_worktrees(&self.services.git, self.services.worktrees.clone()).await?;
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
            Report::Reviewing(id) if self.progress(&id).state == TaskState::Verifying => {
                self.set_state(&id, TaskState::Reviewing, None);
            }
            Report::Reviewing(_) => {}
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

fn record_session(sessions: &mut Vec<SessionEntry>, session: SessionEntry) {
    match sessions.iter_mut().find(|known| known.id == session.id) {
        Some(known) => *known = session,
        None => sessions.push(session),
    }
}
