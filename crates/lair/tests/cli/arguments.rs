//! No argument of a call is dropped in silence.

use lair_testkit::{call, json, say};

use crate::support::{Lair, assert_has};

#[test]
fn a_command_starts_in_its_folder_however_the_argument_is_spelt() {
    let lair = Lair::new();
    let spellings = ["directory", "cwd", "workdir", "working_directory"];
    lair.write("web/kept", "");
    let steps =
        spellings.map(|name| call("run_command", json!({"command": format!("touch {name}"), name: "web"})));
    let missing = call("run_command", json!({"command": "touch lost", "cwd": "nowhere"}));
    let (run, _) = lair.task(steps.into_iter().chain([missing, say("ok")]), &[]);

    assert!(spellings.iter().all(|name| lair.exists(format!("web/{name}")) && !lair.exists(name)));
    assert_has(&run.results()[4].1, "nowhere");
    assert!(!lair.exists("lost"));
}

#[test]
fn a_rule_sees_the_folder_under_any_spelling() {
    let lair = Lair::new();
    lair.configure("rules.deny = ['list_files(private/)']");
    lair.write("private/name", "");
    let (run, _) = lair.task([call("list_files", json!({"dir": "private"})), say("ok")], &[]);
    assert_has(&run.results()[0].1, "Denied by the user's rule");
}

#[test]
fn every_tool_refuses_an_unknown_argument_by_name() {
    let lair = Lair::new();
    let (_, model) = lair.task([say("ok")], &[]);
    let request = model.request(0);
    let steps = request.tool_names().into_iter().map(|name| call(name, json!({"dry_run": true})));
    let both = call("run_command", json!({"command": "touch made", "directory": ".", "cwd": "web"}));
    let (run, _) = lair.task([both].into_iter().chain(steps).chain([say("ok")]), &[]);

    let results = run.results();
    assert_eq!(results.len(), request.tool_names().len() + 1);
    assert_has(&results[0].1, "no argument `cwd` (it takes command, directory,");
    results[1..].iter().for_each(|result| assert_has(&result.1, "no argument `dry_run`"));
    assert!(!lair.exists("made"));
}
