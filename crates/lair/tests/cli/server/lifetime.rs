use std::{io::Write, process::Stdio};

use lair_testkit::{Model, call, json, raw, say, wait_for};
use rustix::process::Signal;

use super::support::{Server, Session, TOKEN};
use crate::support::{Lair, Run, Running, assert_has};

#[test]
fn stopping_ends_running_turns_and_keeps_a_question_open() {
    let steps = [call("ask_user", json!({"question": "Which?"})), say("Half").stall(), say("Thanks.")];
    let server = Server::start("", steps);
    let [mut waiting, mut running] = [(); 2].map(|()| server.session(json!({})));
    let request = waiting.say("Ask.").until("request_opened");
    running.say("Talk.").until("text_delta");

    server.process.signal(Signal::TERM);

    assert_eq!(running.until("turn_finished")["reason"], "interrupted");
    assert_eq!(running.socket.receive(), None);
    server.process.finish().exits(0);

    let server = Server::of(server.lair, server.model, &[]);
    let mut waiting = server.watch(&waiting.id, 0);
    waiting.answer(&request, json!({"kind": "text", "text": "ultramarine"})).is(202);
    assert_eq!(waiting.finish(), "Thanks.");
    assert_has(&server.model.request(2).text(), "ultramarine");
}

/// Its first turn begins only once the file `go` exists, for which an MCP server waits.
fn slow_session(server: &Server) -> Session {
    let command = ["sh", "-c", "touch starting; until [ -e go ]; do sleep 0.05; done"];
    server.request("PUT", "mcp/slow", json!({"command": command})).is(204);
    server.session(json!({}))
}

#[test]
fn a_message_is_taken_though_its_client_leaves_before_the_answer() {
    let server = Server::start("", [say("Heard.")]);
    let mut session = slow_session(&server);
    let (mut stream, body) = (server.connect(), json!({"text": "Go."}).to_string());
    let (path, length) = (session.path("messages"), body.len());
    let head = format!("POST /api/v1/{path}?token={TOKEN} HTTP/1.1\r\nhost: localhost");
    write!(stream, "{head}\r\ncontent-length: {length}\r\n\r\n{body}").unwrap();
    wait_for("the MCP server", || server.lair.exists("starting"));

    drop(stream);
    assert_eq!(session.view()["state"], "running");
    server.lair.write("go", "");

    assert_eq!(session.finish(), "Heard.");
}

#[test]
fn a_cancel_holds_for_a_turn_that_is_still_starting_and_not_for_the_next() {
    let server = Server::start("", [say("Half").stall(), say("Half").stall()]);
    let mut session = slow_session(&server);
    let (client, path) = (session.client.clone(), session.path("messages"));
    let sending = std::thread::spawn(move || client.post(&path, json!({"text": "Go."})).status);
    wait_for("the MCP server", || server.lair.exists("starting"));

    session.post("cancel", json!({})).is(202);
    server.lair.write("go", "");

    assert_eq!(sending.join().unwrap(), 202);
    assert_eq!(session.until("turn_finished")["reason"], "interrupted");
    session.until_state("idle");
    session.say("Again.").until("text_delta");
}

#[test]
fn it_can_stop_with_the_program_that_started_it() {
    let lair = Lair::new();
    let mut command = lair.with_args(&["serve", "--port", "0", "--exit-with-stdin"]);
    Running::start(command.stdin(Stdio::null())).finish().exits(0);
}

#[test]
fn a_session_that_nobody_watches_is_freed_for_the_terminal() {
    let server = Server::start("server.idle_seconds = 1", [say("One."), say("Two.")]);
    let resume = || Run::of(&mut server.lair.on(&server.model, &["resume", "--message", "Second."]));
    let mut session = server.session(json!({}));
    session.say("First.").finish();
    assert_has(&resume().exits(1).stderr, "in use");

    drop(session);

    wait_for("the session to be free", || resume().stdout == "Two.\n");
}

#[test]
fn deleting_a_running_session_ends_its_turn() {
    let server = Server::start("", [say("Half").stall()]);
    let mut session = server.session(json!({"workspace": "kept"}));
    session.say("Talk.").until("text_delta");

    server.request("DELETE", &session.path(""), "").is(204);

    server.get(&session.path("")).refuses(404, "NOT_FOUND");
    assert!(server.lair.exists("kept"));
}

#[test]
fn traces_and_metrics_go_to_a_named_collector_without_text_or_tokens() {
    let collector = Model::new([]).route("/v1/traces", raw("")).route("/v1/metrics", raw(""));
    let steps = [call("list_files", json!({})), say("A private answer.")];
    let server = Server::start(&format!("server.otlp_endpoint = '{}'", collector.url()), steps);
    server.session(json!({})).say("A private task.").finish();
    server.get(&format!("me?token={TOKEN}")).is(200);

    server.process.signal(Signal::INT);
    server.process.finish().exits(0);

    let sent = |path: &str| {
        let requests = collector.other_requests().into_iter().filter(|request| request.path == path);
        requests.map(|request| request.text().into_owned()).collect::<String>()
    };
    let (traces, metrics) = (sent("/v1/traces"), sent("/v1/metrics"));
    ["invoke_agent", "execute_tool", "list_files", "gen_ai.usage.output_tokens"]
        .iter()
        .for_each(|part| assert_has(&traces, part));
    ["lair.turn.duration", "lair.tokens", "/api/v1/sessions/{id}/messages"]
        .iter()
        .for_each(|part| assert_has(&metrics, part));
    assert!([traces, metrics].iter().all(|sent| !sent.contains("private") && !sent.contains(TOKEN)));
}
