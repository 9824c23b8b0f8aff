//! A worker: takes attempts and checks from Temporal, for any number of runs.

mod activities;
mod checkouts;

use std::{path::PathBuf, sync::Arc, time::Duration};

use lair_runtime::{Runtime, SessionOptions};
use lair_team::Error;
use temporalio_client::Client;
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_sdk::{
    WorkerOptions,
    runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder},
};
use tokio_util::sync::CancellationToken;

pub(crate) use self::activities::Activities;
use self::checkouts::Checkouts;
use crate::{
    connection::{connect, root_cause},
    job::{JobWorkflow, queue_for_checks},
};

/// The answer to a heartbeat is how a worker learns that it should stop.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// A workflow's step takes no time, so a few serve any number of tasks.
const WORKFLOW_SLOTS: usize = 8;

pub struct Worker {
    pub runtime: Arc<Runtime>,
    /// The address of the Temporal server.
    pub address: String,
    /// What every session and sandbox starts from. No job changes the keys or the sandbox's policy.
    pub options: SessionOptions,
    /// How many attempts run at once. One check may run beside them.
    pub tasks: usize,
    /// The remotes that it works for. If empty, any.
    pub remotes: Vec<String>,
    /// Where the ignored files lie that runs list with `--copy`.
    pub files: Option<PathBuf>,
    /// Takes a line for each thing of note.
    pub log: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Worker {
    /// Works until `stop`. What is under way is then handed in as it stands, for another worker to go on with.
    pub async fn run(self, stop: &CancellationToken) -> Result<(), Error> {
        let checkouts = Checkouts::open(&self)?;
        // These settings must not come from a project, so they are read in a folder that is not one.
        let loaded =
            self.options.extras.settings(self.runtime.host(), &checkouts.folder, &self.options.overrides)?;
        loaded.warnings.iter().for_each(|warning| (self.log)(warning));
        lair_team::check_can_write(&loaded.settings)?;
        let settings = loaded.settings.cluster;
        let Some(client) = stop.run_until_cancelled(connect(&self.address, &settings)).await.transpose()?
        else {
            return Ok(());
        };
        let greeting =
            format!("Waiting for tasks on the queue {:?} at {}.", settings.task_queue, self.address);
        let (tasks, log) = (self.tasks, self.log.clone());
        let activities = Activities::new(checkouts, self);

        let temporal =
            temporalio_sdk::Runtime::from_current_tokio(Default::default()).map_err(Error::failed)?;
        let mut for_tasks = options(&settings.task_queue, tasks, &activities);
        for_tasks.register_workflow::<JobWorkflow>().map_err(Error::failed)?;
        let for_checks = options(&queue_for_checks(&settings.task_queue), 1, &activities);
        log(&greeting);
        tokio::try_join!(
            serve(&temporal, &client, for_tasks, stop),
            serve(&temporal, &client, for_checks, stop)
        )?;
        Ok(())
    }
}

fn options(task_queue: &str, slots: usize, activities: &Activities) -> WorkerOptions {
    let tuner = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(slots))
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_SLOTS))
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .build();
    WorkerOptions::new(task_queue)
        .register_activities(activities.clone())
        .tuner(tuner)
        .deployment_options(WorkerDeploymentOptions::from_build_id(format!(
            "lair-{}",
            env!("CARGO_PKG_VERSION")
        )))
        // Caching is off, because a cached workflow waits for its own worker even when that is dead. lair's workflows
        // are quick to replay.
        .max_cached_workflows(0)
        .max_heartbeat_throttle_interval(HEARTBEAT)
        .graceful_shutdown_period(Duration::ZERO)
        .build()
}

async fn serve(
    temporal: &temporalio_sdk::Runtime,
    client: &Client,
    options: WorkerOptions,
    stop: &CancellationToken,
) -> Result<(), Error> {
    let failed = |cause: String| Error::Failed(format!("the worker cannot go on with Temporal: {cause}"));
    let worker = temporalio_sdk::Worker::new(temporal, client.clone(), options);
    let mut worker = worker.map_err(|error| failed(root_cause(&error)))?;
    let shut_down = worker.shutdown_handle();
    let mut running = std::pin::pin!(worker.run());
    let ended = match stop.run_until_cancelled(&mut running).await {
        Some(ended) => ended,
        None => {
            shut_down();
            running.await
        }
    };
    ended.map_err(|error| failed(root_cause(&error)))
}
