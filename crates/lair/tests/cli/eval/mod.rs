//! `lair eval`, on the history of the project that the proofs use.

mod make;
mod run;
mod trajectories;

use std::path::PathBuf;

use lair_testkit::{Model, Step};

use crate::{
    proof::{FIX, VERIFY, project},
    support::{Lair, Run},
};

/// Only the hidden test has this name.
const HIDDEN: &str = "heron";

fn commit(lair: &Lair, line: &str, message: &str) {
    Run::of(lair.command("sh").args(["-ec", line])).exits(0);
    lair.git(&["add", "--all"]);
    lair.git(&["commit", "--quiet", "-m", message]);
}

/// Of its commits, only the last is proven.
fn history() -> Lair {
    let lair = project(false);
    commit(&lair, "echo Sums. > README", "Add a README");
    commit(&lair, &format!("{FIX}; echo 'expect {HIDDEN} 2 3 5' >> tests/zero.sh"), "Make add add");
    lair
}

fn tasks(lair: &Lair) -> PathBuf {
    lair.lair_home.with_file_name("tasks")
}

fn make(lair: &Lair, flags: &[&str]) -> Run {
    Run::of(lair.with_args(&["eval", "make", "--verify", VERIFY, "-o"]).arg(tasks(lair)).args(flags))
}

/// The name of the newest commit's task.
fn task_name(lair: &Lair) -> String {
    format!("{}-make-add-add", &lair.git(&["rev-parse", "HEAD"])[..8])
}

fn with_a_task() -> Lair {
    let lair = history();
    make(&lair, &["--last", "1"]).exits(0);
    lair
}

fn run_on(lair: &Lair, model: &Model, flags: &[&str]) -> Run {
    Run::of(lair.on(model, &["eval", "run", "--json", "--jobs", "1"]).arg(tasks(lair)).args(flags))
}

fn run(lair: &Lair, steps: impl IntoIterator<Item = Step>, flags: &[&str]) -> Run {
    run_on(lair, &Model::new(steps), flags)
}
