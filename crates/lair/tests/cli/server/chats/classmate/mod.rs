//! Classmate's protocol.

mod rest;
mod socket;
mod sync;

use lair_testkit::json;
use serde_json::Value;

use crate::server::support::{Client, Reply};

#[track_caller]
fn result(reply: Reply) -> Value {
    assert_eq!(reply.json()["success"], true, "{}", reply.body);
    reply.json()["result"].take()
}

/// Returns its id.
#[track_caller]
pub fn new_chat(client: &Client, fields: Value) -> String {
    let reply = client.post("/chats", fields);
    reply.is(201).json()["result"]["id"].as_str().unwrap().to_owned()
}

/// The `sequence` and `content` of each message.
#[track_caller]
fn contents(client: &Client, chat: &str) -> Value {
    let page = result(client.get(&format!("/chats/{chat}/messages")));
    page["messages"].as_array().unwrap().iter().map(|it| json!([it["sequence"], it["content"]])).collect()
}

fn agent(chat: &str) -> String {
    format!("/agents/classmate-agent/{chat}")
}

/// Makes a subject for the client, and returns the id of a task in it.
pub fn add_essay(client: &Client) -> Value {
    let add =
        |kind, fields| client.post(&format!("study/records/{kind}"), fields).is(201).json()["id"].take();
    let subject =
        add("subject", json!({"name": "Biology", "term_id": add("term", json!({"name": "Autumn"}))}));
    add("task", json!({"title": "Essay on mitosis", "subject_id": subject}))
}
