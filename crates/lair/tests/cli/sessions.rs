//! Finding, sharing, exporting and deleting sessions.

use lair_testkit::{Model, json, say, shell, wait_for};

use crate::support::{Lair, Run, Running, assert_has};

fn ids(lair: &Lair) -> Vec<String> {
    let list = lair.run(&["sessions", "list", "--json"]).exits(0).json();
    list.as_array().unwrap().iter().map(|session| session["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_live_session_refuses_a_second_process_but_another_runs_beside_it() {
    let lair = Lair::new();
    let model = Model::new([shell("touch started; until [ -e go ]; do sleep 0.02; done"), say("first")]);
    let first = Running::start(&mut lair.on(&model, &["run", "Wait."]));
    wait_for("the command", || lair.exists("started"));

    assert_has(&lair.run(&["resume"]).exits(1).stderr, "in use");
    assert_has(&lair.run(&["sessions", "show"]).exits(0).stdout, "touch started");
    lair.task([shell("touch go"), say("second")], &[]).0.exits(0);
    assert_eq!((first.finish().exits(0).stdout.as_str(), ids(&lair).len()), ("first\n", 2));
}

#[test]
fn resume_takes_this_workspaces_newest_or_any_session_by_id() {
    let lair = Lair::new();
    let model = Model::new([say("ok"), say("ok"), say("ok"), shell("touch made"), say("ok")]);
    let elsewhere = lair.write(lair.root.join("elsewhere/file"), "").with_file_name("");
    Run::of(&mut lair.on(&model, &["run", "Here."])).exits(0);
    Run::of(lair.on(&model, &["run", "There."]).arg("-C").arg(&elsewhere)).exits(0);
    let there = ids(&lair).remove(0);

    lair.run(&["resume", "--message", "Again."]).exits(0);
    assert_has(&model.request(2).text(), "Here.");
    let run = lair.run(&["resume", &there[..8], "--message", "Again.", "--json"]);
    assert_eq!(run.exits(0).lines()[0], json!({"type": "session_started", "session_id": there}));
    assert!(elsewhere.join("made").exists());
    assert_has(&lair.run(&["resume", &there, "-C", "."]).exits(2).stderr, "elsewhere");
    assert_has(&lair.run(&["resume", "nonsense"]).exits(2).stderr, "nonsense");
}

#[test]
fn a_session_can_change_its_model() {
    let lair = Lair::new();
    let (_, model) = lair.task([shell("echo heron").reasoning("private"), say("ok")], &[]);
    let other = Model::new([say("from the other")]);
    let run = Run::of(lair.with_args(&["resume", "--message", "And you?"]).args(other.flags("ollama")));
    assert_eq!((run.exits(0).stdout.as_str(), model.request_count()), ("from the other\n", 2));
    assert_has(&other.request(0).text(), "heron");
    assert!(!other.request(0).text().contains("private"));
}

#[test]
fn a_session_is_shown_exported_and_deleted() {
    let lair = Lair::new();
    lair.task([shell("echo sum-$((6*7))"), say("It is **42**.")], &[]).0.exits(0);
    let id = ids(&lair).remove(0);

    assert_has(&lair.run(&["sessions", "list"]).exits(0).stdout, "Do the task.");
    assert_has(
        &lair.run(&["sessions", "show", &id]).exits(0).stdout,
        "• Run echo sum-$((6*7))\n    sum-42\nIt is",
    );
    let markdown = lair.run(&["sessions", "export", &id]);
    assert_has(&markdown.exits(0).stdout, "```text\nsum-42\n```\n\nIt is **42**.");

    lair.run(&["sessions", "export", "-o", "out.json"]).exits(0);
    let exported: serde_json::Value = serde_json::from_str(&lair.read("out.json")).unwrap();
    assert_eq!(exported["events"], lair.run(&["sessions", "show", "--json"]).json());
    assert_has(
        &lair.run(&["sessions", "export", "-o", "out.json"]).exits(1).stderr,
        "out.json exists already",
    );

    lair.run(&["sessions", "delete", &id, "nonsense"]).exits(2);
    assert_eq!(ids(&lair).len(), 1);
    lair.run(&["sessions", "delete", &id, &id[..8]]).exits(0);
    assert!(ids(&lair).is_empty());
}

#[test]
fn completions_know_the_subcommands() {
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&Lair::new().run(&["completions", shell]).exits(0).stdout, "resume");
    }
}

#[test]
fn a_resume_never_falls_back_to_the_providers_usual_address() {
    let lair = Lair::new();
    let model = Model::new([say("ok")]);
    let url = format!("{}?key=hunter2", model.base_url("vllm"));
    lair.run(&["run", "Work.", "-m", "vllm/m", "--base-url", &url]).exits(0);
    assert!(!lair.run(&["sessions", "export", "--json"]).stdout.contains("hunter2"));

    // The turn is finished, so even a resume that went wrong would send nothing.
    assert_has(&lair.run(&["resume"]).exits(2).stderr, "--base-url");
    lair.run(&["resume", "--message", "More.", "--base-url", &url]).exits(0);
    assert_eq!(model.request_count(), 2);
}
