//! Giving a session work. The work goes on whatever becomes of the client that asked for it.

use std::sync::atomic::Ordering;

use futures_util::{FutureExt, future::BoxFuture};
use lair_protocol::{Activity, Choice, Ending, Event, Mode, Request, UserMessage, mint_id};
use lair_runtime::{Error, Events, Session};
use lair_store::Store;

use super::{Handle, slot::Gate};
use crate::{
    app::blocking,
    error::{ApiError, Result},
};

const MAX_ID_BYTES: usize = 128;

type Outcome = BoxFuture<'static, Result<Option<Ending>, Error>>;

impl Handle {
    /// Starts a turn, or steers the one that runs. It returns once the message is stored and any new turn has begun.
    /// A message whose `id` the session has accepted before is ignored.
    pub async fn send(&self, id: Option<String>, message: UserMessage) -> Result<()> {
        if message.text.trim().is_empty() && message.images.is_empty() {
            return Err(ApiError::invalid("the message is empty"));
        }
        let id = id.unwrap_or_else(|| mint_id("message"));
        if id.is_empty() || id.len() > MAX_ID_BYTES {
            return Err(ApiError::invalid(format!("a message's id has 1 to {MAX_ID_BYTES} bytes")));
        }
        let (gate, session) = self.lock_and_load().await?;
        if session.has_message(&id)? {
            return Ok(());
        }
        if session.status().unread_bytes >= self.app.limits.max_message_bytes && session.is_working() {
            let cause =
                "too many messages wait for this turn to read them. Send this one later, or cancel the turn";
            return Err(ApiError::conflict("BUSY", cause));
        }
        let events = session.events(session.last_seq());
        let outcome = self.begin(true, || {
            // A turn that a restart left waiting takes the message just as it would have before.
            if session.activity() == Activity::Waiting && !session.is_working() {
                drop(session.send(Request::Continue));
            }
            session.send_once(&id, message).boxed()
        })?;
        drop((gate, session));
        self.conclude(true, until_turn_starts(outcome, events).await)
    }

    /// Passes on any other request. It returns once a turn has begun for it or, if it needs none, when it is done.
    pub async fn request(&self, request: Request) -> Result<()> {
        let (gate, session) = self.lock_and_load().await?;
        // Whatever makes a model work anew counts as a message. Asking an open question again does not.
        let is_counted = match request {
            Request::Continue => session.status().is_unfinished && session.activity() == Activity::Idle,
            Request::Compact => true,
            _ => false,
        };
        let events = session.events(session.last_seq());
        let outcome = self.begin(is_counted, || session.send(request).boxed())?;
        drop((gate, session));
        self.conclude(is_counted, until_turn_starts(outcome, events).await)
    }

    /// Begins work, if the server has room for it and the caller's quota allows it.
    fn begin(&self, is_counted: bool, send: impl FnOnce() -> Outcome) -> Result<Outcome> {
        let _admission = self.app.hub.admit(&self.slot, &self.caller, self.app.limits.max_turns)?;
        if is_counted {
            self.activate()?;
            self.app.accounts.admit_message(&self.caller)?;
            self.slot.counted.fetch_add(u32::from(self.caller.owner == self.slot.owner), Ordering::Relaxed);
        }
        Ok(send())
    }

    fn conclude(&self, is_counted: bool, outcome: Result<(), Error>) -> Result<()> {
        let is_refused = outcome.as_ref().is_err_and(Error::is_usage);
        if is_refused {
            // The cause may be mended in the settings before the next try.
            self.slot.is_stale.store(true, Ordering::Relaxed);
        }
        if is_counted && (is_refused || outcome == Err(Error::Busy)) {
            self.app.accounts.refund_message(&self.caller.owner)?;
        }
        Ok(outcome?)
    }

    /// Ends the turn, also one that a restart left waiting. It returns before the turn has ended.
    pub async fn cancel(&self) -> Result<()> {
        // Taking the gate makes the cancel wait for any message that is still loading the session.
        let gate = self.slot.gate.lock().await;
        if self.slot.work() == Activity::Idle && self.state()?.activity() == Activity::Idle {
            return Ok(());
        }
        self.check_own_work()?;
        drop(self.slot.load(&self.app, &gate).await?.send(Request::Interrupt));
        Ok(())
    }

    /// Like [`cancel`](Self::cancel), but returns when the turn has ended.
    pub async fn stop(&self) -> Result<()> {
        self.cancel().await?;
        self.slot.stop(&self.slot.gate.lock().await).await;
        Ok(())
    }

    /// Has the next message begin a turn of `agent`. Another agent's turn is ended, since it has other tools.
    pub async fn change_to(&self, agent: &str) -> Result<()> {
        let store = self.app.runtime.store();
        let last = store.last_context(self.id())?.map(|(agent, _)| agent);
        if store.choice(self.id())?.agent.or(last.clone()).as_deref() != Some(agent) {
            self.update(None, Choice { agent: Some(agent.to_owned()), model: None })?;
        }
        if last.is_some_and(|last| last != agent) { self.stop().await } else { Ok(()) }
    }

    /// Stores events that no turn made. Nothing else writes the log while `compose` runs.
    pub async fn import<T: Send + 'static>(
        &self,
        compose: impl FnOnce(&Store) -> Result<(Vec<Event>, T)> + Send + 'static,
    ) -> Result<T> {
        let store = self.app.runtime.store().clone();
        self.load().await?.import(move || compose(&store)).await
    }

    pub async fn run_skill(&self, name: &str, values: Vec<(String, String)>, text: String) -> Result<()> {
        let session = self.load().await?;
        let catalog = self.catalog()?;
        let skill = catalog.skill(name)?;
        if !skill.is_for_user {
            let cause = format!("the skill {} is not one that a user can run", skill.name);
            return Err(ApiError::invalid(cause));
        }
        let task = session.skill_task(skill, skill.input(values, text))?.await?;
        drop(session);
        self.send(None, UserMessage::new(task)).await
    }

    /// It loads no session, since a terminal may be writing this one.
    pub async fn mode(&self) -> Result<Mode> {
        if let Some(session) = self.slot.loaded() {
            return Ok(session.mode());
        }
        let (runtime, id) = (self.app.runtime.clone(), self.id());
        let options = self.app.session_options(&self.slot.owner);
        blocking(move || Ok(runtime.mode(&runtime.store().get(id)?, &options)?)).await
    }

    pub async fn load(&self) -> Result<Session> {
        Ok(self.lock_and_load().await?.1)
    }

    async fn lock_and_load(&self) -> Result<(Gate<'_>, Session)> {
        self.check_own_work()?;
        let gate = self.slot.gate.lock().await;
        let session = self.slot.load(&self.app, &gate).await?;
        Ok((gate, session))
    }
}

/// A turn that cannot start, as for want of a key, fails before its first event. Its client is told that directly.
async fn until_turn_starts(outcome: Outcome, mut events: Events) -> Result<(), Error> {
    let started = async {
        while let Some(record) = events.next().await? {
            if matches!(record.event, Event::TurnStarted { .. }) {
                break;
            }
        }
        Ok(())
    };
    tokio::select! {
        biased;
        outcome = outcome => outcome.map(drop),
        started = started => started,
    }
}
