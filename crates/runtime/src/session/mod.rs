//! A live session: what every front end holds.

mod choice;
mod context;
mod grants;
mod mode;
mod work;

use std::{path::Path, sync::Arc};

use lair_agent::{Agent, Log};
use lair_protocol::{
    Activity, Ending, Event, Mode, NoticeLevel, Request, SessionId, State, ToolCall, Unread, Usage,
    UserMessage, transcript::Fold,
};
use parking_lot::Mutex;
use tokio::sync::watch;

use self::work::Task;
use crate::{Error, Events, setup::Services};

/// A session that this process writes. Clones share it. When the last is dropped and its work has ended, its
/// commands are stopped, its readers finish, and another process may resume it.
#[derive(Clone)]
pub struct Session {
    pub(crate) services: Arc<Services>,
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
    /// For the next turn.
    pub mode: Mode,
    /// Whether the next turn can change no file, for a plan or because of the sandbox's mode.
    pub is_read_only: bool,
    /// About how large the next request is.
    pub context_tokens: u64,
    /// What the whole session has used.
    pub usage: Usage,
    /// Whether a turn or another request is under way.
    pub is_busy: bool,
    /// About how large the messages are that wait for the turn's next step.
    pub unread_bytes: usize,
    /// Whether the last turn stopped short, so that [`Request::Continue`] has work to do.
    pub is_unfinished: bool,
}

impl Session {
    pub(crate) fn new(services: Services) -> Self {
        Self { services: Arc::new(services), agent: Arc::default() }
    }

    /// The id that [`Runtime::resume`](crate::Runtime::resume) takes.
    pub fn id(&self) -> SessionId {
        self.services.journal.session()
    }

    /// The real path of the folder that it works in.
    pub fn workspace(&self) -> &Path {
        self.services.sandbox.workspace()
    }

    /// The `seq` of the newest stored event, or 0.
    pub fn last_seq(&self) -> u64 {
        self.services.journal.last_seq()
    }

    /// `session_started` and any warnings about the settings, then the stored events that follow `after`, and
    /// then everything as it happens.
    pub fn events(&self, after: u64) -> Events {
        // This waits for a commit under way. `after` may be from the database, which has it before the feed does.
        let after = after.min(self.last_seq());
        self.services.journal.feed.subscribe(after, self.greeting())
    }

    fn greeting(&self) -> Vec<Event> {
        let warnings = self.warnings().into_iter().map(warning);
        [Event::SessionStarted { session_id: self.id() }].into_iter().chain(warnings).collect()
    }

    /// What is wrong with its settings, agents and tools. Each new reader of its events is told these first.
    pub fn warnings(&self) -> Vec<String> {
        [self.services.warnings.clone(), self.services.remarks.lock().clone()].concat()
    }

    /// The live events that someone who looks in now should still see: notices, and the output of what is running.
    /// Each comes with the `seq` of the stored event before it. The reader goes on from exactly that moment.
    pub fn look_in(&self) -> (Vec<(u64, Event)>, Events) {
        let feed = &self.services.journal.feed;
        let (recent, events) = feed.look_in(self.greeting());
        let warnings = self.services.warnings.iter().map(|text| (feed.first_seq, warning(text.clone())));
        (warnings.chain(recent).collect(), events)
    }

    /// A new fold that turns this session's events into transcript items.
    pub fn fold(&self) -> Fold {
        Fold::new(self.services.describer.clone())
    }

    /// Its model, agent and usage now.
    pub fn status(&self) -> Status {
        let context = self
            .agent
            .lock()
            .as_ref()
            .map(|agent| (agent.context.model.clone(), agent.context.agent.clone()));
        let (model, agent) = context.unzip();
        let unread_bytes =
            self.services.journal.live.lock().unread.iter().map(|(_, message)| weight(message)).sum();
        let is_busy = self.is_working();
        let model_is_chosen = self.services.chosen_model.lock().is_some();
        let mode = self.services.mode.lock().clone();
        let conversation = self.services.journal.conversation();
        Status {
            is_read_only: mode.is_planning
                || self.services.settings.sandbox.mode == crate::SandboxMode::ReadOnly,
            mode,
            model,
            model_is_chosen,
            agent: agent.unwrap_or_else(|| self.services.settings.agent.clone()),
            context_tokens: conversation.tokens(),
            usage: conversation.usage(),
            is_busy,
            unread_bytes,
            is_unfinished: conversation.is_unfinished() || unread_bytes > 0 && !is_busy,
        }
    }

    /// What it is doing. This never lags behind the events.
    pub fn state(&self) -> State {
        let next = self.next_choice().unwrap_or_default();
        let live = self.services.journal.live.lock();
        let unread =
            live.unread.iter().map(|(id, message)| Unread { id: id.clone(), text: message.text.clone() });
        State { is_working: live.is_working(), wait: live.wait().cloned(), unread: unread.collect(), next }
    }

    /// The same as [`State::is_working`], without copying the rest.
    pub fn is_working(&self) -> bool {
        self.services.journal.live.lock().is_working()
    }

    /// The same as [`State::activity`], without copying the rest.
    pub fn activity(&self) -> Activity {
        let live = self.services.journal.live.lock();
        Activity::of(live.is_working(), live.wait().is_some())
    }

    /// Signals each change of the [`state`](Self::state). It closes once another process can resume the session.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.services.journal.changes.subscribe()
    }

    /// Returns once no work is under way.
    pub async fn until_free(&self) {
        let mut changes = self.changes();
        while self.is_working() && changes.changed().await.is_ok() {}
    }

    /// The recorded calls that have no result yet. A request that is opened again after a restart names one.
    pub fn open_calls(&self) -> Vec<ToolCall> {
        self.services.journal.conversation().unanswered()
    }

    /// The model's context window in tokens, if it is known. The first call may ask a local server.
    pub async fn context_window(&self) -> Option<u64> {
        self.agent().await.ok()?.provider.limits().await.context_window
    }

    /// Finds the model, its key and the agent now, so that a mistake in them shows before the first message.
    pub async fn connect(&self) -> Result<(), Error> {
        self.agent_to_use(self.is_mid_turn()).await.map(drop)
    }

    /// Acts on a request at once. The future tells how that ended, with an [`Ending`] if it ran a turn;
    /// the work goes on if the future is dropped. Call it inside a Tokio runtime.
    pub fn send(
        &self,
        request: Request,
    ) -> impl Future<Output = Result<Option<Ending>, Error>> + Send + use<> {
        outcome(self.start(request))
    }

    /// Sends a message like [`Request::Prompt`], unless the session has accepted one with this `id` before. So a
    /// sender that did not hear back can safely send it again.
    pub fn send_once(
        &self,
        id: &str,
        message: UserMessage,
    ) -> impl Future<Output = Result<Option<Ending>, Error>> + Send + use<> {
        outcome(self.post(id.to_owned(), message))
    }

    /// Gives it another title in lists.
    pub fn rename(&self, title: &str) -> Result<(), Error> {
        let journal = &self.services.journal;
        if !journal.is_stored() {
            return Err(Error::usage("a session can be named once it has a message"));
        }
        Ok(journal.store.rename(self.id(), checked_title(title)?)?)
    }

    /// Lets the command that the turn waits for go on as a job.
    pub fn send_to_background(&self) -> Result<(), Error> {
        self.services.jobs.send_to_background().map_err(Error::NothingToDo)
    }

    /// While this future lives, background commands outlast the session. It ends with the last of them.
    pub fn keep_jobs(&self) -> impl Future<Output = ()> + Send + use<> {
        let (sandbox, jobs) = (self.services.sandbox.clone(), self.services.jobs.clone());
        async move {
            while sandbox.has_processes() {
                tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            }
            drop(jobs);
        }
    }

    /// Whether [`send_once`](Self::send_once) would ignore a message with this `id`.
    pub fn has_message(&self, id: &str) -> Result<bool, Error> {
        self.services.journal.has_message(id)
    }
}

/// A title as it is stored, if it can be one.
pub fn checked_title(title: &str) -> Result<&str, Error> {
    const MAX_CHARS: usize = 256;
    let title = title.trim();
    if title.chars().count() > MAX_CHARS || title.contains(char::is_control) {
        return Err(Error::Usage(format!("a title is one line of up to {MAX_CHARS} characters")));
    }
    Ok(title)
}

fn warning(text: String) -> Event {
    Event::Notice { level: NoticeLevel::Warning, text }
}

async fn outcome(started: Result<Option<Task>, Error>) -> Result<Option<Ending>, Error> {
    match started? {
        Some(task) => task.await.map_err(Error::failed)?,
        None => Ok(None),
    }
}

/// Roughly the memory that a message holds.
fn weight(message: &UserMessage) -> usize {
    let images: usize = message.images.iter().map(|image| image.data.len()).sum();
    size_of::<UserMessage>() + message.text.len() + images
}
