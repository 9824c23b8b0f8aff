//! A project's branches: looking at them, and merging one if the user says so.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, DragonTool, Reply, is_open};
use crate::{
    Error, Git, MergeOutcome, Merged, Outlook, Status, Summary, Tally, TaskState,
    dragon::{Project, repository},
    text,
};

#[derive(Deserialize, JsonSchema)]
pub(super) struct GitStatus {
    action: StatusAction,
    project_name: String,
    /// A run's branch, if several are open
    branch_name: Option<String>,
}

impl DragonTool for GitStatus {
    const NAME: &str = "git_status";
    const VERB: &str = "Repository";
    const DESCRIPTION: &str =
        "Look at a project's repository, try whether a run's branch would merge, or make its folder one.";

    async fn run(self, call: Call<'_>) -> Reply {
        let (dragon, project) = (call.dragon, call.dragon.project(&self.project_name)?);
        if self.action == StatusAction::Init {
            dragon.check_folder(&project)?;
            repository::create(dragon.teams.host(), &dragon.owner, &project.folder).await?;
            return Ok("It is a git repository. Nothing was committed.".to_owned());
        }
        let git = open(call, &project).await?;
        match self.action {
            StatusAction::Status => git.run(&["status", "--short", "--branch", "--ignore-submodules"]).await,
            StatusAction::Branches => {
                git.run(&["for-each-ref", "--format=%(HEAD) %(refname:short): %(subject)", "refs/heads"])
                    .await
            }
            _ => {
                let run = run_of_branch(call, &project, self.branch_name.as_deref())?;
                let conflicts = git.merge("HEAD", &format!("refs/heads/{}", run.branch)).await?.conflicts;
                Ok(match conflicts.is_empty() {
                    true => format!("{} merges without conflicts.", run.branch),
                    false => format!("{} conflicts in {}.", run.branch, text::list(&conflicts)),
                })
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum StatusAction {
    Branches,
    Status,
    CheckMerge,
    Init,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct GitMerge {
    action: MergeAction,
    project_name: String,
    /// A run's branch, if several are open
    branch_name: Option<String>,
}

impl DragonTool for GitMerge {
    const NAME: &str = "git_merge";
    const VERB: &str = "Branch";
    const DESCRIPTION: &str = "Ask the user whether to merge a run's branch into theirs, or to delete the branch of a \
                               run that is merged or cancelled, and do so if they agree.";

    async fn run(self, call: Call<'_>) -> Reply {
        let project = call.dragon.project(&self.project_name)?;
        let git = open(call, &project).await?;
        let (_, run) =
            call.dragon.teams.settled(run_of_branch(call, &project, self.branch_name.as_deref())?.id).await?;
        match self.action {
            _ if run.is_live => {
                Err(Error::Usage(format!("{} is at work. Wait for it, or suspend it", run.name)))
            }
            MergeAction::Merge => merge(call, &git, &run).await,
            MergeAction::Delete => delete(call, &git, &run).await,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum MergeAction {
    Merge,
    Delete,
}

async fn merge(call: Call<'_>, git: &Git, run: &Summary) -> Reply {
    let (teams, Summary { branch, tally, .. }) = (&call.dragon.teams, run);
    if tally.landed == 0 {
        return Err(Error::Usage(format!("nothing has landed on {branch} yet")));
    }
    let ends = async || {
        let tip = git.resolve(&format!("refs/heads/{branch}")).await?;
        Ok::<_, Error>((tip, git.current_branch().await?))
    };
    let (shown, status) = (ends().await?, teams.team()?.status(run.id)?);
    if shown.1.is_empty() || shown.1 == *branch {
        return Err(Error::Usage(format!("the user must first check out the branch to merge {branch} into")));
    }
    let facts = merge_facts(&status, &teams.team()?.outlook(run.id).await?);
    call.confirm(&format!("Merge {branch} into {}?", shown.1), &facts).await?;
    if ends().await? != shown {
        return Err(Error::usage("a branch changed while the user decided. Ask again"));
    }
    Ok(match teams.merge(run.id, &call.dragon.flags, true).await? {
        MergeOutcome::Merged(Merged { into, has_moved: true, .. }) => format!("Merged {branch} into {into}."),
        MergeOutcome::Merged(Merged { into, .. }) => format!("{into} has all of {branch} already."),
        MergeOutcome::NeedsKobold { task, cause } => {
            format!(
                "Nothing was merged: {cause}\nA Kobold is resolving that. Merge again once {task} has landed."
            )
        }
    })
}

fn merge_facts(status: &Status, outlook: &Outlook) -> Vec<String> {
    let Tally { landed, total, .. } = status.summary.tally;
    let tasks = status.tasks.iter().filter(|task| task.state == TaskState::Landed);
    let files = Vec::from_iter(tasks.flat_map(|task| &task.changed).collect::<BTreeSet<_>>());
    let mut facts = vec![format!("{landed} of {total} tasks have landed.")];
    facts.extend(status.verify.iter().map(|command| format!("Check: {command}")));
    facts.extend((!files.is_empty()).then(|| format!("Files: {}", text::list(&files))));
    facts.extend(status.concerns(outlook).iter().map(|concern| format!("Look at this first: {concern}")));
    facts
}

async fn delete(call: Call<'_>, git: &Git, run: &Summary) -> Reply {
    let branch = &run.branch;
    if is_open(run) {
        return Err(Error::Usage(format!("the run {} is still open. Merge or cancel it first", run.name)));
    }
    let found = git.branch(branch).await?.filter(|found| !found.is_checked_out);
    let found = found.ok_or_else(|| Error::Usage(format!("{branch} is gone, or is checked out")))?;
    let fact = match git.contains("HEAD", &found.tip).await? {
        true => "All of it has been merged.",
        false => "It holds work that has not been merged.",
    };
    call.confirm(&format!("Delete the branch {branch}?"), &[fact.to_owned()]).await?;
    git.run(&["update-ref", "-d", &format!("refs/heads/{branch}"), &found.tip]).await?;
    Ok(format!("Deleted {branch}, which was at {}.", found.tip))
}

async fn open(call: Call<'_>, project: &Project) -> Result<Git, Error> {
    repository::existing(call.dragon.teams.host(), &call.dragon.owner, &project.folder).await
}

/// No other branch is Dragon's to touch.
fn run_of_branch(call: Call<'_>, project: &Project, name: Option<&str>) -> Result<Summary, Error> {
    let Some(name) = name else { return call.run(project, None) };
    let run = call.runs(project, Some(name))?.into_iter().next();
    run.ok_or_else(|| Error::Usage(format!("{name} is not the branch of one of this project's runs")))
}
