//! What a new session may have to ask first: which model, and how to check the project's work.

mod model;
mod verify;

use lair_config::SandboxMode;
use lair_runtime::{Error, models::Models};

pub use self::model::model_item;
use super::{Launch, console::Console};

/// Says whether the chat can go on.
pub async fn run(launch: &Launch, console: &mut Console) -> Result<bool, Error> {
    let settings = lair_config::load(&launch.host, &launch.workspace, &launch.options.overrides)?.settings;
    let has_model = Models::new(launch.host.clone()).default_model(&settings).is_some();
    if !has_model && !model::choose(&launch.host, &settings, console).await? {
        return Ok(false);
    }
    if settings.verify.is_none() && settings.sandbox.mode != SandboxMode::ReadOnly {
        verify::offer(&launch.host, &launch.workspace, console).await;
    }
    Ok(console.closed.is_none())
}
