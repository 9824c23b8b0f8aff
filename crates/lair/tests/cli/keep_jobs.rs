//! `lair run --keep-jobs`

use lair_testkit::{call, say, wait_for};
use serde_json::json;

use crate::support::{Lair, assert_has};

#[test]
fn a_job_outlasts_the_run_and_can_still_print() {
    let lair = Lair::new();
    let line = "for _ in $(seq 600); do [ -e go ] && break; sleep 0.1; done; seq 100000 && touch alive";
    let job = call("run_command", json!({"command": line, "background": true}));
    let (run, _model) = lair.task([job], &["--keep-jobs", "--max-steps", "1"]);
    assert_has(&run.exits(3).stderr, "Background commands go on");
    lair.write("go", "");
    wait_for("the job", || lair.exists("alive"));
}

#[test]
fn without_a_job_nothing_stays() {
    let (run, _model) = Lair::new().task([say("Done.")], &["--keep-jobs"]);
    assert_eq!(run.exits(0).ending().1, "Done.");
    assert!(!run.stderr.contains("go on"));
}
