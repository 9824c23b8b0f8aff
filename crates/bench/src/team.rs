//! A team with more and more workers and tasks.

use std::time::Duration;

use lair_testkit::{Model, Scratch, call, json, say, with};

use crate::{
    Setup,
    contender::lair,
    measure::{RUNS, median, wall_time},
    report::Report,
};

const TASKS: usize = 32;
const THINKING: Duration = Duration::from_secs(2);

/// A plan of independent tasks, each of which rewrites one of the repository's files.
pub struct Load {
    pub files: usize,
    pub tasks: usize,
    pub workers: usize,
    /// How long the model takes for a task.
    pub thinking: Duration,
    pub verify: &'static str,
}

pub fn compare(setup: &Setup, report: &mut Report) {
    for (check, verify, speed_up) in [("a trivial check", "true", 7.0), ("a 2 s check", "sleep 2", 5.0)] {
        eprintln!("running {TASKS} tasks with {check}");
        let load = |workers| Load { files: TASKS, tasks: TASKS, workers, thinking: THINKING, verify };
        // One worker only waits for the model for a minute, which is the same in every run.
        let (one, eight) = (run(setup, &load(1)), typical(setup, &load(8)));
        let what = format!("{TASKS} tasks of 2 s and {check}, 8 workers, ms");
        // Rounded down, so that the table can show it.
        report.ratio(&what, eight, ("1 worker", one), (1e3_f64 / speed_up).floor() / 1e3);
    }
    eprintln!("running 50 and 500 tasks");
    // The same tree for both, since git's own time grows with the number of files.
    let load = |tasks| Load { files: 500, tasks, workers: 8, thinking: Duration::ZERO, verify: "true" };
    let [few, many] = [50, 500].map(|tasks| typical(setup, &load(tasks)) / tasks as f64);
    report.ratio("Time for each of 500 tasks, ms", many, ("of 50", few), 1.1);
}

fn typical(setup: &Setup, load: &Load) -> f64 {
    median(&[(); RUNS], |()| run(setup, load))
}

/// In milliseconds.
fn run(setup: &Setup, load: &Load) -> f64 {
    Project::new(setup, load).time(setup, &[])
}

/// A repository with a load's plan, and the model that does its tasks.
pub struct Project<'a> {
    load: &'a Load,
    pub scratch: Scratch,
    pub model: Model,
}

impl<'a> Project<'a> {
    pub fn new(setup: &Setup, load: &'a Load) -> Self {
        let (scratch, thinking) = (Scratch::new(&setup.scratch), load.thinking);
        for task in 0..load.files {
            scratch.write(file_of(task), "to do\n");
        }
        scratch.commit_all();
        let model = Model::new([with(move |request| {
            if request.messages().iter().any(|message| message["role"] == "tool") {
                return say("Done.");
            }
            let task =
                request.json()["model"].as_str().and_then(|id| id.parse().ok()).expect("a task's number");
            call("run_command", json!({"command": format!("echo done > {}", file_of(task))})).after(thinking)
        })]);
        Self { load, scratch, model: model.without_bodies() }
    }

    /// The milliseconds that `lair team run` takes.
    pub fn time(&self, setup: &Setup, flags: &[&str]) -> f64 {
        let (&Load { tasks, workers, verify, .. }, Self { scratch, model, .. }) = (self.load, self);
        let task = |id: usize| json!({"id": id.to_string(), "title": "Write", "description": "", "model": format!("vllm/{id}"), "steps": [{"title": "Write"}]});
        let plan = json!({"tasks": (0..tasks).map(task).collect::<Vec<_>>()});
        let plan = scratch.write(scratch.root.join("plan.json"), plan.to_string());
        let arguments =
            ["team", "run", "--name", "bench", "--verify", verify, "--workers", &workers.to_string()];
        let millis = wall_time(lair(setup, scratch, model, &arguments).args(flags).arg("--plan").arg(plan));
        assert_eq!(scratch.git(&["diff", "--name-only", "main", "lair/bench"]).lines().count(), tasks);
        millis
    }
}

fn file_of(task: usize) -> String {
    format!("part{}/file{task}.txt", task / 25)
}
