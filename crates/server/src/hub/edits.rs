//! Changing a session between its turns.

use std::time::Duration;

use super::{Activity, Handle};

const PATIENCE: Duration = Duration::from_secs(10);

impl Handle {
    /// Ends its turn, if one runs, and waits for that.
    pub async fn stop(&self) {
        self.cancel();
        let _ = tokio::time::timeout(PATIENCE, self.slot.until(|activity| activity == Activity::Idle)).await;
    }
}
