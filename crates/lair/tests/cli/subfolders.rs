//! Started below a repository's top, lair reads the project's files from the top down.

use lair_testkit::{call, say, shell};
use serde_json::json;

use crate::support::{Lair, assert_has};

const BELOW: [&str; 2] = ["-C", "apps/web"];

fn repository(settings: &str) -> Lair {
    let lair = Lair::new();
    lair.write(".lair/config.toml", settings);
    lair.write("apps/web/keep", "");
    lair.commit_all();
    lair
}

fn write(path: &str) -> lair_testkit::Step {
    call("write_file", json!({"file_path": path, "content": ""}))
}

#[test]
fn rules_from_above_hold_and_their_paths_start_at_their_own_folder() {
    let lair = repository("rules.deny = ['run_command(rm *)', 'write_file(apps/*/gen)', 'write_file(/src)']");
    let (run, _) = lair.task([shell("rm keep"), write("gen/a"), write("src/a"), say("Done.")], &BELOW);
    assert_eq!(run.results().iter().map(|(is_error, _)| *is_error).collect::<Vec<_>>(), [true, true, false]);
    assert!(lair.exists("apps/web/keep"));
}

#[test]
fn a_files_commands_run_in_its_folder_and_a_flags_where_lair_started() {
    let hook = "[[hooks]]\non = 'after_tool'\ncommand = 'ls \"$LAIR_FILE\"'";
    let lair = repository(&format!("verify = 'test -d apps'\n{hook}"));
    let (run, _) = lair.task([say("Done.")], &BELOW);
    assert_has(&(run.stdout + &run.stderr), "../../.lair/config.toml is not trusted");
    lair.run(&["trust"]).exits(0);

    let (run, _) = lair.task([write("new"), say("Done.")], &BELOW);
    assert_has(&run.exits(0).results()[0].1, "said:\napps/web/new");
    assert_eq!(run.events("check_finished")[0]["command"], "cd ../..; test -d apps");
    lair.task([say("Done.")], &[&BELOW[..], &["--verify", "test -e keep"]].concat()).0.exits(0);

    lair.write("apps/web/.lair/config.toml", "verify = 'test -e keep'");
    lair.run(&[&["trust"], &BELOW[..]].concat()).exits(0);
    let (run, _) = lair.task([say("Done.")], &BELOW);
    assert_eq!(run.exits(0).events("check_finished")[0]["command"], "test -e keep");
}

#[test]
fn the_repositorys_mcp_servers_are_found_and_trusted_from_below() {
    let lair = repository("");
    lair.write(".mcp.json", r#"{"mcpServers": {"stock": {"command": "true"}}}"#);
    let listed = |place: &[&str]| lair.run(&[&["mcp", "list", "--json"], place].concat()).json()[0].take();
    assert_eq!([&listed(&BELOW)["source"], &listed(&BELOW)["state"]], ["../../.mcp.json", "untrusted"]);
    lair.run(&[&["trust"], &BELOW[..]].concat()).exits(0);
    assert_eq!([&listed(&BELOW)["state"], &listed(&[])["state"]], ["ready", "ready"]);
    lair.run(&[&["trust", "--revoke"], &BELOW[..]].concat()).exits(0);
    assert_eq!(listed(&BELOW)["state"], "untrusted");
}

#[test]
fn a_files_commands_may_write_in_its_folder_and_are_undone() {
    let lair = repository("verify = 'rm -f notes; mkdir -p dist && ! touch .lair/config.toml'");
    lair.write("notes", "precious");
    lair.run(&["trust"]).exits(0);
    lair.task([write("new"), say("Done.")], &BELOW).0.exits(0);
    assert!(lair.exists("dist"));
    lair.run(&[&["undo"], &BELOW[..]].concat()).exits(0);
    assert_eq!((lair.read("notes").as_str(), lair.exists("dist")), ("precious", false));
}

#[test]
fn what_git_destroys_above_the_workspace_is_undone() {
    let lair = repository("");
    lair.write("notes", "precious");
    let stash =
        call("run_command", json!({"command": "git stash --all && git stash clear", "git_write": true}));
    lair.task([stash, say("Done.")], &[&BELOW[..], &["--approve", "all"]].concat()).0.exits(0);
    assert!(!lair.exists("notes"));
    lair.run(&[&["undo"], &BELOW[..]].concat()).exits(0);
    assert_eq!(lair.read("notes"), "precious");
}
