//! Before a command can destroy a file, that file is saved, or protected, or the user has agreed.

use std::fs;

use lair_testkit::{Model, call, say, shell, with};
use serde_json::json;

use super::{turn, write};
use crate::support::{Lair, assert_has};

/// It takes no room on disk.
fn too_large(lair: &Lair, name: &str) {
    fs::File::create(lair.path(name)).unwrap().set_len(257 << 20).unwrap();
}

fn without_room_for_snapshots() -> Lair {
    let lair = Lair::new();
    lair.write(lair.lair_home.join("snapshots"), "a file is in the way");
    lair.write("a", "precious");
    lair
}

#[test]
fn what_is_too_large_to_save_is_read_only_until_that_is_approved() {
    let lair = Lair::new();
    too_large(&lair, "film");
    let approved = call("run_command", json!({"command": "rm film", "large_write": true}));
    let (run, _) = lair.task([shell(": > film; rm film"), approved.clone(), say("Done.")], &[]);
    assert_has(&run.results()[0].1, "large_write");
    assert_has(&run.results()[1].1, "Denied");
    assert_eq!(fs::metadata(lair.path("film")).unwrap().len(), 257 << 20);

    lair.task([approved, say("Done.")], &["--approve", "all"]).0.exits(0);
    assert!(!lair.exists("film"));
    assert_has(&lair.run(&["undo"]).exits(0).stderr, "too large: film");
}

#[test]
fn a_repository_at_any_depth_survives_unless_the_turn_made_it() {
    let lair = Lair::new();
    lair.write("vendor/lib/.git/HEAD", "history");
    lair.write("vendor/lib/a", "source");
    let steps = [shell("rm -rf vendor; git init -q own"), shell("rm -rf own"), say("Done.")];
    lair.task(steps, &[]).0.exits(0);
    assert!(!lair.exists("own"));
    lair.run(&["undo"]).exits(0);
    assert_eq!([lair.read("vendor/lib/.git/HEAD"), lair.read("vendor/lib/a")], ["history", "source"]);
}

#[test]
fn with_nobody_to_ask_nothing_is_changed_that_cannot_be_saved() {
    let lair = without_room_for_snapshots();
    let (run, _) = lair.task([shell("rm a"), write("b", ""), say("Done.")], &[]);
    assert!(run.results().iter().all(|(is_error, text)| *is_error && text.contains("cannot be undone")));
    assert_eq!(run.stdout.matches("Your files cannot be saved for undo").count(), 1);
    assert_eq!((lair.exists("a"), lair.exists("b")), (true, false));
}

#[test]
fn the_user_is_asked_once_a_turn_to_go_on_without_undo() {
    let lair = without_room_for_snapshots();
    lair.configure("rules.ask = ['run_command(rm *)']");
    let model = Model::new([shell("rm a"), shell("touch b"), say("Done.")]);
    let mut terminal = lair.attend(&model, &["run", "Work."]);
    terminal.expect("under the rule").type_line("y").expect("cannot be undone").type_line("y");
    let requests = terminal.process.finish().exits(0).events("request_opened");
    assert_eq!(
        requests.iter().map(|it| it["permissions"].as_array().unwrap().len()).collect::<Vec<_>>(),
        [1, 1]
    );
    assert_eq!((lair.exists("a"), lair.exists("b")), (false, true));
}

#[test]
fn in_the_home_folder_file_tools_are_undone_and_commands_need_approval() {
    let lair = Lair::new();
    let home = ["-C", lair.home.to_str().unwrap()];
    let (run, _) = lair.task([write("a", ""), shell("touch b"), say("Done.")], &home);
    assert_has(&run.stdout, "home folder");
    assert_eq!(run.results().iter().map(|(is_error, _)| *is_error).collect::<Vec<_>>(), [false, true]);
    assert_has(&lair.run(&[&["undo"], &home[..]].concat()).exits(0).stdout, "removed  a");

    // A check would run what the file tool wrote.
    let (run, _) = lair.task([write("a", ""), say("Done.")], &[&home[..], &["--verify", "true"]].concat());
    assert_has(&run.results()[0].1, "cannot be undone");
}

#[test]
fn a_turn_with_undo_turned_off_does_not_bar_the_turns_before_it() {
    let lair = Lair::new();
    turn(&lair, &["run", "First."], [write("a", "")]);
    lair.configure("undo = false");
    turn(&lair, &["resume", "--message", "Second."], [shell("touch b")]);
    assert_has(&lair.run(&["undo"]).exits(0).stderr, "ran without undo");
    lair.run(&["undo"]).exits(0);
    assert_eq!((lair.exists("a"), lair.exists("b")), (false, true));
}

#[test]
fn what_the_user_saves_while_the_model_thinks_or_asks_is_not_undone() {
    let lair = Lair::new();
    let thought = lair.path("thought");
    let ask = with(move |_| {
        fs::write(&thought, "mine").unwrap();
        call("ask_user", json!({"question": "Which colour?"}))
    });
    let model = Model::new([shell("touch first"), ask, shell("touch last"), say("Done.")]);
    let mut terminal = lair.attend(&model, &["run", "Work."]);
    terminal.expect("Which colour?");
    lair.write("asked", "mine");
    terminal.type_line("Green.");
    terminal.process.finish().exits(0);
    lair.run(&["undo"]).exits(0);
    assert_eq!(
        ["first", "thought", "asked", "last"].map(|name| lair.exists(name)),
        [false, true, true, false]
    );
}

#[test]
fn restore_brings_back_what_undo_replaced_and_what_a_folder_lost() {
    let lair = Lair::new();
    lair.write("src/a", "old");
    turn(&lair, &["run", "First."], [shell("printf wanted > src/a")]);
    lair.run(&["undo"]).exits(0);
    turn(&lair, &["resume", "--message", "Second."], [shell("touch b")]);

    let list = lair.run(&["restore", "src/a", "--list"]).stdout;
    let ends: Vec<_> = list.lines().skip(1).map(|row| row.split_once(':').unwrap().1[2..].trim()).collect();
    assert_eq!(ends, ["3 B   on disk now", "6 B   replaced by undo"]);
    assert_has(
        &lair.run(&["restore", "../src/a", "-C", "src"]).exits(0).stdout,
        "Restored ../src/a as it was at",
    );
    assert_eq!(lair.read("src/a"), "wanted");
    assert_has(&lair.run(&["restore", "src/a", "--version", "9"]).exits(2).stderr, "no such version");
    assert_has(&lair.run(&["restore", "other"]).exits(1).stderr, "no version of other is saved");

    turn(&lair, &["run", "Third."], [shell("rm -r src")]);
    assert_eq!(lair.run(&["restore", "src"]).exits(0).stdout, "Restored 1 file in src.\n");
    assert_eq!(lair.read("src/a"), "wanted");
}

#[test]
#[cfg(target_os = "linux")]
fn what_the_user_saves_while_a_job_runs_in_the_background_is_saved_too() {
    let lair = Lair::new();
    let job = call(
        "run_command",
        json!({"command": "until test -e go; do sleep 0.02; done; rm mine", "background": true}),
    );
    let (screen, _model) = crate::chat::chat(&lair, [job, say("Started.")]);
    screen.enter("Watch").expect("Started.");
    lair.write("mine", "precious");
    lair_testkit::wait_for("the copy", || lair.run(&["restore", "mine", "--list"]).stdout.contains("8 B"));
    lair.write("go", "");
    lair_testkit::wait_for("the job", || !lair.exists("mine"));
    lair.run(&["restore", "mine"]).exits(0);
    assert_eq!(lair.read("mine"), "precious");
}
