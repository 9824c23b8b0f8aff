//! `lair`, with no subcommand

use std::{
    io::{self, IsTerminal},
    path::Path,
    sync::Arc,
};

use lair_runtime::{Attendance, Host, Runtime};
use lair_team::DRAGON;
use lair_terminal as terminal;
use lair_tui::chat::{self, Launch, Opening};

use crate::{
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
    worktree: super::worktree::Flag,
    #[command(flatten)]
    agent: AgentFlags,
}

pub async fn run(args: Args, host: Arc<Host>) -> Outcome {
    converse(args, host, None).await
}

/// `lair team chat`
pub async fn with_dragon(args: Args, host: Arc<Host>) -> Outcome {
    if args.agent.overrides().agent.is_some() {
        return Err(Failure::usage(
            "this chat is with Dragon, so it takes no --agent. The setting `agent` chooses the Kobolds' usual one",
        ));
    }
    converse(args, host, Some(DRAGON)).await
}

async fn converse(
    Args { resume, newest, worktree, agent }: Args,
    host: Arc<Host>,
    partner: Option<&str>,
) -> Outcome {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() || host.var("TERM") == Some("dumb") {
        return Err(Failure::usage(
            "the chat needs a terminal. In a script, use `lair run TASK`; `lair --help` lists the commands",
        ));
    }
    let workspace = worktree.workspace(&agent, &host).await?;
    let (runtime, teams) = crate::runtime::open_with_teams(host.clone())?;
    let opening = match resume {
        Some(None) => Opening::Pick,
        None if !newest => Opening::New,
        None if partner.is_some() => newest_with(partner, &runtime, &workspace)?,
        id => {
            Opening::Resume(super::resume::find(&runtime, id.flatten().as_deref(), &agent.place, &workspace)?)
        }
    };
    let mut options = agent.options(Attendance::Chat);
    options.overrides.agent = options.overrides.agent.or(partner.map(str::to_owned));
    let outcome = chat::run(Launch { host, runtime, workspace, options }, opening).await;
    for run in teams.close().await {
        terminal::note(&format!(
            "The run {0} has stopped. Dragon can go on with it, and so can `lair team resume {0}` in {1}.",
            run.name, run.repository
        ));
    }
    outcome
}

fn newest_with(agent: Option<&str>, runtime: &Runtime, workspace: &Path) -> Result<Opening, Failure> {
    let agent_of = |id| runtime.store().last_context(id).ok().flatten().map(|(agent, _)| agent);
    let mut ids = runtime.sessions(Some(workspace))?.into_iter().map(|session| session.id);
    Ok(ids.find(|id| agent_of(*id).as_deref() == agent).map_or(Opening::New, Opening::Resume))
}
