//! The interactive front end.
//!
//! `console` is the only part that touches the terminal. `view` turns the transcript into lines and `input` turns keys into
//! text, both without I/O. This file joins them to a session.

mod backlog;
mod console;
mod desktop;
mod input;
mod keys;
mod line;
mod list_file;
mod markdown;
mod relay;
mod request;
mod rewind;
mod sessions;
mod setup;
mod slash;
mod undo;
mod view;
mod work;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
    time::{Duration, Instant},
};

use lair_protocol::{
    Ending, Record, Request, SessionId, State, Wait,
    transcript::{Fold, Item, Update},
};
use lair_runtime::{Error, Events, Host, Runtime, Session, SessionOptions, Status};
use lair_terminal::exit::INTERRUPTED;
use tokio::{sync::watch, task::JoinSet};

pub use self::setup::sign_in;
use self::{
    backlog::{Backlog, SLICE_BYTES},
    console::{Console, Frame},
    input::{Composer, History},
    line::{Line, Style},
    list_file::ListFile,
    request::OpenRequest,
    view::{SPINNER_STEP, View},
    work::{WORKING, Work},
};
use crate::relay::{Clipboard, RelayExchange};

/// However fast events come, the screen is drawn no more often than this.
const FRAME: Duration = Duration::from_millis(16);
/// How long interrupted work has to record its results before lair leaves.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

/// Which session the chat opens with.
pub enum Opening {
    New,
    Resume(SessionId),
    Pick,
}

/// What it takes to open sessions.
pub struct Launch {
    pub host: Arc<Host>,
    pub runtime: Runtime,
    pub workspace: PathBuf,
    pub options: SessionOptions,
}

impl Launch {
    /// The settings of a session in `workspace`, which in a worktree are those of its project.
    fn settings(&self, workspace: &Path) -> Result<lair_config::Settings, Error> {
        Ok(self.options.extras.settings(&self.host, workspace, &self.options.overrides)?.settings)
    }
}

struct Chat {
    launch: Launch,
    console: Console,
    view: View,
    composer: Composer,
    session: Session,
    events: Events,
    backlog: Backlog,
    fold: Fold,
    changes: watch::Receiver<()>,
    /// The session's state, as of the last time that the screen had caught up with its events.
    state: State,
    /// The session's status, as of the last stored event.
    status: Status,
    window: Option<u64>,
    /// Looks up the model's context window in the background, since that may take a request.
    window_lookup: JoinSet<Option<u64>>,
    work: Work,
    request: Option<OpenRequest>,
    /// Made on first need and then kept, because on X11 the clipboard's text lasts no longer than its owner.
    exchange: Option<RelayExchange>,
    /// Likewise.
    clipboard: Option<Clipboard>,
    /// The last key was a Ctrl-C with nothing to stop or clear.
    is_about_to_quit: bool,
}

pub async fn run(launch: Launch, opening: Opening) -> Result<ExitCode, Error> {
    let mut console = Console::open(&launch.host)?;
    let Some(session) = sessions::first(&launch, &mut console, opening).await? else {
        return Ok(console.closed.unwrap_or(INTERRUPTED).into());
    };
    let mut chat = Chat::new(launch, console, session);
    let ended = chat.converse().await;
    let status = chat.leave().await;
    ended.map(|()| status)
}

impl Chat {
    fn new(launch: Launch, console: Console, session: Session) -> Self {
        let mut view = View::default();
        view.columns = console.size().columns;
        let path = launch.host.data_dir().join("history.jsonl");
        let history = History::open(ListFile { path: path.clone() }).unwrap_or_else(|error| {
            view.warn(&format!("What you type will not be added to {}: {error}.", path.display()));
            History::default()
        });
        Self {
            composer: Composer::new(history, session.workspace(), slash::items(&session)),
            events: session.events(session.last_seq()),
            backlog: Backlog::default(),
            fold: session.fold(),
            changes: session.changes(),
            state: session.state(),
            status: session.status(),
            window: None,
            window_lookup: JoinSet::new(),
            work: Work::default(),
            request: None,
            exchange: None,
            clipboard: None,
            is_about_to_quit: false,
            launch,
            console,
            view,
            session,
        }
    }

    async fn converse(&mut self) -> Result<(), Error> {
        self.introduce()?;
        let (mut drawn, mut is_stale) = (Instant::now(), true);
        while self.console.closed.is_none() {
            if is_stale && drawn.elapsed() >= FRAME {
                self.draw();
                (drawn, is_stale) = (Instant::now(), false);
            }
            let is_animated = self.is_busy() && self.request.is_none() && !self.awaits_relay();
            let next_frame = drawn + if is_stale { FRAME } else { SPINNER_STEP };
            self.view.columns = self.console.size().columns;
            tokio::select! {
                // Keys come first, so that no flood delays an interrupt.
                biased;
                input = self.console.next() => self.take_input(input).await,
                Some(window) = self.window_lookup.join_next() => self.window = window.ok().flatten(),
                () = self.composer.changed() => {}
                () = tokio::time::sleep_until(next_frame.into()), if is_stale || is_animated => {}
                record = self.events.next() => {
                    self.backlog.push(record?.ok_or_else(|| Error::failed("the session has closed"))?);
                    self.fetch_events()?;
                    self.show_slice();
                }
                () = tokio::task::yield_now(), if !self.backlog.is_empty() => self.show_slice(),
                Some(done) = self.work.tasks.join_next(), if self.backlog.is_empty() => {
                    self.finish_task(done.map_err(Error::failed)?)?
                }
                Ok(()) = self.changes.changed(), if self.backlog.is_empty() => {
                    // A turn that has just been started reads its message first, which then never shows as queued.
                    tokio::task::yield_now().await;
                    self.follow_state()?
                }
            }
            is_stale = true;
        }
        Ok(())
    }

    fn fetch_events(&mut self) -> Result<(), Error> {
        while let Some(record) = self.events.try_next()? {
            self.backlog.push(record);
        }
        Ok(())
    }

    fn show_slice(&mut self) {
        // An unfinished block is parsed again for each slice, so a long block gets longer slices.
        let bytes = if self.view.is_hurried { usize::MAX } else { SLICE_BYTES + self.view.open_bytes() / 4 };
        self.backlog.take(bytes).into_iter().for_each(|record| self.take_record(record));
        if !self.backlog.is_empty() {
            self.flush();
        }
    }

    fn catch_up(&mut self) -> Result<(), Error> {
        self.fetch_events()?;
        self.backlog.take(usize::MAX).into_iter().for_each(|record| self.take_record(record));
        Ok(())
    }

    fn interrupt(&mut self) {
        self.view.is_hurried = true;
        drop(self.session.send(Request::Interrupt));
    }

    fn take_record(&mut self, Record { event, seq }: Record) {
        let now = Instant::now();
        // Any other event means that the wait is over, as after an interrupt.
        self.work.retry_in = 0;
        for update in self.fold.apply(&event) {
            self.view.apply(&update, now);
            match update {
                Update::TurnStarted => self.work.label = WORKING,
                Update::RetryCountdown { seconds } => self.work.retry_in = seconds,
                Update::Waiting { waiting } => self.open_wait(waiting.wait, now),
                Update::WaitEnded { .. } => self.close_request(),
                Update::Added { item: Item::Ending { reason, is_plan, .. } } => {
                    self.note_ending(reason, is_plan)
                }
                _ => {}
            }
        }
        if seq.is_some() {
            self.refresh_status();
        }
    }

    fn note_ending(&mut self, reason: Ending, is_plan: bool) {
        if is_plan {
            self.view.note("/build accepts the plan and starts the work. Or say what to change.");
        }
        if reason != Ending::Interrupted {
            self.console.call_user();
        }
    }

    fn title(&self) -> String {
        let state = match self.is_busy() {
            _ if self.request.is_some() || self.awaits_relay() => "Waiting for you · ",
            true => "Working · ",
            false => "",
        };
        format!("{state}lair · {}", self.session.workspace().file_name().unwrap_or_default().display())
    }

    fn open_wait(&mut self, wait: Wait, now: Instant) {
        self.console.call_user();
        match wait {
            Wait::Request { request_id, question, .. } => {
                self.composer.close_popup();
                self.request = Some(OpenRequest::new(request_id, &question, &self.composer.editor, now));
            }
            Wait::Relay(message) => self.take_up_relay(message),
        }
    }

    fn close_request(&mut self) {
        let draft = self.request.take().and_then(|request| request.set_aside);
        draft.filter(|draft| !draft.is_empty()).into_iter().for_each(|draft| self.composer.give_back(draft));
    }

    fn draw(&mut self) {
        let (size, now) = (self.console.size(), Instant::now());
        self.view.columns = size.columns;
        let (finished, mut above) = self.view.advance(now);
        self.console.print(finished);
        self.console.set_title(&self.title());
        match &self.request {
            Some(request) => above = request.rows(&self.composer.editor, size.columns),
            None if self.awaits_relay() || !self.is_busy() => {}
            None => above.extend(self.work.activity_rows(now, size.columns)),
        }
        above.extend(work::queued_rows(&self.state.unread, size.columns));
        above.push(Line::default());

        let placeholder = match &self.request {
            _ if self.composer.is_searching() => "Search what you typed before",
            Some(_) => "",
            None if self.awaits_relay() => "Paste the reply, or type to steer · Esc interrupts",
            None if self.is_busy() => "Type to steer",
            None if self.status.mode.is_planning => "Ask anything, to get a plan · Shift-Tab switches",
            None => "Ask anything · / commands · @ files · ! shell",
        };
        let placeholder = if line::width(placeholder) + 2 > size.columns { "" } else { placeholder };
        let mut frame: Frame = self.composer.editor.frame(placeholder, size.columns, (size.rows / 2).max(1));
        let menu = self.composer.popup_rows(size.columns, (size.rows / 3).clamp(1, 8));
        frame.rows.extend(menu.unwrap_or_else(|| vec![self.footer(size.columns)]));
        self.console.draw(frame.below(above));
    }

    fn footer(&self, columns: usize) -> Line {
        match &self.request {
            _ if self.is_about_to_quit => Line::new(Style::YELLOW, "  Ctrl-C again to quit"),
            Some(request) => Line::spaces(2).with(Style::FAINT, request.hint(&self.composer.editor)),
            None => view::status_line(&self.status, self.window, columns),
        }
    }

    /// Hands the finished lines to the console, ahead of a dialog or the end.
    fn flush(&mut self) {
        self.console.print(self.view.advance(Instant::now()).0);
    }

    async fn leave(mut self) -> ExitCode {
        // An open request is left open: a resumed session asks it again.
        if self.request.is_none() {
            self.interrupt();
            let _ = tokio::time::timeout(EXIT_TIMEOUT, self.session.until_free()).await;
            let _ = self.catch_up();
        }
        self.close_request();
        // An unsent draft goes to the history.
        self.composer.take();
        if self.session.last_seq() > 0 {
            self.view.note(&format!("To go on: lair --resume {}", self.session.id().short()));
        }
        self.flush();
        self.console.closed.unwrap_or(0).into()
    }
}
