//! What each front end shows for one stored log that has every kind of item, and ends on an open approval.

use std::os::unix::ffi::OsStrExt;

use insta::assert_snapshot;
use lair_testkit::{Model, json};
use rusqlite::{Connection, params};
use serde_json::Value;

use crate::{acp::Editor, chat::screen::Screen, server::support::Server, support::Lair};

const ID: &str = "11111111-1111-4111-8111-111111111111";

fn with_rich_log() -> Lair {
    let mut lair = Lair::new();
    lair.set_env("TZ", "UTC");
    lair.run(&["sessions", "list"]).exits(0);
    let database = Connection::open(lair.lair_home.join("lair.db")).unwrap();
    let sql = "INSERT INTO sessions VALUES (1, ?1, 'operator', NULL, ?2, 'Price the cart.', 0, 0)";
    database.execute(sql, params![ID, lair.workspace.as_os_str().as_bytes()]).unwrap();
    for (seq, event) in (1..).zip(include_str!("rich.jsonl").lines()) {
        database.execute("INSERT INTO events VALUES (1, ?1, 0, ?2)", params![seq, event]).unwrap();
    }
    lair
}

fn without_folder(lair: &Lair, text: &str) -> String {
    text.replace(lair.workspace.to_str().unwrap(), "/workspace")
}

fn lines<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    values.into_iter().map(|value| format!("{value}\n")).collect()
}

#[test]
fn progress() {
    let lair = with_rich_log();
    assert_snapshot!(without_folder(&lair, &lair.run(&["sessions", "show"]).exits(0).stdout));
}

#[test]
fn export() {
    assert_snapshot!(with_rich_log().run(&["sessions", "export"]).exits(0).stdout);
}

#[test]
fn chat() {
    let (lair, model) = (with_rich_log(), Model::new([]));
    let screen = Screen::with_size(lair.on(&model, &["--continue"]), 100, 120);
    let shown = screen.expect("Arrows or a letter").text();
    assert_snapshot!(shown[shown.find("› Price").unwrap()..].trim_end());
}

#[test]
fn editor() {
    let (lair, model) = (with_rich_log(), Model::new([]));
    let mut editor = Editor::start(lair.on(&model, &["acp"]), json!({}));
    editor.ask("session/load", json!({"sessionId": ID, "cwd": lair.workspace, "mcpServers": []}));
    for update in editor.updates.iter_mut().filter_map(Value::as_object_mut) {
        // These ids are random.
        update
            .retain(|key, id| key != "messageId" && !id.as_str().is_some_and(|id| id.starts_with("check_")));
    }
    assert_snapshot!(without_folder(&lair, &lines(&editor.updates)));
}

#[test]
fn ai_sdk() {
    let server = Server::of(with_rich_log(), Model::new([]), &[]);
    let messages = server.get(&format!("/api/chat/{ID}/messages")).json();
    let parts = messages.as_array().unwrap().iter().flat_map(|message| message["parts"].as_array().unwrap());
    assert_snapshot!(lines(parts));
}
