//! The flags that several commands share.
//!
//! The structs have no doc comments, since clap would show those as what a command does.

use std::{
    fs,
    io::{IsTerminal, Read},
    path::{Path, PathBuf},
};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use lair_catalog::Catalog;
use lair_config::{Approve, Loaded, Project, SandboxMode, Settings};
use lair_keys::KeyStore;
use lair_protocol::UserMessage;
use lair_runtime::{Attendance, Host, Overrides, RelayOptions, SessionOptions};
use lair_tui::headless::Headless;
use lair_tui::read_image;

use crate::{outcome::Failure, output};

// Which workspace, and which settings.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct WorkspaceFlags {
    /// The workspace [default: the current folder]
    #[arg(short = 'C', value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// One more settings file: TOML, or an appsettings.json
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

impl WorkspaceFlags {
    /// `-C`, else the folder that the `--config` file names, else the current one.
    pub fn workspace(&self, host: &Host) -> Result<PathBuf, Failure> {
        let named = match (&self.workspace, &self.config) {
            (Some(folder), _) => return Ok(folder.clone()),
            (None, Some(_)) => lair_config::load(host, Path::new("."), &self.overrides())?.settings.workspace,
            (None, None) => None,
        };
        let Some(folder) = named else { return Ok(PathBuf::from(".")) };
        fs::create_dir_all(&folder).map_err(|error| {
            Failure::usage(format!("cannot create the workspace {}: {error}", folder.display()))
        })?;
        Ok(folder)
    }

    pub fn overrides(&self) -> Overrides {
        Overrides { config_file: self.config.clone(), ..Overrides::default() }
    }

    /// The project in the workspace, whose folder has to exist.
    pub fn project(&self, host: &Host) -> Result<Project, Failure> {
        let folder = self.workspace(host)?;
        if !folder.is_dir() {
            let folder = folder.display();
            return Err(Failure::usage(format!("cannot use {folder} as the workspace: it is not a folder")));
        }
        Ok(Project::new(host, &folder))
    }

    pub fn catalog(&self, host: &Host) -> Result<Catalog, Failure> {
        Ok(Catalog::load(host, self.project(host)?.workspace()))
    }

    /// Loads the settings, and prints their warnings.
    pub fn load(&self, host: &Host, overrides: &Overrides) -> Result<Loaded, Failure> {
        let loaded = lair_config::load(host, self.project(host)?.workspace(), overrides)?;
        output::warn_all(&loaded.warnings);
        Ok(loaded)
    }

    /// Like [`load`](Self::load), for a command with no other flags that change settings.
    pub fn settings(&self, host: &Host) -> Result<Settings, Failure> {
        Ok(self.load(host, &self.overrides())?.settings)
    }
}

// What the sandbox gives every command.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct SandboxFlags {
    /// What commands and file tools may change [default: workspace]
    #[arg(long, value_name = "MODE", help_heading = "Access", value_parser = one_of::<SandboxMode>(&["read-only", "workspace", "container", "off"]))]
    sandbox: Option<SandboxMode>,
    /// Let every command use the host's network
    #[arg(long, help_heading = "Access")]
    network: bool,
    /// A host that commands and web_fetch may reach, a local service such as localhost:5432, or `registries` (repeatable)
    #[arg(long, value_name = "HOST[:PORT]", help_heading = "Access")]
    allow_host: Vec<String>,
    /// One more writable folder (repeatable)
    #[arg(long, value_name = "DIR", help_heading = "Access")]
    writable: Vec<PathBuf>,
}

impl SandboxFlags {
    pub fn over(&self, others: Overrides) -> Overrides {
        let Self { sandbox, network, allow_host: hosts, writable } = self.clone();
        Overrides { sandbox, network, hosts, writable, ..others }
    }
}

// The flags of every command that runs an agent.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct AgentFlags {
    /// The model [default: from the settings, else the first provider with a key, else relay on a terminal]
    #[arg(short, long, value_name = "PROVIDER/MODEL")]
    pub model: Option<String>,
    /// That provider's base URL
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    #[command(flatten)]
    pub place: WorkspaceFlags,
    /// The agent [default: coding]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Run this when the model says it is done; a failure goes back to the model
    #[arg(long, value_name = "COMMAND")]
    verify: Option<String>,
    /// How hard the model thinks, such as low, medium or high
    #[arg(long, value_name = "EFFORT")]
    reasoning_effort: Option<String>,

    #[command(flatten)]
    sandbox: SandboxFlags,
    /// A host, address or CIDR range that command tools may be aimed at (repeatable)
    #[arg(long, value_name = "TARGET", help_heading = "Access")]
    scope: Vec<String>,
    /// What to do when a call needs approval [default: ask on a terminal, else none]
    #[arg(long, value_name = "MODE", help_heading = "Access", value_parser = one_of::<Approve>(&["ask", "all", "none"]))]
    approve: Option<Approve>,

    /// Stop a turn after this many model requests [default: 200]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_steps: Option<u32>,
    /// Stop a turn once it has cost this much
    #[arg(long, value_name = "USD", help_heading = "Limits")]
    max_cost: Option<f64>,
    /// The model's context window, if lair's figure is wrong
    #[arg(long, value_name = "TOKENS", help_heading = "Limits")]
    context_window: Option<u64>,

    /// Where you save the web chat's replies [default: a folder of the session's own]
    #[arg(long, value_name = "DIR", help_heading = "Relay mode")]
    inbox: Option<PathBuf>,
    /// Where the messages for the web chat are written [default: a folder of the session's own]
    #[arg(long, value_name = "DIR", help_heading = "Relay mode")]
    outbox: Option<PathBuf>,
    /// Set by `lair relay`.
    #[arg(skip)]
    pub relay: RelayOptions,
}

impl AgentFlags {
    pub fn overrides(&self) -> Overrides {
        let flags = self.clone();
        Overrides {
            model: flags.model,
            base_url: flags.base_url,
            agent: flags.agent,
            scope: flags.scope,
            approve: flags.approve,
            verify: flags.verify,
            max_steps: flags.max_steps,
            max_cost: flags.max_cost,
            context_window: flags.context_window,
            reasoning_effort: flags.reasoning_effort,
            inbox: flags.inbox,
            outbox: flags.outbox,
            ..self.sandbox.over(self.place.overrides())
        }
    }

    pub fn options(&self, attendance: Attendance) -> SessionOptions {
        let mut options = SessionOptions::default();
        options.overrides = self.overrides();
        options.attendance = attendance;
        options.relay = self.relay.clone();
        options.relay.is_fallback = attendance != Attendance::Unattended && std::io::stderr().is_terminal();
        options
    }
}

/// Reads `--store`.
pub fn key_store() -> impl TypedValueParser<Value = KeyStore> {
    PossibleValuesParser::new(["keychain", "file"])
        .map(|name| if name == "file" { KeyStore::File } else { KeyStore::Keychain })
}

fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

// The flags of a command that takes one turn and exits.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct TurnFlags {
    /// Show the model a picture: PNG, JPEG, GIF or WebP (repeatable)
    #[arg(long, value_name = "FILE")]
    pub image: Vec<PathBuf>,
    /// Print events as JSON lines instead of the answer and progress
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub agent: AgentFlags,
}

impl TurnFlags {
    pub fn headless(&self, stdin_is_taken: bool) -> Headless {
        Headless::new(self.json, stdin_is_taken).with_config(self.agent.place.config.as_deref())
    }

    /// The user's message, with its pictures. The text `-` stands for standard input.
    pub fn message(&self, text: String) -> Result<UserMessage, Failure> {
        let text = if text == "-" { read_stdin()? } else { text };
        if text.trim().is_empty() {
            return Err(Failure::usage("the task is empty. Say what the agent should do"));
        }
        let images = self.image.iter().map(|path| read_image(path)).collect::<Result<_, _>>()?;
        Ok(UserMessage { images, ..UserMessage::new(text) })
    }
}

fn read_stdin() -> Result<String, Failure> {
    const MAX_BYTES: u64 = 10_000_000;
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Failure::usage(format!("cannot read the task from standard input: {error}")))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Failure::usage(
            "the task is over 10 MB. Save it in the workspace, and name the file instead",
        ));
    }
    let text = lair_protocol::text::decode(&bytes)
        .map_err(|cause| Failure::usage(format!("cannot read the task from standard input: {cause}")))?;
    Ok(text.trim_end().to_owned())
}
