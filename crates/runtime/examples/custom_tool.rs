//! Embeds the runtime, and gives the model a tool that looks into the program's own data.
//!
//! ```sh
//! cargo run -p lair-runtime --example custom_tool -- "Do we have more bolts than nuts?"
//! ```
//!
//! The model and its key come from your lair settings and environment, as they do for `lair run`.

#![allow(clippy::print_stdout, clippy::print_stderr)]

use std::{collections::BTreeMap, env, error::Error, path::Path, sync::Arc};

use lair_runtime::{
    Host, Runtime, SessionOptions, async_trait,
    protocol::{
        Arguments, Ending, Event, Request, Tool, ToolContext, ToolError, ToolOutput, ToolSpec, UserMessage,
    },
};
use serde_json::json;

/// How many of each part there are.
struct Stock(BTreeMap<&'static str, u32>);

#[async_trait]
impl Tool for Stock {
    fn spec(&self) -> ToolSpec {
        let parameters =
            json!({"type": "object", "properties": {"part": {"type": "string"}}, "required": ["part"]});
        ToolSpec::new("count_stock", "Tells how many of a part are in stock.", parameters)
    }

    /// So its calls run side by side, and need no snapshot for undo.
    fn is_read_only(&self) -> bool {
        true
    }

    async fn run(&self, arguments: &Arguments, _: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let part = arguments.get("part").and_then(|part| part.as_str()).unwrap_or_default();
        match self.0.get(part) {
            Some(count) => Ok(ToolOutput::text(format!("{count} in stock"))),
            // The model reads an error and goes on, so this one says what would work.
            None => Err(ToolError(format!("There is no {part:?}. The parts are {:?}.", self.0.keys()))),
        }
    }
}

/// Runs one turn, and returns the model's answer.
pub async fn ask(host: Host, workspace: &Path, question: &str) -> Result<String, Box<dyn Error>> {
    let mut options = SessionOptions::default();
    options.tools.push(Arc::new(Stock([("bolt", 120), ("nut", 85), ("washer", 0)].into())));
    options.overrides.max_steps = Some(10);
    let session = Runtime::open(Arc::new(host))?.start(workspace, options)?;
    session.connect().await?;

    let mut events = session.events(0);
    let turn = session.send(Request::Prompt(UserMessage::new(question)));
    // The turn now holds the session alone, so the events end with it, even if it never starts.
    drop(session);
    let mut answer = String::new();
    while let Some(record) = events.next().await? {
        match record.event {
            Event::ToolResult(result) => eprintln!("{}: {}", result.name, result.content),
            Event::TurnFinished { text, .. } => answer = text,
            _ => {}
        }
    }
    if turn.await? == Some(Ending::Done) { Ok(answer) } else { Err(answer.into()) }
}

fn main() -> Result<(), Box<dyn Error>> {
    // The program doubles as the sandbox's supervisor. This must come before any thread, so no `#[tokio::main]`.
    lair_runtime::run_if_helper();
    let question = env::args().nth(1).ok_or("give a question as the only argument")?;
    let host = Host::new(env::vars_os())?;
    let tokio = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    println!("{}", tokio.block_on(ask(host, Path::new("."), &question))?);
    Ok(())
}
