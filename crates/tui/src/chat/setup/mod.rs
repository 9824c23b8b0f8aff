//! What a new session may have to ask first: which model, and how to check the project's work.

mod model;
mod verify;

use std::{process::ExitCode, sync::Arc};

use lair_config::{SandboxMode, Settings};
use lair_runtime::{Error, Host, models::Models};
use lair_terminal::exit::INTERRUPTED;

pub use self::model::model_item;
use super::{Launch, console::Console};

/// Only chooses a model and stores its key, for a front end that has no terminal of its own.
pub async fn sign_in(host: &Arc<Host>, settings: &Settings) -> Result<ExitCode, Error> {
    let mut console = Console::open(host)?;
    let is_chosen = model::choose(host, settings, &mut console).await?;
    Ok(if is_chosen { ExitCode::SUCCESS } else { console.closed.unwrap_or(INTERRUPTED).into() })
}

/// Says whether the chat can go on.
pub async fn run(launch: &Launch, console: &mut Console) -> Result<bool, Error> {
    let settings = launch.settings(&launch.workspace)?;
    let has_model = Models::new(launch.host.clone()).default_model(&settings).is_some();
    if !has_model && !model::choose(&launch.host, &settings, console).await? {
        return Ok(false);
    }
    if settings.verify.is_none() && settings.sandbox.mode != SandboxMode::ReadOnly {
        let project = launch.options.extras.project(&launch.host, &launch.workspace);
        verify::offer(&launch.host, &project, console).await;
    }
    Ok(console.closed.is_none())
}
