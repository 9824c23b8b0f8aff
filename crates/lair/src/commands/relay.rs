//! `lair relay`: `run` and `resume` with a web chat as the model.

use std::sync::Arc;

use lair_runtime::{Host, RELAY, is_relay};

use super::{resume, run};
use crate::{
    flags::TurnFlags,
    outcome::{Failure, Outcome},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Start a task
    New {
        #[command(flatten)]
        shown: Shown,
        #[command(flatten)]
        args: run::Args,
    },
    /// Go on waiting for a reply, or go on with a message
    Resume {
        /// Write a message that a new chat can go on from
        #[arg(long)]
        fresh: bool,
        #[command(flatten)]
        shown: Shown,
        #[command(flatten)]
        args: resume::Args,
    },
}

#[derive(clap::Args)]
struct Shown {
    /// Show the chat this file of the workspace at once (repeatable)
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<String>,
}

pub async fn run(Args { command }: Args, host: Arc<Host>) -> Outcome {
    match command {
        Command::New { shown, mut args } => {
            use_relay(&mut args.turn, shown, false)?;
            run::run(args, host).await
        }
        Command::Resume { fresh, shown, mut args } => {
            use_relay(&mut args.turn, shown, fresh)?;
            resume::run(args, host).await
        }
    }
}

fn use_relay(turn: &mut TurnFlags, Shown { files }: Shown, fresh: bool) -> Result<(), Failure> {
    let flags = &mut turn.agent;
    (flags.relay.files, flags.relay.fresh) = (files, fresh);
    match flags.model.replace(RELAY.to_owned()) {
        Some(model) if !is_relay(&model) => Err(Failure::usage(format!(
            "in relay mode the web chat is the model. Leave out -m, or use `lair run -m {model}`"
        ))),
        _ => Ok(()),
    }
}
