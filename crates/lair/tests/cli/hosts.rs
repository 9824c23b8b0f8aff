//! Access to single hosts. Each "public" name is served by a proxy of the test's own, so nothing leaves the machine.

use lair_testkit::{Model, Step, call, json, online, raw, say, shell, wait_for};
use rustix::process::Signal;

use super::chat::chat;
use crate::support::{Lair, Run, assert_has, with_toolchains};

/// A local service, and its address.
fn service() -> (Model, String) {
    let server = Model::new([]).route("/bird", raw("heron\n"));
    let address = server.url().trim_start_matches("http://").to_owned();
    (server, address)
}

/// A plain TCP client, which knows no proxy.
fn dial(address: &str) -> String {
    let path = address.replace(':', "/");
    format!("exec 3<>/dev/tcp/{path} && printf 'GET /bird HTTP/1.1\\r\\n\\r\\n' >&3 && grep -m1 heron <&3")
}

fn behind_proxy() -> (Lair, Model) {
    let (mut lair, (proxy, address)) = (Lair::new(), service());
    lair.set_env("http_proxy", format!("http://me:corporate-word@{address}"));
    lair.set_env("no_proxy", "127.0.0.1");
    (lair, proxy)
}

fn get(host: &str) -> Step {
    shell(format!("curl -fsS http://{host}/bird"))
}

#[test]
#[ignore = "needs bubblewrap or namespaces"]
fn one_local_service_is_opened_for_commands_and_the_check_and_no_other() {
    let (lair, (_open, allowed), (closed, other)) = (Lair::new(), service(), service());
    let steps = [shell(dial(&allowed)), shell(dial(&other)), say("ok")];
    let (run, _) = lair.task(steps, &["--allow-host", &allowed, "--verify", &dial(&allowed)]);
    assert_eq!(run.exits(0).results()[0], (false, "heron\n".to_owned()));
    assert_has(&run.results()[1].1, r#"hosts: ["localhost:PORT"]"#);
    assert!(closed.other_requests().is_empty());
}

#[test]
#[ignore = "needs bubblewrap or namespaces"]
fn a_host_that_is_approved_once_serves_that_command_alone() {
    let (lair, (_server, address)) = (Lair::new(), service());
    let asking = call("run_command", json!({"command": dial(&address), "hosts": [address]}));
    let model = Model::new([asking, shell(dial(&address)), say("ok")]);
    let mut terminal = lair.attend(&model, &["run", "Work."]);
    terminal.expect(&format!("access to {address}")).expect("Allow?").type_line("y");
    let results = terminal.process.finish().results();
    assert_eq!((results[0].0, results[1].0), (false, true), "{results:?}");
}

#[test]
#[ignore = "needs bubblewrap or namespaces, and curl"]
fn listed_hosts_go_through_the_users_proxy_and_others_get_a_hint() {
    let (lair, proxy) = behind_proxy();
    let steps = [get("docs.example.com"), get("example.com"), shell("env"), say("ok")];
    let (run, _) = lair.task(steps, &["--allow-host", "*.example.com"]);
    let results = run.exits(0).results();
    assert_eq!(results[0].1, "heron\n");
    assert_has(&results[1].1, r#"run it again with hosts: ["example.com"]"#);
    assert!(!results[2].1.contains("corporate-word"));
    let [request] = &proxy.other_requests()[..] else { panic!("the other host was reached") };
    assert_eq!(request.path, "http://docs.example.com/bird");
    assert_eq!(request.header("proxy-authorization"), Some("Basic bWU6Y29ycG9yYXRlLXdvcmQ="));
}

#[test]
#[ignore = "needs bubblewrap or namespaces, and curl"]
fn a_running_command_raises_one_approval_for_each_new_host() {
    let (lair, proxy) = behind_proxy();
    let twice = |host| shell(format!("curl -fsS http://{host}/bird; curl -fsS http://{host}/bird"));
    let model = Model::new([twice("one.example"), twice("two.example"), get("two.example"), say("ok")]);
    let mut terminal =
        lair.attend(&model, &["run", "Work.", "--verify", "curl -fsS http://one.example/bird"]);
    terminal.expect("access to one.example").expect("Allow?").type_line("s");
    terminal.expect("access to two.example").expect("Allow?").type_line("n");
    let run = terminal.process.finish();
    assert_eq!(
        (run.exits(0).results()[0].1.as_str(), run.events("request_opened").len()),
        ("heron\nheron\n", 2)
    );
    assert!(proxy.other_requests().iter().all(|request| request.path.contains("one.example")));
}

#[test]
#[ignore = "needs bubblewrap or namespaces, and curl"]
fn a_command_that_waited_for_a_host_at_a_crash_is_not_run_again() {
    let (lair, _proxy) = behind_proxy();
    let model = Model::new([shell("echo ran >> count; curl -fsS http://one.example/bird"), say("ok")]);
    let mut terminal = lair.attend(&model, &["run", "Work."]);
    terminal.expect("Allow?").process.signal(Signal::KILL);
    terminal.process.finish();
    let run = Run::of(&mut lair.on(&model, &["resume", "--json", "--approve", "all"]));
    assert_has(&run.exits(0).results()[0].1, "Outcome unknown");
    assert_eq!(lair.read("count"), "ran\n");
}

#[test]
#[ignore = "needs bubblewrap or namespaces, and curl"]
fn a_tunnel_reaches_an_allowed_port_and_a_rule_against_the_network_holds_for_hosts() {
    let (lair, (_server, address)) = (Lair::new(), service());
    let steps = || [shell(format!("curl -fsS --noproxy '' --proxytunnel http://{address}/bird")), say("ok")];
    assert_eq!(lair.task(steps(), &["--approve", "all"]).0.results()[0].1, "heron\n");
    lair.configure("rules.deny = ['network']");
    assert_has(&lair.task(steps(), &["--approve", "all"]).0.results()[0].1, "403");
}

#[test]
fn the_check_gets_the_network_that_the_session_was_granted() {
    let (lair, (_server, address)) = (Lair::new(), service());
    let flags = ["--approve", "all", "--verify", &dial(&address)];
    lair.task([online("true"), say("ok")], &flags).0.exits(0);
    lair.task([shell("true"), say("ok")], &flags).0.exits(1);
}

#[test]
#[ignore = "needs bubblewrap or namespaces"]
fn grants_are_listed_and_a_revoked_one_closes_its_port() {
    let (lair, (_server, address)) = (Lair::new(), service());
    let (screen, _model) = chat(&lair, []);
    screen.enter(&format!("/permissions allow {address}")).expect("1. commands and web_fetch to reach");
    lair.write("dial", dial(&address));
    screen.enter("!bash dial > first");
    wait_for("the first command", || lair.exists("first") && lair.read("first") == "heron\n");
    screen.pause().enter("/permissions revoke 1").expect("Nothing is granted");
    screen.enter("!bash dial || echo closed > second");
    wait_for("the second command", || lair.exists("second"));
}

#[test]
fn a_host_that_cannot_be_meant_is_refused_with_its_cause() {
    let run = Lair::new().task([say("ok")], &["--allow-host", "localhost"]).0;
    assert_has(&run.exits(2).stderr, "needs its port");
}

#[test]
#[ignore = "needs bubblewrap or namespaces, npm, pip, cargo and their registries"]
fn packages_are_installed_with_only_the_registries_allowed() {
    let lair = with_toolchains();
    lair.write(
        "Cargo.toml",
        "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nitoa = '1'\n[workspace]\n",
    );
    lair.write("src/lib.rs", "");
    lair.write("package.json", "{}");
    let lines =
        ["npm install --no-audit is-number", "python3 -m venv v && v/bin/pip install six", "cargo fetch"];
    let (run, _) =
        lair.task(lines.map(shell).into_iter().chain([say("ok")]), &["--allow-host", "registries"]);
    assert!(run.exits(0).results().iter().all(|(is_error, _)| !is_error), "{:?}", run.results());
    assert!(lair.exists("node_modules/is-number") && lair.read("Cargo.lock").contains("itoa"));
}
