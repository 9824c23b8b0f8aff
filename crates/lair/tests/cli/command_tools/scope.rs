//! Scope, confirmation, and what the audit log says of both.

use lair_testkit::{Model, Step, call, json, say};

use super::{assess, audited, scan, with_stand_ins};
use crate::support::{OnTerminal, assert_has};

fn inject(host: &str) -> Step {
    call("sqlmap_test", json!({"url": format!("http://{host}/?id=1")}))
}

#[test]
fn a_run_inside_the_scope_asks_nobody_and_its_record_outlives_the_session() {
    let lair = with_stand_ins();
    let run = assess(&lair, [scan("127.0.0.1")], &["--approve", "none"]);
    assert_eq!(
        run.results(),
        [(false, "ran with --unprivileged -n --max-rate 500 -F 127.0.0.1\n".to_owned())]
    );
    assert!(lair.exists("started"));
    assert_has(run.events("tool_output")[0]["text"].as_str().unwrap(), "ran with");

    let session = run.lines()[0]["session_id"].as_str().unwrap().to_owned();
    lair.run(&["sessions", "delete", &session]).exits(0);
    let entry = &lair.run(&["tools", "audit", "--json", "--session", &session]).json()[0];
    assert_eq!((&entry["owner"], &entry["outcome"]), (&json!("operator"), &json!("succeeded")));
    assert_eq!(
        (&entry["scope"], &entry["call_id"]),
        (&json!(["127.0.0.1"]), &run.events("tool_call")[0]["call_id"])
    );
    assert!(entry["at"].is_string() && entry["ended_at"].is_string());
    assert_has(&lair.run(&["tools", "audit"]).stdout, "-F 127.0.0.1");
}

#[test]
fn nothing_starts_outside_the_scope_whatever_is_approved() {
    let lair = with_stand_ins();
    lair.configure("rules.allow = ['*']");
    let targets = ["127.0.0.2", "127.0.0.0/24", "127.1", "127.0.0.1 127.0.0.2", "-iL", "localhost"];
    let others = [
        inject("127.0.0.1@127.0.0.2"),
        inject("127.0.0.1/,127.0.0.2"),
        call("nmap_scan", json!({"target": "127.0.0.1"})),
    ];
    let flags = ["--approve", "all", "--network", "--sandbox", "off"];
    let results = assess(&lair, targets.map(scan).into_iter().chain(others), &flags).results();
    assert!(results.iter().all(|(is_error, text)| *is_error && text.starts_with("Not run")), "{results:?}");
    assert!(!lair.exists("started"));
    assert_eq!(audited(&lair, "outcome"), ["refused"; 9]);
}

#[test]
fn neither_a_project_nor_an_earlier_run_gives_a_scope() {
    let lair = with_stand_ins();
    lair.write(".lair/config.toml", "scope = ['127.0.0.1']\ncommand_tools.scopes.operator = ['127.0.0.1']");
    lair.run(&["trust"]).exits(0);
    assess(&lair, [], &[]);
    let model = Model::new([scan("127.0.0.1"), say("No.")]);
    let resumed = crate::support::Run::of(&mut lair.on(&model, &["resume", "--message", "Scan.", "--json"]));
    assert_has(&resumed.exits(0).results()[0].1, "no scope is set");
    assert!(!lair.exists("started"));
}

#[test]
fn a_bad_scope_or_a_rule_that_could_guard_nothing_stops_the_run() {
    let lair = with_stand_ins();
    assert_has(&lair.task([], &["--scope", "127.0.0.1/8"]).0.exits(2).stderr, "its first address");
    lair.configure("rules.deny = ['nmap_scan(127.0.0.1)']");
    assert_has(&lair.task([], &[]).0.exits(2).stderr, "as a whole");
}

#[test]
fn a_denial_is_audited() {
    let lair = with_stand_ins();
    lair.configure("rules.deny = ['nmap_scan']");
    assess(&lair, [inject("127.0.0.1"), scan("127.0.0.1")], &[]);
    let details = audited(&lair, "detail");
    assert_has(details[0].as_str().unwrap(), "needs confirmation of sqlmap_test");
    assert_has(details[1].as_str().unwrap(), "the user's rule nmap_scan");
    assert!(!lair.exists("started"));
}

#[test]
fn a_remembered_confirmation_holds_for_its_target_alone() {
    let lair = with_stand_ins();
    let steps = ["127.0.0.9", "127.0.0.1", "127.0.0.1", "127.0.0.2"].map(inject);
    let model = Model::new(steps.into_iter().chain([say("Done.")]));
    let args = ["run", "Test.", "--agent", "security", "--scope", "127.0.0.0/30"];
    let mut terminal = OnTerminal::start(lair.on(&model, &args));
    terminal.expect("confirmation of sqlmap_test on http://127.0.0.1/").type_line("s");
    terminal.expect("confirmation of sqlmap_test on http://127.0.0.2/").type_line("n");
    terminal.process.finish().exits(0);
    assert_eq!(audited(&lair, "outcome"), ["refused", "succeeded", "succeeded", "refused"]);
}

#[test]
fn the_security_agent_has_no_shell_and_the_default_agent_no_scanner() {
    let lair = with_stand_ins();
    let tools = |agent| {
        let (run, model) = lair.task([say("Hello.")], &["--agent", agent, "--scope", "127.0.0.1"]);
        assert_eq!(run.exits(0).stderr, "");
        model.request(0).json()["tools"].to_string()
    };
    let (security, coding) = (tools("security"), tools("coding"));
    for name in ["run_command", "write_file", "delegate", "nmap_scan", "hydra_attack", "generate_report"] {
        let has = |tools: &str| tools.contains(&format!("\"name\":\"{name}\""));
        assert_eq!(has(&coding), ["run_command", "write_file", "delegate"].contains(&name), "{name}");
        assert_ne!(has(&security), has(&coding), "{name}");
    }
}
