//! `lair skills`

mod run;

use std::{process::ExitCode, sync::Arc};

use lair_catalog::{Catalog, Skill};
use lair_runtime::Host;
use lair_terminal as terminal;

use super::agents::shortened;
use crate::{
    flags::WorkspaceFlags,
    outcome::{Failure, Outcome},
    output,
};

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the skills: the project's, yours and the built-in ones
    List {
        /// Also list the fragments that agents are composed of
        #[arg(long)]
        all: bool,
        /// Print one JSON array
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        place: WorkspaceFlags,
    },
    /// Show a skill's parameters, files and text
    Show {
        /// As in `lair skills list`
        name: String,
        #[command(flatten)]
        place: WorkspaceFlags,
    },
    /// Have the agent carry out a skill, and print the result
    Run(Box<run::Args>),
}

pub async fn run(action: Action, host: Arc<Host>) -> Outcome {
    match action {
        Action::List { all, json, place } => list(&place.catalog(&host)?, all, json)?,
        Action::Show { name, place } => show(place.catalog(&host)?.skill(&name)?)?,
        Action::Run(args) => return run::run(*args, host).await,
    }
    Ok(ExitCode::SUCCESS)
}

/// All that is wrong with any skill's file.
pub(super) fn warnings(catalog: &Catalog) -> impl Iterator<Item = &String> {
    catalog.skill_warnings.iter().chain(catalog.skills().flat_map(|skill| &skill.remarks))
}

fn list(catalog: &Catalog, all: bool, json: bool) -> Result<(), Failure> {
    output::warn_all(warnings(catalog));
    let skills: Vec<_> = catalog.skills().filter(|skill| all || skill.is_listed).collect();
    if json {
        return terminal::print_json(&skills);
    }
    let row =
        |skill: &&Skill| [skill.name.clone(), skill.source.scope.to_string(), shortened(&skill.description)];
    terminal::print_table(["NAME", "FROM", "DESCRIPTION"], skills.iter().map(row))
}

fn show(skill: &Skill) -> Result<(), Failure> {
    output::warn_all(&skill.remarks);
    let mut text = format!("{}: {}\nFrom       {}\n", skill.name, skill.description, skill.source);
    text.extend(skill.parameters.iter().map(|parameter| format!("Parameter  {parameter}\n")));
    text.extend(skill.bundle.files().iter().map(|file| format!("File       {file}\n")));
    terminal::print(&format!("{text}\n{}", skill.body))
}
