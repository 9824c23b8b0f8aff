//! Changing a session between its turns.

use std::time::Duration;

use lair_protocol::Event;
use lair_store::Store;

use super::{Activity, Handle, slot::once_free};
use crate::{app::blocking, error::Result};

const PATIENCE: Duration = Duration::from_secs(10);

impl Handle {
    /// Ends its turn, if one runs, and waits for that.
    pub async fn stop(&self) {
        self.cancel();
        let _ = tokio::time::timeout(PATIENCE, self.slot.until(|activity| activity == Activity::Idle)).await;
    }

    /// Stores events that no turn made. Nothing else writes the log while `compose` runs.
    pub async fn append<T: Send + 'static>(
        &self,
        compose: impl FnOnce(&Store) -> Result<(Vec<Event>, T)> + Send + 'static,
    ) -> Result<T> {
        self.check_own_work()?;
        self.let_turn_end().await;
        let gate = self.slot.gate.lock().await;
        if self.slot.activity() != Activity::Idle {
            return Err(lair_runtime::Error::Busy.into());
        }
        self.slot.unload(&gate);
        let store = self.app.runtime.store().clone();
        let mut writer = once_free(|| async { Ok(store.claim(self.id())?) }).await?;
        let outcome = blocking(move || {
            let (events, outcome) = compose(&store)?;
            writer.append(&events)?;
            Ok(outcome)
        });
        outcome.await.inspect(|_| self.app.announce(self.id()))
    }
}
