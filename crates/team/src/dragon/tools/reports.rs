//! Telling the model how projects and runs stand.

use std::time::Duration;

use lair_protocol::Stream;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, DragonTool, Reply};
use crate::{
    Error, Outlook, Role, RunState, Status, Summary, TaskState, TaskStatus,
    dragon::Project,
    text::{self, json_name},
};

const MAX_WAIT: Duration = Duration::from_secs(30 * 60);
/// A process that is killed tells nobody.
const LOOK_AGAIN: Duration = Duration::from_secs(10);

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListProjects {}

impl DragonTool for ListProjects {
    const NAME: &str = "list_projects";
    const VERB: &str = "List projects";
    const DESCRIPTION: &str = "List the projects in this workspace, with their runs.";

    async fn run(self, call: Call<'_>) -> Reply {
        list_projects(call)
    }
}

pub(super) fn list_projects(call: Call<'_>) -> Reply {
    let (dragon, mut lines) = (call.dragon, Vec::new());
    for project in dragon.projects()? {
        let written = if project.specification.is_empty() { "no" } else { "a" };
        let (folder, features) = (dragon.sandbox.display(&project.folder), project.features.len());
        lines.push(format!(
            "{} (folder {folder}; {written} specification; features: {features})",
            project.name
        ));
        lines.extend(dragon.runs(&project)?.iter().map(|run| format!("  {}", headline(run))));
    }
    Ok(if lines.is_empty() {
        "There are no projects in this workspace.".to_owned()
    } else {
        lines.join("\n")
    })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct AgentStatus {
    #[expect(dead_code, reason = "what is shown follows from whether a project is named")]
    action: StatusAction,
    project: Option<String>,
    /// Which of the project's runs, if several are open
    run: Option<String>,
    /// Show the user live progress, and return when the run stops
    wait: Option<bool>,
}

impl DragonTool for AgentStatus {
    const NAME: &str = "agent_status";
    const VERB: &str = "Check progress";
    const DESCRIPTION: &str = "See how far a project's runs are, task by task, or sum up all projects.";

    async fn run(self, call: Call<'_>) -> Reply {
        let Some(name) = &self.project else { return list_projects(call) };
        let (project, mut reports) = (call.dragon.project(name)?, Vec::new());
        if self.wait == Some(true) {
            let waiting = tokio::time::timeout(MAX_WAIT, follow(call, &project, self.run.as_deref()));
            call.context.interrupted().run_until_cancelled(waiting).await.and_then(Result::ok).transpose()?;
        }
        for run in call.runs(&project, self.run.as_deref())? {
            let (team, run) = call.dragon.teams.settled(run.id).await?;
            reports.push(report(&team.status(run.id)?));
        }
        Ok(if reports.is_empty() { "No run is open.".to_owned() } else { reports.join("\n\n") })
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum StatusAction {
    List,
    Project,
    Summary,
}

/// Shows each change of state, until no run is at work.
async fn follow(call: Call<'_>, project: &Project, name: Option<&str>) -> Result<(), Error> {
    let team = call.dragon.teams.team()?;
    let (mut changes, mut shown) = (team.changes(None)?, std::collections::HashSet::new());
    loop {
        let (runs, mut lines) = (call.runs(project, name)?, Vec::new());
        for run in &runs {
            let Status { summary: run, tasks, .. } = call.dragon.teams.status(run.id)?;
            let begun = tasks.into_iter().filter(|task| task.state != TaskState::Pending);
            lines.extend(begun.map(|task| format!("{}: {}\n", task.task.title, json_name(&task.state))));
            lines.push(format!("{}: {}\n", run.branch, json_name(&run.state)));
        }
        let news = lines.iter().filter(|line| !shown.contains(*line));
        news.for_each(|line| call.context.output(Stream::Stdout, line));
        shown = lines.into_iter().collect();
        if runs.iter().all(|run| !run.is_live || run.state == RunState::Paused) {
            return Ok(());
        }
        let _ = tokio::time::timeout(LOOK_AGAIN, changes.next()).await;
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

pub(super) fn headline(run: &Summary) -> String {
    let Summary { name, branch, state, tally, reason, .. } = run;
    let cost = tally.usage.cost_usd.map(|cost| format!(", ${cost:.2}")).unwrap_or_default();
    let reason = reason.as_ref().map(|reason| format!(". {}", text::clip(reason, 1_000))).unwrap_or_default();
    let (state, landed, total, failed) = (json_name(state), tally.landed, tally.total, tally.failed);
    format!(
        "Run {name} on {branch}: {state}, {landed} of {total} tasks landed, {failed} failed{cost}{reason}"
    )
}

fn report(status: &Status) -> String {
    let mut lines = vec![headline(&status.summary)];
    lines.extend(status.verify.iter().map(|command| format!("Check: {command}")));
    lines.extend(status.setup.iter().map(|command| format!("Setup: {command}")));
    lines.extend(status.notes.iter().map(|note| format!("Note: {note}")));
    lines.extend(status.tasks.iter().map(task));
    lines.extend(
        status.concerns(&Outlook::default()).iter().map(|concern| format!("Tell the user: {concern}")),
    );
    lines.join("\n")
}

pub(super) fn task(task: &TaskStatus) -> String {
    let evidence = task.evidence.as_ref().filter(|_| task.state == TaskState::Failed);
    let evidence = evidence.map(|evidence| format!("\n{}", text::clip(evidence, 1_500))).unwrap_or_default();
    let question = task.questions.last().filter(|_| task.state == TaskState::Asking).map(|question| {
        format!(
            "\nIt asks the user, who answers on the Team page or with `lair team answer`: {}",
            question.text
        )
    });
    let evidence = question.unwrap_or(evidence);
    format!("- {} ({}): {}{evidence}", task.id, json_name(&task.state), task.task.title)
}

pub(super) fn features(call: Call<'_>, project: &Project) -> Reply {
    let runs = call.dragon.runs(project)?;
    let describe = project.features.iter().map(|feature| {
        let build = project.builds.iter().rfind(|it| it.features.contains(&feature.name) && it.stands(&runs));
        let state = match build.map(|build| runs.iter().find(|run| run.id == build.run)) {
            Some(Some(run)) => format!("run {}: {}", run.name, json_name(&run.state)),
            Some(None) => "merged".to_owned(),
            None => "not approved yet".to_owned(),
        };
        format!("- {} ({}; {state})\n{}", feature.name, json_name(&feature.priority), feature.description)
    });
    let lines: Vec<_> = describe.collect();
    Ok(if lines.is_empty() { "It has no features.".to_owned() } else { lines.join("\n") })
}

pub(super) fn roles(call: Call<'_>, project: &Project) -> Reply {
    let settings = lair_config::load(call.dragon.teams.host(), &project.folder, &call.dragon.flags)?.settings;
    let usual = call.dragon.teams.usual_model(&settings)?;
    let (models, usual) = (&settings.team.models, usual.as_deref().unwrap_or("none"));
    let roles = [
        (Role::Wyrm, &models.wyrm),
        (Role::Wyvern, &models.wyvern),
        (Role::Planner, &models.planner),
        (Role::Kobold, &models.kobold),
        (Role::Reviewer, &models.reviewer),
    ];
    let lines =
        roles.map(|(role, model)| format!("{role}: {}\n", model.as_deref().unwrap_or(usual))).concat();
    let workers = project.workers.unwrap_or(settings.team.workers);
    Ok(format!(
        "{lines}Up to {workers} work at once. The user sets models under [team.models] in the settings."
    ))
}
