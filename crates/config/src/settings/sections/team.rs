//! `[team]`: a team's workers, models and checks.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::settings::{
    kind::Kind::*,
    schema::{InProject::*, SECONDS, Setting, many, one},
};

pub(crate) const KEYS: &[Setting] = &[
    one("team.workers", Whole(1, TeamSettings::MAX_WORKERS as u64), Free),
    one("team.attempts", Whole(1, TeamSettings::MAX_ATTEMPTS as u64), Free),
    one("team.attempt_seconds", SECONDS, Free),
    one("team.check_seconds", SECONDS, Free),
    one("team.setup", Command, Trusted),
    many("team.copy", List(&Text), Trusted),
    one("team.models.dragon", Text, Free),
    one("team.models.wyrm", Text, Free),
    one("team.models.wyvern", Text, Free),
    one("team.models.planner", Text, Free),
    one("team.models.kobold", Text, Free),
    one("team.models.retry", Text, Free),
    one("team.agent_models.*", Text, Free),
];

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TeamSettings {
    pub workers: u32,
    /// How often a task is tried before it fails.
    pub attempts: u32,
    pub attempt_seconds: u64,
    /// For each run of a setup or verify command.
    pub check_seconds: u64,
    /// Runs with network in a worktree, before work and verification.
    pub setup: Option<String>,
    /// Ignored files and folders that each worktree gets.
    pub copy: Vec<String>,
    pub models: RoleModels,
    /// A Kobold's model, by the name of its agent.
    pub agent_models: BTreeMap<String, String>,
}

impl TeamSettings {
    pub const MAX_WORKERS: u32 = 64;
    pub const MAX_ATTEMPTS: u32 = 10;
}

impl Default for TeamSettings {
    fn default() -> Self {
        Self {
            workers: 4,
            attempts: 3,
            attempt_seconds: 60 * 60,
            check_seconds: 30 * 60,
            setup: None,
            copy: Vec::new(),
            models: RoleModels::default(),
            agent_models: BTreeMap::new(),
        }
    }
}

/// A role without a model of its own has the usual one.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RoleModels {
    pub dragon: Option<String>,
    pub wyrm: Option<String>,
    pub wyvern: Option<String>,
    pub planner: Option<String>,
    pub kobold: Option<String>,
    /// For each attempt at a task after the first.
    pub retry: Option<String>,
}
