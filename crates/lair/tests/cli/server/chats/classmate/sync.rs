use lair_testkit::{json, say};
use serde_json::Value;

use super::{agent, contents, new_chat, result};
use crate::{
    server::{
        accounts::{self, with_accounts},
        chats::{ai_sdk::chunks, user},
        support::{Client, Reply},
    },
    support::assert_has,
};

const KEY: &str = "accounts.internal_key = 'the-internal-key-of-this-server-0123'";

fn sync(client: &Client, chat: &str, user: &str, messages: &[(u32, &str, &str)]) -> Reply {
    let message = |(sequence, role, content): &(u32, &str, &str)| json!({"chatId": chat, "userId": user, "sequence": sequence, "role": role, "content": content});
    let messages: Value = messages.iter().map(message).collect();
    client.post(
        "/internal/chats/sync",
        json!({"chatId": chat, "userId": user, "lastSyncedSequence": 0, "messages": messages}),
    )
}

fn internal(client: &Client) -> Client {
    client.anonymous().with("x-internal-key", KEY.split('\'').nth(1).unwrap())
}

#[test]
fn each_message_is_imported_once_and_the_model_reads_it() {
    let server = with_accounts(KEY, [say("Live.")]);
    let a = accounts::user(&server, "a");
    let id = new_chat(&a, json!({}));
    let synced = |messages: &[_]| sync(&internal(&a), &id, "a", messages).is(200).json()["synced"].take();
    let first = [(2, "assistant", "Division."), (1, "user", "Mitosis?"), (2, "assistant", "Twice.")];

    assert_eq!([synced(&first), synced(&first)], [2, 0]);
    chunks(a.post(&agent(&id), json!({"messages": [user("1", "Go on.")]})));
    assert_eq!(synced(&[(4, "assistant", "Live."), (7, "assistant", "More."), (8, "system", "Note.")]), 2);
    sync(&internal(&a), &id, "a", &[(5, "user", "Late.")]).refuses(409, "OUT_OF_ORDER");

    let expected =
        json!([[1, "Mitosis?"], [2, "Division."], [3, "Go on."], [4, "Live."], [7, "More."], [8, "Note."]]);
    assert_eq!(contents(&a, &id), expected);
    assert_eq!(result(a.get(&format!("/chats/{id}")))["title"], "Mitosis?");
    assert_has(&server.model.request(0).text(), "Division.");
}

#[test]
fn the_title_comes_from_the_users_first_message() {
    let server = with_accounts(KEY, []);
    let a = accounts::user(&server, "a");
    let id = new_chat(&a, json!({}));
    sync(&internal(&a), &id, "a", &[(0, "system", "Be brief."), (1, "assistant", "Welcome.")]).is(200);
    sync(&internal(&a), &id, "a", &[(2, "user", "Mitosis?\nPlease.")]).is(200);
    sync(&internal(&a), &id, "a", &[(3, "user", "Hello?")]).is(200);

    assert_eq!(result(a.get(&format!("/chats/{id}")))["title"], "Mitosis?");
}

#[test]
fn a_wrong_key_user_or_message_imports_nothing() {
    let server = with_accounts(KEY, []);
    let a = accounts::user(&server, "a");
    let (id, hello) = (new_chat(&a, json!({})), (1, "user", "Hello."));

    for client in [&a, &*server, &a.with("x-internal-key", "wrong")] {
        sync(client, &id, "a", &[hello]).refuses(401, "INVALID_INTERNAL_KEY");
    }
    sync(&internal(&a), &id, "b", &[hello]).refuses(404, "CHAT_NOT_FOUND");
    sync(&internal(&a), "nope", "a", &[hello]).refuses(400, "VALIDATION_ERROR");
    for bad in [(2, "pirate", "Arr."), (2, "user", "")] {
        sync(&internal(&a), &id, "a", &[hello, bad]).refuses(400, "VALIDATION_ERROR");
    }
    assert_eq!(contents(&a, &id), json!([]));
}
