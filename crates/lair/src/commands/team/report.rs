//! A run's report: its tasks, commits, checks and cost, and what to do next.

use std::time::{Duration, SystemTime};

use lair_protocol::Usage;
use lair_team::{RunState, Status, Summary, TaskState, TaskStatus, Team, word};
use lair_terminal::{self as terminal, Palette, Tone, describe, one_line};

use crate::{outcome::Failure, output};

/// How much of a failure's evidence is shown: its first line, and this many of its last.
const EVIDENCE_LINES: usize = 12;

pub fn list(runs: &[Summary], json: bool) -> Result<(), Failure> {
    let row = |run: &Summary| {
        let started = SystemTime::UNIX_EPOCH + Duration::from_millis(run.created_at.unsigned_abs());
        let landed = format!("{}/{}", run.tally.landed, run.tally.total);
        [
            run.name.clone(),
            word(&run.state),
            landed,
            cost(&run.tally.usage),
            terminal::local_time(started),
            run.repository.clone(),
        ]
    };
    let none = "There are no runs. `lair team run SPEC.md --name NAME` starts one.";
    output::list(runs, json, ["NAME", "STATE", "LANDED", "COST", "STARTED", "REPOSITORY"], row, none)
}

pub async fn status(team: &Team, status: &Status) -> Result<(), Failure> {
    let Status { summary, checks, .. } = status;
    let palette = Palette::for_stdout();
    terminal::write_out(&format!("{}\n\n", palette.paint(Tone::Strong, &status.headline())))?;
    if !status.tasks.is_empty() {
        terminal::print_table(
            ["TASK", "STATE", "ATTEMPTS", "PROOF", "REVIEW", "COMMIT", "COST", "TITLE"],
            status.tasks.iter().map(row),
        )?;
        terminal::write_out("\n")?;
    }
    let mut lines: Vec<_> =
        status.tasks.iter().filter(|task| task.state == TaskState::Failed).flat_map(failure).collect();
    let asking = status.tasks.iter().filter(|task| task.state == TaskState::Asking);
    lines.extend(asking.flat_map(|task| question(&summary.name, task)));
    let concerns = status.concerns(&team.outlook(summary.id).await?);
    lines.extend(concerns.into_iter().map(|concern| (Tone::Warning, concern)));
    lines.extend(status.merged.iter().map(|merged| (Tone::Normal, format!("Merged into {}.", merged.into))));
    let notes = status.notes.iter().filter_map(|note| note.lines().next());
    lines.extend(notes.map(|note| (Tone::Faint, format!("Note: {}", note.trim_end_matches(':')))));
    let checked = status
        .verify
        .iter()
        .map(|command| format!("Checks: {} passed, {} failed (`{command}`)", checks.passed, checks.failed));
    let budget = status.budget.map(|budget| format!(" of {}", describe::dollars(budget))).unwrap_or_default();
    let used = format!("Used: {}{budget}", describe::usage(&summary.tally.usage));
    lines.extend(checked.chain([used]).chain(summary.reason.clone()).map(|line| (Tone::Normal, line)));
    lines.extend(next_step(summary).map(|line| (Tone::Accent, line)));
    output::lines(lines)
}

fn row(task: &TaskStatus) -> [String; 8] {
    let commit = match task.commit.as_ref().or(task.earlier_commits.last()) {
        Some(commit) => commit.chars().take(8).collect(),
        None if task.state == TaskState::Landed => "no change".to_owned(),
        None => "-".to_owned(),
    };
    let title = one_line(&task.task.title, 60);
    let [proof, review] = task.verdicts();
    [
        task.id.clone(),
        word(&task.state),
        task.attempts.to_string(),
        proof,
        review,
        commit,
        cost(&task.usage),
        title,
    ]
}

fn question(run: &str, task: &TaskStatus) -> [(Tone, String); 2] {
    let text = task.questions.last().map(|question| question.text.as_str()).unwrap_or_default();
    [
        (Tone::Warning, format!("{} asks: {text}", task.id)),
        (Tone::Accent, format!("  To answer: lair team answer {run} {} \"…\"\n", task.id)),
    ]
}

fn failure(task: &TaskStatus) -> Vec<(Tone, String)> {
    let mut evidence = task.evidence.as_deref().unwrap_or_default().lines();
    let mut lines = vec![(Tone::Bad, format!("{} failed: {}", task.id, evidence.next().unwrap_or_default()))];
    let rest: Vec<_> = evidence.collect();
    let last = &rest[rest.len().saturating_sub(EVIDENCE_LINES)..];
    lines.extend(last.iter().map(|line| (Tone::Faint, format!("  {line}"))));
    lines.extend(task.branch.iter().map(|branch| (Tone::Normal, format!("  Its work is on {branch}"))));
    let transcript = task
        .sessions
        .last()
        .map(|session| format!("  Transcript: lair sessions show {}", session.id.short()));
    lines.extend(transcript.map(|line| (Tone::Normal, line)));
    lines.push((Tone::Normal, String::new()));
    lines
}

fn next_step(Summary { name, state, tally, .. }: &Summary) -> Option<String> {
    Some(match state {
        RunState::Done => {
            format!(
                "Next: `lair team report {name}` tells of each task, and `lair team merge {name}` takes the work."
            )
        }
        RunState::TestsFailing => format!(
            "Next: mend those tests with a further task, or excuse them with `lair team resume {name} --known-failure TEST`."
        ),
        RunState::Failed if tally.landed == 0 => format!("Next: `lair team retry {name}`."),
        RunState::Failed => {
            format!("Next: `lair team retry {name}`, or `lair team merge {name}` for what has landed.")
        }
        RunState::Review => {
            format!("Next: `lair team plan {name}` prints the plan, and `lair team resume {name}` builds it.")
        }
        RunState::OverBudget => format!("Next: `lair team resume {name} --max-cost USD`."),
        RunState::Draft | RunState::Paused | RunState::SpecChanged | RunState::Interrupted => {
            format!("Next: `lair team resume {name}`.")
        }
        _ => return None,
    })
}

fn cost(usage: &Usage) -> String {
    usage.cost_usd.map_or_else(|| "-".to_owned(), describe::dollars)
}
