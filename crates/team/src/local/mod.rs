//! The executor that works on this machine: a worktree, a sandbox and a session for each attempt.

mod attempt;
mod check;
mod checkout;
mod files;
pub(crate) mod secrets;
pub(crate) mod session;
mod shell;
mod submodules;
mod worktrees;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use lair_config::{SandboxMode, Settings};
use lair_protocol::{Tool, UserMessage};
use lair_runtime::{Attendance, Runtime, SessionOptions};
use lair_sandbox::Replica;
use tokio_util::sync::CancellationToken;

pub use self::shell::{NO_BYTECODE, setup_command};
use self::worktrees::{Worktree, Worktrees};
pub(crate) use self::{checkout::Checkout, files::stage_first, worktrees::remove_worktrees};
use crate::{
    Assignment, Attempt, Attempted, Check, Error, Executor, Git, Outcome, Preparation, Reporter,
    SessionEntry, Verdict, turn::Opening,
};

pub struct LocalExecutor {
    runtime: Arc<Runtime>,
    git: Git,
    /// Where the ignored files are copied from.
    files: PathBuf,
    /// Whether stopped work waits in its worktree. If not, it is committed, to go on anywhere.
    keeps_stopped_work: bool,
    options: SessionOptions,
    settings: Settings,
    /// The folders of the user's checkout that commands in a worktree may still use.
    installed: Vec<PathBuf>,
    /// Holds the worktrees, and the copies that proofs make.
    folder: PathBuf,
    for_work: Worktrees,
    /// No Kobold ever works in these, so nothing that it leaves outside its commit can make a check pass.
    for_checks: Worktrees,
}

/// Where in a worktree an agent or a command starts, and with what.
struct Place {
    workspace: PathBuf,
    options: SessionOptions,
    settings: Settings,
}

impl LocalExecutor {
    /// Keeps its worktrees in `folder`, which must lie outside `LAIR_HOME`. Every session starts from `options`,
    /// and has the settings and agents of `project` in the repository's own working tree, which no task can change.
    pub async fn new(
        runtime: Arc<Runtime>,
        git: Git,
        project: PathBuf,
        folder: PathBuf,
        options: SessionOptions,
    ) -> Result<Self, Error> {
        let mut options = unattended(options, &project);
        options.extras.without_undo = true;
        let (common, worktree_git) = tokio::try_join!(git.common_folder(), git.for_worktrees())?;
        tokio::task::spawn_blocking(move || {
            let mut settings =
                options.extras.settings(runtime.host(), &project, &options.overrides)?.settings;
            check_can_write(&settings)?;
            settings.model = runtime.models().default_model(&settings);
            let [for_work, for_checks] =
                ["work", "check"].map(|kind| Worktrees::open(worktree_git.clone(), &common, &folder, kind));
            Ok(Self {
                installed: lair_runtime::installed_in(runtime.host(), git.folder(), &project),
                files: git.folder().to_owned(),
                keeps_stopped_work: true,
                folder,
                runtime,
                git,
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

    /// For an executor that serves only this check, and leaves nothing behind.
    pub(crate) async fn check_once(self, check: Check, stop: &CancellationToken) -> Result<Verdict, Error> {
        let verdict = self.check(check, stop).await;
        remove_worktrees(&self.git, self.folder).await?;
        verdict
    }

    /// Has a role study a commit. While `follow_up` finds fault with its answer, that goes back to it.
    pub(crate) async fn consult(
        &self,
        assignment: &Assignment,
        (commit, preparation): (&str, &Preparation),
        tool: Arc<dyn Tool>,
        mut follow_up: impl FnMut(&str) -> Option<String>,
        report: &(dyn Fn(SessionEntry) + Sync),
        stop: &CancellationToken,
    ) -> Result<Outcome, Error> {
        let worktree = self.for_work.take(commit).await?;
        submodules::check_out(&worktree, &self.git).await?;
        let place = self.place(&worktree, preparation)?;
        let id = self.new_session(assignment, &assignment.role.to_string(), &place.workspace)?;
        let opening = stop.run_until_cancelled(self.open_session(id, assignment, &place, vec![tool])).await;
        let Some(session) = opening.transpose()? else { return Ok(Outcome::Stopped) };
        let mut prompt = assignment.prompt.clone();
        loop {
            let opening = Opening::Prompt(UserMessage::new(prompt));
            let outcome = session::take_turn(&session, assignment, opening, report, stop).await?;
            let Outcome::Done { summary } = &outcome else { return Ok(outcome) };
            let Some(next) = follow_up(summary) else { return Ok(outcome) };
            prompt = next;
        }
    }

    /// Links to the user's own copies of the borrowed folders.
    fn lend(&self, place: &Place, preparation: &Preparation) -> Result<(), Error> {
        for name in &preparation.borrowed {
            let (own, link) =
                (preparation.folder_in(self.git.folder()).join(name), place.workspace.join(name));
            if self.installed.contains(&own) && link.symlink_metadata().is_err() {
                std::os::unix::fs::symlink(&own, &link).map_err(Error::io("link", &link))?;
            }
        }
        Ok(())
    }

    fn place(&self, worktree: &Worktree, preparation: &Preparation) -> Result<Place, Error> {
        let (top, mut options, mut settings) =
            (worktree.real_path()?, self.options.clone(), self.settings.clone());
        let workspace = preparation.folder_in(&top);
        if workspace != top {
            files::make_folder(&top, &workspace)?;
            options.overrides.writable.push(top.clone());
            settings.sandbox.writable.push(top.clone());
        }
        let (original, borrowed) = (self.git.folder().to_owned(), self.installed.clone());
        options.extras.replica = Some(Replica { path: top, original, borrowed });
        Ok(Place { workspace, options, settings })
    }
}

/// For a session in a second checkout of `project`, whose work counts only once it has been judged.
pub(crate) fn unattended(mut options: SessionOptions, project: &Path) -> SessionOptions {
    options.attendance = Attendance::Unattended;
    options.extras.project = Some(project.to_owned());
    // Either permission would let it move any branch of the repository.
    options.extras.denied.extend(["git_write", "unsandboxed"].map(str::to_owned));
    options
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
        check::run(self, &check, stop).await
    }
}
