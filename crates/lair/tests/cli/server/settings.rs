//! Changing the settings of a server that runs.

use lair_testkit::{json, wait_for};

use super::support::{GUEST, Server};
use crate::support::assert_has;

#[test]
fn nothing_is_saved_that_would_not_work() {
    let server = Server::start("max_steps = 9", []);
    for (key, value, cause) in [
        ("model", "${UNSET}", "UNSET"),
        ("model", "nobody/model", "nobody"),
        ("team.models.kobold", "nobody/model", "nobody"),
        ("agent", "codnig", "coding"),
        ("rules.deny", "run_comand(rm *)", "run_comand"),
        ("server.hosts", "${UNSET}", "UNSET"),
        ("server.proxies", "nearby", "nearby"),
        ("server.tokens.ci.token", "${UNSET}", "UNSET"),
        ("accounts.github.client_id", "id", "client_secret"),
    ] {
        let reply = server.request("PUT", &format!("settings/{key}"), json!({"value": value}));
        assert_has(&reply.refuses(400, "VALIDATION_ERROR"), cause);
    }
    server.request("PUT", "settings/rules.deny", json!({"value": "run_command(rm *)"})).is(204);
    assert_has(&server.restart().get("settings").is(200).body, "run_command(rm *)");
}

#[test]
fn settings_that_are_broken_can_be_mended() {
    let server = Server::start("agent = 'gone'\nrules.deny = ['gone']", []);
    server.request("DELETE", "settings/agent", "").is(204);
    server.request("PUT", "settings/rules.deny", json!({"value": []})).is(204);
}

#[test]
fn a_token_that_is_taken_out_of_the_file_loses_its_sockets_and_streams() {
    let server = Server::start(&format!("{GUEST}server.tokens.ci.token = '${{UNSET}}'"), []);
    assert_has(&server.printed(), "a token is left out");
    let guest = server.bearing("guest");
    let mut session = guest.session(json!({}));
    let (_, mut stream) = guest.open("GET", &session.path("events"), "");

    server.lair.configure("");

    assert_eq!(session.socket.receive(), None);
    std::io::copy(&mut stream, &mut std::io::sink()).unwrap();
    wait_for("a refusal", || guest.get("me").status == 401);
}

#[test]
fn folders_are_offered_and_a_tilde_makes_none() {
    let server = Server::start("", []);
    for file in ["shop/src/a", "Blog/a", ".hidden/a"] {
        server.lair.write(file, "");
    }
    assert_eq!(server.get("folders").json(), json!(["Blog", "shop"]));
    assert_eq!(server.get("folders?workspace=shop").json(), json!(["src"]));
    server.post("sessions", json!({"workspace": "~/shop"})).refuses(403, "FORBIDDEN");
    assert!(!server.lair.exists("~"));
}

#[test]
fn an_mcp_server_with_a_quoted_secret_is_refused_and_one_without_its_program_is_broken() {
    let server = Server::start("", []);
    let quoted = json!({"command": ["true"], "env": {"API_KEY": "'${KEY}'"}});
    assert_has(&server.request("PUT", "mcp/a", quoted).refuses(400, "VALIDATION_ERROR"), "quotes");
    server.request("PUT", "mcp/a", json!({"command": ["no-such-program"]})).is(204);
    assert_eq!(server.get("mcp").named("a")["state"], "broken");
}
