//! One job on a worker, from its commits to its result.

use std::{
    convert::Infallible,
    path::{Component, Path},
    sync::Arc,
};

use lair_team::{Activity, Attempt, Error, Executor, Outcome, Verdict};
use parking_lot::Mutex;
use temporalio_macros::activities;
use temporalio_sdk::{
    ApplicationFailure,
    activities::{ActivityContext, ActivityError},
};
use tokio_util::sync::CancellationToken;

use super::{
    HEARTBEAT, Worker,
    checkouts::{Checkout, Checkouts},
};
use crate::{
    job::{Delivered, Delivery, Job, Tries, Work},
    parcel::Transcript,
};

#[derive(Clone)]
pub struct Activities {
    worker: Arc<Worker>,
    checkouts: Arc<Checkouts>,
}

#[activities]
impl Activities {
    #[activity(name = "lair_work")]
    pub async fn work(
        self: Arc<Self>,
        context: ActivityContext,
        job: Job,
    ) -> Result<Delivery, ActivityError> {
        let (log, what) = (&self.worker.log, job.describe());
        let earlier: Option<Tries> = context.heartbeat_details().deserialize().unwrap_or_default();
        let (tries, stop) = (Mutex::new(earlier.unwrap_or_default()), CancellationToken::new());
        log(&format!("Started {what}"));
        let delivery = tokio::select! {
            delivery = self.carry_out(&job, &tries, &stop) => delivery,
            never = beat(&context, &tries, &stop) => match never {},
        };
        log(&format!(
            "Ended {what}: {}",
            delivery.as_ref().map_or_else(Error::to_string, |it| ending(it).to_owned())
        ));
        delivery.map_err(|error| {
            let message =
                format!("the worker {} cannot do {what}: {error}", context.client().connection().identity());
            ActivityError::application(match error {
                // Trying again would not change the worker's settings.
                Error::Usage(_) | Error::NotSetUp(_) => ApplicationFailure::non_retryable(message),
                _ => ApplicationFailure::new(message),
            })
        })
    }
}

impl Activities {
    pub(super) fn new(checkouts: Checkouts, worker: Worker) -> Self {
        Self { worker: Arc::new(worker), checkouts: Arc::new(checkouts) }
    }

    async fn carry_out(
        &self,
        job: &Job,
        tries: &Mutex<Tries>,
        stop: &CancellationToken,
    ) -> Result<Delivery, Error> {
        self.admit(job)?;
        let fetching = stop.run_until_cancelled(self.checkouts.for_job(&self.worker, job));
        let Some(checkout) = fetching.await.transpose()? else { return Ok(job.undone(Outcome::Stopped)) };
        match job.work.clone() {
            Work::Attempt(attempt) => self.attempt(&checkout, *attempt, tries, stop).await,
            Work::Check(check) => checkout.executor.check(*check, stop).await.map(Delivery::Check),
        }
    }

    fn admit(&self, job: &Job) -> Result<(), Error> {
        let Worker { remotes, files, .. } = &*self.worker;
        if !remotes.is_empty() && !remotes.contains(&job.remote) {
            return Err(Error::Usage(format!("{:?} is not among its --remote flags", job.remote)));
        }
        let is_there = |name: &Path| {
            name.file_name().is_some()
                && name.components().all(|part| matches!(part, Component::Normal(part) if part != ".git"))
                && files.as_ref().is_some_and(|folder| folder.join(name).exists())
        };
        match job.preparation().copy.iter().find(|name| !is_there(Path::new(name))) {
            Some(name) => Err(Error::Usage(format!(
                "the run copies {name:?}, which does not travel. Put it in a folder, and give the worker that with -C"
            ))),
            None => Ok(()),
        }
    }

    async fn attempt(
        &self,
        checkout: &Checkout,
        attempt: Attempt,
        tries: &Mutex<Tries>,
        stop: &CancellationToken,
    ) -> Result<Delivery, Error> {
        let report = |news: Activity| {
            let mut tries = tries.lock();
            tries.retain(|known| known.session.id != news.session.id);
            tries.push(news);
        };
        let mut attempted = checkout.executor.attempt(attempt.clone(), &report, stop).await?;
        let mut parcel = None;
        match &attempted.activity {
            Some(Activity { session, .. }) => {
                let (runtime, id) = (self.worker.runtime.clone(), session.id);
                let reading = tokio::task::spawn_blocking(move || {
                    // The transcript moves to the run and is deleted here, so that a worker's database does not grow.
                    let transcript = Transcript::read(runtime.store(), id)?;
                    runtime.delete(id).map(|()| transcript).map_err(Error::from)
                });
                let (transcript, scratch) = (reading.await??, checkout.folder.join(id.to_string()));
                let made = transcript.pack(&checkout.git, attempted.commit.as_deref(), &scratch).await?;
                checkout.remote.send(&made).await?;
                parcel = Some(made);
            }
            None => attempted.commit = attempt.previous,
        }
        Ok(Delivery::Attempt(Box::new(Delivered { attempted, parcel, tries: tries.lock().clone() })))
    }
}

/// Tells Temporal that this worker is alive and how far it is, and passes on an order to stop.
async fn beat(context: &ActivityContext, tries: &Mutex<Tries>, stop: &CancellationToken) -> Infallible {
    loop {
        let news = tries.lock().clone();
        // This can fail only if the details cannot be serialised.
        let _ = context.record_heartbeat(news).await;
        tokio::select! {
            () = tokio::time::sleep(HEARTBEAT) => {}
            () = context.cancelled(), if !stop.is_cancelled() => stop.cancel(),
        }
    }
}

fn ending(delivery: &Delivery) -> &'static str {
    match delivery {
        Delivery::Attempt(delivered) => match delivered.attempted.outcome {
            Outcome::Done { .. } => "done",
            Outcome::Failed { .. } | Outcome::Blocked { .. } => "failed",
            Outcome::Asked { .. } => "asking",
            Outcome::SetBack(_) | Outcome::Stopped => "stopped",
        },
        Delivery::Check(Verdict::Passed(_)) => "passed",
        Delivery::Check(Verdict::Failed { .. } | Verdict::SetupFailed { .. }) => "failed",
        Delivery::Check(Verdict::Stopped) => "stopped",
    }
}
