//! One stream of chunks. Dropping it leaves the turn running.

use std::collections::VecDeque;

use axum::response::{IntoResponse, Response, sse};
use futures_util::{StreamExt, stream};
use lair_protocol::{Author, Ending, Event, Record};
use lair_server::{error::Result, extract::event_stream, hub::Watch};
use serde_json::json;

use super::{
    chat::Chat,
    chunk::Chunk,
    history::{History, reply_id},
    input::not_waiting,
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

impl Chat {
    /// Streams the reply to the user's first message after the event `seq`.
    pub(super) fn reply_after(&self, seq: u64) -> Result<Reply> {
        Ok(Reply {
            watch: self.session.watch(seq)?,
            translator: Translator::new(self.approvals),
            queue: VecDeque::new(),
            stage: Stage::BeforeMessage,
            answered: None,
            seq,
        })
    }

    /// The last message from its start, and then the rest of it.
    pub fn replay(&self, history: &History) -> Result<Reply> {
        let mut reply = self.reply_after(history.last_seq)?;
        reply.begin(history.tail.first().and_then(|record| record.seq).map(reply_id));
        reply.queue.extend(history.tail.iter().flat_map(|record| reply.translator.translate(&record.event)));
        reply.stop_if_asked();
        Ok(reply)
    }

    /// What has followed the stream that ended with this request, which must be of the last message.
    pub async fn after_answer(&self, request: &str) -> Result<Reply> {
        let tail = self.history().await?.tail;
        let opens = |it: &Record| matches!(&it.event, Event::RequestOpened { request_id, .. } if request_id == request);
        let place = tail.iter().position(opens).ok_or_else(not_waiting)?;
        let mut reply = self.reply_after(tail[place].seq.unwrap_or_default())?;
        tail[..=place].iter().for_each(|record| drop(reply.translator.translate(&record.event)));
        reply.answered = Some(request.to_owned());
        reply.begin(None);
        Ok(reply)
    }
}

impl Reply {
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
        let events = lines.map(|line| Ok(sse::Event::default().data(line)));
        ([("x-vercel-ai-ui-message-stream", "v1")], event_stream(events.boxed())).into_response()
    }
}
