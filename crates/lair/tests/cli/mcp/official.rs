//! The protocol's reference servers, which these tests install from npm.

use std::{
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::OnceLock,
};

use lair_testkit::{call, json, say, wait_for};

use super::{ALL, warnings};
use crate::support::{Lair, Running, assert_has};

const VERSION: &str = "2026.8.31";

fn script(server: &str) -> String {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    let folder = FOLDER.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mcp-servers-{VERSION}"));
        let packages =
            ["everything", "filesystem"].map(|name| format!("@modelcontextprotocol/server-{name}@{VERSION}"));
        let mut npm = Command::new("npm");
        npm.args(["install", "--silent", "--no-audit", "--ignore-scripts", "--prefer-offline", "--prefix"]);
        assert!(npm.arg(&folder).args(packages).status().unwrap().success());
        folder
    });
    format!("{}/node_modules/@modelcontextprotocol/server-{server}/dist/index.js", folder.display())
}

/// With the `PATH` that has Node.
fn lair_with(entry: &str) -> Lair {
    let mut lair = Lair::new();
    lair.set_env("PATH", std::env::var_os("PATH").unwrap());
    lair.configure(&format!("[mcp_servers.it]\nstartup_timeout_seconds = 60\n{entry}"));
    lair
}

#[test]
#[ignore = "needs npm and its registry"]
fn the_filesystem_server_reads_and_writes_the_workspace_only() {
    let lair = lair_with(&format!("command = ['node', '{}', '.']", script("filesystem")));
    lair.write("../outside.txt", "outside");
    let read = |path| call("mcp__it__read_text_file", json!({"path": lair.path(path)}));
    let write = call("mcp__it__write_file", json!({"path": lair.path("a.txt"), "content": "héllo"}));
    let (run, _) = lair.task([write, read("a.txt"), read("../outside.txt"), say("ok")], ALL);
    let results = run.exits(0).results();
    assert_eq!(
        (lair.read("a.txt"), &results[1], results[2].0),
        ("héllo".into(), &(false, "héllo".into()), true)
    );
    assert_eq!(warnings(&run), "");
}

fn try_everything(lair: &Lair) {
    let steps = [
        call("mcp__it__get-sum", json!({"a": 2, "b": 3})),
        call("mcp__it__get-tiny-image", json!({})),
        // It outlasts the timeout, but reports progress.
        call("mcp__it__trigger-long-running-operation", json!({"duration": 6, "steps": 12})),
        call("mcp__it__read_resource", json!({"uri": "demo://resource/dynamic/text/1"})),
        say("ok"),
    ];
    let (run, _) = lair.task(steps, ALL);
    let results = run.exits(0).results();
    assert!(results.iter().all(|(failed, _)| !failed) && warnings(&run).is_empty(), "{}", run.stdout);
    assert_has(&results[0].1, "5");
    assert_eq!(run.events("tool_result")[1]["images"][0]["media_type"], "image/png");
    assert_has(&serde_json::to_string(&run.events("tool_output")).unwrap(), "of 12");
    assert_has(&results[3].1, "Resource 1");

    assert_has(&lair.run(&["mcp", "call", "it", "get-sum", "a=20", "b=22"]).exits(0).stdout, "42");
    assert_has(&lair.run(&["mcp", "resources"]).exits(0).stdout, "demo://resource/static/");
    assert_has(&lair.run(&["mcp", "prompt", "it", "args-prompt", "city=Oslo"]).exits(0).stdout, "Oslo");
}

#[test]
#[ignore = "needs npm and its registry"]
fn the_everything_server_works_over_stdio() {
    try_everything(&lair_with(&format!(
        "command = ['node', '{}']\ntimeout_seconds = 4",
        script("everything")
    )));
}

#[test]
#[ignore = "needs npm and its registry"]
fn the_everything_server_works_over_http() {
    let script = script("everything");
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let lair = lair_with(&format!("url = 'http://{address}/mcp'\ntimeout_seconds = 4"));
    let mut node = lair.command("node");
    let _server = Running::start(
        node.args([&script, "streamableHttp"]).env("PORT", address.port().to_string()).stdin(Stdio::null()),
    );
    wait_for("the server", || TcpStream::connect(address).is_ok());
    try_everything(&lair);
}
