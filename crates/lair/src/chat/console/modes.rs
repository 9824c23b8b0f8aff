//! The terminal's modes, which are put back however the chat ends.

use std::{
    io::{self, Write},
    panic,
    sync::atomic::{AtomicBool, Ordering},
};

use rustix::process::{Signal, kill_current_process_group};

/// Bracketed paste, and the keyboard protocol that tells Shift-Enter from Enter. Terminals ignore what they lack.
const ENTER: &str = "\x1b[?2004h\x1b[>1u";
/// Also ends a frame that was cut short.
const LEAVE: &str = "\x1b[<u\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?2026l";

static IS_RAW: AtomicBool = AtomicBool::new(false);

pub struct RawMode(());

impl RawMode {
    pub fn enter() -> io::Result<Self> {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            leave();
            let _ = write("\n\x1b[J");
            report(panic);
            // After a panic in a task, the chat would go on in a terminal that is no longer its own.
            std::process::exit(101);
        }));
        let mode = Self(());
        enter().map(|()| mode)
    }

    /// Hands the terminal to the shell, and returns when the job is continued.
    pub fn suspend(&self) -> io::Result<()> {
        leave();
        kill_current_process_group(Signal::TSTP)?;
        enter()
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        leave();
    }
}

fn enter() -> io::Result<()> {
    crossterm::terminal::enable_raw_mode()?;
    IS_RAW.store(true, Ordering::SeqCst);
    write(ENTER)
}

fn leave() {
    if IS_RAW.swap(false, Ordering::SeqCst) {
        // Both fail if the terminal is gone, and then nobody is left to tell.
        let _ = write(LEAVE);
        let _ = crossterm::terminal::disable_raw_mode();
    }
}

/// One write, without the line buffering that would send a frame in pieces.
pub fn write(text: &str) -> io::Result<()> {
    Unbuffered.write_all(text.as_bytes())
}

struct Unbuffered;

impl Write for Unbuffered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(rustix::io::write(io::stdout(), bytes)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
