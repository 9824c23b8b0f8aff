//! Questions, approvals and rules.

use lair_testkit::{Model, assert_calls_answered, call, json, online, say, shell, unsandboxed, wait_for};
use rustix::process::Signal;

use crate::support::{Lair, Run, Running, assert_has};

#[test]
fn with_nobody_to_ask_a_call_is_denied_unless_all_are_approved() {
    let lair = Lair::new();
    let steps = || [unsandboxed("touch ../made"), call("ask_user", json!({"question": "Which?"})), say("ok")];
    let (run, _) = lair.task(steps(), &[]);
    assert_has(&run.exits(0).results()[0].1, "Denied");
    assert!(run.events("request_opened").is_empty() && !lair.exists("../made"));

    lair.task(steps(), &["--approve", "all"]).0.exits(0);
    assert!(lair.exists("../made"));
}

#[test]
fn a_person_approves_denies_with_a_reason_and_answers() {
    let lair = Lair::new();
    let ask = call("ask_user", json!({"question": "Which colour?"}));
    let model = Model::new([unsandboxed("touch ../one"), unsandboxed("touch ../two"), ask, say("ok")]);
    let mut terminal = lair.attend(&model, &["run", "Work."]);
    terminal.expect("touch ../one").expect("outside the sandbox").expect("Allow?").type_line("what?");
    terminal.expect("Allow?").type_line("y");
    terminal.expect("touch ../two").expect("Allow?").type_line("no, one is enough");
    terminal.expect("Which colour?").type_line("teal");

    let run = terminal.process.finish();
    assert_eq!((lair.exists("../one"), lair.exists("../two")), (true, false));
    assert_has(&run.exits(0).results()[1].1, "one is enough");
    assert_has(&run.results()[2].1, "teal");
    let ids = |kind| run.events(kind).iter().map(|event| event["request_id"].clone()).collect::<Vec<_>>();
    assert_eq!((ids("request_opened").len(), ids("request_opened")), (3, ids("request_answered")));
}

#[test]
fn an_approval_holds_for_the_session_or_for_the_workspace() {
    for (answer, holds_in_a_new_session) in [("s", false), ("a", true)] {
        let lair = Lair::new();
        let model = Model::new([online("echo 1"), online("echo 2"), say("ok"), online("echo 3"), say("ok")]);
        let mut terminal = lair.attend(&model, &["run", "Work."]);
        terminal.expect("Allow?").type_line(answer);
        assert_eq!(terminal.process.finish().exits(0).events("request_opened").len(), 1);
        assert!(!lair.run(&["resume", "--json", "--message", "More."]).results()[0].0);

        let (run, _) = lair.task([online("echo 4"), unsandboxed("echo 5"), say("ok")], &[]);
        assert_eq!((run.results()[0].0, run.results()[1].0), (!holds_in_a_new_session, true));
    }
}

#[test]
fn an_open_request_survives_a_kill() {
    let lair = Lair::new();
    let calls = unsandboxed("echo ran >> ../log").and_call("ask_user", json!({"question": "Which colour?"}));
    let model = Model::new([calls, say("ok")]);
    lair.attend(&model, &["run", "Work."]).expect("Allow?");
    lair.attend(&model, &["resume"])
        .expect("echo ran")
        .expect("Allow?")
        .type_line("y")
        .expect("Which colour?");
    let mut terminal = lair.attend(&model, &["resume"]);
    terminal.expect("Which colour?").type_line("teal");

    terminal.process.finish().exits(0);
    assert_eq!((lair.read("../log").as_str(), model.request_count()), ("ran\n", 2));
    assert_calls_answered(&model.request(1));
    assert_has(&model.request(1).text(), "teal");
}

#[test]
fn a_request_that_was_never_answered_does_not_make_a_later_command_run_twice() {
    let lair = Lair::new();
    let slow = shell("echo ran >> log; test -e second || { touch second; sleep 60; }");
    let model = Model::new([online("true"), slow, say("ok")]);
    lair.attend(&model, &["run", "Work."]).expect("Allow?");
    lair.configure(r#"rules.deny = ["network"]"#);
    let running = Running::start(&mut lair.with_args(&["resume"]));
    wait_for("the command", || lair.exists("second"));
    drop(running);

    assert_has(&lair.run(&["resume", "--json"]).exits(0).results()[0].1, "Outcome unknown");
    assert_eq!(lair.read("log"), "ran\n");
}

#[test]
fn an_interrupt_closes_an_open_request() {
    let (lair, model) = (Lair::new(), Model::new([unsandboxed("touch made"), say("ok")]));
    let mut terminal = lair.attend(&model, &["run", "Work."]);
    terminal.expect("Allow?").process.signal(Signal::INT);
    let run = terminal.process.finish();
    assert_eq!((run.exits(130).events("request_answered").len(), run.results().len()), (1, 1));
    lair.run(&["resume", "--approve", "all"]).exits(0);
    assert!(!lair.exists("made"));
}

#[test]
fn rules_allow_ask_and_deny() {
    let lair = Lair::new();
    lair.configure(
        r#"rules = { allow = ["network(echo *)"], ask = ["run_command(rm *)"], deny = ["write_file(*.lock)"] }"#,
    );
    std::os::unix::fs::symlink(lair.write("Cargo.lock", "kept"), lair.path("link")).unwrap();
    let write = call("write_file", json!({"file_path": "link", "content": ""}));
    let steps = [
        online("echo a | echo b"),
        online("echo a; true"),
        shell("true && rm link"),
        write.clone(),
        say("ok"),
    ];
    let failures: Vec<_> =
        lair.task(steps, &[]).0.exits(0).results().into_iter().map(|result| result.0).collect();
    assert_eq!(failures, [false, true, true, true]);

    assert_has(&lair.task([write, say("ok")], &["--approve", "all"]).0.results()[0].1, "write_file(*.lock)");
    assert_eq!(lair.read("link"), "kept");
}

#[test]
fn leaving_the_sandbox_is_remembered_only_for_the_commands_prefix() {
    for answer in ["s", "a"] {
        let lair = Lair::new();
        lair.commit_all();
        let commit = |message: &str| unsandboxed(&format!("git commit -q --allow-empty -m {message}"));
        let model = Model::new([commit("one"), commit("two"), unsandboxed("git tag three"), say("ok")]);
        let mut terminal = lair.attend(&model, &["run", "Work."]);
        terminal.expect("commands that begin with `git commit` to run outside");
        terminal.expect("Allow?").type_line(answer);
        terminal.expect("begin with `git tag`").expect("Allow?").type_line("n");
        assert_eq!(terminal.process.finish().exits(0).events("request_opened").len(), 2);
        assert_eq!(
            (lair.git(&["log", "-2", "--format=%s"]), lair.git(&["tag"])),
            ("two\none".into(), "".into())
        );

        let (run, _) = lair.task([commit("four"), commit("five; touch ../made"), say("ok")], &[]);
        assert_eq!((run.results()[0].0, run.results()[1].0), (answer == "s", true));
    }
}

#[test]
fn a_file_tool_asks_before_it_reads_the_users_other_files() {
    let lair = Lair::new();
    let diary = lair.write(lair.home.join("notes/diary.txt"), "DEAR DIARY");
    lair.write(
        lair.home.join(".claude/skills/greet/SKILL.md"),
        "---\nname: greet\ndescription: Greets.\n---\nWAVE",
    );
    std::os::unix::fs::symlink(&diary, lair.path("link")).unwrap();
    let read = |path: &str| call("read_file", json!({"file_path": path}));
    let list = || call("list_files", json!({"directory": "~/notes"}));
    let search = call("search_code", json!({"query": "dear", "cwd": ".."}));
    let steps =
        [read("~/notes/diary.txt"), read("link"), list(), search, read("~/.claude/skills/greet/SKILL.md")];
    let (run, model) = lair.task(steps.into_iter().chain([read("/etc/passwd"), say("ok")]), &[]);
    let denied: Vec<_> = run.results().iter().map(|result| result.1.starts_with("Denied")).collect();
    assert_eq!(denied, [true, true, true, true, false, false]);
    assert!(!model.request(6).text().contains("DEAR DIARY") && model.request(6).text().contains("WAVE"));

    let model = Model::new([list(), read("link"), say("ok")]);
    let mut terminal = lair.attend(&model, &["run", "Work."]);
    terminal.expect("notes and anything below it").expect("Allow?").type_line("s");
    assert_has(&terminal.process.finish().results()[1].1, "DEAR DIARY");

    let unconfined = lair.task([read("link"), say("ok")], &["--sandbox", "off"]).0;
    assert_has(&unconfined.results()[0].1, "DEAR DIARY");
    lair.configure(&format!("rules.allow = ['read_file({}/)']", diary.parent().unwrap().display()));
    assert_has(&lair.task([read("link"), say("ok")], &[]).0.results()[0].1, "DEAR DIARY");
}

#[test]
fn a_call_that_runs_outside_the_sandbox_is_marked() {
    let (lair, model) = (Lair::new(), Model::new([shell("true in"), unsandboxed("true out"), say("ok")]));
    let run = Run::of(&mut lair.on(&model, &["run", "Work.", "--approve", "all"]));
    let is_marked =
        |command| run.stderr.lines().find(|line| line.contains(command)).unwrap().contains("unsandboxed");
    assert_eq!((is_marked("true in"), is_marked("true out")), (false, true));
}
