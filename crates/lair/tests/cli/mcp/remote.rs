//! Streamable HTTP and signing in, against a scripted server on loopback.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use lair_testkit::{Model, Request, Step, call, json, say, status, wait_for, with};
use serde_json::Value;

use super::{ALL, tool, warnings};
use crate::support::{Lair, Run, Running, assert_has};

fn answer(request: &Request) -> Step {
    if request.method != "POST" {
        return status(405, "");
    }
    let result = match request.json()["method"].as_str().unwrap() {
        "initialize" => json!({
            "protocolVersion": "2025-06-18", "capabilities": {"tools": {}, "resources": {}, "prompts": {}},
            "serverInfo": {"name": "remote", "version": "1"},
        }),
        "tools/list" => json!({"tools": [tool("ping")]}),
        "tools/call" => json!({"content": [{"type": "text", "text": "pong"}]}),
        "resources/list" => json!({"resources": [{"uri": "doc://a", "name": "A"}]}),
        "resources/templates/list" => {
            json!({"resourceTemplates": [{"uriTemplate": "doc://{id}", "name": "Any"}]})
        }
        "resources/read" => json!({"contents": [{"uri": "doc://a", "text": "The text of A."}]}),
        "prompts/list" => json!({"prompts": [{"name": "greet"}]}),
        "prompts/get" => {
            let text = format!("Greet {}.", request.json()["params"]["arguments"]["who"].as_str().unwrap());
            json!({"messages": [{"role": "user", "content": {"type": "text", "text": text}}]})
        }
        _ => return status(202, ""),
    };
    status(200, json!({"jsonrpc": "2.0", "id": request.json()["id"], "result": result}))
}

/// Serves MCP at `/mcp` to whoever has the `token`.
fn server(token: &'static str) -> Model {
    let guarded = move |request: &Request| match request.header("authorization") {
        Some(header) if header == format!("Bearer {token}") => answer(request),
        _ => status(401, "{}").header("www-authenticate", "Bearer"),
    };
    Model::new([]).route("/mcp", with(guarded))
}

fn lair_for(server: &Model, more: &str) -> Lair {
    let lair = Lair::new();
    lair.configure(&format!("[mcp_servers.far]\nurl = '{}/mcp'\n{more}", server.url()));
    lair
}

const HEADER: &str = "headers.Authorization = 'Bearer ${FAR_TOKEN}'";

#[test]
fn tools_resources_and_prompts_are_reached_with_a_header() {
    let server = server("hush-hush");
    let mut lair = lair_for(&server, HEADER);
    lair.set_env("FAR_TOKEN", "hush-hush");
    let read = |arguments| call("mcp__far__read_resource", arguments);
    let (run, _) = lair.task(
        [call("mcp__far__ping", json!({})), read(json!({})), read(json!({"uri": "doc://a"})), say("ok")],
        ALL,
    );
    let texts: Vec<_> = run.exits(0).results().into_iter().map(|(_, text)| text).collect();
    assert_eq!(texts, ["pong", "doc://a | A\ndoc://{id} | Any", "The text of A."]);

    assert_has(&lair.run(&["mcp", "resources"]).exits(0).stdout, "doc://{id}");
    assert_eq!(lair.run(&["mcp", "read", "far", "doc://a"]).exits(0).stdout, "The text of A.");
    let (_, unread) = std::io::pipe().unwrap();
    Run::of(lair.with_args(&["mcp", "read", "far", "doc://a"]).stdout(unread)).exits(0);
    assert_eq!(
        lair.run(&["mcp", "prompts", "--json"]).exits(0).json(),
        json!([{"name": "greet", "server": "far"}])
    );
    assert_eq!(lair.run(&["mcp", "prompt", "far", "greet", "who=1"]).exits(0).stdout, "Greet 1.\n");
}

#[test]
fn a_refusal_says_what_to_do_and_shows_no_secret() {
    let quoting =
        |request: &Request| status(403, format!("bad {}", request.header("authorization").unwrap()));
    let elsewhere = server("hush-hush");
    for (step, expected) in [
        (status(401, "{}"), "refused the Authorization header"),
        (with(quoting), "HTTP 403 Forbidden: bad Bearer (hidden)"),
        (status(404, "{}"), "Check its URL"),
        (status(307, "").header("location", format!("{}/mcp", elsewhere.url())), "HTTP 307"),
        (status(200, "<html>").header("content-type", "text/html"), "text/html"),
    ] {
        let server = Model::new([]).route("/mcp", step);
        let mut lair = lair_for(&server, HEADER);
        lair.set_env("FAR_TOKEN", "hush-hush");
        let (run, _) = lair.task([say("ok")], &[]);
        assert_has(&warnings(run.exits(0)), expected);
        assert!(!run.stdout.contains("hush-hush") && elsewhere.other_requests().is_empty());
    }
}

#[test]
fn a_server_that_has_only_the_newest_handshake_is_understood() {
    let newest = |request: &Request| {
        let body =
            |key: &str, value: Value| json!({"jsonrpc": "2.0", "id": request.json()["id"], key: value});
        match request.json()["method"].as_str().unwrap() {
            "initialize" => {
                status(400, body("error", json!({"code": -32022, "message": "Unsupported version"})))
            }
            "server/discover" => {
                let result = json!({
                    "resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}},
                    "ttlMs": 0, "cacheScope": "private",
                });
                status(200, body("result", result))
            }
            _ => answer(request),
        }
    };
    let server = Model::new([]).route("/mcp", with(newest));
    assert_eq!(lair_for(&server, "").run(&["mcp", "call", "far", "ping"]).exits(0).stdout, "pong\n");
}

/// Its first token has been revoked, so that only a renewed one works.
fn server_with_oauth() -> Model {
    let server = server("renewed");
    let url = server.url();
    let metadata = json!({
        "issuer": url, "authorization_endpoint": format!("{url}/authorize"), "token_endpoint": format!("{url}/token"),
        "registration_endpoint": format!("{url}/register"), "code_challenge_methods_supported": ["S256"],
        "response_types_supported": ["code"],
    });
    let token = |request: &Request| {
        let is_known = request.header("authorization").is_some_and(|header| header.starts_with("Basic "));
        let token =
            if request.text().contains("refresh_token=again") && is_known { "renewed" } else { "revoked" };
        status(200, json!({"access_token": token, "token_type": "Bearer", "refresh_token": "again"}))
    };
    server
        .route("/.well-known/oauth-authorization-server", status(200, metadata))
        .route("/register", status(201, json!({"client_id": "c", "client_secret": "s", "redirect_uris": []})))
        .route("/token", with(token))
}

/// Runs `lair mcp login`, and comes back from the page with `answer` as a browser would.
fn log_in(lair: &Lair, answer: &str) -> Run {
    let mut command = lair.command("sh");
    command.args(["-c", r#"exec "$0" mcp login far --store file 2>../page"#, crate::support::LAIR]);
    lair.write("../page", "");
    let running = Running::start(&mut command);
    wait_for("the page", || {
        lair.read("../page").contains("/authorize?") && lair.read("../page").ends_with('\n')
    });
    let page = lair.read("../page");
    let parameter =
        |name: &str| page.split(['?', '&', '\n']).find_map(|pair| pair.strip_prefix(name)).unwrap();
    let port = parameter("redirect_uri=http%3A%2F%2F127.0.0.1%3A").split('%').next().unwrap();
    for state in ["stray", parameter("state=")] {
        let mut browser = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
        write!(browser, "GET /callback?{answer}&state={state} HTTP/1.1\r\n\r\n").unwrap();
        browser.read_to_end(&mut Vec::new()).unwrap();
    }
    running.finish()
}

#[test]
fn tokens_are_stored_renewed_kept_to_their_url_and_deleted() {
    let server = server_with_oauth();
    let lair = lair_for(&server, "");
    let ping = || lair.run(&["mcp", "call", "far", "ping"]);
    assert_has(&ping().exits(1).stderr, "lair mcp login far");
    log_in(&lair, "error=access_denied").exits(1);
    assert_has(&lair.read("../page"), "access_denied");

    log_in(&lair, "code=1").exits(0);
    assert_eq!((ping().exits(0).stdout.as_str(), ping().exits(0).stdout.as_str()), ("pong\n", "pong\n"));
    assert_eq!(server.other_requests().iter().filter(|request| request.path == "/token").count(), 2);
    assert_has(&lair.run(&["auth", "list"]).stdout, "mcp.127_0_0_1.");

    let other = self::server("renewed");
    lair.write(
        ".mcp.json",
        json!({"mcpServers": {"far": {"url": format!("{}/mcp", other.url())}}}).to_string(),
    );
    lair.run(&["trust"]).exits(0);
    assert_has(&ping().exits(1).stderr, "lair mcp login far");
    assert!(other.other_requests().iter().all(|request| request.header("authorization").is_none()));

    lair.run(&["trust", "--revoke"]).exits(0);
    assert_has(&lair.run(&["mcp", "logout", "far"]).exits(0).stdout, "Deleted");
    ping().exits(1);
}
