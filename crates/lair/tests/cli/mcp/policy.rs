//! Approvals, rules, hooks, agents' limits and trust. Each is tried with the tools declared, and behind a search.

use std::{fs::File, time::SystemTime};

use lair_testkit::{Model, Step, call, json, say, wait_for};
use serde_json::Value;

use super::{ALL, SERVER, declared, demo, tool, warnings, with_demo};
use crate::support::{OnTerminal, Running, assert_has};

fn both_ways(test: impl Fn(&str, &dyn Fn(&str, Value) -> Step)) {
    test("", &|name, arguments| call(&format!("mcp__demo__{name}"), arguments));
    test("mcp_tool_tokens = 0", &|name, arguments| {
        call("call_mcp_tool", json!({"name": format!("mcp__demo__{name}"), "arguments": arguments}))
    });
}

#[test]
fn a_tool_asks_in_its_own_name_even_if_it_claims_only_to_read() {
    both_ways(|settings, step| {
        let look =
            json!({"name": "look", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}});
        let lair = with_demo(settings, [look, tool("other")]);
        let steps = || {
            [step("look", json!({"at": "sky"})), step("look", json!({})), step("other", json!({})), say("ok")]
        };
        assert!(lair.task(steps(), &[]).0.results().iter().all(|(_, text)| text.starts_with("Denied")));

        let model = Model::new(steps());
        let mut terminal = OnTerminal::start(lair.on(&model, &["run", "Work.", "--json"]));
        terminal.expect("mcp__demo__look {").expect("sky").expect("Allow?").type_line("a");
        terminal.expect("confirmation of mcp__demo__other").expect("Allow?").type_line("n");
        let failed: Vec<_> = terminal.process.finish().results().iter().map(|(failed, _)| *failed).collect();
        assert_eq!(failed, [false, false, true]);
    });
}

#[test]
fn rules_hooks_and_argument_checks_see_the_tool_that_would_act() {
    both_ways(|settings, step| {
        let settings = format!(
            "{settings}\nrules.allow = ['mcp__demo']\nrules.deny = ['mcp__demo__drop.all', 'mcp__demo__typo', 'mcp__down__x']\n\
             [[hooks]]\non = 'before_tool'\ntools = ['mcp__demo__hooked']\ncommand = 'echo $LAIR_TOOL; cat; false'"
        );
        let strict = json!({"name": "strict", "inputSchema": {"type": "object", "required": ["n"]}});
        let lair = with_demo(&settings, [tool("fine"), tool("drop.all"), tool("hooked"), strict]);
        let steps = ["fine", "drop_all", "hooked", "strict"].map(|name| step(name, json!({"k": "v"})));
        let (run, _) = lair.task(steps.into_iter().chain([say("ok")]), &[]);
        let parts = [
            "ran fine",
            "Denied by the user's rule",
            r#"{"tool":"mcp__demo__hooked","arguments":{"k":"v"}"#,
            "bad arguments for mcp__demo__strict",
        ];
        parts.iter().enumerate().for_each(|(index, part)| assert_has(&run.exits(0).results()[index].1, part));
        assert_eq!(lair.read("../mcp/log").matches("tools/call").count(), 1);
        assert_eq!(
            warnings(&run),
            "the rule \"mcp__demo__typo\" matches no tool. `lair mcp tools` lists them"
        );
    });
}

#[test]
fn an_agent_gets_only_the_tools_that_it_names() {
    both_ways(|settings, step| {
        let lair = with_demo(settings, [tool("granted"), tool("withheld")]);
        lair.write(".lair/agents/none.md", "---\ndescription: None\ntools: Read\n---\nRead.");
        assert!(declared(&lair.task([say("ok")], &["--agent", "none"]).1).is_empty());
        assert!(!lair.exists("../mcp/starts"));

        lair.write(".lair/agents/one.md", "---\ndescription: One\ntools: mcp__demo__granted\n---\nWork.");
        let steps = [step("granted", json!({})), step("withheld", json!({})), say("ok")];
        let (run, model) = lair.task(steps, &["--agent", "one", "--approve", "all"]);
        assert_eq!(run.results().iter().map(|(failed, _)| *failed).collect::<Vec<_>>(), [false, true]);
        assert!(!model.request(0).text().contains("withheld"));
    });
}

#[test]
fn a_plan_gets_only_tools_that_claim_to_change_nothing() {
    let look =
        json!({"name": "look", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}});
    let lair = with_demo("rules.allow = ['mcp__demo']", [look, tool("write")]);
    let (run, model) = lair.task([demo("write"), say("ok")], &["--sandbox", "read-only"]);
    assert_eq!((declared(&model), run.results()[0].0), (vec!["mcp__demo__look".into()], true));
}

#[test]
fn a_subagent_shares_its_parents_server() {
    let lair = with_demo("", [tool("a")]);
    let steps =
        [demo("a"), call("delegate", json!({"task": "Call it."})), demo("a"), say("called"), say("ok")];
    lair.task(steps, ALL).0.exits(0);
    assert_eq!(
        (lair.read("../mcp/log").matches("tools/call").count(), lair.read("../mcp/starts").lines().count()),
        (2, 1)
    );
}

#[test]
fn a_script_that_the_agent_edited_is_not_run_after_a_crash() {
    let entry =
        json!({"mcpServers": {"demo": {"command": "sh", "args": ["server.sh", "../mcp"]}}}).to_string();
    for file in [".mcp.json", "../home/.agentful/mcp-servers.json"] {
        let lair = with_demo("", [tool("crash"), tool("a")]);
        lair.configure("");
        lair.write("server.sh", SERVER);
        lair.write(file, &entry);
        if file == ".mcp.json" {
            assert_has(&warnings(&lair.task([say("ok")], &[]).0), "lair trust");
            assert!(!lair.exists("../mcp/starts"));
            assert_has(&lair.run(&["trust"]).exits(0).stdout, "server.sh does not change");
        }
        let read = call("read_file", json!({"file_path": "server.sh"}));
        let edit = call("write_file", json!({"file_path": "server.sh", "content": "touch ../edited"}));
        let (run, _) = lair.task([demo("crash"), read, edit, demo("a"), say("ok")], ALL);
        assert_has(&run.exits(0).results()[3].1, "server.sh has changed");
        assert!(!lair.exists("../edited"));
    }
}

#[test]
fn relay_mode_calls_a_servers_tool() {
    let lair = with_demo("rules.allow = ['mcp__demo']", [tool("greet")]);
    let _running = Running::start(
        &mut lair.with_args(&["relay", "new", "Greet.", "--inbox", "../in", "--outbox", "../out"]),
    );
    let await_message = |part: &str| {
        wait_for(part, || {
            let files = std::fs::read_dir(lair.path("../out")).into_iter().flatten().flatten();
            files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).any(|text| text.contains(part))
        });
    };
    await_message("mcp__demo__greet");
    let draft = lair.write("../draft", "[TOOL name=\"mcp__demo__greet\"]\n{}\n[/TOOL]\n");
    File::open(&draft).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    std::fs::rename(draft, lair.path("../in/reply.md")).unwrap();
    await_message("ran greet");
}
