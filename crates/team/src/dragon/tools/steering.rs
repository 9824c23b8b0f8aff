//! Pausing, resuming and retrying runs, and setting what they work with.

use std::path::Path;

use lair_config::sections::TeamSettings;
use lair_store::OPERATOR;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, DragonTool, Reply, approval::offer_setup, needed, reports};
use crate::{Control, Error, Priority, RunState, Summary, TaskState, dragon::Project};

impl Call<'_> {
    async fn steer(&self, run: &Summary, control: Control) -> Result<(), Error> {
        if control.is_users_alone() {
            return Err(Error::usage("only the user can do this"));
        }
        self.dragon.teams.steer(run.id, control, &self.dragon.flags).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct PauseProject {
    project_name: String,
    /// Which of the project's runs, if several are open
    run: Option<String>,
}

impl DragonTool for PauseProject {
    const NAME: &str = "pause_project";
    const VERB: &str = "Pause";
    const DESCRIPTION: &str = "Interrupt a run's work until it is resumed.";

    async fn run(self, call: Call<'_>) -> Reply {
        let run = call.run(&call.dragon.project(&self.project_name)?, self.run.as_deref())?;
        call.steer(&run, Control::Pause).await?;
        Ok(format!("{} is paused.", run.name))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct SuspendProject {
    project_name: String,
    /// Which of the project's runs, if several are open
    run: Option<String>,
}

impl DragonTool for SuspendProject {
    const NAME: &str = "suspend_project";
    const VERB: &str = "Suspend";
    const DESCRIPTION: &str =
        "Pause a run and put it away, so that it can be merged as it is, or resumed much later.";

    async fn run(self, call: Call<'_>) -> Reply {
        let run = call.run(&call.dragon.project(&self.project_name)?, self.run.as_deref())?;
        call.steer(&run, Control::Pause).await?;
        call.dragon.teams.release(run.id).await;
        Ok(format!("{} is paused.", run.name))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ResumeProject {
    project_name: String,
    /// Which of the project's runs, if several are open
    run: Option<String>,
    /// A shell line that fetches dependencies, such as `npm ci`. The user is asked
    setup: Option<String>,
}

impl DragonTool for ResumeProject {
    const NAME: &str = "resume_project";
    const VERB: &str = "Resume";
    const DESCRIPTION: &str =
        "Go on with a run that is paused or interrupted, or plan it again after an edit.";

    async fn run(self, call: Call<'_>) -> Reply {
        let run = call.run(&call.dragon.project(&self.project_name)?, self.run.as_deref())?;
        let refusal = match run.state {
            RunState::Review => "its plan waits for the user. Call approve_plan",
            RunState::Done | RunState::Merged => "it has finished",
            RunState::Failed if run.tally.failed > 0 => "tasks have failed. Call retry_failed_task",
            RunState::OverBudget => {
                "its budget is spent. Only the user can raise that, in the web UI or with \
                 `lair team resume --max-cost`"
            }
            _ => {
                offer_setup(call, &run, self.setup.as_deref()).await?;
                return call.steer(&run, Control::Resume).await.map(|()| format!("{} goes on.", run.name));
            }
        };
        Err(Error::usage(refusal))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct CancelProject {
    project_name: String,
    /// Which of the project's runs, if several are open
    run: Option<String>,
}

impl DragonTool for CancelProject {
    const NAME: &str = "cancel_project";
    const VERB: &str = "Ask to cancel";
    const DESCRIPTION: &str = "Ask the user whether to end a run for good, and do so if they agree.";

    async fn run(self, call: Call<'_>) -> Reply {
        let run = call.run(&call.dragon.project(&self.project_name)?, self.run.as_deref())?;
        let fact = format!("It cannot be resumed. What has landed stays on {}.", run.branch);
        call.confirm(&format!("Cancel the run {}?", run.name), &[fact]).await?;
        call.dragon.teams.steer(run.id, Control::Cancel, &call.dragon.flags).await?;
        call.dragon.teams.release(run.id).await;
        Ok(format!("{} is cancelled.", run.name))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct RetryAnalysis {
    action: AnalysisAction,
    /// The project's name, if there are several
    project: Option<String>,
    /// Which of the project's runs, if several are open
    run: Option<String>,
}

impl DragonTool for RetryAnalysis {
    const NAME: &str = "retry_analysis";
    const VERB: &str = "Analysis";
    const DESCRIPTION: &str = "See why Wyrm or Wyvern made no plan, or have them try again.";

    async fn run(self, call: Call<'_>) -> Reply {
        let mut runs = call.runs(&call.project("project", self.project.as_deref())?, self.run.as_deref())?;
        runs.retain(|run| !run.is_live && (run.tally.total == 0 || run.state == RunState::SpecChanged));
        if runs.is_empty() {
            return Ok("No run has stopped for want of a plan.".to_owned());
        }
        if self.action != AnalysisAction::Retry {
            return Ok(runs.iter().map(reports::headline).collect::<Vec<_>>().join("\n"));
        }
        for run in &runs {
            call.steer(run, Control::Resume).await?;
        }
        Ok("The analysis has begun again.".to_owned())
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AnalysisAction {
    List,
    Status,
    Retry,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct RetryFailedTask {
    action: RetryAction,
    /// The project's name, if there are several
    project_id: Option<String>,
    task_id: Option<String>,
    /// Which of the project's runs, if several are open
    run: Option<String>,
    /// A shell line that fetches dependencies, such as `npm ci`. The user is asked
    setup: Option<String>,
}

impl DragonTool for RetryFailedTask {
    const NAME: &str = "retry_failed_task";
    const VERB: &str = "Failed tasks";
    const DESCRIPTION: &str =
        "List the tasks that failed, with the evidence, or give one or all their attempts anew.";

    async fn run(self, call: Call<'_>) -> Reply {
        let run = call.run(&call.project("project_id", self.project_id.as_deref())?, self.run.as_deref())?;
        let tasks = match self.action {
            RetryAction::Retry => vec![needed("task_id", self.task_id)?],
            _ if run.tally.failed == 0 => return Ok("No task has failed.".to_owned()),
            RetryAction::RetryAll => Vec::new(),
            RetryAction::List => {
                let tasks = call.dragon.teams.team()?.status(run.id)?.tasks;
                let failed = tasks.iter().filter(|task| task.state == TaskState::Failed);
                return Ok(failed.map(reports::task).collect::<Vec<_>>().join("\n"));
            }
        };
        offer_setup(call, &run, self.setup.as_deref()).await?;
        call.steer(&run, Control::Retry { tasks }).await.map(|()| "The team is trying again.".to_owned())
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RetryAction {
    List,
    Retry,
    RetryAll,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct SetTaskPriority {
    task_id: String,
    priority: Priority,
    /// The project's name, if there are several
    project_name: Option<String>,
    /// Which of the project's runs, if several are open
    run: Option<String>,
}

impl DragonTool for SetTaskPriority {
    const NAME: &str = "set_task_priority";
    const VERB: &str = "Set priority";
    const DESCRIPTION: &str = "Change which of the ready tasks starts first.";

    async fn run(self, call: Call<'_>) -> Reply {
        let run =
            call.run(&call.project("project_name", self.project_name.as_deref())?, self.run.as_deref())?;
        call.steer(&run, Control::Priority { task: self.task_id, priority: self.priority }).await?;
        Ok("Saved.".to_owned())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ManageAgents {
    action: AgentsAction,
    /// The project's name, if there are several
    project: Option<String>,
    limit: Option<u32>,
}

impl DragonTool for ManageAgents {
    const NAME: &str = "manage_agents";
    const VERB: &str = "Roles";
    const DESCRIPTION: &str =
        "See each role's model in a project, or set how many Kobolds work there at once.";

    async fn run(self, call: Call<'_>) -> Reply {
        let project = call.project("project", self.project.as_deref())?;
        if self.action != AgentsAction::SetLimit {
            return reports::roles(call, &project);
        }
        let workers = self.limit.filter(|limit| (1..=TeamSettings::MAX_WORKERS).contains(limit));
        let workers = workers
            .ok_or_else(|| Error::Usage(format!("give a limit from 1 to {}", TeamSettings::MAX_WORKERS)))?;
        call.dragon.teams.amend(project.id, |project| {
            project.workers = Some(workers);
            Ok(())
        })?;
        for run in call.runs(&project, None)? {
            call.steer(&run, Control::Workers { workers }).await?;
        }
        Ok(format!("Up to {workers} work at once."))
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AgentsAction {
    Status,
    Get,
    SetLimit,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ManageExternalPaths {
    action: PathsAction,
    project: String,
    path: Option<String>,
}

impl DragonTool for ManageExternalPaths {
    const NAME: &str = "manage_external_paths";
    const VERB: &str = "External folders";
    const DESCRIPTION: &str = "List or remove the folders outside a project that its Kobolds may change, or ask the \
                               user to allow one.";

    async fn run(self, call: Call<'_>) -> Reply {
        let (dragon, project) = (call.dragon, call.dragon.project(&self.project)?);
        let project = match self.action {
            PathsAction::Add => allow_path(call, &project, needed("path", self.path.as_deref())?).await?,
            PathsAction::Remove => dragon.teams.amend(project.id, |project| {
                let path = Path::new(needed("path", self.path.as_deref())?);
                let index = project.external_paths.iter().position(|known| known == path);
                project.external_paths.remove(index.ok_or_else(|| Error::usage("that path is not listed"))?);
                Ok(())
            })?,
            PathsAction::List => project,
        };
        let paths: String =
            project.external_paths.iter().map(|path| format!("\n{}", path.display())).collect();
        let paths = if paths.is_empty() { " none" } else { &paths };
        Ok(format!(
            "A run that is at work takes up a change when it is suspended and resumed. The paths:{paths}"
        ))
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum PathsAction {
    List,
    Add,
    Remove,
}

async fn allow_path(call: Call<'_>, project: &Project, path: &str) -> Result<Project, Error> {
    let dragon = call.dragon;
    if dragon.owner != OPERATOR {
        return Err(Error::usage("only the server's operator may allow a folder outside the project"));
    }
    let path = dragon.sandbox.resolve_read(path).map_err(Error::usage)?;
    if !path.is_dir() {
        return Err(Error::Usage(format!("{} is not a folder", path.display())));
    }
    let facts =
        [format!("Folder: {path:?}"), "Changes there are neither verified nor kept on a branch.".to_owned()];
    call.confirm(&format!("May the Kobolds of {} change this folder?", project.name), &facts).await?;
    dragon.teams.amend(project.id, |project| {
        project.external_paths.retain(|known| *known != path);
        project.external_paths.push(path);
        Ok(())
    })
}
