//! The settings in force, and how they come about.

mod above;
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

use secrecy::SecretString;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

/// Every value has been checked, and every path is absolute.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// `provider/model`, or a provider alone for its default model.
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// The model that `base_url` came with: the URL is for its provider alone. `None` if no model is set.
    #[serde(skip)]
    pub base_url_model: Option<String>,
    pub fallback_models: Vec<String>,
    pub reasoning_effort: Option<String>,
    pub temperature: Option<f64>,
    pub max_output_tokens: Option<u64>,
    pub context_window: Option<u64>,
    pub agent: String,
    pub verify: Option<String>,
    /// Whether files are saved before a turn changes them.
    pub undo: bool,
    pub max_steps: u32,
    pub max_cost: Option<f64>,
    /// `None` leaves it to the front end: ask if someone can answer.
    pub approve: Option<Approve>,
    pub sandbox: SandboxSettings,
    /// What command tools may be aimed at.
    pub scope: crate::TargetScope,
    pub shell: ShellSettings,
    pub rules: Rules,
    pub hooks: Vec<Hook>,
    pub relay: RelaySettings,
    pub container: sections::ContainerSettings,
    pub command_tools: sections::CommandToolSettings,
    pub team: sections::TeamSettings,
    pub cluster: sections::ClusterSettings,
    pub server: sections::ServerSettings,
    pub accounts: sections::AccountSettings,
    pub study: sections::StudySettings,
    /// The most that declaring every MCP tool may take. Above it, the model searches for them.
    pub mcp_tool_tokens: usize,
    #[serde(skip)]
    pub mcp_servers: Vec<crate::mcp::Server>,
    /// The working folder that an `appsettings.json` names. It may not exist yet.
    pub workspace: Option<PathBuf>,
    pub providers: BTreeMap<String, ProviderSettings>,
    /// By `provider/model`, or by the model's id alone.
    pub models: BTreeMap<String, ModelSettings>,
    /// By the agent's name.
    pub agents: BTreeMap<String, AgentSettings>,
    /// The variables that any layer expands into a key or a header.
    #[serde(skip)]
    pub secret_vars: BTreeSet<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: None,
            base_url: None,
            base_url_model: None,
            fallback_models: Vec::new(),
            reasoning_effort: None,
            temperature: None,
            max_output_tokens: None,
            context_window: None,
            agent: "coding".into(),
            verify: None,
            undo: true,
            max_steps: 200,
            max_cost: None,
            approve: None,
            sandbox: SandboxSettings::default(),
            scope: Default::default(),
            shell: ShellSettings::default(),
            rules: Rules::default(),
            hooks: Vec::new(),
            relay: RelaySettings::default(),
            container: Default::default(),
            command_tools: Default::default(),
            team: Default::default(),
            cluster: Default::default(),
            server: Default::default(),
            accounts: Default::default(),
            study: Default::default(),
            mcp_tool_tokens: 5_000,
            mcp_servers: Vec::new(),
            workspace: None,
            providers: BTreeMap::new(),
            models: BTreeMap::new(),
            agents: BTreeMap::new(),
            secret_vars: BTreeSet::new(),
        }
    }
}

impl Settings {
    /// The model that is set for an agent, in place of the one in its file.
    pub fn model_of_agent(&self, agent: &str) -> Option<&str> {
        self.agents.iter().find(|(name, _)| crate::catalog::is_same(name, agent))?.1.model.as_deref()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    pub model: Option<String>,
}

/// What happens when a call needs approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Approve {
    Ask,
    All,
    None,
}

impl FromStr for Approve {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(text.into_deserializer())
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

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    pub mode: SandboxMode,
    pub network: bool,
    pub writable: Vec<PathBuf>,
    /// Variables that commands get although they look like secrets.
    pub pass_env: Vec<String>,
    /// The MCP servers that confined sessions get, although servers run outside the sandbox.
    pub shared_servers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShellSettings {
    pub timeout_seconds: u64,
    pub max_output_bytes: usize,
}

impl Default for ShellSettings {
    fn default() -> Self {
        Self { timeout_seconds: 120, max_output_bytes: 30_000 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
    /// Those from files above the workspace, each with the way from its file's folder down to the workspace.
    #[serde(skip)]
    pub from_above: Vec<(String, PathBuf)>,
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
}

impl Hook {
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
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RelaySettings {
    pub inbox: Option<PathBuf>,
    pub outbox: Option<PathBuf>,
    pub max_message_chars: usize,
}

impl Default for RelaySettings {
    fn default() -> Self {
        Self { inbox: None, outbox: None, max_message_chars: 60_000 }
    }
}

/// Changes to a built-in provider, or a provider of the user's own.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderSettings {
    /// The built-in provider that this one behaves like.
    #[serde(rename = "type")]
    pub like: Option<String>,
    pub enabled: Option<bool>,
    /// The model that the provider's bare name means.
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub dialect: Option<String>,
    pub api_version: Option<String>,
    pub api_key: Option<SecretString>,
    pub api_key_command: Option<String>,
    pub api_key_id: Option<String>,
    pub headers: BTreeMap<String, SecretString>,
    pub client_id: Option<String>,
    pub max_concurrency: Option<usize>,
    pub max_retries: Option<u32>,
    pub idle_timeout_seconds: Option<u64>,
    /// Fields that name a variable which is not set, with its name. Only using the provider makes that an error.
    #[serde(skip)]
    pub unset_vars: BTreeMap<String, String>,
}

/// Overrides for the table of models. Prices are in US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    pub context_window: Option<u64>,
    pub max_output_tokens: Option<u64>,
    pub input_price: Option<f64>,
    pub output_price: Option<f64>,
    pub cache_read_price: Option<f64>,
    pub cache_write_price: Option<f64>,
}
