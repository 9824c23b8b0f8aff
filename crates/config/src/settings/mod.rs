//! The settings in force, and how they come about.

pub(crate) mod above;
mod declare;
pub(crate) mod edit;
pub(crate) mod entry;
pub(crate) mod expand;
pub(crate) mod kind;
pub(crate) mod load;
mod merge;
pub(crate) mod overrides;
pub(crate) mod schema;
pub mod sections;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::str::FromStr;

pub use lair_protocol::Approve;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use self::declare::table;
use self::kind::{Field, Kind};
pub use self::sections::{ModelSettings, ProviderSettings};

/// How long a model can be asked to think, from the least to the most.
pub const EFFORTS: &[&str] = &["none", "minimal", "low", "medium", "high", "xhigh", "max"];

table! {
    /// Every value has been checked, and every path is absolute.
    pub struct Settings {
        /// `provider/model`, or a provider alone for its default model. Without one, lair takes a usable provider for
        /// which the settings name a model, else the first in `lair models --providers` that has a key.
        #[setting(Text, Free)]
        pub model: Option<String>,
        /// The address for the provider of the `model` that is in force at the same layer, and for no other.
        #[setting(Url, Never)]
        pub base_url: Option<String>,
        /// The model that `base_url` came with. `None` if no model is set.
        #[serde(skip)]
        pub base_url_model: Option<String>,
        /// The models that are tried in order when the model keeps failing. Each needs its key.
        #[setting(List(&Text), Free)]
        pub fallback_models: Vec<String>,
        /// How long the model thinks. Without it, the model decides.
        #[setting(Choice(EFFORTS), Free)]
        pub reasoning_effort: Option<String>,
        /// The temperature, where the model accepts one. Without it, the model's own applies.
        #[setting(Number(0.0, 2.0), Free)]
        pub temperature: Option<f64>,
        /// The longest reply, in place of the model's own limit.
        #[setting(COUNT, Free)]
        pub max_output_tokens: Option<u64>,
        /// The model's window in tokens, in place of the one that lair knows. It does not apply to fallbacks.
        #[setting(COUNT, Free)]
        pub context_window: Option<u64>,
        /// The agent of a new session.
        #[setting(Text, Free)]
        pub agent: String = "coding".into(),
        /// A command that must pass before the work counts as done.
        #[setting(Command, Trusted)]
        pub verify: Option<String>,
        /// Whether a passing `verify` is run again with the old tests and the old code. `false` keeps its bare exit status.
        #[setting(Switch, Trusted)]
        pub proof: bool = true,
        /// Whether files are saved before a turn changes them. `false` saves nothing, and protects no large file.
        #[setting(Switch, Trusted)]
        pub undo: bool = true,
        /// The most model requests in a turn.
        #[setting(COUNT, Stricter)]
        pub max_steps: u32 = 200,
        /// The most US dollars for a turn. It needs the price of the model and of each fallback.
        #[setting(DOLLARS, Stricter)]
        pub max_cost: Option<f64>,
        /// What happens when a call needs approval. Without it, lair asks if someone can answer.
        #[setting(Choice(&["none", "ask", "all"]), Stricter)]
        pub approve: Option<Approve>,
        /// The hosts that command tools may be aimed at.
        #[setting(List(&Target), Never)]
        pub scope: crate::TargetScope,
        /// Commands that run `on` the event `before_tool`, `after_tool`, `turn_end`, `session_start`, `message_sent`,
        /// `notification` or `before_compaction`. A hook without `tools` is for every tool, and one without
        /// `timeout_seconds` has 60. One with `only_if` is for the calls that match one of those rules. One with a
        /// `claude_matcher` is in Claude Code's format.
        #[setting(List(&Table(Hook::FIELDS)), Trusted, adds_up)]
        pub hooks: Vec<Hook>,
        /// The address of a SearXNG server, which `web_search` then asks in place of the model's provider.
        #[setting(Url, Never)]
        pub searxng_url: Option<String>,
        /// The most tokens that declaring all MCP tools may take. Above it, the model searches for them.
        #[setting(AMOUNT, Free)]
        pub mcp_tool_tokens: usize = 5_000,
        #[setting(table)]
        pub sandbox: SandboxSettings,
        #[setting(table)]
        pub shell: ShellSettings,
        #[setting(table)]
        pub rules: Rules,
        #[setting(table)]
        pub relay: RelaySettings,
        #[setting(table)]
        pub providers: BTreeMap<String, ProviderSettings>,
        /// By `provider/model`, or by the model's id alone.
        #[setting(table)]
        pub models: BTreeMap<String, ModelSettings>,
        /// By the agent's name.
        #[setting(table)]
        pub agents: BTreeMap<String, AgentSettings>,
        #[setting(table)]
        pub container: sections::ContainerSettings,
        #[setting(table)]
        pub command_tools: sections::CommandToolSettings,
        #[setting(table)]
        pub team: sections::TeamSettings,
        #[setting(table)]
        pub cluster: sections::ClusterSettings,
        #[setting(table)]
        pub server: sections::ServerSettings,
        #[setting(table)]
        pub accounts: sections::AccountSettings,
        #[setting(table)]
        pub study: sections::StudySettings,
        #[serde(skip)]
        pub mcp_servers: Vec<crate::mcp::Server>,
        /// The folder that these settings were read for.
        #[serde(skip)]
        pub folder: PathBuf,
        /// The working folder that an `appsettings.json` names. It may not exist yet.
        pub workspace: Option<PathBuf>,
        /// The variables that any layer expands into a key or a header.
        #[serde(skip)]
        pub secret_vars: BTreeSet<String>,
    }
}

impl Settings {
    /// The model that is set for an agent, in place of the one in its file.
    pub fn model_of_agent(&self, agent: &str) -> Option<&str> {
        self.agents.iter().find(|(name, _)| crate::is_same(name, agent))?.1.model.as_deref()
    }
}

table! {
    #[derive(PartialEq, Eq)]
    pub struct AgentSettings {
        /// The agent's model, in place of the one in its file, unless the user picks one for the session.
        #[setting(Text, Free)]
        pub model: Option<String>,
    }
}

/// What commands and file tools may change, and where commands run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SandboxMode {
    ReadOnly,
    /// Like `Workspace`, with commands in a container.
    Container,
    #[default]
    Workspace,
    Off,
}

impl FromStr for SandboxMode {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(text.into_deserializer())
    }
}

table! {
    #[derive(PartialEq, Eq)]
    pub struct SandboxSettings {
        /// What commands and file tools may change, and where commands run.
        #[setting(Choice(&["read-only", "container", "workspace", "off"]), Stricter)]
        pub mode: SandboxMode = SandboxMode::Workspace,
        /// Whether every command may use the network.
        #[setting(Switch, Stricter)]
        pub network: bool = false,
        /// What commands and `web_fetch` may reach unasked, such as `*.example.com` or `localhost:5432`. The word
        /// `registries` stands for your package registries. The flag is `--allow-host`.
        #[setting(List(&Host), Trusted, adds_up)]
        pub hosts: Vec<String>,
        /// Further folders that may be changed.
        #[setting(List(&Path), Trusted, adds_up)]
        pub writable: Vec<PathBuf>,
        /// Variables that commands get although they look like secrets.
        #[setting(List(&Variable), Never, adds_up)]
        pub pass_env: Vec<String>,
        /// The MCP servers that confined sessions get, although servers run outside the sandbox.
        #[setting(List(&Text), Never, adds_up)]
        pub shared_servers: Vec<String>,
        /// The memory that one command of a confined session may use, in MiB.
        #[setting(Whole(16, 1 << 30), Never)]
        pub confined_memory_mb: u64 = 4096,
        /// The processes and threads that such a command may have.
        #[setting(Whole(8, 1 << 20), Never)]
        pub confined_processes: u64 = 1024,
    }
}

table! {
    #[derive(PartialEq, Eq)]
    pub struct ShellSettings {
        /// The time limit of a command that names none.
        #[setting(SECONDS, Free)]
        pub timeout_seconds: u64 = 120,
        /// How much of a command's output the model gets.
        #[setting(Whole(1, lair_protocol::MAX_RESULT_BYTES as u64), Free)]
        pub max_output_bytes: usize = 49_000,
    }
}

table! {
    #[derive(PartialEq, Eq)]
    pub struct Rules {
        /// Calls that are approved without asking, such as `run_command(git fetch *)`.
        #[setting(List(&Command), Trusted, adds_up)]
        pub allow: Vec<String>,
        /// Calls that need approval.
        #[setting(List(&Command), Free, adds_up)]
        pub ask: Vec<String>,
        /// Calls that are refused.
        #[setting(List(&Command), Free, adds_up)]
        pub deny: Vec<String>,
        /// The rules from files above the workspace, each with the path from its file's folder to the workspace.
        #[serde(skip)]
        pub from_above: Vec<(String, PathBuf)>,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    pub on: HookEvent,
    /// Empty means every tool.
    #[serde(default)]
    pub tools: Vec<String>,
    pub command: String,
    #[serde(default = "Hook::default_timeout")]
    pub timeout_seconds: u64,
    /// For a hook from a file above the workspace, the way from that file's folder down to the workspace.
    #[serde(default)]
    pub way_down: PathBuf,
    #[serde(default)]
    pub is_projects: bool,
    pub claude_matcher: Option<String>,
    #[serde(default)]
    pub only_if: Vec<String>,
    /// The folder of the plugin that it comes with.
    pub plugin: Option<String>,
}

impl Hook {
    const FIELDS: &[Field] = &[
        Field { name: "on", kind: Kind::Choice(HookEvent::NAMES), required: true },
        Field { name: "tools", kind: Kind::List(&Kind::Text), required: false },
        Field { name: "command", kind: Kind::Command, required: true },
        Field { name: "timeout_seconds", kind: schema::SECONDS, required: false },
        Field { name: "claude_matcher", kind: Kind::Text, required: false },
        Field { name: "only_if", kind: Kind::List(&Kind::Command), required: false },
        Field { name: "plugin", kind: Kind::Text, required: false },
    ];

    fn default_timeout() -> u64 {
        60
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookEvent {
    BeforeTool,
    AfterTool,
    TurnEnd,
    SessionStart,
    MessageSent,
    Notification,
    BeforeCompaction,
}

impl HookEvent {
    const NAMES: &[&str] = &[
        "before_tool",
        "after_tool",
        "turn_end",
        "session_start",
        "message_sent",
        "notification",
        "before_compaction",
    ];
}

table! {
    #[derive(PartialEq, Eq)]
    pub struct RelaySettings {
        /// The folder in which relay mode looks for the chat's replies.
        #[setting(Path, Trusted)]
        pub inbox: Option<PathBuf>,
        /// The folder to which relay mode writes its messages.
        #[setting(Path, Trusted)]
        pub outbox: Option<PathBuf>,
        /// The longest message of relay mode.
        #[setting(Whole(1000, u32::MAX as u64), Free)]
        pub max_message_chars: usize = 60_000,
    }
}
