//! `lair eval`

use std::{collections::BTreeMap, path::PathBuf, process::ExitCode, sync::Arc, time::Duration};

use clap::builder::RangedU64ValueParser;
use lair_catalog::Catalog;
use lair_eval::{
    Commit, Difference, MAX_JOBS, Made, Make, Run, Trial, Variant,
    report::{Score, Summary},
};
use lair_runtime::{Attendance, Host};
use lair_team::BestOf;
use lair_terminal::{
    self as terminal, describe,
    exit::{FAILED, INTERRUPTED, LIMIT_REACHED},
};
use tokio_util::sync::CancellationToken;

use crate::{
    flags::AgentFlags,
    interrupt::until_second_signal,
    outcome::{Failure, Outcome},
    output,
};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Turn each commit that its own tests prove into a task
    Make(MakeArgs),
    /// Try each task, and report how often it is solved and at what cost
    Run(RunArgs),
    /// Turn SWE-bench's instances into tasks
    Import {
        /// One JSON object a line
        file: PathBuf,
        /// The folder for the tasks
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct MakeArgs {
    /// The folder for the tasks
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Look at this many commits [default: 100, or all with --since]
    #[arg(long, value_name = "N")]
    last: Option<u32>,
    /// Look at the commits from this date on, or after this commit
    #[arg(long, value_name = "DATE|COMMIT")]
    since: Option<String>,
    /// Run this with the network in each checkout, to install what the tests need [default: team.setup]
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,
    /// How long one run of the setup or verify command may take [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: Option<u64>,
    /// Have a model restate each task, with the interfaces that its tests need
    #[arg(long)]
    describe: bool,
    /// How many commits to try at once
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = jobs())]
    jobs: usize,
    #[command(flatten)]
    agent: AgentFlags,
}

#[derive(clap::Args)]
pub struct RunArgs {
    /// The folder of the tasks
    #[arg(value_name = "DIR")]
    tasks: PathBuf,
    /// Another model to compare with (repeatable)
    #[arg(long, value_name = "PROVIDER/MODEL")]
    contender: Vec<String>,
    /// Another variant: agent=NAME, effort=EFFORT, config=FILE, instructions=FILE or best-of=N (repeatable)
    #[arg(long, value_name = "KIND=VALUE")]
    versus: Vec<Difference>,
    /// The AGENTS.md of the trials [default: what each task's start has]
    #[arg(long, value_name = "FILE")]
    instructions: Option<PathBuf>,
    /// Make this many attempts in each trial, and keep the best
    #[arg(long, value_name = "N", default_value_t = 1)]
    best_of: u32,
    /// How often each variant tries each task
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100))]
    trials: u32,
    /// How many trials run at once
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = jobs())]
    jobs: usize,
    /// How long the agent may work in one trial
    #[arg(long, value_name = "SECONDS", default_value_t = 1800, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// Print a JSON line for each trial, and then the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agent: AgentFlags,
}

fn jobs() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_JOBS as u64)
}

pub async fn run(action: Action, host: Arc<Host>) -> Outcome {
    let stop = CancellationToken::new();
    let work = async {
        match action {
            Action::Make(args) => make(args, &host, &stop).await,
            Action::Run(args) => run_tasks(args, &host, &stop).await,
            Action::Import { file, output } => {
                let count = lair_eval::swe_bench::import(&file, &output)?;
                terminal::note(&format!("Tasks in {}: {count}", output.display()));
                Ok(ExitCode::SUCCESS)
            }
        }
    };
    until_second_signal(&stop, work).await?.unwrap_or(Ok(INTERRUPTED.into()))
}

async fn make(args: MakeArgs, host: &Host, stop: &CancellationToken) -> Outcome {
    let (workspace, options) =
        (args.agent.place.workspace(host)?, args.agent.options(Attendance::Unattended));
    let settings = lair_config::load(host, &workspace, &options.overrides)?.settings;
    let verify = super::prove::verify_command(settings.verify, &workspace)?;
    let make = Make {
        workspace,
        output: args.output,
        verify,
        setup: args.setup.or(settings.team.setup),
        timeout_seconds: args.timeout,
        last: args.last.or(args.since.is_none().then_some(100)),
        since: args.since,
        describes: args.describe,
        jobs: args.jobs,
        options,
        open: crate::runtime::open,
    };
    let (mut seen, mut tasks, mut reasons) = (0, 0, BTreeMap::<String, usize>::new());
    let tell = |commit: &Commit, made, all| {
        seen += 1;
        let result = match made {
            Made::Task(name) => {
                tasks += 1;
                format!("the task {name}")
            }
            Made::Kept(name) => {
                tasks += 1;
                format!("{name} stays as it is. Delete its folder to make it again")
            }
            Made::LeftOut(reason) => {
                *reasons.entry(reason.split(": ").next().unwrap_or_default().to_owned()).or_default() += 1;
                format!("left out, since {reason}")
            }
        };
        let subject = terminal::one_line(commit.subject(), 50);
        terminal::note(&format!("[{seen}/{all}] {} {subject}: {result}", commit.short()));
    };
    make.run(host, tell, stop).await?;
    let reasons: String =
        reasons.iter().map(|(reason, count)| format!("\n{count:>5} left out, since {reason}")).collect();
    terminal::print(&format!("Of {seen} commits:\n{tasks:>5} in {}{reasons}", make.output.display()))?;
    if stop.is_cancelled() {
        terminal::note("Interrupted. The same command goes on from here.");
        return Ok(INTERRUPTED.into());
    }
    if tasks == 0 {
        let advice = ". A checkout has only what git tracks, so the tests may need --setup";
        let advice = if reasons.contains("verify command fails") { advice } else { "" };
        return Err(Failure::failed(format!("no commit gives a task{advice}")));
    }
    Ok(ExitCode::SUCCESS)
}

async fn run_tasks(args: RunArgs, host: &Arc<Host>, stop: &CancellationToken) -> Outcome {
    let run = Run {
        variants: variants(&args, host)?,
        tasks: args.tasks,
        trials: args.trials,
        jobs: args.jobs,
        time_limit: Duration::from_secs(args.timeout),
        open: crate::runtime::open,
    };
    let mut seen = 0;
    let tell = |trial: &Trial, all| {
        seen += 1;
        if args.json {
            // A reader that has left is noticed when the summary is printed.
            let _ = output::typed_json("trial", trial);
        } else if !stop.is_cancelled() {
            terminal::note(&format!("[{seen}/{all}] {}", progress(trial)));
        }
    };
    let (report, folder) = run.run(host, tell, stop).await?;
    let summary = &report.summary;
    if args.json {
        terminal::print_json(summary)?
    } else {
        print(summary)?
    }
    terminal::note(&format!("The report is {}", folder.join("report.html").display()));
    let has_result = summary.broken.is_empty() || report.trials.iter().any(|trial| trial.session.is_some());
    Ok(match () {
        () if stop.is_cancelled() => INTERRUPTED.into(),
        () if report.is_complete() && has_result => ExitCode::SUCCESS,
        () if summary.is_over_budget => LIMIT_REACHED.into(),
        () => FAILED.into(),
    })
}

fn variants(args: &RunArgs, host: &Arc<Host>) -> Result<Vec<Variant>, Failure> {
    let (workspace, mut options) =
        (args.agent.place.workspace(host)?, args.agent.options(Attendance::Unattended));
    let settings = lair_config::load(host, &workspace, &options.overrides)?.settings;
    let model = crate::runtime::open(host.clone())?.models().default_model(&settings);
    // A base URL belongs to the model of the flags. Otherwise a variant's settings or agent may choose their own.
    if options.overrides.base_url.is_some() {
        options.overrides.model.clone_from(&model);
    }
    options.overrides.max_cost = settings.max_cost;
    let mut first = Variant { label: String::new(), options, best_of: args.best_of, instructions: None };
    if let Some(file) = &args.instructions {
        first = first.with(Difference::Instructions(file.clone()))?;
    }
    let mut variants = vec![Variant { label: model.unwrap_or_default(), ..first }];
    for difference in args.contender.iter().cloned().map(Difference::Model).chain(args.versus.iter().cloned())
    {
        let variant = variants[0].with(difference)?;
        if variants.iter().any(|other| other.label == variant.label) {
            return Err(Failure::Usage(format!(
                "{} is there twice. --trials repeats a variant",
                variant.label
            )));
        }
        variants.push(variant);
    }
    let catalog = Catalog::load(host, &workspace);
    for variant in &variants {
        catalog.agent(&lair_config::load(host, &workspace, &variant.options.overrides)?.settings.agent)?;
        if !(1..=BestOf::MAX_COUNT).contains(&variant.best_of) {
            return Err(Failure::Usage(format!("best of N takes 1 to {} attempts", BestOf::MAX_COUNT)));
        }
    }
    Ok(variants)
}

fn progress(trial: &Trial) -> String {
    let session = trial.session.map(|id| format!(" (session {})", id.short())).unwrap_or_default();
    let cause = if trial.cause.is_empty() {
        String::new()
    } else {
        format!(": {}", terminal::one_line(&trial.cause, 300))
    };
    format!("{}, {}{session}: {}{cause}", trial.task, trial.variant, trial.outcome.word())
}

fn print(summary: &Summary) -> Result<(), Failure> {
    let headings = Score::HEADINGS.map(str::to_uppercase);
    terminal::print_table(
        headings.each_ref().map(String::as_str),
        summary.variants.iter().map(Score::cells),
    )?;
    summary.remarks().iter().try_for_each(|remark| terminal::print(&terminal::plain(remark)))?;
    terminal::print(&format!("In all: {}.", describe::usage(&summary.usage)))
}
