//! `lair acp`.

use std::{process::ExitCode, sync::Arc};

use lair_runtime::{Attendance, Host};

use crate::{flags::AgentFlags, outcome::Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    agent: AgentFlags,
}

pub async fn run(args: Args, host: Arc<Host>) -> Outcome {
    lair_acp::serve(crate::runtime::open(host)?, args.agent.options(Attendance::Chat)).await?;
    Ok(ExitCode::SUCCESS)
}
