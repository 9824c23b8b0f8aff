//! SWE-bench's instances as tasks, and trials as its predictions.

use std::{fs, path::Path};

use lair_runtime::Error;
use serde::Deserialize;
use serde_json::json;

use crate::{
    Outcome, files,
    journal::Entry,
    task::{Recipe, Task},
};

#[derive(Deserialize)]
struct Instance {
    instance_id: String,
    /// `OWNER/NAME` on GitHub.
    repo: String,
    base_commit: String,
    problem_statement: String,
}

/// Writes a task for each line of `file` that has none yet, and returns how many there are. The tasks have no verify
/// command, since SWE-bench judges patches in its own images.
pub fn import(file: &Path, output: &Path) -> Result<usize, Error> {
    let text = crate::read_named(file)?;
    let instances: Result<Vec<Instance>, _> = serde_json::Deserializer::from_str(&text).into_iter().collect();
    let instances = instances.map_err(|error| {
        Error::Usage(format!("{} must have one JSON object a line: {error}", file.display()))
    })?;
    if instances.is_empty() {
        return Err(Error::Usage(format!("{} has no instances", file.display())));
    }
    let is_name = |id: &str| {
        files::is_plain(id.as_ref()) && !id.is_empty() && !id.contains('/') && !id.starts_with('.')
    };
    if let Some(Instance { instance_id, .. }) = instances.iter().find(|it| !is_name(&it.instance_id)) {
        return Err(Error::Usage(format!("{}: {instance_id:?} cannot name a folder", file.display())));
    }
    fs::create_dir_all(output)?;
    for instance in instances.iter().filter(|it| !output.join(&it.instance_id).exists()) {
        let repository = format!("https://github.com/{}.git", instance.repo);
        let recipe = Recipe { repository, start: instance.base_commit.clone(), ..Recipe::default() };
        let (name, text) = (instance.instance_id.clone(), instance.problem_statement.clone());
        Task { name, text, recipe, ..Task::default() }.write(output)?;
    }
    Ok(instances.len())
}

/// A line for a variant's first trial of each task.
pub(crate) fn predictions(entries: &[Entry], variant: &str) -> String {
    let line = |Entry { trial, patch, .. }: &Entry| {
        let has_patch = trial.outcome.counts() || trial.outcome == Outcome::Unjudged;
        let prediction =
            json!({"instance_id": trial.task, "model_name_or_path": variant, "model_patch": patch});
        (has_patch && trial.number == 1 && trial.variant == variant).then(|| format!("{prediction}\n"))
    };
    entries.iter().filter_map(line).collect()
}
