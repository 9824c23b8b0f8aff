//! `lair worker`

use std::sync::Arc;

use lair_runtime::Host;

use crate::{flags::AgentFlags, outcome::Outcome};

#[derive(clap::Args)]
#[command(mut_arg("workspace", |arg| arg.help("The folder with the ignored files that runs list with --copy")))]
#[command(mut_args(|arg| match arg.get_id().as_str() {
    // Each task brings its own value for these flags, so they are hidden.
    "agent" | "verify" | "inbox" | "outbox" => arg.hide(true),
    _ => arg,
}))]
pub struct Args {
    /// The Temporal server, as HOST:PORT
    #[arg(long, value_name = "ADDRESS")]
    temporal: String,
    /// How many tasks run at once. One check may run beside them
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=64))]
    tasks: u8,
    /// Work only for runs on this git remote (repeatable) [default: any]
    #[arg(long, value_name = "GIT_URL")]
    remote: Vec<String>,
    #[command(flatten)]
    agent: AgentFlags,
}

#[cfg(not(feature = "cluster"))]
pub async fn run(_: Args, _: Arc<Host>) -> Outcome {
    Err(crate::cluster::not_built())
}

/// A signal makes the worker return the work that it has done so far. A second one exits at once.
#[cfg(feature = "cluster")]
pub async fn run(args: Args, host: Arc<Host>) -> Outcome {
    use lair_terminal::{self as terminal, Signals, exit::INTERRUPTED};

    use crate::outcome::Failure;

    let files = args.agent.place.workspace.clone();
    if let Some(folder) = files.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(Failure::usage(format!("{} is not a folder", folder.display())));
    }
    let worker = lair_cluster::Worker {
        runtime: Arc::new(crate::runtime::open(host)?),
        address: args.temporal,
        options: args.agent.options(lair_runtime::Attendance::Unattended),
        tasks: args.tasks.into(),
        remotes: args.remote,
        files,
        log: Arc::new(terminal::note),
    };
    let (mut signals, stop) = (Signals::new()?, tokio_util::sync::CancellationToken::new());
    let second_signal = async {
        signals.next().await;
        terminal::note("Stopping. Work that is under way goes on with another worker.");
        stop.cancel();
        signals.next().await;
    };
    tokio::select! {
        ended = worker.run(&stop) => ended.map(|()| std::process::ExitCode::SUCCESS).map_err(Failure::from),
        () = second_signal => Ok(INTERRUPTED.into()),
    }
}
