//! Servers that die, hang or babble, and a lair that is stopped.

use std::net::{TcpListener, TcpStream};

use lair_testkit::{Model, json, say, wait_for};
use rustix::process::{Pid, Signal, test_kill_process};

use super::{ALL, DEMO, SERVER, declared, demo, tool, warnings, with_demo};
use crate::support::{Running, assert_has};

#[test]
fn a_server_that_cannot_start_costs_only_itself() {
    let others = r#"
        [mcp_servers]
        missing = { command = "no-such-program" }
        dying = { command = ["sh", "-c", "echo bad key $API_KEY >&2; exit 7"], env = { API_KEY = "sk-hush-hush" } }
        silent = { command = ["sh", "-c", "echo warming up >&2; sleep 600"], startup_timeout_seconds = 2 }
        babbling = { command = ["sh", "-c", "yes '{nonsense'"], startup_timeout_seconds = 1 }
    "#;
    let (run, model) = with_demo(others, [tool("a")]).task([demo("a"), say("ok")], ALL);
    assert_eq!(
        (declared(&model), run.exits(0).results()),
        (vec!["mcp__demo__a".into()], vec![(false, "ran a".into())])
    );
    for part in [
        "missing has stopped: `no-such-program` cannot be run",
        "dying has stopped: `sh` exited with status 7. It last printed:\n  bad key (hidden)",
        "silent did not start within 2s",
        "warming up",
        "babbling did not start",
    ] {
        assert_has(&warnings(&run), part);
    }
}

#[test]
fn after_a_crash_the_next_call_starts_the_server_again() {
    let lair = with_demo("", [tool("crash"), tool("a")]);
    let results = lair.task([demo("crash"), demo("a"), say("ok")], ALL).0.exits(0).results();
    assert_has(&results[0].1, "exited with status 3. It last printed:\n  out of cheese");
    assert_eq!(results[1], (false, "ran a".into()));
    assert_eq!(
        (lair.read("../mcp/starts").lines().count(), lair.read("../mcp/log").matches("crash").count()),
        (2, 1)
    );
}

#[test]
fn a_call_that_takes_too_long_is_cancelled_and_the_server_kept() {
    let lair = with_demo("", [tool("hang"), tool("a")]);
    lair.configure(&format!("{DEMO}timeout_seconds = 2"));
    let results = lair.task([demo("hang"), demo("a"), say("ok")], ALL).0.exits(0).results();
    assert_has(&results[0].1, "did not answer within 2s");
    assert_eq!(results[1], (false, "ran a".into()));
    assert_eq!(
        (
            lair.read("../mcp/starts").lines().count(),
            lair.read("../mcp/log").matches("notifications/cancelled").count()
        ),
        (1, 1)
    );
}

#[test]
fn a_server_can_tidy_up_when_the_run_ends() {
    let lair = with_demo("", []);
    let tidy = "trap ': >../tidied; exit' TERM; sh ../mcp/server.sh ../mcp; : >../tidied";
    lair.configure(&format!("mcp_servers.demo.command = ['sh', '-c', \"{tidy}\"]"));
    lair.task([say("ok")], &[]).0.exits(0);
    assert!(lair.exists("../tidied"));
}

#[test]
fn no_process_of_a_server_outlives_lair() {
    for signal in [Signal::INT, Signal::KILL] {
        let lair = with_demo("", [tool("hang")]);
        let stubborn =
            "trap '' TERM HUP; sleep 600 & echo $! >>../mcp/starts; sh ../mcp/server.sh ../mcp; wait";
        lair.configure(&format!("mcp_servers.demo.command = ['sh', '-c', \"{stubborn}\"]"));
        let model = Model::new([demo("hang")]);
        let running = Running::start(&mut lair.on(&model, &["run", "Work.", "--json", "--approve", "all"]));
        wait_for("the call", || lair.exists("../mcp/log") && lair.read("../mcp/log").contains("tools/call"));
        running.signal(signal);
        let run = running.finish();
        if signal == Signal::INT {
            assert_has(&run.exits(130).results()[0].1, "Interrupted");
        }
        for pid in lair.read("../mcp/starts").lines() {
            wait_for("the server's end", || {
                test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_err()
            });
        }
    }
}

#[test]
fn a_faulty_handshake_is_named_as_the_cause_and_not_the_exit_that_follows() {
    let lair = with_demo("", []);
    lair.write("../mcp/server.sh", SERVER.replace(r#","version":"1""#, ""));
    assert_has(&lair.run(&["mcp", "tools"]).exits(1).stderr, "missing field `version`");
}

#[test]
fn a_server_is_not_asked_for_lists_that_it_did_not_declare() {
    let lair = with_demo("", []);
    for kind in ["resources", "prompts"] {
        assert_eq!(lair.run(&["mcp", kind, "--json"]).exits(0).json(), json!([]));
        assert!(!lair.read("../mcp/log").contains(kind));
    }
}

#[test]
fn resources_are_listed_although_the_server_ignores_the_request_for_templates() {
    let lair = with_demo("", []);
    let listing = r#"resources/list:*) reply '{"resources":[{"uri":"doc://a","name":"A"}]}' ;;"#;
    let server = SERVER.replace(r#"{"tools":{}}"#, r#"{"resources":{}}"#);
    lair.write("../mcp/server.sh", server.replace("tools/call:hang) ;;", listing));
    lair.configure(&format!("{DEMO}startup_timeout_seconds = 2"));
    assert_has(&lair.run(&["mcp", "resources"]).exits(0).stdout, "doc://a");
}

#[test]
fn an_agents_refusal_that_matches_no_tool_gets_a_warning() {
    let lair = with_demo("", [tool("delete")]);
    lair.write(".lair/agents/careful.md", "---\ndisallowedTools: mcp__demo__remove\n---\nGo.");
    let (run, _) = lair.task([say("ok")], &["--agent", "careful"]);
    assert_has(&warnings(run.exits(0)), "\"mcp__demo__remove\" of the agent careful matches no tool");
}

#[test]
fn a_url_where_nothing_listens_is_named_with_the_cause() {
    // The port of an open connection is taken, so no other test can begin to listen on it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connection = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let entry = format!("[mcp_servers.far]\nurl = 'http://{}/mcp'", connection.local_addr().unwrap());
    let run = with_demo(&entry, []).run(&["mcp", "tools", "far"]);
    assert_has(&run.exits(1).stderr, "far cannot be reached: Connection refused");
}
