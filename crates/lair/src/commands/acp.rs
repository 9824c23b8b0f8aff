//! `lair acp`.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
    sync::Arc,
};

use lair_runtime::{Attendance, Host};

use crate::{
    flags::AgentFlags,
    outcome::{Failure, Outcome},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    agent: AgentFlags,
    /// Set up a model and its key on this terminal, and exit; editors run this to sign in
    #[arg(long)]
    login: bool,
}

pub async fn run(args: Args, host: Arc<Host>) -> Outcome {
    if args.login {
        if !io::stdin().is_terminal() {
            return Err(Failure::usage(
                "--login needs a terminal. Without one, pipe a key to `lair auth login`",
            ));
        }
        return lair_tui::chat::sign_in(&host, &args.agent.place.settings(&host)?).await;
    }
    lair_acp::serve(crate::runtime::open(host)?, args.agent.options(Attendance::Chat)).await?;
    Ok(ExitCode::SUCCESS)
}
