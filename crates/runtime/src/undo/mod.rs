//! Where snapshots meet a session's turns. No snapshot is taken yet.

use std::sync::Arc;

use async_trait::async_trait;
use lair_agent::{Checkpoints, LogError};
use lair_config::Host;
use lair_sandbox::Sandbox;

use crate::journal::Journal;

pub(crate) struct Undo;

impl Undo {
    pub fn new(_host: &Host, _journal: &Arc<Journal>, _sandbox: &Arc<Sandbox>) -> Arc<Self> {
        Arc::new(Self)
    }
}

#[async_trait]
impl Checkpoints for Undo {
    async fn before_change(&self) -> Result<(), LogError> {
        Ok(())
    }

    async fn turn_ended(&self) -> Result<(), LogError> {
        Ok(())
    }
}
