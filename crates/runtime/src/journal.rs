//! A live session's log. Each commit is stored first, then applied to the session's state, and then published.

use std::{path::Path, sync::Arc};

use lair_agent::{Conversation, Log, LogError};
use lair_protocol::{Event, Record, SessionId, UserMessage, Wait, transcript::events_in_force};
use lair_secrets::Secrets;
use lair_store::{Store, Writer};
use lair_tools::Seen;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::sync::watch;

use crate::{
    Error,
    feed::Feed,
    live::{Live, WorkId, WorkKind},
    secrets::mask_event,
    setup::environment::lost_jobs,
};

pub(crate) struct Journal {
    pub feed: Arc<Feed>,
    /// What the file tools know of the workspace. It is stored beside their results, and so outlives the process.
    pub seen: Arc<Seen>,
    /// They are masked in each event. A subagent's journal shares them.
    pub secrets: Arc<Secrets>,
    pub store: Store,
    /// The jobs that ended with an earlier process, until the model is told.
    pub lost_jobs: Mutex<Vec<String>>,
    id: SessionId,
    /// Whoever needs both locks takes this one before `live`.
    log: Mutex<OpenLog>,
    pub live: Mutex<Live>,
    /// Signals each change of the session's state. As the last field, it closes only after the writer's lock is free.
    pub changes: watch::Sender<()>,
}

struct OpenLog {
    writer: Writer,
    conversation: Conversation,
}

impl Journal {
    pub fn open(store: Store, writer: Writer) -> Result<Self, Error> {
        let id = writer.id();
        let records = if writer.last_seq() == 0 { Vec::new() } else { store.read_all(id)? };
        let unread = if writer.is_stored() { store.unread(id)? } else { Vec::new() };
        let wait = records.iter().rev().find_map(|record| Wait::after(&record.event)).flatten();
        let seen = Arc::new(Seen::default());
        restore_seen(&seen, &records);
        let events: Vec<_> = events_in_force(&records).collect();
        Ok(Self {
            lost_jobs: Mutex::new(lost_jobs(&events)),
            feed: Feed::new(store.clone(), id, writer.last_seq()),
            live: Mutex::new(Live::new(wait.filter(Wait::survives_restart), unread)),
            log: Mutex::new(OpenLog { writer, conversation: Conversation::replay(records) }),
            changes: watch::Sender::default(),
            secrets: Arc::default(),
            seen,
            id,
            store,
        })
    }

    /// The journal of a subagent: a new session that belongs to this one.
    pub fn child(&self, workspace: &Path) -> Result<Self, Error> {
        let mut child = Self::open(self.store.clone(), self.store.create_child(self.id, workspace)?)?;
        child.secrets = self.secrets.clone();
        Ok(child)
    }

    pub fn last_seq(&self) -> u64 {
        self.log.lock().writer.last_seq()
    }

    pub fn is_stored(&self) -> bool {
        self.log.lock().writer.is_stored()
    }

    /// Changes the session's state, and signals that.
    pub fn change<T>(&self, change: impl FnOnce(&mut Live) -> T) -> T {
        let outcome = change(&mut self.live.lock());
        self.changes.send_replace(());
        outcome
    }

    /// Begins a piece of work, unless another is under way.
    pub fn begin(&self, kind: WorkKind) -> Result<WorkId, Error> {
        self.begin_with(&self.log.lock().writer, kind)
    }

    /// If the lock cannot be taken, the work still begins. Other processes then merely do not see it.
    fn begin_with(&self, writer: &Writer, kind: WorkKind) -> Result<WorkId, Error> {
        self.change(|live| live.begin(kind, || writer.begin_work().ok()))
    }

    /// Stores a message for the model to read. If the session was free, this begins a turn, which the caller must run.
    pub fn post(&self, id: &str, mut message: UserMessage) -> Result<Option<WorkId>, Error> {
        self.secrets.mask_in(&mut message.text);
        let log = self.log.lock();
        if self.has_message(id)? {
            return Ok(None);
        }
        log.writer.enqueue(id, &message)?;
        self.live.lock().add_message(id.to_owned(), message);
        Ok(self.begin_with(&log.writer, WorkKind::Turn).ok())
    }

    pub fn has_message(&self, id: &str) -> Result<bool, Error> {
        let is_unread = self.live.lock().unread.iter().any(|(unread, _)| unread == id);
        Ok(is_unread || self.store.has_message(self.id, id)?)
    }

    /// Takes back a message whose turn could not start.
    pub fn withdraw(&self, id: &str) -> Result<(), Error> {
        self.log.lock().writer.withdraw(id)?;
        self.change(|live| live.unread.retain(|(unread, _)| unread != id));
        Ok(())
    }

    fn publish(&self, event: &Event, seq: Option<u64>) {
        log_event(self.id, event, seq);
        let is_changed = self.live.lock().apply(event, seq.is_some());
        self.feed.publish(event, seq);
        if is_changed {
            self.changes.send_replace(());
        }
    }

    /// Every stored event, undone ones too.
    pub fn records(&self) -> Result<Vec<Record>, LogError> {
        self.store.read_all(self.id).map_err(log_error)
    }
}

impl Log for Journal {
    fn session(&self) -> SessionId {
        self.id
    }

    fn commit(&self, events: Vec<Event>) -> Result<(), LogError> {
        self.commit_reading(events, 0)
    }

    fn unread(&self) -> Vec<UserMessage> {
        self.live.lock().unread.iter().map(|(_, message)| message.clone()).collect()
    }

    fn commit_reading(&self, mut events: Vec<Event>, count: usize) -> Result<(), LogError> {
        if events.iter().any(|event| matches!(event, Event::ToolResult(_) | Event::RelayMessage(_))) {
            let files = self.seen.take_changes();
            if !files.is_empty() {
                events.insert(0, Event::FilesSeen { files });
            }
        }
        events.iter_mut().for_each(|event| mask_event(&self.secrets, event));
        let mut log = self.log.lock();
        let first = log.writer.last_seq() + 1;
        let read: Vec<_> = self.live.lock().unread.iter().take(count).map(|(id, _)| id.clone()).collect();
        log.writer.append_reading(&events, &read).map_err(log_error)?;
        if !read.is_empty() {
            self.change(|live| drop(live.unread.drain(..read.len())));
        }
        let rewinds = events.iter().any(|event| matches!(event, Event::Rewound { .. }));
        for (seq, event) in (first..).zip(events) {
            self.publish(&event, Some(seq));
            log.conversation.apply(event);
        }
        if rewinds {
            let records = self.records()?;
            restore_seen(&self.seen, &records);
            log.conversation = Conversation::replay(records);
        }
        Ok(())
    }

    fn emit(&self, mut event: Event) {
        mask_event(&self.secrets, &mut event);
        self.publish(&event, None);
    }

    fn conversation(&self) -> MappedMutexGuard<'_, Conversation> {
        MutexGuard::map(self.log.lock(), |log| &mut log.conversation)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.feed.close();
    }
}

/// Restores what the file tools have seen. Undone turns are skipped, since the model no longer knows what they read or
/// wrote.
fn restore_seen(seen: &Seen, records: &[Record]) {
    seen.clear();
    for event in events_in_force(records) {
        if let Event::FilesSeen { files } = event {
            seen.restore(files.clone());
        }
    }
}

/// The diagnostic log gets names and outcomes, and none of the conversation's text.
fn log_event(session: SessionId, event: &Event, seq: Option<u64>) {
    match event {
        Event::TurnStarted { resumed } => tracing::info!(%session, resumed, "a turn started"),
        Event::AssistantMessage(reply) => {
            tracing::debug!(%session, model = ?reply.model, usage = ?reply.usage, "a reply")
        }
        Event::ToolResult(result) => {
            tracing::debug!(%session, tool = ?result.name, result.is_error, "a call ended")
        }
        Event::RequestOpened { .. } => tracing::debug!(%session, "waiting for the user"),
        Event::CheckFinished { passed, .. } => tracing::debug!(%session, passed, "a check ended"),
        Event::TurnFinished { text, .. } if seq.is_none() => {
            tracing::error!(%session, cause = ?text, "the end of a turn could not be stored")
        }
        Event::TurnFinished { reason, .. } => tracing::info!(%session, ?reason, "a turn ended"),
        _ => {}
    }
}

fn log_error(error: lair_store::Error) -> LogError {
    LogError(error.to_string())
}
