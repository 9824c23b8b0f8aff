//! The `lair` binary. It reads the command line and the environment, and has a module for each command.

mod cluster;
mod commands;
mod flags;
mod form;
mod interrupt;
mod logging;
mod outcome;
mod output;
mod runtime;

use std::{process::ExitCode, sync::Arc};

use clap::Parser;
use lair_runtime::Host;
use tokio::runtime::Builder;

use crate::{commands::Cli, outcome::Outcome};

fn main() -> ExitCode {
    lair_runtime::run_if_helper();
    run(Cli::parse()).unwrap_or_else(outcome::report)
}

fn run(cli: Cli) -> Outcome {
    let host = Arc::new(Host::new(std::env::vars_os())?);
    logging::start(&host, cli.log_destination())?;
    // One thread is enough for one user's work, which mostly waits, and starts faster.
    let mut threads =
        if cli.is_server() { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    let tokio = threads.enable_all().build()?;
    let outcome = tokio.block_on(async {
        outcome::survive_file_size_limit()?;
        cli.run(host).await
    });
    // A thread may still be waiting for a line from the terminal.
    tokio.shutdown_background();
    outcome
}
