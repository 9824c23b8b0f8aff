//! Pausing, resuming and retrying runs, and setting what they work with.

use std::path::Path;

use lair_config::sections::TeamSettings;
use lair_store::OPERATOR;

use super::{
    Call, Entry, Kind::*, PRIORITIES, Parameter, RUN, Reply, SETUP, approval::offer_setup, optional, reports,
    required,
};
use crate::{Control, Error, RunState, Summary, TaskState, dragon::Project};

const PROJECT: Parameter = required("project_name", Text, "");

const fn project_if_several(name: &'static str) -> Parameter {
    optional(name, Text, "The project's name, if there are several")
}

pub(super) const TOOLS: &[Entry] = &[
    Entry {
        name: "pause_project",
        description: "Interrupt a run's work until it is resumed.",
        parameters: &[PROJECT, RUN],
        run: |call| Box::pin(pause(call, false)),
    },
    Entry {
        name: "suspend_project",
        description: "Pause a run and put it away, so that it can be merged as it is, or resumed much later.",
        parameters: &[PROJECT, RUN],
        run: |call| Box::pin(pause(call, true)),
    },
    Entry {
        name: "resume_project",
        description: "Go on with a run that is paused or interrupted, or plan it again after an edit.",
        parameters: &[PROJECT, RUN, SETUP],
        run: |call| Box::pin(resume(call)),
    },
    Entry {
        name: "cancel_project",
        description: "Ask the user whether to end a run for good, and do so if they agree.",
        parameters: &[PROJECT, RUN],
        run: |call| Box::pin(cancel(call)),
    },
    Entry {
        name: "retry_analysis",
        description: "See why Wyrm or Wyvern made no plan, or have them try again.",
        parameters: &[
            required("action", OneOf(&["list", "status", "retry"]), ""),
            project_if_several("project"),
            RUN,
        ],
        run: |call| Box::pin(retry_analysis(call)),
    },
    Entry {
        name: "retry_failed_task",
        description: "List the tasks that failed, with the evidence, or give one or all their attempts anew.",
        parameters: &[
            required("action", OneOf(&["list", "retry", "retry_all"]), ""),
            project_if_several("project_id"),
            optional("task_id", Text, ""),
            RUN,
            SETUP,
        ],
        run: |call| Box::pin(retry_failed_task(call)),
    },
    Entry {
        name: "set_task_priority",
        description: "Change which of the ready tasks starts first.",
        parameters: &[
            required("task_id", Text, ""),
            required("priority", PRIORITIES, ""),
            project_if_several("project_name"),
            RUN,
        ],
        run: |call| Box::pin(set_task_priority(call)),
    },
    Entry {
        name: "manage_agents",
        description: "See each role's model in a project, or set how many Kobolds work there at once.",
        parameters: &[
            required("action", OneOf(&["status", "get", "set_limit"]), ""),
            project_if_several("project"),
            optional("limit", Count, ""),
        ],
        run: |call| Box::pin(manage_agents(call)),
    },
    Entry {
        name: "manage_external_paths",
        description: "List or remove the folders outside a project that its Kobolds may change, or ask the user \
                      to allow one.",
        parameters: &[
            required("action", OneOf(&["list", "add", "remove"]), ""),
            required("project", Text, ""),
            optional("path", Text, ""),
        ],
        run: |call| Box::pin(manage_external_paths(call)),
    },
];

impl Call<'_> {
    async fn steer(&self, run: &Summary, control: Control) -> Result<(), Error> {
        if control.is_users_alone() {
            return Err(Error::usage("only the user can do this"));
        }
        self.dragon.teams.steer(run.id, control, &self.dragon.flags).await
    }
}

async fn pause(call: Call<'_>, lets_go: bool) -> Reply {
    let run = call.run(&call.project("project_name")?)?;
    call.steer(&run, Control::Pause).await?;
    if lets_go {
        call.dragon.teams.release(run.id).await;
    }
    Ok(format!("{} is paused.", run.name))
}

async fn resume(call: Call<'_>) -> Reply {
    let run = call.run(&call.project("project_name")?)?;
    let refusal = match run.state {
        RunState::Review => "its plan waits for the user. Call approve_plan",
        RunState::Done | RunState::Merged => "it has finished",
        RunState::Failed if run.tally.failed > 0 => "tasks have failed. Call retry_failed_task",
        RunState::OverBudget => {
            "its budget is spent. Only the user can raise that, in the web UI or with `lair team resume --max-cost`"
        }
        _ => {
            offer_setup(call, &run).await?;
            return call.steer(&run, Control::Resume).await.map(|()| format!("{} goes on.", run.name));
        }
    };
    Err(Error::usage(refusal))
}

async fn cancel(call: Call<'_>) -> Reply {
    let run = call.run(&call.project("project_name")?)?;
    let fact = format!("It cannot be resumed. What has landed stays on {}.", run.branch);
    call.confirm(&format!("Cancel the run {}?", run.name), &[fact]).await?;
    call.dragon.teams.steer(run.id, Control::Cancel, &call.dragon.flags).await?;
    call.dragon.teams.release(run.id).await;
    Ok(format!("{} is cancelled.", run.name))
}

async fn retry_analysis(call: Call<'_>) -> Reply {
    let mut runs = call.runs(&call.project("project")?)?;
    runs.retain(|run| !run.is_live && (run.tally.total == 0 || run.state == RunState::SpecChanged));
    if runs.is_empty() {
        return Ok("No run has stopped for want of a plan.".to_owned());
    }
    if call.needed("action")? != "retry" {
        return Ok(runs.iter().map(reports::headline).collect::<Vec<_>>().join("\n"));
    }
    for run in &runs {
        call.steer(run, Control::Resume).await?;
    }
    Ok("The analysis has begun again.".to_owned())
}

async fn retry_failed_task(call: Call<'_>) -> Reply {
    let run = call.run(&call.project("project_id")?)?;
    let tasks = match call.needed("action")? {
        "retry" => vec![call.needed("task_id")?.to_owned()],
        _ if run.tally.failed == 0 => return Ok("No task has failed.".to_owned()),
        "retry_all" => Vec::new(),
        _ => {
            let tasks = call.dragon.teams.team()?.status(run.id)?.tasks;
            let failed = tasks.iter().filter(|task| task.state == TaskState::Failed);
            return Ok(failed.map(reports::task).collect::<Vec<_>>().join("\n"));
        }
    };
    offer_setup(call, &run).await?;
    call.steer(&run, Control::Retry { tasks }).await.map(|()| "The team is trying again.".to_owned())
}

async fn set_task_priority(call: Call<'_>) -> Reply {
    let (run, task) = (call.run(&call.project("project_name")?)?, call.needed("task_id")?.to_owned());
    call.steer(&run, Control::Priority { task, priority: call.priority().unwrap_or_default() }).await?;
    Ok("Saved.".to_owned())
}

async fn manage_agents(call: Call<'_>) -> Reply {
    let project = call.project("project")?;
    if call.needed("action")? != "set_limit" {
        return reports::roles(call, &project);
    }
    let limit = call.arguments.get("limit").and_then(|limit| limit.as_f64()).map(|limit| limit as u32);
    let workers = limit.filter(|limit| *limit <= TeamSettings::MAX_WORKERS);
    let workers = workers
        .ok_or_else(|| Error::Usage(format!("give a limit from 1 to {}", TeamSettings::MAX_WORKERS)))?;
    call.dragon.teams.amend(project.id, |project| {
        project.workers = Some(workers);
        Ok(())
    })?;
    for run in call.runs(&project)? {
        call.steer(&run, Control::Workers { workers }).await?;
    }
    Ok(format!("Up to {workers} work at once."))
}

async fn manage_external_paths(call: Call<'_>) -> Reply {
    let (dragon, project) = (call.dragon, call.project("project")?);
    let project = match call.needed("action")? {
        "add" => allow_path(call, &project).await?,
        "remove" => dragon.teams.amend(project.id, |project| {
            let path = Path::new(call.needed("path")?);
            let index = project.external_paths.iter().position(|known| known == path);
            project.external_paths.remove(index.ok_or_else(|| Error::usage("that path is not listed"))?);
            Ok(())
        })?,
        _ => project,
    };
    let paths: String = project.external_paths.iter().map(|path| format!("\n{}", path.display())).collect();
    let paths = if paths.is_empty() { " none" } else { &paths };
    Ok(format!("A run that is at work takes up a change when it is suspended and resumed. The paths:{paths}"))
}

async fn allow_path(call: Call<'_>, project: &Project) -> Result<Project, Error> {
    let dragon = call.dragon;
    if dragon.owner != OPERATOR {
        return Err(Error::usage("only the server's operator may allow a folder outside the project"));
    }
    let path = dragon.sandbox.resolve_read(call.needed("path")?).map_err(Error::usage)?;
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
