//! The state of a session that this process writes: its work, what it waits for, and its unread messages.
//!
//! The journal shows each event to this state before any reader gets it. So a client that hears of a question can
//! answer it, and one that hears of a turn's end finds the session free.

use lair_protocol::{Answer, Event, UserMessage, Wait};
use lair_store::Lock;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::Error;

#[derive(Default)]
pub(crate) struct Live {
    /// The messages that the model has not read yet, each with its id.
    pub unread: Vec<(String, UserMessage)>,
    wait: Option<Wait>,
    answer: Option<(String, Answering)>,
    work: Option<Work>,
    last_work: WorkId,
}

pub(crate) type WorkId = u64;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WorkKind {
    Turn,
    /// Such as a summary, an undo or the user's own command.
    Other,
}

/// A session does one piece of work at a time.
struct Work {
    id: WorkId,
    kind: WorkKind,
    interrupt: CancellationToken,
    has_new_message: bool,
    _lock: Option<Lock>,
}

/// How far the answer to a request has got.
enum Answering {
    Awaited(oneshot::Sender<Answer>),
    /// It came after a restart, and is kept until the resumed turn asks again.
    Early(Answer),
    Delivered,
}

impl Live {
    pub fn new(wait: Option<Wait>, unread: Vec<(String, UserMessage)>) -> Self {
        Self { wait, unread, ..Self::default() }
    }

    pub fn is_working(&self) -> bool {
        self.work.is_some()
    }

    /// A request stops waiting when it is answered, which is a moment before the log says so.
    pub fn wait(&self) -> Option<&Wait> {
        self.wait.as_ref().filter(|wait| match &self.answer {
            Some((id, Answering::Early(_) | Answering::Delivered)) => wait.request_id() != Some(id),
            _ => true,
        })
    }

    /// Whether the log ends on a wait, answered or not.
    pub fn is_paused(&self) -> bool {
        self.wait.is_some()
    }

    /// Takes in an event, and returns whether the state has changed.
    pub fn apply(&mut self, event: &Event, is_stored: bool) -> bool {
        let is_changed =
            Wait::after(event).is_some_and(|wait| std::mem::replace(&mut self.wait, wait) != self.wait);
        let Some(turn) = self.work.as_mut().filter(|work| work.kind == WorkKind::Turn) else {
            return is_changed;
        };
        if !matches!(event, Event::TurnFinished { .. }) {
            return is_changed;
        }
        // A message that came too late for this turn starts the next, unless the log cannot be written.
        if is_stored && !self.unread.is_empty() {
            turn.interrupt = CancellationToken::new();
        } else {
            self.work = None;
        }
        self.answer = None;
        true
    }

    pub fn begin(&mut self, kind: WorkKind, lock: impl FnOnce() -> Option<Lock>) -> Result<WorkId, Error> {
        if self.is_working() {
            return Err(Error::Busy);
        }
        self.last_work += 1;
        let (id, interrupt) = (self.last_work, CancellationToken::new());
        self.work = Some(Work { id, kind, interrupt, has_new_message: false, _lock: lock() });
        Ok(id)
    }

    /// Ends the work `id`, if it has not ended. Where a message has waited for that, the work becomes a turn instead,
    /// and this returns true.
    pub fn end(&mut self, id: WorkId) -> bool {
        let Some(work) = self.work.as_mut().filter(|work| work.id == id) else { return false };
        if work.kind == WorkKind::Other && work.has_new_message {
            (work.kind, work.interrupt) = (WorkKind::Turn, CancellationToken::new());
            return true;
        }
        (self.work, self.answer) = (None, None);
        false
    }

    /// The token that interrupts the work `id`, for as long as that work goes on.
    pub fn interrupt_of(&self, id: WorkId) -> Option<CancellationToken> {
        self.work.as_ref().filter(|work| work.id == id).map(|work| work.interrupt.clone())
    }

    pub fn interrupt(&self) {
        if let Some(work) = &self.work {
            work.interrupt.cancel();
        }
    }

    pub fn add_message(&mut self, id: String, message: UserMessage) {
        self.unread.push((id, message));
        if let Some(work) = &mut self.work {
            work.has_new_message = true;
        }
    }

    pub fn expect_answer(&mut self, request_id: &str) -> oneshot::Receiver<Answer> {
        let (sender, receiver) = oneshot::channel();
        let answering = match self.answer.take() {
            Some((id, Answering::Early(answer))) if id == request_id => {
                let _ = sender.send(answer);
                Answering::Delivered
            }
            _ => Answering::Awaited(sender),
        };
        self.answer = Some((request_id.to_owned(), answering));
        receiver
    }

    pub fn answer(&mut self, request_id: String, answer: Answer) -> Result<(), Error> {
        if self.wait().and_then(Wait::request_id) != Some(&request_id) {
            return Err(Error::NotWaiting(
                "nothing is waiting for this answer. It may have been given already",
            ));
        }
        if self.work.as_ref().is_some_and(|work| work.kind == WorkKind::Other) {
            return Err(Error::Busy);
        }
        let answering = match self.answer.take() {
            Some((id, Answering::Awaited(sender))) if id == request_id => {
                // The turn stops listening only when it is interrupted, and then the answer no longer matters.
                let _ = sender.send(answer);
                Answering::Delivered
            }
            _ => Answering::Early(answer),
        };
        self.answer = Some((request_id, answering));
        Ok(())
    }
}
