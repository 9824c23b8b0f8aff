//! A server with accounts. `crates/accounts` tests the rules; these tests see that the server applies them.

mod billing;
mod browser;
mod quotas;
mod strangers;
mod tiers;

use std::os::unix::fs::symlink;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use lair_testkit::{Step, call, json, say, shell, with};
use ring::hmac;

use super::support::{Client, GUEST, Server, Session};
use crate::support::{Lair, assert_has};

const SECRET: &str = "0123456789abcdef0123456789abcdef";

/// A server that takes the tokens of [`token`]. `settings` has dotted keys, or tables other than `[server]`.
pub fn with_accounts(settings: &str, steps: impl IntoIterator<Item = Step>) -> Server {
    let jwt =
        format!("server.jwt = {{issuer = 'https://id.example', audience = 'lair', secret = '{SECRET}'}}");
    Server::start(&format!("{jwt}\n{settings}"), steps)
}

pub fn token(sub: &str) -> String {
    token_until(sub, u32::MAX.into())
}

fn token_until(sub: &str, expiry: u64) -> String {
    let claims = json!({"sub": sub, "iss": "https://id.example", "aud": "lair", "exp": expiry});
    let parts = [json!({"alg": "HS256"}), claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    let message = parts.join(".");
    let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, SECRET.as_bytes()), message.as_bytes());
    format!("{message}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
}

pub fn user(server: &Server, sub: &str) -> Client {
    server.bearing(&token(sub))
}

#[test]
fn a_server_without_accounts_shows_none_of_them() {
    let server = Server::start("", []);
    let me = server.get("me").json();
    assert_eq!([&me["has_accounts"], &me["has_billing"], &me["is_confined"]], [false; 3]);
    assert_eq!(server.anonymous().get("/auth/methods").json()["methods"], json!([]));
    user(&server, "a").get("me").refuses(401, "UNAUTHORIZED");
    for path in ["account", "users", "billing", "/auth/github"] {
        server.get(path).refuses(404, "NOT_FOUND");
    }
    assert_has(&server.lair.run(&["users", "list"]).exits(2).stderr, "[server.jwt]");
}

#[test]
fn roles_come_from_the_settings_and_never_from_a_name() {
    let server = with_accounts("accounts = {operators = ['boss'], allow = ['operator']}", []);
    let session = server.session(json!({}));
    let (boss, namesake) = (user(&server, "boss"), user(&server, "operator"));
    assert_eq!([&boss.get("me").json()["role"], &namesake.get("me").json()["role"]], ["operator", "account"]);
    boss.get(&session.path("")).is(200);
    namesake.get(&session.path("")).refuses(404, "NOT_FOUND");
    boss.request("PUT", "settings/max_steps", json!({"value": 5})).is(204);
    user(&server, "other").get("me").refuses(403, "NOT_ALLOWED");
    server.bearing(&format!("{}A", token("boss"))).get("me").refuses(401, "UNAUTHORIZED");
}

#[test]
fn neither_a_user_nor_a_token_reads_another_users_files() {
    // The model tries the path that it is told, with a file tool and with a command.
    let read = with(|request| match request.messages().last().unwrap() {
        last if last["role"] == "user" => {
            let path = last["content"].as_str().unwrap();
            shell(format!("cat {path}")).and_call("read_file", json!({"file_path": path}))
        }
        _ => say("Tried."),
    });
    let server = with_accounts(GUEST, [read]);
    let mut own = user(&server, "a").session(json!({}));
    let home = std::fs::read_dir(server.lair.path("users")).unwrap().next().unwrap().unwrap().path();
    let file = server.lair.write(home.join("diary"), "dear diary");
    let successes = |session: &mut Session| {
        session.say(file.to_str().unwrap()).finish();
        let results = session.seen.iter().filter(|event| event["type"] == "tool_result");
        results.map(|result| result["content"].to_string().contains("dear diary")).collect::<Vec<_>>()
    };
    assert_eq!(successes(&mut own), [true, true]);
    for other in [user(&server, "b"), server.bearing("guest")] {
        other.post("sessions", json!({"workspace": home})).refuses(403, "FORBIDDEN");
        assert_eq!(successes(&mut other.session(json!({}))), [false, false]);
    }
}

#[test]
fn settings_that_would_leave_the_server_open_stop_it() {
    let lair = Lair::new();
    lair.configure("[server.jwt]\nissuer = 'i'\naudience = 'a'\nsecret = 'short'");
    assert_has(&lair.run(&["serve", "--port", "0"]).exits(2).stderr, "at least 32");
    lair.configure("[accounts.github]\nclient_id = 'i'\nclient_secret = 's'\nurl = 'http://127.0.0.1:1'");
    assert_has(&lair.run(&["serve", "--port", "0"]).exits(2).stderr, "`accounts.allow` is empty");
    assert_has(&lair.run(&["serve", "--port", "0", "--no-auth"]).exits(2).stderr, "--no-auth");
}

#[test]
fn the_operator_sees_tokens_and_tool_calls_also_of_deleted_chats() {
    let steps = [call("list_files", json!({})).usage(100, 10), say("Empty.").usage(200, 20)];
    let server = with_accounts("", steps);
    let mut session = user(&server, "a").session(json!({}));
    session.say("Look").finish();
    session.client.request("DELETE", &session.path(""), "").is(204);

    let listed = server.get("users").is(200).json()["users"].clone();
    let usage = &listed[0]["usage"];
    assert_eq!([&usage["input_tokens"], &usage["output_tokens"]], [300, 30]);
    assert_eq!(usage["tools"], json!([{"name": "list_files", "calls": 1, "errors": 0}]));
    assert_eq!(session.client.get("account").json(), listed[0]);
    assert_eq!(server.lair.run(&["users", "list", "--json"]).json(), listed);
    assert_has(&server.lair.run(&["users", "list"]).exits(0).stdout, "330");
}

#[test]
fn a_link_in_a_workspace_tells_nothing_of_where_it_leads() {
    let server = with_accounts("", []);
    let client = user(&server, "a");
    client.session(json!({}));
    let home = std::fs::read_dir(server.lair.path("users")).unwrap().next().unwrap().unwrap().path();
    server.lair.write("../private/@agentful/mcp-heron/package.json", r#"{"bin": "main.js"}"#);
    symlink(server.lair.root.join("private"), home.join("node_modules")).unwrap();
    symlink(server.lair.write("../private/plan.md", "A plan."), home.join("SPEC.md")).unwrap();

    assert_eq!(client.get("project").is(200).json()["product_spec"], json!(null));
    assert_eq!(client.get("mcp").json(), json!([]));
}

#[test]
fn an_operators_account_manages_every_mcp_server_and_a_user_sees_the_shared_ones() {
    let server = with_accounts("accounts.operators = ['boss']\nsandbox.shared_servers = ['open']", []);
    let boss = user(&server, "boss");
    for name in ["open", "closed"] {
        boss.request("PUT", &format!("mcp/{name}"), json!({"command": ["true"]})).is(204);
    }

    assert_eq!(boss.get("mcp").named("closed")["state"], "ready");
    let seen = user(&server, "a").get("mcp").json();
    assert_eq!([&seen[0]["name"], &seen[1]], [&json!("open"), &json!(null)]);
    boss.request("DELETE", "mcp/closed", "").is(204);
}

#[test]
fn a_socket_closes_when_its_token_expires_or_its_user_leaves_the_allow_list() {
    let server = with_accounts("accounts.allow = ['a', 'b']", []);
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let clients = [server.bearing(&token_until("a", now)), user(&server, "b"), user(&server, "a")];
    let [mut expiring, mut removed, mut staying] = clients.map(|client| client.socket("ws").unwrap());

    server.request("PUT", "settings/accounts.allow", json!({"value": ["a"]})).is(204);

    assert_eq!([removed.receive(), expiring.receive()], [None, None]);
    user(&server, "b").get("me").refuses(403, "NOT_ALLOWED");
    staying.send("{}");
    assert_eq!(staying.receive().unwrap()["code"], "VALIDATION_ERROR");
}
