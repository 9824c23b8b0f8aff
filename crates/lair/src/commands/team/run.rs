//! `lair team run`, `resume` and `retry`: working on a run until it ends.

use std::{path::PathBuf, process::ExitCode, sync::mpsc};

use lair_runtime::{Attendance, Host};
use lair_team::{
    Cluster, Commission, Control, Launch, Plan, RunId, RunState, Running, Spec, Status, Team, Venue,
};
use lair_terminal::{
    self as terminal, Signals,
    exit::{FAILED, INTERRUPTED, LIMIT_REACHED},
};

use super::{RunToResume, answer, progress, report};
use crate::{
    cluster,
    flags::AgentFlags,
    outcome::{Failure, Outcome},
    output,
};

#[derive(clap::Args)]
#[command(mut_arg("verify", |arg| arg.help("What must pass on the merged result before a task lands")))]
#[command(mut_arg("max_cost", |arg| arg.help("The budget of the whole run")))]
pub struct Args {
    /// A text file that says what to build
    #[arg(value_name = "SPEC")]
    spec: Option<PathBuf>,
    /// Names the run, and its branch lair/NAME
    #[arg(long)]
    name: String,
    /// The tasks, as JSON, instead of having Wyvern plan them
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Stop once there is a plan, so that you can read and edit it
    #[arg(long)]
    review: bool,
    /// Make the folder a git repository if it is none, with its files as the first commit
    #[arg(long)]
    init: bool,
    /// How many tasks run at once [default: 4]
    #[arg(long, value_name = "N")]
    workers: Option<u32>,
    /// How often a task is tried before it fails [default: 3]
    #[arg(long, value_name = "N")]
    attempts: Option<u32>,
    /// The time limit of one attempt [default: 3600]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Run this with network in each worktree, before work and verification, as in `npm ci`
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,
    /// An ignored file or folder that each worktree needs (repeatable)
    #[arg(long, value_name = "PATH")]
    copy: Vec<String>,
    /// A test that may still fail at the end. Any part of its name will do (repeatable)
    #[arg(long, value_name = "TEST")]
    known_failure: Vec<String>,
    /// Print JSON lines instead of progress and the report
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agent: AgentFlags,
    #[command(flatten)]
    venue: VenueFlags,
}

/// Where the tasks run. Without any of these, a run goes on where it was.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Many machines")]
pub struct VenueFlags {
    /// Hand tasks and checks to `lair worker` processes, through the Temporal server at HOST:PORT
    #[arg(long, value_name = "ADDRESS", requires = "remote")]
    temporal: Option<String>,
    /// The git remote through which commits reach the workers and come back
    #[arg(long, value_name = "GIT_URL", requires = "temporal")]
    remote: Option<String>,
    /// Go on on this machine with a run that worked on a cluster
    #[arg(long, conflicts_with = "temporal")]
    local: bool,
}

pub async fn start(team: &Team, args: Args, host: &Host) -> Outcome {
    let launch = launch(&args.agent, args.venue)?;
    let commission = Commission {
        owner: None,
        folder: args.agent.place.workspace(host)?,
        name: args.name,
        spec: args.spec.as_deref().map(Spec::read).transpose()?,
        plan: args.plan.as_deref().map(Plan::read).transpose()?,
        options: launch.options.clone(),
        workers: args.workers,
        attempts: args.attempts,
        attempt_seconds: args.timeout,
        setup: args.setup,
        copy: args.copy,
        known_failures: args.known_failure,
        wants_review: args.review,
        init: args.init,
    };
    let id = team.open(commission).await?;
    follow(team, team.start(id, launch.clone()).await?, launch, args.json).await
}

pub async fn resume(
    team: &Team,
    id: RunId,
    run: &RunToResume,
    venue: VenueFlags,
    known_failures: Vec<String>,
) -> Outcome {
    let status = team.status(id)?;
    if !known_failures.is_empty() {
        team.control(id, Control::KnownFailures { tests: [status.known_failures, known_failures].concat() })
            .await?;
    }
    if status.summary.state == RunState::Review {
        team.control(id, Control::Approve).await?;
    }
    go_on(team, id, run, venue, Control::Resume).await
}

pub async fn retry(
    team: &Team,
    id: RunId,
    run: &RunToResume,
    venue: VenueFlags,
    tasks: Vec<String>,
) -> Outcome {
    if tasks.is_empty() && team.summary(id)?.tally.failed == 0 {
        return Err(Failure::usage(format!(
            "no task has failed. `lair team resume {}` goes on with the run",
            run.name
        )));
    }
    go_on(team, id, run, venue, Control::Retry { tasks }).await
}

pub async fn go_on(
    team: &Team,
    id: RunId,
    run: &RunToResume,
    venue: VenueFlags,
    control: Control,
) -> Outcome {
    let launch = launch(&run.agent, venue)?;
    if let Some(budget) = run.agent.overrides().max_cost {
        team.control(id, Control::Budget { budget: Some(budget) }).await?;
    }
    match team.control_and_start(id, control, launch.clone()).await? {
        Some(running) => follow(team, running, launch, run.json).await,
        None => {
            terminal::note("The process that holds the run has been told.");
            Ok(ExitCode::SUCCESS)
        }
    }
}

pub fn launch(
    flags: &AgentFlags,
    VenueFlags { temporal, remote, local }: VenueFlags,
) -> Result<Launch, Failure> {
    let (venue, connector) = match temporal.zip(remote) {
        Some((temporal, remote)) => {
            (Venue::Cluster(Cluster { temporal, remote }), Some(cluster::connector()?))
        }
        None if local => (Venue::Here, None),
        None => (Venue::AsBefore, cluster::connector().ok()),
    };
    Ok(Launch { options: flags.options(Attendance::Unattended), venue, connector, is_served: false })
}

/// Shows the run to its end, and then its report. A user who is there answers its questions on the way.
async fn follow(team: &Team, mut running: Running, launch: Launch, json: bool) -> Outcome {
    loop {
        let Some((status, is_interrupted)) = watch(running, json).await? else {
            return Ok(INTERRUPTED.into());
        };
        let may_ask =
            status.summary.state == RunState::Asking && !json && !is_interrupted && answer::is_user_there();
        if may_ask
            && answer::ask_all(team, &status).await?
            && let Some(next) =
                team.control_and_start(status.summary.id, Control::Resume, launch.clone()).await?
        {
            running = next;
            continue;
        }
        if json {
            output::typed_json("report", &status)?;
        } else {
            report::status(team, &status).await?;
        }
        return Ok(match status.summary.state {
            RunState::Done | RunState::Merged | RunState::Review => ExitCode::SUCCESS,
            _ if is_interrupted => INTERRUPTED.into(),
            RunState::OverBudget => LIMIT_REACHED.into(),
            _ => FAILED.into(),
        });
    }
}

/// Shows the run's progress, and returns how it ended and whether a signal interrupted it. After a second signal, it
/// returns `None` at once.
pub async fn watch(mut running: Running, json: bool) -> Result<Option<(Status, bool)>, Failure> {
    let mut signals = Signals::new()?;
    let (sender, updates) = mpsc::channel();
    // On a thread of its own, a full pipe holds up neither the team nor an interrupt.
    let printer = tokio::task::spawn_blocking(move || progress::show(updates, json));
    let mut is_interrupted = false;
    loop {
        tokio::select! {
            update = running.next() => match update {
                Some(update) => drop(sender.send(update)),
                None => break,
            },
            () = signals.next() => match std::mem::replace(&mut is_interrupted, true) {
                false => running.interrupt(),
                true => return Ok(None),
            },
        }
    }
    drop(sender);
    tokio::select! {
        printed = printer => printed.map_err(Failure::failed)??,
        () = signals.next() => return Ok(None),
    }
    Ok(Some((running.finish().await?, is_interrupted)))
}
