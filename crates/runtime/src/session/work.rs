//! Carrying out a session's requests: turns, and the other work that happens between them.

use lair_agent::{Log, Opening};
use lair_protocol::{
    Answer, Author, Choice, Ending, Event, NoticeLevel, Request, UserMessage, Wait, mint_id,
};
use lair_relay::is_relay;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::Session;
use crate::{
    Error,
    live::{WorkId, WorkKind},
};

pub(super) type Task = JoinHandle<Result<Option<Ending>, Error>>;

/// The right to do the session's one piece of work. Dropping it frees the session.
pub(crate) struct Claim {
    session: Session,
    id: WorkId,
}

impl Claim {
    /// `None` once the work has ended, as a turn does with its last event.
    fn interrupt(&self) -> Option<CancellationToken> {
        self.session.services.journal.live.lock().interrupt_of(self.id)
    }

    /// Takes a turn, and then one for any message that came too late for it. An error means that none began.
    async fn take_turns(&self, opening: Opening) -> Result<Option<Ending>, Error> {
        let ending = self.take_turn(opening).await?;
        Ok(self.follow_up().await.or(ending))
    }

    /// Nobody awaits these turns, so a failure to start one is a warning, and its messages stay unread.
    async fn follow_up(&self) -> Option<Ending> {
        let mut last = None;
        loop {
            match self.take_turn(Opening::Unread).await {
                Ok(None) => return last,
                Ok(ending) => last = ending,
                Err(error) => {
                    self.session.warn(&format!("Your message has not been read yet: {error}"));
                    return last;
                }
            }
        }
    }

    /// Returns `None` if the claim has ended.
    async fn take_turn(&self, opening: Opening) -> Result<Option<Ending>, Error> {
        let Some(interrupt) = self.interrupt() else { return Ok(None) };
        let (session, journal) = (&self.session, &self.session.services.journal);
        let is_mid_turn = matches!(opening, Opening::Resume) && journal.live.lock().is_paused();
        let (agent, choice) = session.agent_to_use(is_mid_turn).await?;
        session.store_mode()?;
        let ending = agent.take_turn(opening, &interrupt).await;
        if journal.conversation().context().as_ref() == Some(&agent.context) {
            // If this fails, the next turn only makes the same choice again.
            let _ = journal.store.forget_choice(session.id(), &choice);
        }
        Ok(Some(ending))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.session.services.journal.change(|live| live.end(self.id)) {
            return;
        }
        let turn = Self { session: self.session.clone(), id: self.id };
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { turn.follow_up().await });
        }
    }
}

impl Session {
    pub(super) fn start(&self, request: Request) -> Result<Option<Task>, Error> {
        match request {
            Request::Prompt(message) => self.post(mint_id("message"), message),
            Request::Continue => self.continue_turn().map(Some),
            Request::Answer { request_id, answer } => self.answer(request_id, answer),
            Request::RelayReply { text } => self.relay_reply(text),
            Request::Interrupt => Ok(self.interrupt()),
            Request::SetModel { model } => self.choose(Choice { agent: None, model: Some(model) }),
            Request::SetAgent { agent } => self.choose(Choice { agent: Some(agent), model: None }),
            Request::Compact => self.spawn_other(Self::compact),
            Request::Shell { command } => {
                self.spawn_other(|session, interrupt| session.shell(command, interrupt))
            }
            _ => Err(Error::usage("this runtime does not know that request")),
        }
    }

    /// Claims the free session for something that is not a turn.
    pub(crate) fn claim(&self) -> Result<Claim, Error> {
        Ok(Claim { id: self.services.journal.begin(WorkKind::Other)?, session: self.clone() })
    }

    pub(super) fn spawn_other<F: Future<Output = Result<(), Error>> + Send + 'static>(
        &self,
        work: impl FnOnce(Self, CancellationToken) -> F,
    ) -> Result<Option<Task>, Error> {
        let claim = self.claim()?;
        let work = work(self.clone(), claim.interrupt().unwrap_or_default());
        Ok(Some(tokio::spawn(async move {
            let _claim = claim;
            work.await.map(|()| None)
        })))
    }

    pub(super) fn post(&self, message_id: String, message: UserMessage) -> Result<Option<Task>, Error> {
        if message.text.trim().is_empty() && message.images.is_empty() {
            return Err(Error::usage("the message is empty"));
        }
        let Some(id) = self.services.journal.post(&message_id, message)? else { return Ok(None) };
        let claim = Claim { session: self.clone(), id };
        Ok(Some(tokio::spawn(async move {
            let ending = claim.take_turns(Opening::Unread).await;
            if ending.is_err() {
                // The sender hears that the message was refused, so it must not turn up in a later turn.
                claim.session.services.journal.withdraw(&message_id)?;
            }
            ending
        })))
    }

    fn continue_turn(&self) -> Result<Task, Error> {
        let journal = &self.services.journal;
        let has_unread = !journal.live.lock().unread.is_empty();
        let conversation = journal.conversation();
        // A crash can come between the accepting of a message and the start of its turn.
        let opening = match has_unread && !conversation.is_unfinished() {
            true => Opening::Unread,
            false if conversation.is_empty() => {
                return Err(Error::usage("this session has no turn to finish. Give it a message"));
            }
            false => Opening::Resume,
        };
        drop(conversation);
        let claim = self.claim_turn()?;
        Ok(tokio::spawn(async move { claim.take_turns(opening).await }))
    }

    fn claim_turn(&self) -> Result<Claim, Error> {
        Ok(Claim { id: self.services.journal.begin(WorkKind::Turn)?, session: self.clone() })
    }

    /// Resumes a turn that a restart left waiting. `prepare` runs once the session is claimed for it.
    fn resume_waiting(&self, prepare: impl FnOnce()) -> Option<Task> {
        let is_paused = self.services.journal.live.lock().is_paused();
        let claim = is_paused.then(|| self.claim_turn().ok())??;
        prepare();
        Some(tokio::spawn(async move { claim.take_turns(Opening::Resume).await }))
    }

    fn answer(&self, request_id: String, answer: Answer) -> Result<Option<Task>, Error> {
        let is_working = self
            .services
            .journal
            .change(|live| live.answer(request_id, answer).map(|()| live.is_working()))?;
        Ok(if is_working { None } else { self.resume_waiting(|| ()) })
    }

    /// Only a turn can close its open calls. So one that a restart left waiting is resumed, already interrupted.
    fn interrupt(&self) -> Option<Task> {
        let interrupt = || self.services.journal.live.lock().interrupt();
        interrupt();
        self.resume_waiting(interrupt)
    }

    fn relay_reply(&self, text: String) -> Result<Option<Task>, Error> {
        let not_waiting = || Error::NotWaiting("no message is waiting for a reply from a web chat");
        let Some(Wait::Relay(awaited)) = self.state().wait else { return Err(not_waiting()) };
        if self.is_working() {
            return if self.services.relay.hand_in(text) { Ok(None) } else { Err(not_waiting()) };
        }
        // After a restart, the relay listens only once the resumed turn has published its message again.
        let (session, mut events) = (self.clone(), self.events(self.last_seq()));
        let turn = self.resume_waiting(|| ()).ok_or(Error::Busy)?;
        Ok(Some(tokio::spawn(async move {
            let hand_in = async {
                while let Ok(Some(record)) = events.next().await {
                    let Event::RelayMessage(message) = record.event else { continue };
                    if message.number != awaited.number || !session.services.relay.hand_in(text) {
                        session.warn("The reply was not run, because a newer message has replaced the one that it answers.");
                    }
                    break;
                }
                std::future::pending().await
            };
            tokio::select! {
                ending = turn => ending.map_err(Error::failed)?,
                never = hand_in => never,
            }
        })))
    }

    async fn compact(self, interrupt: CancellationToken) -> Result<(), Error> {
        let (agent, _) = self.agent_to_use(false).await?;
        if is_relay(&agent.context.model) {
            return Err(Error::usage(
                "in relay mode the web chat keeps the history, so lair has none to summarise",
            ));
        }
        match agent.compact(&interrupt).await.map_err(Error::Failed)? {
            true => Ok(()),
            false => Err(Error::usage("there is nothing to summarise yet")),
        }
    }

    async fn shell(self, command: String, interrupt: CancellationToken) -> Result<(), Error> {
        let agent = self.agent().await?;
        let report = self.services.run_for_user(&command, &interrupt).await?;
        Ok(agent.add_message(UserMessage::by(Author::Shell, format!("$ {command}\n{report}")))?)
    }

    /// Adds events that no turn made, such as messages that were exchanged elsewhere. `compose` may block, and
    /// nothing else writes the log while it runs.
    pub async fn import<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        compose: impl FnOnce() -> Result<(Vec<Event>, T), E> + Send + 'static,
    ) -> Result<T, E> {
        let claim = self.claim()?;
        let imported = tokio::task::spawn_blocking(move || {
            let (events, outcome) = compose()?;
            claim.session.services.journal.commit(events).map_err(Error::from)?;
            Ok(outcome)
        });
        imported.await.map_err(Error::failed)?
    }

    fn warn(&self, text: &str) {
        self.services.journal.notify(NoticeLevel::Warning, text.to_owned());
    }
}
