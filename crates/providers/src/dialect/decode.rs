//! What decoding a reply takes in every dialect.

use lair_protocol::{Progress, ProviderErrorKind, Reply, Usage};
use serde_json::{Value, json};

use super::Dialect;
use crate::{
    event_stream::EventStream,
    failure::Failure,
    frame::{Frame, Framer},
    model::OnProgress,
    search::Search,
};

/// Far more than any output limit allows, yet a server that never stops cannot fill the memory.
const MAX_REPLY_BYTES: usize = 16 << 20;
const MAX_PARTS: usize = 4096;
/// Each token comes in an envelope of some hundred bytes.
const MAX_STREAM_BYTES: usize = 512 << 20;

/// One dialect's reading of a stream.
pub(super) trait Decoder: Send {
    /// Reads one event. Those that it does not know, it ignores.
    fn event(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<(), Failure>;

    /// Adds the calls to a whole reply, and returns what must be replayed with it.
    fn finish(&mut self, reply: &mut Reply) -> Option<Value>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// No event of this dialect has come.
    Waiting,
    Streaming,
    /// The reply is whole, but its token counts may follow.
    Whole,
    /// Nothing more will follow.
    Closed,
}

/// A reply while it arrives.
pub(super) struct Draft<'a> {
    pub reply: Reply,
    phase: Phase,
    failure: Option<Failure>,
    bytes: usize,
    parts: usize,
    progress: OnProgress<'a>,
}

impl Draft<'_> {
    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn reach(&mut self, phase: Phase) {
        self.phase = self.phase.max(phase);
    }

    /// Fails the reply, but only after the token counts that may still follow.
    pub fn fail(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
    }

    pub fn text(&mut self, delta: &str) {
        if !delta.is_empty() {
            self.keep(delta.len());
            self.reply.text.push_str(delta);
            (self.progress)(Progress::Text(delta));
        }
    }

    pub fn reasoning(&mut self, delta: &str) {
        if !delta.is_empty() {
            self.keep(delta.len());
            self.reply.reasoning.push_str(delta);
            (self.progress)(Progress::Reasoning(delta));
        }
    }

    /// Counts bytes that a decoder holds on to towards the reply's limit.
    pub fn keep(&mut self, bytes: usize) {
        self.bytes += bytes;
    }

    /// Counts a new call or block towards the reply's limits.
    pub fn keep_part(&mut self, part: &Value) {
        self.parts += 1;
        self.keep(part.to_string().len());
    }

    pub fn check_size(&self) -> Result<(), Failure> {
        if self.parts > MAX_PARTS {
            return Err(Failure::new(
                ProviderErrorKind::Rejected,
                format!("its reply has more than {MAX_PARTS} parts"),
            ));
        }
        if self.bytes > MAX_REPLY_BYTES { Err(Failure::too_large("reply", MAX_REPLY_BYTES)) } else { Ok(()) }
    }
}

/// Turns the body of a response into a reply.
pub(crate) struct Decoding<'a> {
    /// The framing around the usual one, where there is any.
    wrapping: Option<EventStream>,
    framer: Framer,
    events: Events<'a>,
    received: usize,
}

struct Events<'a> {
    dialect: Dialect,
    decoder: Box<dyn Decoder>,
    draft: Draft<'a>,
    /// The first event, while none has been of this dialect.
    unknown: Option<Value>,
    search: Option<Search>,
}

impl<'a> Decoding<'a> {
    pub fn new(dialect: Dialect, progress: OnProgress<'a>) -> Self {
        let draft = Draft {
            reply: Reply::default(),
            phase: Phase::Waiting,
            failure: None,
            bytes: 0,
            parts: 0,
            progress,
        };
        let events = Events { dialect, decoder: dialect.decoder(), draft, unknown: None, search: None };
        Self { wrapping: None, framer: Framer::default(), events, received: 0 }
    }

    pub fn unwrap_event_stream(&mut self) {
        self.wrapping = Some(EventStream::default());
    }

    /// What the provider's own search has found, if one is asked for.
    pub fn search(&mut self) -> &mut Option<Search> {
        &mut self.events.search
    }

    pub fn phase(&self) -> Phase {
        self.events.draft.phase
    }

    /// A number that grows whenever more of the reply has come, and not for pings.
    pub fn headway(&self) -> usize {
        self.events.draft.bytes
    }

    /// What the server has counted, for a reply that has failed.
    pub fn usage(&self) -> Usage {
        self.events.draft.reply.usage
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.received += bytes.len();
        if self.received > MAX_STREAM_BYTES {
            return Err(Failure::too_large("stream", MAX_STREAM_BYTES));
        }
        let fed = self.frame(bytes);
        if self.phase() == Phase::Closed { Ok(()) } else { fed }
    }

    fn frame(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        let mut feed = |bytes: &[u8]| self.framer.feed(bytes, &mut |frame| self.events.read(frame));
        let Some(wrapping) = &mut self.wrapping else { return feed(bytes) };
        wrapping.push(bytes);
        while let Some(event) = wrapping.next_event()? {
            feed(&[b"data: ", &event[..], b"\n\n"].concat())?;
        }
        Ok(())
    }

    /// The reply, if it is whole at the end of the body.
    pub fn finish(&mut self) -> Result<Reply, Failure> {
        let rest = self.framer.finish(&mut |frame| self.events.read(frame));
        let Events { dialect, decoder, draft, unknown, .. } = &mut self.events;
        if let Some(failure) = draft.failure.take() {
            return Err(failure);
        }
        if draft.phase < Phase::Whole || (draft.phase == Phase::Whole && rest != Err(Failure::cut())) {
            rest?;
        }
        match (draft.phase, unknown) {
            (Phase::Whole | Phase::Closed, _) => {
                let mut reply = std::mem::take(&mut draft.reply);
                reply.replay = decoder.finish(&mut reply).map(|replay| json!({dialect.name(): replay}));
                Ok(reply)
            }
            (Phase::Waiting, Some(event)) => Err(Failure::foreign(&event.to_string())),
            (Phase::Waiting, None) if !self.framer.stray().is_empty() => {
                Err(Failure::foreign(self.framer.stray()))
            }
            _ => Err(Failure::cut()),
        }
    }
}

impl Events<'_> {
    fn read(&mut self, frame: Frame) -> Result<(), Failure> {
        let event = match (frame, self.draft.phase) {
            (_, Phase::Closed) | (Frame::Done, Phase::Waiting) => return Ok(()),
            (Frame::Done, phase) => {
                // This marker proves a complete reply only in Chat Completions, since gateways add it to any stream.
                if self.dialect == Dialect::Chat || phase == Phase::Whole {
                    self.draft.reach(Phase::Closed);
                }
                return Ok(());
            }
            (Frame::Event(event), _) => event,
        };
        self.search.iter_mut().for_each(|search| search.read(&event));
        // An error may come with token counts, which the decoder reads.
        let phase = self.draft.phase;
        let decoded = self.decoder.event(&event, &mut self.draft);
        if let Some(failure) = Failure::in_event(&event) {
            self.draft.phase = phase;
            return Err(failure);
        }
        decoded?;
        self.draft.check_size()?;
        if self.draft.phase == Phase::Waiting && event["type"] != "ping" {
            self.unknown.get_or_insert(event);
        }
        Ok(())
    }
}
