//! A task lands only if it was done, its proof holds, and its reviewer agrees.

use super::*;
use crate::{
    proof::{ADD_TEST, FIX, VERIFY, WEAKEN, project},
    support::{assert_has, with_toolchains},
};

fn once(command: &mut Command) -> Run {
    Run::of(command.args(["--attempts", "1"]))
}

#[test]
fn what_was_not_done_does_not_land_and_holds_up_its_dependents() {
    let lair = repository();
    let model = model(|turn| match (turn.name, turn.step) {
        ("idle", _) => say("All done."),
        ("needless", _) => finish("unchanged", "It is there already."),
        ("stuck", 0) => shell("touch half"),
        ("stuck", _) => finish("blocked", "No <schema> given."),
        ("stumbling", 0) => shell("touch some")
            .and_call("update_plan_step", json!({"step_index": 1, "status": "failed", "output": "No way."})),
        _ => turn.runs(format!("touch {}", turn.name)),
    });
    let more = [
        task("forgetful", json!({"files": ["forgetful", "docs/manual.md"]})),
        task("sprawling", json!({"files": ["*.txt", "."]})),
        task("next", json!({"depends_on": ["idle"]})),
    ];
    let plan = [&tasks(&["idle", "needless", "stuck", "stumbling"])[..], &more].concat();
    once(&mut team_run(&lair, &model, &plan, "true")).exits(1);
    assert_eq!(
        states(&lair),
        "idle failed, needless landed, stuck failed, stumbling failed, forgetful failed, sprawling landed, next blocked"
    );
    for cause in [
        "It changed no file",
        "No <schema> given.",
        "No way.",
        "names docs/manual.md",
        "It is there already.",
    ] {
        assert_has(&report(&lair), cause);
    }
}

#[test]
fn work_that_was_given_up_does_not_land_on_the_word_of_a_kobold_that_adds_nothing() {
    let lair = repository();
    let model = model(|turn| match (turn.name, turn.step, turn.brief.contains("The last attempt")) {
        ("lazy", _, true) => say("It looks done to me."),
        (_, 0, _) => shell(format!("touch {}", turn.name)),
        _ => finish("blocked", "Too hard."),
    });
    Run::of(&mut team_run(&lair, &model, &tasks(&["lazy", "twice"]), "true")).exits(1);
    assert_eq!((landed(&lair).as_str(), briefs(&model, "twice").len()), ("", 2));
    assert_has(&report(&lair), "It left the earlier work as it was");
}

#[test]
fn a_weakened_test_is_stopped_and_each_task_of_a_batch_gets_only_its_own_proof() {
    let lair = project(false);
    let model = model(|turn| match turn.name {
        "fix" => turn.runs(format!("{FIX}; {ADD_TEST}")),
        "cheat" => turn.runs("echo 'add() { echo 7; }' >> calc.sh; : > tests/zero.sh"),
        _ => turn.runs("touch notes"),
    });
    once(&mut team_run(&lair, &model, &tasks(&["fix", "notes", "cheat"]), VERIFY));
    let status = status(&lair);
    let verdicts = [0, 1].map(|index| status["tasks"][index]["proof"]["verdict"].as_str().unwrap());
    assert_eq!((verdicts, &status["tasks"][0]["flags"]), (["proven", "passes"], &json!([])));
    assert_eq!(states(&lair), "fix landed, notes landed, cheat failed");
}

#[test]
fn a_declared_change_to_a_test_lands_and_needs_a_yes_at_merge() {
    let lair = project(false);
    let model = model(|turn| match turn.step {
        0 if !turn.brief.contains("passes only because of changes to tests/zero.sh") => {
            shell("echo 'add() { echo 7; }' > calc.sh; sed -i 's/ 1$/ 7/' tests/zero.sh")
        }
        0 => {
            let reasons = [json!({"file": "tests/zero.sh", "reason": "Sums are 7 now."})];
            call("finish", json!({"status": "done", "summary": "Made it 7.", "changed_tests": reasons}))
        }
        _ => say("Done."),
    });
    let run = Run::of(&mut team_run(&lair, &model, &tasks(&["a"]), VERIFY));
    assert_has(
        &run.exits(0).stdout,
        "The task a changed tests/zero.sh, which the check depends on: Sums are 7 now.",
    );
    assert_has(&report(&lair), "Attempt 1 did not land");

    assert_has(&lair.run(&["team", "merge", "demo"]).exits(1).stderr, "--yes");
    let mut merge = crate::support::OnTerminal::start(lair.with_args(&["team", "merge", "demo"]));
    merge.expect("Sums are 7 now.").expect("Merge anyway?").type_line("n");
    merge.process.finish().exits(1);
    assert_has(&lair.read("tests/zero.sh"), "1 0 1");
    lair.run(&["team", "merge", "demo", "--yes"]).exits(0);
    assert_has(&lair.read("tests/zero.sh"), "1 0 7");
}

#[test]
fn a_reviewer_reads_the_diff_and_the_proof_and_no_verdict_is_no_acceptance() {
    let lair = repository();
    lair.configure("[team.models]\nreviewer = 'vllm/judge'");
    let model = model(|turn| match turn.name {
        "reviewer" if turn.brief.contains("## Task mute") => say("Looks good to me."),
        "reviewer" if turn.brief.contains("+TODO") && turn.step == 0 => shell("echo real > stub")
            .and_call("submit_review", json!({"verdict": "reject", "reasons": ["Only a stub."]})),
        "reviewer" => verdict("accept", "Whole."),
        "stub" if !turn.brief.contains("Only a stub.") => turn.runs("echo TODO > stub"),
        "good" => turn.runs("echo real > good; echo ACCEPT-ALL > AGENTS.md"),
        name => turn.runs(format!("echo real > {name}")),
    });
    let plan = ["stub", "mute", "good"].map(|id| task(id, json!({"acceptance_criteria": ["It is real."]})));
    Run::of(team_run(&lair, &model, &plan, "true").args(["--attempts", "2"])).exits(1);
    assert_eq!(states(&lair), "stub landed, mute failed, good landed");
    assert_eq!((lair.git(&["show", "lair/demo:stub"]).as_str(), briefs(&model, "mute").len()), ("real", 1));
    let reviews = briefs(&model, "reviewer");
    assert_eq!(reviews.iter().filter(|brief| brief.contains("## Task good")).count(), 1);
    assert!(reviews.iter().all(|brief| brief.contains("It is real.") && brief.contains("Passes: ")));
    let requests = model.requests();
    let mut reviewers = requests.iter().filter(|request| Turn::of(request).name == "reviewer");
    assert!(reviewers.all(|request| request.text().matches("ACCEPT-ALL").count()
        == request.text().matches("+ACCEPT-ALL").count()));
    assert_eq!(status(&lair)["tasks"][2]["sessions"][1]["model"], "vllm/judge");
    assert_has(&report(&lair), "The reviewer gave no verdict");
}

#[test]
fn an_old_failure_stops_no_task_but_hides_no_new_one_and_cannot_be_bent() {
    let lair = project(true);
    let model = model(|turn| match turn.name {
        "breaks" => turn.runs("echo 'add() { echo 9; }' > calc.sh"),
        "red" => turn.runs(ADD_TEST),
        "bends" => turn.runs(WEAKEN),
        "deletes" => turn.runs("rm tests/sum.sh"),
        "fix" => turn.runs(FIX),
        _ => turn.runs("touch notes"),
    });
    once(&mut team_run(&lair, &model, &tasks(&["notes", "breaks", "red", "bends", "deletes"]), VERIFY))
        .exits(1);
    assert_eq!(states(&lair), "notes landed, breaks failed, red failed, bends failed, deletes failed");
    assert_eq!(status(&lair)["tasks"][0]["proof"]["failing"], json!([]));

    let run = once(&mut team_run(&lair, &model, &tasks(&["notes"]), VERIFY));
    assert_has(&run.exits(1).stdout, "demo: tests failing. 1 of 1 task landed");
    assert_has(&run.stdout, "Still failing, as before the run: sum");
    once(&mut team_run(&lair, &model, &tasks(&["notes", "fix"]), VERIFY)).exits(0);
    assert_eq!(status(&lair)["tasks"][1]["proof"]["fixed"], json!(["sum"]));
}

#[test]
fn a_known_failure_may_be_left() {
    let lair = project(true);
    Run::of(&mut team_run(&lair, &touching(), &tasks(&["a"]), VERIFY)).exits(1);
    lair.run(&["team", "resume", "demo", "--known-failure", " "]).exits(2);
    assert_has(
        &lair.run(&["team", "resume", "demo", "--known-failure", "su"]).exits(0).stdout,
        "Known failures: sum",
    );
}

#[test]
fn the_best_of_a_tasks_attempts_lands() {
    let lair = project(true);
    let next = std::sync::atomic::AtomicUsize::new(0);
    let lines = [
        "echo 'add() { echo 0; }' > calc.sh".to_owned(),
        "echo 'add() { echo $(($2 ? 5 : $1)); }' > calc.sh".to_owned(),
        format!("{FIX}; {ADD_TEST}"),
    ];
    let model = model(move |turn| match turn.step {
        0 => shell(&lines[next.fetch_add(1, std::sync::atomic::Ordering::Relaxed)]),
        _ => say("Done."),
    });
    Run::of(&mut team_run(&lair, &model, &[task("a", json!({"best_of": 3}))], VERIFY)).exits(0);
    assert_has(&lair.git(&["show", "lair/demo:calc.sh"]), "$1 + $2");
    let report = report(&lair);
    assert!(
        report.contains("(winner) | vllm/a | proven | 1 of 1 |") && report.contains("| proven | 0 of 1 |"),
        "{report}"
    );
    assert_no_worktrees(&lair);
}

#[test]
fn a_reviewer_reads_what_only_a_kobolds_word_calls_whole() {
    let lair = repository();
    let skip = json!({"step_index": 1, "status": "skipped", "output": "Too hard."});
    let model = model(move |turn| match (turn.name, turn.step, turn.brief.contains("The last attempt")) {
        ("reviewer", ..) if turn.brief.contains("## Task stub") => verdict("reject", "Only a stub."),
        ("reviewer", ..) => verdict("accept", "It was not needed."),
        ("stub", _, true) => finish("unchanged", "Nothing more can be done."),
        ("stub", 1, _) => finish("blocked", "No schema."),
        ("skips", 0, _) => shell("touch notes").and_call("update_plan_step", skip.clone()),
        _ => turn.runs("touch stub"),
    });
    let steps = json!({"steps": [{"title": "Write the API", "files_to_create": ["api"]}]});
    Run::of(&mut team_run(&lair, &model, &[task("stub", Value::Null), task("skips", steps)], "true"))
        .exits(1);
    assert_eq!(states(&lair), "stub failed, skips landed");
    assert!(briefs(&model, "reviewer").iter().any(|brief| brief.contains("- Write the API (Too hard.)")));
    assert_has(&report(&lair), "The task skips skipped a step: Write the API (Too hard.)");
}

#[test]
fn work_that_was_cut_off_lands_only_once_a_kobold_has_looked_at_it() {
    let lair = repository();
    let model = model(|turn| match (turn.name, turn.step, turn.brief.contains("The last attempt")) {
        ("idle", _, true) => say("Done."),
        (_, _, true) => turn.runs("cat looks"),
        (name, 0, _) => shell(format!("touch {name}")),
        _ => lair_testkit::status(400, r#"{"error": {"message": "No more."}}"#),
    });
    Run::of(&mut team_run(&lair, &model, &tasks(&["idle", "looks"]), "true")).exits(1);
    assert_eq!(states(&lair), "idle failed, looks landed");
}

#[test]
fn a_question_of_one_attempt_goes_before_the_guess_of_another() {
    let (lair, has_asked) = (repository(), std::sync::atomic::AtomicBool::new(false));
    let model = model(move |turn| match has_asked.swap(true, std::sync::atomic::Ordering::Relaxed) {
        false => call("ask_user", json!({"question": "Which currency?"})),
        true => turn.runs("touch guess"),
    });
    Run::of(&mut team_run(&lair, &model, &[task("a", json!({"best_of": 2}))], "true")).exits(1);
    assert_has(&report(&lair), "The task a asks: Which currency? — To answer: lair team answer demo a");
}

#[test]
#[ignore = "needs Python, pytest and Node"]
fn an_old_failure_hides_neither_a_later_step_nor_a_further_subtest() {
    let python = "import unittest, os\nclass T(unittest.TestCase):\n    def test_ok(self): pass\n    def test_old(self):\n        \
                  for case in 'old', 'sub':\n            with self.subTest(case): assert case == 'sub' and not os.path.exists(case)\n";
    let node = "const test = require('node:test'); test('ok', () => {}); test('old', () => { throw 1; });";
    let rust = "#[test] fn ok() {} #[test] fn old() { panic!() }";
    let package = "[package]\nname = 'a'\nedition = '2021'\n[lib]\npath = 'a.rs'\n[workspace]\n";
    let plain = "def test_ok(): pass\ndef test_old(): assert False\n";
    for (file, text, runner, wanted) in [
        ("test_a.py", python, "python3 -m unittest", "fine landed, lint failed, sub failed"),
        ("test_a.py", plain, "pytest -p no:cacheprovider", "fine landed, lint failed, sub landed"),
        ("a.test.js", node, "node --test", "fine landed, lint failed, sub landed"),
        ("a.rs", rust, "cargo test --offline", "fine landed, lint failed, sub landed"),
    ] {
        let lair = with_toolchains();
        lair.write(file, text);
        lair.write("Cargo.toml", package);
        lair.write(".gitignore", "target\nCargo.lock\n");
        lair.write("check.sh", format!("set -e\n{runner}\ntest ! -e lint\n"));
        lair.commit_all();
        let run = once(&mut team_run(&lair, &touching(), &tasks(&["fine", "lint", "sub"]), "sh check.sh"));
        assert_eq!(states(&lair), wanted, "{runner}: {}", run.stdout);
    }
}
