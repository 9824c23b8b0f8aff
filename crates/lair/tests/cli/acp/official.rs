//! The protocol's TypeScript SDK as the editor. The test installs it from npm.

use std::{fs, path::Path, process::Command};

use lair_testkit::{Model, call, json, say, shell};

use crate::support::{LAIR, Lair, Run};

const SDK: &str = "@agentclientprotocol/sdk@2.12.1";

#[test]
#[ignore = "needs npm and its registry"]
fn the_official_client_allows_a_call_and_cancels_a_turn() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("acp-sdk");
    let mut npm = Command::new("npm");
    npm.args(["install", "--silent", "--no-audit", "--ignore-scripts", "--prefer-offline", "--prefix"]);
    assert!(npm.arg(&folder).arg(SDK).status().unwrap().success());
    fs::write(folder.join("client.mjs"), include_str!("client.mjs")).unwrap();

    let mut lair = Lair::new();
    lair.set_env("PATH", std::env::var_os("PATH").unwrap());
    lair.configure("rules.ask = ['run_command(touch *)']");
    let write = call("write_file", json!({"file_path": "b", "content": "x"})).reasoning("Next.");
    let model = Model::new([shell("touch a"), write, say("Done."), say("Stuck").stall()]);
    let mut client = lair.command("node");
    let run = Run::of(client.arg(folder.join("client.mjs")).args([LAIR, "acp"]).args(model.flags("vllm")));

    // The SDK complains there of any message that does not fit its schema.
    assert_eq!(run.exits(0).stderr, "");
    let seen =
        json!({"asked": ["Run touch a"], "diffs": ["x"], "stops": ["end_turn", "cancelled"], "loaded": 2});
    assert_eq!(run.json(), seen);
    assert!(lair.exists("a"));
}
