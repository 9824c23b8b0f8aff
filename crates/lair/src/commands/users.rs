//! `lair users`.

use std::sync::Arc;

use lair_runtime::Host;

use crate::outcome::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_args: Args, _host: Arc<Host>) -> Outcome {
    Err(Failure::usage("this version of lair does not have `lair users`"))
}
