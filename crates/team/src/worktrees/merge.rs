//! Merging a worktree into the user's own branch, once the merged result has passed its check.

use std::sync::Arc;

use lair_protocol::{ChangedTest, Event, Proof};
use lair_runtime::{Runtime, SessionInfo};
use tokio_util::sync::CancellationToken;

use super::Worktrees;
use crate::{Check, Error, LocalExecutor, Verdict, team::fast_forward};

#[derive(Clone, Debug, Default)]
pub struct MergeRequest {
    /// For the commit of what is uncommitted. Without it, the title of the worktree's newest session serves.
    pub message: Option<String>,
    /// The globs of the tests that may have been changed.
    pub accepted: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Merged {
    pub files: Vec<String>,
    /// `None` if there is no verify command.
    pub proof: Option<Proof>,
    /// What stays in the worktree alone, such as a new file with secrets.
    pub left_out: Vec<String>,
}

impl Worktrees {
    /// Whatever fails, the user's branch and files stay as they were. The worktree stays either way.
    pub async fn merge(
        &self,
        runtime: Arc<Runtime>,
        name: &str,
        request: MergeRequest,
        stop: &CancellationToken,
    ) -> Result<Merged, Error> {
        let checkout = self.existing(name).await?;
        self.require_unused(&runtime, name)?;
        let newest = self.sessions(&runtime, name)?.into_iter().next();
        let title = newest.as_ref().map(|session| session.title.clone()).filter(|title| !title.is_empty());
        let message = request.message.or(title).unwrap_or_else(|| format!("Add the work of {name}"));
        let contents = checkout.contents(&self.settings.team.copy).await?;
        let work = checkout.commit(&contents, &message).await?;
        let (base, files) = (self.git.head().await?, self.changes_from(&work).await?);
        if files.is_empty() {
            return Ok(Merged { files, proof: None, left_out: contents.left_out });
        }
        let commit = self.git.join(&base, &work, &format!("Merge the worktree {name}")).await?;
        let commit = commit.map_err(|files| {
            Error::Failed(format!(
                "nothing was merged: {name} conflicts with your branch in {files}. In the worktree, commit and merge \
                 your branch, or have the agent do so"
            ))
        })?;
        let verify = self.settings.verify.clone().or_else(|| verify_of(&runtime, newest.as_ref()?));
        let proof = match verify.filter(|command| !command.trim().is_empty()) {
            Some(command) => self.prove(runtime, [&base, &commit], command, request.accepted, stop).await?,
            None => None,
        };
        if self.git.head().await? != base {
            return Err(Error::failed("nothing was merged: your branch moved during the check. Try again"));
        }
        fast_forward(&self.git, &commit).await?;
        if checkout.git().head().await? == contents.head {
            checkout.advance_to(&work).await?;
        }
        Ok(Merged { files, proof, left_out: contents.left_out })
    }

    /// In a checkout of its own, so that nothing outside the commit can make it pass.
    async fn prove(
        &self,
        runtime: Arc<Runtime>,
        [base, commit]: [&str; 2],
        command: String,
        accepted: Vec<String>,
        stop: &CancellationToken,
    ) -> Result<Option<Proof>, Error> {
        let folder = self.host.cache_dir().join("worktrees").join(lair_protocol::mint_id("merge"));
        let (git, project) = (self.git.clone(), self.project.clone());
        let executor = LocalExecutor::new(runtime, git, project, folder, self.options.clone()).await?;
        let accept = |file| ChangedTest { file, reason: Some("accepted at the merge".to_owned()) };
        let check = Check {
            commit: commit.to_owned(),
            preparation: self.preparation().borrowing_for(&command),
            commands: vec![command],
            base: Some(base.to_owned()),
            reasons: accepted.into_iter().map(accept).collect(),
            ..Check::default()
        };
        let cause = match executor.check_once(check, stop).await? {
            Verdict::Passed(mut findings) => return Ok(findings.proofs.pop()),
            Verdict::Failed { command, output, findings } => {
                match findings.proofs.last().and_then(Proof::fault_in_pass) {
                    Some(fault) => return Err(Error::ChangedTests(format!("`{command}` {fault}"))),
                    None => format!("`{command}` fails on the merged result:\n{output}"),
                }
            }
            Verdict::SetupFailed { command, output } => {
                format!("the setup command `{command}` fails:\n{output}")
            }
            Verdict::Stopped => "the check was interrupted".to_owned(),
        };
        Err(Error::Failed(format!("nothing was merged: {cause}")))
    }
}

/// The `--verify` that a session was given.
fn verify_of(runtime: &Runtime, session: &SessionInfo) -> Option<String> {
    runtime.log(session.id).ok()?.into_iter().rev().find_map(|record| match record.event {
        Event::ContextSet(context) => context.verify.clone(),
        _ => None,
    })
}
