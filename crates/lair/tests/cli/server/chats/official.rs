//! The protocols' own clients, which these tests install from npm.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{Arc, OnceLock},
};

use lair_testkit::{call, json, say, with};
use serde_json::Value;

use super::{ASK, classmate::add_essay, write};
use crate::{
    server::support::{Server, TOKEN},
    support::Run,
};

const PACKAGES: [&str; 3] = ["ai@6.0.347", "agents@0.33.0", "zod@4.6.7"];

/// Runs a script against the server, and returns what it prints.
fn run(server: &Server, name: &str, script: &str) -> Value {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    let folder = FOLDER.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("chat-clients");
        let mut npm = Command::new("npm");
        npm.args(["install", "--silent", "--no-audit", "--ignore-scripts", "--prefer-offline"]);
        assert!(
            npm.args(["--legacy-peer-deps", "--prefix"])
                .arg(&folder)
                .args(PACKAGES)
                .status()
                .unwrap()
                .success()
        );
        folder
    });
    fs::write(folder.join(name), script).unwrap();
    let mut node = server.lair.command("node");
    node.env("PATH", std::env::var_os("PATH").unwrap()).arg(folder.join(name));
    Run::of(node.args([&format!("127.0.0.1:{}", server.port), TOKEN])).exits(0).json()
}

#[test]
#[ignore = "needs npm and its registry"]
fn the_ai_sdk_approves_denies_answers_and_regenerates() {
    let steps = [
        write("a").and_call("write_file", json!({"file_path": "b", "content": "x"})).reasoning("Two files."),
        call("ask_user", json!({"question": "Which?"})),
        say("Done."),
        say("Welcome."),
        say("Any time."),
    ];
    let server = Server::start(ASK, steps);

    let seen = run(&server, "ai_sdk.mjs", include_str!("ai_sdk.mjs"));

    let calls = ["output-available", "output-denied", "output-available"];
    assert_eq!(
        seen,
        json!([
            ["Write."],
            ["Two files.", calls[0], calls[1], calls[2], "Done."],
            ["Thanks."],
            ["Any time."]
        ])
    );
    assert!(server.lair.exists("a") && !server.lair.exists("b"));
}

#[test]
#[ignore = "needs Node 22, npm and its registry"]
fn the_agents_transport_denies_approves_and_resumes() {
    let essay = Arc::new(OnceLock::<Value>::new());
    let delete =
        |essay: Arc<OnceLock<Value>>| with(move |_| call("deleteTask", json!({"taskId": essay.get()})));
    let server =
        Server::start("", [delete(essay.clone()), delete(essay.clone()), say("Gone."), say("Half").stall()]);
    essay.set(add_essay(&server)).unwrap();

    let seen = run(&server, "agents.mjs", include_str!("agents.mjs"));

    assert_eq!(seen, json!([["output-denied", "output-available", "Gone."], ["Half"]]));
    assert!(!server.get("study/records/task").is(200).body.contains("mitosis"));
}
