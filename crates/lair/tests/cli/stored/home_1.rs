//! Sessions at version 2, with every other schema at version 1.

use std::fs;

use lair_testkit::{Model, json, say};
use serde_json::Value;

use super::{
    HERE, assert_last_turn_is_undone_and_redone, assert_whole, restore,
    writing::{browser, settings},
};
use crate::{
    server::support::{Client, Server},
    support::assert_has,
    team,
};

fn read(name: &str) -> String {
    fs::read_to_string(format!("{HERE}/home-1/{name}")).unwrap()
}

/// With the student's browser, which is still signed in.
fn serve() -> (Server, Client) {
    let (lair, _) = restore("home-1");
    let model = Model::new([say("Served.")]);
    lair.configure(&settings(&model));
    let server = Server::of(lair, model, &[]);
    let student = browser(&server, read("cookie.txt").trim());
    (server, student)
}

fn titled(sessions: Value, title: &str) -> Value {
    sessions.as_array().unwrap().iter().find(|session| session["title"] == title).unwrap().clone()
}

#[test]
fn every_event_of_every_session_is_read_whole() {
    let (lair, database) = restore("home-1");
    let sql =
        "SELECT id, json_group_array(json(body) ORDER BY seq) FROM sessions JOIN events ON session = key
               GROUP BY id";
    let mut query = database.prepare(sql).unwrap();
    let logs: Vec<(String, String)> =
        query.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
    assert_eq!(logs.len(), 6);
    for (id, log) in logs {
        let shown = lair.run(&["sessions", "show", &id, "--json"]).exits(0).json();
        assert_whole(&shown, &serde_json::from_str::<Vec<_>>(&log).unwrap());
    }
}

#[test]
fn the_last_turn_is_undone_and_redone_and_its_session_resumes() {
    assert_last_turn_is_undone_and_redone(&restore("home-1").0);
}

#[test]
fn an_assessment_keeps_its_runs_and_findings() {
    let (lair, _) = restore("home-1");
    let run = lair.run(&["tools", "audit", "--json"]).exits(0).json()[0].take();
    assert_eq!([&run["tool"], &run["targets"]], [&json!("nmap_scan"), &json!(["127.0.0.1"])]);
    let report = lair.run(&["report", run["session_id"].as_str().unwrap()]);
    for part in ["One port is open.", "SSH is open", "22/tcp open", "Close it."] {
        assert_has(&report.exits(0).stdout, part);
    }
}

#[test]
fn a_teams_run_and_dragons_project_are_as_they_were_left() {
    let (server, _) = serve();
    assert_eq!(team::states(&server.lair), "good landed, bad failed, later blocked");
    let teams = server.get("teams").is(200).json();
    assert_eq!([&teams["runs"][0]["name"], &teams["projects"][0]["folder"]], ["demo", "sums"]);
    let project =
        server.get(&format!("teams/projects/{}", teams["projects"][0]["id"].as_str().unwrap())).json();
    assert_eq!(
        [&project["specification"], &project["features"][0]["name"]],
        ["Arithmetic in C.", "Doubling"]
    );
}

#[test]
fn a_choice_of_model_holds_for_the_next_turn() {
    let (server, _) = serve();
    let stored = titled(server.get("sessions").json(), "Specify sums.");
    let mut session = server.watch(stored["id"].as_str().unwrap(), stored["last_seq"].as_u64().unwrap());
    assert_eq!(session.say("More.").finish(), "Served.");
    assert_eq!(server.model.request(0).json()["model"], "next");
}

#[test]
fn an_account_keeps_its_sign_in_tier_payments_and_usage() {
    let (_server, student) = serve();
    let account = student.get("account").is(200).json();
    assert_eq!([&account["owner"], &account["tier"]], ["user:github:7", "premium"], "{account}");
    assert_eq!(account["quota"]["active_chats"], 0, "its only chat is archived: {account}");
    let usage = &account["usage"];
    assert_eq!([&usage["input_tokens"], &usage["output_tokens"]], [300, 30]);
    assert_eq!(usage["tools"], json!([{"name": "listTasks", "calls": 1, "errors": 0}]));
    let payment = student.get("billing").is(200).json()["transactions"][0].take();
    assert_eq!([&payment["state"], &payment["tier"], &payment["currency"]], ["paid", "premium", "USD"]);
}

#[test]
fn study_records_and_preferences_stay_their_owners() {
    let (server, student) = serve();
    let preferences = student.get("study/preferences").is(200).json();
    assert_eq!([&preferences["language"], &preferences["time_zone"]], ["Swahili", "Africa/Nairobi"]);
    let records = [
        ("term", json!({"name": "Autumn", "order": 2})),
        ("subject", json!({"name": "Biology", "credits": 4.5})),
        (
            "class",
            json!({"title": "Cells", "start_date": "2026-09-01T09:00:00+03:00", "summary": "They divide."}),
        ),
        ("task", json!({"title": "Essay", "due_date": "2027-03-05T17:00:00+03:00", "priority": "high"})),
    ];
    for (kind, fields) in records {
        let listed = student.get(&format!("study/records/{kind}")).is(200).json();
        let path = format!("study/records/{kind}/{}", listed["records"][0]["id"].as_str().unwrap());
        assert_whole(&json!([student.get(&path).is(200).json()]), &[fields]);
        server.get(&path).is(404);
    }
}

#[test]
fn a_chat_keeps_its_marks_and_its_messages_labels() {
    let (_server, student) = serve();
    let chats = student.get("/chats?is_archived=true").is(200).json()["result"]["data"].take();
    assert_whole(&chats, &[json!({"title": "What is due?", "is_pinned": true, "context_type": "global"})]);
    let path = format!("/agents/classmate-agent/{}/get-messages", chats[0]["id"].as_str().unwrap());
    let question = json!({"id": "question-1", "metadata": {"mode": "DEFAULT"}});
    assert_whole(&student.get(&path).is(200).json(), &[question, json!({"role": "assistant"})]);
}
