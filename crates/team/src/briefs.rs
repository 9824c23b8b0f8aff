//! Each role's first message: its work, and what the rest of the team knows.

use lair_catalog::Catalog;
use lair_protocol::text::shorten;

use crate::{
    Role, StepProgress, StepState, Task, TaskState,
    state::{Run, TaskProgress},
    text::{clip, list},
};

/// What one task's brief may hold of the shared context, however large the run.
const SPEC_BYTES: usize = 24_000;
const RESULTS_BYTES: usize = 16_000;
const RESULT_BYTES: usize = 3_000;

const KOBOLD: &str = "You are one of several agents who build a project at the same time, each in a git worktree of \
    its own. Do this one task and nothing of the others'. Leave your work in the files: do not commit, since lair \
    commits it, and lands it only if the checks pass together with everyone else's work. It leaves out new \
    files of secrets, such as .env or a private key, so have tests make theirs. Nobody can answer \
    questions. Changes to existing tests are shown to the user. Your final message is passed to the tasks that build \
    on this one, so name the interfaces that you made.";

#[derive(Default)]
struct Brief(String);

impl Brief {
    /// A section with nothing in it is left out.
    fn section(mut self, heading: &str, body: impl AsRef<str>) -> Self {
        if !body.as_ref().trim().is_empty() {
            self.0 += &format!("\n\n## {heading}\n{}", body.as_ref().trim());
        }
        self
    }
}

fn bullets(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| format!("- {}\n", item.as_ref())).collect()
}

pub(crate) fn wyrm(run: &Run, catalog: &Catalog) -> String {
    let given = run
        .orders
        .verify
        .iter()
        .map(|command| format!("The user has chosen the verify command `{command}`."));
    Brief(
        "Survey this repository for the work that the specification asks for, and call submit_survey."
            .to_owned(),
    )
    .section("Specification", clip(spec(run), SPEC_BYTES))
    .section("Checks", given.collect::<String>())
    .section("Agents", agents(catalog))
    .0
}

pub(crate) fn wyvern(run: &Run, catalog: &Catalog) -> String {
    let (landed, open): (Vec<_>, Vec<_>) =
        run.orders.plan.tasks.iter().partition(|task| run.has_landed(&task.id));
    let open = open.iter().filter_map(|task| serde_json::to_string(task).ok());
    let first_task = "Plan one small first task that makes it pass, and let all others depend on that.";
    Brief("Divide the specification into a graph of tasks, and call submit_plan.".to_owned())
        .section("Specification", spec(run))
        .section("Survey", survey(run))
        .section("Checks", checks(run, None, first_task))
        .section(
            "Landed before the specification changed (leave these out; new tasks may depend on them or rework them)",
            bullets(landed.iter().map(|task| format!("{}: {}", task.id, task.title))),
        )
        .section("Planned before it changed (repeat those that still fit word for word, to keep their work)", bullets(open))
        .section("Agents", agents(catalog))
        .0
}

pub(crate) fn task(run: &Run, task: &Task, progress: &TaskProgress, role: Role) -> String {
    let opening = match role {
        Role::Planner => {
            "Plan the steps of this task for the agent who will do it, and call create_implementation_plan."
        }
        _ => KOBOLD,
    };
    Brief(opening.to_owned())
        .section(&format!("Task {}", task.id), format!("{}\n\n{}", task.title, task.description))
        .section("Acceptance criteria", bullets(&task.acceptance_criteria))
        .section("Files that it is expected to change", task.files.join(", "))
        .section(
            "Steps (call update_plan_step after each, along with your next call)",
            steps(&progress.steps),
        )
        .section("Checks", checks(run, task.own_check(), "This task runs alone, and must make it pass."))
        .section("The last attempt", last_attempt(progress))
        .section("Results of the tasks that this one builds on", results(run, task))
        .section("Lessons from finished tasks", bullets(&run.progress.lessons))
        .section("In progress elsewhere", bullets(neighbours(run, task)))
        .section("Survey", survey(run))
        .section("The specification of the whole", clip(spec(run), SPEC_BYTES))
        .0
}

pub(crate) fn commit_message(run: &Run, task: &Task) -> String {
    let title =
        shorten(task.title.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default(), 200);
    let body = Some(clip(&task.description, 4_000)).filter(|body| !body.is_empty() && *body != title);
    let body = body.map(|body| format!("{body}\n\n")).unwrap_or_default();
    format!("{title}\n\n{body}Lair-Task: {}/{}", run.name, task.id)
}

fn spec(run: &Run) -> &str {
    run.orders.spec.as_ref().map_or("", |spec| &spec.text)
}

fn survey(run: &Run) -> String {
    let Some(survey) = &run.progress.survey else { return String::new() };
    let lists = [("Stack", &survey.stack), ("Suitable agents", &survey.agents)];
    let lists = lists
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(what, names)| format!("\n{what}: {}", list(names)));
    clip(&survey.summary, RESULT_BYTES).into_owned() + &lists.collect::<String>()
}

fn agents(catalog: &Catalog) -> String {
    let workers = catalog.agent_index().filter_map(|(name, _)| catalog.agent(name).ok());
    bullets(workers.take(100).map(|agent| format!("{}: {}", agent.name, shorten(&agent.description, 200))))
}

fn checks(run: &Run, own: Option<&str>, if_failing: &str) -> String {
    let commands: Vec<_> =
        own.into_iter().chain(run.verify()).map(|command| format!("`{command}`")).collect();
    let mut text =
        format!("A task lands only if this passes in a clean checkout: {}.", commands.join(" and "));
    if let Some(setup) = &run.orders.preparation.setup {
        text += &format!(" Before that, `{setup}` runs with network.");
    }
    if let Some(failure) = run.progress.baseline.as_ref().and_then(|baseline| baseline.failure.as_ref()) {
        text += &format!("\nThe project's check fails before any work. {if_failing}\n\n{failure}");
    }
    text
}

fn steps(steps: &[StepProgress]) -> String {
    let line = |(index, StepProgress { step, state, output }): (usize, &StepProgress)| {
        let files = [step.files_to_create.as_slice(), &step.files_to_modify].concat().join(", ");
        let state = match state {
            StepState::Pending => "",
            StepState::Completed => "completed earlier",
            StepState::Failed => "failed earlier",
            StepState::Skipped => "skipped earlier",
        };
        let parts =
            [step.title.as_str(), &step.description, &files, state, output.as_deref().unwrap_or_default()];
        format!(
            "{}. {}\n",
            index + 1,
            parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" — ")
        )
    };
    steps.iter().enumerate().map(line).collect()
}

fn last_attempt(progress: &TaskProgress) -> String {
    let Some(evidence) = &progress.evidence else { return String::new() };
    let work = match progress.commit {
        Some(_) => {
            "Its changes are in your files, on top of all that has landed: `git diff HEAD` shows them."
        }
        None => "It changed no file.",
    };
    let report = progress
        .summary
        .iter()
        .map(|summary| format!("\n\nIts own report:\n{}", clip(summary, RESULT_BYTES)));
    format!(
        "It did not land. {work} Fix the cause, and do not weaken a check.\n\n{evidence}{}",
        report.collect::<String>()
    )
}

fn results(run: &Run, task: &Task) -> String {
    let share = (RESULTS_BYTES / task.depends_on.len().max(1)).clamp(100, RESULT_BYTES);
    let result = |id: &String| {
        let (task, progress) = (run.orders.plan.task(id)?, run.tasks.get(id)?);
        let summary = clip(progress.summary.as_deref().unwrap_or_default(), share);
        Some(format!("### {id}: {}\nFiles: {}\n{summary}\n\n", task.title, list(&progress.changed)))
    };
    task.depends_on.iter().take(RESULTS_BYTES / 100).filter_map(result).collect()
}

fn neighbours<'a>(run: &'a Run, task: &'a Task) -> impl Iterator<Item = String> {
    let is_busy = |other: &&Task| {
        let state = run.tasks.get(&other.id).map(|progress| progress.state);
        other.id != task.id
            && matches!(state, Some(TaskState::Working | TaskState::Queued | TaskState::Verifying))
    };
    run.orders.plan.tasks.iter().filter(is_busy).take(20).map(|other| other.title.clone())
}
