//! `lair mcp add`, `remove` and `list`

use lair_config::mcp::{self, NewServer};
use lair_mcp::Entry;
use lair_runtime::Host;
use lair_terminal as terminal;

use super::{Named, config};
use crate::{flags::WorkspaceFlags, outcome::Failure, output};

const EXAMPLES: &str = "Examples:
  lair mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  lair mcp add tracker https://tracker.example/mcp --header 'Authorization: Bearer ${TRACKER_TOKEN}'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Add {
    /// What to call the server. Its tools become mcp__NAME__TOOL
    name: String,
    /// A URL, or a program and its arguments. Put -- before a program that takes options
    #[arg(required = true, value_name = "URL|COMMAND")]
    target: Vec<String>,
    /// A variable for the program (repeatable)
    #[arg(short, long, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// A header for each request (repeatable)
    #[arg(short = 'H', long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    #[command(flatten)]
    settings: config::Target,
}

#[derive(clap::Args)]
pub struct List {
    /// Print one JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    place: WorkspaceFlags,
}

pub fn add(args: Add, host: &Host) -> Result<(), Failure> {
    let pairs = |texts: &[String], separator: char, form: &str| {
        let pair = |text: &String| {
            let (name, value) =
                text.split_once(separator).ok_or_else(|| Failure::usage(format!("write {form}")))?;
            Ok((name.trim().to_owned(), value.trim().to_owned()))
        };
        texts.iter().map(pair).collect::<Result<_, Failure>>()
    };
    let new = NewServer {
        env: pairs(&args.env, '=', "--env NAME=VALUE")?,
        headers: pairs(&args.header, ':', "--header 'NAME: VALUE'")?,
        name: args.name,
        target: args.target,
    };
    let file = args.settings.file();
    mcp::add(host, &args.settings.project(host)?, file, &new)?;
    let path = file.map_or_else(|| host.config_file().display().to_string(), |file| file.name().to_owned());
    terminal::print(&format!("Added {0} to {path}. To try it: lair mcp tools {0}", new.name))
}

pub fn remove(named: &Named, host: &Host) -> Result<(), Failure> {
    let settings = named.settings(host)?;
    let mcp::Server { name, source, .. } = named.entry(&settings)?;
    mcp::remove(host, &named.place.project(host)?, name, source)?;
    terminal::print(&format!("Removed {name} from {source}."))
}

pub fn list(List { json, place }: &List, host: &Host) -> Result<(), Failure> {
    let settings = place.settings(host)?;
    let entries = lair_mcp::overview(host, place.project(host)?.workspace(), &settings);
    let row = |it: &Entry| {
        [it.name.clone(), it.state.clone(), it.source.clone(), terminal::one_line(&it.target, 80)]
    };
    let none = "No MCP server is set up. `lair mcp add --help` shows how.";
    output::list(&entries, *json, ["NAME", "STATE", "FROM", "COMMAND OR URL"], row, none)?;
    // A configured server's problem has been printed as a warning already.
    let offered = entries.iter().filter(|entry| !json && entry.state == "available");
    offered.flat_map(|entry| &entry.note).for_each(|note| terminal::note(note));
    Ok(())
}
