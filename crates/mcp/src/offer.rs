//! The tools that one agent may use, as its servers change them.
//!
//! What was declared to the model stays declared, or the provider's cache would be lost. The model reads of a change
//! in a result or a note, and reaches a new tool through `call_mcp_tool`.

use std::sync::Arc;

use lair_protocol::mcp::{CALL_TOOL, server_of};
use lair_protocol::{Tool, ToolSpec};
use parking_lot::Mutex;

use crate::search::{names, schemas};
use crate::tool::McpTool;
use crate::{Server, ToolInfo};

pub(crate) struct Offer {
    pub servers: Vec<Arc<Server>>,
    pub may_use: Box<dyn Fn(&str) -> bool + Send + Sync>,
    pub is_read_only: bool,
    /// What the agent began with.
    pub first: Vec<ToolSpec>,
    /// What the model knows of. `None` if it could call no new tool, and so is told of none.
    pub told: Option<Mutex<Vec<ToolSpec>>>,
}

impl Offer {
    pub fn allows(&self, tool: &ToolInfo) -> bool {
        (tool.claims_to_only_read || !self.is_read_only) && (self.may_use)(&tool.spec.name)
    }

    pub fn current(&self) -> Vec<ToolSpec> {
        let of_server = |server: &Arc<Server>| -> Vec<ToolSpec> {
            let Some(listing) = server.latest() else { return server.own(&self.first) };
            listing.tools.iter().filter(|tool| self.allows(tool)).map(|tool| tool.spec.clone()).collect()
        };
        self.servers.iter().flat_map(of_server).collect()
    }

    /// The tool `name` as it is now, unless the agent began with it so.
    pub fn changed(self: &Arc<Self>, name: &str) -> Option<Arc<dyn Tool>> {
        let listing = self.server_of(name)?.latest()?;
        let tool = listing.tools.iter().find(|tool| tool.spec.name == name && self.allows(tool))?;
        (!self.first.contains(&tool.spec)).then(|| self.tool(tool.spec.clone(), false))?
    }

    pub fn tool(self: &Arc<Self>, spec: ToolSpec, is_declared: bool) -> Option<Arc<dyn Tool>> {
        let server = self.server_of(&spec.name)?.clone();
        Some(Arc::new(McpTool { server, spec, is_declared, offer: self.clone() }))
    }

    /// What has changed since the model was last told.
    pub fn news(&self) -> Option<String> {
        let (mut told, current) = (self.told.as_ref()?.lock(), self.current());
        if *told == current {
            return None;
        }
        let gone: Vec<_> = told.iter().filter(|old| current.iter().all(|new| new.name != old.name)).collect();
        let new: Vec<_> = current.iter().filter(|new| !told.contains(new)).collect();
        let mut text = "[An MCP server has changed its tools.]".to_owned();
        if !gone.is_empty() {
            text += &format!("\nGone: {}", names(gone.into_iter()));
        }
        if !new.is_empty() {
            text += &format!("\nNew or changed, to call with {CALL_TOOL}:\n{}", schemas(new));
        }
        *told = current;
        Some(text)
    }

    fn server_of(&self, tool: &str) -> Option<&Arc<Server>> {
        let prefix = server_of(tool)?;
        self.servers.iter().find(|server| server.prefix == prefix)
    }
}
