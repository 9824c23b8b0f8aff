//! `lair acp`.

use std::{process::ExitCode, sync::Arc};

use lair_runtime::{Attendance, Host};

use crate::{acp, flags::AgentFlags, outcome::Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    agent: AgentFlags,
}

pub async fn run(args: Args, host: Arc<Host>) -> Outcome {
    acp::serve(crate::runtime::open(host)?, args.agent.options(Attendance::Chat)).await?;
    Ok(ExitCode::SUCCESS)
}
