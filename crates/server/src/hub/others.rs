//! Telling clients what other processes do to the sessions, such as a chat in a terminal.

use std::{collections::HashMap, sync::Arc, time::Duration};

use lair_protocol::SessionId;
use lair_runtime::SessionInfo;

use crate::{
    app::{App, blocking},
    error::Result,
};

/// SQLite cannot wake one process for another's write, so the database is looked at this often.
pub(super) const POLL: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Known {
    foreign_writes: Option<i64>,
    sessions: HashMap<SessionId, SessionInfo>,
    /// The sessions that another process works on. They are checked separately, because a killed process stops without
    /// a write.
    working: Vec<SessionId>,
}

/// Runs until it is dropped.
pub(crate) async fn follow_other_processes(app: &Arc<App>) {
    let mut known = Known::default();
    loop {
        if known.foreign_writes.is_none() || app.hub.changes.lock().receiver_count() > 0 {
            let app = app.clone();
            // After an error, the next round begins afresh.
            known = blocking(move || known.update(&app)).await.unwrap_or_default();
        }
        tokio::time::sleep(POLL).await;
    }
}

impl Known {
    fn update(mut self, app: &App) -> Result<Self> {
        let store = app.runtime.store();
        self.working.extract_if(.., |id| !store.is_working(*id)).for_each(|id| app.announce(id));
        let before = self.foreign_writes.replace(store.foreign_writes()?);
        if before == self.foreign_writes {
            return Ok(self);
        }
        let listed = store.list(None)?.into_iter().map(|info| (info.id, info)).collect();
        let mut old = std::mem::replace(&mut self.sessions, listed);
        for (&id, info) in &self.sessions {
            if old.remove(&id).as_ref() == Some(info) || app.hub.loaded(id).is_some() {
                continue;
            }
            if !self.working.contains(&id) && store.is_working(id) {
                self.working.push(id);
            }
            if before.is_some() {
                app.announce(id);
            }
        }
        old.values().for_each(|gone| app.announce_deletion(gone.id, &gone.owner));
        Ok(self)
    }
}
