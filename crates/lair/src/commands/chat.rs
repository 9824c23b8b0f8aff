//! `lair`, with no subcommand

use std::{
    io::{self, IsTerminal},
    sync::Arc,
};

use lair_runtime::{Attendance, Host};

use crate::{
    chat::{self, Launch, Opening},
    flags::AgentFlags,
    outcome::{Failure, Outcome},
};

#[derive(clap::Args)]
pub struct Args {
    /// Go on with this session, or pick one from a list
    #[arg(short, long, value_name = "ID")]
    resume: Option<Option<String>>,
    /// Go on with this workspace's newest session
    #[arg(short = 'c', long = "continue", conflicts_with = "resume")]
    newest: bool,
    #[command(flatten)]
    agent: AgentFlags,
}

pub async fn run(Args { resume, newest, agent }: Args, host: Arc<Host>) -> Outcome {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() || host.var("TERM") == Some("dumb") {
        return Err(Failure::usage(
            "the chat needs a terminal. In a script, use `lair run TASK`; `lair --help` lists the commands",
        ));
    }
    let workspace = agent.place.workspace(&host)?;
    let runtime = crate::runtime::open(host.clone())?;
    let opening = match resume {
        Some(None) => Opening::Pick,
        None if !newest => Opening::New,
        id => {
            Opening::Resume(super::resume::find(&runtime, id.flatten().as_deref(), &agent.place, &workspace)?)
        }
    };
    chat::run(Launch { host, runtime, workspace, options: agent.options(Attendance::Chat) }, opening).await
}
