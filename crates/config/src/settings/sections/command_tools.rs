//! `[command_tools]`: how command tools run.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::TargetScope;
use crate::settings::{
    kind::Kind::*,
    schema::{
        InProject::{Never, Stricter, Trusted},
        Setting, one,
    },
};

pub(crate) const KEYS: &[Setting] = &[
    one("command_tools.on_failure", Choice(&["propose", "retry"]), Stricter),
    one("command_tools.max_retries", Whole(0, 100), Trusted),
    one("command_tools.scopes.*", List(&Target), Never),
];

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CommandToolSettings {
    pub on_failure: OnFailure,
    pub max_retries: u32,
    /// The scope of each of a server's users, by the name that owns their sessions.
    pub scopes: BTreeMap<String, TargetScope>,
}

impl Default for CommandToolSettings {
    fn default() -> Self {
        Self { on_failure: OnFailure::Retry, max_retries: 3, scopes: BTreeMap::new() }
    }
}

impl CommandToolSettings {
    /// How often the model may run a tool again after it has failed, before the user has had a say.
    pub fn retries(&self) -> u32 {
        match self.on_failure {
            OnFailure::Retry => self.max_retries,
            OnFailure::Propose => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnFailure {
    Propose,
    Retry,
}
