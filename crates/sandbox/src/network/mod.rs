//! Access to single hosts.
//!
//! A command's own network has only a loopback. There lair listens, from outside: as a proxy, and on the port of each
//! local service that is allowed. The `gate` decides about each connection. macOS has no such loopback, and gets a
//! `shared_door`.

mod doors;
mod gate;
mod registries;
mod shared_door;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use lair_http::Route;
use lair_protocol::{HostRule, Permission};

pub use gate::HostRequest;
pub(crate) use gate::{Gate, Pass};
pub(crate) use shared_door::SharedDoor;

use crate::{BackendKind, Mode, Sandbox, lock};

impl Sandbox {
    /// From now on, asks `grants` what the user has approved for the session. Every command reaches those hosts.
    pub fn follow_grants(&self, grants: impl Fn() -> Vec<Permission> + Send + Sync + 'static) {
        if !self.is_confined() {
            *lock(&self.gate.grants) = Some(Arc::new(grants));
        }
    }

    /// What must be approved before a command runs with [`Command::hosts`](crate::Command::hosts).
    pub async fn needs_for_hosts(&self, hosts: &[HostRule]) -> Vec<Permission> {
        if hosts.is_empty() || self.is_confined() || self.has_whole_network() {
            return Vec::new();
        }
        if !self.filters_hosts().await {
            return vec![Permission::Network];
        }
        let mut needs = Vec::new();
        for need in hosts.iter().filter_map(|host| self.gate.need(host)) {
            needs.extend((!needs.contains(&need)).then_some(need));
        }
        needs
    }

    /// What must be approved before lair itself reaches `host` for a model.
    pub fn need_for_fetch(&self, host: &HostRule) -> Option<Permission> {
        self.gate.need(host).filter(|_| !self.is_confined() && !self.has_whole_network())
    }

    /// The way there, once that is approved.
    pub async fn route_for_fetch(&self, host: &HostRule, is_secure: bool) -> Result<Route, String> {
        if self.is_confined() && self.gate.need(host).is_some() {
            return Err(format!("{} is not among the hosts that this server allows", host.simplified()));
        }
        self.gate.route(host, is_secure, None).await
    }

    pub(crate) fn has_whole_network(&self) -> bool {
        self.layout.mode == Mode::Off || self.launcher.policy.network
    }

    /// Whether the back end can let a command reach only some hosts. If it cannot, the user is told once.
    pub(crate) async fn filters_hosts(&self) -> bool {
        let kind = self.launcher.chosen_backend().await.kind;
        let lacks_filter = !kind.filters_hosts() && !matches!(kind, BackendKind::Off | BackendKind::None);
        if lacks_filter && !self.has_told_of_hosts.swap(true, Ordering::Relaxed) {
            self.tell(&format!(
                "This sandbox ({kind}) cannot filter by host, so a command that needs a host asks for the whole network."
            ));
        }
        kind.filters_hosts()
    }
}
