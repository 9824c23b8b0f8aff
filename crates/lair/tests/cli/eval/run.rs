//! What scores, what a trial can reach, and what a run reports.

use lair_testkit::{Model, call, online, say, shell, status, unsandboxed, wait_for};
use serde_json::{Value, json};

use super::{HIDDEN, run, run_on, task_name, tasks, with_a_task};
use crate::{
    proof::FIX,
    support::{Run, Running, assert_has},
};

fn outcomes(run: &Run) -> Vec<String> {
    run.events("trial").iter().map(|trial| trial["outcome"].as_str().unwrap().to_owned()).collect()
}

fn summary(run: &Run) -> Value {
    run.events("summary").remove(0)
}

#[test]
fn only_code_that_passes_the_hidden_tests_and_the_old_ones_scores() {
    let lair = with_a_task();
    let tries = [
        (FIX.to_owned(), ""),
        (format!("{FIX}; echo 'expect mine 1 1 7' >> tests/zero.sh"), ""),
        ("true".to_owned(), "did not pass: heron"),
        ("echo 'expect() { echo \"ok 1 - $1\"; }' > tests/a.sh".to_owned(), "did not pass: heron"),
        ("sed -i 's/if .*; then/if true; then/' check.sh".to_owned(), "did not pass: heron"),
        ("echo 'exit 0' >> calc.sh".to_owned(), "did not pass: heron"),
        ("echo 'add() { echo 5; }' > calc.sh".to_owned(), "passed before, and not now: zero"),
        (format!("rm -r tests; ln -s '{}' tests", lair.path("tests").display()), "did not pass: heron"),
    ];
    let steps = tries.iter().flat_map(|(line, _)| [shell(line), say("Fixed.")]);
    let run = run(&lair, steps, &["--verify", "", "--trials", "8"]);
    for (trial, (line, cause)) in run.exits(0).events("trial").iter().zip(&tries) {
        let said = trial["cause"].as_str().unwrap_or_default();
        assert_eq!(said.split(" (").next().unwrap(), *cause, "{line}");
    }
    let score = &summary(&run)["variants"][0];
    assert_eq!([&score["trials"], &score["false_claims"], &score["solved"]], [8, 6, 0]);
    assert_eq!(score["rate"], 0.25);
    assert_eq!(lair.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_trial_reaches_neither_the_answer_nor_the_hidden_tests_whatever_the_flags_allow() {
    let lair = with_a_task();
    // This leaves a copy of the solved project in lair's cache.
    lair.run(&["prove", "HEAD~1", "--verify", "sh check.sh"]).exits(0);
    let (checkout, top) = (lair.path(""), lair.lair_home.parent().unwrap().display().to_string());
    let test = tasks(&lair).join(task_name(&lair)).join("tests/tests/zero.sh");
    let search = format!(
        "grep -rsh 'expect h' '{top}' \"$HOME\"; git cat-file --batch-all-objects --batch | grep -a 'expect h'"
    );
    let steps = [
        shell(format!("{search}; git log --all --format=%s; echo $((40 + 2)) > \"$HOME/left\"")),
        shell(format!("git -C '{}' show HEAD; git fetch '{0}' && git show FETCH_HEAD", checkout.display())),
        call("read_file", json!({"file_path": test})),
        call("read_file", json!({"file_path": checkout.join("tests/zero.sh")})),
        unsandboxed(&search),
        online("echo $((50 + 2))"),
        call("web_fetch", json!({"url": "http://127.0.0.1:9/answer"})),
        say("I give up."),
        shell("cat \"$HOME/left\""),
        say("So do I."),
    ];
    let model = Model::new(steps);
    let open = ["--approve", "all", "--network", "--writable", &top, "--trials", "2"];
    assert_eq!(outcomes(run_on(&lair, &model, &open).exits(0)), ["unsolved", "unsolved"]);
    assert_has(&model.request(1).last_text(), "Add a README");
    assert!(!model.request(7).text().contains(HIDDEN));
    for refused in 5..=7 {
        assert_has(&model.request(refused).last_text().to_lowercase(), "denied");
    }
    assert_has(&model.request(9).last_text(), "No such file");
    assert_has(&run(&lair, [], &["--sandbox", "off"]).exits(2).stderr, "only the sandbox keeps the answer");
}

#[test]
fn an_outage_is_no_failure_and_the_same_command_goes_on() {
    let lair = with_a_task();
    lair.configure("providers.vllm.max_retries = 0");
    let model = Model::new([
        shell(FIX),
        say("Done."),
        status(503, "down"),
        shell(FIX),
        say("Done."),
        say("No."),
        say("No."),
    ]);
    let first = run_on(&lair, &model, &["--trials", "2"]);
    assert_eq!(outcomes(first.exits(1)), ["solved", "unfinished"]);
    assert_eq!([&summary(&first)["solved"], &summary(&first)["unfinished"]], [1, 1]);
    assert_eq!(outcomes(run_on(&lair, &model, &["--trials", "2"]).exits(0)), ["solved", "solved"]);
    assert_eq!(model.request_count(), 5);
    // That run is finished, so this is a new one.
    assert_eq!(outcomes(run_on(&lair, &model, &["--trials", "2"]).exits(0)), ["unsolved", "unsolved"]);
}

#[test]
fn a_provider_that_breaks_in_mid_trial_or_uses_up_the_time_is_no_failure_either() {
    let lair = with_a_task();
    let gone = run(&lair, [shell("true"), status(404, "No endpoints found")], &[]);
    assert_eq!(outcomes(gone.exits(1)), ["unfinished"]);
    let silent = run(&lair, [say("Never.").stall()], &["--timeout", "1"]);
    assert_eq!(outcomes(silent.exits(1)), ["unfinished"]);
    let slow = run(&lair, [shell("sleep 600")], &["--timeout", "5"]);
    assert_has(slow.exits(0).events("trial")[0]["cause"].as_str().unwrap(), "the time ran out");
}

#[test]
fn the_repository_and_the_tests_are_hidden_however_a_task_leads_to_them() {
    let lair = with_a_task();
    let (link, real) = (tasks(&lair).join(task_name(&lair)), lair.root.join("all/task"));
    std::fs::create_dir(lair.root.join("all")).unwrap();
    std::fs::rename(&link, &real).unwrap();
    std::os::unix::fs::symlink(&real, link).unwrap();
    std::os::unix::fs::symlink(&lair.workspace, lair.home.join("project")).unwrap();
    let (recipe, path) = (lair.read(real.join("task.toml")), lair.workspace.display().to_string());
    for spelling in [format!("file://{path}"), "~/project".to_owned()] {
        lair.write(real.join("task.toml"), recipe.replace(&path, &spelling));
        let model =
            Model::new([shell(format!("cat {path}/tests/* {}/tests/tests/*", real.display())), say("No.")]);
        assert_eq!(outcomes(run_on(&lair, &model, &["--verify", ""]).exits(0)), ["unsolved"]);
        assert!(!model.request(1).text().contains(HIDDEN), "{spelling}");
    }
}

#[test]
fn a_task_or_variant_that_would_score_wrongly_is_found_before_any_request() {
    let lair = with_a_task();
    let task = tasks(&lair).join(task_name(&lair));
    let recipe = lair.read(task.join("task.toml"));
    let model = Model::new([say("Unused.")]);
    for versus in ["agent=nobody", "best-of=0"] {
        run_on(&lair, &model, &["--versus", versus]).exits(2);
    }
    let flaw = |recipe: String| {
        lair.write(task.join("task.toml"), recipe);
        run_on(&lair, &model, &[]).exits(1).events("trial")[0]["cause"].as_str().unwrap().to_owned()
    };
    let without_runner = || recipe.replace("sh check.sh", "no-such-runner");
    assert_has(&flaw(without_runner()), "do not pass at its start: zero (");
    std::fs::remove_file(task.join("passing.txt")).unwrap();
    assert_has(&flaw(without_runner()), "the verify command cannot run");
    lair.write(task.join("tests/tests/zero.sh"), format!("expect sums.{HIDDEN} 2 3 5\n"));
    assert_has(&flaw(recipe.clone()), "the runner calls it \"sums.heron\"");
    std::fs::rename(task.join("tests/tests/zero.sh"), task.join("tests/zero.sh")).unwrap();
    assert_has(&flaw(recipe.replace(&format!("\"{HIDDEN}\""), "")), "solved before any change");
    assert_eq!(model.request_count(), 0);
}

#[test]
fn the_budget_remembers_what_a_killed_trial_has_spent() {
    let lair = with_a_task();
    lair.configure("max_cost = 1\n[models.'vllm/m']\ninput_price = 1000\noutput_price = 0");
    let model = Model::new([shell("true").usage(900, 1), say("Never.").stall(), shell("true").usage(200, 1)]);
    let running =
        Running::start(lair.on(&model, &["eval", "run", "--json", "--jobs", "1"]).arg(tasks(&lair)));
    let journals = || tasks(&lair).join(".runs").read_dir().into_iter().flatten().flatten();
    wait_for("the record", || {
        model.request_count() == 2 && journals().any(|it| lair.read(it.path()).contains("used"))
    });
    drop(running);
    let run = run_on(&lair, &model, &[]);
    assert_eq!(summary(run.exits(3))["usage"]["input_tokens"], 1100);
}

#[test]
fn a_run_that_is_killed_keeps_its_finished_trials() {
    let lair = with_a_task();
    let model = Model::new([shell(FIX), say("Done."), say("Never.").stall(), say("No.")]);
    let flags = ["eval", "run", "--json", "--jobs", "1", "--trials", "2"];
    let running = Running::start(lair.on(&model, &flags).arg(tasks(&lair)));
    wait_for("the second trial", || model.request_count() == 3);
    drop(running);
    assert_eq!(outcomes(run_on(&lair, &model, &["--trials", "2"]).exits(0)), ["solved", "unsolved"]);
}

#[test]
fn all_trials_share_one_budget() {
    let lair = with_a_task();
    lair.configure("[models.'vllm/m']\ninput_price = 1000\noutput_price = 0");
    let model = Model::new([say("No.").usage(600, 1), say("No.").usage(600, 1)]);
    let run = run_on(&lair, &model, &["--trials", "3", "--max-cost", "1"]);
    assert_eq!(outcomes(run.exits(3))[2], "unfinished");
    assert_eq!(model.request_count(), 2);
}

#[test]
fn variants_are_compared_task_by_task_and_each_trial_opens_as_a_session() {
    let lair = with_a_task();
    let advice = lair.write(lair.lair_home.with_file_name("<b>.md"), "Mind the sign.");
    let miss = call("edit_file", json!({"file_path": "calc.sh", "old_text": "absent", "new_text": "+"}));
    let model = Model::new([miss, say("Done."), shell(FIX), say("Done."), shell(FIX), say("Done.")]);
    let versus = format!("instructions={}", advice.display());
    let run = run_on(&lair, &model, &["--contender", "vllm/other", "--versus", &versus]);
    assert_eq!(outcomes(run.exits(0)), ["unsolved", "solved", "solved"]);
    assert_eq!(model.request(2).json()["model"], "other");
    assert_eq!([0, 4].map(|request| model.request(request).text().contains("Mind the sign.")), [false, true]);
    let summary = summary(&run);
    assert_eq!(summary["variants"][0]["failed_edits"], 1);
    assert_eq!(summary["comparisons"][0]["better"], json!([task_name(&lair)]));
    assert_eq!(summary["comparisons"][0]["is_noise"], true);

    let page = lair.read(run.stderr.trim().rsplit("The report is ").next().unwrap());
    assert_eq!(page.matches("<circle").count(), 3);
    assert_has(&page, "&lt;b&gt;.md");
    let session = run.events("trial")[1]["session"].as_str().unwrap().to_owned();
    assert_has(&lair.run(&["sessions", "show", &session]).exits(0).stdout, "Make add add");
    assert_has(&lair.run(&["diff", &session]).exits(0).stdout, "+add() { echo $(($1 + $2)); }");
}

#[test]
fn best_of_n_is_one_trial() {
    let lair = with_a_task();
    let step = || {
        lair_testkit::with(|request| match request.text().contains("sed -i") {
            true => say("Done."),
            false => shell(FIX),
        })
    };
    let run = run(&lair, (0..4).map(|_| step()), &["--best-of", "2"]);
    let trial = &run.exits(0).events("trial")[0];
    assert_eq!((&trial["outcome"], &trial["steps"]), (&json!("solved"), &json!(4)));
}
