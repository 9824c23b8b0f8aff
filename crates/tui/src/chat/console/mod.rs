//! All of the chat's contact with the terminal.

mod dialogs;
mod keyboard;
mod modes;
mod painter;

use std::{collections::VecDeque, io};

use lair_runtime::Host;
use lair_terminal::Palette;
use tokio::{
    signal::unix::{Signal, SignalKind, signal},
    sync::mpsc::UnboundedReceiver,
};

pub use self::{
    dialogs::{Echo, Unlisted},
    keyboard::Key,
    painter::{Frame, Size},
};
use self::{modes::RawMode, painter::Painter};
use super::line::{Line, Style, paragraph};

const HUNG_UP: u8 = 129;
const TERMINATED: u8 = 143;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Key(Key),
    Paste(String),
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
        Ok(Self {
            // The handlers come first, so that no signal finds the terminal changed and nobody to restore it.
            resize: signal(SignalKind::window_change())?,
            hang_up: signal(SignalKind::hangup())?,
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            mode: RawMode::enter()?,
            painter: Painter::new(Palette::for_stdout().has_colour, is_multiplexed || !cuts_rows),
            finished: Vec::new(),
            inputs: keyboard::listen(),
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
        let done = match input {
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
