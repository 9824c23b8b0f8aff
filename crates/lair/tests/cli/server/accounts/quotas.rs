use std::thread;

use lair_testkit::{call, json, say};

use super::{user, with_accounts};
use crate::{server::support::Client, support::assert_has};

/// Sends all the requests at once, and counts those that get `status`.
fn race<T: Sync>(inputs: &[T], status: u16, request: impl Fn(&T) -> u16 + Sync) -> usize {
    thread::scope(|scope| {
        let threads: Vec<_> = inputs.iter().map(|input| scope.spawn(|| request(input))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).filter(|got| *got == status).count()
    })
}

#[test]
fn active_chats_are_limited_until_the_operator_sets_another_tier() {
    let server = with_accounts("accounts.tiers.free.active_chats = 3", []);
    let client = user(&server, "a");
    let create = || client.post("sessions", json!({}));
    assert_eq!(race(&[(); 12], 201, |()| create().status), 3);
    let refusal = create().is(403).json();
    let said = ["code", "current_count", "max_allowed", "tier"].map(|field| refusal[field].clone());
    assert_eq!(said, [json!("CHAT_QUOTA_EXCEEDED"), json!(3), json!(3), json!("free")]);

    let id = client.get("sessions").json()[0]["id"].as_str().unwrap().to_owned();
    client.request("DELETE", &format!("sessions/{id}"), "").is(204);
    assert_eq!([create().status, create().status], [201, 403]);

    assert_has(&server.lair.run(&["users", "set-tier", "a", "gold"]).exits(2).stderr, "free, premium, pro");
    assert_has(
        &server.lair.run(&["users", "set-tier", "a", "pro"]).exits(0).stderr,
        "had free, and now has pro",
    );
    create().is(201);
    let set = |tier| server.request("PUT", "users/user:a/tier", tier);
    set(json!({"tier": "free", "days": 0})).refuses(400, "VALIDATION_ERROR");
    set(json!({"tier": "free"})).is(200);
    create().is(403);
}

#[test]
fn messages_are_limited_across_sessions_and_restarts() {
    let server = with_accounts("accounts.tiers.free.messages_per_day = 2", [say("Yes.")]);
    let paths = [(); 5].map(|()| user(&server, "a").session(json!({})).path("messages"));
    let client = user(&server, "a");
    client.post(&paths[0], json!({"text": " "})).refuses(400, "VALIDATION_ERROR");
    assert_eq!(race(&paths, 202, |path| client.post(path, json!({"text": "Hello"})).status), 2);
    server.model.request(1);

    let server = server.restart();
    user(&server, "a").post(&paths[0], json!({"text": "Hello"})).refuses(429, "MESSAGE_QUOTA_EXCEEDED");
    assert_eq!(server.model.request_count(), 2);
    assert_eq!(user(&server, "b").session(json!({})).say("Hello").finish(), "Yes.");
}

#[test]
fn an_answer_is_free_but_more_steps_are_not() {
    let steps = [call("ask_user", json!({"question": "Which?"})), call("list_files", json!({}))];
    let server = with_accounts("max_steps = 2\naccounts.tiers.free.messages_per_day = 1", steps);
    let mut session = user(&server, "a").session(json!({}));
    let question = session.say("Go").until("request_opened");

    let server = server.restart();
    let mut session = user(&server, "a").watch(&session.id, 0);
    session.answer(&question, json!({"kind": "text", "text": "That one"})).is(202);
    assert_ne!(session.until("turn_finished")["reason"], "done");
    session.until_state("idle");
    session.post("continue", json!({})).refuses(429, "MESSAGE_QUOTA_EXCEEDED");
}

#[test]
fn no_protocol_gets_a_message_past_the_limit() {
    let server = with_accounts("accounts.tiers.free.messages_per_day = 0", []);
    let client = user(&server, "a");
    let session = client.session(json!({}));
    let chat = json!({"id": "c", "messages": [{"id": "1", "role": "user", "parts": [{"type": "text", "text": "Hi"}]}]});
    let agent = format!("/agents/classmate-agent/{}", session.id);

    for (path, body) in [
        (session.path("messages"), json!({"text": "Hi"})),
        (session.path("skills"), json!({"name": "code-review", "text": "All of it"})),
        (format!("study/{}", session.path("messages")), json!({"text": "Hi"})),
        ("/api/chat".to_owned(), chat.clone()),
        (agent.clone(), chat.clone()),
    ] {
        client.post(&path, body).refuses(429, "MESSAGE_QUOTA_EXCEEDED");
    }
    let mut classmate = client.socket(&agent).unwrap();
    let init = json!({"method": "POST", "body": chat.to_string()});
    classmate.send(json!({"type": "cf_agent_use_chat_request", "id": "r", "init": init}));
    assert_has(&classmate.until(|frame| frame["error"] == true).to_string(), "0 messages a day");
    assert_has(&dracode_refusal(&client), "0 messages a day");
    assert_eq!(server.model.request_count(), 0);
}

#[test]
fn no_protocol_gets_a_chat_past_the_limit() {
    let server = with_accounts("accounts.tiers.free.active_chats = 0", []);
    let client = user(&server, "a");
    let message = json!({"id": "1", "role": "user", "parts": [{"type": "text", "text": "Hi"}]});

    client.post("/api/chat", json!({"id": "c", "messages": [message]})).refuses(403, "CHAT_QUOTA_EXCEEDED");
    client.post("/chats", json!({})).refuses(403, "CHAT_QUOTA_EXCEEDED");
    assert_has(&dracode_refusal(&client), "0 active chats");
    assert_eq!(client.get("sessions").json(), json!([]));
}

fn dracode_refusal(client: &Client) -> String {
    let mut socket = client.socket("/ws").unwrap();
    socket.send(json!({"command": "connect", "agentId": "one", "config": {"provider": "vllm"}}));
    socket.until(|frame| frame["Status"] == "connected");
    socket.send(json!({"command": "send", "agentId": "one", "data": "Hi"}));
    socket.until(|frame| frame["Status"] == "error").to_string()
}

#[test]
fn a_summary_counts_as_a_message_if_a_model_is_asked_for_one() {
    let server = with_accounts("accounts.tiers.free.messages_per_day = 2", [say("Yes.")]);
    let mut session = user(&server, "a").session(json!({}));
    session.post("compact", json!({})).refuses(400, "VALIDATION_ERROR");
    session.say("Hello").finish();
    session.until_state("idle");

    session.post("compact", json!({})).is(204);
    session.post("compact", json!({})).refuses(429, "MESSAGE_QUOTA_EXCEEDED");
    assert_eq!(server.model.request_count(), 2);
}

#[test]
fn one_account_cannot_take_all_the_turns() {
    let server = with_accounts("server.max_turns = 2", [say("Busy").stall()]);
    let [mut first, second] = [(); 2].map(|()| user(&server, "a").session(json!({})));
    first.say("Talk.").until("text_delta");

    let refusal = second.post("messages", json!({"text": "Me too."})).refuses(503, "TOO_MANY_TURNS");
    assert_has(&refusal, "no room for another of yours");
    first.say("Steering takes no turn.");
    user(&server, "b").session(json!({})).say("Talk.").until("text_delta");
}
