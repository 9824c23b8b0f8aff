//! `lair mcp tools`, `resources` and `prompts`

use std::process::ExitCode;

use futures_util::future::join_all;
use lair_mcp::{Server, ToolInfo};
use lair_runtime::Host;
use lair_terminal as terminal;
use lair_terminal::exit::FAILED;
use serde_json::{Value, json};

use super::Named;
use crate::{flags::WorkspaceFlags, outcome::Outcome, output};

const DESCRIPTION_WIDTH: usize = 80;

#[derive(clap::Args)]
pub struct Args {
    /// Only this server
    server: Option<String>,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    place: WorkspaceFlags,
}

pub async fn tools(args: &Args, host: &Host) -> Outcome {
    let ask = async |server: &Server| {
        let listing = server.listing().await?;
        output::warn_all(&listing.warnings);
        let item = |ToolInfo { spec, original, .. }: &ToolInfo| json!({"name": spec.name, "tool": original, "description": spec.description, "parameters": spec.parameters});
        Ok(listing.tools.iter().map(item).collect())
    };
    show(args, host, ask, ["TOOL", "DESCRIPTION"], |tool| [text(&tool["name"]), summary(tool)]).await
}

pub async fn resources(args: &Args, host: &Host) -> Outcome {
    let row = |item: &Value| {
        [text(&item["server"]), text(item.get("uri").unwrap_or(&item["uriTemplate"])), summary(item)]
    };
    show(args, host, Server::resources, ["SERVER", "URI", "DESCRIPTION"], row).await
}

pub async fn prompts(args: &Args, host: &Host) -> Outcome {
    let row = |prompt: &Value| {
        let arguments = prompt["arguments"].as_array().into_iter().flatten();
        let names = arguments
            .map(|argument| text(&argument["name"]) + if argument["required"] == true { "" } else { "?" });
        [text(&prompt["server"]), text(&prompt["name"]), names.collect::<Vec<_>>().join(" "), summary(prompt)]
    };
    show(args, host, Server::prompts, ["SERVER", "PROMPT", "ARGUMENTS", "DESCRIPTION"], row).await
}

/// Asks the servers side by side. One that fails is named, and the others are still shown.
async fn show<const N: usize>(
    args: &Args,
    host: &Host,
    ask: impl AsyncFn(&Server) -> Result<Vec<Value>, lair_mcp::Error>,
    headings: [&str; N],
    row: impl Fn(&Value) -> [String; N],
) -> Outcome {
    let servers = match &args.server {
        Some(server) => Named { server: server.clone(), place: args.place.clone() }.servers(host)?,
        None => lair_runtime::mcp_servers(host, &args.place.settings(host)?)?,
    };
    let chosen: Vec<_> =
        servers.iter().filter(|it| args.server.as_ref().is_none_or(|name| name == it.name())).collect();
    let (mut items, mut status) = (Vec::new(), ExitCode::SUCCESS);
    for (server, answer) in chosen.iter().zip(join_all(chosen.iter().map(|server| ask(server))).await) {
        match answer {
            Ok(more) => items.extend(more.into_iter().map(|mut item| {
                item["server"] = server.name().into();
                item
            })),
            Err(error) => {
                terminal::error(&error.to_string());
                status = FAILED.into();
            }
        }
    }
    servers.close().await;
    if args.json {
        terminal::print_json(&items)?;
    } else if !items.is_empty() {
        terminal::print_table(headings, items.iter().map(row))?;
    } else if status == ExitCode::SUCCESS {
        terminal::note("There are none.");
    }
    Ok(status)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn summary(item: &Value) -> String {
    terminal::one_line(&text(item.get("description").unwrap_or(&item["name"])), DESCRIPTION_WIDTH)
}
