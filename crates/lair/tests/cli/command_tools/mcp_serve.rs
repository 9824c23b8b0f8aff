//! `lair mcp serve`

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use lair_testkit::{json, wait_for};
use serde_json::Value;

use super::{audited, stand_in, with_stand_ins};
use crate::support::{LAIR, assert_has};

#[test]
fn a_client_gets_the_tools_under_the_same_scope_and_confirmation() {
    let lair = with_stand_ins();
    let server = json!({"command": LAIR, "args": ["mcp", "serve", "--scope", "127.0.0.1"],
                        "env": {"LAIR_HOME": lair.lair_home}});
    lair.write(".mcp.json", json!({"mcpServers": {"inner": server}}).to_string());
    lair.run(&["trust"]).exits(0);
    let call = |words: &[&str]| lair.run(&[&["mcp", "call", "inner"], words].concat());

    assert_has(
        &call(&["nmap_scan", "target=127.0.0.2", "scan_type=quick"]).exits(1).stderr,
        "not wholly inside",
    );
    assert_has(&call(&["sqlmap_test", "url=http://127.0.0.1/"]).exits(1).stderr, "needs confirmation");
    assert!(!lair.exists("started"));
    assert_has(&call(&["nmap_scan", "target=127.0.0.1", "scan_type=quick"]).exits(0).stdout, "-F 127.0.0.1");
    assert_eq!(audited(&lair, "via"), ["mcp"; 3]);
    assert_eq!(lair.run(&["sessions", "list", "--json"]).json(), json!([]));
}

#[test]
fn output_comes_as_progress_and_a_call_ends_with_a_cancellation_or_its_client() {
    let mut lair = with_stand_ins();
    stand_in(&mut lair, "nmap", "echo so far; sleep 600");
    let mut command = lair.with_args(&["mcp", "serve", "--scope", "127.0.0.1"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut send = |mut message: Value| {
        message["jsonrpc"] = json!("2.0");
        writeln!(input, "{message}").unwrap();
    };
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    send(json!({"id": 0, "method": "initialize", "params": client}));
    assert_has(&output.next().unwrap().unwrap(), "\"name\":\"lair\"");
    send(json!({"method": "notifications/initialized"}));

    for id in [1, 2] {
        let arguments = json!({"target": "127.0.0.1", "scan_type": "quick"});
        let params = json!({"name": "nmap_scan", "arguments": arguments, "_meta": {"progressToken": id}});
        send(json!({"id": id, "method": "tools/call", "params": params}));
        assert_has(&output.next().unwrap().unwrap(), "so far");
    }
    send(json!({"method": "notifications/cancelled", "params": {"requestId": 1}}));
    wait_for("the first to end", || audited(&lair, "outcome") == ["cancelled", "started"]);
    drop(input);
    assert!(server.wait().unwrap().success());
    assert_eq!(audited(&lair, "outcome"), ["cancelled"; 2]);
}
