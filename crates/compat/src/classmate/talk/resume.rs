//! Resuming a stream: the server offers it, the client acknowledges, and it comes from its start.

use lair_protocol::mint_id;
use lair_server::error::Result;

use super::{ChatSocket, Origin, Response, ServerFrame, Stream, stream_id};
use crate::ui::History;

#[derive(Clone)]
pub(super) struct Offer {
    id: String,
    /// The answered request that the stream continues from. Without one, the stream is the whole of the last message.
    answered: Option<String>,
}

impl Offer {
    pub fn replay(history: &History) -> Self {
        Self { id: stream_id(history), answered: None }
    }

    /// Offers what follows an answer. It gets a new id, because the client may have ignored part of it under the old
    /// one.
    pub fn continuation(request_id: &str) -> Self {
        Self { id: mint_id("stream"), answered: Some(request_id.to_owned()) }
    }

    pub fn is_continuation(&self) -> bool {
        self.answered.is_some()
    }
}

impl ChatSocket {
    pub(super) async fn make_offer(&mut self, offer: Offer, probe_id: Option<String>) {
        self.send(ServerFrame::Resuming { id: &offer.id, probe_id }).await;
        self.offer = Some(offer);
    }

    pub(super) async fn probe(&mut self, probe_id: Option<String>) -> Result<()> {
        self.has_probed = true;
        let history = self.to.chat.history().await?;
        let origin = self.following.stream().map(|stream| stream.origin);
        let is_attached = matches!(origin, Some(Origin::Request | Origin::Continuation));
        // A probe may cross the offer that it asks for, and the client takes whichever id it hears first.
        let offer = match (self.offer.clone().filter(Offer::is_continuation), &self.answered) {
            (Some(offer), _) => offer,
            (None, Some(request_id)) => Offer::continuation(request_id),
            _ if !is_attached && self.to.chat.is_streaming(&history)? => Offer::replay(&history),
            _ => {
                // The reply may have ended, or begun to wait, while the client was away.
                if origin.is_none() && !history.messages.is_empty() {
                    self.send(ServerFrame::Messages { messages: &history.messages }).await;
                }
                let reason = if origin.is_some() { "attached" } else { "idle" };
                self.send(ServerFrame::NothingToResume { reason, probe_id }).await;
                return Ok(());
            }
        };
        self.answered.clone_from(&offer.answered);
        self.end_stream_for(&offer.id).await;
        self.follow_log(history.last_seq)?;
        self.make_offer(offer, probe_id).await;
        Ok(())
    }

    pub(super) async fn resume(&mut self, id: &str) -> Result<()> {
        let Some(Offer { id, answered }) = self.offer.take_if(|offer| offer.id == id) else { return Ok(()) };
        if let Some(request_id) = answered {
            return self.go_on(id, &request_id).await;
        }
        let history = self.to.chat.history().await?;
        if stream_id(&history) == id && self.to.chat.is_streaming(&history)? {
            let reply = self.to.chat.replay(&history)?;
            self.begin(Stream { id, reply, origin: Origin::Replay }).await;
            return Ok(());
        }
        // The stream has ended since it was offered.
        self.send(ServerFrame::Response(Response::of(&id, None))).await;
        if self.following.stream().is_none() { self.catch_up().await } else { Ok(()) }
    }
}
