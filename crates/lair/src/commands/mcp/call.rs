//! `lair mcp call`, `read` and `prompt`. The user types these, so nothing is asked.

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use lair_mcp::{Server, ToolInfo, content};
use lair_protocol::{Arguments, ToolError};
use lair_runtime::Host;
use lair_terminal::{self as terminal, exit::FAILED};
use serde_json::Value;

use super::Named;
use crate::{
    outcome::{Failure, Outcome},
    output,
};

#[derive(clap::Args)]
pub struct Call {
    #[command(flatten)]
    named: Named,
    /// As the server names it, or as `lair mcp tools` does
    tool: String,
    /// NAME=VALUE for each, or one JSON object
    arguments: Vec<String>,
    /// Print the server's whole result
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Read {
    #[command(flatten)]
    named: Named,
    /// As in `lair mcp resources`
    uri: String,
}

#[derive(clap::Args)]
pub struct Prompt {
    #[command(flatten)]
    named: Named,
    /// As in `lair mcp prompts`
    prompt: String,
    /// The prompt's arguments
    #[arg(value_name = "NAME=VALUE")]
    arguments: Vec<String>,
}

pub async fn call(args: Call, host: &Host) -> Outcome {
    let work = async |server: &Server| {
        let listing = server.listing().await?;
        let tool = find(&listing.tools, &args.tool).ok_or_else(|| {
            output::warn_all(&listing.warnings);
            Failure::usage(format!(
                "{0} has no tool {1:?}. `lair mcp tools {0}` lists them",
                server.name(),
                args.tool
            ))
        })?;
        let arguments = arguments(&args.arguments, &tool.spec.parameters)?;
        Ok(server.call(tool, &arguments, &|progress| terminal::note(progress.trim_end())).await?)
    };
    let result = args.named.with(host, work).await?;
    let outcome = content::of_call(&result);
    match &outcome {
        _ if args.json => terminal::print_json(&result)?,
        Ok(output) => terminal::print(&output.content)?,
        Err(ToolError(text)) => terminal::error(text),
    }
    Ok(if outcome.is_ok() { ExitCode::SUCCESS } else { FAILED.into() })
}

pub async fn read(args: &Read, host: &Host) -> Result<(), Failure> {
    let result = args.named.with(host, async |server| Ok(server.read(&args.uri).await?)).await?;
    let bytes = content::bytes_of_resource(&result);
    if io::stdout().is_terminal() {
        return terminal::print(&String::from_utf8_lossy(&bytes));
    }
    match io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush()) {
        // A reader that has left, as `head` does, is no error.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

pub async fn prompt(args: &Prompt, host: &Host) -> Result<(), Failure> {
    let arguments = arguments(&args.arguments, &Value::Null)?;
    let result =
        args.named.with(host, async |server| Ok(server.prompt(&args.prompt, &arguments).await?)).await?;
    terminal::print(&content::of_prompt(&result))
}

fn find<'a>(tools: &'a [ToolInfo], name: &str) -> Option<&'a ToolInfo> {
    let is_lairs =
        |tool: &&ToolInfo| tool.spec.name == name || tool.spec.name.splitn(3, "__").nth(2) == Some(name);
    tools.iter().find(|tool| tool.original.as_deref() == Some(name)).or_else(|| tools.iter().find(is_lairs))
}

/// A value is text, unless the schema has another type for it and it reads as JSON.
pub fn arguments(words: &[String], schema: &Value) -> Result<Arguments, Failure> {
    if let [object] = words
        && object.trim_start().starts_with('{')
    {
        return serde_json::from_str(object)
            .map_err(|error| Failure::usage(format!("the arguments are not valid JSON: {error}")));
    }
    let argument = |word: &String| {
        let (name, text) =
            word.split_once('=').ok_or_else(|| Failure::usage(format!("write {word:?} as NAME=VALUE")))?;
        let may_be_text = |schema: &Value| {
            schema["type"] == "string"
                || schema["type"].as_array().is_some_and(|kinds| kinds.contains(&"string".into()))
        };
        let property = &schema["properties"][name];
        let is_text = property.is_null()
            || may_be_text(property)
            || property["anyOf"].as_array().is_some_and(|any| any.iter().any(may_be_text));
        Ok((
            name.to_owned(),
            serde_json::from_str(text).ok().filter(|_| !is_text).unwrap_or_else(|| text.into()),
        ))
    };
    words.iter().map(argument).collect()
}
