//! The commands that are running in the background, or that ended there and have not been read.

use std::collections::BTreeMap;
use std::sync::Arc;

use lair_protocol::{HostRule, ToolError};
use lair_sandbox::{Access, Process};
use parking_lot::Mutex;
use tokio::sync::watch;

/// Each running job holds three open files, and each ended one its last output.
const MAX_RUNNING: usize = 32;
const MAX_ENDED: usize = 32;

#[derive(Default)]
pub struct Jobs {
    table: Mutex<Table>,
    /// Each command in the foreground listens here for the order to go on in the background.
    pub(super) foreground: watch::Sender<()>,
}

#[derive(Default)]
struct Table {
    last_id: u64,
    jobs: BTreeMap<u64, Job>,
}

struct Job {
    title: String,
    access: Access,
    hosts: Vec<HostRule>,
    process: Arc<Process>,
}

impl Jobs {
    pub(super) fn add(&self, command: &str, access: Access, hosts: Vec<HostRule>, process: Process) -> u64 {
        let mut table = self.table.lock();
        let ended: Vec<_> =
            table.jobs.iter().filter(|(_, job)| !job.process.is_running()).map(|(id, _)| *id).collect();
        for id in ended.iter().rev().skip(MAX_ENDED) {
            table.jobs.remove(id);
        }
        table.last_id += 1;
        let id = table.last_id;
        let title = command.trim_start().chars().take_while(|c| *c != '\n').take(60).collect();
        table.jobs.insert(id, Job { title, access, hosts, process: Arc::new(process) });
        id
    }

    pub(super) fn get(&self, id: u64) -> Result<Arc<Process>, ToolError> {
        let process = self.table.lock().jobs.get(&id).map(|job| job.process.clone());
        process.ok_or_else(|| {
            ToolError(format!("There is no job {id}: it has ended or never began. {}", self.list()))
        })
    }

    /// What the job was started with.
    pub(super) fn access(&self, id: u64) -> Option<(Access, Vec<HostRule>)> {
        self.table.lock().jobs.get(&id).map(|job| (job.access, job.hosts.clone()))
    }

    pub(super) fn remove(&self, id: u64) {
        self.table.lock().jobs.remove(&id);
    }

    pub(super) fn running(&self) -> usize {
        self.table.lock().jobs.values().filter(|job| job.process.is_running()).count()
    }

    pub(super) fn require_room(&self) -> Result<(), ToolError> {
        if self.running() < MAX_RUNNING {
            return Ok(());
        }
        Err(ToolError(format!(
            "At most {MAX_RUNNING} jobs run at once. Stop one with check_command. {}",
            self.list()
        )))
    }

    /// Makes a job of the command that the turn waits for. The error is for the user.
    pub fn send_to_background(&self) -> Result<(), String> {
        self.require_room().map_err(|error| error.0)?;
        self.foreground.send(()).map_err(|_| "No command of the model's is running.".to_owned())
    }

    /// The model still reads the job's last output when it next looks.
    pub async fn stop(&self, id: u64) -> Result<(), String> {
        self.get(id).map_err(|error| error.0)?.stop().await;
        Ok(())
    }

    /// The running jobs, a line each.
    pub fn list(&self) -> String {
        let table = self.table.lock();
        let running = table.jobs.iter().filter(|(_, job)| job.process.is_running());
        let lines: String = running.map(|(id, job)| format!("\n{id}: {}", job.title)).collect();
        if lines.is_empty() { "No job is running.".into() } else { format!("Running:{lines}") }
    }
}
