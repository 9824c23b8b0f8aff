//! Sessions at version 1, from before there were other tables.

use std::os::unix::ffi::OsStrExt;

use lair_testkit::{Model, assert_calls_answered, call, json, say};
use serde_json::Value;

use super::{assert_whole, dump};
use crate::{
    server::support::{GUEST, Server},
    support::{Lair, Run, assert_has},
};

/// Puts the dump's sessions in the scratch workspace, and returns the events of the one that has no parent.
fn restore(lair: &Lair) -> Vec<Value> {
    let database = dump::load(&lair.lair_home.join("lair.db"), include_str!("sessions-1.sql"));
    database.execute_batch("PRAGMA journal_mode = WAL").unwrap();
    database.execute("UPDATE sessions SET workspace = ?1", [lair.workspace.as_os_str().as_bytes()]).unwrap();
    let sql = "SELECT body FROM events JOIN sessions ON session = key WHERE parent IS NULL ORDER BY seq";
    let mut query = database.prepare(sql).unwrap();
    let bodies = query.query_map([], |row| row.get::<_, String>(0)).unwrap();
    bodies.map(|body| serde_json::from_str(&body.unwrap()).unwrap()).collect()
}

#[test]
fn sessions_of_schema_1_are_read_whole_and_resume() {
    let lair = Lair::new();
    let stored = restore(&lair);
    assert_whole(&lair.run(&["sessions", "show", "--json"]).exits(0).json(), &stored);

    let online = call("run_command", json!({"command": "touch note.txt", "network": true}));
    let model = Model::new([online, say("ok")]);
    let run = Run::of(&mut lair.on(&model, &["resume", "--message", "More.", "--json"]));
    assert!(!run.exits(0).results()[0].0, "the session's approval still holds");
    let request = model.request(0);
    assert_calls_answered(&request);
    for kept in ["Write a note about a bird.", "The bird is a heron.", "The note is written."] {
        assert_has(&request.text(), kept);
    }
    assert!(!request.text().contains("crane"), "the undone turn stays undone");
}

#[test]
fn sessions_of_schema_1_are_the_operators_on_a_server() {
    let lair = Lair::new();
    let stored = restore(&lair);
    // The session remembers its verify command, which looks for this.
    lair.write("note.txt", "");
    lair.configure(GUEST);
    let server = Server::of(lair, Model::new([say("Served.")]), &[]);

    let listed = server.get("sessions").json();
    assert_eq!(
        [&listed[0]["owner"], &listed[0]["agent"], &listed[0]["model"]],
        ["operator", "coding", "vllm/m"]
    );
    let mut session = server.watch(listed[0]["id"].as_str().unwrap(), stored.len() as u64);
    assert_eq!(server.get(&session.path("log")).json().as_array().unwrap().len(), stored.len());
    server.bearing("guest").get(&session.path("log")).is(404);

    assert_eq!(session.say("More.").finish(), "Served.");
    assert_has(&server.model.request(0).text(), "The bird is a heron.");
}
