use lair_testkit::{json, say};
use serde_json::Value;

use super::{agent, contents, new_chat, result};
use crate::server::{
    accounts::{self, token, with_accounts},
    chats::{ai_sdk::chunks, user},
    support::Client,
};

const NOBODYS: &str = "0b0e7d2e-6c1f-4a55-9a57-3f6f1c1d2e3f";

fn titles(client: &Client, query: &str) -> Value {
    let page = result(client.get(&format!("/chats?{query}")));
    page["data"].as_array().unwrap().iter().map(|chat| chat["title"].clone()).collect()
}

#[test]
fn chats_are_filtered_and_paged() {
    let server = with_accounts("", []);
    let a = accounts::user(&server, "a");
    let cells = new_chat(&a, json!({"title": "Cells 100%", "context_type": "subject", "context_id": "s"}));
    let essay = new_chat(&a, json!({"title": "Éssay"}));
    new_chat(&a, json!({}));
    new_chat(&accounts::user(&server, "b"), json!({"title": "Another's"}));
    a.request("PUT", &format!("/chats/{cells}"), json!({"is_pinned": true})).is(200);
    let renamed =
        result(a.request("PUT", &format!("/chats/{essay}"), json!({"is_archived": true, "title": "Élan"})));

    assert_eq!(renamed, result(a.get(&format!("/chats/{essay}"))));
    assert_eq!(titles(&a, ""), json!([null, "Élan", "Cells 100%"]));
    assert_eq!(titles(&a, "sort_order=asc&limit=2&offset=1"), json!(["Élan", null]));
    for query in ["is_pinned=true", "context_type=subject", "context_id=s", "search=%25"] {
        assert_eq!(titles(&a, query), json!(["Cells 100%"]), "{query}");
    }
    assert_eq!(titles(&a, "is_archived=true&search=%C3%A9LAN"), json!(["Élan"]));
    assert_eq!(result(a.get("/chats?offset=9"))["meta"], json!({"total": 3, "limit": 20, "offset": 9}));
}

#[test]
fn a_chat_is_a_session_titled_by_its_first_message_and_its_messages_are_paged() {
    let server = with_accounts("", [say("One."), say("Two.")]);
    let a = accounts::user(&server, "a");
    let id = new_chat(&a, json!({}));
    chunks(a.post(&agent(&id), json!({"messages": [user("1", "First.")]})));
    a.watch(&id, 0).say("Second.");
    lair_testkit::wait_for("the reply", || contents(&a, &id).as_array().unwrap().len() == 4);

    let chat = result(a.get(&format!("/chats/{id}")));
    assert_eq!((&chat["title"], &chat["message_count"]), (&json!("First."), &json!(4)));
    assert_eq!(contents(&a, &id), json!([[1, "First."], [2, "One."], [3, "Second."], [4, "Two."]]));
    let page = |query| result(a.get(&format!("/chats/{id}/messages?limit=2&{query}")));
    let (middle, last) = (page("after_sequence=1"), page("after_sequence=2"));
    assert_eq!(
        json!([middle["messages"][0]["role"], middle["has_more"], last["has_more"]]),
        json!(["assistant", true, false])
    );
}

#[test]
fn bad_input_gets_its_code_and_changes_nothing() {
    let server = with_accounts("", []);
    let a = accounts::user(&server, "a");
    let chat = format!("/chats/{}", new_chat(&a, json!({"title": "Kept"})));
    for body in [json!({"title": "x".repeat(300)}), json!({"context_type": "moon"}), json!({"title": 7})] {
        a.post("/chats", body).refuses(400, "VALIDATION_ERROR");
    }
    for body in [json!({}), json!({"title": " "}), json!({"title": "a\nb", "is_pinned": true})] {
        a.request("PUT", &chat, body).refuses(400, "VALIDATION_ERROR");
    }
    let too_many = format!("{chat}/messages?limit=501");
    for path in ["/chats/nope", "/chats?limit=101", "/chats?limit=0", "/chats?offset=-1", &too_many] {
        a.get(path).refuses(400, "VALIDATION_ERROR");
    }
    for (method, rest) in
        [("GET", ""), ("PUT", ""), ("DELETE", ""), ("DELETE", "/hard"), ("GET", "/messages")]
    {
        let reply =
            accounts::user(&server, "b").request(method, &format!("{chat}{rest}"), json!({"title": "B"}));
        reply.refuses(404, "CHAT_NOT_FOUND");
    }
    assert_eq!((titles(&a, ""), titles(&a, "is_pinned=true")), (json!(["Kept"]), json!([])));
}

#[test]
fn the_gate_admits_only_the_owner_of_a_chat_that_exists() {
    let server = with_accounts("", []);
    let (a, b) = (accounts::user(&server, "a"), accounts::user(&server, "b"));
    let (chat, deleted) = (new_chat(&a, json!({})), new_chat(&a, json!({})));
    a.request("DELETE", &format!("/chats/{deleted}"), "").is(200);

    for (client, path, status, code) in [
        (&a.anonymous(), agent("nope"), 401, "UNAUTHORIZED"),
        (&a.bearing("x.y.z"), agent(&chat), 401, "UNAUTHORIZED"),
        (&a, agent("nope"), 403, "INVALID_CHAT_ID"),
        (&a, agent(NOBODYS), 403, "CHAT_FORBIDDEN"),
        (&a, agent(&deleted), 403, "CHAT_FORBIDDEN"),
        (&b, agent(&chat), 403, "CHAT_FORBIDDEN"),
        (&a, format!("/agents/nobody/{chat}"), 403, "UNKNOWN_AGENT"),
    ] {
        assert_eq!(client.socket(&path).err(), Some(status), "{path}");
        client.get(&format!("{path}/get-messages")).refuses(status, code);
        client.post(&path, json!({})).refuses(status, code);
    }
    assert!(a.anonymous().socket(&format!("{}?_clerk_session_token={}", agent(&chat), token("a"))).is_ok());
}

#[test]
fn archiving_and_deleting_make_room_but_no_way_around_the_quota() {
    let server = with_accounts("accounts.tiers.free.active_chats = 1", [say("Back.")]);
    let a = accounts::user(&server, "a");
    let hello = json!({"id": "c", "messages": [user("1", "Hello.")]});
    let archived = new_chat(&a, json!({}));
    let archive =
        |is_archived| a.request("PUT", &format!("/chats/{archived}"), json!({"is_archived": is_archived}));
    archive(true).is(200);
    let deleted = new_chat(&a, json!({}));

    let full = a.post("/chats", json!({})).json();
    assert_eq!(json!([full["current_count"], full["max_allowed"], full["tier"]]), json!([1, 1, "free"]));
    for refused in
        [archive(false), a.post(&agent(&archived), hello.clone()), a.post("/api/chat", hello.clone())]
    {
        refused.refuses(403, "CHAT_QUOTA_EXCEEDED");
    }

    assert!(result(a.request("DELETE", &format!("/chats/{deleted}"), ""))["deleted_at"].is_string());
    a.get(&format!("sessions/{deleted}")).refuses(404, "NOT_FOUND");
    assert_eq!(chunks(a.post(&agent(&archived), hello)).text(), "Back.");
    assert_eq!(titles(&a, "is_archived=false"), json!(["Hello."]));
    a.request("DELETE", &format!("/chats/{deleted}/hard"), "").is(200);
    a.request("DELETE", &format!("/chats/{deleted}/hard"), "").refuses(404, "CHAT_NOT_FOUND");
}

#[test]
fn a_regeneration_that_the_quota_refuses_loses_nothing() {
    let server = with_accounts("accounts.tiers.free.messages_per_day = 1", [say("Kept.")]);
    let a = accounts::user(&server, "a");
    let id = new_chat(&a, json!({}));
    let body = json!({"id": id, "messages": [user("1", "Hello.")], "trigger": "regenerate-message"});
    chunks(a.post("/api/chat", body.clone()));

    a.post("/api/chat", body).refuses(429, "MESSAGE_QUOTA_EXCEEDED");

    assert_eq!(contents(&a, &id), json!([[1, "Hello."], [2, "Kept."]]));
}
