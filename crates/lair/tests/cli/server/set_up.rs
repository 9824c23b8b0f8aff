use std::{fs, path::Path};

use lair_testkit::{Model, call, json, say};

use super::support::Server;
use crate::support::assert_has;

/// The web UI's types are made from the committed copy.
#[test]
fn the_committed_openapi_document_is_the_one_that_is_served() {
    let served = format!("{:#}\n", Server::start("", []).get("openapi.json").is(200).json());
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../server/openapi.json");
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        fs::write(&path, &served).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == served,
        "the API has changed: run this test with UPDATE_OPENAPI=1"
    );
}

#[test]
fn a_key_goes_in_is_used_and_never_comes_out() {
    const KEY: &str = "sk-test-4be19c";
    let model = Model::new([say("Hi.")]);
    let server =
        Server::start(&format!("providers.deepseek.base_url = '{}'", model.base_url("deepseek")), []);
    let mut session = server.session(json!({"model": "deepseek"}));
    assert_has(
        &session.post("messages", json!({"text": "Hello."})).refuses(400, "VALIDATION_ERROR"),
        "needs a key",
    );

    let store =
        |key: &str| server.request("PUT", "providers/deepseek/key", json!({"key": key, "store": "file"}));
    store("two words").refuses(400, "VALIDATION_ERROR");
    store(&format!(" {KEY}\n")).is(204);

    session.say("Hello.").finish();
    assert_eq!(model.request(0).header("authorization"), Some(&*format!("Bearer {KEY}")));
    assert_eq!(server.get("providers").named("deepseek")["has_stored_key"], true);
    for path in ["providers", "settings", "keys/audit", &session.path("log")] {
        assert!(!server.get(path).is(200).body.contains(KEY));
    }
    server.request("DELETE", "providers/deepseek/key", "").is(204);
    session.until_state("idle");
    session.post("messages", json!({"text": "Again."})).refuses(400, "VALIDATION_ERROR");
}

#[test]
fn a_setting_holds_from_the_next_turn() {
    let server = Server::start("", [say("One."), call("list_files", json!({}))]);
    let mut session = server.session(json!({}));
    session.say("First.").finish();
    session.until_state("idle");

    assert_has(&server.request("PUT", "settings/max_step", json!({"value": 1})).is(400).body, "max_steps");
    server.request("PUT", "settings/max_steps", json!({"value": 1})).is(204);

    assert_eq!(session.say("Second.").until("turn_finished")["reason"], "max_steps");
    server.request("DELETE", "settings/max_steps", "").is(204);
    assert_has(&server.get("settings").body, r#"{"key":"max_steps","value":200"#);
}

#[test]
fn a_started_mcp_server_is_shared_and_a_stopped_one_is_not_offered() {
    let ping = || call("mcp__demo__ping", json!({}));
    let server = Server::start("approve = 'all'", [ping(), say("One."), ping(), say("Two."), say("Three.")]);
    server.lair.write("../mcp/server.sh", include_str!("../mcp/server.sh"));
    server
        .lair
        .write("../mcp/tools.json", r#"{"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]}"#);
    server.request("PUT", "mcp/demo", json!({"command": ["sh", "../mcp/server.sh", "../mcp"]})).is(204);
    assert_eq!(server.get("mcp").named("demo")["state"], "ready");

    assert_eq!(
        server.post("mcp/demo/start", json!({})).is(200).json()["tools"][0]["name"],
        "mcp__demo__ping"
    );
    let mut sessions = [(); 2].map(|()| server.session(json!({})));
    for session in &mut sessions {
        assert_eq!(session.say("Ping.").until("tool_result")["content"], "ran ping");
        session.finish();
    }
    assert_eq!(server.lair.read("../mcp/starts").lines().count(), 1);

    assert_eq!(server.post("mcp/demo/stop", json!({})).json()["state"], "stopped");
    assert!(!sessions[0].say("Again.").until("context_set").to_string().contains("mcp__demo"));
    server.request("DELETE", "mcp/demo", "").is(204);
    server.post("mcp/demo/start", json!({})).refuses(404, "NOT_FOUND");
}

#[test]
fn a_workspace_is_described() {
    let server = Server::start("", []);
    server.lair.write("app/Cargo.toml", "");
    server.lair.write("app/.claude/agents/mine.md", "---\ndescription: Mine.\n---\nHelp.");

    assert_eq!(server.get("project?workspace=app").json()["test_command"], "cargo test");
    assert_eq!(server.get("agents?workspace=app").named("mine")["file"], ".claude/agents/mine.md");
    assert_has(&server.get("providers/claude/models").is(200).body, "anthropic/claude");
}
