//! `[server]`: who may reach `lair serve`, and its limits.

use std::collections::BTreeMap;

use secrecy::SecretString;
use serde::Deserialize;

use super::JwtSettings;
use crate::settings::{
    kind::Kind::*,
    schema::{COUNT, InProject::Never, SECONDS, Setting, many, one},
};

pub(crate) const KEYS: &[Setting] = &[
    one("server.tokens.*.token", Secret, Never),
    many("server.tokens.*.addresses", List(&Text), Never),
    many("server.hosts", List(&Text), Never),
    many("server.origins", List(&Url), Never),
    many("server.proxies", List(&Text), Never),
    one("server.max_message_bytes", Whole(1024, 1 << 30), Never),
    one("server.max_connections", COUNT, Never),
    one("server.max_turns", COUNT, Never),
    one("server.requests_per_second", COUNT, Never),
    one("server.request_burst", COUNT, Never),
    one("server.idle_seconds", SECONDS, Never),
    one("server.answer_seconds", SECONDS, Never),
    one("server.otlp_endpoint", Url, Never),
];

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    /// By a name, which owns the token's sessions.
    pub tokens: BTreeMap<String, TokenSettings>,
    /// The names that clients reach the server by, beside `localhost` and addresses.
    pub hosts: Vec<String>,
    /// The other sites whose pages may call the server.
    pub origins: Vec<String>,
    /// The addresses or ranges whose forwarded headers are believed.
    pub proxies: Vec<String>,
    pub max_message_bytes: usize,
    pub max_connections: usize,
    pub max_turns: usize,
    /// For each caller.
    pub requests_per_second: u32,
    pub request_burst: u32,
    /// How long a session stays loaded with nothing to do, and so how long its background commands outlive a turn.
    pub idle_seconds: u64,
    /// How long a question on `/ws` waits.
    pub answer_seconds: u64,
    pub otlp_endpoint: Option<String>,
    pub jwt: JwtSettings,
    /// Says which setting needs a variable that is not set. That stops the server, and no other command.
    #[serde(skip)]
    pub unset_variable: Option<String>,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            tokens: BTreeMap::new(),
            hosts: Vec::new(),
            origins: Vec::new(),
            proxies: Vec::new(),
            max_message_bytes: 10 << 20,
            max_connections: 2048,
            max_turns: 64,
            requests_per_second: 100,
            request_burst: 400,
            idle_seconds: 30,
            answer_seconds: 300,
            otlp_endpoint: None,
            jwt: JwtSettings::default(),
            unset_variable: None,
        }
    }
}

/// A token that runs sessions and nothing else.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TokenSettings {
    pub token: Option<SecretString>,
    /// The addresses or ranges that it works from. Empty means all.
    pub addresses: Vec<String>,
}
