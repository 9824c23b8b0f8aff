//! How each agent is pointed at the scripted model. The peers run with no sandbox, telemetry or update check.

use std::process::Command;

use lair_testkit::{Model, Scratch, Step, call, json, shell};

use crate::Setup;

#[derive(Clone, Copy, Debug)]
pub enum Contender {
    Lair,
    LairUnsandboxed,
    Codex,
    Pi,
}

impl Contender {
    /// A reply that makes this agent run `line`.
    pub fn shell(self, line: String) -> Step {
        match self {
            Self::Lair | Self::LairUnsandboxed => shell(line),
            Self::Codex => call("exec_command", json!({"cmd": line})),
            Self::Pi => call("bash", json!({"command": line})),
        }
    }

    /// The command that gives this agent a task. Its settings are written to the scratch home.
    pub fn command(self, setup: &Setup, scratch: &Scratch, model: &Model) -> Command {
        let url = model.base_url("vllm");
        let (program, arguments): (_, &[&str]) = match self {
            Self::Lair => return lair(setup, scratch, model, &["run", "go"]),
            Self::LairUnsandboxed => return lair(setup, scratch, model, &["run", "go", "--sandbox", "off"]),
            Self::Codex => {
                scratch.write(scratch.home.join(".codex/config.toml"), CODEX_SETTINGS.replace("URL", &url));
                ("codex", &["exec", "go"])
            }
            Self::Pi => {
                configure_pi(scratch, &url);
                ("pi", &["--offline", "--model", "mock/mock", "-p", "go"])
            }
        };
        let mut command = scratch.command(setup.peers.join(program));
        // They need to find Node.
        command
            .args(arguments)
            .env("MOCK_KEY", "dummy")
            .env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command
    }
}

pub fn lair(setup: &Setup, scratch: &Scratch, model: &Model, arguments: &[&str]) -> Command {
    let mut command = scratch.command(&setup.lair);
    command.args(arguments).args(model.flags("vllm")).args(["--max-steps", "10000"]);
    command
}

const CODEX_SETTINGS: &str = r#"
model = "gpt-5.5"
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "URL"
wire_api = "responses"
env_key = "MOCK_KEY"

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
exporter = "none"
metrics_exporter = "none"
trace_exporter = "none"

[features]
api_key_model_discovery = false
apps = false
daemon_updates = false
in_app_updates = false
plugins = false
remote_plugin = false
"#;

fn configure_pi(scratch: &Scratch, url: &str) {
    let folder = scratch.home.join(".pi/agent");
    let model = json!({"id": "mock", "contextWindow": 272_000, "maxTokens": 16_384});
    let provider =
        json!({"baseUrl": url, "api": "openai-completions", "apiKey": "$MOCK_KEY", "models": [model]});
    scratch.write(folder.join("models.json"), json!({"providers": {"mock": provider}}).to_string());
    scratch.write(
        folder.join("settings.json"),
        json!({"enableAnalytics": false, "cacheWarming": "off"}).to_string(),
    );
}
