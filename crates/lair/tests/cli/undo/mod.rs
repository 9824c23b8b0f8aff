//! `lair diff`, `lair undo`, `lair redo` and `lair restore`.

mod random;
mod saving;

use std::fs;

use lair_testkit::{Model, Step, assert_calls_answered, call, say, shell, wait_for};
use rustix::process::Signal;
use serde_json::json;

use crate::support::{Lair, Run, Running, assert_has};

fn write(path: &str, content: &str) -> Step {
    call("write_file", json!({"file_path": path, "content": content}))
}

/// Runs a turn in a new session (`run`) or the last one (`resume --message`).
fn turn(lair: &Lair, command: &[&str], steps: impl IntoIterator<Item = Step>) -> (Run, Model) {
    let model = Model::new(steps.into_iter().chain([say("Done.")]));
    let run = Run::of(lair.on(&model, command).arg("--json"));
    run.exits(0);
    assert!(run.results().last().is_none_or(|(is_error, _)| !is_error), "{:?}", run.results());
    (run, model)
}

#[test]
fn undo_and_redo_go_several_turns_deep_and_take_the_conversation_along() {
    let lair = Lair::new();
    lair.write("gone", "precious");
    turn(&lair, &["run", "First task."], [write("a", "1")]);
    turn(&lair, &["resume", "--message", "Second task."], [shell("rm gone; printf 2 > a")]);
    turn(&lair, &["resume", "--message", "Just a question."], []);

    assert_eq!(
        lair.run(&["undo"]).exits(0).stdout,
        "Undid the turn \"Just a question.\"\n  no file was changed\n"
    );
    assert_has(
        &lair.run(&["undo"]).exits(0).stdout,
        "restored gone  (changed by a command, or by someone else)",
    );
    assert_eq!([lair.read("a"), lair.read("gone")], ["1", "precious"]);
    assert_eq!(lair.run(&["undo"]).exits(0).stdout, "Undid the turn \"First task.\"\n  removed  a\n");
    assert_has(&lair.run(&["undo"]).exits(1).stderr, "no turn left to undo");

    lair.run(&["redo"]).exits(0);
    lair.run(&["redo"]).exits(0);
    assert_eq!((lair.read("a").as_str(), lair.exists("gone")), ("2", false));
    lair.run(&["undo"]).exits(0);

    let (_, model) = turn(&lair, &["resume", "--message", "Another way."], []);
    let request = model.request(0);
    assert_calls_answered(&request);
    assert!(request.text().contains("First task.") && !request.text().contains("Second task."));
    assert_has(&lair.run(&["redo"]).exits(1).stderr, "nothing to redo");
}

#[test]
fn what_an_undone_turn_wrote_does_not_count_as_seen() {
    let lair = Lair::new();
    lair.write("a", "old");
    turn(&lair, &["run", "Read."], [call("read_file", json!({"file_path": "a"}))]);
    turn(&lair, &["resume", "--message", "Write."], [write("a", "first try")]);
    lair.run(&["undo"]).exits(0);
    turn(&lair, &["resume", "--message", "Again."], [write("a", "second try")]);
    assert_eq!(lair.read("a"), "second try");
}

#[test]
fn the_diff_is_a_patch_that_applies_and_git_is_left_untouched() {
    let lair = Lair::new();
    lair.write("dos.txt", "\u{FEFF}one\r\ntwo\r\n");
    lair.write("gone", "no final newline");
    lair.commit_all();
    lair.write("staged", "mine");
    lair.git(&["add", "staged"]);
    let index = lair.read_bytes(".git/index");
    let edit = call("edit_file", json!({"file_path": "dos.txt", "old_text": "two", "new_text": "2"}));
    turn(&lair, &["run", "Work."], [edit, write("new/a \"b\"", "c\n"), shell("rm gone; chmod +x staged")]);

    let patch = lair.run(&["diff"]).exits(0).stdout.clone();
    lair.run(&["undo"]).exits(0);
    assert_eq!(lair.read_bytes(".git/index"), index);
    assert_eq!(lair.git(&["status", "--short"]).trim(), "A  staged");

    let file = lair.write(lair.root.join("turn.patch"), patch);
    lair.git(&["apply", file.to_str().unwrap()]);
    assert_eq!([lair.read("dos.txt"), lair.read("new/a \"b\"")], ["\u{FEFF}one\r\n2\r\n", "c\n"]);
    assert!(!lair.exists("gone"));
}

#[test]
fn the_diff_shows_any_file_as_harmless_text() {
    let lair = Lair::new();
    lair.write("wide", b"\xFF\xFEa\0\n\0");
    turn(
        &lair,
        &["run", "Work."],
        [write("wide", "b\n"), write("esc", "\x1b[2J"), shell(r"printf '\0\1' > bin")],
    );
    let patch = lair.run(&["diff"]).stdout;
    for part in ["-a\n+b\n", "+^[[2J", "Binary files /dev/null and b/bin differ"] {
        assert_has(&patch, part);
    }
}

#[test]
fn what_undo_leaves_alone_is_named() {
    let lair = Lair::new();
    lair.write("merged", "1\n2\n3\n4\n");
    turn(&lair, &["run", "Work."], [write("merged", "turn\n2\n3\n4\n"), write("taken", "turn")]);
    lair.write("merged", "turn\n2\n3\nuser\n");
    lair.write("taken", "user");

    let undo = lair.run(&["undo"]);
    assert_has(&undo.exits(0).stdout, "merged   merged");
    assert_has(&undo.stderr, "Left taken alone");
    assert_eq!([lair.read("merged"), lair.read("taken")], ["1\n2\n3\nuser\n", "user"]);
}

#[test]
fn a_turn_that_was_stopped_and_continued_is_undone_as_one() {
    for signal in [Signal::INT, Signal::KILL] {
        let lair = Lair::new();
        let model = Model::new([shell("echo early > early; sleep 30")]);
        let process = Running::start(&mut lair.on(&model, &["run", "Work."]));
        wait_for("the command", || lair.exists("early") && lair.read("early") == "early\n");
        assert_has(&lair.run(&["diff"]).exits(0).stdout, "+early");
        assert_has(&lair.run(&["undo"]).exits(1).stderr, "in use");
        process.signal(signal);
        process.finish();

        turn(&lair, &["resume"], [write("late", "")]);
        lair.run(&["undo"]).exits(0);
        assert_eq!(fs::read_dir(&lair.workspace).unwrap().count(), 0);
    }
}

#[test]
fn lairs_own_folder_is_never_part_of_a_snapshot() {
    let mut lair = Lair::new();
    let inside = lair.path("state");
    lair.set_env("LAIR_HOME", inside);
    turn(&lair, &["run", "Work.", "--sandbox", "off"], [write("a", "")]);
    assert_eq!(lair.run(&["undo"]).exits(0).stdout, "Undid the turn \"Work.\"\n  removed  a\n");
}
