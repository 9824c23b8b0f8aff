//! A team on Temporal, with more and more worker processes.

use std::{
    fs::File,
    process::{Child, Stdio},
    time::Duration,
};

use lair_testkit::{Model, Scratch, Temporal, wait_for};

use crate::{
    Setup,
    contender::lair,
    report::Report,
    team::{Load, Project},
};

const LOAD: Load =
    Load { files: 16, tasks: 16, workers: 8, thinking: Duration::from_secs(4), verify: "true" };

pub fn compare(setup: &Setup, report: &mut Report) {
    let [one, two, four] = [1, 2, 4].map(|workers| run(setup, workers));
    let what = |workers| format!("{} tasks of 4 s, {workers} worker processes, ms", LOAD.tasks);
    report.aside(&what(2), two, ("1 process", one));
    // 1 / 3.4, rounded down.
    report.ratio(&what(4), four, ("1 process", one), 0.294);
}

/// In milliseconds.
fn run(setup: &Setup, workers: usize) -> f64 {
    eprintln!("running {} tasks on {workers} of 4 workers", LOAD.tasks);
    let project = Project::new(setup, &LOAD);
    let temporal = Temporal::start(&project.scratch);
    project.scratch.git(&["clone", "--quiet", "--bare", ".", "../remote.git"]);
    let _workers: Vec<_> = (0..workers).map(|_| Worker::start(setup, &temporal, &project.model)).collect();
    project.time(setup, &["--temporal", &temporal.address, "--remote", "../remote.git"])
}

/// It has a home of its own, and so begins with no clone.
struct Worker {
    process: Child,
    _home: Scratch,
}

impl Worker {
    fn start(setup: &Setup, temporal: &Temporal, model: &Model) -> Self {
        let home = Scratch::new(&setup.scratch);
        let log = File::create(home.path("log")).expect("a log file");
        let mut command = lair(setup, &home, model, &["worker", "--temporal", &temporal.address]);
        let process = command.stdout(Stdio::null()).stderr(log).spawn().expect("lair starts");
        wait_for("a worker", || home.read("log").contains("Waiting for tasks"));
        Self { process, _home: home }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
