//! `lair trust`

use std::sync::Arc;

use lair_catalog::{AgentReview, Catalog};
use lair_config::{
    Project, Review,
    mcp::{self, ServerReview},
};
use lair_runtime::Host;
use lair_terminal as terminal;

use super::config;
use crate::{flags::WorkspaceFlags, outcome::Failure};

#[derive(clap::Args)]
pub struct Args {
    /// Only show what trust would allow, and what is trusted and approved now
    #[arg(long)]
    show: bool,
    /// Forget this workspace's trust and its remembered approvals
    #[arg(long, conflicts_with = "show")]
    revoke: bool,
    /// Let the project's MCP servers that name this variable have it, although it may hold a key (repeatable)
    #[arg(long, value_name = "NAME", conflicts_with_all = ["show", "revoke"])]
    pass_env: Vec<String>,
    #[command(flatten)]
    place: WorkspaceFlags,
}

pub fn run(Args { show, revoke, pass_env, place }: Args, host: Arc<Host>) -> Result<(), Failure> {
    let project = place.project(&host)?;
    let workspace = project.workspace().display();
    let layers = project.from_the_top();
    if revoke {
        let revoked: Vec<_> = layers.iter().map(Project::revoke).collect::<Result<_, _>>()?;
        return terminal::print(&if revoked.contains(&true) {
            format!("Revoked trust and remembered approvals for {workspace}.")
        } else {
            format!("Nothing was trusted or approved for {workspace}.")
        });
    }

    let (mut files, mut servers) = (Vec::new(), Vec::new());
    for layer in &layers {
        let reviews = layer.review()?;
        reviews.iter().try_for_each(|review| print_review(layer, review, show))?;
        files.extend((!reviews.is_empty()).then_some((layer, reviews)));
        servers.extend(mcp::review(&host, layer)?);
    }
    for server in &servers {
        print_server(server, show)?;
    }
    let catalog = Catalog::load(&host, project.workspace());
    for agent in catalog.reviews() {
        print_agent(agent, show)?;
    }
    let is_empty = files.is_empty() && servers.is_empty() && catalog.reviews().is_empty();
    if is_empty {
        terminal::print(&format!(
            "{workspace} has no settings, MCP servers, agents or command tools that need trust, so there is nothing to trust."
        ))?;
    }
    if show {
        print_approvals(&project)?;
    } else if !is_empty {
        files.iter().try_for_each(|(layer, reviews)| layer.trust(reviews))?;
        AgentReview::trust(catalog.reviews(), &project)?;
        mcp::trust(&servers, &pass_env)?;
        terminal::print(&format!("Trusted {workspace}. A file that changes needs trust again."))?;
    }
    // Loading the settings warns of files that cannot be read, and of settings that not even trust allows.
    if !show && let Err(failure) = place.settings(&host) {
        terminal::warn(&failure.to_string());
    }
    Ok(())
}

fn print_review(
    project: &Project,
    Review { file, is_trusted, allows, .. }: &Review,
    show: bool,
) -> Result<(), Failure> {
    let heading = match (allows.is_empty(), show, is_trusted) {
        (true, ..) => "has nothing that needs trust.",
        (false, false, _) => "may now set:",
        (false, true, true) => "is trusted to set:",
        (false, true, false) => "is not trusted. Trust would let it set:",
    };
    let lines: String = allows.iter().map(|shown| format!("\n  {}", config::assignment(shown))).collect();
    terminal::print(&format!("{} {heading}{lines}", project.label(file.name())))
}

fn print_server(
    ServerReview { name, source, is_trusted, details, .. }: &ServerReview,
    show: bool,
) -> Result<(), Failure> {
    let state = if !show || *is_trusted { "may start" } else { "is not trusted" };
    terminal::print(&format!("The MCP server {name} of {source} {state}. It\n  {}", details.join("\n  ")))
}

fn print_agent(
    AgentReview { file, is_trusted, allows, .. }: &AgentReview,
    show: bool,
) -> Result<(), Failure> {
    let state = match (show, is_trusted) {
        (false, _) => "may now",
        (true, true) => "is trusted to",
        (true, false) => "is not trusted. Trust would let it",
    };
    terminal::print(&format!("{file} {state} {}.", allows.join(" and ")))
}

fn print_approvals(project: &Project) -> Result<(), Failure> {
    let lines: String = project.approvals()?.iter().map(|permission| format!("\n  {permission}")).collect();
    if lines.is_empty() {
        Ok(())
    } else {
        terminal::print(&format!("Always approved when a call needs:{lines}"))
    }
}
