use std::io::BufRead;

use lair_testkit::{call, json, say, shell};
use serde_json::Value;

use super::support::{GUEST, Server};
use crate::support::{Run, assert_has};

fn stored(events: &[Value]) -> Value {
    events.iter().filter(|event| event.get("seq").is_some()).cloned().collect()
}

#[test]
fn a_turn_outlives_its_client_and_later_ones_get_the_reply_so_far() {
    let server = Server::start("", [say("So far").stall()]);
    let id = {
        let mut first = server.session(json!({}));
        first.say("Talk.");
        while first.until("text_delta")["text"].as_str().is_some_and(|text| !text.ends_with('r')) {}
        first.id
    };

    let mut later = [server.watch(&id, 0), server.watch(&id, 0)];
    for session in &mut later {
        assert_eq!(session.until("text_delta")["text"], "So far");
    }
    later[0].post("cancel", json!({})).is(202);

    for session in &mut later {
        session.until("turn_finished");
        assert_eq!(stored(&session.seen), server.get(&session.path("log")).json());
    }
}

#[test]
fn a_transcript_that_is_opened_in_mid_command_misses_none_of_its_output() {
    let counting = shell("while echo $((line += 1)); do sleep 0.001; done");
    let server = Server::start("sandbox.mode = 'off'", [counting]);
    let mut session = server.session(json!({}));
    session.say("Count.").until("tool_output");

    let mut sockets: Vec<_> = (0..40).map(|_| server.socket("ws").unwrap()).collect();
    for socket in &mut sockets {
        socket.send(json!({"type": "watch_transcript", "session_id": session.id}));
    }

    for mut socket in sockets {
        let whole = socket.until(|frame| frame["type"] == "transcript");
        let so_far = &whole["transcript"]["items"].as_array().unwrap().last().unwrap()["output"];
        let more = &socket.until(|frame| frame["update"]["type"] == "output")["update"]["text"];
        let last: u32 = so_far.as_str().unwrap().lines().last().unwrap().parse().unwrap();
        assert_eq!(more.as_str().unwrap().lines().next(), Some(&*(last + 1).to_string()));
    }
    session.post("cancel", json!({})).is(202);
    session.until("turn_finished");
}

#[test]
fn events_are_replayed_from_a_number_over_http() {
    let server = Server::start("", [say("One."), say("Two.")]);
    let mut session = server.session(json!({}));
    let first_end = session.say("First.").until("turn_finished")["seq"].clone();
    assert_eq!(
        server.get(&session.path("log?after=1&limit=2")).json(),
        json!(stored(&session.seen).as_array().unwrap()[1..3])
    );

    let (head, stream) =
        server.with("last-event-id", &first_end.to_string()).open("GET", &session.path("events?after=0"), "");
    assert_has(&head.head, "text/event-stream");
    session.say("Second.");

    let data = stream
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line.unwrap().strip_prefix("data: ")?).ok());
    let events: Vec<_> = data.take_while(|event| event["type"] != "turn_finished").collect();
    assert_eq!(events[0], json!({"type": "session_started", "session_id": session.id}));
    assert_eq!(stored(&events)[0]["seq"], first_end.as_u64().unwrap() + 1);
    assert!(events.iter().any(|event| event["type"] == "text_delta"));
}

#[test]
fn a_socket_hears_of_its_callers_sessions_only() {
    let server = Server::start(GUEST, [say("Hi.")]);
    let mut socket = server.socket("ws").unwrap();
    server.bearing("guest").session(json!({"title": "Theirs"}));
    let mut own = server.session(json!({}));
    assert_eq!(socket.receive().unwrap()["session"]["id"], own.id);

    own.say("Hello there.").finish();
    socket.until(|frame| frame["session"]["title"] == "Hello there." && frame["session"]["state"] == "idle");

    server.request("DELETE", &own.path(""), "").is(204);
    assert_eq!(socket.until(|frame| frame["type"] == "session_deleted")["session_id"], own.id);
    assert_eq!(own.socket.until(|frame| frame["type"] == "error")["code"], "NOT_FOUND");
}

#[test]
fn a_bad_frame_gets_an_error_and_the_socket_stays_usable() {
    let server = Server::start("server.max_message_bytes = 2000", [say("Fine.")]);
    let mut session = server.session(json!({}));
    let unknown = json!({"type": "watch", "session_id": "00000000-0000-4000-8000-000000000000"}).to_string();
    for (frame, code) in [
        ("{", "VALIDATION_ERROR"),
        ("[]", "VALIDATION_ERROR"),
        (r#"{"type": "dance"}"#, "VALIDATION_ERROR"),
        (&"[".repeat(1500), "VALIDATION_ERROR"),
        (&"x".repeat(2001), "TOO_LARGE"),
        (&unknown, "NOT_FOUND"),
    ] {
        session.socket.send(frame);
        assert_eq!(session.socket.receive().unwrap()["code"], code);
    }
    assert_eq!(session.say("Go.").finish(), "Fine.");
}

#[test]
fn a_reader_that_stalls_holds_up_nobody_and_loses_no_stored_event() {
    let flood = || shell("yes 0123456789 | head -c 3000000");
    let steps = (0..8)
        .map(|round| flood().and_call("display_text", json!({"text": format!("{round}").repeat(400_000)})));
    let server =
        Server::start("sandbox.mode = 'off'\ncontext_window = 100000000", steps.chain([say("Done.")]));
    let mut stalled = server.session(json!({}));

    server.watch(&stalled.id, 0).say("Flood.").finish();

    stalled.finish();
    assert!(stored(&stalled.seen) == server.get(&stalled.path("log")).json());
}

#[test]
fn a_terminals_session_is_watched_without_being_taken() {
    let server = Server::start("", [say("One."), say("Two.")]);
    let terminal = |args: &[&str]| Run::of(&mut server.lair.on(&server.model, args)).exits(0).stdout.clone();
    terminal(&["run", "First."]);
    let mut session = server.watch(server.get("sessions").json()[0]["id"].as_str().unwrap(), 0);
    assert_eq!(session.finish(), "One.");
    server.get(&session.path("diff")).is(200);

    terminal(&["resume", "--message", "Second."]);

    assert_eq!(session.finish(), "Two.");
}

#[test]
fn a_subagents_session_is_its_parents_owners_to_read() {
    let delegate = call("delegate", json!({"agent": "rust", "task": "Look."}));
    let server = Server::start(GUEST, [delegate, say("Seen."), say("Done.")]);
    let mut parent = server.bearing("guest").session(json!({}));
    let id = parent.say("Go.").until("subagent_started")["session_id"].clone();

    let mut child = parent.client.watch(id.as_str().unwrap(), 0);

    assert_eq!(child.finish(), "Seen.");
    assert_has(
        &child.post("messages", json!({"text": "More."})).refuses(400, "VALIDATION_ERROR"),
        "only be read",
    );
}
