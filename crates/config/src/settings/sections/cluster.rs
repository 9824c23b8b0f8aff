//! `[cluster]`: how a team and its workers reach Temporal.

use std::path::PathBuf;

use secrecy::SecretString;
use serde::Deserialize;

use crate::settings::{
    kind::Kind::*,
    schema::{InProject::Never, SECONDS, Setting, one},
};

pub(crate) const KEYS: &[Setting] = &[
    one("cluster.namespace", Text, Never),
    one("cluster.task_queue", Text, Never),
    one("cluster.tls", Switch, Never),
    one("cluster.tls_ca", Path, Never),
    one("cluster.tls_name", Text, Never),
    one("cluster.tls_certificate", Path, Never),
    one("cluster.tls_key", Path, Never),
    one("cluster.api_key", Secret, Never),
    one("cluster.heartbeat_seconds", Whole(3, 3600), Never),
    one("cluster.wait_seconds", SECONDS, Never),
];

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterSettings {
    pub namespace: String,
    pub task_queue: String,
    /// Any other TLS setting, or an API key, turns it on too.
    pub tls: bool,
    /// The authority that signed the server's certificate, if the system does not know it.
    pub tls_ca: Option<PathBuf>,
    /// The name on the server's certificate, if not the address's.
    pub tls_name: Option<String>,
    pub tls_certificate: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    pub api_key: Option<SecretString>,
    /// A worker that is silent for this long has lost its task.
    pub heartbeat_seconds: u64,
    /// How long a run waits when there is no worker at all, or Temporal is out of reach.
    pub wait_seconds: u64,
}

impl Default for ClusterSettings {
    fn default() -> Self {
        Self {
            namespace: "default".into(),
            task_queue: "lair".into(),
            tls: false,
            tls_ca: None,
            tls_name: None,
            tls_certificate: None,
            tls_key: None,
            api_key: None,
            heartbeat_seconds: 15,
            wait_seconds: 30,
        }
    }
}
