//! `lair agents`

use std::sync::Arc;

use lair_catalog::{Agent, Catalog};
use lair_runtime::Host;
use lair_terminal as terminal;

use crate::{flags::WorkspaceFlags, outcome::Failure, output};

const DESCRIPTION_COLUMNS: usize = 80;

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the agents: the project's, yours and the built-in ones
    List {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        place: WorkspaceFlags,
    },
    /// Show an agent's tools, model and whole prompt
    Show {
        /// As in `lair agents list`
        name: String,
        #[command(flatten)]
        place: WorkspaceFlags,
    },
}

pub fn run(action: Action, host: Arc<Host>) -> Result<(), Failure> {
    match action {
        Action::List { json, place } => list(&place.catalog(&host)?, json),
        Action::Show { name, place } => show(&place.catalog(&host)?.agent(&name)?),
    }
}

fn list(catalog: &Catalog, json: bool) -> Result<(), Failure> {
    let (agents, warnings) = catalog.usable_agents();
    output::warn_all(&warnings);
    if json {
        return terminal::print_json(&agents);
    }
    let row =
        |agent: &Agent| [agent.name.clone(), agent.source.scope.to_string(), shortened(&agent.description)];
    terminal::print_table(["NAME", "FROM", "DESCRIPTION"], agents.iter().map(row))
}

pub(super) fn shortened(description: &str) -> String {
    terminal::one_line(description, DESCRIPTION_COLUMNS)
}

fn show(agent: &Agent) -> Result<(), Failure> {
    output::warn_all(&agent.remarks);
    let tools = match (agent.tools.granted.join(", "), agent.tools.refused.join(", ")) {
        (granted, refused) if granted.is_empty() || refused == "*" => "none".to_owned(),
        (granted, refused) => {
            let granted = if agent.tools.granted.iter().any(|tool| tool == "*") { "all" } else { &granted };
            if refused.is_empty() { granted.to_owned() } else { format!("{granted} but {refused}") }
        }
    };
    let facts = output::facts(&[
        ("From", agent.source.to_string()),
        ("Extends", agent.extends.clone().unwrap_or_default()),
        ("Skills", agent.skills.join(", ")),
        ("Tools", tools),
        ("Model", agent.model.clone().unwrap_or_default()),
    ]);
    terminal::print(&format!("{}: {}\n{facts}\n{}", agent.name, agent.description, agent.prompt))
}
