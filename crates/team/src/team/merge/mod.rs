//! Bringing a run's branch into the user's own: the one step that changes their working tree.

pub(super) mod checkout;
mod outlook;

use lair_runtime::SessionOptions;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

pub use self::outlook::Outlook;
use super::Team;
use crate::{Error, Git, LocalExecutor, RunId, RunState, Task, Verdict, state::Run, text};

#[derive(Clone, Default)]
pub struct MergeOptions {
    /// What the check's sandbox starts from.
    pub session: SessionOptions,
    /// The user has seen [`Status::flags`](crate::Status::flags), and agrees.
    pub accepts_changed_tests: bool,
    /// Ends the merge, unless it has begun to write the user's files.
    pub stop: CancellationToken,
}

pub enum MergeOutcome {
    Merged(Merged),
    /// Nothing was merged. The run has gained this task, and the merge will work once that has landed.
    NeedsKobold {
        task: String,
        cause: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamMerged)]
pub struct Merged {
    /// The branch that the user has checked out.
    pub into: String,
    pub commit: String,
    /// False if that branch had all of the work already.
    pub has_moved: bool,
    /// See [`Outlook::skipped`].
    #[serde(default)]
    pub skipped: Option<String>,
}

/// The two ends of a merge.
struct Merging<'a> {
    run: &'a Run,
    git: Git,
    into: String,
    head: String,
    tip: String,
}

impl Team {
    /// Merges what has landed into the branch that is checked out. If that has moved on meanwhile, the merged
    /// result is verified first. Whatever fails, the user's branch and files are as they were.
    pub async fn merge(&self, id: RunId, options: MergeOptions) -> Result<MergeOutcome, Error> {
        let mut claim = self.runs.notifier.claim(id, &self.runs.load(id)?.name)?;
        claim.stop_listening();
        let mut run = self.runs.load(id)?.settled(false);
        let outcome = self.try_merge(&run, &options).await;
        (run.orders, run.progress.merge_failure) = (self.runs.load(id)?.orders, None);
        match &outcome {
            Ok(MergeOutcome::Merged(merged)) => {
                run.progress.merged = Some(merged.clone());
                if run.is_complete() {
                    run.progress.state = RunState::Merged;
                }
            }
            Err(Error::Failed(cause)) if !options.stop.is_cancelled() => {
                run.progress.merge_failure = Some(cause.clone())
            }
            _ => {}
        }
        self.runs.save(&claim, &run.progress, [])?;
        outcome
    }

    async fn try_merge(&self, run: &Run, options: &MergeOptions) -> Result<MergeOutcome, Error> {
        let merging = Merging::find(run, self.ready_git(run).await?).await?;
        let Merging { git, into, head, tip, .. } = &merging;
        if git.contains(head, tip).await? {
            let (into, commit) = (into.clone(), head.clone());
            return Ok(MergeOutcome::Merged(Merged { into, commit, has_moved: false, skipped: None }));
        }
        if !options.accepts_changed_tests && run.clone().status(false).flags().next().is_some() {
            return Err(Error::usage(
                "nothing was merged: tasks have changed tests or dropped changes of yours, and that needs your yes",
            ));
        }
        let commit = match self.combine(&merging, options).await? {
            Ok(commit) => commit,
            Err(cause) => return self.hand_to_kobold(&merging, cause),
        };
        // A check can take long.
        if options.stop.is_cancelled() {
            return Err(Error::MergeCancelled);
        }
        if git.current_branch().await? != *into {
            return Err(Error::Failed(format!("nothing was merged: {into} is no longer checked out")));
        }
        let skipped = outlook::skipped(git, &run.branch()).await?;
        checkout::fast_forward(git, &commit).await?;
        self.runs.amend(run.id, drop_open_merges)?;
        Ok(MergeOutcome::Merged(Merged { into: into.clone(), commit, has_moved: true, skipped }))
    }

    /// A commit that follows the user's, holds the run's, and has passed. The inner error says why there is none.
    async fn combine(
        &self,
        merging: &Merging<'_>,
        options: &MergeOptions,
    ) -> Result<Result<String, String>, Error> {
        let (Merging { run, git, into, head, tip }, name) = (merging, merging.run.branch());
        let commit = match git.join(head, tip, &format!("Merge branch '{name}'")).await? {
            Ok(commit) => commit,
            Err(files) => return Ok(Err(format!("{name} conflicts with {into} in {files}."))),
        };
        if commit == run.progress.tip {
            return Ok(Ok(commit));
        }
        // Apart from the run's own worktrees, which may hold stopped work.
        let folder = self.worktrees(run.id).with_added_extension("merge");
        let (runtime, session) = (self.runtime.clone(), options.session.clone());
        let local = LocalExecutor::new(runtime, git.clone(), run.project(), folder, session).await?;
        match local.check_once(run.check_of(&commit), &options.stop).await? {
            Verdict::Passed(_) | Verdict::Stopped => Ok(Ok(commit)),
            Verdict::Failed { command, output, .. } => {
                Ok(Err(format!("`{command}` fails on the merged result.\n{}", text::clip(&output, 4_000))))
            }
            Verdict::SetupFailed { command, output } => Err(Error::Failed(format!(
                "nothing was merged: `{command}` fails.\n{}",
                text::clip(&output, 4_000)
            ))),
        }
    }

    /// To start the run for that would also start any work that the user has stopped, so only an ended run does it.
    fn hand_to_kobold(&self, merging: &Merging<'_>, cause: String) -> Result<MergeOutcome, Error> {
        let (Merging { run, into, head, .. }, name) = (merging, merging.run.branch());
        let has_ended = run.orders.hold.is_none() && (run.is_complete() || run.state_at_end().is_some());
        let id = format!("merge-{}", &head[..head.len().min(8)]);
        if !has_ended || run.orders.plan.task(&id).is_some() {
            return Err(Error::Failed(format!(
                "nothing was merged: {cause}\nTo resolve that by hand, `git merge {name}`."
            )));
        }
        let task = Task {
            id: id.clone(),
            title: format!("Merge {into} into {name}"),
            description: format!(
                "The user's branch {into} has moved on, and your files hold git's merge of it with the team's work. \
                 Make the two work together, and keep what both intend. {cause}"
            ),
            ..Task::default()
        };
        self.runs.amend(run.id, |run| {
            drop_open_merges(run)?;
            run.orders.plan.tasks.push(task);
            run.orders.merges.insert(id.clone(), head.clone());
            Ok(())
        })?;
        Ok(MergeOutcome::NeedsKobold { task: id, cause })
    }
}

impl<'a> Merging<'a> {
    async fn find(run: &'a Run, git: Git) -> Result<Self, Error> {
        let name = run.branch();
        if !run.tasks.keys().any(|task| run.has_work_on_branch(task)) {
            return Err(Error::Usage(format!("nothing has landed on {name} yet")));
        }
        let into = git.current_branch().await?;
        let head = git.resolve("HEAD").await?.filter(|_| !into.is_empty() && into != name);
        let head = head
            .ok_or_else(|| Error::Usage(format!("check out the branch that {name} should be merged into")))?;
        let tip = git.branch(&name).await?.map_or_else(|| run.progress.tip.clone(), |branch| branch.tip);
        Ok(Self { run, git, into, head, tip })
    }
}

/// A merge that never landed is of a commit that the user has moved on from.
fn drop_open_merges(run: &mut Run) -> Result<(), Error> {
    let open: Vec<_> = run.orders.merges.keys().filter(|id| !run.has_work_on_branch(id)).cloned().collect();
    run.orders.plan.tasks.retain(|task| !open.contains(&task.id));
    Ok(())
}
