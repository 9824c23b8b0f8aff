//! What the chat has asked of its session, and showing how that ends. The session itself says whether it works.

use std::time::Instant;

use lair_protocol::{Choice, Request, Unread, UserMessage};
use lair_runtime::{Error, Rewind, commands::Report};
use lair_terminal::describe;
use tokio::task::JoinSet;

use super::{
    Chat,
    input::Editor,
    line::{Line, Style},
    view::activity,
};

/// The label of a turn.
pub const WORKING: &str = "Working";
const QUEUED_ROWS: usize = 3;

pub struct Work {
    pub tasks: JoinSet<Result<Done, Error>>,
    /// What the spinner says, and since when.
    pub label: &'static str,
    since: Instant,
    /// The seconds until the model is asked again, or 0.
    pub retry_in: u64,
}

/// What a finished task has to show. Most have nothing, because their events have shown it all.
pub enum Done {
    Nothing,
    Switched,
    /// The session did not take a message, so its text goes back to the editor.
    Refused(Error, Box<Editor>),
    Report(Report),
    Rewound(&'static str, Rewind),
}

impl Default for Work {
    fn default() -> Self {
        Self { tasks: JoinSet::new(), label: WORKING, since: Instant::now(), retry_in: 0 }
    }
}

impl Work {
    pub fn activity_rows(&self, now: Instant, columns: usize) -> Vec<Line> {
        let label = match self.retry_in {
            0 => self.label.to_owned(),
            seconds => describe::countdown(seconds),
        };
        vec![Line::default(), activity(&label, now.duration_since(self.since), columns)]
    }
}

pub fn queued_rows(unread: &[Unread], columns: usize) -> Vec<Line> {
    let row = |unread: &Unread| {
        let start = &unread.text[..unread.text.floor_char_boundary(4 * columns)];
        Line::new(Style::FAINT, "  ↳ queued: ").with(Style::ITALIC, start).cut(columns)
    };
    unread[unread.len().saturating_sub(QUEUED_ROWS)..].iter().map(row).collect()
}

impl Chat {
    /// A task such as a diff keeps the chat busy, although the session is free.
    pub(super) fn is_busy(&self) -> bool {
        self.state.is_working || !self.work.tasks.is_empty()
    }

    pub(super) fn require_idle(&self) -> Result<(), Error> {
        match self.is_busy() {
            true => Err(Error::usage("That has to wait until the work under way ends. Esc interrupts it.")),
            false => Ok(()),
        }
    }

    pub(super) fn spawn(
        &mut self,
        label: &'static str,
        task: impl Future<Output = Result<Done, Error>> + Send + 'static,
    ) {
        if !self.is_busy() {
            (self.work.label, self.work.since) = (label, Instant::now());
        }
        self.work.tasks.spawn(task);
    }

    pub(super) fn send(&mut self, request: Request) {
        let (label, done) = match request {
            Request::SetModel { .. } | Request::SetAgent { .. } => ("Connecting", Done::Switched),
            Request::Compact => ("Summarising", Done::Nothing),
            Request::Shell { .. } => ("Running", Done::Nothing),
            _ => (WORKING, Done::Nothing),
        };
        let sent = self.session.send(request);
        self.spawn(label, async move { sent.await.map(|_| done) });
    }

    /// Starts a turn or steers one. During other work, the session keeps the message until that ends.
    pub(super) fn post(&mut self, message: UserMessage, draft: Editor) {
        let sent = self.session.send(Request::Prompt(message));
        self.spawn(WORKING, async move {
            Ok(sent.await.map_or_else(|error| Done::Refused(error, draft.into()), |_| Done::Nothing))
        });
    }

    /// Likewise, for a message that has yet to be made.
    pub(super) fn post_when_ready(
        &mut self,
        message: impl Future<Output = Result<UserMessage, Error>> + Send + 'static,
        draft: Editor,
    ) {
        let session = self.session.clone();
        self.spawn(WORKING, async move {
            let sent = async { session.send(Request::Prompt(message.await?)).await };
            Ok(sent.await.map_or_else(|error| Done::Refused(error, draft.into()), |_| Done::Nothing))
        });
    }

    pub(super) fn finish_task(&mut self, done: Result<Done, Error>) -> Result<(), Error> {
        self.catch_up()?;
        self.refresh_status();
        match done {
            Ok(done) => self.report(done),
            Err(error) => self.view.error(&error.to_string()),
        }
        self.follow_state()
    }

    pub(super) fn follow_state(&mut self) -> Result<(), Error> {
        self.fetch_events()?;
        if !self.backlog.is_empty() {
            // The state is ahead of the screen, so it is looked at again when the screen has caught up.
            self.changes.mark_changed();
            return Ok(());
        }
        self.state = self.session.state();
        if !self.is_busy() {
            self.view.settle(Instant::now());
        }
        Ok(())
    }

    /// A turn may begin with another model, whose context window is then looked up.
    pub(super) fn refresh_status(&mut self) {
        let before = std::mem::replace(&mut self.status, self.session.status());
        if before.model != self.status.model {
            self.look_up_window();
        }
    }

    fn report_switch(&mut self) {
        let Choice { agent, model } = self.session.state().next;
        let (agent, model) =
            (agent.unwrap_or(self.status.agent.clone()), model.or(self.status.model.clone()));
        self.view.note(&match self.session.is_working() {
            true => format!("From the next turn, the {agent} agent on {}.", model.unwrap_or_default()),
            false => {
                format!("Now the {agent} agent on {}.", self.status.model.as_deref().unwrap_or_default())
            }
        });
    }

    fn report(&mut self, done: Done) {
        let warnings = match done {
            Done::Nothing => return,
            Done::Switched => return self.report_switch(),
            Done::Refused(error, draft) => {
                self.composer.give_back(*draft);
                return self.view.error(&error.to_string());
            }
            Done::Report(Report { text, patch, warnings }) => {
                self.view.say(Line::default(), Style::PLAIN, &text);
                if !patch.is_empty() {
                    self.view.patch(&patch);
                }
                warnings
            }
            Done::Rewound(verb, rewind) => {
                let (heading, files) = describe::rewind(verb, &rewind);
                let text = format!("{heading}\n{}", files.join("\n"));
                self.view.say(Line::new(Style::CYAN, "↺ "), Style::PLAIN, &text);
                rewind.warnings
            }
        };
        warnings.iter().for_each(|warning| self.view.warn(warning));
    }

    pub(super) fn look_up_window(&mut self) {
        let session = self.session.clone();
        (self.window, self.window_lookup) = (None, JoinSet::new());
        self.window_lookup.spawn(async move { session.context_window().await });
    }
}
