//! All of the chat's contact with the terminal.

mod dialogs;
mod keyboard;
mod modes;
mod painter;

use std::{
    collections::VecDeque,
    io,
    time::{Duration, Instant},
};

use lair_runtime::Host;
use lair_terminal::Palette;
use tokio::{
    signal::unix::{Signal, SignalKind, signal},
    sync::mpsc::UnboundedReceiver,
};

pub use self::{
    dialogs::{Echo, Unlisted},
    keyboard::{EDITOR_KEY, Key},
    painter::{Frame, Size},
};
use self::{modes::RawMode, painter::Painter};
use super::line::{Line, Style, paragraph};

/// Where the terminal does not tell of focus, a user who has not typed for this long has likely turned away.
const ABSENCE: Duration = Duration::from_secs(30);
const HUNG_UP: u8 = 129;
const TERMINATED: u8 = 143;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Key(Key),
    Paste(String),
    /// The user has turned to this window, or away from it. The console keeps this to itself.
    Focus(bool),
    /// The screen has changed, and needs a new frame.
    Redraw,
    /// A signal came, or the terminal is gone. Every later input is this too.
    Closed,
}

pub struct Console {
    mode: RawMode,
    painter: Painter,
    finished: Vec<Line>,
    inputs: UnboundedReceiver<Input>,
    /// Lets the keyboard be read again, which it is not while `is_paused`.
    go_on: std::sync::mpsc::Sender<()>,
    is_paused: bool,
    /// `None` in a terminal that does not tell.
    has_focus: Option<bool>,
    last_key: Instant,
    title: String,
    /// The keys that were typed while a spinner was shown.
    typed_ahead: VecDeque<Input>,
    resize: Signal,
    hang_up: Signal,
    interrupt: Signal,
    terminate: Signal,
    /// The status to exit with. Once it is set, every input is [`Input::Closed`].
    pub closed: Option<u8>,
}

impl Console {
    pub fn open(host: &Host) -> io::Result<Self> {
        let is_multiplexed = host.var("TMUX").or(host.var("STY")).is_some();
        let cuts_rows = host.var("XTERM_VERSION").is_some() || host.var("TERM") == Some("linux");
        // The handlers come first, so that no signal finds the terminal changed and nobody to restore it.
        let (resize, hang_up) = (signal(SignalKind::window_change())?, signal(SignalKind::hangup())?);
        let (interrupt, terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let (mode, (inputs, go_on)) = (RawMode::enter()?, keyboard::listen());
        Ok(Self {
            resize,
            hang_up,
            interrupt,
            terminate,
            mode,
            painter: Painter::new(Palette::for_stdout().has_colour, is_multiplexed || !cuts_rows),
            finished: Vec::new(),
            inputs,
            go_on,
            is_paused: false,
            has_focus: None,
            last_key: Instant::now(),
            title: String::new(),
            typed_ahead: VecDeque::new(),
            closed: None,
        })
    }

    pub fn size(&self) -> Size {
        match rustix::termios::tcgetwinsize(io::stdout()) {
            Ok(size) if size.ws_col > 0 && size.ws_row > 0 => {
                Size { columns: size.ws_col.into(), rows: size.ws_row.into() }
            }
            _ => Size { columns: 80, rows: 24 },
        }
    }

    /// Adds lines to the scrollback, with the next frame.
    pub fn print(&mut self, lines: impl IntoIterator<Item = Line>) {
        self.finished.extend(lines);
    }

    pub fn say(&mut self, style: Style, text: &str) {
        self.print(paragraph(&Line::default(), style, text, self.size().columns));
    }

    /// Writes an escape sequence that draws nothing, such as one that sets the clipboard. It is not made safe.
    pub fn obey(&mut self, escape: &str) {
        self.check(modes::write(escape));
    }

    pub fn set_title(&mut self, title: &str) {
        if self.title != title {
            title.clone_into(&mut self.title);
            self.obey(&format!("\x1b]2;{}\x07", lair_terminal::one_line(title, 80)));
        }
    }

    /// Rings the bell, unless the user is looking.
    pub fn call_user(&mut self) {
        if self.has_focus.map_or(self.last_key.elapsed() > ABSENCE, |has_focus| !has_focus) {
            self.obey("\x07");
        }
    }

    /// Lets another program use the terminal. `None` unless the last input was [`EDITOR_KEY`], since only then is no
    /// key taken from that program.
    pub async fn lend<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        self.is_paused.then(|| self.draw(Frame::default()))?;
        let outcome = self.mode.lend(work).await;
        self.painter.forget();
        self.title.clear();
        outcome.inspect_err(|_| self.closed = Some(HUNG_UP)).ok()
    }

    pub fn draw(&mut self, frame: Frame) {
        let (finished, size) = (std::mem::take(&mut self.finished), self.size());
        let bytes = self.painter.paint(&finished, frame, size);
        self.check(modes::write(&bytes));
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Input {
        match self.typed_ahead.pop_front() {
            Some(input) if self.closed.is_none() => input,
            _ => self.read().await,
        }
    }

    async fn read(&mut self) -> Input {
        if self.closed.is_some() {
            return Input::Closed;
        }
        if std::mem::take(&mut self.is_paused) {
            let _ = self.go_on.send(());
        }
        self.closed = Some(tokio::select! {
            input = self.inputs.recv() => match input {
                Some(input) => return self.filter(input),
                None => HUNG_UP,
            },
            _ = self.resize.recv() => return Input::Redraw,
            _ = self.interrupt.recv() => return Input::Key(Key::Ctrl('c')),
            _ = self.hang_up.recv() => HUNG_UP,
            _ = self.terminate.recv() => TERMINATED,
        });
        Input::Closed
    }

    /// Acts on the keys that mean the same everywhere.
    fn filter(&mut self, input: Input) -> Input {
        if matches!(input, Input::Key(_) | Input::Paste(_)) {
            self.last_key = Instant::now();
        }
        self.is_paused = input == Input::Key(EDITOR_KEY);
        let done = match input {
            Input::Focus(has_focus) => {
                self.has_focus = Some(has_focus);
                return Input::Redraw;
            }
            Input::Key(Key::Ctrl('z')) => {
                self.draw(Frame::default());
                self.mode.suspend()
            }
            Input::Key(Key::Ctrl('l')) => {
                self.draw(Frame::default());
                modes::write("\x1b[H\x1b[2J")
            }
            _ => return input,
        };
        self.check(done);
        self.painter.forget();
        self.title.clear();
        Input::Redraw
    }

    fn check(&mut self, written: io::Result<()>) {
        if written.is_err() {
            self.closed.get_or_insert(HUNG_UP);
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.draw(Frame::default());
        }
    }
}
