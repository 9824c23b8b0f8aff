//! The `lair` binary. It is the only part that reads the environment or prints.

mod chat;
mod commands;
mod flags;
mod headless;
mod outcome;
mod relay;
mod runtime;
mod terminal;
mod transcript;

use std::{process::ExitCode, sync::Arc};

use clap::Parser;
use lair_runtime::Host;

use crate::{commands::Cli, outcome::Outcome};

fn main() -> ExitCode {
    lair_runtime::run_if_helper();
    run(Cli::parse()).unwrap_or_else(|failure| failure.report())
}

fn run(cli: Cli) -> Outcome {
    let host = Arc::new(Host::new(std::env::vars_os())?);
    // One thread is enough for work that only waits, and starts faster.
    let tokio = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = tokio.block_on(async {
        outcome::survive_file_size_limit()?;
        cli.run(host).await
    });
    // A thread may still be waiting for a line from the terminal.
    tokio.shutdown_background();
    outcome
}
