//! `lair` on a pseudo-terminal, seen through a terminal emulator.

use std::{
    fs::File,
    io::{Read, Write},
    num::NonZeroU16,
    os::unix::process::CommandExt,
    process::{Child, Command},
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use lair_testkit::wait_for;
use rustix::{
    process::{Pid, Signal, kill_process},
    termios::{self, LocalModes, Winsize},
};

pub const ESC: &str = "\x1b";
pub const DOWN: &str = "\x1b[B";
pub const UP: &str = "\x1b[A";
pub const IDLE: &str = "Ask anything";

pub struct Screen {
    child: Child,
    keyboard: File,
    /// Held open, so that its modes can be read after lair has left.
    device: File,
    output: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
}

impl Screen {
    pub fn start(command: Command) -> Self {
        Self::with_size(command, 80, 24)
    }

    pub fn with_size(mut command: Command, columns: u16, rows: u16) -> Self {
        let (master, device) = crate::support::open_terminal();
        let open = || device.try_clone().unwrap();
        termios::tcsetwinsize(&device, winsize(columns, rows)).unwrap();
        // Like the emulator, xterm cuts its rows when it gets narrower.
        command.env("TERM", "xterm-256color").env("XTERM_VERSION", "XTerm");
        let child = command.stdin(open()).stdout(open()).stderr(open()).process_group(0).spawn().unwrap();

        let output =
            Arc::new(Mutex::new((vt100::Parser::new(cells(rows), cells(columns), 10_000), Vec::new())));
        let (keyboard, shared) = (File::from(master), output.clone());
        let mut reader = keyboard.try_clone().unwrap();
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let (parser, bytes) = &mut *shared.lock().unwrap();
                parser.process(&buffer[..length]);
                bytes.extend(&buffer[..length]);
            }
        });
        Self { child, keyboard, device, output }
    }

    /// The scrollback and the screen, a row a line.
    pub fn text(&self) -> String {
        let mut output = self.output.lock().unwrap();
        let screen = output.0.screen_mut();
        screen.set_scrollback(usize::MAX);
        let mut rows = Vec::new();
        for offset in (1..=screen.scrollback()).rev() {
            screen.set_scrollback(offset);
            rows.extend(screen.rows(0, u16::MAX).next());
        }
        screen.set_scrollback(0);
        rows.extend(screen.rows(0, u16::MAX));
        rows.iter().map(|row| row.trim_end()).collect::<Vec<_>>().join("\n").trim_end().to_owned()
    }

    pub fn bytes(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap().1).into_owned()
    }

    /// The colour in which `text` starts on the screen.
    pub fn colour_of(&self, text: &str) -> vt100::Color {
        let output = self.output.lock().unwrap();
        let screen = output.0.screen();
        let place = |(row, line): (usize, String)| Some((row, line[..line.find(text)?].chars().count()));
        let (row, column) = screen.rows(0, u16::MAX).enumerate().find_map(place).unwrap();
        screen.cell(row as u16, column as u16).unwrap().fgcolor()
    }

    #[track_caller]
    pub fn expect(&self, text: &str) -> &Self {
        self.until(text, |shown| shown.contains(text))
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> &Self {
        let deadline = Instant::now() + Duration::from_secs(30);
        while !(self.is_between_frames() && holds(&self.text())) {
            assert!(Instant::now() < deadline, "waited in vain for {what:?}. The screen:\n{}", self.text());
            thread::sleep(Duration::from_millis(10));
        }
        self
    }

    fn is_between_frames(&self) -> bool {
        !self.output.lock().unwrap().0.screen().hide_cursor()
    }

    pub fn press(&self, keys: &str) -> &Self {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn paste(&self, text: &str) -> &Self {
        self.press(&format!("\x1b[200~{text}\x1b[201~"))
    }

    /// Types a line and Enter, once the chat is idle.
    #[track_caller]
    pub fn enter(&self, line: &str) -> &Self {
        self.expect(IDLE).press(line).expect(&format!("❯ {line}")).submit()
    }

    /// Presses Enter, and waits until the input has changed.
    #[track_caller]
    pub fn submit(&self) -> &Self {
        let before = self.text();
        self.press("\r").until("a change", |shown| shown != before)
    }

    /// Stays idle for longer than the chat takes typing to be part of a draft. Nothing on the screen shows when that ends.
    pub fn pause(&self) -> &Self {
        thread::sleep(Duration::from_millis(650));
        self
    }

    pub fn resize(&self, columns: u16, rows: u16) -> &Self {
        self.output.lock().unwrap().0.screen_mut().set_size(cells(rows), cells(columns));
        termios::tcsetwinsize(&self.device, winsize(columns, rows)).unwrap();
        self.signal(Signal::WINCH)
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn signal(&self, signal: Signal) -> &Self {
        kill_process(self.pid(), signal).unwrap();
        self
    }

    pub fn is_restored(&self) -> bool {
        let modes = termios::tcgetattr(&self.device).unwrap().local_modes;
        let is_pasting = self.output.lock().unwrap().0.screen().bracketed_paste();
        modes.contains(LocalModes::ICANON | LocalModes::ECHO) && !is_pasting && self.is_between_frames()
    }

    /// Waits for lair to end with this status, and with the terminal as it was.
    #[track_caller]
    pub fn exits(&mut self, code: i32) -> &Self {
        wait_for("lair to exit", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.text());
        wait_for("the terminal to be restored", || self.is_restored());
        self
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn winsize(columns: u16, rows: u16) -> Winsize {
    Winsize { ws_col: columns, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 }
}

fn cells(count: u16) -> NonZeroU16 {
    count.try_into().unwrap()
}
