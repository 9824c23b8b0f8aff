use std::os::unix::fs::symlink;

use lair_testkit::{Model, call, json, say, shell};

use super::support::{GUEST, Server, TOKEN};
use crate::support::{Lair, assert_has};

#[test]
fn a_token_is_needed_for_all_but_the_page_and_health() {
    let server = Server::start("", []);
    let anyone = server.anonymous();
    anyone.get("/health").is(200);
    assert_has(
        &anyone.get("/").is(200).head,
        "content-security-policy: default-src 'none'; script-src 'self';",
    );

    for client in [
        anyone.clone(),
        server.bearing(""),
        server.bearing(&TOKEN[1..]),
        server.bearing(&format!("{TOKEN}x")),
    ] {
        client.get("me").refuses(401, "UNAUTHORIZED");
        assert_eq!(client.socket("ws").err(), Some(401));
    }
    assert_eq!(anyone.get(&format!("me?token={TOKEN}")).json()["role"], "operator");
    assert!(!server.printed().contains(TOKEN));
}

#[test]
fn without_a_given_token_one_is_made_and_printed() {
    let server = Server::of(Lair::new(), Model::new([]), &[]);
    server.get("me").is(200);
    server.anonymous().get("me").is(401);
}

#[test]
fn no_auth_is_for_loopback_alone() {
    let server = Server::of(Lair::new(), Model::new([]), &["--no-auth"]);
    server.anonymous().get("settings").is(200);
    server.anonymous().with("origin", "http://other.example").get("me").refuses(403, "FOREIGN_ORIGIN");

    let refused = server.lair.run(&["serve", "--no-auth", "--host", "0.0.0.0", "--port", "0"]);
    assert_has(&refused.exits(2).stderr, "--no-auth");
}

#[test]
fn other_sites_are_kept_out_unless_listed() {
    let server =
        Server::start("server.hosts = ['lair.example']\nserver.origins = ['https://app.example/']", []);
    let own = format!("http://127.0.0.1:{}", server.port);
    for host in ["other.example", "localhost.other.example", "lair.example.other.example", ""] {
        server.with("host", host).get("/").refuses(403, "FOREIGN_HOST");
    }
    for origin in
        ["http://other.example", "null", "http://127.0.0.1:1", "http://localhost", "http://app.example"]
    {
        server.with("origin", origin).post("sessions", json!({})).refuses(403, "FOREIGN_ORIGIN");
        assert_eq!(server.with("origin", origin).socket("ws").err(), Some(403));
    }
    for (name, value) in [
        ("host", "LAIR.example:8443"),
        ("host", "[::1]:1"),
        ("origin", &own),
        ("origin", "https://lair.example"),
    ] {
        assert!(!server.with(name, value).get("me").is(200).head.contains("access-control"));
    }

    let listed = server.anonymous().with("origin", "https://app.example");
    let preflight =
        listed.with("access-control-request-headers", "authorization").request("OPTIONS", "sessions", "");
    assert_has(&preflight.is(204).head, "access-control-allow-headers: authorization");
    assert_has(&listed.get("me").is(401).head, "access-control-allow-origin: https://app.example");
}

#[test]
fn a_bound_token_works_from_its_addresses_as_only_a_proxy_may_state_them() {
    let tokens = "[server.tokens]\nnear = {token = 'near', addresses = ['127.0.0.0/30']}\n\
                  far = {token = 'far', addresses = ['127.9.0.0/16', '::1']}";
    let status =
        |server: &Server, token, hops| server.bearing(token).with("x-forwarded-for", hops).get("me").status;

    let direct = Server::start(tokens, []);
    assert_eq!([status(&direct, "near", "127.9.0.1"), status(&direct, "far", "127.9.0.1")], [200, 401]);

    let behind = Server::start(&format!("server.proxies = ['127.0.0.1', '127.5.0.0/24']\n{tokens}"), []);
    for hops in ["127.9.0.1", "127.8.0.1, 127.9.0.1:4000, 127.5.0.2", "::1", "::ffff:127.9.0.1"] {
        assert_eq!([status(&behind, "near", hops), status(&behind, "far", hops)], [401, 200], "{hops}");
    }
    for hops in ["127.9.0.1, 127.8.0.1", "127.9.0.1, junk", ""] {
        assert_eq!([status(&behind, "near", hops), status(&behind, "far", hops)], [401, 401], "{hops}");
    }
}

#[test]
fn workspaces_stay_under_the_root() {
    let server = Server::start(GUEST, []);
    symlink(&server.lair.home, server.lair.path("link")).unwrap();
    symlink(server.lair.root.join("absent"), server.lair.path("dangling")).unwrap();
    let beside = format!("{}-too", server.lair.workspace.display());
    for name in ["..", "../home", "..\\home", "new/../../out", "/", &beside, "link", "link/new", "dangling"] {
        server.post("sessions", json!({"workspace": name})).refuses(403, "FORBIDDEN");
    }
    server.get("skills?workspace=link").refuses(403, "FORBIDDEN");
    server.bearing("guest").post("sessions", json!({"workspace": "a/.git/hooks"})).refuses(403, "FORBIDDEN");
    assert_eq!(
        server.session(json!({"workspace": server.lair.path("in/side")})).view()["workspace"],
        "in/side"
    );

    let swapped = server.session(json!({"workspace": "swapped"}));
    std::fs::remove_dir(server.lair.path("swapped")).unwrap();
    symlink(&server.lair.home, server.lair.path("swapped")).unwrap();
    swapped.post("messages", json!({"text": "Go."})).refuses(403, "FORBIDDEN");
}

#[test]
fn a_client_cannot_work_among_lairs_own_files() {
    let lair = Lair::new();
    lair.configure(GUEST);
    let server = Server::of(lair, Model::new([]), &["-C", "../home"]);
    let create = |name: &str| server.bearing("guest").post("sessions", json!({"workspace": name}));

    for name in ["lair", "lair/projects", "lair/agents/new"] {
        assert_has(&create(name).refuses(403, "FORBIDDEN"), "lair's own files");
    }
    create("lair-too").is(201);
}

#[test]
fn a_clients_agent_cannot_read_the_file_that_names_the_tokens() {
    let lair = Lair::new();
    lair.write("../server.toml", format!("{GUEST}server.tokens.ci.token = 'another-clients'"));
    let read = call("read_file", json!({"file_path": lair.root.join("server.toml")}));
    // In capitals, which no filter of the output would know.
    let steps = [read, shell("tr a-z A-Z < ../server.toml"), say("Nothing.")];
    let server = Server::of(lair, Model::new(steps), &["--config", "../server.toml"]);
    let mut guest = server.bearing("guest").session(json!({}));

    guest.say("Read it.").finish();

    let seen = json!(guest.seen).to_string().to_lowercase();
    assert!(!seen.contains("server.tokens"), "{seen}");
}

#[test]
fn a_token_from_the_settings_only_runs_sessions_of_its_own() {
    let server = Server::start(GUEST, []);
    let guest = server.bearing("guest");
    let (operators, guests) = (server.session(json!({})), guest.session(json!({})));

    guest.get(&operators.path("log")).refuses(404, "NOT_FOUND");
    assert_eq!(guest.watch(&operators.id, 0).socket.receive().unwrap()["code"], "NOT_FOUND");
    assert_eq!(guest.get("sessions?all=true").json(), json!([guests.view()]));
    assert_eq!(server.get("sessions?all=true").json().as_array().unwrap().len(), 2);
    for route in [
        "GET settings",
        "PUT settings/approve",
        "DELETE settings/approve",
        "GET keys/audit",
        "PUT providers/openai/key",
        "DELETE providers/openai/key",
        "PUT mcp/a",
        "DELETE mcp/a",
        "POST mcp/a/start",
        "POST mcp/a/stop",
    ] {
        let (method, path) = route.split_once(' ').unwrap();
        guest.request(method, path, json!({"value": "all"})).refuses(403, "FORBIDDEN");
    }
    assert_eq!(guest.get("providers").named("vllm")["base_url"], json!(null));
}

#[test]
fn wrong_settings_stop_the_server_with_their_cause() {
    let taken = Server::start("", []);
    let lair = Lair::new();
    assert_has(
        &lair.run(&["serve", "--port", &taken.port.to_string()]).exits(2).stderr,
        "Choose another --port",
    );
    for (settings, cause) in [
        ("server.tokens.a = {token = 'x', addresses = ['127.0.0.300']}", "no address or CIDR range"),
        ("server.jwt.secret = '${NOT_SET}'", "NOT_SET"),
        ("server.tokens.a.addresses = ['::1']", "has no `token`"),
        ("server.tokens = {a.token = 'x', b.token = 'x'}", "the same token"),
        ("server.hosts = ['https://lair.example/']", "a name alone"),
    ] {
        lair.configure(settings);
        assert_has(&lair.run(&["serve", "--port", "0"]).exits(2).stderr, cause);
    }
}
