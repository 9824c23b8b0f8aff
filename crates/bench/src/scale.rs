//! A large tree and a long session, beside `git status`, `rg` and a fresh launch.

use std::{fs, thread, time::Duration};

use lair_testkit::{Scratch, call, json, shell};

use crate::{
    Setup,
    contender::lair,
    measure::{self, median, wall_time},
    report::Report,
};

const FILES: usize = 50_000;
const ROUNDS: usize = 9;
/// Each is three events: the reply, the call and its result.
const SESSION_STEPS: usize = 1_667;

pub fn compare(setup: &Setup, report: &mut Report) {
    eprintln!("making a tree of {FILES} files");
    let tree = large_tree(setup);
    snapshots(setup, &tree, report);
    search(setup, &tree, report);
    resume(setup, report);
}

/// A committed tree of source files of about 2 KB, 20 to a folder.
fn large_tree(setup: &Setup) -> Scratch {
    let scratch = Scratch::new(&setup.scratch);
    for file in 0..FILES {
        let body: String = (0..40)
            .map(|line| format!("pub fn item_{file}_{line}(value: u32) -> u32 {{ value + 1 }}\n"))
            .collect();
        scratch.write(format!("part{}/module{}/file{file}.rs", file / 1_000, file / 20), body);
    }
    scratch.write(".gitignore", "/target\n*.log\n");
    // Both git and lair distrust the timestamp of a file that is as new as their record of it.
    thread::sleep(Duration::from_secs(3));
    scratch.git(&["init", "--quiet"]);
    scratch.git(&["config", "gc.auto", "0"]);
    scratch.commit_all();
    // As in a clone, and in any repository of this size that git has had time to tidy.
    scratch.git(&["gc", "--quiet"]);
    scratch
}

/// Each run is a new process. A command is the dearest kind of change, since it needs the whole workspace saved.
fn snapshots(setup: &Setup, tree: &Scratch, report: &mut Report) {
    let turn = |scratch: &Scratch, commands: usize| {
        let steps =
            (0..commands).map(|step| shell(format!("date +%N >> notes.txt; echo $(({step} + 7000))")));
        let proof = (7000 + commands - 1).to_string();
        measure::run(steps.collect(), &proof, |model| lair(setup, scratch, model, &["run", "go"]))
    };
    let round = |_| {
        let _ = fs::remove_dir_all(tree.lair_home.join("snapshots"));
        let (first, later) = (turn(tree, 1), turn(tree, 1));
        (first.per_step, later.per_step, wall_time(tree.command("git").arg("status")))
    };
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    let git = ("`git status`", median(&rounds, |round| round.2));
    report.ratio("The first change in 50,000 files, ms", median(&rounds, |round| round.0), git, 3.0);
    report.ratio("A later turn's first change, ms", median(&rounds, |round| round.1), git, 3.0);

    let small = Scratch::new(&setup.scratch);
    small.write("README.md", "A small repository.\n");
    small.commit_all();
    let pairs: Vec<_> = (0..ROUNDS).map(|_| [tree, &small].map(|it| turn(it, 50).per_later_step)).collect();
    let baseline = ("in 1 file", median(&pairs, |pair| pair[1]));
    report.ratio("A later command in 50,000 files, ms", median(&pairs, |pair| pair[0]), baseline, 2.0);
}

fn search(setup: &Setup, tree: &Scratch, report: &mut Report) {
    const QUERY: &str = "item_31337_7(";
    for (case_sensitive, flag, how) in [(true, "-s", "matching case"), (false, "-i", "ignoring case")] {
        let pair = |_| {
            let steps = vec![call("search_code", json!({"query": QUERY, "case_sensitive": case_sensitive}))];
            let run = measure::run(steps, "file31337.rs", |model| lair(setup, tree, model, &["run", "go"]));
            (run.per_step, wall_time(tree.command("rg").args([flag, "-Fn", QUERY, "."])))
        };
        let pairs: Vec<_> = (0..ROUNDS).map(pair).collect();
        let (what, rg) = (format!("`search_code` in 50,000 files, {how}, ms"), format!("`rg {flag}`"));
        report.ratio(&what, median(&pairs, |pair| pair.0), (&rg, median(&pairs, |pair| pair.1)), 1.15);
    }
}

fn resume(setup: &Setup, report: &mut Report) {
    let (long, fresh) = (Scratch::new(&setup.scratch), Scratch::new(&setup.scratch));
    let steps = (1..=SESSION_STEPS).map(|step| shell(format!("seq {step}00 {step}50")));
    let proof = format!("{SESSION_STEPS}49");
    measure::run(steps.collect(), &proof, |model| lair(setup, &long, model, &["run", "go"]));
    let pair = |_| {
        let resumed = measure::run(Vec::new(), &proof, |model| {
            lair(setup, &long, model, &["resume", "--message", "more"])
        });
        let launched = measure::run(Vec::new(), "go", |model| lair(setup, &fresh, model, &["run", "go"]));
        (resumed.to_first_request, launched.to_first_request)
    };
    let pairs: Vec<_> = (0..ROUNDS).map(pair).collect();
    let launch = ("a fresh launch", median(&pairs, |pair| pair.1));
    report.ratio("Resuming 5,000 events, to first request, ms", median(&pairs, |pair| pair.0), launch, 10.0);
}
