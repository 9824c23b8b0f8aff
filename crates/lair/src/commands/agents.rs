//! `lair agents`

use std::{process::ExitCode, sync::Arc};

use lair_config::{Agent, AgentTrust, Catalog, Project};
use lair_runtime::Host;

use super::config;
use crate::{
    flags::Place,
    outcome::{Failure, Outcome},
    terminal,
};

const DESCRIPTION_COLUMNS: usize = 80;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the agents: the project's, yours and the built-in ones
    List {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        place: Place,
    },
    /// Show an agent's tools, model and whole prompt
    Show {
        name: String,
        #[command(flatten)]
        place: Place,
    },
    /// Let this project's agents replace others and choose their provider
    Trust {
        /// Only show what that would allow
        #[arg(long)]
        show: bool,
        /// Take it back
        #[arg(long, conflicts_with = "show")]
        revoke: bool,
        #[command(flatten)]
        place: Place,
    },
}

pub fn run(Args { action }: Args, host: Arc<Host>) -> Outcome {
    match action {
        Action::List { json, place } => list(&catalog(&host, &place)?, json)?,
        Action::Show { name, place } => show(&catalog(&host, &place)?.agent(&name)?)?,
        Action::Trust { show, revoke, place } => {
            if !trust(&host, &config::project(&host, &place)?, show, revoke)? {
                terminal::print("No agent of this project needs trust.")?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn catalog(host: &Host, place: &Place) -> Result<Catalog, Failure> {
    Ok(Catalog::load(host, config::project(host, place)?.workspace()))
}

/// Grants, shows or revokes trust in the project's agents, and says whether any needs it.
pub(super) fn trust(host: &Host, project: &Project, show: bool, revoke: bool) -> Result<bool, Failure> {
    let catalog = Catalog::load(host, project.workspace());
    if !show {
        AgentTrust::new(host, project.workspace()).set(if revoke { &[] } else { catalog.reviews() })?;
    }
    for review in catalog.reviews() {
        let state = match (show, review.is_trusted) {
            (false, _) if revoke => "may no longer",
            (false, _) => "may now",
            (true, true) => "is trusted to",
            (true, false) => "is not trusted. Trust would let it",
        };
        terminal::print(&format!("{} {state} {}.", review.file, review.allows.join(" and ")))?;
    }
    Ok(!catalog.reviews().is_empty())
}

/// The agents that can be used, and all that is wrong with any file.
pub(super) fn usable(catalog: &Catalog) -> (Vec<Agent>, Vec<String>) {
    let (mut agents, mut warnings) = (Vec::new(), catalog.agent_warnings.clone());
    for agent in catalog.agents() {
        let faults =
            agent.as_ref().map_or_else(|error| vec![error.to_string()], |agent| agent.remarks.clone());
        for fault in faults {
            // An agent inherits its parent's remarks.
            if !warnings.contains(&fault) {
                warnings.push(fault);
            }
        }
        agents.extend(agent);
    }
    (agents, warnings)
}

fn list(catalog: &Catalog, json: bool) -> Result<(), Failure> {
    let (agents, warnings) = usable(catalog);
    warnings.iter().for_each(|warning| terminal::warn(warning));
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
    agent.remarks.iter().for_each(|remark| terminal::warn(remark));
    let tools = match (agent.tools.granted.join(", "), agent.tools.refused.join(", ")) {
        (granted, refused) if granted.is_empty() || refused == "*" => "none".to_owned(),
        (granted, refused) => {
            let granted = if agent.tools.granted.iter().any(|tool| tool == "*") { "all" } else { &granted };
            if refused.is_empty() { granted.to_owned() } else { format!("{granted} but {refused}") }
        }
    };
    let facts = [
        ("From", agent.source.to_string()),
        ("Extends", agent.extends.clone().unwrap_or_default()),
        ("Skills", agent.skills.join(", ")),
        ("Tools", tools),
        ("Model", agent.model.clone().unwrap_or_default()),
    ];
    let facts = facts.iter().filter(|(_, value)| !value.is_empty());
    let facts: String = facts.map(|(label, value)| format!("{label:8} {value}\n")).collect();
    terminal::print(&format!("{}: {}\n{facts}\n{}", agent.name, agent.description, agent.prompt))
}
