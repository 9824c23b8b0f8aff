//! `/ws/exec`

use lair_testkit::{Model, json, say, wait_for};
use serde_json::Value;

use super::{audited, scan, stand_in, with_stand_ins};
use crate::{
    server::{
        accounts::{token, with_accounts},
        support::{GUEST, Server, Socket, TOKEN},
    },
    support::{Lair, assert_has},
};

/// The operator's scope is 127.0.0.1, and the guest's 127.0.0.2. `other` has none.
fn server(mut lair: Lair, model: Model) -> Server {
    let others = "server.tokens.other.token = 'other'\ncommand_tools.scopes.'token:guest' = ['127.0.0.2']";
    lair.configure(&format!("{GUEST}{others}"));
    lair.set_env("LAIR_TOKEN", TOKEN);
    Server::of(lair, model, &["--scope", "127.0.0.1"])
}

fn ask(socket: &mut Socket, kind: &str, payload: Value) -> Value {
    socket.send(json!({"type": kind, "payload": payload}));
    socket.receive().unwrap()
}

fn signed_in(server: &Server, token: &str) -> Socket {
    let mut socket = server.anonymous().socket("/ws/exec").unwrap();
    assert_eq!(ask(&mut socket, "auth", json!({"token": token}))["type"], "auth_success");
    socket
}

/// Returns the first frame of the answer.
fn execute(socket: &mut Socket, id: &str, line: &str) -> Value {
    let words: Vec<_> = line.split(' ').collect();
    ask(socket, "execute", json!({"command": words[0], "args": words[1..], "executionId": id}))
}

#[track_caller]
fn assert_refused(frame: &Value, cause: &str) {
    assert_eq!(frame["type"], "error", "{frame}");
    assert_has(frame["payload"]["message"].as_str().unwrap(), cause);
}

#[test]
fn a_line_that_fits_a_template_is_built_anew_and_streamed() {
    let mut lair = Lair::new();
    stand_in(&mut lair, "nmap", r#"echo "ran with $*" >&2; exit 3"#);
    let server = server(lair, Model::new([]));
    let mut socket = signed_in(&server, TOKEN);
    let first = execute(&mut socket, "a", "nmap 127.0.0.1 -F");
    let frames = [first, socket.receive().unwrap(), socket.receive().unwrap()];
    let line = "--unprivileged -n --max-rate 500 -F 127.0.0.1";
    assert_eq!(
        frames.map(|frame| json!([frame["payload"]["outputType"], frame["payload"]["data"]])),
        [
            json!(["command", format!("$ nmap {line}")]),
            json!(["stderr", format!("ran with {line}\n")]),
            json!(["error", "exit code 3"])
        ]
    );
    let last = socket.receive().unwrap();
    assert_eq!(
        json!([last["type"], last["payload"]["executionId"], last["payload"]["exitCode"]]),
        json!(["complete", "a", 3])
    );
}

#[test]
fn nothing_runs_without_a_token_a_template_a_scope_and_confirmation() {
    let server = server(with_stand_ins(), Model::new([]));
    let mut stranger = server.anonymous().socket("/ws/exec").unwrap();
    assert_refused(&execute(&mut stranger, "a", "nmap -F 127.0.0.1"), "not authenticated");
    assert_eq!(ask(&mut stranger, "auth", json!({"token": "wrong"}))["type"], "auth_error");
    assert_eq!(stranger.receive(), None);
    assert_eq!(server.with("origin", "http://other.example").socket("/ws/exec").err(), Some(403));

    let mut socket = signed_in(&server, TOKEN);
    assert_refused(&ask(&mut socket, "execute", json!({"command": 1})), "");
    for (line, cause) in [
        ("touch started", "no command tool runs"),
        ("nmap -F -iL list 127.0.0.1", "Write it like `nmap "),
        ("nmap -F 127.0.0.1 127.0.0.2", "Write it like `nmap "),
        ("nmap -F 127.0.0.2", "not wholly inside"),
        ("sqlmap -u http://127.0.0.1/?id=1 --batch", "needs confirmation"),
    ] {
        assert_refused(&execute(&mut socket, "a", line), cause);
    }
    assert!(!server.lair.exists("started"));
    assert_eq!(audited(&server.lair, "outcome"), ["refused"; 5]);
}

#[test]
fn each_user_has_only_the_scope_that_the_operator_gave_them() {
    let server = server(with_stand_ins(), Model::new([scan("127.0.0.1"), say("No.")]));
    assert_refused(&execute(&mut signed_in(&server, "other"), "a", "nmap -F 127.0.0.1"), "no scope is set");
    let mut session = server.bearing("guest").session(json!({"agent": "security"}));
    assert_has(
        session.say("Scan.").until("tool_result")["content"].as_str().unwrap(),
        "the scope (127.0.0.2)",
    );

    let mut socket = signed_in(&server, "guest");
    execute(&mut socket, "a", "nmap -F 127.0.0.2");
    assert_eq!(socket.until(|frame| frame["type"] == "complete")["payload"]["exitCode"], 0);
    assert_eq!(audited(&server.lair, "owner"), ["token:other", "token:guest", "token:guest"]);
}

#[test]
fn an_execution_ends_with_a_cancel_or_its_socket() {
    let mut lair = Lair::new();
    stand_in(&mut lair, "nmap", "sleep 600");
    let server = server(lair, Model::new([]));
    let mut socket = signed_in(&server, TOKEN);
    for id in ["a", "b", "c", "d"] {
        assert_eq!(execute(&mut socket, id, "nmap 127.0.0.1")["type"], "output");
    }
    assert_refused(&execute(&mut socket, "a", "nmap 127.0.0.1"), "a running execution");
    assert_refused(&execute(&mut socket, "e", "nmap 127.0.0.1"), "up to 4");
    assert_refused(&ask(&mut signed_in(&server, "guest"), "cancel", json!({"executionId": "b"})), "no such");
    let cancelled = json!({"type": "cancelled", "payload": {"executionId": "b"}});
    assert_eq!(ask(&mut socket, "cancel", json!({"executionId": "b"})), cancelled);
    assert_eq!(audited(&server.lair, "outcome"), ["started", "cancelled", "started", "started"]);
    drop(socket);
    wait_for("the others to end", || audited(&server.lair, "outcome") == ["cancelled"; 4]);
}

#[test]
fn an_account_runs_the_operators_tools_in_its_scope_and_reads_only_its_own_files() {
    let server = with_accounts("command_tools.scopes.'user:a' = ['127.0.0.1']", []);
    let tool = "description = 'Echoes.'\ncommand = ['echo', '{host}', ['-w', '{list}']]\n\
                parameters = {host.type = 'target', list = {type = 'path', optional = true}}";
    server.lair.write(server.lair.lair_home.join("tools/probe.toml"), tool);
    assert_refused(&execute(&mut signed_in(&server, &token("b")), "a", "echo 127.0.0.1"), "no scope is set");

    let mut socket = server.anonymous().socket("/ws/exec").unwrap();
    let welcome = ask(&mut socket, "auth", json!({"token": token("a")}));
    assert_eq!(welcome["payload"], json!({"userId": "a", "isPremium": false}));
    let operators = server.lair.write("private.txt", "heron");
    let line = format!("echo 127.0.0.1 -w {}", operators.display());
    assert_refused(&execute(&mut socket, "a", &line), "does not allow access");
    execute(&mut socket, "a", "echo 127.0.0.1");
    assert_eq!(socket.receive().unwrap()["payload"]["data"], "127.0.0.1\n");
}

#[test]
fn more_sockets_bring_no_more_executions_than_the_server_allows() {
    let mut lair = Lair::new();
    stand_in(&mut lair, "nmap", "sleep 600");
    lair.configure("server.max_turns = 1");
    lair.set_env("LAIR_TOKEN", TOKEN);
    let server = Server::of(lair, Model::new([]), &["--scope", "127.0.0.1"]);
    let [mut first, mut second] = [(); 2].map(|()| signed_in(&server, TOKEN));

    assert_eq!(execute(&mut first, "a", "nmap 127.0.0.1")["type"], "output");
    assert_refused(&execute(&mut second, "b", "nmap 127.0.0.1"), "no room for another run");
    assert_eq!(ask(&mut first, "cancel", json!({"executionId": "a"}))["type"], "cancelled");
    assert_eq!(execute(&mut second, "b", "nmap 127.0.0.1")["type"], "output");
}

#[test]
fn a_large_frame_is_refused_before_any_token() {
    let server = Server::start("", []);
    let mut socket = server.anonymous().socket("/ws/exec").unwrap();
    assert_refused(&ask(&mut socket, "auth", json!({"token": "x".repeat(200_000)})), "131072 bytes");
    assert_eq!(ask(&mut socket, "auth", json!({"token": TOKEN}))["type"], "auth_success");
}

#[test]
fn other_spellings_of_an_allowed_line_run_and_a_refusal_gives_an_example() {
    let mut lair = with_stand_ins();
    for program in ["dig", "curl"] {
        stand_in(&mut lair, program, "true");
    }
    lair.configure("rules.allow = ['sqlmap_test']");
    lair.set_env("LAIR_TOKEN", TOKEN);
    let server = Server::of(lair, Model::new([]), &["--scope", "127.0.0.1"]);
    for (line, built) in [
        ("sqlmap --url http://127.0.0.1/?a=1 --batch", "-u 'http://127.0.0.1/?a=1'"),
        ("sqlmap --url=http://127.0.0.1/ --level 2", "--level=2"),
        ("dig 127.0.0.1 A", "-q 127.0.0.1 -t A"),
        ("dig mx 127.0.0.1", "-q 127.0.0.1 -t MX"),
        ("nmap -F -p80 127.0.0.1", "-p 80"),
        ("curl --head http://127.0.0.1/", "-I"),
    ] {
        let frame = execute(&mut signed_in(&server, TOKEN), "a", line);
        assert_has(frame["payload"]["data"].as_str().unwrap_or_else(|| panic!("{line}: {frame}")), built);
    }
    let mut socket = signed_in(&server, TOKEN);
    assert_refused(
        &execute(&mut socket, "a", "sqlmap --url=http://127.0.0.1/ --dump"),
        "`sqlmap -u http://192.0.2.10/`",
    );
    assert_refused(&execute(&mut socket, "a", "dig 127.0.0.2 A"), "scope");
}

#[test]
fn a_run_by_hand_needs_scope_and_confirmation_and_joins_the_sessions_report() {
    let server = server(with_stand_ins(), Model::new([]));
    let session = server.session(json!({}));
    server.get(&session.path("report")).refuses(409, "NOTHING_TO_DO");
    assert_eq!(server.get(&session.path("tools")).json()["scope"], json!(["127.0.0.1"]));
    let run = |host: &str, confirmed: bool| {
        let call = json!({"tool": "sqlmap_test", "arguments": {"url": format!("http://{host}/")}, "confirmed": confirmed});
        session.post("tools", call).is(200).body.clone()
    };
    assert_has(&run("127.0.0.1", false), "confirmation");
    assert_has(&run("127.0.0.2", true), "scope");
    assert!(!server.lair.exists("started"));
    assert_has(&run("127.0.0.1", true), r#""failure":null"#);

    let runs = server.get(&session.path("assessment")).json()["runs"].take();
    assert_eq!([&runs[0]["outcome"], &runs[2]["outcome"], &runs[2]["via"]], ["refused", "succeeded", "web"]);
    assert_has(runs[2]["output"].as_str().unwrap(), "ran with -u");
    let report = server.get(&session.path("report?format=html"));
    assert!(report.head.contains("attachment") && report.body.contains("sqlmap -u"));
}
