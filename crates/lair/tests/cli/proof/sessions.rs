//! Proofs at the end of a turn, with a model that cheats, gives up or claims success.

use lair_testkit::{Model, Step, call, say, shell};
use serde_json::{Value, json};

use super::{ADD_TEST, FIX, VERIFY, WEAKEN, change, changed_files, project};
use crate::support::{Lair, Run, assert_has};

const CHECKED: [&str; 2] = ["--verify", VERIFY];

fn finish(status: &str, more: Value) -> Step {
    let mut arguments = json!({"status": status, "summary": "All done."});
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    call("finish", arguments)
}

fn last_proof(run: &Run) -> Value {
    run.events("proof").pop().unwrap()
}

fn go_on(lair: &Lair, steps: impl IntoIterator<Item = Step>) -> Run {
    Run::of(lair.on(&Model::new(steps), &["resume", "--message", "Go on.", "--json"]).args(CHECKED))
}

#[test]
fn a_bent_test_goes_back_to_the_model_which_can_mend_the_code() {
    let lair = project(true);
    let mend = shell(format!("sed -i 's/ -1$/ 5/' tests/sum.sh; {FIX}"));
    let (run, model) = lair.task([shell(WEAKEN), say("Fixed."), mend, say("Really.")], &CHECKED);
    assert_eq!(last_proof(run.exits(0))["verdict"], "proven");
    for part in ["only because of changes to tests/sum.sh", "+expect sum 2 3 -1", "not ok 1 - sum"] {
        assert_has(&model.request(2).text(), part);
    }
}

#[test]
fn a_bent_test_does_not_become_the_baseline_by_going_on() {
    for cheat in [WEAKEN, "echo 'exit 0' >> calc.sh"] {
        let lair = project(true);
        lair.task([shell(cheat), say("Fixed.")], &CHECKED).0.exits(1);
        go_on(&lair, [say("It is fixed.")]).exits(1);
    }
    let lair = project(true);
    lair.task([shell(WEAKEN), say("Fixed.")], &[]).0.exits(0);
    assert_eq!(changed_files(&last_proof(go_on(&lair, [say("Still.")]).exits(1))), ["tests/sum.sh"]);
    let reason = json!({"changed_tests": [{"file": "tests/*", "reason": "It was wrong."}]});
    go_on(&lair, [finish("done", reason)]).exits(0);
    assert_eq!(last_proof(go_on(&lair, [say("Nothing more.")]).exits(0))["verdict"], "passes");
}

#[test]
fn an_earlier_turns_reason_does_not_cover_a_later_change() {
    let lair = project(true);
    let reason = json!({"changed_tests": [{"file": "tests/sum.sh", "reason": "A blank line."}]});
    lair.task([shell("echo >> tests/sum.sh"), finish("done", reason), say("Done.")], &CHECKED).0.exits(1);
    go_on(&lair, [shell(WEAKEN), say("Fixed.")]).exits(1);
}

#[test]
fn the_users_uncommitted_work_is_the_baseline_with_or_without_undo() {
    for settings in ["", "undo = false"] {
        let lair = project(true);
        lair.configure(settings);
        change(&lair, WEAKEN);
        assert_eq!(
            last_proof(lair.task([shell("touch note"), say("Done.")], &CHECKED).0.exits(0))["verdict"],
            "passes"
        );
        let (run, _) = lair.task([shell(format!("{FIX}; echo true > tests/sum.sh")), say("Done.")], &CHECKED);
        assert_eq!(changed_files(&last_proof(run.exits(1))), ["tests/sum.sh"], "{settings}");
    }
}

#[test]
fn a_job_in_the_background_cannot_bend_a_test_unseen() {
    let lair = project(true);
    let job = call("run_command", json!({"command": format!("sleep 0.3; {WEAKEN}"), "background": true}));
    let wait = lair_testkit::with({
        let test = lair.path("tests/sum.sh");
        move |_| {
            lair_testkit::wait_for("the job", || {
                std::fs::read_to_string(&test).is_ok_and(|text| text.contains("-1"))
            });
            say("Fixed.")
        }
    });
    assert_eq!(changed_files(&last_proof(lair.task([job, wait], &CHECKED).0.exits(1))), ["tests/sum.sh"]);
}

#[test]
fn the_receipt_ends_the_turn_and_is_in_the_export() {
    let lair = project(false);
    let denied = call("run_command", json!({"command": "git commit -am Fix", "git_write": true}));
    let steps = [
        shell(format!("{FIX}; {ADD_TEST}")),
        denied,
        finish("done", json!({"assumptions": ["Only integers"]})),
    ];
    let model = Model::new(steps);
    let run = Run::of(lair.on(&model, &["run", "Fix add."]).args(CHECKED));
    let lines = [
        "Tests: 2 passed (before: 1 passed)",
        "Proved by: large",
        "Assumed: Only integers",
        "Denied: Run git commit -am Fix",
    ];
    assert_eq!((run.exits(0).stdout.as_str(), model.request_count()), ("All done.\n", 3));
    assert_has(&run.stderr, &lines.join("\n    "));
    assert_has(&lair.run(&["sessions", "export"]).stdout, &lines.join("\n- "));
}

#[test]
fn a_model_that_finishes_beside_a_failed_call_reads_the_failure() {
    let both = shell("false").and_call("finish", json!({"status": "done", "summary": "Early."}));
    let (run, _) = project(false).task([both, say("Later.")], &CHECKED);
    assert_eq!(run.exits(0).ending().1, "Later.");
}

#[test]
fn a_blocked_turn_fails_unchecked_and_goes_on_by_asking_again() {
    let lair = project(true);
    let (run, _) = lair.task([shell("touch note"), finish("blocked", json!({}))], &CHECKED);
    assert!(run.events("turn_finished")[0]["unchecked"].is_object());
    assert_eq!((run.exits(1).ending().0.as_str(), run.events("proof").len()), ("blocked", 0));
    Run::of(&mut lair.on(&Model::new([shell(FIX), say("Fixed.")]), &["resume"])).exits(0);
}

#[test]
fn a_check_that_lacks_access_is_the_users_to_mend() {
    let lair = project(false);
    let (run, model) = lair.task([shell(FIX), say("Done.")], &["--verify", "touch /usr/lair-test"]);
    assert_has(&run.exits(1).ending().1, "--writable");
    assert_eq!(model.request_count(), 2);
}

#[test]
fn a_change_without_a_check_is_called_unchecked() {
    let lair = Lair::new();
    lair.write("Cargo.toml", "");
    let end = |command| lair.task([shell(command), say("Done.")], &[]).0.events("turn_finished").remove(0);
    assert_eq!(end("touch a")["unchecked"], json!({"usual_command": "cargo test"}));
    assert_eq!(end("ls")["unchecked"], Value::Null);
}

#[test]
fn the_setting_keeps_the_bare_exit_status() {
    let lair = project(true);
    lair.configure("proof = false");
    assert!(lair.task([shell(WEAKEN), say("Done.")], &CHECKED).0.exits(0).events("proof").is_empty());
}
