//! Giving a session work. The work goes on whatever becomes of the client that asked for it.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use futures_util::FutureExt;
use lair_config::SkillInput;
use lair_protocol::{Ending, Request, UserMessage};
use lair_runtime::{Diff, Error, Rewind, Session};

use super::{
    Activity, Choice, Handle,
    slot::{Gate, Slot},
};
use crate::{
    app::{App, blocking},
    error::{ApiError, Result},
};

/// One piece of work in a slot, which counts against the server's limit until it is dropped.
struct Work {
    app: Arc<App>,
    slot: Arc<Slot>,
}

impl Drop for Work {
    fn drop(&mut self) {
        self.slot.end_work();
        self.app.announce(self.slot.id);
    }
}

impl Handle {
    /// Starts a turn, or steers the one that runs. It returns as soon as the message is taken.
    pub async fn send(&self, message: UserMessage) -> Result<()> {
        if message.text.trim().is_empty() && message.images.is_empty() {
            return Err(ApiError::invalid("the message is empty"));
        }
        self.start(Request::Prompt(message)).await
    }

    /// Finishes a turn that was interrupted, stopped by a limit, or cut off by a restart.
    pub async fn resume(&self) -> Result<()> {
        self.let_turn_end().await;
        self.start(Request::Continue).await
    }

    pub fn cancel(&self) {
        self.slot.is_cancelled.store(true, Ordering::SeqCst);
        drop(self.slot.loaded().map(|session| session.send(Request::Interrupt)));
    }

    pub async fn run_skill(&self, name: &str, input: SkillInput) -> Result<()> {
        let session = self.load().await?;
        // The session's own catalog is as old as the session.
        let catalog = self.app.catalog(&self.slot.owner, &self.slot.workspace)?;
        let skill = catalog.skill(name)?;
        if !skill.is_for_user {
            return Err(ApiError::invalid(format!(
                "the skill {} is not one that a user can run",
                skill.name
            )));
        }
        let task = session.skill_task(skill, &skill.input(input.values, input.text))?;
        drop(session);
        self.send(UserMessage::new(task)).await
    }

    /// Returns when the history is summarised. A model does that, so it counts as a message.
    pub async fn compact(&self) -> Result<()> {
        self.let_turn_end().await;
        let gate = self.slot.gate.lock().await;
        let work = self.admit()?;
        let (session, _) = self.ready(&gate).await?;
        self.app.accounts.admit_message(&self.caller)?;
        let compacted = self.begin(&session, Request::Compact);
        drop(gate);
        self.app.announce(self.id());
        let outcome =
            tokio::spawn(compacted.inspect(move |_| drop(work))).await.map_err(ApiError::internal)?;
        if let Err(Error::Busy | Error::Usage(_)) = outcome {
            self.app.accounts.refund_message(&self.caller)?;
        }
        Ok(outcome.map(drop)?)
    }

    pub async fn undo(&self) -> Result<Rewind> {
        self.let_turn_end().await;
        Ok(self.load().await?.undo().await?)
    }

    pub async fn redo(&self) -> Result<Rewind> {
        self.let_turn_end().await;
        Ok(self.load().await?.redo().await?)
    }

    pub async fn diff(&self) -> Result<Diff> {
        if self.slot.loaded().is_some() || self.app.accounts.confines(&self.slot.owner) {
            return Ok(self.load().await?.diff().await?);
        }
        // A terminal may be writing the session.
        self.check_own_work()?;
        let (runtime, id) = (self.app.runtime.clone(), self.id());
        blocking(move || Ok(runtime.diff(&runtime.store().get(id)?)?)).await
    }

    pub(super) async fn load(&self) -> Result<Session> {
        self.check_own_work()?;
        self.slot.load(&self.app, &self.slot.gate.lock().await).await
    }

    /// A client hears of a turn's end a moment before the session is free.
    pub(super) async fn let_turn_end(&self) {
        let is_free = self.slot.until(|activity| activity != Activity::Running);
        let _ = tokio::time::timeout(Duration::from_millis(250), is_free).await;
    }

    fn admit(&self) -> Result<Work> {
        self.check_own_work()?;
        self.slot.is_cancelled.store(false, Ordering::SeqCst);
        self.app.hub.admit(&self.slot, &self.caller, self.app.limits.max_turns)?;
        Ok(Work { app: self.app.clone(), slot: self.slot.clone() })
    }

    /// Begins admitted work, and passes on a cancel that has come meanwhile.
    fn begin(
        &self,
        session: &Session,
        request: Request,
    ) -> impl Future<Output = Result<Option<Ending>, Error>> + Send + use<> {
        let outcome = session.send(request);
        if self.slot.is_cancelled.load(Ordering::SeqCst) {
            drop(session.send(Request::Interrupt));
        }
        outcome
    }

    async fn start(&self, request: Request) -> Result<()> {
        if !self.app.hub.choices.get(self.id())?.is_empty() {
            self.let_turn_end().await;
        }
        let gate = self.slot.gate.lock().await;
        let work = self.admit()?;
        let (session, applied) = self.ready(&gate).await?;
        if session.status().unread_bytes >= self.app.limits.max_message_bytes {
            let cause =
                "too many messages wait for this turn to read them. Send this one later, or cancel the turn";
            return Err(ApiError::conflict("BUSY", cause));
        }
        // To continue buys as many steps as a message does, unless it only opens a question again.
        let is_counted = matches!(request, Request::Prompt(_))
            || session.status().is_unfinished && self.awaited()?.is_none();
        if is_counted {
            self.activate()?;
            self.app.accounts.admit_message(&self.caller)?;
        }
        let mut turn = Box::pin(self.begin(&session, request));
        // A refusal comes at once, and so does the taking of a message that steers.
        if let Some(outcome) = (&mut turn).now_or_never() {
            if is_counted && outcome.is_err() {
                self.app.accounts.refund_message(&self.caller)?;
            }
            return Ok(outcome.map(drop)?);
        }
        self.app.announce(self.id());
        tokio::spawn(async move {
            let _ = turn.await;
            let _ = work.app.hub.choices.settle(work.slot.id, &applied);
            drop(work);
        });
        Ok(())
    }

    /// The session, connected to its model, and the choice that has been applied to it.
    async fn ready(&self, gate: &Gate<'_>) -> Result<(Session, Choice)> {
        let session = self.slot.load(&self.app, gate).await?;
        if session.status().is_busy {
            return Ok((session, Choice::default()));
        }
        let choice = self.app.hub.choices.get(self.id())?;
        // The cause may be mended in the settings before the next try.
        apply(&session, &choice).await.inspect_err(|_| self.slot.is_stale.store(true, Ordering::Relaxed))?;
        Ok((session, choice))
    }
}

async fn apply(session: &Session, choice: &Choice) -> Result<()> {
    if let Some(model) = choice.model.clone() {
        session.send(Request::SetModel { model }).await?;
    }
    if let Some(agent) = choice.agent.clone().filter(|agent| *agent != session.status().agent) {
        session.send(Request::SetAgent { agent }).await?;
    }
    // Boxed, as its type nests so deeply that a caller's would pass the compiler's limit.
    Ok(session.connect().boxed().await?)
}
