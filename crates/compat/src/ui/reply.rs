//! One stream of chunks. Dropping it leaves the turn running.

use std::{collections::VecDeque, convert::Infallible};

use axum::response::{
    IntoResponse, Response,
    sse::{self, KeepAlive, Sse},
};
use futures_util::{StreamExt, stream};
use lair_protocol::{Author, Ending, Event, Record};
use lair_server::{
    error::Result,
    hub::{Handle, Watch},
};
use serde_json::json;

use super::{
    chunk::{Approvals, Chunk},
    history::{History, reply_id},
    translator::Translator,
};

pub(crate) struct Reply {
    watch: Watch,
    translator: Translator,
    queue: VecDeque<Chunk>,
    stage: Stage,
    /// A request that the client has answered already, and at which the stream therefore does not stop.
    answered: Option<String>,
    seq: u64,
}

#[derive(PartialEq)]
enum Stage {
    BeforeMessage,
    Replying,
    Over,
}

impl Reply {
    /// Streams the reply to the user's first message after the event `seq`.
    pub(super) fn to_next_message(session: &Handle, approvals: Approvals, seq: u64) -> Result<Self> {
        let (watch, translator) = (session.watch(seq)?, Translator::new(approvals));
        Ok(Self {
            watch,
            translator,
            queue: VecDeque::new(),
            stage: Stage::BeforeMessage,
            answered: None,
            seq,
        })
    }

    /// The last message from its start, and then the rest of it.
    pub(super) fn replay(session: &Handle, approvals: Approvals, history: &History) -> Result<Self> {
        let mut reply = Self::to_next_message(session, approvals, history.last_seq)?;
        reply.begin(history.tail.first().and_then(|record| record.seq).map(reply_id));
        reply.queue.extend(history.tail.iter().flat_map(|record| reply.translator.translate(&record.event)));
        reply.stop_if_asked();
        Ok(reply)
    }

    /// What has followed the stream that ended with this request. `None` if it is not of the last message.
    pub(super) fn after_answer(
        session: &Handle,
        approvals: Approvals,
        history: &History,
        request: &str,
    ) -> Result<Option<Self>> {
        let opens = |it: &Record| matches!(&it.event, Event::RequestOpened { request_id, .. } if request_id == request);
        let Some(place) = history.tail.iter().position(opens) else { return Ok(None) };
        let mut reply =
            Self::to_next_message(session, approvals, history.tail[place].seq.unwrap_or_default())?;
        history.tail[..=place].iter().for_each(|record| drop(reply.translator.translate(&record.event)));
        reply.answered = Some(request.to_owned());
        reply.begin(None);
        Ok(Some(reply))
    }

    /// The last stored event that it has taken.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// The chunks that it has without waiting.
    pub fn take_backlog(&mut self) -> VecDeque<Chunk> {
        std::mem::take(&mut self.queue)
    }

    /// It is safe to cancel.
    pub async fn next(&mut self) -> Option<Chunk> {
        while self.queue.is_empty() && self.stage != Stage::Over {
            match self.watch.next().await {
                Ok(Some(record)) => self.take(record),
                Ok(None) => self.end(Chunk::Error { error_text: "the server has stopped".to_owned() }),
                Err(error) => self.end(Chunk::Error { error_text: error.error }),
            }
        }
        self.queue.pop_front()
    }

    fn take(&mut self, Record { event, seq }: Record) {
        self.seq = seq.unwrap_or(self.seq);
        match (&self.stage, &event) {
            (Stage::BeforeMessage, Event::UserMessage(message)) if message.author == Author::User => {
                return self.begin(seq.map(reply_id));
            }
            // The log could not be written, so the message will never come.
            (Stage::BeforeMessage, Event::TurnFinished { .. }) if seq.is_none() => {}
            (Stage::BeforeMessage, _) => return,
            _ => self.queue.extend(self.translator.translate(&event)),
        }
        match event {
            Event::TurnFinished { reason: Ending::Done, .. } => {
                self.end(Chunk::Finish { finish_reason: "stop" })
            }
            Event::TurnFinished { reason: Ending::Interrupted, .. } => self.end(Chunk::Abort),
            Event::TurnFinished { text, .. } => self.end(Chunk::Error { error_text: text }),
            _ => self.stop_if_asked(),
        }
    }

    fn begin(&mut self, message_id: Option<String>) {
        self.stage = Stage::Replying;
        self.queue.push_back(Chunk::Start { message_id });
    }

    fn stop_if_asked(&mut self) {
        if self.translator.asked().is_some_and(|asked| Some(&asked.request_id) != self.answered.as_ref()) {
            self.end(Chunk::Finish { finish_reason: "tool-calls" });
        }
    }

    fn end(&mut self, last: Chunk) {
        self.stage = Stage::Over;
        self.queue.push_back(last);
    }
}

/// Sends the chunks as server-sent events.
impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let chunks = stream::unfold(self, |mut reply| async { Some((reply.next().await?, reply)) });
        let lines = chunks.map(|chunk| json!(chunk).to_string()).chain(stream::iter(["[DONE]".to_owned()]));
        let events = lines.map(|line| Ok::<_, Infallible>(sse::Event::default().data(line)));
        // The second header asks nginx not to hold the stream back.
        let headers = [("x-vercel-ai-ui-message-stream", "v1"), ("x-accel-buffering", "no")];
        (headers, Sse::new(events).keep_alive(KeepAlive::default())).into_response()
    }
}
