//! Answering what a session waits for, also if it began to wait before the server started.

use lair_protocol::{Answer, Event, Permission, Question, Remember, Request};

use super::{Activity, Handle};
use crate::error::{ApiError, Result};

/// Little is stored while a turn waits, so what it waits for is among this many last events.
const TAIL: u32 = 128;

impl Handle {
    /// The `request_opened` or `relay_message` that is not answered yet.
    pub fn awaited(&self) -> Result<Option<Event>> {
        let last_seq = self.app.runtime.store().get(self.id())?.last_seq;
        let mut tail = self.log(last_seq.saturating_sub(TAIL.into()), TAIL)?.into_iter().map(|it| it.event);
        let last = tail.rfind(|event| {
            opens_wait(event)
                || matches!(event, Event::RequestAnswered { .. } | Event::AssistantMessage(_))
                || matches!(event, Event::TurnFinished { .. } | Event::Rewound { .. })
        });
        Ok(last.filter(opens_wait))
    }

    pub async fn answer(&self, request_id: String, answer: Answer) -> Result<()> {
        match self.awaited()? {
            Some(Event::RequestOpened { request_id: open, question, .. }) if open == request_id => {
                self.check(&question, &answer)?
            }
            _ => {
                return Err(not_waiting(
                    "nothing is waiting for this answer. It may have been given already",
                ));
            }
        }
        self.hand_in(Request::Answer { request_id, answer }).await
    }

    /// The reply of a web chat. If it is refused, a `notice` says why.
    pub async fn relay_reply(&self, text: String) -> Result<()> {
        match self.awaited()? {
            Some(Event::RelayMessage(_)) => self.hand_in(Request::RelayReply { text }).await,
            _ => Err(not_waiting("no message is waiting for a reply from a web chat")),
        }
    }

    fn check(&self, question: &Question, answer: &Answer) -> Result<()> {
        match (question, answer) {
            (Question::Question { .. }, Answer::Approve { .. }) => Err(ApiError::invalid(
                "this is a question, which takes an answer of the kind `text` or `deny`",
            )),
            (Question::Approval { permissions, .. }, Answer::Approve { remember })
                if !self.caller.is_operator() =>
            {
                let stays_inside = |it: &&Permission| {
                    use Permission::{LargeWrite, Rule, Tool, WithoutUndo};
                    matches!(it, Tool(_) | Rule(_) | LargeWrite | WithoutUndo)
                };
                match permissions.iter().find(|permission| !stays_inside(permission)) {
                    Some(wider) => Err(ApiError::forbidden(format!(
                        "this call needs {wider}, which only the server's operator may approve. You can deny it"
                    ))),
                    None if *remember == Remember::Always => {
                        Err(ApiError::forbidden("only the server's operator may approve something for good"))
                    }
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    async fn hand_in(&self, request: Request) -> Result<()> {
        if self.slot.activity() == Activity::Idle {
            self.resume().await?;
            self.slot.until(|activity| activity != Activity::Running).await;
        }
        self.load().await?.send(request).await.map(drop).map_err(not_waiting)
    }
}

fn opens_wait(event: &Event) -> bool {
    matches!(event, Event::RequestOpened { .. } | Event::RelayMessage(_))
}

fn not_waiting(cause: impl std::fmt::Display) -> ApiError {
    ApiError::conflict("NOT_WAITING", cause)
}
