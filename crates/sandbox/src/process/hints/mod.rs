//! Tells a model which access to ask for. The kernel does not say what it refused, so this goes by the command and
//! by what it printed. A wrong hint sends a model astray, so each one needs a sign that points at the sandbox.

mod files;
mod network;
mod printed;

use std::sync::Arc;

use super::{Exit, Output};
use crate::home::Watch;
use crate::layout::Layout;
use crate::network::Pass;
use crate::policy::Level;
use crate::{BackendKind, Guarded};
use printed::Printed;

const KILLED: &str = "It may have used more memory than its container has.";
const CONFINED: &str = "If the sandbox refused this: this session has no network beyond any hosts that \
                        the server lists, and reaches only the workspace, $TMPDIR and the system's folders. That cannot be widened.";

/// A command, and what it was confined by.
pub(super) struct Limits {
    pub layout: Arc<Layout>,
    pub backend: BackendKind,
    pub level: Level,
    pub guarded: Arc<Guarded>,
    /// The start of the command's line.
    pub line: String,
    pub home: Option<Watch>,
    pub pass: Option<Arc<Pass>>,
    /// The local services that it may reach.
    pub open_ports: Vec<u16>,
}

impl Limits {
    pub fn explain(&self, exit: Exit, output: &Output) -> Option<String> {
        if self.backend == BackendKind::Container && exit == Exit::Code(128 + libc::SIGKILL) {
            return Some(KILLED.into());
        }
        let printed = Printed::new(exit, output);
        let refusal = self.guard_hint(&printed).or_else(|| self.host_hint(&printed));
        let refusal = refusal.or_else(|| self.network_hint(&printed).map(Into::into));
        let refusal = refusal.or_else(|| self.hidden_hint(&printed)).or_else(|| self.write_hint(&printed));
        let leads_out = |hint: &str| {
            ["hosts: [", "network: true", "unsandboxed: true"].iter().any(|way| hint.contains(way))
        };
        match refusal {
            Some(hint) if self.layout.is_confined && leads_out(&hint) => Some(CONFINED.into()),
            Some(hint) => Some(hint),
            None => self.home.as_ref()?.note(),
        }
    }
}
