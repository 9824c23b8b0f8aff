//! Tries each task under each variant, side by side and on one budget.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use futures_util::{StreamExt, stream};
use lair_protocol::Usage;
use lair_runtime::{Error, Host};
use tokio_util::sync::CancellationToken;

use crate::{
    OpenRuntime, Outcome, Trial, Variant,
    field::Field,
    journal::{Entry, Journal},
    report::Report,
    room::Rooms,
    swe_bench,
    task::{self, Task},
};

/// In the tasks' folder, so that it is as hidden as they are.
const RUNS: &str = ".runs";

pub struct Run {
    pub tasks: PathBuf,
    /// The others are compared with the first. Its `max_cost` is the budget of the whole run.
    pub variants: Vec<Variant>,
    pub trials: u32,
    pub jobs: usize,
    /// For the agent, in one trial.
    pub time_limit: Duration,
    pub open: OpenRuntime,
}

impl Run {
    /// `tell` hears of each trial, with the number of all. The report is saved in the folder that is returned.
    pub async fn run(
        &self,
        host: &Host,
        mut tell: impl FnMut(&Trial, usize),
        stop: &CancellationToken,
    ) -> Result<(Report, PathBuf), Error> {
        let tasks = self.read_tasks(host)?;
        let journal = Arc::new(Journal::open(&self.tasks.join(RUNS), &self.variants)?);
        let repositories: BTreeSet<_> =
            tasks.values().flatten().filter_map(|task| task.recipe.local_repository()).collect();
        let rooms = Rooms::open(host, &self.tasks, repositories.into_iter().collect()).await?;
        let (flaws, setbacks) = Default::default();
        let field = Field { run: self, host, rooms, journal: journal.clone(), flaws, setbacks, stop };

        // In this order, a budget that runs out leaves results that can be compared.
        let tries = (1..=self.trials).flat_map(|number| tasks.iter().map(move |task| (number, task)));
        let tries: Vec<_> =
            tries.flat_map(|it| self.variants.iter().map(move |variant| (it, variant))).collect();
        let settled = stream::iter(&tries).map(async |&((number, (name, task)), variant)| {
            let trial =
                Trial { task: name.clone(), variant: variant.label.clone(), number, ..Trial::default() };
            let task_digest = task.as_ref().map(Task::digest).unwrap_or_default();
            let entry = Entry { trial, task_digest, patch: String::new() };
            match journal.earlier.iter().find(|old| settles(old, &entry)) {
                Some(old) => Ok((old.clone(), false)),
                None => field.try_task(entry, task, variant).await.map(|entry| (entry, true)),
            }
        });
        let (mut settled, mut entries) = (settled.buffer_unordered(self.jobs), Vec::new());
        while let Some(settled) = settled.next().await {
            let (entry, is_new): (Entry, bool) = settled.inspect_err(|_: &Error| stop.cancel())?;
            if is_new {
                journal.add(&entry)?;
            }
            tell(&entry.trial, tries.len());
            entries.push(entry);
        }
        let (report, folder) = self.save(entries, journal.used())?;
        if report.is_complete() {
            journal.finish()?;
        }
        Ok((report, folder))
    }

    fn read_tasks(&self, host: &Host) -> Result<BTreeMap<String, Result<Task, Error>>, Error> {
        let names = task::names(&self.tasks)?;
        if names.is_empty() {
            let folder = self.tasks.display();
            return Err(Error::Usage(format!(
                "{folder} has no folders of tasks. `lair eval make` writes them"
            )));
        }
        Ok(names
            .into_iter()
            .map(|name| (name.clone(), Task::read(&self.tasks, &name, host.user_home())))
            .collect())
    }

    fn save(&self, mut entries: Vec<Entry>, used: Usage) -> Result<(Report, PathBuf), Error> {
        entries.sort_by_key(|entry| (entry.trial.task.clone(), entry.trial.number));
        let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S-").to_string();
        let folder =
            tempfile::Builder::new().prefix(&time).rand_bytes(4).tempdir_in(self.tasks.join(RUNS))?.keep();
        for (variant, number) in self.variants.iter().zip(1..) {
            let predictions = swe_bench::predictions(&entries, &variant.label);
            fs::write(folder.join(format!("predictions-{number}.jsonl")), predictions)?;
        }
        let labels: Vec<_> = self.variants.iter().map(|variant| variant.label.as_str()).collect();
        let report = Report::new(&labels, entries.into_iter().map(|entry| entry.trial).collect(), used);
        fs::write(folder.join("report.json"), serde_json::to_vec_pretty(&report).map_err(Error::failed)?)?;
        fs::write(folder.join("report.html"), report.to_html())?;
        Ok((report, folder))
    }
}

fn settles(old: &Entry, new: &Entry) -> bool {
    let key =
        |Entry { trial, task_digest, .. }: &Entry| (trial.variant.clone(), trial.number, task_digest.clone());
    key(old) == key(new) && !matches!(old.trial.outcome, Outcome::Unfinished | Outcome::Broken)
}
