//! A project: a folder, what is to be built there, and the runs that the user has approved.

use std::path::PathBuf;

use lair_protocol::SessionId;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Priority, RunId, RunState, Summary, text::json_name};

pub type ProjectId = SessionId;

/// It is stored as JSON: give a new field a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamProject)]
pub struct Project {
    #[schema(value_type = String)]
    pub id: ProjectId,
    pub owner: String,
    pub name: String,
    /// The top of its repository. A new project's is made when the first run is approved.
    #[schema(value_type = String)]
    pub folder: PathBuf,
    pub specification: String,
    pub features: Vec<Feature>,
    /// Oldest first.
    pub builds: Vec<Build>,
    /// Further folders that its Kobolds may change.
    #[schema(value_type = Vec<String>)]
    pub external_paths: Vec<PathBuf>,
    /// For its new runs, in place of `team.workers`.
    pub workers: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamFeature)]
pub struct Feature {
    pub name: String,
    pub description: String,
    pub priority: Priority,
}

/// What a run was approved for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamBuild)]
pub struct Build {
    #[schema(value_type = String)]
    pub run: RunId,
    /// Whether it builds the specification itself. Otherwise it adds a feature to what is there.
    pub is_whole: bool,
    pub features: Vec<String>,
    /// Whether any of its work was merged, which matters once the run has been deleted.
    #[serde(default)]
    pub is_merged: bool,
}

impl Build {
    /// A run that was cancelled, or deleted without a merge, leaves its work to be approved anew.
    pub(super) fn stands(&self, runs: &[Summary]) -> bool {
        let run = runs.iter().find(|run| run.id == self.run);
        run.map_or(self.is_merged, |run| run.state != RunState::Cancelled)
    }
}

impl Project {
    pub(super) fn new(owner: &str, name: &str, folder: PathBuf, specification: String) -> Self {
        Self {
            id: ProjectId::random(),
            owner: owner.to_owned(),
            name: name.to_owned(),
            folder,
            specification,
            features: Vec::new(),
            builds: Vec::new(),
            external_paths: Vec::new(),
            workers: None,
        }
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        is_same(&self.name, name)
    }

    pub(super) fn feature(&self, name: &str) -> Option<usize> {
        self.features.iter().position(|feature| is_same(&feature.name, name))
    }

    /// What Wyrm and Wyvern read. It changes only with something that this run builds.
    pub(super) fn text(&self, is_whole: bool, features: &[String]) -> String {
        let chosen = self.features.iter().filter(|feature| features.contains(&feature.name));
        let sections = chosen.map(|Feature { name, description, priority }| match priority {
            Priority::Normal => format!("## Feature: {name}\n\n{description}"),
            _ => format!("## Feature: {name} ({} priority)\n\n{description}", json_name(priority)),
        });
        let opening = match is_whole {
            true => self.specification.clone(),
            false => format!("Add this feature to {}, and change nothing else.", self.name),
        };
        [opening].into_iter().chain(sections).collect::<Vec<_>>().join("\n\n").trim().to_owned()
    }
}

fn is_same(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}
