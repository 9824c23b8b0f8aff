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
    does. It leaves out new files of secrets, such as .env or a private key, so have tests make theirs.\n\
    If the task turns on something that only the user can decide, call ask_user: the task waits, perhaps for hours, \
    and you get the answer here. Decide small things yourself, and list them as assumptions.\n\
    End with finish. Its summary becomes the commit's message and goes to the tasks that build on this one, so say \
    what you did and name the interfaces. If you cannot do the task, say blocked: a stub will not land. If it needs \
    no change, say unchanged, and why. The existing tests must pass as they are now, unless the task calls for a \
    change to them and you give its reason in changed_tests.";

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
    let opening =
        "Survey this repository for the work that the specification asks for, and call submit_survey.";
    let given =
        run.orders.verify.as_ref().map(|it| format!("The user has chosen the verify command `{it}`."));
    Brief(opening.to_owned())
        .section("Specification", clip(run.orders.spec_text(), SPEC_BYTES))
        .section("Where you are", place(run))
        .section("Checks", given.unwrap_or_default())
        .section("Agents", agents(catalog))
        .0
}

pub(crate) fn wyvern(run: &Run, catalog: &Catalog) -> String {
    let (landed, open): (Vec<_>, Vec<_>) =
        run.orders.plan.tasks.iter().partition(|task| run.has_work_on_branch(&task.id));
    let open = open.iter().filter_map(|task| serde_json::to_string(task).ok());
    let first_task = "Plan one small first task that makes it pass, and let all others depend on that.";
    Brief("Divide the specification into a graph of tasks, and call submit_plan.".to_owned())
        .section("Specification", run.orders.spec_text())
        .section("Where you are", place(run))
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
    about_task(opening, run, task, progress)
        .section("Where you are", place(run))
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
        .section("The specification of the whole", clip(run.orders.spec_text(), SPEC_BYTES))
        .0
}

/// The diff and the proof follow, once they are known.
pub(crate) fn task_review(run: &Run, task: &Task, progress: &TaskProgress) -> String {
    let opening = "Judge whether this change does its task and meets each criterion, and call submit_review. Your \
                   files hold the project with the change.";
    let earlier = progress.earlier_commits.iter().map(|commit| format!("`git show {commit}`"));
    about_task(opening, run, task, progress)
        .section("Where you are", place(run))
        .section("What the task had landed before this change", bullets(earlier))
        .section(
            "What its author claims",
            clip(progress.summary.as_deref().unwrap_or_default(), RESULT_BYTES),
        )
        .section(
            "Steps that its author skipped",
            bullets(progress.skipped_steps().map(StepProgress::describe)),
        )
        .section("What its author assumed", bullets(&progress.claims.assumptions))
        .0
}

/// The diff follows.
pub(crate) fn final_review(run: &Run) -> String {
    let opening = "A team has built this specification, and your files hold the result. Go through its requirements, \
                   and call submit_review: accept if all are met, and else reject, with one reason for each that is \
                   missing or only a stub.";
    let answered = run.orders.plan.tasks.iter().filter_map(|task| run.tasks.get(&task.id)).map(answers);
    Brief(opening.to_owned())
        .section("Specification", run.orders.spec_text())
        .section("Where you are", place(run))
        .section("What the user has answered", clip(&answered.collect::<String>(), RESULTS_BYTES))
        .0
}

fn about_task(opening: &str, run: &Run, task: &Task, progress: &TaskProgress) -> Brief {
    Brief(opening.to_owned())
        .section(&format!("Task {}", task.id), format!("{}\n\n{}", task.title, task.description))
        .section("Acceptance criteria", bullets(&task.acceptance_criteria))
        .section("What the user has answered", answers(progress))
        .section("The user has sent the task back, and says", bullets(run.orders.feedback_on(&task.id)))
}

fn answers(progress: &TaskProgress) -> String {
    let answered = progress.questions.iter().filter_map(|it| Some((&it.text, it.answer.as_ref()?)));
    bullets(answered.map(|(question, answer)| format!("{question}\n  Answer: {answer}")))
}

fn place(run: &Run) -> String {
    match run.orders.preparation.folder.as_str() {
        "" => String::new(),
        folder => format!(
            "You and the checks start in the repository's folder {folder}. The plan names files from the top."
        ),
    }
}

/// The body is the Kobold's own account, unless that is only a word or two.
pub(crate) fn commit_message(run: &Run, task: &Task, progress: &TaskProgress) -> String {
    let title =
        shorten(task.title.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default(), 200);
    let account = progress.summary.as_ref().filter(|summary| summary.split_whitespace().nth(2).is_some());
    let body =
        Some(clip(account.unwrap_or(&task.description), 4_000)).filter(|it| !it.is_empty() && *it != title);
    let body = body.map(|body| format!("{body}\n\n")).unwrap_or_default();
    format!("{title}\n\n{body}Lair-Task: {}/{}", run.name, task.id)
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
    if !run.old_failures().is_empty() {
        let failing = list(run.old_failures());
        text += &format!(
            "\nThese tests fail already, and may go on failing unless the task is about them: {failing}."
        );
    }
    if let Some(failure) = run.baseline().and_then(|baseline| baseline.failure.as_ref()) {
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
        "It did not land. {work} Fix the cause, and do not weaken a check. Your summary replaces its own, so cover \
         the whole task.\n\n{evidence}{}",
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
        other.id != task.id && state.is_some_and(|state| state == TaskState::Working || state.is_in_queue())
    };
    run.orders.plan.tasks.iter().filter(is_busy).take(20).map(|other| other.title.clone())
}
