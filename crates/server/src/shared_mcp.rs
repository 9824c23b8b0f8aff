//! The MCP servers that the operator has started or stopped by hand, until the server stops.
//!
//! Left alone, each session starts its own. A started one is shared by the operator's sessions in its workspace,
//! and a stopped one is offered to no session there.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use lair_config::mcp::{self, Standing};
use lair_mcp::Server;
use lair_runtime::Extras;
use lair_store::OPERATOR;
use parking_lot::Mutex;

#[derive(Default)]
pub(crate) struct SharedMcp(Mutex<HashMap<(PathBuf, String), Switch>>);

#[derive(Clone)]
pub(crate) enum Switch {
    Started(Arc<Server>),
    Stopped,
}

impl SharedMcp {
    pub fn get(&self, workspace: &Path, name: &str) -> Option<Switch> {
        self.0.lock().get(&(workspace.to_owned(), name.to_owned())).cloned()
    }

    pub async fn set(&self, workspace: &Path, name: &str, switch: Switch) {
        let before = self.0.lock().insert((workspace.to_owned(), name.to_owned()), switch);
        if let Some(Switch::Started(server)) = before {
            server.close().await;
        }
    }

    /// Forgets a server whose entry in the settings has changed.
    pub fn forget(&self, name: &str) {
        self.0.lock().retain(|(_, known), _| known != name);
    }

    pub fn add_to(&self, extras: &mut Extras, owner: &str, workspace: &Path) {
        for ((_, name), switch) in self.0.lock().iter().filter(|((folder, _), _)| folder == workspace) {
            match switch {
                Switch::Started(server) if owner == OPERATOR => extras.shared_mcp.push(server.clone()),
                Switch::Started(_) => {}
                Switch::Stopped => extras.mcp_servers.push(mcp::Server {
                    name: name.clone(),
                    source: String::new(),
                    target: String::new(),
                    standing: Standing::Disabled,
                }),
            }
        }
    }
}
