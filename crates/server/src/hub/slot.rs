//! What the server holds of one session, for as long as anyone uses it.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use lair_config::provider_of;
use lair_protocol::SessionId;
use lair_runtime::{Attendance, Session, SessionInfo, SessionOptions};
use parking_lot::Mutex;
use secrecy::SecretString;
use serde::Serialize;
use tokio::sync::{MutexGuard, watch};
use utoipa::ToSchema;

use super::keeper;
use crate::{
    app::{App, blocking},
    error::{ApiError, Result},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Activity {
    Idle,
    Running,
    /// For an answer, an approval or a web chat's reply.
    Waiting,
}

pub(super) struct Slot {
    pub id: SessionId,
    pub owner: String,
    pub workspace: PathBuf,
    /// Held while the session is loaded, unloaded or given work.
    pub gate: tokio::sync::Mutex<()>,
    pub session: watch::Sender<Option<Session>>,
    pub is_stale: AtomicBool,
    /// Keeps a cancel for work that is admitted and has not begun, as while MCP servers start.
    pub is_cancelled: AtomicBool,
    /// A model, and a client's own key for its provider.
    pub key: Mutex<Option<(String, SecretString)>>,
    /// The pieces of work that are admitted and have not ended.
    work: watch::Sender<usize>,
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
            is_cancelled: AtomicBool::new(false),
            key: Mutex::default(),
            work: Default::default(),
        }
    }

    pub fn activity(&self) -> Activity {
        self.activity_with(*self.work.borrow())
    }

    /// The session is asked, as a copy of its state would lag behind what clients have heard.
    fn activity_with(&self, pieces: usize) -> Activity {
        match pieces {
            0 => Activity::Idle,
            _ if self.session.borrow().as_ref().is_some_and(Session::is_waiting) => Activity::Waiting,
            _ => Activity::Running,
        }
    }

    pub async fn until(&self, is_reached: impl Fn(Activity) -> bool) {
        let _ = self.work.subscribe().wait_for(|pieces| is_reached(self.activity_with(*pieces))).await;
    }

    /// Has each [`until`](Self::until) look again.
    pub fn wake(&self) {
        self.work.send_modify(|_| {});
    }

    pub fn begin_work(&self) {
        self.work.send_modify(|pieces| *pieces += 1);
    }

    pub fn end_work(&self) {
        self.work.send_modify(|pieces| *pieces -= 1);
    }

    pub fn loaded(&self) -> Option<Session> {
        self.session.borrow().clone()
    }

    pub fn unload(&self, _: &Gate<'_>) {
        self.session.send_replace(None);
    }

    pub async fn load(self: &Arc<Self>, app: &Arc<App>, gate: &Gate<'_>) -> Result<Session> {
        match self.loaded() {
            Some(session) if !self.is_stale.load(Ordering::Relaxed) || session.status().is_busy => {
                return Ok(session);
            }
            _ => self.unload(gate),
        }
        self.is_stale.store(false, Ordering::Relaxed);
        let session = once_free(|| async {
            let _thread = app.hub.loading.acquire().await;
            let (app, slot) = (app.clone(), self.clone());
            blocking(move || slot.resume(&app)).await
        });
        let session = session.await?;
        tokio::spawn(keeper::keep(app.clone(), self.clone(), session.events(session.last_seq())));
        self.session.send_replace(Some(session.clone()));
        Ok(session)
    }

    fn resume(&self, app: &App) -> Result<Session> {
        app.check_workspace(&self.owner, &self.workspace)?;
        let mut options = SessionOptions::default();
        options.attendance = Attendance::Attended;
        options.overrides = app.flags.clone();
        let last_agent = app.runtime.store().last_context(self.id)?.map(|(agent, _)| agent);
        options.overrides.agent =
            app.hub.choices.get(self.id)?.agent.or(last_agent).or(app.flags.agent.clone());
        options.extras = app.extras(&self.owner);
        if let Some((model, key)) = self.key.lock().clone() {
            // The key is for the provider of the flags' model, and so is the base URL.
            let usual = options.overrides.model.replace(model.clone());
            options
                .overrides
                .base_url
                .take_if(|_| usual.is_none_or(|usual| provider_of(&usual) != provider_of(&model)));
            options.extras.api_key = Some(key);
        }
        app.mcp.add_to(&mut options.extras, &self.owner, &self.workspace);
        let session = app.runtime.resume(self.id, options)?;
        // A command of another session may have put a link there meanwhile.
        app.check_workspace(&self.owner, session.workspace())?;
        Ok(session)
    }
}

/// A session that was just unloaded keeps its lock for a moment.
pub(super) async fn once_free<T, F: Future<Output = Result<T>>>(attempt: impl Fn() -> F) -> Result<T> {
    for _ in 0..20 {
        match attempt().await {
            Err(ApiError { code: "IN_USE", .. }) => tokio::time::sleep(Duration::from_millis(25)).await,
            outcome => return outcome,
        }
    }
    attempt().await
}
