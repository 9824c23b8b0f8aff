//! A live session: what every front end holds.

use std::{path::Path, sync::Arc};

use lair_agent::{Agent, Log, Opening, User};
use lair_protocol::{Author, Ending, Event, NoticeLevel, Request, SessionId, ToolCall, Usage, UserMessage};
use parking_lot::Mutex;
use tokio::task::JoinHandle;

use crate::{
    Error, Events,
    desk::Claim,
    setup::{Choice, Parts},
};

/// A session that this process writes. Clones share it. When the last is dropped and its work has ended, its
/// commands are stopped, its readers finish, and another process may resume it.
#[derive(Clone)]
pub struct Session {
    pub(crate) parts: Arc<Parts>,
    /// Made on first need, since looking at a session or undoing a turn takes no model.
    agent: Arc<Mutex<Option<Arc<Agent>>>>,
}

/// A session at a glance.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// `provider/model`, once connected.
    pub model: Option<String>,
    /// Whether the user named the model, and so no agent's own is used.
    pub model_is_chosen: bool,
    /// The agent's name.
    pub agent: String,
    /// About how large the next request is.
    pub context_tokens: u64,
    /// What the whole session has used.
    pub usage: Usage,
    /// Whether a turn or another request is under way.
    pub is_busy: bool,
    /// About how large the messages are that wait for the turn's next step. They are not stored yet.
    pub unread_bytes: usize,
    /// Whether the last turn stopped short, so that [`Request::Continue`] has work to do.
    pub is_unfinished: bool,
}

type Task = JoinHandle<Result<Option<Ending>, Error>>;

impl Session {
    pub(crate) fn new(parts: Parts) -> Self {
        Self { parts: Arc::new(parts), agent: Arc::default() }
    }

    /// What [`Runtime::resume`](crate::Runtime::resume) takes.
    pub fn id(&self) -> SessionId {
        self.parts.journal.session()
    }

    /// The real path of the folder that it works in.
    pub fn workspace(&self) -> &Path {
        self.parts.sandbox.workspace()
    }

    /// The `seq` of the newest stored event, or 0.
    pub fn last_seq(&self) -> u64 {
        self.parts.journal.last_seq()
    }

    /// `session_started` and any warnings about the settings, then the stored events that follow `after`, and
    /// then everything as it happens.
    pub fn events(&self, after: u64) -> Events {
        let remarks = self.parts.remarks.lock().clone();
        let warnings = self.parts.warnings.iter().cloned().chain(remarks);
        let warnings = warnings.map(|text| Event::Notice { level: NoticeLevel::Warning, text });
        let greeting = [Event::SessionStarted { session_id: self.id() }].into_iter().chain(warnings);
        // This waits for a commit under way. `after` may be from the database, which has it before the feed does.
        let after = after.min(self.last_seq());
        self.parts.journal.feed.subscribe(after, greeting.collect())
    }

    /// Its model, agent, usage and state now.
    pub fn status(&self) -> Status {
        let context = self
            .agent
            .lock()
            .as_ref()
            .map(|agent| (agent.context.model.clone(), agent.context.agent.clone()));
        let (model, agent) = context.unzip();
        let (is_busy, unread_bytes) = (self.parts.desk.is_busy(), self.parts.desk.unread_bytes());
        let model_is_chosen = self.parts.chosen_model.lock().is_some();
        let conversation = self.parts.journal.conversation();
        Status {
            model,
            model_is_chosen,
            agent: agent.unwrap_or_else(|| self.parts.settings.agent.clone()),
            context_tokens: conversation.tokens(),
            usage: conversation.usage(),
            is_busy,
            unread_bytes,
            is_unfinished: conversation.is_unfinished(),
        }
    }

    /// Whether the turn waits for an answer, an approval or a web chat's reply. It never lags behind the events.
    #[doc(hidden)]
    pub fn is_waiting(&self) -> bool {
        self.parts.journal.feed.is_waiting()
    }

    /// The recorded calls that have no result yet. A request that is opened again after a restart names one.
    pub fn open_calls(&self) -> Vec<ToolCall> {
        self.parts.journal.conversation().unanswered()
    }

    /// The model's context window in tokens, if it is known. The first call may ask a local server.
    pub async fn context_window(&self) -> Option<u64> {
        self.agent().await.ok()?.provider.limits().await.context_window
    }

    /// Finds the model, its key and the agent now, so that a mistake in them shows before the first message.
    pub async fn connect(&self) -> Result<(), Error> {
        self.agent().await.map(drop)
    }

    /// Acts on a request at once. The future tells how that ended, with an [`Ending`] if it ran a turn;
    /// the work goes on if the future is dropped. Call it inside a Tokio runtime.
    pub fn send(
        &self,
        request: Request,
    ) -> impl Future<Output = Result<Option<Ending>, Error>> + Send + use<> {
        let started = self.start(request);
        async move {
            match started? {
                Some(task) => task.await.map_err(Error::failed)?,
                None => Ok(None),
            }
        }
    }

    fn start(&self, request: Request) -> Result<Option<Task>, Error> {
        let desk = &self.parts.desk;
        let session = self.clone();
        let turns = |claim, resumed| tokio::spawn(self.clone().take_turns(claim, resumed));
        match request {
            Request::Prompt(message) if message.text.trim().is_empty() && message.images.is_empty() => {
                Err(Error::usage("the message is empty"))
            }
            Request::Prompt(message) => Ok(desk.post(message)?.map(|claim| turns(claim, false))),
            Request::Continue if self.parts.journal.conversation().is_empty() => {
                Err(Error::usage("this session has no turn to finish. Give it a message"))
            }
            Request::Continue => Ok(Some(turns(desk.claim_for_turn()?, true))),
            Request::Answer { request_id, answer } => desk.answer(&request_id, answer).map(|()| None),
            Request::RelayReply { text } => match self.parts.relay.hand_in(text) {
                true => Ok(None),
                false => Err(Error::usage("no message is waiting for a reply from a web chat")),
            },
            Request::Interrupt => {
                desk.interrupt();
                Ok(None)
            }
            request => {
                let claim = desk.claim()?;
                Ok(Some(tokio::spawn(
                    async move { session.between_turns(request, claim).await.map(|()| None) },
                )))
            }
        }
    }

    async fn take_turns(self, mut claim: Claim, mut resumed: bool) -> Result<Option<Ending>, Error> {
        let agent = self.agent().await?;
        loop {
            let opening =
                if resumed { Opening::Resume } else { Opening::Messages(self.parts.desk.take_messages()) };
            let ending = agent.take_turn(opening, &claim.interrupt).await;
            match claim.renew() {
                Some(renewed) => (claim, resumed) = (renewed, false),
                None => return Ok(Some(ending)),
            }
        }
    }

    async fn between_turns(&self, request: Request, claim: Claim) -> Result<(), Error> {
        match request {
            Request::Compact => {
                match self.agent().await?.compact(&claim.interrupt).await.map_err(Error::Failed)? {
                    true => Ok(()),
                    false => Err(Error::usage("there is nothing to summarise yet")),
                }
            }
            Request::Shell { command } => {
                let agent = self.agent().await?;
                let report = self.parts.run_for_user(&command, &claim.interrupt).await?;
                Ok(agent.add_message(UserMessage::by(Author::Shell, format!("$ {command}\n{report}")))?)
            }
            Request::SetModel { model } => {
                self.switch(Choice { model: Some(model), ..self.choice() }).await.map(drop)
            }
            Request::SetAgent { agent } => self.switch(Choice { agent, ..self.choice() }).await.map(drop),
            _ => Err(Error::usage("this runtime does not know that request")),
        }
    }

    fn choice(&self) -> Choice {
        Choice { model: None, agent: self.status().agent }
    }

    async fn agent(&self) -> Result<Arc<Agent>, Error> {
        let current = self.agent.lock().clone();
        match current {
            Some(agent) => Ok(agent),
            None => self.switch(self.choice()).await,
        }
    }

    /// The log learns of the change when the next turn starts. A failure leaves the old agent in place.
    async fn switch(&self, choice: Choice) -> Result<Arc<Agent>, Error> {
        let agent = Arc::new(self.parts.agent(choice).await?);
        *self.agent.lock() = Some(agent.clone());
        Ok(agent)
    }
}
