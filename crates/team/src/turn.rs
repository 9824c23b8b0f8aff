//! Seeing a session's turn through to its end, with nobody at the keyboard.

use std::pin::pin;

use lair_protocol::{Ending, Event, ProviderErrorKind, Request, UserMessage};
use lair_runtime::{Error, Session};
use tokio_util::sync::CancellationToken;

use crate::Answer;

/// How a turn begins.
pub enum Opening {
    Prompt(UserMessage),
    /// With this answer, unless the session has had it.
    Answer(Answer),
    /// It finishes the turn that was stopped.
    Resume,
}

pub struct Ended {
    pub reason: Ending,
    /// The answer or the cause.
    pub text: String,
    pub error_kind: Option<ProviderErrorKind>,
}

/// `hear` gets each of its events. The session is free again when it returns.
pub async fn take_turn(
    session: &Session,
    opening: Opening,
    hear: &mut (dyn FnMut(&Event) + Send),
    interrupt: &CancellationToken,
) -> Result<Ended, Error> {
    let mut events = session.events(session.last_seq());
    let mut turn = pin!(begin(session, opening));
    let (mut has_ended, mut is_interrupted) = (false, false);
    loop {
        tokio::select! {
            // The turn must have begun before it can be interrupted.
            biased;
            ended = &mut turn, if !has_ended => has_ended = ended.map(|_| true)?,
            () = interrupt.cancelled(), if !is_interrupted => {
                is_interrupted = true;
                drop(session.send(Request::Interrupt));
            }
            record = events.next() => {
                let record = record?.ok_or_else(|| Error::failed("a session closed in the middle of its turn"))?;
                hear(&record.event);
                if let Event::TurnFinished { reason, text, error_kind, .. } = record.event {
                    if !has_ended {
                        turn.await?;
                    }
                    return Ok(Ended { reason, text, error_kind });
                }
            }
        }
    }
}

async fn begin(session: &Session, opening: Opening) -> Result<Option<Ending>, Error> {
    match opening {
        Opening::Prompt(message) => session.send(Request::Prompt(message)).await,
        Opening::Answer(Answer { id, message }) if !session.has_message(&id)? => {
            session.send_once(&id, UserMessage::new(message)).await
        }
        Opening::Answer(_) | Opening::Resume => session.send(Request::Continue).await,
    }
}
