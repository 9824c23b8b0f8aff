//! No caller takes the server from the others.

use lair_testkit::{json, say};
use serde_json::Value;

use super::support::{GUEST, Server};

const OTHER: &str = "server.tokens.other.token = 'other'\n";

#[test]
fn neither_a_token_nor_idle_connections_shut_anyone_out() {
    let server = Server::start(&format!("{GUEST}{OTHER}server.max_connections = 16"), []);
    let mut sockets: Vec<_> = (0..20).flat_map(|_| server.bearing("guest").socket("ws")).collect();
    assert_eq!(sockets.len(), 8);
    let _idle: Vec<_> = (0..40).map(|_| server.connect()).collect();
    let _unsigned: Vec<_> = (0..20).map(|_| server.anonymous().socket("/ws/exec").unwrap()).collect();

    server.anonymous().get("/health").is(200);
    for client in [server.bearing("other"), server.clone()] {
        client.get("me").is(200);
    }
    sockets[0].send("{}");
    assert_eq!(sockets[0].receive().unwrap()["code"], "VALIDATION_ERROR");
}

#[test]
fn each_token_gets_fewer_turns_than_the_last_and_the_operator_a_reserve() {
    let server = Server::start(&format!("{GUEST}{OTHER}server.max_turns = 8"), [say("Busy").stall()]);
    let started = ["guest", "other", super::support::TOKEN].map(|token| {
        let start = |_: &usize| {
            server.bearing(token).session(json!({})).post("messages", json!({"text": "Go"})).status == 202
        };
        (0..8).take_while(start).count()
    });
    assert_eq!(started, [4, 2, 2]);
}

#[test]
fn json_with_very_many_values_is_refused_but_not_a_chats_long_history() {
    let server = Server::start("", [say("Yes.")]);
    let many = vec![json!({"a": "\",["}); 30_000];
    let mut socket = server.socket("ws").unwrap();
    socket.send(json!({"type": "watch", "items": many}));
    assert_eq!(socket.receive().unwrap()["code"], "TOO_LARGE");
    server.session(json!({})).say(&"\",[{".repeat(30_000)).finish();

    let last = json!({"role": "user", "parts": [{"type": "text", "text": "Hello"}]});
    server.post("/api/chat", json!({"id": "a", "messages": ([&many[..], &[last]].concat())})).is(200);
    let heavy = json!({"role": "user", "metadata": many});
    server.post("/api/chat", json!({"id": "a", "messages": [heavy]})).refuses(413, "TOO_LARGE");
}

#[test]
fn sessions_come_in_pages_and_can_be_archived() {
    let server = Server::start("", [say("Yes.")]);
    let mut sessions = ["Ärger", "b", "c"].map(|title| server.session(json!({"title": title})));
    sessions[0].say("Hello").finish();
    let titles = |query: &str| -> Value {
        server
            .get(&format!("sessions?{query}"))
            .json()
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["title"].clone())
            .collect()
    };
    assert_eq!([titles(""), titles("limit=1&offset=1")], [json!(["Ärger", "c", "b"]), json!(["c"])]);
    assert!(server.get("sessions?limit=1").head.contains("x-total-count: 3"));
    assert_eq!(server.get("/chats?search=%C3%A4RG").json()["result"]["meta"]["total"], 1);

    assert_eq!(
        server.request("PATCH", &sessions[1].path(""), json!({"is_archived": true})).json()["is_archived"],
        true
    );
    assert_eq!([titles("archived=true"), titles("archived=false")], [json!(["b"]), json!(["Ärger", "c"])]);
}

#[test]
fn a_write_lock_that_another_process_holds_does_not_stop_the_server() {
    let server = Server::start("", []);
    let database = rusqlite::Connection::open(server.lair.lair_home.join("lair.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    std::thread::scope(|scope| {
        let writers: Vec<_> =
            (0..32).map(|_| scope.spawn(|| server.post("sessions", json!({})).status)).collect();
        // With every thread of the server waiting for the lock, one of these would wait until a writer has failed.
        for _ in 0..100 {
            server.anonymous().get("/health").is(200);
        }
        database.execute_batch("COMMIT").unwrap();
        assert!(writers.into_iter().all(|writer| writer.join().unwrap() == 201));
    });
}
