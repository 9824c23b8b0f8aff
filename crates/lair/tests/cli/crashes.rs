//! Whatever stops lair, the session goes on from its log.

use std::{collections::HashSet, process::Stdio, thread, time::Duration};

use lair_testkit::{
    Model, Request, Step, assert_calls_answered, call, json, say, shell, status, wait_for, with,
};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{LAIR, Lair, Run, Running, assert_has};

fn two_commands() -> Step {
    shell("echo partial-$((6*7)); echo ran >> log; sleep 60")
        .and_call("run_command", json!({"command": "touch second"}))
}

fn start_and_wait_for_log(lair: &Lair, model: &Model) -> Running {
    let running = Running::start(&mut lair.on(model, &["run", "Work.", "--json"]));
    wait_for("the command", || lair.exists("log") && !lair.read("log").is_empty());
    running
}

#[test]
fn an_interrupt_gives_every_call_a_result() {
    for signal in [Signal::INT, Signal::TERM] {
        let (lair, model) = (Lair::new(), Model::new([two_commands(), say("ok")]));
        let running = start_and_wait_for_log(&lair, &model);
        running.signal(signal);
        let run = running.finish();

        assert_eq!((run.exits(130).ending().0.as_str(), lair.exists("second")), ("interrupted", false));
        assert_has(&run.results()[0].1, "partial-42");
        assert_has(&run.results()[1].1, "Not run");
        lair.run(&["resume", "--message", "Go on."]).exits(0);
        assert_calls_answered(&model.request(1));
    }
}

#[test]
fn an_interrupted_reply_stays_out_of_the_history() {
    let (lair, model) = (Lair::new(), Model::new([say("half").stall(), say("whole")]));
    let running = Running::start(&mut lair.on(&model, &["run", "Work."]));
    let first = model.request(0);
    running.signal(Signal::INT);
    running.finish().exits(130);
    assert_eq!(lair.run(&["resume"]).exits(0).stdout, "whole\n");
    assert_eq!(first.body, model.request(1).body);
}

#[test]
fn after_a_kill_the_running_call_is_unknown_and_nothing_runs_again() {
    let (lair, model) = (Lair::new(), Model::new([two_commands(), say("recovered")]));
    drop(start_and_wait_for_log(&lair, &model));

    let run = lair.run(&["resume", "--json"]);
    assert_has(&run.exits(0).results()[0].1, "Outcome unknown");
    assert_has(&run.results()[1].1, "Not run");
    assert_eq!((lair.read("log").as_str(), lair.exists("second")), ("ran\n", false));
    assert_calls_answered(&model.request(1));
    assert!(lair.run(&["resume", "--json"]).exits(0).results().is_empty());
    assert_eq!(model.request_count(), 2);
}

#[test]
fn a_resumed_turn_is_still_verified() {
    let lair = Lair::new();
    let steps = [status(400, "no"), say("Done."), shell("touch fixed"), say("Fixed.")];
    let (run, _model) = lair.task(steps, &["--verify", "test -e fixed"]);
    run.exits(1);
    assert_eq!(lair.run(&["resume"]).exits(0).stdout, "Fixed.\n");
}

#[test]
fn a_file_that_changed_while_lair_was_away_is_not_overwritten() {
    let lair = Lair::new();
    lair.write("a", "first");
    let write = call("write_file", json!({"file_path": "a", "content": "the agent's"}));
    let _model =
        lair.task([call("read_file", json!({"file_path": "a"})), say("ok"), write, say("ok")], &[]).1;
    lair.write("a", "the user's");
    let run = lair.run(&["resume", "--json", "--message", "Rewrite it."]);
    assert_eq!((run.exits(0).results()[0].0, lair.read("a").as_str()), (true, "the user's"));
}

/// Each reply appends lines that no other does, so a line that stands twice is a command that ran twice.
fn append_unique_lines(request: &Request) -> Step {
    if request.text().contains("Finish now.") {
        return say("finished");
    }
    let append = |part: &str| format!("echo {}{part} >> log", request.index);
    shell(append("a"))
        .and_call("list_files", json!({}))
        .and_call("run_command", json!({"command": append("b")}))
}

#[test]
fn a_task_survives_kills_at_random_points() {
    const KILLS: usize = 60;
    let mut random = fastrand::Rng::with_seed(7);
    let (lair, model) = (Lair::new(), Model::new([with(append_unique_lines)]));
    for kill in 0..KILLS {
        let requests = model.request_count();
        let args: &[&str] = if kill == 0 { &["run", "Work."] } else { &["resume"] };
        let running = Running::start(&mut lair.on(&model, args));
        // Most kills fall among the steps, and the rest in start-up and recovery. Some wait for a whole step,
        // so that commands run however slow the machine is.
        if kill == 0 || random.u8(..4) > 0 {
            model.request(requests + usize::from(kill % 3 == 0));
        }
        thread::sleep(Duration::from_micros(random.u64(..60_000)));
        drop(running);
    }
    assert_eq!(lair.run(&["resume", "--message", "Finish now."]).exits(0).stdout, "finished\n");

    let requests = model.requests();
    requests.iter().for_each(assert_calls_answered);
    assert!(requests.windows(2).all(|pair| pair[1].messages().starts_with(pair[0].messages())));
    let log = lair.read("log");
    assert_eq!(log.lines().count(), log.lines().collect::<HashSet<_>>().len(), "{log}");
    let history = requests.last().unwrap().text().into_owned();
    assert_has(&history, "Outcome unknown");
    log.lines().for_each(|line| assert_has(&history, &format!("echo {line} >> log")));
}

#[test]
fn when_the_log_cannot_grow_the_turn_stops_and_loses_nothing() {
    let lair = Lair::new();
    let fill = |request: &Request| match request.text().contains("Finish now.") {
        true => say("finished"),
        false => shell(format!("echo {0} >> log; echo step-{0}; seq 3000", request.index)),
    };
    let model = Model::new([with(fill)]);
    let mut limited = lair.command("bash");
    limited
        .args(["-c", "ulimit -f 400; exec \"$@\"", "-", LAIR, "run", "Work.", "--json"])
        .args(model.flags("vllm"));
    let run = Run::of(&mut limited);
    assert_has(&run.exits(1).ending().1, "disk may be full");

    lair.run(&["resume", "--message", "Finish now."]).exits(0);
    let last = model.requests().pop().unwrap();
    assert_calls_answered(&last);
    assert!(run.results().len() > 1);
    (0..run.results().len()).for_each(|step| assert_has(&last.text(), &format!("step-{step}\\n")));
    lair.read("log").lines().for_each(|step| assert_has(&last.text(), &format!("echo {step} >> log")));
}

#[test]
fn a_signal_ends_lair_although_nobody_reads_its_output() {
    let (lair, model) = (
        Lair::new(),
        Model::new([say("x".repeat(200_000)).and_call("list_files", json!({})), say("").stall()]),
    );
    let mut child = lair.on(&model, &["run", "Work.", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    model.request(1);
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    wait_for("the exit", || child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn an_interrupt_during_the_start_exits_like_any_other() {
    let (lair, model) = (Lair::new(), Model::new([say("ok")]));
    lair.configure("mcp_servers.slow.command = ['sh', '-c', 'touch started; sleep 60']");
    let running = Running::start(&mut lair.on(&model, &["run", "Work."]));
    wait_for("the server", || lair.exists("started"));
    running.signal(Signal::INT);
    running.finish().exits(130);
}
