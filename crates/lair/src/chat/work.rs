//! What the chat has asked of its session and is waiting for, and the messages that the model has not read yet.

use std::{collections::VecDeque, time::Instant};

use lair_protocol::{Request, UserMessage};
use lair_runtime::{Diff, Error, Rewind};
use tokio::task::JoinSet;

use super::{
    Chat,
    input::Editor,
    line::{Line, Style, paragraph},
    view::activity,
};
use crate::{outcome::Failure, terminal::describe};

/// The label of a turn, which is the only work that takes messages.
pub const WORKING: &str = "Working";
const QUEUED_ROWS: usize = 3;

#[derive(Default)]
pub struct Work {
    pub tasks: JoinSet<Result<Done, Error>>,
    /// The label of the first of the tasks, and when it began.
    current: Option<(&'static str, Instant)>,
    unread: VecDeque<Unread>,
}

/// What a task has to show. Most have said all in their events.
pub enum Done {
    Nothing,
    Switched,
    Diff(Diff),
    Rewound(&'static str, Rewind),
}

struct Unread {
    /// `None` once the session has it.
    message: Option<UserMessage>,
    draft: Editor,
    /// Whether it came while other work was under way.
    is_queued: bool,
}

impl Work {
    pub fn is_busy(&self) -> bool {
        self.current.is_some()
    }

    pub fn require_idle(&self) -> Result<(), Failure> {
        match self.current {
            Some(_) => {
                Err(Failure::usage("That has to wait until the work under way ends. Esc interrupts it."))
            }
            None => Ok(()),
        }
    }

    pub fn spawn(
        &mut self,
        label: &'static str,
        task: impl Future<Output = Result<Done, Error>> + Send + 'static,
    ) {
        self.current.get_or_insert((label, Instant::now()));
        self.tasks.spawn(task);
    }

    /// The session has recorded the oldest message.
    pub fn delivered(&mut self) {
        self.unread.pop_front();
    }

    pub fn activity_rows(&self, now: Instant, columns: usize) -> Vec<Line> {
        let rows =
            |(label, since)| vec![Line::default(), activity(label, now.duration_since(since), columns)];
        self.current.map(rows).unwrap_or_default()
    }

    pub fn queued_rows(&self, columns: usize) -> Vec<Line> {
        let row = |unread: &Unread| {
            Line::new(Style::FAINT, "  ↳ queued: ").with(Style::ITALIC, unread.draft.text()).cut(columns)
        };
        let newest = self.unread.iter().skip(self.unread.len().saturating_sub(QUEUED_ROWS));
        newest.filter(|unread| unread.is_queued).map(row).collect()
    }
}

impl Chat {
    pub(super) fn send(&mut self, label: &'static str, request: Request) {
        let is_switch = matches!(request, Request::SetModel { .. } | Request::SetAgent { .. });
        let sent = self.session.send(request);
        self.work.spawn(label, async move {
            sent.await.map(|_| if is_switch { Done::Switched } else { Done::Nothing })
        });
    }

    /// Starts a turn or steers one. During other work, the message waits.
    pub(super) fn post(&mut self, message: UserMessage, draft: Editor) {
        self.work.unread.push_back(Unread { message: Some(message), draft, is_queued: self.work.is_busy() });
        if self.work.current.is_none_or(|(label, _)| label == WORKING) {
            self.send_unsent();
        }
    }

    fn send_unsent(&mut self) {
        let unsent: Vec<_> = self.work.unread.iter_mut().filter_map(|unread| unread.message.take()).collect();
        unsent.into_iter().for_each(|message| self.send(WORKING, Request::Prompt(message)));
    }

    pub(super) fn finish_task(&mut self, done: Result<Done, Error>) -> Result<(), Failure> {
        self.catch_up()?;
        self.status = self.session.status();
        let has_failed = done.is_err();
        match done {
            Ok(done) => self.report(done),
            Err(error) => self.view.error(&error.to_string()),
        }
        if self.work.tasks.is_empty() {
            self.work.current = None;
            self.view.settle(Instant::now());
            // What the session took but never recorded goes back to the editor. So does what counted on failed work.
            while let Some(lost) =
                self.work.unread.pop_back_if(|unread| has_failed || unread.message.is_none())
            {
                self.composer.give_back(lost.draft);
            }
            self.send_unsent();
        }
        Ok(())
    }

    fn report(&mut self, done: Done) {
        let warnings = match done {
            Done::Nothing => return,
            Done::Switched => {
                let model = self.status.model.as_deref().unwrap_or_default();
                self.view.note(&format!("Now the {} agent on {model}.", self.status.agent));
                return self.look_up_window();
            }
            Done::Diff(Diff { patch, warnings, .. }) => {
                self.view.patch(&patch);
                if patch.is_empty() && warnings.is_empty() {
                    self.view.note("The last turn changed no files.");
                }
                warnings
            }
            Done::Rewound(verb, rewind) => {
                let (heading, files) = describe::rewind(verb, &rewind);
                let text = format!("{heading}\n{}", files.join("\n"));
                self.view.block(paragraph(
                    &Line::new(Style::CYAN, "↺ "),
                    Style::PLAIN,
                    &text,
                    self.view.columns,
                ));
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
