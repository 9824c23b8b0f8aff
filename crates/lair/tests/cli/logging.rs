//! `LAIR_LOG`

use lair_testkit::{Model, call, json, say};
use rusqlite::Connection;

use crate::{
    chat::screen::{IDLE, Screen},
    server::support::{Server, TOKEN},
    support::{Lair, assert_has},
};

const KEY: &str = "sk-private-0123456789";

fn logging_all() -> Lair {
    let mut lair = Lair::new();
    lair.set_env("LAIR_LOG", "trace");
    lair.configure(&format!("providers.vllm.api_key = '{KEY}'"));
    lair
}

#[test]
fn a_servers_log_has_requests_and_calls_but_no_key_token_or_text() {
    let model = Model::new([call("list_files", json!({})), say("A private answer.")]);
    let server = Server::of(logging_all(), model, &[]);
    server.session(json!({})).say("A private task.").finish();
    server.get(&format!("me?token={TOKEN}")).is(200);

    let log = server.printed();
    for part in ["sent a request", "list_files", "a turn ended", "/api/v1/me"] {
        assert_has(&log, part);
    }
    assert!(!log.contains("private") && !log.contains(TOKEN), "{log}");
}

#[test]
fn a_servers_own_failure_is_logged_unasked_and_a_message_that_cannot_be_stored_is_refused() {
    let server = Server::start("", [say("Half").stall()]);
    let mut session = server.session(json!({}));
    session.say("Talk.").until("text_delta");
    let trap = "CREATE TRIGGER full BEFORE INSERT ON inbox BEGIN SELECT raise(FAIL, 'no room'); END";
    Connection::open(server.lair.lair_home.join("lair.db")).unwrap().execute_batch(trap).unwrap();

    session.post("messages", json!({"text": "More."})).refuses(500, "FAILED");

    assert_eq!(session.view()["unread"], json!([]));
    assert_has(&server.printed(), "no room");
}

#[test]
fn the_chat_logs_to_a_file() {
    let (lair, model) = (logging_all(), Model::new([say("Hello.")]));
    let screen = Screen::start(lair.on(&model, &[]));
    screen.enter("Hi").expect("Hello.").expect(IDLE);
    assert_has(&lair.read(lair.lair_home.join("lair.log")), "a turn ended");
    assert!(!screen.bytes().contains("DEBUG"));
}

#[test]
fn a_bad_filter_is_named() {
    let mut lair = Lair::new();
    lair.set_env("LAIR_LOG", "lair=loud");
    assert_has(&lair.run(&["sessions", "list"]).exits(2).stderr, "LAIR_LOG");
}
