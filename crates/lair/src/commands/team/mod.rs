//! `lair team`

mod answer;
mod merge;
mod progress;
mod report;
mod run;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use lair_runtime::Host;
use lair_team::{Control, Plan, Priority, RunId, Team};
use lair_terminal as terminal;

use crate::{
    flags::AgentFlags,
    outcome::{Failure, Outcome},
    output,
};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Work out with Dragon what to build, and have it run the team
    Chat(super::chat::Args),
    /// Build a specification or a plan on the branch lair/NAME. With the same name again, go on
    Run(run::Args),
    /// List this repository's runs, newest first
    List {
        /// Those of every repository
        #[arg(long)]
        all: bool,
        /// Print one JSON array
        #[arg(long)]
        json: bool,
        /// The repository [default: the current folder's]
        #[arg(short = 'C', value_name = "DIR")]
        folder: Option<PathBuf>,
    },
    /// Show a run's tasks, checks and cost
    Status {
        #[command(flatten)]
        run: Named,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Print a run as Markdown, fit for a pull request
    Report(Named),
    /// Print a run's plan as JSON, or replace it
    Plan {
        #[command(flatten)]
        run: Named,
        /// The new plan. Tasks that have landed stay
        file: Option<PathBuf>,
    },
    /// Show what has landed, or one task's changes
    Diff {
        #[command(flatten)]
        run: Named,
        /// The task's id
        task: Option<String>,
    },
    /// Interrupt a run's work until it is resumed
    Pause(Named),
    /// Go on with a run that is paused, interrupted or waiting for review
    Resume {
        #[command(flatten)]
        run: RunToResume,
        /// A test that may still fail at the end. Any part of its name will do (repeatable)
        #[arg(long, value_name = "TEST")]
        known_failure: Vec<String>,
        #[command(flatten)]
        venue: run::VenueFlags,
    },
    /// Give failed tasks their attempts anew, and go on
    Retry {
        #[command(flatten)]
        run: RunToResume,
        /// Their ids [default: all that failed]
        tasks: Vec<String>,
        #[command(flatten)]
        venue: run::VenueFlags,
    },
    /// Answer a task's question, and go on
    Answer(Remark),
    /// Give a task that has landed or failed to a new Kobold, with your feedback, and go on
    Reopen(Remark),
    /// Change which task starts first
    Priority {
        #[command(flatten)]
        run: Named,
        /// The task's id
        task: String,
        #[arg(value_parser = ["low", "normal", "high", "critical"])]
        priority: String,
    },
    /// Change how many tasks run at once
    Workers {
        #[command(flatten)]
        run: Named,
        /// How many
        workers: u32,
    },
    /// End a run for good. What has landed stays on its branch
    Cancel(Named),
    /// Merge a run's branch into the one that is checked out
    Merge {
        #[command(flatten)]
        run: RunToResume,
        /// Agree to the changes that tasks made to tests
        #[arg(short, long)]
        yes: bool,
    },
    /// Forget a run, with its transcripts. Its branches stay
    Delete(Named),
}

#[derive(clap::Args)]
pub struct Named {
    /// The run's name
    name: String,
    /// The repository [default: the current folder's]
    #[arg(short = 'C', value_name = "DIR")]
    folder: Option<PathBuf>,
}

/// A run that this process may have to work on.
#[derive(clap::Args)]
pub struct RunToResume {
    /// The run's name
    name: String,
    /// Print JSON lines instead of progress and the report
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agent: AgentFlags,
}

/// Something that the user says about a task.
#[derive(clap::Args)]
pub struct Remark {
    #[command(flatten)]
    run: RunToResume,
    /// The task's id
    task: String,
    /// What to tell its Kobold
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[command(flatten)]
    venue: run::VenueFlags,
}

impl Remark {
    async fn send(self, team: &Team, host: &Host, control: fn(String, String) -> Control) -> Outcome {
        let id = self.run.find(team, host).await?;
        run::go_on(team, id, &self.run, self.venue, control(self.task, self.text)).await
    }
}

impl Named {
    async fn find(&self, team: &Team) -> Result<RunId, Failure> {
        find(team, self.folder.as_deref().unwrap_or(Path::new(".")), &self.name).await
    }

    async fn order(&self, team: &Team, control: Control, done: &str) -> Result<(), Failure> {
        team.control(self.find(team).await?, control).await?;
        terminal::print(done)
    }
}

impl RunToResume {
    async fn find(&self, team: &Team, host: &Host) -> Result<RunId, Failure> {
        find(team, &self.agent.place.workspace(host)?, &self.name).await
    }
}

/// Outside any repository, the name may be that of a run anywhere.
async fn find(team: &Team, folder: &Path, name: &str) -> Result<RunId, Failure> {
    Ok(team.find(None, team.repository(folder).await?.as_deref(), name)?)
}

pub async fn run(action: Action, host: Arc<Host>) -> Outcome {
    let team = &Team::new(Arc::new(crate::runtime::open(host.clone())?))?;
    match action {
        Action::Chat(args) => return super::chat::with_dragon(args, host).await,
        Action::Run(args) => return run::start(team, args, &host).await,
        Action::Resume { run, known_failure, venue } => {
            return run::resume(team, run.find(team, &host).await?, &run, venue, known_failure).await;
        }
        Action::Answer(remark) => {
            return remark.send(team, &host, |task, text| Control::Answer { task, text }).await;
        }
        Action::Reopen(remark) => {
            return remark.send(team, &host, |task, text| Control::Reopen { task, text }).await;
        }
        Action::Retry { run, tasks, venue } => {
            return run::retry(team, run.find(team, &host).await?, &run, venue, tasks).await;
        }
        Action::Merge { run, yes } => return merge::run(team, run.find(team, &host).await?, &run, yes).await,
        Action::List { all, json, folder } => {
            let here =
                if all { None } else { team.repository(folder.as_deref().unwrap_or(Path::new("."))).await? };
            report::list(&team.list(None, here.as_deref())?, json)?;
        }
        Action::Status { run, json } => {
            let status = team.status(run.find(team).await?)?;
            if json { terminal::print_json(&status)? } else { report::status(team, &status).await? }
        }
        Action::Report(run) => {
            let id = run.find(team).await?;
            terminal::print(team.status(id)?.report(&team.outlook(id).await?).trim_end())?;
        }
        Action::Plan { run, file: None } => print_plan(team, run.find(team).await?)?,
        Action::Plan { run, file: Some(file) } => {
            run.order(team, Control::Plan { plan: Plan::read(&file)? }, "The plan is replaced.").await?;
        }
        Action::Diff { run, task } => {
            let diff = team.diff(run.find(team).await?, task.as_deref(), None).await?;
            output::lines(terminal::diff::parts(&diff).map(|(part, line)| (part.tone(), line)))?;
        }
        Action::Pause(run) => {
            run.order(team, Control::Pause, &format!("Paused. `lair team resume {}` goes on.", run.name))
                .await?;
        }
        Action::Priority { run, task, priority } => {
            let done = format!("{task} now has {priority} priority.");
            let priority: Priority = serde_json::from_value(priority.into()).map_err(Failure::usage)?;
            run.order(team, Control::Priority { task, priority }, &done).await?;
        }
        Action::Workers { run, workers } => {
            run.order(team, Control::Workers { workers }, &format!("The limit is now {workers} at once."))
                .await?;
        }
        Action::Cancel(run) => {
            run.order(team, Control::Cancel, &format!("Cancelled. What has landed is on lair/{}.", run.name))
                .await?;
        }
        Action::Delete(run) => {
            team.delete(run.find(team).await?).await?;
            terminal::print("Deleted. Its branches stay.")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn print_plan(team: &Team, id: RunId) -> Result<(), Failure> {
    let plan = Plan { tasks: team.status(id)?.tasks.into_iter().map(|status| status.task).collect() };
    terminal::print(&serde_json::to_string_pretty(&plan).map_err(Failure::failed)?)
}
