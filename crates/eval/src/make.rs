//! Turns each commit that its own tests prove into a task.

use std::{
    fs,
    path::{Path, PathBuf},
};

use futures_util::{StreamExt, stream};
use lair_proof::{Baseline, Exam, Judgement, Request};
use lair_protocol::{Ending, UserMessage, Verdict, text::clip};
use lair_runtime::{Error, Host, SandboxMode, SessionOptions};
use lair_team::turn::{Ended, Opening, take_turn};
use tokio_util::sync::CancellationToken;

use crate::{
    Commit, OpenRuntime,
    checkout::Checkout,
    history, judge, last_words,
    room::Rooms,
    task::{self, Recipe, Task},
};

/// A line for each commit that gave no task, below one that says under which commands.
const LEFT_OUT: &str = "left-out.txt";
const DESCRIBE: &str = "Below is a commit to the project in your workspace. Write the task that a developer was given \
    before it, as an issue would state it: what is wrong or wanted, and how the result must behave. The developer will \
    not see the commit's tests, and must pass them. So give every name, signature, message and format that they rely \
    on. Say nothing of how to solve it, and do not quote the tests. Reply with the task alone.";

pub struct Make {
    pub workspace: PathBuf,
    pub output: PathBuf,
    pub verify: String,
    pub setup: Option<String>,
    pub timeout_seconds: Option<u64>,
    pub last: Option<u32>,
    pub since: Option<String>,
    /// Whether a model restates each task.
    pub describes: bool,
    pub jobs: usize,
    pub options: SessionOptions,
    pub open: OpenRuntime,
}

pub enum Made {
    /// With this name.
    Task(String),
    /// An earlier command has made this task, and the user may have edited it since.
    Kept(String),
    /// For this reason.
    LeftOut(String),
}

impl Make {
    /// `tell` hears of each commit, with the number of all. One that was settled earlier is not tried again.
    pub async fn run(
        &self,
        host: &Host,
        mut tell: impl FnMut(&Commit, Made, usize),
        stop: &CancellationToken,
    ) -> Result<(), Error> {
        let recipe = self.recipe(host).await.map_err(Error::usage)?;
        let commits = history::commits(host, &self.workspace, self.last, self.since.as_deref()).await?;
        if commits.is_empty() {
            return Err(Error::usage("that range has no commit"));
        }
        let unusable = |error| Error::Usage(format!("cannot create {}: {error}", self.output.display()));
        fs::create_dir_all(&self.output).map_err(unusable)?;
        let rooms = Rooms::open(host, &self.output, Vec::from_iter(recipe.local_repository())).await?;
        let (names, mut left_out) = (task::names(&self.output)?, self.left_out()?);
        let known = left_out.clone();
        let settle = async |commit: &Commit| {
            if let Some(name) = names.iter().find(|name| name.starts_with(commit.short())) {
                return Ok(Made::Kept(name.clone()));
            }
            if let Some(reason) = reason_in(&known, commit) {
                return Ok(Made::LeftOut(reason.to_owned()));
            }
            let task = self.try_commit(host, &rooms, &recipe, commit, stop).await;
            match task {
                _ if stop.is_cancelled() => Err(Error::failed("interrupted")),
                Ok(task) => task.write(&self.output).map(|()| Made::Task(task.name)),
                Err(error) if error.is_usage() => Err(error),
                Err(error) => Ok(Made::LeftOut(error.to_string().replace('\n', " "))),
            }
        };
        let settled = stream::iter(&commits).map(async |commit| (commit, settle(commit).await));
        let mut settled = settled.buffer_unordered(self.jobs);
        while let Some((commit, made)) = settled.next().await.filter(|_| !stop.is_cancelled()) {
            let made = made?;
            // A deeper clone may bring the parent.
            if let (Made::LeftOut(reason), Some(_), None) = (&made, &commit.parent, reason_in(&known, commit))
            {
                left_out += &format!("{} {reason}\n", commit.short());
                fs::write(self.output.join(LEFT_OUT), &left_out)?;
            }
            tell(commit, made, commits.len());
        }
        Ok(())
    }

    /// What all tasks have in common.
    async fn recipe(&self, host: &Host) -> Result<Recipe, Error> {
        let top = history::ask(host, &self.workspace, "--show-toplevel").await?;
        let folder = history::ask(host, &self.workspace, "--show-prefix").await?;
        Ok(Recipe {
            repository: top.to_string_lossy().into_owned(),
            folder: Some(folder).filter(|folder| folder != Path::new("")),
            setup: self.setup.clone(),
            verify: Some(self.verify.clone()),
            timeout_seconds: self.timeout_seconds,
            ..Recipe::default()
        })
    }

    /// Under other commands, every commit gets another try.
    fn left_out(&self) -> Result<String, Error> {
        let (verify, setup) = (&self.verify, self.setup.as_deref().unwrap_or_default());
        let seconds = self.timeout_seconds.map(|seconds| format!(", timeout {seconds}")).unwrap_or_default();
        let heading = format!(
            "# verify {verify:?}, setup {setup:?}{seconds}. Delete a line to try its commit again.\n"
        );
        let text = lair_host::files::read_text(&self.output.join(LEFT_OUT))?.unwrap_or_default();
        let has_same_commands = text.lines().next() == Some(heading.trim_end());
        Ok(if has_same_commands { format!("{}\n", text.trim_end()) } else { heading })
    }

    async fn try_commit(
        &self,
        host: &Host,
        rooms: &Rooms,
        common: &Recipe,
        commit: &Commit,
        stop: &CancellationToken,
    ) -> Result<Task, Error> {
        let Some(start) = commit.parent.clone() else {
            let is_shallow =
                history::ask(host, &self.workspace, "--is-shallow-repository").await? == Path::new("true");
            return Err(Error::failed(match is_shallow {
                true => "this shallow clone lacks its parent. `git fetch --unshallow` brings the rest",
                false => "it is the first commit",
            }));
        };
        if commit.message.is_empty() && !self.describes {
            return Err(Error::failed("it has no message"));
        }
        let recipe = Recipe { start, ..common.clone() };
        let checkout = Checkout::open(host, rooms, &recipe, self.options.clone(), stop).await?;
        let changes = checkout.changes_of(&commit.id).await?;
        let start = judge::apply(&checkout, &changes)?;
        let baseline =
            start.iter().map(|(path, version)| (checkout.top.join(path), version.clone())).collect();
        let (must_pass, Exam { tests, passing }) = self.prove(&checkout, baseline, stop).await?;
        let (name, text) = (commit.task_name(), commit.message.clone());
        let mut task = Task { name, text, recipe: Recipe { must_pass, ..recipe }, tests, passing };
        if let Some(fault) = judge::grade(&checkout, &task, &self.verify, start, stop).await? {
            return Err(Error::Failed(format!("its own code does not solve its task: {fault}")));
        }
        if self.describes {
            let patch = checkout.patch(&changes).await?;
            task.text = self.describe(&checkout, commit, &patch, stop).await.map_err(Error::usage)?;
        }
        Ok(task)
    }

    /// Also returns the tests that the commit makes pass.
    async fn prove(
        &self,
        checkout: &Checkout,
        baseline: Baseline,
        interrupt: &CancellationToken,
    ) -> Result<(Vec<String>, Exam), Error> {
        let check = checkout.check(&self.verify);
        let checked = check.run(&|_, _| {}, interrupt).await.map_err(Error::failed)?;
        if checked.timed_out() {
            return Err(Error::Failed(format!("its tests did not end within {} s", check.timeout.as_secs())));
        }
        let request = Request {
            baseline: Ok(baseline.clone()),
            reasons: &[],
            tries_hunks: false,
            progress: &|_| {},
            interrupt,
        };
        let judgement = check.prove(checked.clone(), request).await.map_err(Error::failed)?;
        if let Some(reason) = objection(&judgement) {
            return Err(Error::Failed(reason));
        }
        let exam = check.exam(&checked, &baseline, interrupt).await.map_err(Error::failed)?;
        let mut fixed = judgement.proof.fixed;
        if fixed.is_empty() {
            // Tests that crash or do not load on the old code are not named as failing.
            fixed.extend(checked.tests().filter(|name| !exam.passing.contains(name)).cloned());
        }
        fixed.retain(|name| checked.has_passed(name));
        if fixed.is_empty() && exam.passing.is_empty() {
            return Err(Error::failed(
                "its runner names no test, so an early exit would count as a solution",
            ));
        }
        Ok((fixed, exam))
    }

    async fn describe(
        &self,
        checkout: &Checkout,
        commit: &Commit,
        patch: &str,
        stop: &CancellationToken,
    ) -> Result<String, Error> {
        let mut options = checkout.options.clone();
        (options.overrides.sandbox, options.overrides.verify) =
            (Some(SandboxMode::ReadOnly), Some(String::new()));
        let session = (self.open)(checkout.host.clone())?.start(checkout.sandbox.workspace(), options)?;
        let message =
            UserMessage::new(format!("{DESCRIBE}\n\n{}\n\n{}", commit.message, clip(patch, 100_000)));
        session.connect().await?;
        match take_turn(&session, Opening::Prompt(message), &mut |_| {}, stop).await? {
            Ended { reason: Ending::Done, text, .. } => Ok(text),
            Ended { text: cause, .. } => {
                Err(Error::Failed(format!("the model did not describe {}: {cause}", commit.short())))
            }
        }
    }
}

fn reason_in<'a>(left_out: &'a str, commit: &Commit) -> Option<&'a str> {
    left_out.lines().find_map(|line| line.strip_prefix(commit.short())).map(str::trim)
}

fn objection(Judgement { proof, evidence, .. }: &Judgement) -> Option<String> {
    Some(match proof.verdict {
        Verdict::Proven => return None,
        Verdict::Passes => "no test notices its change".to_owned(),
        Verdict::NoTests => "no test runs".to_owned(),
        Verdict::TestsChanged => "it does not pass the tests as they were".to_owned(),
        Verdict::Failed if !proof.lost.is_empty() => "it loses tests".to_owned(),
        Verdict::Failed => format!("the verify command fails: {}", last_words(evidence)),
        _ => format!("it cannot be proven: {}", proof.notes.join(" ")),
    })
}
