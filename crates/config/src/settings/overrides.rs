//! The layers that are not files: built-in values, the environment and the flags.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::entry::{Entry, Key};
use super::kind::Kind;
use super::schema::settings;
use crate::{Approve, Error, Host, Origin, SandboxMode};

/// The flags, which win over every other layer.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub config_file: Option<PathBuf>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub agent: Option<String>,
    pub sandbox: Option<SandboxMode>,
    pub network: bool,
    pub hosts: Vec<String>,
    pub writable: Vec<PathBuf>,
    /// The hosts, addresses and ranges that command tools may be aimed at.
    pub scope: Vec<String>,
    pub approve: Option<Approve>,
    pub verify: Option<String>,
    pub max_steps: Option<u32>,
    pub max_cost: Option<f64>,
    pub context_window: Option<u64>,
    pub reasoning_effort: Option<String>,
    pub inbox: Option<PathBuf>,
    pub outbox: Option<PathBuf>,
    /// Text that is read in place of the user's own file, to try a change before it is saved.
    pub draft: Option<String>,
}

impl Overrides {
    pub(super) fn entries(&self) -> Result<Vec<Entry>, Error> {
        let flags = [
            ("--model", "model", json!(self.model)),
            ("--base-url", "base_url", json!(self.base_url)),
            ("--agent", "agent", json!(self.agent)),
            ("--sandbox", "sandbox.mode", json!(self.sandbox)),
            ("--network", "sandbox.network", json!(self.network.then_some(true))),
            ("--allow-host", "sandbox.hosts", json!(self.hosts)),
            ("--writable", "sandbox.writable", paths("--writable", &self.writable)?),
            ("--scope", "scope", json!(Some(&self.scope).filter(|scope| !scope.is_empty()))),
            ("--approve", "approve", json!(self.approve)),
            ("--verify", "verify", json!(self.verify)),
            ("--max-steps", "max_steps", json!(self.max_steps)),
            // The cost is passed as text, since JSON would turn NaN into null, which means no limit.
            ("--max-cost", "max_cost", json!(self.max_cost.map(|cost| cost.to_string()))),
            ("--context-window", "context_window", json!(self.context_window)),
            ("--reasoning-effort", "reasoning_effort", json!(self.reasoning_effort)),
            ("--inbox", "relay.inbox", paths("--inbox", &self.inbox)?),
            ("--outbox", "relay.outbox", paths("--outbox", &self.outbox)?),
        ];
        let given = flags.into_iter().filter(|(_, _, value)| !value.is_null());
        given.map(|(flag, key, value)| Entry::new(Key::parse(key), value, Origin::Flag(flag))).collect()
    }
}

fn paths(flag: &'static str, paths: &impl serde::Serialize) -> Result<Value, Error> {
    serde_json::to_value(paths)
        .map_err(|_| Error::invalid(&Origin::Flag(flag), "the path is not valid Unicode"))
}

pub(super) fn built_in() -> Vec<Entry> {
    let defaults = settings().filter_map(|setting| {
        let value = setting.default.clone()?;
        Some(Entry { key: Key::parse(&setting.key), setting, value, origin: Origin::BuiltIn })
    });
    defaults.collect()
}

/// `LAIR_MAX_STEPS` sets `max_steps`, and so on for each setting that has a fixed name and a single value.
pub(super) fn environment(host: &Host) -> Result<Vec<Entry>, Error> {
    let plain =
        settings().filter(|setting| !setting.key.contains('*') && !matches!(setting.kind, Kind::List(_)));
    let entries = plain.filter_map(|setting| {
        let name = format!("LAIR_{}", setting.key.replace('.', "_").to_uppercase());
        let value = Value::from(host.var(&name)?);
        Some(Entry::new(Key::parse(&setting.key), value, Origin::Variable(name)))
    });
    entries.collect()
}
