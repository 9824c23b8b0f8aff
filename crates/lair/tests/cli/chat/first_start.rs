//! From no settings to a first answer.

use lair_testkit::{Model, json, say, status};

use super::{
    chat,
    screen::{IDLE, Screen},
};
use crate::support::{Lair, assert_has};

#[test]
fn a_local_server_is_named_and_a_model_picked_from_its_list() {
    let lair = Lair::new();
    let list = status(200, json!({"data": [{"id": "tiny"}, {"id": "huge"}]}));
    let model = Model::new([say("Hello.")]).route("/models", list);
    let screen = Screen::start(lair.with_args(&[]));
    screen.expect("Welcome").press("vllm\r").expect("The URL").press("\x15").paste(&model.base_url("vllm"));
    screen.press("\r").expect("vllm/huge").press("huge\r").enter("Hi").expect("Hello.");
    assert_eq!(model.request(0).json()["model"], "huge");
    Screen::start(lair.with_args(&[])).expect(IDLE).expect("vllm/huge");
}

/// On macOS, it would reach the real keychain.
#[test]
#[cfg(target_os = "linux")]
fn a_key_is_hidden_checked_and_stored() {
    let lair = Lair::new();
    let list = lair_testkit::with(|request| match request.header("authorization") {
        Some("Bearer sk-right") => status(200, json!({"data": []})),
        _ => status(401, json!({"error": {"message": "unknown key"}})),
    });
    let model = Model::new([say("Hello.")]).route("/models", list);
    lair.configure(&format!("[providers.deepseek]\nbase_url = {:?}\n", model.base_url("deepseek")));
    let screen = Screen::start(lair.with_args(&[]));
    screen.expect("Welcome").press("deepseek\r").expect("▸ In a file").submit();
    screen
        .expect("Paste your key")
        .paste("sk-wrong")
        .press("\r")
        .expect("unknown key")
        .expect("Paste your key");
    screen.paste("sk-right\n").press("\r").expect("▸ deepseek/").submit().enter("Hi").expect("Hello.");
    assert_eq!(model.request(0).header("authorization"), Some("Bearer sk-right"));
    assert!(!screen.bytes().contains("sk-right") && !screen.bytes().contains("sk-wrong"));
    assert_has(&lair.run(&["auth", "list"]).stdout, "deepseek");
}

#[test]
fn the_verify_command_is_offered_once() {
    let lair = Lair::new();
    lair.write("Makefile", "test:\n\ttrue\n");
    let model = Model::new([]);
    Screen::start(lair.on(&model, &[])).expect("Yes, with make test").press("No\r").expect(IDLE);
    chat(&lair, []);
    assert!(!lair.exists(".lair"));

    let lair = Lair::new();
    lair.write("Cargo.toml", "");
    let screen = Screen::start(lair.on(&model, &[]));
    screen.expect("Yes, with cargo test").submit().expect(IDLE);
    assert_has(&lair.run(&["config", "show"]).stdout, "cargo test");
}

#[test]
fn an_editors_sign_in_only_sets_up_a_model() {
    let lair = Lair::new();
    let model = Model::new([]).route("/models", status(200, json!({"data": [{"id": "tiny"}]})));
    let mut screen = Screen::start(lair.with_args(&["acp", "--login"]));
    screen.expect("Welcome").press("vllm\r").expect("The URL").press("\x15").paste(&model.base_url("vllm"));
    screen.press("\r").expect("vllm/tiny").submit();
    assert!(screen.exits(0).is_restored());
    assert_has(&lair.run(&["config", "show"]).stdout, "vllm/tiny");
}

#[test]
fn a_worktrees_chat_reads_and_writes_the_settings_of_its_project() {
    let lair = Lair::new();
    lair.write("Cargo.toml", "");
    lair.commit_all();
    let model = Model::new([]);
    let start = || Screen::start(lair.on(&model, &["--worktree", "idea"]));
    start().expect("Yes, with cargo test").submit().expect(IDLE);
    assert_has(&lair.read(".lair/config.toml"), "cargo test");

    lair.write(".lair/config.toml", "[models.\"vllm/projects-own\"]\ncontext_window = 50000\n");
    lair.run(&["trust"]).exits(0);
    start().expect(IDLE).enter("/model").expect("vllm/projects-own");
}
