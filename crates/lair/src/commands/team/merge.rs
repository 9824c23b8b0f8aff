//! `lair team merge`

use std::io::{self, IsTerminal};

use lair_runtime::Attendance;
use lair_team::{Merged, RunId, Team};
use lair_terminal as terminal;

use super::{RunToResume, report};
use crate::outcome::Failure;

pub async fn run(team: &Team, id: RunId, args: &RunToResume, yes: bool) -> Result<(), Failure> {
    let status = team.status(id)?;
    let (branch, tally) = (&status.summary.branch, status.summary.tally);
    if tally.landed < tally.total && tally.landed > 0 {
        terminal::warn(&format!("only {} of {} landed", tally.landed, report::tasks(tally.total)));
    }
    status.flags().for_each(|(task, flag)| terminal::warn(&format!("the task {task} {flag}")));
    if status.flags().next().is_some() && !yes && !is_confirmed()? {
        return Err(Failure::failed(format!(
            "nothing was merged. `lair team diff {} TASK` shows a task's changes",
            args.name
        )));
    }
    let merged = team.merge(id, args.agent.options(Attendance::Unattended)).await?;
    match &merged {
        _ if args.json => terminal::print_json(&merged),
        Merged { into, has_moved: true, .. } => terminal::print(&format!("Merged {branch} into {into}.")),
        Merged { into, .. } => terminal::print(&format!("{into} has all of {branch} already.")),
    }
}

/// Asks the user to confirm. Without a terminal, the printed warnings are all that they get.
fn is_confirmed() -> io::Result<bool> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(true);
    }
    terminal::write_err("Merge anyway? [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
