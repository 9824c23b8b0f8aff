//! Where front ends meet the work under way: its interrupt, the messages that steer it, and the answer it waits for.

use std::sync::Arc;

use lair_agent::User;
use lair_config::Project;
use lair_protocol::{Answer, Permission, UserMessage};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::Error;

pub(crate) struct Desk {
    /// Where approvals are remembered for good, if they may be.
    project: Option<Project>,
    is_attended: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    work: Option<Work>,
    messages: Vec<UserMessage>,
    awaited: Option<(String, oneshot::Sender<Answer>)>,
}

struct Work {
    interrupt: CancellationToken,
    is_turn: bool,
}

/// The session's one piece of work. Dropping it frees the session.
pub(crate) struct Claim {
    desk: Option<Arc<Desk>>,
    pub interrupt: CancellationToken,
}

impl Desk {
    pub fn new(project: Option<Project>, is_attended: bool) -> Arc<Self> {
        Arc::new(Self { project, is_attended, state: Mutex::default() })
    }

    /// Claims the idle session for something that is not a turn.
    pub fn claim(self: &Arc<Self>) -> Result<Claim, Error> {
        self.begin(&mut self.state.lock(), false)
    }

    pub fn claim_for_turn(self: &Arc<Self>) -> Result<Claim, Error> {
        self.begin(&mut self.state.lock(), true)
    }

    /// Leaves a message for the turn under way or, if there is none, claims the session for one.
    pub fn post(self: &Arc<Self>, message: UserMessage) -> Result<Option<Claim>, Error> {
        let mut state = self.state.lock();
        let is_in_turn = state.work.as_ref().is_some_and(|work| work.is_turn);
        let claim = if is_in_turn { None } else { Some(self.begin(&mut state, true)?) };
        state.messages.push(message);
        Ok(claim)
    }

    fn begin(self: &Arc<Self>, state: &mut State, is_turn: bool) -> Result<Claim, Error> {
        if state.work.is_some() {
            return Err(Error::Busy);
        }
        let interrupt = CancellationToken::new();
        state.work = Some(Work { interrupt: interrupt.clone(), is_turn });
        Ok(Claim { desk: Some(self.clone()), interrupt })
    }

    pub fn is_busy(&self) -> bool {
        self.state.lock().work.is_some()
    }

    pub fn unread_bytes(&self) -> usize {
        let weight = |message: &UserMessage| {
            let images: usize = message.images.iter().map(|image| image.data.len()).sum();
            size_of::<UserMessage>() + message.text.len() + images
        };
        self.state.lock().messages.iter().map(weight).sum()
    }

    pub fn interrupt(&self) {
        if let Some(work) = &self.state.lock().work {
            work.interrupt.cancel();
        }
    }

    pub fn answer(&self, request_id: &str, answer: Answer) -> Result<(), Error> {
        let awaited = self.state.lock().awaited.take_if(|(awaited, _)| awaited == request_id);
        awaited
            .and_then(|(_, waiter)| waiter.send(answer).ok())
            .ok_or_else(|| Error::Usage(format!("nothing is waiting for an answer to {request_id:?}")))
    }
}

impl Claim {
    /// Frees the session after a turn, unless a message came too late for it. Then the claim holds for another.
    /// This is one step, so that no message is left at an idle desk.
    pub fn renew(mut self) -> Option<Self> {
        let desk = self.desk.take()?;
        let mut state = desk.state.lock();
        state.work = None;
        if state.messages.is_empty() { None } else { desk.begin(&mut state, true).ok() }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(desk) = &self.desk {
            *desk.state.lock() = State::default();
        }
    }
}

impl User for Desk {
    fn is_present(&self) -> bool {
        self.is_attended
    }

    fn expect_answer(&self, request_id: &str) -> oneshot::Receiver<Answer> {
        let (waiter, answer) = oneshot::channel();
        self.state.lock().awaited = Some((request_id.to_owned(), waiter));
        answer
    }

    fn take_messages(&self) -> Vec<UserMessage> {
        std::mem::take(&mut self.state.lock().messages)
    }

    /// If the record cannot be read, the user is simply asked again.
    fn remembered(&self) -> Vec<Permission> {
        self.project.iter().flat_map(Project::approvals).flatten().collect()
    }

    fn remember(&self, permissions: &[Permission]) -> Result<(), String> {
        let project = self.project.as_ref().ok_or("only the operator's sessions remember approvals")?;
        project.add_approvals(permissions).map_err(|error| error.to_string())
    }
}
