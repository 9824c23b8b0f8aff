//! MCP servers, for sessions and for front ends.

use std::sync::Arc;

use lair_agent::{Log, ToolLimits, covers};
use lair_catalog::Agent as Profile;
use lair_config::{Host, Rules, Settings};
use lair_mcp::Servers;
use lair_protocol::{
    Tool,
    mcp::{FIND_TOOL, PREFIX, portable},
};

use crate::{journal::Journal, setup::Services, workspace};

/// The servers of `settings` that may start. None is started yet.
pub fn mcp_servers(host: &Host, settings: &Settings) -> Result<Servers, crate::Error> {
    Ok(Servers::new(host, settings, workspace::helper()?))
}

impl Services {
    /// The MCP tools of an agent with these limits. The first agent that may use any starts the servers.
    pub(crate) async fn mcp_tools(
        &self,
        profile: &Profile,
        limits: &ToolLimits,
        journal: &Journal,
    ) -> Vec<Arc<dyn Tool>> {
        if self.settings.mcp_servers.is_empty() || !limits.offer(FIND_TOOL) {
            return Vec::new();
        }
        let warnings = self.mcp.start().await;
        warnings.into_iter().chain(self.idle_rules(profile)).for_each(|warning| self.remark(warning));
        let before =
            journal.conversation().context().filter(|context| context.read_only == self.is_read_only());
        let limits = limits.clone();
        self.mcp.tools(
            move |name| limits.offer(name),
            before.as_ref().map_or(&[], |context| &context.tools),
            self.is_read_only(),
        )
    }

    /// Finds the rules and agents' entries that match no MCP tool. A misspelt one guards nothing, but that shows only
    /// once its server has listed its tools.
    fn idle_rules(&self, profile: &Profile) -> Vec<String> {
        let is_idle = |rule: &&String| {
            self.mcp.listings().any(|(server, listing)| {
                portable(&format!("{rule}__")).starts_with(&format!("{PREFIX}{}__", portable(server)))
                    && !listing.tools.iter().any(|tool| covers(rule, &tool.spec.name))
            })
        };
        let Rules { allow, ask, deny, .. } = &self.settings.rules;
        let rules =
            allow.iter().chain(ask).chain(deny).filter(is_idle).map(|rule| format!("the rule {rule:?}"));
        let entries = profile.tools.granted.iter().chain(&profile.tools.refused).filter(is_idle);
        let entries = entries.map(|entry| format!("the entry {entry:?} of the agent {}", profile.name));
        rules
            .chain(entries)
            .map(|idle| format!("{idle} matches no tool. `lair mcp tools` lists them"))
            .collect()
    }
}
