//! Subagents.

use lair_testkit::{
    Model, Request, Step, assert_calls_answered, call, json, say, shell, unsandboxed, wait_for, with,
};
use rustix::process::Signal;

use crate::support::{Lair, Run, Running, assert_has};

const TASK: &str = "Do the task.";

fn delegating(tasks: &[&str]) -> Step {
    tasks.iter().fold(say(""), |reply, task| reply.and_call("delegate", json!({"task": task})))
}

/// The parent hands out `tasks`. Each subagent takes the step for its own, and then reports.
fn team(tasks: &'static [&str], step: impl Fn(&str) -> Step + Send + Sync + 'static) -> Step {
    with(move |request| match (task_of(request), request.messages().len()) {
        (TASK, 2) => delegating(tasks),
        (task, 2) => step(task),
        (task, _) => say(format!("Finished: {task}")),
    })
}

fn task_of(request: &Request) -> &str {
    request.messages()[1]["content"].as_str().unwrap()
}

#[test]
fn subagents_work_at_once_with_fresh_contexts_and_one_undo_takes_all_back() {
    let lair = Lair::new();
    // Neither ends before the other has begun.
    let meet = |task: &str| shell(format!("touch {task}; until [ -e a -a -e b ]; do sleep 0.01; done"));
    let (run, model) = lair.task([team(&["a", "b"], meet)], &["--verify", "echo >> checks"]);
    assert_eq!(run.exits(0).results(), [(false, "Finished: a".into()), (false, "Finished: b".into())]);
    assert_eq!(lair.read("checks"), "\n");
    assert_has(&run.events("tool_output")[0].to_string(), "coding: Run touch");
    assert!(!model.request(1).text().contains(TASK));
    model.requests().iter().for_each(assert_calls_answered);
    assert_eq!(run.events("turn_finished")[0]["usage"]["output_tokens"], 60);

    let sessions = lair.run(&["sessions", "list", "--json"]).json();
    let child = run.events("subagent_started")[0]["session_id"].as_str().unwrap().to_owned();
    assert_eq!(sessions.as_array().unwrap().len(), 1);
    assert_has(&lair.run(&["sessions", "show", &child]).exits(0).stdout, "touch");
    lair.run(&["undo"]).exits(0);
    assert!(!lair.exists("a") && !lair.exists("b"));
    lair.run(&["sessions", "delete", sessions[0]["id"].as_str().unwrap()]).exits(0);
    lair.run(&["sessions", "show", &child]).exits(2);
}

#[test]
fn edits_of_one_file_by_several_subagents_all_land() {
    let lair = Lair::new();
    let padding = "-\n".repeat(50_000);
    lair.write("shared", format!("a b c d e f g h i j\n{padding}"));
    let edit = |task: &str| {
        call("edit_file", json!({"file_path": "shared", "old_text": task, "new_text": task.to_uppercase()}))
    };
    lair.task([team(&["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"], edit)], &[]).0.exits(0);
    assert_eq!(lair.read("shared").lines().next(), Some("A B C D E F G H I J"));
}

#[test]
fn a_subagent_has_no_tool_that_its_parent_lacks() {
    let lair = Lair::new();
    lair.write(".claude/agents/lead.md", "---\ntools: Task, Bash(ls:*)\n---\nLead.");
    let (run, model) = lair.task([team(&["a"], |_| shell("touch made"))], &["--agent", "lead"]);
    run.exits(0);
    assert_eq!((model.request(1).tool_names(), lair.exists("made")), (model.request(0).tool_names(), false));
}

#[test]
fn an_unknown_agent_or_an_empty_task_is_an_error_for_the_model() {
    let bad =
        call("delegate", json!({"agent": "rsut", "task": "x"})).and_call("delegate", json!({"task": " "}));
    let (run, model) = Lair::new().task([bad, say("ok")], &[]);
    assert_has(&run.exits(0).results()[0].1, "Did you mean `rust`?");
    assert_eq!((run.results()[1].0, model.request_count()), (true, 2));
}

#[test]
fn delegation_is_two_levels_deep() {
    let deeper = with(|request| match request.messages().len() {
        2 => delegating(&["Go deeper."]),
        _ => say("ok"),
    });
    let (run, model) = Lair::new().task([deeper], &[]);
    run.exits(0);
    let offered =
        model.requests().iter().map(|request| request.tool_names().contains(&"delegate")).collect::<Vec<_>>();
    assert_eq!(offered, [true, true, false, false, true, true]);
}

#[test]
fn steps_and_cost_are_shared_with_the_parent() {
    let lair = Lair::new();
    lair.configure("[models.m]\ninput_price = 1\noutput_price = 0");
    let busy = || with(|request| shell(format!("echo {}", request.index)).usage(1_000, 0));
    let start = |tasks| delegating(tasks).usage(1_000, 0);
    let (run, model) = lair.task([start(&["a", "b"]), busy()], &["--max-steps", "6"]);
    assert_eq!((run.exits(3).ending().0.as_str(), model.request_count()), ("max_steps", 6));
    let (run, model) = lair.task([start(&["a"]), busy()], &["--max-cost", "0.0035"]);
    assert_eq!((run.exits(3).ending().0.as_str(), model.request_count()), ("max_cost", 4));
}

fn outside(task: &str) -> Step {
    unsandboxed(&format!("touch ../{task}"))
}

#[test]
fn the_user_approves_the_subagents_real_call_once_for_the_session() {
    let (lair, model) = (Lair::new(), Model::new([team(&["a", "b"], outside)]));
    let mut terminal = lair.attend(&model, &["run", TASK]);
    terminal.expect("│ touch ../").expect("Allow?").type_line("s");
    let opened = terminal.process.finish().exits(0).events("request_opened");
    assert_eq!((opened.len(), opened[0]["subagent_call"]["name"].as_str()), (1, Some("run_command")));
    assert!(lair.exists("../a") && lair.exists("../b"));
}

#[test]
fn a_subagents_question_reaches_the_user() {
    let ask = |_: &str| call("ask_user", json!({"question": "Which colour?"}));
    let (lair, model) = (Lair::new(), Model::new([team(&["a"], ask)]));
    let mut terminal = lair.attend(&model, &["run", TASK]);
    terminal.expect("Which colour?").type_line("teal");
    terminal.process.finish().exits(0);
    assert_has(&model.request(2).text(), "teal");
}

#[test]
fn a_kill_during_a_subagents_approval_does_not_start_it_again() {
    let (lair, model) = (Lair::new(), Model::new([team(&["a"], outside)]));
    lair.attend(&model, &["run", TASK]).expect("Allow?");
    let run = lair.run(&["resume", "--json", "--approve", "all"]);
    assert_has(&run.exits(0).results()[0].1, "Outcome unknown");
    assert_eq!((lair.exists("../a"), model.request_count()), (false, 3));
}

fn start_two_sleepers(lair: &Lair) -> (Running, Model) {
    let model = Model::new([team(&["a", "b"], |task| shell(format!("touch {task}; sleep 60")))]);
    let running = Running::start(&mut lair.on(&model, &["run", TASK, "--json"]));
    wait_for("both subagents", || lair.exists("a") && lair.exists("b"));
    (running, model)
}

#[test]
fn after_a_kill_the_outcome_of_each_subagent_is_unknown() {
    let lair = Lair::new();
    let (_, _model) = start_two_sleepers(&lair);
    let results = lair.run(&["resume", "--json"]).exits(0).results();
    assert_eq!(results.iter().filter(|(_, text)| text.contains("Outcome unknown")).count(), 2);
}

#[test]
fn an_interrupt_stops_every_subagent_and_closes_its_log() {
    let lair = Lair::new();
    let (running, _model) = start_two_sleepers(&lair);
    running.signal(Signal::INT);
    let run: Run = running.finish();
    assert_eq!(run.exits(130).results().iter().filter(|(_, text)| text.contains("Interrupted")).count(), 2);
    for started in run.events("subagent_started") {
        let log = lair.run(&["sessions", "show", "--json", started["session_id"].as_str().unwrap()]).json();
        assert_eq!(log.as_array().unwrap().last().unwrap()["reason"], "interrupted");
    }
}
