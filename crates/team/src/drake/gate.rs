//! Runs an attempt, and asks the first question of the gate: whether the task was done at all.

use std::{collections::BTreeSet, path::Path};

use super::job::Job;
use crate::{Attempt, Attempted, Error, Outcome, Role, Standing, StepProgress, StepState, Task, text};

pub(super) struct Gate {
    pub job: Job,
    pub task: Task,
    /// See [`TaskProgress::needs_change`](crate::state::TaskProgress::needs_change).
    pub needs_change: bool,
    /// See [`TaskProgress::is_unfinished`](crate::state::TaskProgress::is_unfinished).
    pub is_unfinished: bool,
}

#[derive(Clone)]
pub(super) struct Finished {
    pub task: String,
    /// Its outcome is `Done` only if it has passed this part of the gate.
    pub attempted: Attempted,
    /// The Kobold's last words, if it said that it was done.
    pub summary: Option<String>,
    pub changed: Vec<String>,
    /// See [`TaskProgress::dropped`](crate::state::TaskProgress::dropped).
    pub dropped: Vec<String>,
    /// Whether it has changed the files that it found.
    pub has_worked: bool,
    pub standings: Vec<Standing>,
}

impl Gate {
    pub async fn run(&self, attempt: &Attempt) -> Result<Finished, Error> {
        let (git, attempted) = (&self.job.git, self.job.attempt(attempt.clone()).await?);
        let changed = match &attempted.commit {
            Some(commit) => git.changed_files(&[&attempt.base, commit]).await?,
            None => Vec::new(),
        };
        let dropped = self.dropped(attempt, &changed).await?;
        let has_worked = match (&attempt.previous, &attempted.commit) {
            (Some(previous), Some(commit)) => {
                git.merge(&attempt.base, previous).await?.tree != git.tree_of(commit).await?
            }
            (_, commit) => commit.is_some(),
        };
        let (task, summary, standings) = (self.task.id.clone(), None, Vec::new());
        let mut finished = Finished { task, attempted, summary, changed, dropped, has_worked, standings };
        if let (Role::Kobold, Outcome::Done { summary }) =
            (attempt.assignment.role, &finished.attempted.outcome)
        {
            finished.summary = Some(summary.clone());
            if let Some(shortfall) = self.shortfall(attempt, &finished).await? {
                let evidence = [vec![shortfall], finished.attempted.notes.clone()].concat().join("\n");
                finished.attempted.outcome = Outcome::Failed { evidence };
            }
        }
        Ok(finished)
    }

    /// The files that the user has changed in their own way, and that a merge leaves as the team has them.
    async fn dropped(&self, attempt: &Attempt, changed: &[String]) -> Result<Vec<String>, Error> {
        let Some(theirs) = &attempt.merges else { return Ok(Vec::new()) };
        let git = &self.job.git;
        let fork = git.run(&["merge-base", &attempt.base, theirs]).await?;
        let mut dropped = BTreeSet::from_iter(git.changed_files(&[&fork, theirs]).await?);
        changed.iter().for_each(|file| _ = dropped.remove(file));
        let differing = git.changed_files(&[&attempt.base, theirs]).await?;
        Ok(differing.into_iter().filter(|file| dropped.contains(file)).collect())
    }

    async fn shortfall(&self, attempt: &Attempt, finished: &Finished) -> Result<Option<String>, Error> {
        let Attempted { activity, claims, commit, .. } = &finished.attempted;
        let steps = activity.as_ref().map_or(&attempt.steps, |activity| &activity.steps);
        if let Some((number, failed)) = (1..).zip(steps).find(|(_, it)| it.state == StepState::Failed) {
            return Ok(Some(format!(
                "Step {number} ({}) is marked as failed. {}\nOnce it is done, update_plan_step must say so.",
                failed.step.title,
                failed.output.as_deref().unwrap_or_default()
            )));
        }
        let is_wanting = self.needs_change || self.is_unfinished && !claims.has_acted;
        if !claims.is_unchanged && (commit.is_none() || is_wanting && !finished.has_worked) {
            let what =
                if commit.is_none() { "It changed no file" } else { "It left the earlier work as it was" };
            return Ok(Some(format!("{what}, and gave no reason through finish with the status unchanged.")));
        }
        let mut missing = Vec::new();
        for name in declared(&self.task, steps).filter(|name| !name.contains(['*', '?', '{'])) {
            if !self.is_there(name, attempt, &finished.changed).await? {
                missing.push(name);
            }
        }
        Ok((!missing.is_empty())
            .then(|| format!("Its plan names {}, and its commit has no such file.", text::list(&missing))))
    }

    /// A file that the task has deleted is not missing.
    async fn is_there(&self, name: &str, attempt: &Attempt, changed: &[String]) -> Result<bool, Error> {
        let paths = readings(name, &attempt.preparation.folder);
        if changed.iter().any(|file| paths.iter().any(|path| Path::new(file).starts_with(path))) {
            return Ok(true);
        }
        Ok(self.job.git.has_path(&attempt.base, &paths[0]).await?
            || self.job.git.has_path(&attempt.base, &paths[1]).await?)
    }
}

/// The files and folders that a task and its steps name, but for the steps that were skipped.
pub(super) fn declared<'a>(task: &'a Task, steps: &'a [StepProgress]) -> impl Iterator<Item = &'a str> {
    let steps = steps.iter().filter(|it| it.state != StepState::Skipped);
    let of_steps = steps.flat_map(|it| it.step.files_to_create.iter().chain(&it.step.files_to_modify));
    let names = task.files.iter().chain(of_steps);
    names
        .map(|name| name.trim().trim_start_matches("./").trim_end_matches('/'))
        .filter(|name| !matches!(*name, "" | "."))
}

/// The changed files that the plan does not name. There are none if it names no file.
pub(crate) fn undeclared(
    task: &Task,
    steps: &[StepProgress],
    changed: &[String],
    folder: &str,
) -> Vec<String> {
    let paths: Vec<_> = declared(task, steps).flat_map(|name| readings(name, folder)).collect();
    // A pattern stands for whatever begins as it does.
    let covers = |path: &String, file: &String| match path.split_once(['*', '?', '{']) {
        Some((start, _)) => file.starts_with(start),
        None => Path::new(file).starts_with(path),
    };
    let is_undeclared = |file: &&String| !paths.is_empty() && !paths.iter().any(|path| covers(path, file));
    changed.iter().filter(is_undeclared).cloned().collect()
}

/// A name should start at the repository's top, but its writer may have started at the run's folder.
fn readings(name: &str, folder: &str) -> [String; 2] {
    [name.to_owned(), Path::new(folder).join(name).to_string_lossy().into_owned()]
}
