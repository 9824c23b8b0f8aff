//! The study assistant on a server with more than one user.

use lair_testkit::{Model, call, json, say};
use serde_json::Value;

use super::{last_text, offered};
use crate::{
    server::support::{Client, GUEST, Reply, Server, Session, TOKEN},
    support::{Lair, assert_has},
};

fn add(client: &Client, kind: &str, fields: Value) -> Value {
    client.post(&format!("study/records/{kind}"), fields).is(201).json()
}

fn add_essay(client: &Client) -> Value {
    let term = add(client, "term", json!({"name": "Autumn"}));
    let subject = add(client, "subject", json!({"term_id": term["id"], "name": "Biology"}));
    add(
        client,
        "task",
        json!({"subject_id": subject["id"], "title": "Essay", "due_date": "2027-03-05T17:00"}),
    )
}

fn path_of(task: &Value) -> String {
    format!("study/records/task/{}", task["id"].as_str().unwrap())
}

fn send(session: &Session, message: Value) -> Reply {
    session.client.post(&format!("study/{}", session.path("messages")), message)
}

#[test]
fn records_and_preferences_are_their_owners_alone() {
    let server = Server::start(GUEST, [call("listTasks", json!({})), say("None.")]);
    let guest = server.bearing("guest");
    let preferences = json!({"language": "Swahili", "time_zone": "Africa/Nairobi"});
    guest.request("PUT", "study/preferences", &preferences).is(200);
    let essay = add_essay(&guest);
    assert_eq!(essay["due_date"], "2027-03-05T17:00:00+03:00");

    for method in ["GET", "PATCH", "DELETE"] {
        server.request(method, &path_of(&essay), json!({"title": "Mine"})).refuses(404, "NOT_FOUND");
        server.anonymous().request(method, &path_of(&essay), "").is(401);
    }
    assert_eq!(server.get("study/records/task").json(), json!({"records": [], "total": 0}));
    assert_eq!(server.get("study/preferences").json(), json!({"language": null, "time_zone": null}));
    let mut session = server.session(json!({}));
    send(&session, json!({"text": "What is due?", "in_view": {"kind": "task", "id": essay["id"]}})).is(202);
    session.finish();
    let heard = server.model.request(1).json()["messages"].to_string();
    assert!(!heard.contains("Essay") && !heard.contains("Swahili"), "{heard}");
    send(&Session { client: guest.clone(), ..session }, json!({"text": "Mine"})).refuses(404, "NOT_FOUND");

    assert_eq!(guest.get("study/preferences").json(), preferences);
    assert_eq!(
        guest.get("study/records/task?search=biology&to=2027-03-05").json()["records"],
        json!([essay])
    );
}

#[test]
fn each_message_has_its_own_mode_and_record() {
    let server = Server::start("", [say("First question."), say("Hello.")]);
    let essay = add_essay(&server);
    let mut session = server.session(json!({}));
    let in_view = json!({"kind": "task", "id": essay["id"]});
    send(&session, json!({"text": "Quiz me", "mode": "EXAM", "in_view": in_view, "time_zone": "Asia/Tokyo"}))
        .is(202);
    assert_eq!(session.until("user_message")["text"], "Quiz me");
    session.finish();
    send(&session, json!({"text": "Thanks"})).is(202);
    session.finish();

    let [exam, default] = [0, 1].map(|index| server.model.request(index));
    assert_eq!([&exam, &default].map(|request| offered(request).len()), [4, 19]);
    assert_has(&last_text(&exam), r#""title":"Essay""#);
    assert!(!last_text(&default).contains("Essay") && last_text(&default).contains("Asia/Tokyo"));
    assert_eq!(session.view()["title"], "Quiz me");
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let server = Server::start("", []);
    let (essay, session) = (add_essay(&server), server.session(json!({})));
    for message in [
        json!({"text": " ", "mode": "EXAM"}),
        json!({"text": "a", "mode": "PARTY"}),
        json!({"text": "a", "time_zone": "Mars/Olympus"}),
        json!({"text": "a", "in_view": {"kind": "pdf", "id": "1"}}),
        json!({"text": "a", "images": [{"media_type": "image/png", "data": "AAAA"}]}),
    ] {
        send(&session, message).refuses(400, "VALIDATION_ERROR");
    }
    for (method, path, body) in [
        ("PATCH", path_of(&essay).as_str(), json!({"title": "New", "due_date": "2027-02-30"})),
        ("POST", "study/records/term", json!([])),
        ("GET", "study/records/lesson", json!({})),
        ("GET", "study/records/task?limit=501", json!({})),
        ("GET", "study/records/term?status=done", json!({})),
        ("PUT", "study/preferences", json!({"language": "x".repeat(41)})),
        ("PUT", "study/device", json!({"time_zone": ""})),
    ] {
        server.request(method, path, body).refuses(400, "VALIDATION_ERROR");
    }
    assert_eq!((session.view()["agent"].clone(), server.get(&path_of(&essay)).json()), (Value::Null, essay));
}

#[test]
fn an_approval_runs_its_own_call_once() {
    let records = Server::start(GUEST, []);
    let essay = add_essay(&records.bearing("guest"));
    let delete = || call("deleteTask", json!({"taskId": essay["id"]}));
    drop(records.process);
    let server = Server::of(records.lair, Model::new([delete(), delete(), say("Gone.")]), &[]);
    let guest = server.bearing("guest");
    let mut session = guest.session(json!({}));
    send(&session, json!({"text": "Delete the essay"})).is(202);

    let (first, approve) = (session.until("request_opened"), json!({"kind": "approve"}));
    session.answer(&first, json!({"kind": "deny"})).is(202);
    let second = session.until("request_opened");
    assert!(session.answer(&first, approve.clone()).status >= 400);
    guest.get(&path_of(&essay)).is(200);

    session.answer(&second, approve.clone()).is(202);
    session.finish();
    guest.get(&path_of(&essay)).is(404);
    assert!(session.answer(&second, approve).status >= 400);
}

#[test]
fn a_modes_model_does_not_outlast_the_mode_and_loses_to_the_users_choice() {
    let (mut lair, model) = (Lair::new(), Model::new(["1", "2", "3"].map(say)));
    lair.set_env("LAIR_TOKEN", TOKEN);
    let url = model.base_url("vllm");
    lair.configure(&format!(
        "model = 'vllm/large'\nproviders.vllm.base_url = '{url}'\nagents.study-review.model = 'vllm/small'"
    ));
    let server = Server::as_configured(lair, model);
    let mut session = server.session(json!({}));
    send(&session, json!({"text": "Recap", "mode": "REVIEW"})).is(202);
    session.finish();

    drop(server.process);
    let server = Server::as_configured(server.lair, server.model);
    let mut session = server.watch(&session.id, session.seen.last().unwrap()["seq"].as_u64().unwrap());
    send(&session, json!({"text": "Teach me", "mode": "STUDY"})).is(202);
    session.finish();
    server.request("PATCH", &session.path(""), json!({"model": "vllm/mine"})).is(200);
    send(&session, json!({"text": "Recap", "mode": "REVIEW"})).is(202);
    session.finish();
    let models = [0, 1, 2].map(|index| server.model.request(index).json()["model"].clone());
    assert_eq!(models, ["small", "large", "mine"]);
}

#[test]
fn a_second_device_shifts_no_deadline() {
    let server = Server::start("", []);
    let report = |zone| server.request("PUT", "study/device", json!({"time_zone": zone})).status;
    report("Africa/Nairobi");
    let essay = add_essay(&server);
    report("America/Bogota");
    assert_eq!(server.get(&path_of(&essay)).json()["due_date"], "2027-03-05T17:00:00+03:00");
    assert_eq!(server.get("study/device").json()["time_zone"], "Africa/Nairobi");
}

#[test]
fn a_message_in_another_mode_gets_a_turn_with_that_modes_tools() {
    let server = Server::start("", [say("Let me").stall(), say("First question."), say("Hola.")]);
    server.lair.write(".lair/agents/spanish.md", "---\nextends: study-exam\n---\nSpeak Spanish.");
    let mut session = server.session(json!({}));
    send(&session, json!({"text": "Plan"})).is(202);
    session.until("text_delta");
    send(&session, json!({"text": "Quiz me", "mode": "EXAM"})).is(202);
    assert_eq!(session.until("turn_finished")["reason"], "interrupted");
    session.finish();
    assert!(!offered(&server.model.request(1)).contains(&"deleteTask".to_owned()));

    assert_eq!(server.get("study/modes").json()[4]["agent"], "spanish");
    send(&session, json!({"text": "Hi", "agent": "coding"})).refuses(400, "VALIDATION_ERROR");
    send(&session, json!({"text": "Hi", "agent": "spanish"})).is(202);
    session.finish();
    assert_has(&server.model.request(2).text(), "Speak Spanish.");
}

#[test]
fn an_export_names_the_record_and_its_new_values_also_once_it_is_gone() {
    let change = lair_testkit::with(|request| {
        let id = last_text(request).split_whitespace().find(|word| word.len() == 36).map(str::to_owned);
        id.map_or(say("Done."), |id| call("updateTask", json!({"taskId": id, "priority": "high"})))
    });
    let server = Server::start("", [change, say("Done.")]);
    let essay = add_essay(&server);
    let mut session = server.session(json!({}));
    send(&session, json!({"text": essay["id"]})).is(202);
    let request = session.until("request_opened");
    session.answer(&request, json!({"kind": "approve"})).is(202);
    session.finish();
    server.request("DELETE", &path_of(&essay), "").is(204);

    let export = server.get(&session.path("export")).json()["markdown"].take();
    let (_, reply) = export.as_str().unwrap().split_once("## Assistant").unwrap();
    for part in ["Change task `“Essay” in Biology", "changing the task “Essay”", "priority: high"] {
        assert_has(reply, part);
    }
    assert!(!reply.contains("updateTask") && !reply.contains(essay["id"].as_str().unwrap()), "{reply}");
}
