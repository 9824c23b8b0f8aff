//! Handing a session's events to any number of readers, none of which can slow the agent.
//!
//! Each reader has a bounded mailbox. One that lets it overflow loses only live events: it reads the stored ones
//! from the database, by sequence number, and then joins again with the reply so far.

use std::{
    collections::VecDeque,
    sync::{Arc, Weak},
};

use lair_protocol::{Event, Record, SessionId, text::keep_tail};
use lair_store::Store;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::Error;

const MAILBOX_BYTES: usize = 2 << 20;
/// From this length on, a mailbox joins neighbouring deltas.
const JOIN_DELTAS_AT: usize = 1_000;
const PAGE: u64 = 128;
const MAX_RECENT: usize = 100;

pub(crate) struct Feed {
    store: Store,
    session: SessionId,
    /// The last event that was stored before the session was opened.
    pub first_seq: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_seq: u64,
    reasoning: String,
    text: String,
    /// Notices, the last retry, and the output of what is running. Each follows the stored event with that `seq`.
    recent: VecDeque<(u64, Event)>,
    mailboxes: Vec<Weak<Mailbox>>,
    is_closed: bool,
}

#[derive(Default)]
struct Mailbox {
    queue: Mutex<Queue>,
    changed: Notify,
}

#[derive(Default)]
struct Queue {
    records: VecDeque<Record>,
    bytes: usize,
    is_live: bool,
    skips_deltas: bool,
}

impl Feed {
    pub fn new(store: Store, session: SessionId, last_seq: u64) -> Arc<Self> {
        Arc::new(Self {
            store,
            session,
            first_seq: last_seq,
            state: Mutex::new(State { last_seq, ..State::default() }),
        })
    }

    pub fn publish(&self, event: &Event, seq: Option<u64>) {
        let mut state = self.state.lock();
        state.last_seq = seq.unwrap_or(state.last_seq);
        state.keep_if_recent(event);
        match event {
            Event::TextDelta { text } => state.text += text,
            Event::ReasoningDelta { text } => state.reasoning += text,
            _ if ends_reply(event) => (state.text, state.reasoning) = (String::new(), String::new()),
            _ => {}
        }
        state
            .mailboxes
            .retain(|mailbox| mailbox.upgrade().is_some_and(|mailbox| mailbox.deliver(event, seq)));
    }

    /// Lets every reader finish.
    pub fn close(&self) {
        let mut state = self.state.lock();
        state.is_closed = true;
        state.mailboxes.iter().filter_map(Weak::upgrade).for_each(|mailbox| mailbox.changed.notify_one());
    }

    /// A reader that gets `greeting`, and then all that follows the stored event `after`.
    pub fn subscribe(self: &Arc<Self>, after: u64, greeting: Vec<Event>) -> Events {
        self.reader(&mut self.state.lock(), after, greeting)
    }

    /// The recent live events, and a reader of all that follows them. One lock covers both, so that no event falls
    /// between the two.
    pub fn look_in(self: &Arc<Self>, greeting: Vec<Event>) -> (VecDeque<(u64, Event)>, Events) {
        let mut state = self.state.lock();
        (state.recent.clone(), self.reader(&mut state, u64::MAX, greeting))
    }

    fn reader(self: &Arc<Self>, state: &mut State, after: u64, greeting: Vec<Event>) -> Events {
        let (backlog, seq) = (greeting.into_iter().map(live).collect(), after.min(state.last_seq));
        let mut events =
            Events { feed: self.clone(), mailbox: Arc::default(), backlog, seq, is_in_reply: false };
        events.join(state);
        events
    }
}

impl State {
    fn keep_if_recent(&mut self, event: &Event) {
        let is_output_of =
            |id: &str, old: &Event| matches!(old, Event::ToolOutput { call_id, .. } if call_id == id);
        match event {
            Event::Notice { .. } | Event::CheckStarted { .. } => {
                self.recent.push_back((self.last_seq, event.clone()))
            }
            Event::ToolOutput { call_id, stream, text } => {
                if !self.recent.iter().any(|(_, old)| is_output_of(call_id, old)) {
                    let empty =
                        Event::ToolOutput { call_id: call_id.clone(), stream: *stream, text: String::new() };
                    self.recent.push_back((self.last_seq, empty));
                }
                if let Some((_, Event::ToolOutput { text: tail, .. })) =
                    self.recent.iter_mut().rfind(|(_, old)| is_output_of(call_id, old))
                {
                    keep_tail(tail, text);
                }
            }
            Event::ReplyDiscarded { .. } | Event::AssistantMessage(_) => {
                self.recent.retain(|(_, old)| !matches!(old, Event::ReplyDiscarded { .. }));
                if let Event::ReplyDiscarded { .. } = event {
                    self.recent.push_back((self.last_seq, event.clone()));
                }
            }
            Event::ToolResult(result) => self.recent.retain(|(_, old)| !is_output_of(&result.call_id, old)),
            Event::CheckFinished { .. } | Event::TurnStarted { .. } | Event::TurnFinished { .. } => {
                self.recent.retain(|(_, old)| matches!(old, Event::Notice { .. }));
            }
            _ => {}
        }
        if self.recent.len() > MAX_RECENT {
            self.recent.pop_front();
        }
    }
}

impl Mailbox {
    /// Returns whether the reader is still keeping up.
    fn deliver(&self, event: &Event, seq: Option<u64>) -> bool {
        let mut queue = self.queue.lock();
        if queue.skips_deltas && is_delta(event) {
            return true;
        }
        if matches!(event, Event::ToolOutput { .. }) && queue.bytes > MAILBOX_BYTES / 2 {
            return true;
        }
        if queue.bytes > MAILBOX_BYTES {
            *queue = Queue { skips_deltas: queue.skips_deltas, ..Queue::default() };
        } else {
            queue.push(event, seq);
        }
        self.changed.notify_one();
        queue.is_live
    }
}

impl Queue {
    fn push(&mut self, event: &Event, seq: Option<u64>) {
        let is_long = self.records.len() >= JOIN_DELTAS_AT;
        match (self.records.back_mut().map(|last| &mut last.event), event) {
            (Some(Event::TextDelta { text }), Event::TextDelta { text: more })
            | (Some(Event::ReasoningDelta { text }), Event::ReasoningDelta { text: more })
                if is_long =>
            {
                *text += more;
                self.bytes += more.len();
            }
            _ => {
                self.records.push_back(Record { event: event.clone(), seq });
                self.bytes += weight(event);
            }
        }
    }

    fn pop(&mut self) -> Option<Record> {
        self.records.pop_front().inspect(|record| self.bytes -= weight(&record.event))
    }
}

/// One reader's view of a session.
pub struct Events {
    feed: Arc<Feed>,
    mailbox: Arc<Mailbox>,
    /// Comes before anything in the mailbox.
    backlog: VecDeque<Record>,
    /// The last stored event that was handed out.
    seq: u64,
    is_in_reply: bool,
}

impl Events {
    /// The `seq` of the stored event that this reader goes on from.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// For a reader that has no use for a reply's pieces as they come, and so need not wake for each.
    pub fn skip_deltas(&mut self) {
        self.mailbox.queue.lock().skips_deltas = true;
    }

    /// The next event, or `None` once the session is closed and all is read. It is safe to cancel, and needs
    /// no particular async runtime.
    pub async fn next(&mut self) -> Result<Option<Record>, Error> {
        loop {
            // This is read before the mailbox, because only after the feed has closed does an empty mailbox stay empty.
            let is_closed = self.feed.state.lock().is_closed;
            match self.try_next()? {
                None if !is_closed => self.mailbox.changed.notified().await,
                record => return Ok(record),
            }
        }
    }

    /// The next event, if there is one already.
    pub fn try_next(&mut self) -> Result<Option<Record>, Error> {
        loop {
            let (record, is_live) = {
                let mut queue = self.mailbox.queue.lock();
                (self.backlog.pop_front().or_else(|| queue.pop()), queue.is_live)
            };
            match record {
                Some(record) => return Ok(Some(self.hand_out(record))),
                None if is_live => return Ok(None),
                None => self.catch_up()?,
            }
        }
    }

    fn hand_out(&mut self, record: Record) -> Record {
        self.seq = record.seq.unwrap_or(self.seq);
        self.is_in_reply = is_delta(&record.event) || self.is_in_reply && !ends_reply(&record.event);
        record
    }

    fn catch_up(&mut self) -> Result<(), Error> {
        let feed = self.feed.clone();
        if self.is_in_reply {
            self.backlog
                .push_back(live(Event::ReplyDiscarded { reason: "the reader fell behind".to_owned() }));
        } else if !self.join(&mut feed.state.lock()) {
            // A commit reaches the database a moment before the feed. Reading it early would deliver it twice.
            let unread = feed.state.lock().last_seq - self.seq;
            self.backlog.extend(feed.store.read(feed.session, self.seq, unread.min(PAGE) as u32)?);
            if self.backlog.is_empty() {
                return Err(Error::failed("the session has been deleted"));
            }
        }
        Ok(())
    }

    /// Starts to get live events, unless stored ones are still unread.
    fn join(&mut self, state: &mut State) -> bool {
        if self.seq < state.last_seq {
            return false;
        }
        self.mailbox.queue.lock().is_live = true;
        state.mailboxes.push(Arc::downgrade(&self.mailbox));
        if !state.reasoning.is_empty() {
            self.backlog.push_back(live(Event::ReasoningDelta { text: state.reasoning.clone() }));
        }
        if !state.text.is_empty() {
            self.backlog.push_back(live(Event::TextDelta { text: state.text.clone() }));
        }
        true
    }
}

fn live(event: Event) -> Record {
    Record { event, seq: None }
}

fn is_delta(event: &Event) -> bool {
    matches!(event, Event::TextDelta { .. } | Event::ReasoningDelta { .. })
}

fn ends_reply(event: &Event) -> bool {
    matches!(event, Event::AssistantMessage(_) | Event::ReplyDiscarded { .. } | Event::TurnFinished { .. })
}

/// Roughly the memory that an event holds.
fn weight(event: &Event) -> usize {
    let images = |images: &[lair_protocol::Image]| images.iter().map(|image| image.data.len()).sum::<usize>();
    size_of::<Record>()
        + match event {
            Event::TextDelta { text } | Event::ReasoningDelta { text } | Event::ToolOutput { text, .. } => {
                text.len()
            }
            Event::UserMessage(message) => message.text.len() + images(&message.images),
            Event::AssistantMessage(reply) => reply.text.len() + reply.reasoning.len(),
            Event::ToolCall(call) => {
                call.arguments.values().filter_map(|value| value.as_str()).map(str::len).sum()
            }
            Event::ToolResult(result) => result.content.len() + images(&result.images),
            _ => 0,
        }
}
