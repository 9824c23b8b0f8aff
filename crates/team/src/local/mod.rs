//! The executor that works on this machine: a worktree, a sandbox and a session for each attempt.

mod attempt;
mod files;
pub(crate) mod secrets;
mod session;
mod worktrees;

use std::{path::PathBuf, sync::Arc, time::Duration};

use async_trait::async_trait;
use lair_config::{SandboxMode, Settings};
use lair_protocol::Tool;
use lair_runtime::{Attendance, Runtime, SessionOptions};
use lair_sandbox::{Access, Command, Exit};
use tokio_util::sync::CancellationToken;

pub(crate) use self::files::stage_first;
use self::worktrees::{Worktree, Worktrees};
use crate::{
    Assignment, Attempt, Attempted, Check, Error, Executor, Git, Outcome, Preparation, Reporter,
    SessionEntry, Verdict,
};

/// How much of a failed command's output is kept as evidence.
const EVIDENCE_BYTES: usize = 12_000;

pub struct LocalExecutor {
    runtime: Arc<Runtime>,
    git: Git,
    /// Where the ignored files are copied from.
    files: PathBuf,
    /// Whether stopped work waits in its worktree. If not, it is committed, to go on anywhere.
    keeps_stopped_work: bool,
    options: SessionOptions,
    settings: Settings,
    for_work: Worktrees,
    /// No Kobold ever works in these, so nothing that it leaves outside its commit can make a check pass.
    for_checks: Worktrees,
}

impl LocalExecutor {
    /// Keeps its worktrees in `folder`, which must lie outside `LAIR_HOME`. Every session starts from `options`,
    /// and has the settings and agents of the repository's own working tree, which no task can change.
    pub async fn new(
        runtime: Arc<Runtime>,
        git: Git,
        folder: PathBuf,
        mut options: SessionOptions,
    ) -> Result<Self, Error> {
        options.attendance = Attendance::Unattended;
        options.extras.without_undo = true;
        // Either permission would let a Kobold move any branch of the repository.
        options.extras.denied.extend(["git_write", "unsandboxed"].map(str::to_owned));
        let project = options.extras.project.get_or_insert_with(|| git.folder().to_owned()).clone();
        let (common, worktree_git) = tokio::try_join!(git.common_folder(), git.for_worktrees())?;
        tokio::task::spawn_blocking(move || {
            let mut settings =
                options.extras.settings(runtime.host(), &project, &options.overrides)?.settings;
            check_can_write(&settings)?;
            settings.model = runtime.models().default_model(&settings);
            let [for_work, for_checks] =
                ["work", "check"].map(|kind| Worktrees::open(worktree_git.clone(), &common, &folder, kind));
            let files = git.folder().to_owned();
            Ok(Self {
                runtime,
                git,
                files,
                keeps_stopped_work: true,
                options,
                settings,
                for_work,
                for_checks,
            })
        })
        .await?
    }

    /// For a worker of a cluster, which has the ignored files in a folder of their own, if at all.
    pub fn for_worker(self, files: Option<PathBuf>) -> Self {
        Self { files: files.unwrap_or(self.files), keeps_stopped_work: false, ..self }
    }

    /// Removes the worktrees that an executor made in `folder`, also if the repository is gone.
    pub(crate) async fn remove_worktrees(git: &Git, folder: PathBuf) -> Result<(), Error> {
        worktrees::remove_all(git.common_folder().await.ok(), folder).await
    }

    /// Has a role study `commit`. While `follow_up` finds fault with its answer, that goes back to it.
    pub(crate) async fn consult(
        &self,
        assignment: &Assignment,
        commit: &str,
        tool: Arc<dyn Tool>,
        mut follow_up: impl FnMut(&str) -> Option<String>,
        report: impl Fn(SessionEntry),
        stop: &CancellationToken,
    ) -> Result<Outcome, Error> {
        let worktree = self.for_work.take(commit).await?;
        let id = self.new_session(assignment, &assignment.role.to_string(), &worktree.real_path()?)?;
        let opening = stop.run_until_cancelled(self.open_session(id, assignment, vec![tool])).await;
        let Some(session) = opening.transpose()? else { return Ok(Outcome::Stopped) };
        let mut prompt = Some(assignment.prompt.clone());
        loop {
            let outcome = session::take_turn(&session, assignment, prompt, &report, stop).await?;
            let Outcome::Done { summary } = &outcome else { return Ok(outcome) };
            prompt = follow_up(summary);
            if prompt.is_none() {
                return Ok(outcome);
            }
        }
    }

    /// Prepares a worktree, and runs `commands` there in a sandbox until one fails.
    async fn prepare_and_run(
        &self,
        worktree: &Worktree,
        preparation: &Preparation,
        commands: &[String],
        stop: &CancellationToken,
    ) -> Result<Verdict, Error> {
        if !preparation.copy.is_empty() {
            files::copy_in(&self.files, worktree.path(), &preparation.copy).await?;
        }
        if preparation.setup.is_none() && commands.is_empty() {
            return Ok(Verdict::Passed);
        }
        let SessionOptions { overrides, extras, .. } = &self.options;
        let (host, workspace) = (self.runtime.host(), worktree.real_path()?);
        let sandbox = lair_runtime::open_sandbox(host, &workspace, &self.settings, overrides, extras)?;
        let sandbox = Arc::new(sandbox);
        lair_runtime::mask_commands(host, &self.settings, &sandbox).await;
        let setup = preparation.setup.iter().map(|line| (line, true));
        for (line, network) in setup.chain(commands.iter().map(|line| (line, false))) {
            let command = Command::shell(line)
                // Python would reuse stale bytecode for a changed file with the same size and time.
                .env("PYTHONDONTWRITEBYTECODE", "1")
                .access(Access { network, ..Access::default() })
                .timeout(Duration::from_secs(preparation.command_seconds))
                .max_output_bytes(EVIDENCE_BYTES);
            let finished = sandbox.run(command, |_, _| {}, stop).await?;
            if finished.exit == Exit::Interrupted {
                return Ok(Verdict::Stopped);
            }
            if !finished.success() {
                let output = format!("{}\n[{}]", finished.output.to_string().trim_end(), finished.exit);
                return Ok(Verdict::Failed { command: line.clone(), output: output.trim_start().to_owned() });
            }
        }
        Ok(Verdict::Passed)
    }
}

/// Refuses a sandbox in which no task could be done.
pub fn check_can_write(settings: &Settings) -> Result<(), Error> {
    match settings.sandbox.mode {
        SandboxMode::ReadOnly => {
            Err(Error::usage("a team cannot work read-only. To get only the plan, pass --review instead"))
        }
        _ => Ok(()),
    }
}

#[async_trait]
impl Executor for LocalExecutor {
    async fn attempt(
        &self,
        attempt: Attempt,
        report: Reporter<'_>,
        stop: &CancellationToken,
    ) -> Result<Attempted, Error> {
        self.carry_out(&attempt, report, stop).await
    }

    async fn check(&self, check: Check, stop: &CancellationToken) -> Result<Verdict, Error> {
        let worktree = self.for_checks.take_for_check(&check.commit).await?;
        self.prepare_and_run(&worktree, &check.preparation, &check.commands, stop).await
    }
}
