//! One run of an agent, seen from the scripted model's side, so that every agent is measured in the same way.

use std::{
    fs,
    process::{Command, Stdio},
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use lair_testkit::{Model, Step, say, with};

/// A figure is the median of at least this many runs.
pub const RUNS: usize = 5;

/// Times are in milliseconds.
pub struct Run {
    pub to_first_request: f64,
    /// From one request to the next, on average.
    pub per_step: f64,
    /// The same without the first step, which starts the sandbox and scans the workspace.
    pub per_later_step: f64,
    pub first_request_bytes: f64,
    /// The sum of the peak resident memory of each of the agent's processes, at its last request.
    pub peak_mib: f64,
}

/// Answers with `steps` and then finishes. The last request must hold `proof`, which shows that the work was done.
pub fn run(steps: Vec<Step>, proof: &str, command: impl FnOnce(&Model) -> Command) -> Run {
    let count = steps.len();
    let last = Arc::new(OnceLock::new());
    let (seen, proof) = (last.clone(), proof.to_owned());
    let finish = with(move |request| {
        seen.get_or_init(|| (request.text().contains(&proof), descendants_peak_kib(std::process::id())));
        say("done")
    });
    let model = Model::new(steps.into_iter().chain([finish])).without_bodies();
    let mut command = command(&model);

    let (started, _) = timed(&mut command);
    let requests = model.requests();
    assert_eq!(requests.len(), count + 1, "requests of {command:?}");
    let &(is_proven, peak_kib) = last.get().expect("the last request");
    assert!(is_proven, "the last request of {command:?} lacks a result");
    Run {
        to_first_request: millis(requests[0].arrived - started),
        per_step: millis(requests[count].arrived - requests[0].arrived) / count.max(1) as f64,
        per_later_step: millis(requests[count].arrived - requests[count.min(1)].arrived)
            / (count.max(2) - 1) as f64,
        first_request_bytes: requests[0].size as f64,
        peak_mib: peak_kib as f64 / 1024.0,
    }
}

/// How many milliseconds a plain command takes.
pub fn wall_time(command: &mut Command) -> f64 {
    let (started, ended) = timed(command);
    millis(ended - started)
}

fn timed(command: &mut Command) -> (Instant, Instant) {
    let started = Instant::now();
    let output = command.stdout(Stdio::piped()).stderr(Stdio::piped()).output();
    let ended = Instant::now();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    (started, ended)
}

pub fn median<T>(runs: &[T], figure: impl Fn(&T) -> f64) -> f64 {
    let mut figures: Vec<_> = runs.iter().map(figure).collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

/// Pages that processes share count once for each, which is hardest on an agent with several processes.
fn descendants_peak_kib(parent: u32) -> u64 {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    let children = children.split_whitespace().filter_map(|pid| pid.parse().ok());
    children.map(|pid| memory_kib(pid, "VmHWM:").unwrap_or(0) + descendants_peak_kib(pid)).sum()
}

pub fn memory_kib(pid: u32, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().next()?.parse().ok()
}
