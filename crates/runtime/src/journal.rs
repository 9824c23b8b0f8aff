//! A live session's log: each commit is stored first, then published and folded into the conversation.

use std::{path::Path, sync::Arc};

use lair_agent::{Conversation, Log, LogError};
use lair_protocol::{Event, Record, SessionId};
use lair_secrets::Secrets;
use lair_store::{Store, Writer};
use lair_tools::Seen;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use crate::{Error, feed::Feed, secrets::mask_event};

pub(crate) struct Journal {
    pub feed: Arc<Feed>,
    /// What the file tools know of the workspace. It is stored beside their results, and so outlives the process.
    pub seen: Arc<Seen>,
    /// They are masked in each event. A subagent's journal shares them.
    pub secrets: Arc<Secrets>,
    id: SessionId,
    store: Store,
    state: Mutex<State>,
}

struct State {
    writer: Writer,
    conversation: Conversation,
}

impl Journal {
    pub fn open(store: Store, writer: Writer) -> Result<Self, Error> {
        let id = writer.id();
        let records = if writer.last_seq() == 0 { Vec::new() } else { store.read_all(id)? };
        let seen = Arc::new(Seen::default());
        restore_seen(&seen, &records);
        let feed = Feed::new(store.clone(), id, writer.last_seq());
        let state = Mutex::new(State { writer, conversation: Conversation::replay(records) });
        Ok(Self { feed, seen, secrets: Arc::default(), id, store, state })
    }

    /// The journal of a subagent: a new session that belongs to this one.
    pub fn child(&self, workspace: &Path) -> Result<Self, Error> {
        let mut child = Self::open(self.store.clone(), self.store.create_child(self.id, workspace)?)?;
        child.secrets = self.secrets.clone();
        Ok(child)
    }

    pub fn last_seq(&self) -> u64 {
        self.state.lock().writer.last_seq()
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

    fn commit(&self, mut events: Vec<Event>) -> Result<(), LogError> {
        if events.iter().any(|event| matches!(event, Event::ToolResult(_) | Event::RelayMessage(_))) {
            let files = self.seen.take_changes();
            if !files.is_empty() {
                events.insert(0, Event::FilesSeen { files });
            }
        }
        events.iter_mut().for_each(|event| mask_event(&self.secrets, event));
        let mut state = self.state.lock();
        let first = state.writer.last_seq() + 1;
        state.writer.append(&events).map_err(log_error)?;
        let rewinds = events.iter().any(|event| matches!(event, Event::Rewound { .. }));
        for (seq, event) in (first..).zip(events) {
            self.feed.publish(&event, Some(seq));
            state.conversation.apply(event);
        }
        if rewinds {
            let records = self.records()?;
            restore_seen(&self.seen, &records);
            state.conversation = Conversation::replay(records);
        }
        Ok(())
    }

    fn emit(&self, mut event: Event) {
        mask_event(&self.secrets, &mut event);
        self.feed.publish(&event, None);
    }

    fn conversation(&self) -> MappedMutexGuard<'_, Conversation> {
        MutexGuard::map(self.state.lock(), |state| &mut state.conversation)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.feed.close();
    }
}

/// What an undone turn read or wrote, the model no longer knows.
fn restore_seen(seen: &Seen, records: &[Record]) {
    seen.clear();
    for (record, is_in_force) in records.iter().zip(lair_agent::in_force(records)) {
        if let (Event::FilesSeen { files }, true) = (&record.event, is_in_force) {
            seen.restore(files.clone());
        }
    }
}

fn log_error(error: lair_store::Error) -> LogError {
    LogError(error.to_string())
}
