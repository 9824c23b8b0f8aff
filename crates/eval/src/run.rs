//! Tries each task under each variant, side by side and on one budget.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    path::PathBuf,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use lair_proof::{Files, WorkCopy};
use lair_protocol::{ProviderErrorKind, Usage, UserMessage};
use lair_runtime::{Error, Host, SessionOptions};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::{
    OpenRuntime, Outcome, Trial, Variant,
    attempt::Attempt,
    blocking,
    checkout::Checkout,
    files,
    journal::{Entry, Journal},
    judge,
    report::Report,
    room::Rooms,
    swe_bench,
    task::{self, Task},
};

/// In the tasks' folder, so that it is as hidden as they are.
const RUNS: &str = ".runs";
/// After this many outages in a row, a variant's other trials wait for the next command.
const MAX_SETBACKS: usize = 3;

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

/// What the trials share.
struct Field<'a> {
    run: &'a Run,
    host: &'a Host,
    rooms: Rooms,
    /// The dollars of all trials so far.
    spent: Arc<Mutex<f64>>,
    /// For each variant, the providers' failures since its last trial without one.
    setbacks: Mutex<HashMap<&'a str, Vec<(ProviderErrorKind, String)>>>,
    stop: &'a CancellationToken,
}

impl Run {
    /// `tell` hears of each trial, with the number of all. The report is saved in the folder that is returned.
    pub async fn run(
        &self,
        host: &Host,
        mut tell: impl FnMut(&Trial, usize),
        stop: &CancellationToken,
    ) -> Result<(Report, PathBuf), Error> {
        let tasks = self.read_tasks()?;
        let (mut journal, earlier) = Journal::open(&self.tasks.join(RUNS), &self.variants)?;
        let repositories: BTreeSet<_> =
            tasks.values().flatten().filter_map(|task| task.recipe.local_repository()).collect();
        let rooms = Rooms::open(host, &self.tasks, repositories.into_iter().collect()).await?;
        let spent = Arc::new(Mutex::new(earlier.iter().filter_map(|entry| entry.trial.usage.cost_usd).sum()));
        let field = Field { run: self, host, rooms, spent, setbacks: Mutex::default(), stop };

        // In this order, a budget that runs out leaves results that can be compared.
        let tries = (1..=self.trials).flat_map(|number| tasks.iter().map(move |task| (number, task)));
        let tries: Vec<_> =
            tries.flat_map(|it| self.variants.iter().map(move |variant| (it, variant))).collect();
        let settled = stream::iter(&tries).map(async |&((number, (name, task)), variant)| {
            let trial =
                Trial { task: name.clone(), variant: variant.label.clone(), number, ..Trial::default() };
            let task_digest = task.as_ref().map(Task::digest).unwrap_or_default();
            let entry = Entry { trial, task_digest, patch: String::new() };
            match earlier.iter().find(|old| settles(old, &entry)) {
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
        let (report, folder) = self.save(entries)?;
        if report.is_complete() {
            journal.finish()?;
        }
        Ok((report, folder))
    }

    fn read_tasks(&self) -> Result<BTreeMap<String, Result<Task, Error>>, Error> {
        let names = task::names(&self.tasks)?;
        if names.is_empty() {
            let folder = self.tasks.display();
            return Err(Error::Usage(format!(
                "{folder} has no folders of tasks. `lair eval make` writes them"
            )));
        }
        Ok(names.into_iter().map(|name| (name.clone(), Task::read(&self.tasks, &name))).collect())
    }

    fn save(&self, mut entries: Vec<Entry>) -> Result<(Report, PathBuf), Error> {
        entries.sort_by_key(|entry| (entry.trial.task.clone(), entry.trial.number));
        let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S-").to_string();
        let folder =
            tempfile::Builder::new().prefix(&time).rand_bytes(4).tempdir_in(self.tasks.join(RUNS))?.keep();
        for (variant, number) in self.variants.iter().zip(1..) {
            let predictions = swe_bench::predictions(&entries, &variant.label);
            fs::write(folder.join(format!("predictions-{number}.jsonl")), predictions)?;
        }
        let labels: Vec<_> = self.variants.iter().map(|variant| variant.label.as_str()).collect();
        let report = Report::new(&labels, entries.into_iter().map(|entry| entry.trial).collect());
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

impl<'a> Field<'a> {
    async fn try_task(
        &self,
        mut entry: Entry,
        task: &Result<Task, Error>,
        variant: &'a Variant,
    ) -> Result<Entry, Error> {
        let ended = match (task, self.hindrance(variant)) {
            (Err(error), _) => Ok((Outcome::Broken, error.to_string())),
            (_, Some(cause)) => Ok((Outcome::Unfinished, cause)),
            (Ok(task), None) => self.work_and_judge(&mut entry, task, variant).await,
        };
        (entry.trial.outcome, entry.trial.cause) = match ended {
            _ if self.stop.is_cancelled() => (Outcome::Unfinished, "interrupted".to_owned()),
            Ok(ended) => ended,
            Err(error) if error.is_usage() => return Err(error),
            Err(error) => (Outcome::Broken, error.to_string()),
        };
        Ok(entry)
    }

    fn budget(&self) -> Option<f64> {
        self.run.variants.first()?.options.overrides.max_cost
    }

    /// Why no further trial of this variant begins.
    fn hindrance(&self, variant: &Variant) -> Option<String> {
        if self.stop.is_cancelled() || self.budget().is_some_and(|budget| *self.spent.lock() >= budget) {
            return Some(Trial::OVER_BUDGET.to_owned());
        }
        let all = self.setbacks.lock();
        let setbacks = all.get(variant.label.as_str())?;
        let (kind, cause) = setbacks.last()?;
        let will_last = matches!(kind, ProviderErrorKind::Auth | ProviderErrorKind::Quota);
        (will_last || setbacks.len() >= MAX_SETBACKS).then(|| cause.clone())
    }

    async fn work_and_judge(
        &self,
        Entry { trial, patch, .. }: &mut Entry,
        task: &Task,
        variant: &'a Variant,
    ) -> Result<(Outcome, String), Error> {
        let (attempt, changes) = self.work(trial, task, variant).await?;
        (trial.session, trial.claimed_success) = (attempt.session, attempt.is_done);
        (trial.steps, trial.failed_edits) = (attempt.steps, attempt.failed_edits);
        if let Some((kind, cause)) = attempt.setback {
            self.setbacks.lock().entry(&variant.label).or_default().push((kind, cause.clone()));
            return Ok((Outcome::Unfinished, cause));
        }
        self.setbacks.lock().remove(variant.label.as_str());
        if self.stop.is_cancelled() || attempt.is_over_budget && self.budget().is_some() {
            return Ok((Outcome::Unfinished, Trial::OVER_BUDGET.to_owned()));
        }
        let changes = match changes {
            Ok(changes) => changes,
            Err(error) => return Ok((Outcome::Unsolved, format!("its files cannot be read: {error}"))),
        };
        let checkout = self.check_out(task, variant).await?;
        let start = judge::apply(&checkout, &changes)?;
        // What git makes of the agent's files must not decide whether the trial counts.
        *patch = checkout.patch(&changes).await.unwrap_or_default();
        let Some(verify) = &task.recipe.verify else { return Ok((Outcome::Unjudged, String::new())) };
        let fault = judge::grade(&checkout, task, verify, start, self.stop).await?;
        Ok(fault.map_or((Outcome::Solved, String::new()), |fault| (Outcome::Unsolved, fault)))
    }

    async fn check_out(&self, task: &Task, variant: &Variant) -> Result<Checkout, Error> {
        Checkout::open(self.host, &self.rooms, &task.recipe, variant.options.clone(), self.stop).await
    }

    /// Also returns the files that the agent has changed. Nothing else of its checkout is kept.
    async fn work(
        &self,
        trial: &mut Trial,
        task: &Task,
        variant: &Variant,
    ) -> Result<(Attempt, Result<Files, Error>), Error> {
        let checkout = self.check_out(task, variant).await?;
        if let Some(text) = &variant.instructions {
            checkout.sandbox.write("AGENTS.md", text.as_bytes()).map_err(Error::failed)?;
        }
        let sandbox = checkout.sandbox.clone();
        let copy = blocking(move || WorkCopy::note(sandbox)).await?;
        let (runtime, used) =
            (Arc::new((self.run.open)(checkout.host.clone())?), Arc::<Mutex<Usage>>::default());
        let spend = |usage: Usage| {
            *used.lock() += usage;
            *self.spent.lock() += usage.cost_usd.unwrap_or_default();
        };
        let (began, limit) = (Instant::now(), self.stop.child_token());
        let (options, message) = (self.options(&checkout, task, used.clone()), UserMessage::new(&task.text));
        let mut attempt =
            pin!(Attempt::make(runtime, &checkout, options, (message, variant.best_of), &spend, &limit));
        let attempt = match tokio::time::timeout(self.run.time_limit, &mut attempt).await {
            Ok(attempt) => attempt,
            Err(_) => {
                limit.cancel();
                attempt.await
            }
        };
        (trial.usage, trial.seconds) = (*used.lock(), began.elapsed().as_secs_f64());
        let sandbox = checkout.sandbox.clone();
        let changes = blocking(move || copy.changes(sandbox)).await.map(|changes| {
            let kept =
                changes.into_iter().filter(|change| !change.is_ignored && files::is_plain(&change.path));
            kept.map(|change| (change.path, change.version)).collect()
        });
        Ok((attempt?, changes))
    }

    fn options(&self, checkout: &Checkout, task: &Task, used: Arc<Mutex<Usage>>) -> SessionOptions {
        let (mut options, spent) = (checkout.options.clone(), self.spent.clone());
        options.overrides.verify.get_or_insert(task.recipe.verify.clone().unwrap_or_default());
        if self.budget().is_some() {
            let by_others = move || *spent.lock() - used.lock().cost_usd.unwrap_or_default();
            options.extras.spent_by_others = Some(Arc::new(by_others));
        }
        options
    }
}
