//! MCP servers: a small one of our own, a scripted remote one, and the official ones.

mod faults;
mod official;
mod policy;
mod remote;
mod tools;

use lair_testkit::{Model, Step, call, json};
use serde_json::Value;

use crate::support::{Lair, Run};

const SERVER: &str = include_str!("server.sh");
const ALL: &[&str] = &["--approve", "all"];

/// The entry of a server `demo` that is in the user's settings.
pub const DEMO: &str = "[mcp_servers.demo]\ncommand = 'sh'\nargs = ['../mcp/server.sh', '../mcp']\n";

pub fn tool(name: &str) -> Value {
    json!({"name": name, "description": format!("Does {name}."), "inputSchema": {"type": "object"}})
}

/// A lair whose settings are `settings`, and then a server `demo` with these tools.
pub fn with_demo(settings: &str, tools: impl IntoIterator<Item = Value>) -> Lair {
    let lair = Lair::new();
    lair.write("../mcp/server.sh", SERVER);
    lair.write("../mcp/tools.json", json!({"tools": Vec::from_iter(tools)}).to_string());
    lair.configure(&format!("sandbox.mode = 'off'\n{settings}\n{DEMO}"));
    lair
}

fn demo(name: &str) -> Step {
    call(&format!("mcp__demo__{name}"), json!({}))
}

/// The MCP tools that the first request declares.
fn declared(model: &Model) -> Vec<String> {
    model.request(0).tool_names().into_iter().filter(|name| name.contains("mcp")).map(str::to_owned).collect()
}

fn warnings(run: &Run) -> String {
    run.events("notice").iter().map(|notice| notice["text"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
}
