//! Teams on a real Temporal server, with workers that each have a home of their own.

mod failures;
mod reaching;
mod work;

use std::{
    fs::File,
    net::TcpListener,
    path::PathBuf,
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use lair_testkit::{Temporal, wait_for};

use super::*;
use crate::support::{Running, assert_has};

/// A coordinator's repository, its remote, and Temporal.
struct Cluster {
    lair: Lair,
    temporal: Temporal,
    remote: PathBuf,
    /// The coordinator's, which no task may reach.
    idle: Model,
}

struct Worker {
    process: Running,
    lair: Lair,
}

impl Cluster {
    fn new(lair: Lair) -> Self {
        lair.commit_all();
        lair.configure("[cluster]\nheartbeat_seconds = 4\n");
        let remote = lair.root.join("remote.git");
        lair.git(&["init", "--quiet", "--bare", remote.to_str().unwrap()]);
        Self { temporal: Temporal::start(&lair), lair, remote, idle: touching() }
    }

    fn worker(&self, model: &Model, flags: &[&str]) -> Worker {
        Worker::start(Lair::new(), &self.temporal.address, model, flags)
    }

    fn command(&self, tasks: &[Value], verify: &str) -> Command {
        let mut command = team_run(&self.lair, &self.idle, tasks, verify);
        command.args(["--temporal", &self.temporal.address, "--remote"]).arg(&self.remote);
        command
    }

    fn run(&self, tasks: &[Value], verify: &str) -> Run {
        Run::of(&mut self.command(tasks, verify))
    }

    fn refs(&self) -> String {
        self.lair.git(&["ls-remote", self.remote.to_str().unwrap()])
    }

    /// The subjects of the commits that have landed, oldest first.
    fn commits(&self) -> String {
        self.lair.git(&["log", "--reverse", "--format=%s", "HEAD..lair/demo"]).replace('\n', ", ")
    }
}

impl Worker {
    fn start(lair: Lair, address: &str, model: &Model, flags: &[&str]) -> Self {
        let mut command = lair.on(model, &["worker", "--temporal", address]);
        command.args(flags).stdout(Stdio::null()).stderr(File::create(lair.root.join("log")).unwrap());
        let worker = Self { process: Running::spawn(&mut command), lair };
        worker.wait_for("Waiting for tasks");
        worker
    }

    fn wait_for(&self, line: &str) {
        wait_for(line, || self.lair.read(self.lair.root.join("log")).contains(line));
    }
}

/// A model that makes a file and then thinks until it is released.
fn hesitating(file: &'static str) -> (Model, impl Fn()) {
    let is_released = Arc::new(AtomicBool::new(false));
    let flag = is_released.clone();
    let model = model(move |turn| {
        while turn.step > 0 && !flag.load(Ordering::Relaxed) {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        turn.runs(format!("touch {file}")).usage(100, 10)
    });
    (model, move || is_released.store(true, Ordering::Relaxed))
}

fn wait_for_requests(model: &Model, count: usize) {
    wait_for("the worker's requests", || model.request_count() >= count);
}
