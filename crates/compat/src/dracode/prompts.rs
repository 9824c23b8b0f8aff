//! Whatever a turn waits for is a `prompt`: a question, an approval, or a web chat's reply.

use std::time::Duration;

use lair_protocol::{Answer, Permission, Question, RelayMessage, Remember, Request};
use lair_server::hub::Handle;
use tokio::time::Instant;

use super::frames::{Frame, FrameSender};

/// Any other answer to an approval denies it.
const CONSENT: [&str; 5] = ["yes", "y", "ok", "allow", "approve"];

/// A session waits for one thing at a time.
pub(super) struct Prompts<'a> {
    session: &'a Handle,
    sender: &'a FrameSender,
    open: Option<Prompt>,
}

struct Prompt {
    id: String,
    kind: Kind,
    frame: Frame,
    /// `None` once it has been answered.
    deadline: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Question,
    Approval,
    Relay,
}

pub(super) fn not_waiting() -> Frame {
    Frame::stream("warning", "No prompt with this promptId is waiting. It may have timed out")
}

impl<'a> Prompts<'a> {
    pub fn new(session: &'a Handle, sender: &'a FrameSender) -> Self {
        Self { session, sender, open: None }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.open.as_ref()?.deadline
    }

    pub fn close(&mut self) {
        self.open = None;
    }

    pub async fn open_request(&mut self, id: String, question: Question, call: Option<String>) {
        let (kind, question, context) = match question {
            Question::Question { question, context } => (Kind::Question, question, context),
            Question::Approval { permissions, .. } => {
                let needs = permissions.iter().map(Permission::to_string).collect::<Vec<_>>().join(" and ");
                (Kind::Approval, format!("This call needs {needs}. Allow it? (yes/no)"), call)
            }
            _ => return drop(self.session.cancel().await),
        };
        self.sender.send(Frame::stream("prompt", format!("QUESTION: {question}"))).await;
        if let Some(context) = &context {
            self.sender.send(Frame::stream("prompt", format!("CONTEXT: {context}"))).await;
        }
        self.ask(Frame::prompt(&id, question, context), id, kind).await;
    }

    pub async fn open_relay(&mut self, message: &RelayMessage) {
        let id = format!("relay-{}", message.number);
        let text = message.parts.iter().map(|part| &*part.text).collect::<Vec<_>>().join("\n\n");
        let frame = Frame::prompt(&id, "Paste this into a web chat, and answer with its reply", Some(text));
        self.ask(frame, id, Kind::Relay).await;
    }

    /// A web chat's reply is refused with a warning, and the turn waits for another.
    pub async fn repeat_relay(&mut self) {
        if let Some(Prompt { id, kind, frame, .. }) =
            self.open.take_if(|open| open.kind == Kind::Relay && open.deadline.is_none())
        {
            self.ask(frame, id, kind).await;
        }
    }

    async fn ask(&mut self, frame: Frame, id: String, kind: Kind) {
        self.sender.send(frame.clone()).await;
        let deadline = Instant::now() + Duration::from_secs(self.session.app().limits.answer_seconds);
        self.open = Some(Prompt { id, kind, frame, deadline: Some(deadline) });
    }

    pub async fn answer(&mut self, id: Option<String>, text: String) {
        let is_meant = |open: &&mut Prompt| Some(&open.id) == id.as_ref() && open.deadline.is_some();
        let Some(open) = self.open.as_mut().filter(is_meant) else {
            return self.sender.send(not_waiting()).await;
        };
        open.deadline = None;
        let (id, kind) = (open.id.clone(), open.kind);
        self.sender.send(Frame::stream("prompt", format!("USER RESPONSE: {text}"))).await;
        let word = text.trim().trim_end_matches(['.', '!']).to_lowercase();
        let outcome = match kind {
            Kind::Relay => self.session.request(Request::RelayReply { text }).await,
            Kind::Approval if CONSENT.contains(&&*word) => {
                self.session.answer(id.clone(), Answer::Approve { remember: Remember::Once }).await
            }
            Kind::Approval if word.is_empty() => self.session.answer(id.clone(), denial(None)).await,
            Kind::Approval => self.session.answer(id.clone(), denial(Some(text))).await,
            Kind::Question => self.session.answer(id.clone(), Answer::Text { text }).await,
        };
        if let Err(error) = outcome {
            self.sender.send(Frame::stream("warning", &error)).await;
            match kind {
                Kind::Relay => self.repeat_relay().await,
                _ => drop(self.session.answer(id, denial(Some(error.error))).await),
            }
        }
    }

    pub async fn expire(&mut self) {
        let Some(Prompt { id, kind, .. }) = self.open.take() else { return };
        self.sender.send(Frame::stream("warning", "No response received (timeout)")).await;
        match kind {
            // In relay mode the missing reply is the model's own, so the turn can only be cancelled.
            Kind::Relay => drop(self.session.cancel().await),
            _ => drop(self.session.answer(id, denial(Some("Nobody answered in time.".to_owned()))).await),
        }
    }
}

fn denial(reason: Option<String>) -> Answer {
    Answer::Deny { reason }
}
