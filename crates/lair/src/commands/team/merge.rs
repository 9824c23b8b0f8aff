//! `lair team merge`

use std::process::ExitCode;

use lair_protocol::text::counted;
use lair_runtime::Attendance;
use lair_team::{Control, MergeOptions, MergeOutcome, Merged, RunId, TaskState, Team};
use lair_terminal as terminal;

use super::{
    RunToResume, answer,
    run::{self, VenueFlags},
};
use crate::{
    interrupt::stop_on_signal,
    outcome::{Failure, Outcome},
    output,
};

pub async fn run(team: &Team, id: RunId, args: &RunToResume, yes: bool) -> Outcome {
    let status = team.status(id)?;
    let (branch, tally) = (&status.summary.branch, status.summary.tally);
    if tally.landed < tally.total && tally.landed > 0 {
        terminal::warn(&format!("only {} of {} landed", tally.landed, counted(tally.total, "task")));
    }
    output::warn_all(status.doubts());
    let mut accepted = Vec::new();
    let merged = loop {
        confirm(team, id, &mut accepted, yes).await?;
        let session = args.agent.options(Attendance::Unattended);
        let options = MergeOptions { session, accepts_changed_tests: true, stop: stop_on_signal()? };
        match team.merge(id, options).await? {
            MergeOutcome::Merged(merged) => break merged,
            MergeOutcome::NeedsKobold { task, cause } => resolve(team, id, args, &task, &cause).await?,
        }
    };
    output::warn_all(&merged.skipped);
    match &merged {
        _ if args.json => terminal::print_json(&merged)?,
        Merged { into, has_moved: true, .. } => terminal::print(&format!("Merged {branch} into {into}."))?,
        Merged { into, .. } => terminal::print(&format!("{into} has all of {branch} already."))?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Has the user agree to each flag that is not yet among the `accepted`.
async fn confirm(team: &Team, id: RunId, accepted: &mut Vec<String>, yes: bool) -> Result<(), Failure> {
    let status = team.status(id)?;
    let flags = status.flags().map(|(task, flag)| format!("the task {task} {flag}"));
    let new: Vec<_> = flags.filter(|flag| !accepted.contains(flag)).collect();
    if new.is_empty() || team.outlook(id).await?.is_merged {
        return Ok(());
    }
    output::warn_all(&new);
    accepted.extend(new);
    let is_yes = |answer: String| ["y", "yes"].contains(&answer.to_lowercase().as_str());
    if yes || answer::is_user_there() && answer::read_line("Merge anyway? [y/N] ").await?.is_some_and(is_yes)
    {
        return Ok(());
    }
    Err(Failure::failed(format!(
        "nothing was merged. `lair team diff {} TASK` shows a task's changes, and --yes agrees to them",
        status.summary.name
    )))
}

async fn resolve(team: &Team, id: RunId, args: &RunToResume, task: &str, cause: &str) -> Result<(), Failure> {
    terminal::warn(&format!("{cause}\nA Kobold takes that on, as the task {task}."));
    let launch = run::launch(&args.agent, VenueFlags::default())?;
    if let Some(running) = team.control_and_start(id, Control::Resume, launch).await? {
        run::watch(running, false).await?;
    }
    let status = team.status(id)?;
    if status.tasks.iter().any(|it| it.id == task && it.state == TaskState::Landed) {
        return Ok(());
    }
    let summary = status.summary;
    Err(Failure::failed(format!(
        "nothing was merged, since {task} has not landed. `lair team status {}` says why. To merge by hand, `git merge {}`",
        summary.name, summary.branch
    )))
}
