//! `lair relay`: `run` and `resume` with a web chat as the model.

use std::{path::Path, sync::Arc};

use lair_protocol::{Ending, Event, Record, transcript::events_in_force};
use lair_relay::{RELAY, is_relay};
use lair_runtime::Host;

use super::{resume, run};
use crate::{
    flags::TurnFlags,
    outcome::{Failure, Outcome},
    output,
};

/// How many logs are read in search of an unfinished session.
const RECENT_SESSIONS: usize = 20;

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
    /// Go on with the newest unfinished relay session, or give a session more to do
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
            if args.turn.agent.place.config.is_none() {
                output::warn_all(lair_config::unread_appsettings(&host, Path::new(".")));
            }
            run::run(args, host).await
        }
        Command::Resume { fresh, shown, mut args } => {
            use_relay(&mut args.turn, shown, fresh)?;
            if args.id.is_none() && args.message.is_none() {
                args.id = newest_unfinished(&args.turn, &host)?;
            }
            resume::run(args, host).await
        }
    }
}

fn newest_unfinished(turn: &TurnFlags, host: &Arc<Host>) -> Result<Option<String>, Failure> {
    let runtime = crate::runtime::open(host.clone())?;
    let sessions = runtime.sessions(Some(&turn.agent.place.workspace(host)?))?;
    let mut recent = sessions.iter().take(RECENT_SESSIONS).map(|session| session.id);
    Ok(recent.find(|id| runtime.log(*id).is_ok_and(|log| is_unfinished(&log))).map(|id| id.to_string()))
}

/// Whether a message has gone to the chat since the last turn that was done.
fn is_unfinished(log: &[Record]) -> bool {
    events_in_force(log)
        .rev()
        .take_while(|event| !matches!(event, Event::TurnFinished { reason: Ending::Done, .. }))
        .any(|event| matches!(event, Event::RelayMessage(_)))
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
