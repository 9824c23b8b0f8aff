//! One trial, from its checkout to its verdict, and what the trials of a run share.

use std::{collections::HashMap, path::Path, pin::pin, sync::Arc, time::Instant};

use lair_proof::{Files, WorkCopy};
use lair_protocol::{ProviderErrorKind, Usage, UserMessage};
use lair_runtime::{Error, Host, SessionOptions};
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use crate::{
    Outcome, Run, Trial, Variant,
    attempt::Attempt,
    blocking,
    checkout::Checkout,
    files,
    journal::{Entry, Journal},
    judge,
    room::Rooms,
    task::Task,
};

/// After this many outages in a row, a variant's other trials wait for the next command.
const MAX_SETBACKS: usize = 3;

/// What is wrong with a task, if anything, once that has been tried.
type Flaw = Arc<OnceCell<Option<String>>>;

pub(crate) struct Field<'a> {
    pub run: &'a Run,
    pub host: &'a Host,
    pub rooms: Rooms,
    pub journal: Arc<Journal>,
    pub flaws: Mutex<HashMap<String, Flaw>>,
    /// For each variant, the providers' failures since its last trial without one.
    pub setbacks: Mutex<HashMap<&'a str, Vec<(ProviderErrorKind, String)>>>,
    pub stop: &'a CancellationToken,
}

impl<'a> Field<'a> {
    pub async fn try_task(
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
            // The task was sound when the agent began, so this may not happen again.
            Err(error) if entry.trial.session.is_some() => (Outcome::Unfinished, error.to_string()),
            Err(error) => (Outcome::Broken, error.to_string()),
        };
        Ok(entry)
    }

    fn budget(&self) -> Option<f64> {
        self.run.variants.first()?.options.overrides.max_cost
    }

    /// Why no further trial of this variant begins.
    fn hindrance(&self, variant: &Variant) -> Option<String> {
        let spent = self.journal.used().cost_usd.unwrap_or_default();
        if self.stop.is_cancelled() || self.budget().is_some_and(|budget| spent >= budget) {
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
        if let Some(flaw) = self.flaw(task, variant).await? {
            return Ok((Outcome::Broken, flaw));
        }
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
        let Some(fault) = fault else { return Ok((Outcome::Solved, String::new())) };
        let stop = attempt.stop.map(|stop| format!(". The turn ended early: {stop}")).unwrap_or_default();
        Ok((Outcome::Unsolved, fault + &stop))
    }

    /// A task's first trial finds out for all of them.
    async fn flaw(&self, task: &Task, variant: &Variant) -> Result<Option<String>, Error> {
        let Some(verify) = &task.recipe.verify else { return Ok(None) };
        let vet = async || judge::vet(&self.check_out(task, variant).await?, task, verify, self.stop).await;
        let find = async || match vet().await {
            Err(error) if error.is_usage() => Err(error),
            vetted => Ok(vetted.err().map(|error| error.to_string())),
        };
        let flaw = self.flaws.lock().entry(task.name.clone()).or_default().clone();
        flaw.get_or_try_init(find).await.cloned()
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
            self.journal.spend(usage);
        };
        let (began, limit) = (Instant::now(), self.stop.child_token());
        let (options, message) = (self.options(&checkout, task, used.clone()), UserMessage::new(&task.text));
        let mut attempt =
            pin!(Attempt::make(runtime, &checkout, options, (message, variant.best_of), &spend, &limit));
        let attempt = match tokio::time::timeout(self.run.time_limit, &mut attempt).await {
            Ok(attempt) => attempt,
            Err(_) => {
                limit.cancel();
                attempt.await.map(Attempt::out_of_time)
            }
        };
        (trial.usage, trial.seconds) = (*used.lock(), began.elapsed().as_secs_f64());
        let sandbox = checkout.sandbox.clone();
        let changes = blocking(move || copy.changes(sandbox)).await.map(|changes| {
            let kept =
                changes.into_iter().filter(|change| !change.is_ignored && files::is_plain(&change.path));
            kept.filter(|change| !describes_a_package(&change.path))
                .map(|change| (change.path, change.version))
                .collect()
        });
        Ok((attempt?, changes))
    }

    fn options(&self, checkout: &Checkout, task: &Task, used: Arc<Mutex<Usage>>) -> SessionOptions {
        let (mut options, journal) = (checkout.options.clone(), self.journal.clone());
        options.overrides.verify.get_or_insert(task.recipe.verify.clone().unwrap_or_default());
        if self.budget().is_some() {
            let by_others = move || {
                journal.used().cost_usd.unwrap_or_default() - used.lock().cost_usd.unwrap_or_default()
            };
            options.extras.spent_by_others = Some(Arc::new(by_others));
        }
        options
    }
}

/// Such a folder can make a test runner load a plugin, and is no part of a solution.
fn describes_a_package(path: &Path) -> bool {
    path.ancestors().filter_map(Path::extension).any(|ending| ending == "dist-info" || ending == "egg-info")
}
