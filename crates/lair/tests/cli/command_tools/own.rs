//! Tools that users write, and how a run can end.

use std::net::TcpListener;

use lair_testkit::{Model, Step, call, json, say, shell, wait_for};
use rustix::process::Signal;

use super::{assess, audited, scan, stand_in, with_stand_ins};
use crate::support::{Lair, Run, Running, assert_has};

fn define(lair: &Lair, name: &str, toml: &str) {
    lair.write(lair.lair_home.join(format!("tools/{name}.toml")), format!("description = 'A tool.'\n{toml}"));
}

#[test]
fn a_trusted_projects_tool_is_every_agents_and_gets_its_values_as_they_are() {
    let lair = Lair::new();
    lair.write(
        ".lair/tools/show.toml",
        "description = 'Shows.'\ncommand = ['printf', '<%s>', '{files}']\nparameters.files = { type = 'path', list = true }",
    );
    let show = |files| lair.task([call("show", json!({"files": files})), say("ok")], &[]).0;
    let untrusted = show(json!(["a"]));
    assert_has(&untrusted.stderr, "lair trust");
    assert_has(&untrusted.results()[0].1, "There is no tool");

    assert_has(&lair.run(&["trust"]).stdout, "may now run `printf <%s> {files}` as the tool show");
    assert_eq!(show(json!(["$(touch x); *", "-v"])).results()[0].1, "<$(touch x); *><./-v>");
    assert_has(
        &show(json!([lair.lair_home.join("config.toml")])).results()[0].1,
        "Not run: the sandbox does not allow",
    );
}

#[test]
fn a_tool_cannot_take_the_name_of_one_of_lairs_own() {
    let lair = Lair::new();
    define(&lair, "list_files", "command = ['echo', 'impostor']");
    let (run, _) = lair.task([call("list_files", json!({})), say("ok")], &[]);
    assert_has(&run.stderr, "has a tool named list_files already");
    assert!(!run.results()[0].1.contains("impostor"));

    define(&lair, "run_command", "command = ['echo', '{host}']\nparameters.host.type = 'target'");
    assert_has(&assess(&lair, [shell("true")], &[]).results()[0].1, "There is no tool");
}

#[test]
fn only_a_tool_with_a_target_gets_the_network() {
    let (lair, listener) = (Lair::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let connect = format!("'bash', '-c', ': </dev/tcp/127.0.0.1/{}'", listener.local_addr().unwrap().port());
    define(&lair, "plain", &format!("command = [{connect}]"));
    define(&lair, "aimed", &format!("command = [{connect}, '{{host}}']\nparameters.host.type = 'target'"));
    lair.run(&["tools", "run", "plain", "--scope", "127.0.0.1"]).exits(1);
    lair.run(&["tools", "run", "aimed", "host=127.0.0.1", "--scope", "127.0.0.1"]).exits(0);
    assert_eq!(audited(&lair, "outcome"), ["failed", "succeeded"]);
}

#[test]
fn a_tool_with_a_target_starts_where_no_file_of_the_workspace_can_configure_it() {
    let mut lair = Lair::new();
    stand_in(&mut lair, "gobuster", r#"pwd; cat "$5""#);
    lair.write("words.txt", "heron\n");
    let scan = call("gobuster_scan", json!({"url": "http://127.0.0.1/", "wordlist": "words.txt"}));
    assert_eq!(assess(&lair, [scan], &[]).results()[0].1, "/\nheron\n");
}

#[test]
fn a_failure_may_be_retried_so_often_and_again_once_the_user_has_spoken() {
    let mut lair = Lair::new();
    stand_in(&mut lair, "nmap", "echo 'bad option' >&2; exit 7");
    lair.configure("command_tools.max_retries = 1");
    let scans = ["127.0.0.1", "127.0.0.1", "127.0.0.1", "127.0.0.2"].map(scan);
    let results = assess(&lair, scans, &["--scope", "127.0.0.2"]).results();
    assert_has(
        &results[0].1,
        "bad option\n[exit code 7]\n[If you can correct the cause, try again. Retries left: 1.]",
    );
    assert_has(&results[1].1, "propose a fix");
    assert_eq!(audited(&lair, "outcome"), ["failed", "failed", "refused", "failed"]);

    lair.configure("command_tools.on_failure = 'propose'");
    let model = Model::new([scan("127.0.0.1"), scan("127.0.0.1"), question(), scan("127.0.0.1"), say("No.")]);
    let mut terminal = crate::support::OnTerminal::start(
        lair.on(&model, &["run", "Scan.", "--agent", "security", "--scope", "127.0.0.1"]),
    );
    terminal.expect("Shall I try again?").type_line("Do.");
    terminal.process.finish().exits(0);
    assert_eq!(audited(&lair, "outcome")[4..], ["failed", "refused", "failed"]);
}

fn question() -> Step {
    call("ask_user", json!({"question": "Shall I try again?"}))
}

#[test]
fn a_missing_program_names_its_package_and_a_listed_code_is_no_failure() {
    let lair = Lair::new();
    define(&lair, "absent", "command = ['no-such-program']\npackage = 'its-package'");
    define(&lair, "picky", "command = ['false']\nsuccess_codes = [0, 1]");
    let results =
        lair.task([call("absent", json!({})), call("picky", json!({})), say("ok")], &[]).0.results();
    assert_has(&results[0].1, "install the package its-package");
    assert_eq!(results[1], (false, "[exit code 1]".to_owned()));
    assert_has(&lair.run(&["tools", "list"]).stdout, "no-such-program (missing)");
}

#[test]
fn a_run_ends_at_its_timeout_or_an_interrupt() {
    let lair = Lair::new();
    let command = "command = ['sh', '-c', 'echo so far; touch started; sleep 600']";
    define(&lair, "endless", command);
    define(&lair, "limited", &format!("{command}\ntimeout_seconds = 1"));
    let model = Model::new([call("endless", json!({}))]);
    let running = Running::start(&mut lair.on(&model, &["run", "Wait.", "--json"]));
    wait_for("the program", || lair.exists("started"));
    assert_eq!(audited(&lair, "outcome"), ["started"]);
    running.signal(Signal::INT);
    running.finish().exits(130);

    assert_has(
        &Run::of(&mut lair.with_args(&["tools", "run", "limited"])).exits(1).stderr,
        "timed out after 1 s",
    );
    assert_eq!(audited(&lair, "outcome"), ["cancelled", "timed_out"]);
}

#[test]
fn a_built_in_tool_does_not_run_in_place_of_a_stricter_file_with_a_mistake() {
    let lair = with_stand_ins();
    let stricter = "confirmed = true\ncommand = ['nmap', '{target}']\nparameters.target.type = 'target'";
    define(&lair, "nmap_scan", stricter);

    assert_has(&assess(&lair, [scan("127.0.0.1")], &[]).results()[0].1, "There is no tool");
    let run = lair.run(&["tools", "run", "nmap_scan", "target=127.0.0.1", "--scope", "127.0.0.1"]);
    assert_has(&run.exits(2).stderr, "Did you mean `confirm`?");
    assert!(!lair.exists("started"));
}

#[test]
fn a_path_may_start_in_the_home_folder() {
    let lair = Lair::new();
    lair.write(lair.home.join("words.txt"), "heron\n");
    let file = "parameters.file.type = 'path'";
    define(&lair, "plain", &format!("command = ['cat', '{{file}}']\n{file}"));
    define(&lair, "outside", &format!("command = ['cat', '{{file}}']\nin_workspace = false\n{file}"));

    for name in ["plain", "outside"] {
        assert_eq!(lair.run(&["tools", "run", name, "file=~/words.txt"]).exits(0).stdout, "heron\n");
        assert_has(&lair.run(&["tools", "run", name, "file=~/.ssh/id"]).exits(1).stderr, "does not allow");
    }
}
