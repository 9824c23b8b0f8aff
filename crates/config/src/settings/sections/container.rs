//! `[container]`: the container that `--sandbox container` starts.

use serde::Deserialize;

use crate::settings::{
    kind::Kind::*,
    schema::{
        InProject::{Never, Trusted},
        Setting, one,
    },
};

pub(crate) const KEYS: &[Setting] = &[
    one("container.engine", Choice(&["podman", "docker"]), Trusted),
    one("container.image", Text, Trusted),
    one("container.user", Text, Never),
    one("container.cpus", Number(0.0, 4096.0), Trusted),
    one("container.memory_mb", Whole(0, u32::MAX as u64), Trusted),
    one("container.max_processes", Whole(0, u32::MAX as u64), Trusted),
    one("container.when_read_only", Switch, Trusted),
];

/// The limits are for one command, and 0 means none.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ContainerSettings {
    /// `None` takes the first that has the image.
    pub engine: Option<String>,
    pub image: String,
    /// `UID:GID`. `None` is lair's own user, unless that is root.
    pub user: Option<String>,
    pub cpus: f64,
    pub memory_mb: u32,
    pub max_processes: u32,
    /// Whether read-only mode uses the container too.
    pub when_read_only: bool,
}

impl Default for ContainerSettings {
    fn default() -> Self {
        Self {
            engine: None,
            image: "lair-kali".into(),
            user: None,
            cpus: 2.0,
            memory_mb: 2048,
            max_processes: 512,
            when_read_only: false,
        }
    }
}
