//! `lair resume`

use std::{path::Path, sync::Arc};

use lair_protocol::{Request, SessionId};
use lair_runtime::{Host, Runtime};
use lair_store::OPERATOR;
use lair_terminal as terminal;

use crate::{
    flags::{TurnFlags, WorkspaceFlags},
    outcome::{Failure, Outcome},
};

#[derive(clap::Args)]
pub struct Args {
    /// The session's id, or the start of it [default: this workspace's newest]
    pub id: Option<String>,
    /// What to do next, or - to read it from standard input [default: finish the interrupted turn]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    #[command(flatten)]
    pub turn: TurnFlags,
}

pub async fn run(Args { id, message, turn }: Args, host: Arc<Host>) -> Outcome {
    let headless = turn.headless(message.as_deref() == Some("-"));
    let request = match message {
        Some(text) => Request::Prompt(turn.message(text)?),
        None if turn.image.is_empty() => Request::Continue,
        None => return Err(Failure::usage("--image needs a --message to go with")),
    };
    let place = &turn.agent.place;
    let workspace = place.workspace(&host)?;
    let runtime = crate::runtime::open(host)?;
    let id = find(&runtime, id.as_deref(), place, &workspace)?;
    let session = runtime.resume(id, turn.agent.options(headless.attendance()))?;
    headless.drive(session, request).await
}

/// The session that `id` names, or the workspace's newest. `-C` must agree, unless the session's folder is gone:
/// then it says where that was moved to.
pub fn find(
    runtime: &Runtime,
    id: Option<&str>,
    place: &WorkspaceFlags,
    workspace: &Path,
) -> Result<SessionId, Failure> {
    let found = runtime.find(id, workspace)?;
    if place.workspace.is_some()
        && found.owner == OPERATOR
        && matches!(found.workspace.try_exists(), Ok(false))
    {
        runtime.relocate(&found.workspace, workspace)?;
        terminal::note(&format!(
            "{} is gone. Its sessions now work in {}.",
            found.workspace.display(),
            workspace.display()
        ));
    } else if place.workspace.is_some() && workspace.canonicalize().ok().as_ref() != Some(&found.workspace) {
        return Err(Failure::usage(format!(
            "session {} works in {}, not in {}. Leave out -C",
            found.id.short(),
            found.workspace.display(),
            workspace.display()
        )));
    }
    Ok(found.id)
}
