//! What the server holds of one session, for as long as anyone uses it.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
    time::Duration,
};

use lair_config::provider_of;
use lair_protocol::{Activity, Request, SessionId};
use lair_runtime::{Attendance, Session, SessionInfo};
use parking_lot::Mutex;
use secrecy::SecretString;
use tokio::sync::{MutexGuard, watch};

use super::monitor;
use crate::{
    app::{App, blocking},
    error::Result,
};

/// How long a turn gets to end, or a session to close, before the server goes on without that.
const STOP_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Slot {
    pub id: SessionId,
    pub owner: String,
    pub workspace: PathBuf,
    /// Held while the session is loaded, unloaded or given work.
    pub gate: tokio::sync::Mutex<()>,
    pub session: watch::Sender<Option<Session>>,
    pub is_stale: AtomicBool,
    /// The messages that have counted against the owner's day, and whose turn has not ended.
    pub counted: AtomicU32,
    /// A model, and a client's own key for its provider.
    pub key: Mutex<Option<(String, SecretString)>>,
}

/// Proof that the slot's gate is held.
pub(super) type Gate<'a> = MutexGuard<'a, ()>;

impl Slot {
    pub fn new(info: &SessionInfo) -> Self {
        Self {
            id: info.id,
            owner: info.owner.clone(),
            workspace: info.workspace.clone(),
            gate: Default::default(),
            session: Default::default(),
            is_stale: AtomicBool::new(false),
            counted: AtomicU32::new(0),
            key: Mutex::default(),
        }
    }

    pub fn loaded(&self) -> Option<Session> {
        self.session.borrow().clone()
    }

    /// What this server is doing for the session. One that only waits in its log costs nothing, and counts as idle.
    pub fn work(&self) -> Activity {
        let session = self.session.borrow();
        session.as_ref().filter(|session| session.is_working()).map_or(Activity::Idle, Session::activity)
    }

    /// Interrupts the work under way, and waits for it to end.
    pub async fn stop(&self, _: &Gate<'_>) {
        if let Some(session) = self.loaded().filter(Session::is_working) {
            drop(session.send(Request::Interrupt));
            let _ = tokio::time::timeout(STOP_TIMEOUT, session.until_free()).await;
        }
    }

    /// Returns when the session's lock is free.
    pub async fn unload(&self, _: &Gate<'_>) {
        let Some(mut changes) = self.session.send_replace(None).map(|session| session.changes()) else {
            return;
        };
        let closed = async { while changes.changed().await.is_ok() {} };
        let _ = tokio::time::timeout(STOP_TIMEOUT, closed).await;
    }

    pub async fn load(self: &Arc<Self>, app: &Arc<App>, gate: &Gate<'_>) -> Result<Session> {
        let is_usable = |session: &Session| !self.is_stale.load(Ordering::Relaxed) || session.is_working();
        if let Some(session) = self.loaded().filter(is_usable) {
            return Ok(session);
        }
        self.unload(gate).await;
        self.is_stale.store(false, Ordering::Relaxed);
        let session = {
            let _thread = app.hub.loading.acquire().await;
            let (app, slot) = (app.clone(), self.clone());
            blocking(move || slot.resume(&app)).await?
        };
        let (events, changes) = (session.events(session.last_seq()), session.changes());
        self.session.send_replace(Some(session.clone()));
        tokio::spawn(monitor::run(app.clone(), self.clone(), events, changes));
        Ok(session)
    }

    fn resume(&self, app: &App) -> Result<Session> {
        app.workspaces.check(&self.owner, &self.workspace)?;
        let mut options = app.session_options(&self.owner);
        options.attendance = Attendance::Served;
        if let Some((model, key)) = self.key.lock().clone() {
            // The key is for the provider of the flags' model, and so is the base URL.
            let usual = options.overrides.model.replace(model.clone());
            if usual.is_none_or(|usual| provider_of(&usual) != provider_of(&model)) {
                options.overrides.base_url = None;
            }
            options.extras.api_key = Some(key);
        }
        app.mcp.add_to(&mut options.extras, &self.owner, &self.workspace);
        let session = app.runtime.resume(self.id, options)?;
        // A command of another session may have put a link there meanwhile.
        app.workspaces.check(&self.owner, session.workspace())?;
        Ok(session)
    }
}
