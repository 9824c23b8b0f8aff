//! Which commits become tasks, and what a task holds.

use lair_testkit::{Model, saved_forms, say, shell};

use super::{HIDDEN, commit, history, make, run, task_name, tasks, with_a_task};
use crate::{
    proof::{FIX, VERIFY},
    support::{Run, assert_has},
};

#[test]
fn a_proven_commit_becomes_a_folder_and_each_other_is_left_out_with_its_reason() {
    let lair = history();
    let task = tasks(&lair).join(task_name(&lair));
    commit(&lair, "echo 'add() {' > calc.sh", "Break it");
    commit(&lair, "echo 'sleep 600' > calc.sh", "Hang");
    let made = make(&lair, &["--timeout", "8"]);
    assert_has(&made.exits(0).stdout, "Of 5 commits:\n    1 in ");
    for reason in [
        "it is the first commit",
        "no test notices its change",
        "the verify command fails",
        "its tests did not end within 8 s",
    ] {
        assert_has(&made.stdout, &format!("1 left out, since {reason}"));
    }
    assert_eq!(lair.read(task.join("task.md")), "Make add add\n");
    assert_eq!(lair.read(task.join("passing.txt")), "zero\n");
    assert_has(&lair.read(task.join("tests/tests/zero.sh")), HIDDEN);
    assert_has(&lair.read(task.join("task.toml")), &format!("must_pass = [\"{HIDDEN}\"]"));
    assert!(!task.join("tests/calc.sh").exists());

    // A second command tries nothing again, and keeps the user's edits.
    lair.write(task.join("task.md"), "Mine.");
    let left_out = tasks(&lair).join("left-out.txt");
    lair.write(&left_out, lair.read(&left_out).replace("no test notices its change", "it was settled"));
    assert_has(&make(&lair, &["--timeout", "8"]).exits(0).stdout, "1 left out, since it was settled");
    assert_eq!(lair.read(task.join("task.md")), "Mine.");
}

#[test]
fn a_shallow_clone_costs_only_its_oldest_commit() {
    let lair = history();
    let clone = lair.lair_home.with_file_name("clone").display().to_string();
    lair.git(&["clone", "--quiet", "--depth=2", &format!("file://{}", lair.path("").display()), &clone]);
    let made = make(&lair, &["-C", &clone]);
    assert_has(&made.exits(0).stdout, "1 left out, since this shallow clone lacks its parent");
    assert!(tasks(&lair).join(task_name(&lair)).exists());
}

#[test]
fn a_range_or_setup_that_does_not_work_is_named() {
    let lair = history();
    assert_has(&make(&lair, &["--since", "last summer"]).exits(2).stderr, "is neither");
    let made = make(&lair, &["--since", "HEAD~1", "--setup", "echo no such package; false"]);
    assert_has(&made.exits(1).stderr, "the setup command failed");
    assert_has(&made.stderr, "no such package");
    assert_has(&make(&lair, &["--since", "HEAD~1"]).exits(0).stdout, "Of 1 commits");
}

#[test]
fn a_model_restates_the_task_from_the_commit() {
    let (lair, model) = (history(), Model::new([say("`add A B` must print the sum.")]));
    let args = ["eval", "make", "--describe", "--last", "1", "--verify", VERIFY];
    Run::of(lair.on(&model, &args).arg("-o").arg(tasks(&lair))).exits(0);
    assert_has(&model.request(0).text(), HIDDEN);
    assert_eq!(
        lair.read(tasks(&lair).join(task_name(&lair)).join("task.md")),
        "`add A B` must print the sum.\n"
    );
}

#[test]
fn a_task_written_by_hand_runs_however_it_was_saved_and_a_broken_one_costs_only_itself() {
    let lair = history();
    let recipe = format!(
        "repository = '{}'\nstart = '{}'\nverify = '{VERIFY}'\n",
        lair.path("").display(),
        lair.git(&["rev-parse", "HEAD~1"]).trim()
    );
    let forms = saved_forms(&recipe);
    for (number, form) in forms.iter().enumerate() {
        let task = tasks(&lair).join(number.to_string());
        lair.write(task.join("task.toml"), form);
        lair.write(task.join("task.md"), "Mend add.");
        lair.write(task.join("tests/tests/mine.sh"), "expect mine 4 4 8\n");
    }
    lair.write(tasks(&lair).join("slip/task.toml"), "start = 'main'\nveriffy = 'true'");
    let run = run(&lair, forms.iter().flat_map(|_| [shell(FIX), say("Done.")]), &[]);
    let summary = run.exits(0).lines().pop().unwrap();
    assert_eq!([&summary["tasks"], &summary["solved"]], [forms.len(), forms.len()]);
    assert_has(summary["broken"]["slip"].as_str().unwrap(), "task.toml: line 2: unknown field `veriffy`");
}

#[test]
fn swe_benchs_instances_become_tasks_and_a_task_without_a_judge_gives_a_prediction() {
    let lair = with_a_task();
    let start = lair.git(&["rev-parse", "HEAD~1"]);
    let instance = serde_json::json!({"instance_id": "calc-1", "repo": "sums/calc", "base_commit": start.trim(),
        "problem_statement": "It subtracts.", "patch": "the answer"});
    std::fs::remove_dir_all(tasks(&lair)).unwrap();
    let file = lair.write("instances.jsonl", format!("{instance}\n"));
    Run::of(lair.with_args(&["eval", "import", "-o"]).arg(tasks(&lair)).arg(file)).exits(0);
    let recipe = tasks(&lair).join("calc-1/task.toml");
    let local =
        lair.read(&recipe).replace("https://github.com/sums/calc.git", &lair.path("").to_string_lossy());
    assert!(!local.contains("https:"));
    lair.write(recipe, local);

    let run = run(&lair, [shell(format!("{FIX}; echo new > NEW")), say("Done.")], &[]);
    assert_eq!(run.exits(0).events("trial")[0]["outcome"], "unjudged");
    let saved = tasks(&lair).join(".runs").read_dir().unwrap().next().unwrap().unwrap().path();
    let prediction: serde_json::Value =
        serde_json::from_str(&lair.read(saved.join("predictions-1.jsonl"))).unwrap();
    assert_eq!(prediction["instance_id"], "calc-1");
    lair.git(&["checkout", "--quiet", "HEAD~1"]);
    lair.write("model.patch", prediction["model_patch"].as_str().unwrap());
    lair.git(&["apply", "model.patch"]);
    assert_eq!([lair.read("NEW"), lair.read("calc.sh")], ["new\n", "add() { echo $(($1 + $2)); }\n"]);
}
