//! A session's state is the same from every side, and outlives the process.

use lair_testkit::{Model, call, json, online, say, shell, wait_for};
use rustix::process::Signal;
use serde_json::Value;

use super::support::{Server, Session};
use crate::support::{Run, Running, assert_has};

fn question() -> lair_testkit::Step {
    call("ask_user", json!({"question": "Which?"}))
}

fn text(answer: &str) -> Value {
    json!({"kind": "text", "text": answer})
}

/// Kills the server, and watches the session on the next one from where its log ends.
fn after_a_crash(server: Server, session: &Session) -> (Server, Session) {
    let server = server.restart();
    let last_seq = server.get(&session.path("")).json()["last_seq"].as_u64().unwrap();
    let session = server.watch(&session.id, last_seq);
    (server, session)
}

#[test]
fn an_unread_message_is_shown_to_all_and_read_once_after_a_crash() {
    let server = Server::start("", [say("Half").stall(), say("Noted.")]);
    let mut session = server.session(json!({}));
    session.say("Migrate.").until("text_delta");
    let message = json!({"id": "second", "text": "Keep table t9."});
    session.post("messages", message.clone()).is(202);

    let (server, mut session) = after_a_crash(server, &session);
    session.post("messages", message.clone()).is(202);
    assert_eq!((&session.view()["state"], &session.view()["unread"]), (&json!("idle"), &json!([message])));
    session.post("continue", json!({})).is(202);
    session.finish();
    session.post("messages", message).is(202);

    assert_eq!((&session.view()["state"], &session.view()["unread"]), (&json!("idle"), &json!([])));
    assert_eq!(server.model.request(1).text().matches("Keep table t9.").count(), 1);
}

#[test]
fn a_message_that_is_refused_can_be_sent_again_under_its_id() {
    let server = Server::start("", [say("Heard.")]);
    let mut session = server.session(json!({"model": "anthropic/claude-without-a-key"}));
    let message = json!({"id": "first", "text": "Go."});
    session.post("messages", message.clone()).is(400);
    assert_eq!(session.view()["unread"], json!([]));

    server.request("PATCH", &session.path(""), json!({"model": "vllm/scripted"})).is(200);
    session.post("messages", message).is(202);

    assert_eq!(session.finish(), "Heard.");
}

#[test]
fn a_question_waits_through_a_stop_and_a_crash_with_its_unread_messages() {
    let server = Server::start("", [question(), say("Thanks.")]);
    let mut session = server.session(json!({}));
    let request = session.say("Ask.").until("request_opened");
    session.say("Two coats.");
    server.process.signal(Signal::TERM);
    server.process.finish().exits(0);
    let server = Server::of(server.lair, server.model, &[]);
    assert_eq!(server.get("sessions").json()[0]["state"], "waiting");
    server.watch(&session.id, 0).say("No primer.");

    let (server, mut session) = after_a_crash(server, &session);
    session.answer(&request, text("ultramarine")).is(202);
    session.answer(&request, text("ochre")).refuses(409, "NOT_WAITING");

    assert_eq!(session.finish(), "Thanks.");
    for part in ["ultramarine", "Two coats.", "No primer."] {
        assert_has(&server.model.request(1).text(), part);
    }
}

#[test]
fn a_wait_that_a_crash_left_open_can_be_cancelled() {
    let server = Server::start("", [online("touch ran")]);
    let mut session = server.session(json!({}));
    session.say("Fetch.").until("request_opened");

    let (server, mut session) = after_a_crash(server, &session);
    session.post("cancel", json!({})).is(202);

    assert_eq!(session.until("turn_finished")["reason"], "interrupted");
    assert_eq!(session.view()["state"], "idle");
    assert!(!server.lair.exists("ran"));
}

#[test]
fn a_denial_after_a_restart_holds_although_the_call_would_now_need_no_approval() {
    let server = Server::start("", [online("touch ran"), say("Left it.")]);
    let mut session = server.session(json!({}));
    let request = session.say("Fetch.").until("request_opened");
    server.lair.configure("approve = 'all'");

    let (server, mut session) = after_a_crash(server, &session);
    session.answer(&request, json!({"kind": "deny"})).is(202);

    assert_eq!(session.finish(), "Left it.");
    assert!(!server.lair.exists("ran"));
}

#[test]
fn a_web_chats_reply_is_taken_after_a_crash() {
    let server = Server::start("", []);
    let mut session = server.session(json!({"model": "relay"}));
    session.say("Say done.").until("relay_message");

    let (_server, mut session) = after_a_crash(server, &session);
    assert_eq!(session.view()["state"], "waiting");
    session.post("relay-reply", json!({"text": "[DONE]Said.[/DONE]"})).is(202);

    assert_eq!(session.finish(), "Said.");
}

#[test]
fn a_model_chosen_in_mid_turn_holds_from_the_next_turn_in_any_process() {
    let server = Server::start("", [question(), say("Thanks."), say("Again.")]);
    let mut session = server.session(json!({}));
    let request = session.say("Ask.").until("request_opened");
    server.request("PATCH", &session.path(""), json!({"model": "vllm/next"})).is(200);

    let (server, mut session) = after_a_crash(server, &session);
    session.answer(&request, text("teal")).is(202);
    session.finish();
    drop(server.process);
    Run::of(&mut server.lair.with_args(&["resume", "--message", "More."])).exits(0);

    let models = [1, 2].map(|index| server.model.request(index).json()["model"].clone());
    assert_eq!(models, [server.model.request(0).json()["model"].clone(), json!("next")]);
}

#[test]
fn a_terminals_session_is_announced_as_running_until_its_process_dies() {
    let server = Server::start("", []);
    let mut socket = server.socket("ws").unwrap();
    let model = Model::new([shell("touch begun; sleep 600")]);
    let terminal = Running::start(&mut server.lair.on(&model, &["run", "Work."]));
    wait_for("the command", || server.lair.exists("begun"));

    socket.until(|frame| frame["session"]["title"] == "Work." && frame["session"]["state"] == "running");
    drop(terminal);

    socket.until(|frame| frame["session"]["state"] == "idle");
}
