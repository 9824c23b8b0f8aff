//! The frames that change a chat.

use std::time::Duration;

use lair_protocol::{Event, mint_id};
use lair_server::{
    error::{ApiError, Result},
    extract,
};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::{ChatSocket, News, Offer, Origin, Response, ServerFrame, Stream, stream_id};
use crate::ui::{Input, Part, Reply, Submission, checked_id};

/// How long an early answer waits for its request to open. A client can answer a call as soon as it sees it, which is a
/// moment before the turn starts to wait.
const EARLY_ANSWER: Duration = Duration::from_secs(2);

impl ChatSocket {
    pub(super) async fn request(&mut self, id: String, init: &Value) -> Result<()> {
        match self.submit(checked_id(&id)?, init).await {
            Ok(reply) => {
                self.offer.take_if(|offer| offer.is_continuation());
                self.begin(Stream { id, reply, origin: Origin::Request }).await;
            }
            Err(error) => self.send(ServerFrame::Response(Response::refusal(&id, error))).await,
        }
        Ok(())
    }

    async fn submit(&mut self, id: &str, init: &Value) -> Result<Reply> {
        let body =
            init["body"].as_str().ok_or_else(|| ApiError::invalid("`init.body` must be JSON in a string"))?;
        let submission: Submission = extract::parse_flat(body.as_bytes())?;
        // Classmate's own client sends the AI SDK's body, which names the chat. Newer transports leave that out.
        if submission.id.is_none() && submission.has_trigger() {
            self.to.note_newer_client();
        }
        match (self.to.read(submission)?, self.answered.take()) {
            (Input::Answered(_), Some(request_id)) => self.to.chat.after_answer(&request_id).await,
            (Input::Message(mut message), _) => {
                message.label.request = Some(id.to_owned());
                self.to.chat.submit(Input::Message(message)).await
            }
            (input, _) => self.to.chat.submit(input).await,
        }
    }

    /// The answer takes effect at once. Without `auto_continue`, the client's next request streams what followed.
    pub(super) async fn answer(
        &mut self,
        tool_call_id: String,
        part: Part,
        auto_continue: Option<bool>,
    ) -> Result<()> {
        self.let_stream_end().await?;
        let part = Part { tool_call_id: Some(tool_call_id), ..part };
        let (request_id, message) = self.to.chat.answer(&[part]).await?;
        self.send(ServerFrame::MessageUpdated { message: &message }).await;
        (self.answered, self.offer) = (Some(request_id.clone()), None);
        if auto_continue != Some(true) {
            return Ok(());
        }
        let offer = Offer::continuation(&request_id);
        if self.has_probed {
            // Such a client reads only the streams that it has acknowledged.
            self.make_offer(offer, None).await;
            return Ok(());
        }
        // The client may need an offer although it has not probed yet, so the offer is kept for its first probe.
        self.offer = Some(offer);
        self.go_on(mint_id("stream"), &request_id).await
    }

    /// Streams what has followed an answer.
    pub(super) async fn go_on(&mut self, id: String, request_id: &str) -> Result<()> {
        self.answered = None;
        let reply = self.to.chat.after_answer(request_id).await?;
        self.begin(Stream { id, reply, origin: Origin::Continuation }).await;
        Ok(())
    }

    async fn let_stream_end(&mut self) -> Result<()> {
        let deadline = Instant::now() + EARLY_ANSWER;
        while self.following.stream().is_some()
            && Instant::now() < deadline
            && let Ok(Ok(News::Chunk(chunk))) = timeout_at(deadline, self.following.next()).await
        {
            self.forward(chunk).await?;
        }
        Ok(())
    }

    /// Cancels the reply with this id. The id of an earlier reply is ignored.
    pub(super) async fn cancel(&mut self, id: &str) -> Result<()> {
        let is_streamed = self.following.stream().is_some_and(|stream| stream.id == id);
        if is_streamed || stream_id(&self.to.chat.history().await?) == id {
            self.to.chat.session.stop().await?;
        }
        Ok(())
    }

    /// The conversation starts afresh. Files and study records stay as they are.
    pub(super) async fn clear(&mut self) -> Result<()> {
        let session = self.to.chat.session.clone();
        session.stop().await?;
        if session.view()?.last_seq > 0 {
            session.import(|_| Ok((vec![Event::Rewound { to_seq: 0, redo: false }], ()))).await?;
        }
        (self.answered, self.offer) = (None, None);
        self.forward(None).await?;
        self.follow_log(session.view()?.last_seq)
    }
}
