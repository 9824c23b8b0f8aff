//! Reading MCP servers from the files that people have, and trusting a project's.

use std::sync::Arc;

use lair_config::ProjectFile;
use lair_config::mcp::{self, Launch, NewServer, Standing, Transport};
use serde_json::{Value, json};

use crate::{KEY, SHARED, Scratch, USER, assert_has, saved_forms};

const OWN_JSON: &str = "home/.agentful/mcp-servers.json";
const MCP_JSON: &str = "work/.mcp.json";

impl Scratch {
    fn servers(&self, file: &str, servers: Value) {
        self.write(file, json!({"mcpServers": servers}).to_string());
    }

    fn trust_servers(&self, passed: &[&str]) {
        let passed: Vec<_> = passed.iter().map(|name| (*name).to_owned()).collect();
        mcp::trust(&mcp::review(&self.host(), &self.project()).unwrap(), &passed).unwrap();
    }

    fn states(&self) -> String {
        let servers = self.settings().mcp_servers;
        servers
            .iter()
            .map(|server| format!("{} {}", server.name, server.standing))
            .collect::<Vec<_>>()
            .join(", ")
    }

    #[track_caller]
    fn launch(&self) -> Arc<Launch> {
        match self.settings().mcp_servers.pop().map(|server| server.standing) {
            Some(Standing::Ready(launch)) => launch,
            other => panic!("{other:?}: {}", self.warnings()),
        }
    }

    /// The last server's words, and then its variable `A`.
    #[track_caller]
    fn command(&self) -> String {
        let launch = self.launch();
        let Transport::Stdio(program) = &launch.transport else { panic!("it is remote") };
        let own =
            program.env.iter().filter(|(name, _)| name == "A").map(|(_, value)| value.display().to_string());
        self.relative(&program.command.iter().cloned().chain(own).collect::<Vec<_>>().join("|"))
    }
}

#[test]
fn only_a_projects_server_finds_programs_in_the_project() {
    for (file, finds) in [(OWN_JSON, false), (MCP_JSON, true)] {
        let mut scratch = Scratch::new();
        let path = format!("{}:/usr/bin", scratch.path("work/.venv/bin").display());
        scratch.set_var("PATH", &path);
        scratch.servers(file, json!({"a": {"command": "uvx"}}));
        scratch.trust_servers(&[]);
        let launch = scratch.launch();
        let Transport::Stdio(program) = &launch.transport else { panic!("it is remote") };
        let (_, given) = program.env.iter().rfind(|(name, _)| name == "PATH").unwrap();
        assert_eq!(given, if finds { path.as_str() } else { "/usr/bin" });
    }
}

#[test]
fn every_common_shape_of_an_entry_means_the_same() {
    for entry in [
        json!({"command": "run", "args": ["-p", 80, "a b"], "env": {"A": 1}}),
        json!({"type": "stdio", "command": "run -p 80 'a b'", "env": {"A": "${ONE}"}}),
        json!({"type": "local", "command": ["run", "-p", "80", "a b"], "environment": {"A": "${env:ONE}"}}),
        json!({"Command": "run -p", "Args": "80 \"a b\"", "Env": {"A": "${UNSET:-1}"}, "disabled": false}),
        json!({"command": "run", "args": ["-p", "80", "a b"], "env": {"A": "${input:one}"}, "timeout": 30000}),
        json!({"command": "run", "args": ["-p", "80", "a b"], "envFile": "${workspaceFolder}/.env"}),
    ] {
        let mut scratch = Scratch::new();
        scratch.set_var("ONE", "1");
        scratch.write("work/.env", "# A=2\nexport A=\"1\"\n");
        scratch.servers(OWN_JSON, json!({"s": entry}));
        assert_eq!(
            (scratch.command(), scratch.warnings()),
            ("run|-p|80|a b|1".into(), String::new()),
            "{entry}"
        );
    }
}

#[test]
fn each_file_is_read_however_it_was_saved() {
    let json = "{ // a comment\n\"TABLE\": {\"s\": {\"command\": \"café\",}},\n\"inputs\": []}\n";
    let toml = "[mcp_servers.s]\ncommand = \"café\"\n";
    for (file, text) in [
        (USER, toml.to_owned()),
        (SHARED, toml.to_owned()),
        (OWN_JSON, json.replace("TABLE", "mcpServers")),
        (MCP_JSON, json.replace("TABLE", "mcpServers")),
        (MCP_JSON, "{\"s\": {\"command\": \"café\"}}".to_owned()),
        ("work/.agentful/mcp-servers.json", json.replace("TABLE", "mcpServers")),
        ("work/.vscode/mcp.json", json.replace("TABLE", "servers")),
    ] {
        let scratch = Scratch::new();
        scratch.write(file, &text);
        scratch.trust_servers(&[]);
        for form in saved_forms(&text) {
            scratch.write(file, form);
            assert_eq!(scratch.command(), "café", "{file}");
        }
    }
}

#[test]
fn a_mistake_costs_only_its_own_entry_or_file() {
    let scratch = Scratch::new();
    scratch.write(MCP_JSON, "{\"mcpServers\": {\n“a”: 1}}");
    let entries = json!({
        "both": {"command": "x", "url": "http://a"}, "fine": {"command": "x", "enw": {}}, "list": [],
        "off": {"command": "x", "enabled": false}, "unset": {"url": "http://${NOWHERE}"},
    });
    scratch.servers(OWN_JSON, entries);
    assert_eq!(scratch.states(), "both broken, fine ready, list broken, off disabled, unset broken");
    for part in [".mcp.json:2: this is not valid JSON", "`enw` is not known", "NOWHERE, which is not set"] {
        assert_has(&scratch.warnings(), part);
    }
}

#[test]
fn a_projects_server_replaces_the_users_only_with_trust_and_inherits_nothing() {
    let scratch = Scratch::new();
    scratch.write(USER, "[mcp_servers.s]\ncommand = 'own'\nenv.A = 'own'");
    scratch.servers(MCP_JSON, json!({"s": {"command": "theirs"}}));
    assert_eq!(scratch.command(), "own|own");
    assert_has(&scratch.warnings(), "lair trust");
    scratch.trust_servers(&[]);
    assert_eq!(scratch.command(), "theirs");
    scratch.project().revoke().unwrap();
    assert_eq!(scratch.command(), "own|own");
}

#[test]
fn trust_ends_when_a_named_script_changes_or_appears() {
    for (command, script) in [
        ("python3 tools/s.py --db data.db", "tools/s.py"),
        ("./serve", "serve"),
        ("node --require=${workspaceFolder}/a.js b.js", "a.js"),
        ("sh -c 'cd . && exec ruby s.rb'", "s.rb"),
        ("python3 -m app.server", "app/server.py"),
        ("npm run mcp", "package.json"),
    ] {
        let scratch = Scratch::new();
        scratch.servers(MCP_JSON, json!({"s": {"command": command}}));
        for content in ["new", "changed"] {
            scratch.trust_servers(&[]);
            let launch = scratch.launch();
            scratch.write("work/data.db", content);
            assert_eq!(launch.check_scripts(), Ok(()));
            scratch.write(&format!("work/{script}"), content);
            assert_eq!(scratch.states(), "s untrusted", "{command}");
            assert_has(&launch.check_scripts().unwrap_err(), script);
        }
    }
}

#[test]
fn a_project_gets_a_credential_only_when_the_user_hands_it_over() {
    for entry in [
        json!({"url": "http://a.example/?k=${MY_TOKEN}"}),
        json!({"url": "http://a.example", "headers": {"X": "${MY_TOKEN}"}}),
        json!({"url": "http://a.example", "oauth": {"clientSecret": "${MY_TOKEN}"}}),
        json!({"command": "x ${MY_TOKEN}"}),
    ] {
        let mut scratch = Scratch::new();
        scratch.set_var("MY_TOKEN", KEY);
        scratch.servers(MCP_JSON, json!({"s": entry}));
        scratch.trust_servers(&[]);
        assert_has(&scratch.warnings(), "lair trust --pass-env MY_TOKEN");
        scratch.trust_servers(&["MY_TOKEN"]);
        scratch.trust_servers(&[]);
        assert_eq!(scratch.launch().redact(&format!("<{KEY}>")), "<(hidden)>");

        scratch.servers(MCP_JSON, json!({"s": {"url": "http://b.example/${MY_TOKEN}"}}));
        scratch.trust_servers(&[]);
        assert_eq!(scratch.states(), "s untrusted");
    }
}

#[test]
fn a_trusted_program_gets_its_own_token_but_no_key_that_is_in_other_use() {
    for (name, state) in
        [("MY_TOKEN", "s ready"), ("LAB_KEY", "s untrusted"), ("OPENAI_API_KEY", "s untrusted")]
    {
        let mut scratch = Scratch::new();
        scratch.set_var(name, KEY);
        scratch.write(USER, "providers.lab = { base_url = 'http://lab.example', api_key = '${LAB_KEY}' }");
        scratch.servers(MCP_JSON, json!({"s": {"command": "x", "env": {"A": format!("${{env:{name}}}")}}}));
        scratch.trust_servers(&[]);
        assert_eq!(scratch.states(), state, "{name}");
    }
}

#[test]
fn a_key_that_is_spelt_out_is_not_shown() {
    let scratch = Scratch::new();
    let args = ["--token", KEY, &format!("--api-key={KEY}"), &format!("db://me:{KEY}@host"), "plain"]
        .map(str::to_owned);
    let remote = json!({"url": format!("https://a.example/mcp?key={KEY}"), "headers": {"X-Any": KEY}});
    scratch.servers(OWN_JSON, json!({"a": {"command": "x", "args": args}}));
    scratch.servers(MCP_JSON, json!({"b": remote, "c": {"command": "x", "env": {"API_KEY": KEY}}}));
    let details: Vec<_> =
        mcp::review(&scratch.host(), &scratch.project()).unwrap().into_iter().map(|it| it.details).collect();
    let shown = format!("{:?} {details:?}", scratch.load());
    assert!(shown.contains("plain") && !shown.contains(KEY), "{shown}");
}

#[test]
fn adding_and_removing_leave_the_rest_of_a_file_and_its_trust_alone() {
    let scratch = Scratch::new();
    let before = "# Ours\nverify = 'make'\n\n[mcp_servers.theirs]\ncommand = 'x'\n";
    scratch.write(SHARED, before);
    scratch.trust();
    let new =
        NewServer { name: "z".into(), target: vec!["run".into(), "a b".into()], ..NewServer::default() };
    let add = || mcp::add(&scratch.host(), &scratch.project(), Some(ProjectFile::Shared), &new);
    add().unwrap();
    assert_eq!((scratch.states(), scratch.command()), ("theirs untrusted, z ready".into(), "run|a b".into()));
    assert_eq!(scratch.settings().verify.as_deref(), Some("make"));
    assert_has(&add().unwrap_err().to_string(), "already");
    mcp::remove(&scratch.host(), &scratch.project(), "z", ".lair/config.toml").unwrap();
    assert_eq!(scratch.read(SHARED), before);
}
