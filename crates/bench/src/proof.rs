//! What a proof costs beside the plain check: an honest fix with one new test, on a suite of 10 s.

use std::fs;

use lair_testkit::Scratch;

use crate::{
    Setup,
    measure::{RUNS, median, wall_time},
    report::Report,
};

const VERIFY: &str = "python3 -m unittest";

pub fn compare(setup: &Setup, report: &mut Report) {
    eprintln!("proving a change");
    let rounds: Vec<_> = (0..RUNS).map(|_| round(setup)).collect();
    let plain = ("the plain check", median(&rounds, |round| round[0]));
    report.ratio("A proof, baseline cached, ms", median(&rounds, |round| round[1]), plain, 1.5);
    report.ratio("A proof, nothing cached, ms", median(&rounds, |round| round[2]), plain, 2.3);
}

fn round(setup: &Setup) -> [f64; 3] {
    let project = Scratch::new(&setup.scratch);
    project.write(".gitignore", "__pycache__\n");
    project.write("calc.py", "def add(a, b):\n    return a - b\n");
    (0..20).for_each(|file| _ = project.write(format!("test_part{file}.py"), suite()));
    project.commit_all();
    let prove = |verdict| {
        wall_time(project.command(&setup.lair).args(["prove", "--verify", VERIFY, "--require", verdict]))
    };
    prove("passes");

    project.write("calc.py", "def add(a, b):\n    return a + b\n");
    project.write("test_part0.py", suite() + "    def test_sum(self):\n        assert add(2, 3) == 5\n");
    let cached = prove("proven");
    fs::remove_dir_all(project.home.join(".cache")).expect("lair's cache");
    let uncached = prove("proven");
    [wall_time(project.command("sh").args(["-c", VERIFY])), cached, uncached]
}

/// Five tests of a tenth of a second.
fn suite() -> String {
    let test = |number| {
        format!("    def test_{number}(self):\n        time.sleep(0.1)\n        assert add(1, 0) == 1\n")
    };
    format!(
        "import time, unittest\nfrom calc import add\n\nclass T(unittest.TestCase):\n{}",
        (0..5).map(test).collect::<String>()
    )
}
