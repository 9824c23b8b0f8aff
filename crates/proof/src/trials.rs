//! Runs the command on variants of the project, in a copy, and makes sure that a failure there is the variant's own.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use tokio_util::sync::CancellationToken;

use crate::{
    Check,
    copy::Copy,
    memory::Memory,
    run::{Outcome, Run, Selection},
    tree::{Overrides, Tree},
};

/// A variant that takes this many times as long as the project itself, and at least so long, hangs.
const PATIENCE: (u32, Duration) = (5, Duration::from_secs(20));

/// Why the further runs could not be made, for the user.
pub(crate) struct Unproven(pub String);

pub(crate) struct Trials<'a> {
    check: &'a Check,
    pub tree: Arc<Tree>,
    copy: Arc<Mutex<Copy>>,
    memory: Memory,
    progress: &'a (dyn Fn(&str) + Sync),
    interrupt: &'a CancellationToken,
    /// How long the new code takes, in the project or the copy, whichever is slower.
    usual: Duration,
    has_built: bool,
    /// The tests that may fail while the command exits 0, since they did so before the change.
    pub tolerated: BTreeSet<String>,
    /// The old failures that still fail. One that no longer does is judged like any other test, so that it can prove
    /// the change, and cannot be bent or removed unseen.
    excused: BTreeSet<String>,
    /// Those that fail in the project itself, although the command exits 0.
    failing_in_project: BTreeSet<String>,
    pub flaky: BTreeSet<String>,
    /// Whether the new code has passed in the copy each time that it was run there. `None` until it is.
    is_sound: Option<bool>,
}

/// The tree with some files changed, and what the user is told about its run.
pub(crate) struct Variant {
    pub files: Overrides,
    pub label: String,
}

impl Variant {
    pub fn new(files: Overrides, label: impl Into<String>) -> Self {
        Self { files, label: label.into() }
    }
}

impl<'a> Trials<'a> {
    /// `main` is the run in the project itself. If it passed, it is the baseline of the next change.
    pub async fn new(
        check: &'a Check,
        main: &Outcome,
        progress: &'a (dyn Fn(&str) + Sync),
        interrupt: &'a CancellationToken,
    ) -> Result<Self, Unproven> {
        let (sandbox, top, cache) = (check.sandbox.clone(), check.top().to_owned(), check.cache.clone());
        let (tree, copy) = blocking(move || {
            let mut copy = Copy::claim(&cache).map_err(cannot_copy)?;
            let own = cache.canonicalize().map_err(cannot_copy)?;
            let mut tree = Tree::scan(sandbox, &top, &own, &copy.manifest.hashes).map_err(Unproven)?;
            copy.manifest.hashes = std::mem::take(&mut tree.hashes);
            copy.save().map_err(cannot_copy)?;
            Ok((tree, copy))
        })
        .await?;
        let excused: BTreeSet<_> = main.faults().filter(|_| main.is_excused).cloned().collect();
        let mut trials = Self {
            check,
            tree: Arc::new(tree),
            copy: Arc::new(Mutex::new(copy)),
            memory: Memory::new(&check.cache),
            progress,
            interrupt,
            usual: main.took,
            has_built: false,
            tolerated: excused.clone(),
            excused,
            failing_in_project: main.failed().cloned().collect(),
            flaky: BTreeSet::new(),
            is_sound: None,
        };
        if main.exited_0 {
            trials.memory.put(trials.key(&Overrides::new(), &Selection::default(), Attempt::InProject), main);
        }
        Ok(trials)
    }

    /// Whether a run passed. An exit status of 0 is not enough if the runner says otherwise.
    pub fn holds(&self, outcome: &Outcome) -> bool {
        let is_excused = |name: &String| self.tolerated.contains(name) || outcome.has_passed_once(name);
        outcome.exited_0 && outcome.failed().all(is_excused)
    }

    /// One whole run, taken at its word.
    pub async fn first_run(&mut self, variant: &Variant) -> Result<Outcome, Unproven> {
        let whole = Selection::default();
        match self.memory.get(&self.key(&variant.files, &whole, Attempt::InProject)) {
            Some(outcome) => Ok(outcome),
            None => self.run(variant, &whole, Attempt::First).await,
        }
    }

    /// How the selected tests go on a variant. They count as failed only if they pass on the new code in the same
    /// copy, and fail again.
    pub async fn outcome(&mut self, variant: &Variant, selection: &Selection) -> Result<Outcome, Unproven> {
        if !selection.is_whole() {
            let first = self.run(variant, selection, Attempt::First).await?;
            if self.holds(&first) && first.ran() > 0 {
                return Ok(first);
            }
            if let Some(confirmed) = self.confirm(variant, selection, first).await? {
                return Ok(confirmed);
            }
        }
        let first = self.first_run(variant).await?;
        if self.holds(&first) {
            return Ok(first);
        }
        match self.confirm(variant, &Selection::default(), first).await? {
            Some(confirmed) => Ok(confirmed),
            None => Err(self.fails_in_copy().await),
        }
    }

    /// `None` if the selection does not pass on the new code either.
    async fn confirm(
        &mut self,
        variant: &Variant,
        selection: &Selection,
        first: Outcome,
    ) -> Result<Option<Outcome>, Unproven> {
        if let Some(failures) = first.results.as_ref().and_then(Selection::failures)
            && self.control(&failures).await?.is_some()
        {
            let second = self.run(variant, &failures, Attempt::Second).await?;
            if first.failed().all(|name| !second.has_passed(name)) && !self.holds(&second) {
                return Ok(Some(first));
            }
        }
        if self.control(selection).await?.is_none() {
            return Ok(None);
        }
        if first.is_broken || first.timed_out || self.holds(&first) {
            return Ok(Some(first));
        }
        let second = self.run(variant, selection, Attempt::Second).await?;
        self.note_flaky(&first, &second);
        Ok(Some(second))
    }

    /// The new code's run in the copy, if it passes.
    async fn control(&mut self, selection: &Selection) -> Result<Option<Outcome>, Unproven> {
        let first = self.run_new_code(selection, Attempt::First).await?;
        if self.is_as_in_project(&first) {
            return Ok((selection.is_whole() || first.ran() > 0).then_some(first));
        }
        if !selection.is_whole() || first.timed_out || first.is_broken {
            return Ok(None);
        }
        let second = self.run_new_code(selection, Attempt::Second).await?;
        self.note_flaky(&first, &second);
        Ok(self.is_as_in_project(&second).then_some(second))
    }

    /// Whether a run went as well as the command does in the project itself.
    pub fn is_as_in_project(&self, outcome: &Outcome) -> bool {
        outcome.exited_0 && outcome.failed().all(|name| self.failing_in_project.contains(name))
    }

    pub async fn whole_control(&mut self) -> Result<Outcome, Unproven> {
        match self.control(&Selection::default()).await? {
            Some(outcome) => Ok(outcome),
            None => Err(self.fails_in_copy().await),
        }
    }

    async fn fails_in_copy(&mut self) -> Unproven {
        let run = self.run_new_code(&Selection::default(), Attempt::First).await;
        let cause = run.map(|run| last_lines(&run.report, 4, 400)).unwrap_or_default();
        Unproven(format!("the new code fails in a copy of the project: {cause}"))
    }

    fn note_flaky(&mut self, first: &Outcome, second: &Outcome) {
        self.flaky.extend(first.failed().filter(|name| second.has_passed(name)).cloned());
        if first.failed().next().is_none() && self.holds(second) {
            self.flaky.insert(self.check.command.clone());
        }
    }

    async fn run_new_code(&mut self, selection: &Selection, attempt: Attempt) -> Result<Outcome, Unproven> {
        let variant = Variant::new(Overrides::new(), "the new code, in a copy");
        let outcome = self.run_for(&variant, selection, attempt, self.check.timeout).await?;
        self.usual = self.usual.max(outcome.took);
        self.is_sound = Some(outcome.exited_0 && self.is_sound != Some(false));
        self.has_built |= selection.is_whole();
        Ok(outcome)
    }

    async fn run(
        &mut self,
        variant: &Variant,
        selection: &Selection,
        attempt: Attempt,
    ) -> Result<Outcome, Unproven> {
        let outcome = self.run_for(variant, selection, attempt, self.patience()).await?;
        if !outcome.timed_out || self.has_built {
            return Ok(outcome);
        }
        // The copy may just have been busy with its first build.
        self.run_new_code(&Selection::default(), Attempt::First).await?;
        self.memory.forget(&self.key(&variant.files, selection, attempt));
        self.run_for(variant, selection, attempt, self.patience()).await
    }

    fn patience(&self) -> Duration {
        (self.usual * PATIENCE.0).max(PATIENCE.1).min(self.check.timeout)
    }

    async fn run_for(
        &mut self,
        variant: &Variant,
        selection: &Selection,
        attempt: Attempt,
        timeout: Duration,
    ) -> Result<Outcome, Unproven> {
        let key = self.key(&variant.files, selection, attempt);
        if let Some(outcome) = self.memory.get(&key) {
            return Ok(outcome);
        }
        let again = if attempt == Attempt::Second { ", once more" } else { "" };
        (self.progress)(&format!("Running {}{again}", variant.label));
        let (copy, tree, files) = (self.copy.clone(), self.tree.clone(), variant.files.clone());
        let lay = move || {
            copy.lock().unwrap_or_else(PoisonError::into_inner).lay(&tree, &files).map_err(cannot_copy)
        };
        let replica = blocking(lay).await?;
        // Each run has a sandbox of its own, so that nothing which it started is left for the next.
        let cannot_run =
            |error| Unproven(format!("the command cannot run in a copy of the project: {error}"));
        let sandbox = self.check.sandbox.for_replica(&replica).map_err(cannot_run)?;
        let (check, goes_on) = (self.check, self.check.is_red());
        let run = Run { check, sandbox: &sandbox, replica: Some(&replica), selection, timeout, goes_on };
        let outcome = run.make(|_, _| {}, self.interrupt).await.map_err(cannot_run)?.excusing(&self.excused);
        if !self.interrupt.is_cancelled() {
            self.memory.put(key, &outcome);
        }
        Ok(outcome)
    }

    fn key(&self, files: &Overrides, selection: &Selection, attempt: Attempt) -> String {
        let check = (&self.check.command, self.check.folder(), &self.excused, self.check.is_red());
        let run = (env!("CARGO_PKG_VERSION"), check, selection, attempt);
        self.tree.hash(files).update(format!("{run:?}").as_bytes()).finalize().to_hex().to_string()
    }
}

impl Drop for Trials<'_> {
    fn drop(&mut self) {
        self.memory.save(self.is_sound == Some(true));
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Attempt {
    InProject,
    First,
    Second,
}

/// The last `count` lines of a command's output, on one line of up to `limit` bytes.
pub fn last_lines(output: &str, count: usize, limit: usize) -> String {
    let mut lines: Vec<_> =
        output.lines().map(str::trim).filter(|line| !line.is_empty()).rev().take(count).collect();
    lines.reverse();
    lair_protocol::text::shorten(&lines.join(" / "), limit).into_owned()
}

fn cannot_copy(error: std::io::Error) -> Unproven {
    Unproven(format!("the project cannot be copied: {error}"))
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Unproven> + Send + 'static,
) -> Result<T, Unproven> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Unproven(error.to_string()))?
}
