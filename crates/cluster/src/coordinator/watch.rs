//! Waiting for a workflow: its progress, its end, and whether anyone is there to work on it.

use std::time::Duration;

use lair_team::{Error, Handover, Notes, Outcome, Reporter};
use parking_lot::Mutex;
use temporalio_client::{Client, WorkflowHandle, errors::WorkflowGetResultError};
use temporalio_common::{
    HasWorkflowDefinition,
    protos::temporal::api::{enums::v1::PendingActivityState, workflow::v1::PendingActivityInfo},
};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::{
    connection::root_cause,
    job::{Delivery, Job, JobWorkflow, MAX_TRIES, Tries},
};

pub(super) type Handle = WorkflowHandle<Client, <JobWorkflow as HasWorkflowDefinition>::Run>;

/// Temporal tells of a heartbeat only when asked.
const INTERVAL: Duration = Duration::from_secs(1);
/// How long one request to Temporal or to a worker may take.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a worker has to return its work after it is told to stop. If it is late, the next start collects the work.
const STOP_LIMIT: Duration = Duration::from_secs(15);

/// Shared by a run's jobs, so that the user hears of an outage once.
pub(super) struct Monitor {
    address: String,
    task_queue: String,
    wait: Duration,
    notes: Notes,
    contact: Mutex<Contact>,
}

struct Contact {
    /// The last sign of a worker.
    at: Instant,
    /// What the user has been told is missing.
    missing: Option<Missing>,
}

#[derive(Clone, Copy, PartialEq)]
enum Missing {
    Temporal,
    Workers,
}

impl Monitor {
    pub fn new(run: &Handover) -> Self {
        Self {
            address: run.cluster.temporal.clone(),
            task_queue: run.settings.task_queue.clone(),
            wait: Duration::from_secs(run.settings.wait_seconds),
            notes: run.notes.clone(),
            contact: Mutex::new(Contact { at: Instant::now(), missing: None }),
        }
    }

    pub async fn follow(
        &self,
        handle: &Handle,
        job: &Job,
        report: Reporter<'_>,
        stop: &CancellationToken,
    ) -> Result<Delivery, Error> {
        let fault = tokio::select! {
            biased;
            delivery = result(handle, job) => return delivery.inspect(|_| self.saw_worker()),
            () = stop.cancelled() => None,
            fault = self.watch(handle, job, report) => Some(fault),
        };
        // The workflow must be cancelled, or a worker that comes later would spend money on a run that has stopped.
        let is_told = matches!(timeout(REQUEST_TIMEOUT, handle.cancel(Default::default())).await, Ok(Ok(())));
        let is_worth_waiting = is_told && self.contact.lock().missing.is_none();
        match fault {
            Some(fault) => Err(fault),
            None if is_worth_waiting => timeout(STOP_LIMIT, result(handle, job))
                .await
                .unwrap_or_else(|_| Ok(job.undone(Outcome::Stopped))),
            None => Ok(job.undone(Outcome::Stopped)),
        }
    }

    /// Passes on the job's news. It returns only when Temporal or all workers have been gone for too long.
    async fn watch(&self, handle: &Handle, job: &Job, report: Reporter<'_>) -> Error {
        let (began, mut seen) = (Instant::now(), Seen::default());
        loop {
            sleep(INTERVAL).await;
            let missing = match timeout(REQUEST_TIMEOUT, handle.describe(Default::default())).await {
                Ok(Ok(description)) => {
                    let pending = description.raw().pending_activities.first();
                    pending.into_iter().for_each(|pending| seen.update(pending, job, &self.notes, report));
                    self.look_for_worker(handle, pending).await
                }
                _ => Some(Missing::Temporal),
            };
            if let Some(fault) = missing.and_then(|missing| self.miss(missing, began)) {
                return fault;
            }
        }
    }

    async fn look_for_worker(
        &self,
        handle: &Handle,
        pending: Option<&PendingActivityInfo>,
    ) -> Option<Missing> {
        let is_taken = pending.is_some_and(|pending| pending.state() == PendingActivityState::Started);
        if !is_taken {
            if self.contact.lock().at.elapsed() < REQUEST_TIMEOUT {
                return None;
            }
            let ping = timeout(REQUEST_TIMEOUT, handle.query(JobWorkflow::ping, (), Default::default()));
            if !matches!(ping.await, Ok(Ok(_))) {
                return Some(Missing::Workers);
            }
        }
        self.saw_worker();
        None
    }

    fn saw_worker(&self) {
        let before =
            std::mem::replace(&mut *self.contact.lock(), Contact { at: Instant::now(), missing: None });
        if before.missing.is_some() {
            self.notes.tell("A worker is there, and the run goes on.".to_owned());
        }
    }

    /// Tells the user what is missing, and returns an error once it has been for too long.
    fn miss(&self, missing: Missing, began: Instant) -> Option<Error> {
        let Self { address, task_queue, wait, .. } = self;
        let mut contact = self.contact.lock();
        let (what, remedy) = match missing {
            Missing::Temporal => {
                (format!("Temporal at {address} does not answer"), "Bring it back".to_owned())
            }
            Missing::Workers => (
                format!("no worker serves the task queue {task_queue:?}"),
                format!("Start one with `lair worker --temporal {address}`"),
            ),
        };
        if contact.missing.replace(missing) != Some(missing) {
            self.notes.tell(format!("Waiting up to {} s: {what}. {remedy}.", wait.as_secs()));
        }
        let is_over = contact.at.max(began).elapsed() >= *wait;
        is_over.then(|| Error::Failed(format!("{what}. {remedy}, and resume the run")))
    }
}

/// What has been passed on of a job.
#[derive(Default)]
struct Seen {
    retries: i32,
    tries: Tries,
}

impl Seen {
    fn update(&mut self, pending: &PendingActivityInfo, job: &Job, notes: &Notes, report: Reporter<'_>) {
        if let Some(failure) = pending.last_failure.as_ref().filter(|_| pending.attempt - 1 > self.retries) {
            self.retries = pending.attempt - 1;
            let cause = if failure.maybe_application_failure().is_some() {
                &failure.message
            } else {
                "its worker was lost"
            };
            notes.tell(format!("Temporal hands {} out again: {cause}", job.describe()));
        }
        let details = pending.heartbeat_details.as_ref().and_then(|details| details.payloads.first());
        let Some(tries) = details.and_then(|payload| serde_json::from_slice::<Tries>(&payload.data).ok())
        else {
            return;
        };
        tries.iter().filter(|news| !self.tries.contains(news)).cloned().for_each(report);
        self.tries = tries;
    }
}

async fn result(handle: &Handle, job: &Job) -> Result<Delivery, Error> {
    let error = loop {
        match handle.get_result(Default::default()).await {
            Ok(delivery) => return Ok(delivery),
            // Keep trying. The monitor decides when an outage has lasted too long.
            Err(WorkflowGetResultError::Rpc(_)) => sleep(INTERVAL).await,
            Err(error) => break error,
        }
    };
    let WorkflowGetResultError::Failed(failure) = &error else {
        return Err(Error::Failed(format!("Temporal gave up {}: {}", job.describe(), root_cause(&error))));
    };
    let mut causes = std::iter::successors(Some(&**failure), |failure| failure.cause());
    // Only the first timeout or refusal tells of the last try.
    let last_try = causes.find(|cause| cause.cause().is_none() || cause.as_timeout().is_some());
    match last_try.unwrap_or(failure) {
        lost if lost.as_timeout().is_some() => {
            let evidence =
                format!("{MAX_TRIES} workers were lost during it. It may run a machine out of memory.");
            match job.undone(Outcome::Failed { evidence: evidence.clone() }) {
                Delivery::Check(_) => {
                    Err(Error::Failed(format!("cannot finish {}. {evidence}", job.describe())))
                }
                failed => Ok(failed),
            }
        }
        refusal => Err(Error::failed(&refusal.failure().message)),
    }
}
