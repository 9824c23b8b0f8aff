//! The run's branch: finding it again after a stop, and moving it.

use super::Drake;
use crate::{
    Error, Git, TaskState,
    state::{Landing, Run},
};

impl Drake {
    /// Makes the stored state agree with the repository, wherever the last process stopped.
    pub(super) async fn take_over(&mut self) -> Result<(), Error> {
        self.run.progress.reason = None;
        self.run.tasks.values_mut().for_each(|task| task.state = task.state.at_rest());
        self.read_spec_again().await?;
        if self.run.is_complete() {
            return Ok(());
        }
        let (git, name) = (self.means.git.clone(), self.run.branch());
        let tip = match git.branch(&name).await? {
            Some(branch) => branch.tip,
            None => git
                .move_branch(&name, &self.run.progress.tip, Some(""))
                .await
                .map(|()| self.run.progress.tip.clone())?,
        };
        if let Some(landing) = self.run.progress.landing.take()
            && git.contains(&tip, &landing.tip).await?
        {
            self.record_landing(landing);
        }
        if tip != self.run.progress.tip {
            self.note(format!("{name} was moved from outside the run, which goes on from there."));
            (self.run.progress.tip, self.run.progress.baseline) = (tip, None);
        }
        self.follow_plan();
        self.forget_lost_commits().await
    }

    /// After a crash, work that no branch holds may have been collected as garbage.
    async fn forget_lost_commits(&mut self) -> Result<(), Error> {
        let unlanded = self.run.tasks.iter().filter(|(_, task)| task.state != TaskState::Landed);
        let commits: Vec<_> =
            unlanded.filter_map(|(id, task)| Some((id.clone(), task.commit.clone()?))).collect();
        for (id, commit) in commits {
            if self.means.git.resolve(&commit).await?.is_none() {
                self.progress(&id).definition.clear();
                self.follow_plan();
            }
        }
        Ok(())
    }

    /// The only place where the branch moves. `landing.tip` has passed the checks.
    pub(super) async fn land(&mut self, landing: Landing) -> Result<(), Error> {
        let (name, from) = (self.run.branch(), self.run.progress.tip.clone());
        match self.means.git.branch(&name).await? {
            Some(branch) if branch.is_checked_out => {
                return Err(Error::Failed(format!(
                    "{name} is checked out, and moving it would upset that working tree. \
                     Switch to another branch there, and resume the run"
                )));
            }
            Some(branch) if branch.tip == from => {}
            _ => {
                return Err(Error::Failed(format!(
                    "{name} was changed from outside the run. Resume to go on from there"
                )));
            }
        }
        self.run.progress.landing = Some(landing.clone());
        self.save()?;
        self.means.git.move_branch(&name, &landing.tip, Some(&from)).await?;
        self.record_landing(landing);
        Ok(())
    }

    fn record_landing(&mut self, Landing { tip, tasks }: Landing) {
        let progress = &mut self.run.progress;
        (progress.tip, progress.landing) = (tip, None);
        if let Some(baseline) = &mut progress.baseline {
            baseline.failure = None;
        }
        for (id, commit) in tasks {
            self.share_lessons(&id);
            let task = self.progress(&id);
            (task.commit, task.evidence, task.has_conflict) = (commit, None, false);
            self.set_state(&id, TaskState::Landed, None);
        }
    }
}

/// Gives a branch to each task whose work has not landed, and takes it from those whose work has.
pub(crate) async fn tidy_branches(git: &Git, run: &Run) -> Result<(), Error> {
    let pattern = format!("refs/heads/{}", run.task_branch(""));
    let existing = git.run(&["for-each-ref", "--format=%(refname)", &pattern]).await?;
    let existing: Vec<_> = existing.lines().filter_map(|name| name.strip_prefix(&pattern)).collect();
    for (id, task) in &run.tasks {
        match &task.commit {
            _ if task.state == TaskState::Landed && existing.contains(&id.as_str()) => {
                git.delete_branch(&run.task_branch(id)).await?;
            }
            Some(commit) if task.state != TaskState::Landed => keep_branch(git, run, id, commit).await?,
            _ => {}
        }
    }
    Ok(())
}

/// A branch that the user has checked out, or committed to, is theirs.
pub(super) async fn keep_branch(git: &Git, run: &Run, task: &str, commit: &str) -> Result<(), Error> {
    let name = run.task_branch(task);
    if let Some(branch) = git.branch(&name).await?
        && (branch.is_checked_out || git.contains(&branch.tip, commit).await?)
    {
        return Ok(());
    }
    git.move_branch(&name, commit, None).await
}
