use lair_testkit::{call, json, say, wait_for};

use super::support::{GUEST, Server};
use crate::support::assert_has;

#[test]
fn a_large_body_is_refused() {
    let server = Server::start("server.max_message_bytes = 100000", []);
    let session = server.session(json!({}));
    for bytes in [100_000, 3_000_000] {
        assert_has(
            &session.post("messages", json!({"text": "x".repeat(bytes)})).refuses(413, "TOO_LARGE"),
            "100000",
        );
    }
}

#[test]
fn turns_over_the_limit_are_refused_and_one_that_waits_does_not_count() {
    let steps = [call("ask_user", json!({"question": "Which?"})), say("Busy").stall(), say("Late.")];
    let server = Server::start("server.max_turns = 1", steps);
    let [mut waiting, mut running, mut late] = [(); 3].map(|()| server.session(json!({})));
    waiting.say("Ask.").until_state("waiting");
    running.say("Talk.").until("text_delta");

    late.post("messages", json!({"text": "Me too."})).refuses(503, "TOO_MANY_TURNS");
    assert_eq!(late.view()["last_seq"], 0);

    running.post("cancel", json!({})).is(202);
    running.until_state("idle");
    assert_eq!(late.say("Me too.").finish(), "Late.");
}

#[test]
fn messages_that_wait_for_a_turn_are_bounded() {
    let steps = [call("ask_user", json!({"question": "Which?"})), say("Busy").stall()];
    let server = Server::start("server.max_message_bytes = 10000", steps);
    let (mut session, long) = (server.session(json!({})), "x".repeat(6000));
    let request = session.say("Ask.").until("request_opened");
    session.say(&long).say(&long);

    assert_has(&session.post("messages", json!({"text": "More."})).refuses(409, "BUSY"), "later");

    session.answer(&request, json!({"kind": "deny"})).is(202);
    session.until("text_delta");
    session.say("More.");
}

#[test]
fn connections_over_the_limit_are_refused_and_sockets_count() {
    let server = Server::start("server.max_connections = 2", []);
    let sockets = [server.socket("ws").unwrap(), server.socket("ws").unwrap()];

    server.get("/health").refuses(503, "TOO_MANY_CONNECTIONS");

    drop(sockets);
    wait_for("a free connection", || server.get("/health").status == 200);
}

#[test]
fn each_caller_has_a_request_rate_of_their_own() {
    let server =
        Server::start(&format!("{GUEST}server.requests_per_second = 1\nserver.request_burst = 3"), []);
    let mut socket = server.bearing("guest").socket("ws").unwrap();
    wait_for("a refused frame", || {
        socket.send("{}");
        socket.receive().unwrap()["code"] == "RATE_LIMITED"
    });
    for client in [server.bearing("guest"), server.bearing("wrong")] {
        wait_for("a refused request", || client.get("me").head.contains("429 too many requests"));
    }
    server.get("me").is(200);
}
