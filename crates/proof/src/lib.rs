//! Judges a change by running its tests. It knows no model.
//!
//! When the command passes, two more questions are asked in a copy of the project: whether it passes with the tests as
//! they were, and whether the new tests fail on the old code. `roles` parts a change into code and tests, `trials`
//! makes the runs and remembers them by content, and `judge` draws the verdict.

/// A regular expression that is compiled when it is first used.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("the pattern is valid"));
        &*PATTERN
    }};
}

mod baseline;
mod bytecode;
mod copy;
mod crossing;
mod exam;
mod files;
mod hunks;
mod judge;
mod memory;
mod mixed;
mod results;
mod roles;
mod run;
mod tree;
mod trials;
mod workcopy;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use lair_protocol::{ChangedTest, Proof, Stream};
use lair_sandbox::Sandbox;
use tokio_util::sync::CancellationToken;

pub use baseline::{Baseline, Checkout};
pub use crossing::Crossing;
pub use exam::{Exam, Files};
pub use files::{read_version, remove_path, write_version};
use run::{Outcome, Run, Selection};
pub use tree::is_installed;
pub use trials::last_lines;
pub use workcopy::{FileChange, Project, WorkCopy};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sandbox(#[from] lair_sandbox::Error),
    /// The base cannot be found or read.
    #[error("{0}")]
    Base(String),
    #[error("interrupted")]
    Interrupted,
}

/// A verify command, and where it runs.
pub struct Check {
    pub sandbox: Arc<Sandbox>,
    pub command: String,
    /// Whether it belongs to a folder above the workspace, and may write there.
    pub works_above: bool,
    /// For one run.
    pub timeout: Duration,
    /// Holds the project's copies and what earlier runs showed. No command may be able to write to it.
    pub cache: PathBuf,
    /// The tests that failed before the change, if a run in which only these fail is to count as a pass.
    pub old_failures: Option<BTreeSet<String>>,
    /// Set for every run.
    pub variables: Vec<(&'static str, &'static str)>,
}

/// How the command went in the project itself.
#[derive(Clone)]
pub struct Checked {
    outcome: Outcome,
    flaky: Vec<String>,
    was_run_again: bool,
}

/// What a proof is asked for.
pub struct Request<'a> {
    /// The error says why the old files are not known.
    pub baseline: Result<Baseline, String>,
    /// Why tests were changed. Each `file` may be a glob.
    pub reasons: &'a [ChangedTest],
    /// Whether to find the changes of source that no test notices.
    pub tries_hunks: bool,
    /// Is told what each further run is for.
    pub progress: &'a (dyn Fn(&str) + Sync),
    pub interrupt: &'a CancellationToken,
}

pub struct Judgement {
    pub proof: Proof,
    /// The output of the run that decided against the change, if one did.
    pub evidence: String,
    /// The sandbox refuses the command something, and the change is not the cause.
    pub lacks_access: bool,
}

impl Checked {
    pub fn exited_0(&self) -> bool {
        self.outcome.exited_0
    }

    /// The tests that make the command fail, excused or not. It is empty unless the runner came to its end and named
    /// them all, so that they can be the `old_failures` of a later check.
    pub fn failures(&self) -> Vec<String> {
        let is_red = self.outcome.is_excused || !self.outcome.exited_0;
        let failed = self.outcome.faults().filter(|_| is_red && self.outcome.names_all_failures());
        failed.filter(|name| !self.flaky.contains(name)).cloned().collect()
    }

    pub fn timed_out(&self) -> bool {
        self.outcome.timed_out
    }

    /// Whether the runner has named this test as one that passed.
    pub fn has_passed(&self, name: &str) -> bool {
        self.outcome.has_run(name) && self.outcome.has_passed(name)
    }

    /// The tests that the runner has named.
    pub fn tests(&self) -> impl Iterator<Item = &String> {
        self.outcome.tests()
    }

    /// The two ends of the output and, after a failure, how it ended.
    pub fn report(&self) -> &str {
        &self.outcome.report
    }

    /// The sandbox's hint, if it looks as if that made the command fail.
    pub fn refusal(&self) -> Option<&str> {
        self.outcome.refusal.as_deref()
    }
}

impl Check {
    /// Runs the command in the project. Tests that fail get one more try, to tell whether they are flaky.
    pub async fn run(
        &self,
        show: &(dyn for<'a> Fn(Stream, &'a str) + Sync),
        interrupt: &CancellationToken,
    ) -> Result<Checked, Error> {
        let first = self.run_once(&Selection::default(), show, interrupt).await?;
        let may_be_flaky = !first.exited_0 && !first.timed_out && !first.is_broken && first.refusal.is_none();
        let was_run_again = may_be_flaky && first.failed().next().is_some();
        let checked = Checked { outcome: first, flaky: Vec::new(), was_run_again };
        if !was_run_again {
            return Ok(checked);
        }
        if let Some(failures) = checked.outcome.results.as_ref().and_then(Selection::failures)
            && !self.run_once(&failures, &|_, _| {}, interrupt).await?.exited_0
        {
            return Ok(checked);
        }
        self.run_again(checked.outcome, interrupt).await
    }

    /// Like [`run`](Self::run), but any failure gets one more try, and failed tests hide no later step's failure.
    pub async fn run_patiently(&self, interrupt: &CancellationToken) -> Result<Checked, Error> {
        let mut checked = self.run(&|_, _| {}, interrupt).await?;
        if !checked.exited_0() && !checked.was_run_again && !interrupt.is_cancelled() {
            checked = self.run_again(checked.outcome, interrupt).await?;
        }
        // These may become old failures, which must be all that a run that goes on will meet.
        let has_failures = checked.outcome.gave_up || !checked.failures().is_empty();
        if self.old_failures.as_ref().is_some_and(BTreeSet::is_empty) && has_failures {
            let whole = Run { goes_on: true, ..self.in_project(&Selection::default()) }
                .make(|_, _| {}, interrupt)
                .await?;
            if whole.names_all_failures() {
                checked.outcome = whole;
            }
        }
        Ok(checked)
    }

    async fn run_again(&self, first: Outcome, interrupt: &CancellationToken) -> Result<Checked, Error> {
        let second = self.run_once(&Selection::default(), &|_, _| {}, interrupt).await?;
        let mut flaky: Vec<_> = first.failed().filter(|name| second.has_passed(name)).cloned().collect();
        if flaky.is_empty() && second.exited_0 {
            flaky.push(self.command.clone());
        }
        Ok(Checked { outcome: if second.exited_0 { second } else { first }, flaky, was_run_again: true })
    }

    async fn run_once(
        &self,
        selection: &Selection,
        show: &(dyn for<'a> Fn(Stream, &'a str) + Sync),
        interrupt: &CancellationToken,
    ) -> Result<Outcome, Error> {
        let outcome = self.in_project(selection).make(show, interrupt).await?;
        Ok(outcome.excusing(self.old_failures.as_ref().unwrap_or(&BTreeSet::new())))
    }

    fn in_project<'a>(&'a self, selection: &'a Selection) -> Run<'a> {
        let (sandbox, timeout) = (&self.sandbox, self.timeout);
        Run { check: self, sandbox, replica: None, selection, timeout, goes_on: self.is_red() }
    }

    /// Whether any failure is excused.
    fn is_red(&self) -> bool {
        self.old_failures.as_ref().is_some_and(|old| !old.is_empty())
    }

    /// Makes the further runs, and draws the verdict.
    pub async fn prove(&self, checked: Checked, request: Request<'_>) -> Result<Judgement, Error> {
        let interrupt = request.interrupt;
        let judgement = interrupt.run_until_cancelled(judge::judge(self, checked, request)).await;
        judgement.filter(|_| !interrupt.is_cancelled()).ok_or(Error::Interrupted)
    }

    /// The folder that is copied. The command may need the rest of the repository that the workspace is a part of.
    pub fn top(&self) -> &Path {
        self.sandbox.work_tree().unwrap_or(self.sandbox.workspace())
    }

    /// Where the command starts, below the top.
    fn folder(&self) -> &Path {
        self.sandbox.workspace().strip_prefix(self.top()).unwrap_or(Path::new(""))
    }
}
