//! `lair run`

use std::sync::Arc;

use lair_protocol::Request;
use lair_runtime::Host;
use lair_tui::headless::Headless;

use crate::{flags::TurnFlags, outcome::Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// What to do, or - to read it from standard input
    task: String,
    #[command(flatten)]
    pub turn: TurnFlags,
}

pub async fn run(Args { task, turn }: Args, host: Arc<Host>) -> Outcome {
    let headless = Headless::new(turn.json, task == "-");
    let message = turn.message(task)?;
    let workspace = turn.agent.place.workspace(&host)?;
    let session = crate::runtime::open(host)?.start(&workspace, turn.agent.options(headless.attendance()))?;
    headless.drive(session, Request::Prompt(message)).await
}
