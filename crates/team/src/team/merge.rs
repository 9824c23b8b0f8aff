//! Bringing a run's branch into the user's own: the one step that changes their working tree.

use lair_runtime::SessionOptions;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use super::Team;
use crate::{Check, Error, Executor, Git, LocalExecutor, RunId, RunState, Verdict, state::Run, text};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamMerged)]
pub struct Merged {
    /// The branch that the user has checked out.
    pub into: String,
    pub commit: String,
    /// False if that branch had all of the work already.
    pub has_moved: bool,
}

impl Team {
    /// Merges what has landed into the branch that is checked out. If that has moved on meanwhile, the merged
    /// result is verified first. Whatever fails, nothing has changed. Show the user [`Status::flags`] before.
    ///
    /// [`Status::flags`]: crate::Status::flags
    pub async fn merge(&self, id: RunId, options: SessionOptions) -> Result<Merged, Error> {
        let mut claim = self.runs.notifier.claim(id, &self.runs.load(id)?.name)?;
        claim.stop_listening();
        let mut run = self.runs.load(id)?;
        let (git, name) = (self.ready_git(&run).await?, run.branch());
        if run.tally().landed == 0 {
            return Err(Error::Usage(format!("nothing has landed on {name} yet")));
        }
        let into = git.run(&["branch", "--show-current"]).await?;
        let head = git.resolve("HEAD").await?.filter(|_| !into.is_empty() && into != name);
        let head = head
            .ok_or_else(|| Error::Usage(format!("check out the branch that {name} should be merged into")))?;
        let tip = git.branch(&name).await?.map_or_else(|| run.progress.tip.clone(), |branch| branch.tip);

        let has_moved = !git.contains(&head, &tip).await?;
        let commit = if has_moved { combine(&git, &head, &tip, &name, &into).await? } else { head };
        if has_moved {
            if commit != run.progress.tip {
                self.verify(&run, &git, &commit, options).await?;
                // A check can take long.
                if git.run(&["branch", "--show-current"]).await? != into {
                    return Err(Error::Failed(format!(
                        "nothing was merged: {into} is no longer checked out"
                    )));
                }
            }
            let plain = ["--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
            let merged = git.run(&[&["merge", "--quiet"], &plain[..], &[&commit]].concat()).await;
            merged.map_err(|error| Error::Failed(format!("nothing was merged. {error}")))?;
        }
        if run.is_complete() {
            run.progress.state = RunState::Merged;
            self.runs.save(&claim, &run.progress, [])?;
        }
        Ok(Merged { into, commit, has_moved })
    }

    async fn verify(&self, run: &Run, git: &Git, commit: &str, options: SessionOptions) -> Result<(), Error> {
        // Apart from the run's own worktrees, which may hold stopped work.
        let folder = self.worktrees(run.id).with_added_extension("merge");
        let local = LocalExecutor::new(self.runtime.clone(), git.clone(), folder.clone(), options).await?;
        let commands = run.verify().into_iter().map(str::to_owned).collect();
        let check =
            Check { commit: commit.to_owned(), commands, preparation: run.orders.preparation.clone() };
        let verdict = local.check(check, &CancellationToken::new()).await;
        LocalExecutor::remove_worktrees(git, folder).await?;
        match verdict? {
            Verdict::Passed => Ok(()),
            Verdict::Stopped => Err(Error::failed("nothing was merged: the check was interrupted")),
            Verdict::Failed { command, output } => Err(Error::Failed(format!(
                "nothing was merged: `{command}` fails on the merged result. To fix that by hand, `git merge {}`.\n{}",
                run.branch(),
                text::clip(&output, 4_000)
            ))),
        }
    }
}

/// A commit that follows `head` and holds `tip`.
async fn combine(git: &Git, head: &str, tip: &str, name: &str, into: &str) -> Result<String, Error> {
    if git.contains(tip, head).await? {
        return Ok(tip.to_owned());
    }
    let merge = git.merge(head, tip).await?;
    if !merge.conflicts.is_empty() {
        return Err(Error::Failed(format!(
            "nothing was merged: {name} conflicts with {into} in {}. To resolve that by hand, `git merge {name}`",
            text::list(&merge.conflicts)
        )));
    }
    git.commit(&merge.tree, &[head, tip], &format!("Merge branch '{name}'")).await
}
