//! What `lair doctor` says of MCP servers. It starts none.

use std::path::Path;

use lair_config::Settings;
use lair_runtime::Host;

use super::{Finding, Status};

pub(super) fn finding(host: &Host, workspace: &Path, settings: &Settings) -> Finding {
    let entries = lair_mcp::overview(host, workspace, settings);
    let line = |entry: &lair_mcp::Entry| match &entry.note {
        Some(offer) if entry.state == "available" => offer.clone(),
        _ => format!("{}: {}, from {}", entry.name, entry.state, entry.source),
    };
    let servers = &settings.mcp_servers;
    let status =
        if servers.iter().any(|server| server.problem().is_some()) { Status::Warning } else { Status::Ok };
    let text = match servers.len() {
        0 => "no servers".to_owned(),
        count => format!("{count} configured. `lair mcp tools` tries to start them"),
    };
    Finding { details: entries.iter().map(line).collect(), ..status.of("mcp", text) }
}
