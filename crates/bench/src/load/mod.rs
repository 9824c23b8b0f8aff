//! A thousand sessions that stream at once through `lair serve`, beside as many clients that read the model directly.
//!
//! The model and the clients share the server's cores, so each takes one thread and does as little as it can.

mod clients;
mod model;

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
    thread,
    time::{Duration, Instant},
};

use lair_testkit::Scratch;
use tokio::{runtime::Builder, task::JoinSet};

use crate::{
    Setup,
    measure::{RUNS, median},
    report::Report,
};

const SESSIONS: usize = 1_000;
const TOKEN: &str = "bench";
/// The default limits are for a few people.
const SETTINGS: &str = "providers.vllm.max_concurrency = 1000
[server]
max_turns = 1000
max_connections = 4000
request_burst = 4000
idle_seconds = 2";
/// Long enough for every session to be unloaded.
const REST: Duration = Duration::from_secs(15);

struct Crowd {
    seconds: f64,
    p99_delay_ms: f64,
}

/// One run through a server of its own, with its memory in MiB.
struct Served {
    crowd: Crowd,
    at_start: f64,
    peak: f64,
    afterwards: f64,
}

pub fn compare(setup: &Setup, report: &mut Report) {
    eprintln!("streaming to {SESSIONS} clients, directly and then through lair");
    let model = model::start();
    let direct = crowd(|_| clients::read_model(model));
    let runs: Vec<_> = (0..RUNS).map(|_| through_lair(setup, model)).collect();

    let seconds = median(&runs, |run| run.crowd.seconds);
    let beside = ("the model read directly", direct.seconds);
    report.ratio("1,000 sessions streaming for 30 s, s", seconds, beside, 1.05);
    let delay = median(&runs, |run| run.crowd.p99_delay_ms);
    report.ratio("Their p99 delay of a delta, ms", delay, ("the limit", 15.0), 1.0);
    report.ratio("The server's peak memory, MiB", median(&runs, |run| run.peak), ("the limit", 300.0), 1.0);
    let at_start = ("at its start", median(&runs, |run| run.at_start));
    report.excess("Its memory afterwards, MiB", median(&runs, |run| run.afterwards), at_start, 25.0);
}

fn through_lair(setup: &Setup, model: u16) -> Served {
    let scratch = Scratch::new(&setup.scratch);
    let (mut server, port) = serve(setup, &scratch, model);
    let at_start = memory_mib(&server, "VmRSS:");
    let crowd = crowd(|number| clients::read_session(port, number));
    eprintln!("{:.1} s, with a p99 delay of {:.1} ms", crowd.seconds, crowd.p99_delay_ms);
    let peak = memory_mib(&server, "VmHWM:");
    thread::sleep(REST);
    let afterwards = memory_mib(&server, "VmRSS:");
    server.kill().and_then(|()| server.wait()).expect("the server's end");
    Served { crowd, at_start, peak, afterwards }
}

/// Starts all clients at once. Each returns its deltas' delays in microseconds.
fn crowd<F: Future<Output = Vec<u64>> + Send + 'static>(client: impl Fn(usize) -> F) -> Crowd {
    let started = Instant::now();
    let mut delays =
        block_on(async { JoinSet::from_iter((0..SESSIONS).map(client)).join_all().await }).concat();
    let seconds = started.elapsed().as_secs_f64();
    delays.sort_unstable();
    Crowd { seconds, p99_delay_ms: delays[delays.len() * 99 / 100] as f64 / 1e3 }
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    Builder::new_current_thread().enable_all().build().expect("a runtime").block_on(work)
}

fn serve(setup: &Setup, scratch: &Scratch, model: u16) -> (Child, u16) {
    scratch.write(scratch.lair_home.join("config.toml"), SETTINGS);
    let mut command = scratch.command(&setup.lair);
    command.args(["serve", "--port", "0", "--exit-with-stdin", "-m", "vllm/mock", "--base-url"]);
    command.arg(format!("http://127.0.0.1:{model}/v1")).env("LAIR_TOKEN", TOKEN);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("lair serve");
    let url = BufReader::new(server.stdout.take().expect("a pipe")).lines().next().and_then(Result::ok);
    let port = url.and_then(|url| url.trim_end_matches('/').rsplit(':').next()?.parse().ok());
    (server, port.expect("the server's address"))
}

fn memory_mib(server: &Child, field: &str) -> f64 {
    crate::measure::memory_kib(server.id(), field).expect("the server's memory") as f64 / 1024.0
}
