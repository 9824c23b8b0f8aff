//! The command line: one file a subcommand.

mod completions;
mod resume;
mod run;
mod sessions;

use std::sync::Arc;

use lair_runtime::Host;

use crate::outcome::Outcome;

/// Give it a task, get back a tested change.
#[derive(clap::Parser)]
#[command(name = "lair", version, max_term_width = 110, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUS: &str =
    "Exit status: 0 done, 1 failed, 2 bad usage or settings, 3 stopped by a limit, 130 interrupted.";

#[derive(clap::Subcommand)]
enum Command {
    /// Do one task, and print the answer
    Run(run::Args),
    /// Finish an interrupted turn, or go on with a message
    Resume(resume::Args),
    /// List, show, export or delete sessions
    Sessions(sessions::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Cli {
    pub async fn run(self, host: Arc<Host>) -> Outcome {
        match self.command {
            Command::Run(args) => run::run(args, host).await,
            Command::Resume(args) => resume::run(args, host).await,
            Command::Sessions(args) => sessions::run(args, host),
            Command::Completions(args) => completions::run(args),
        }
    }
}
