//! The terminal's modes, which are put back however the chat ends.

use std::{
    io::{self, Write},
    panic,
    sync::atomic::{AtomicBool, Ordering},
};

use rustix::process::{Signal, kill_current_process_group};

/// Bracketed paste, the keyboard protocol that tells Shift-Enter from Enter, news of focus, and saving the title.
/// Terminals ignore what they lack.
const ENTER: &str = "\x1b[?2004h\x1b[>1u\x1b[?1004h\x1b[22;2t";
/// Undoes `ENTER`, and also ends a frame that was cut short.
const LEAVE: &str = "\x1b[23;2t\x1b[?1004l\x1b[<u\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?2026l";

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

    /// Hands the terminal to another program.
    pub async fn lend<T>(&self, work: impl Future<Output = T>) -> io::Result<T> {
        leave();
        let outcome = work.await;
        enter().map(|()| outcome)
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

#[cfg(test)]
mod tests {
    use std::{env, ffi::OsStr, fs::File, io::Read, os::unix::ffi::OsStrExt, process::Command, thread};

    use rustix::{
        pty::{self, OpenptFlags},
        termios::{self, LocalModes},
    };

    use super::*;

    /// The hook ends the process, so the test runs itself again, on a terminal of its own.
    #[test]
    fn a_panic_on_any_thread_restores_the_terminal() {
        const IS_CHILD: &str = "LAIR_TEST_PANIC";
        if env::var_os(IS_CHILD).is_some() {
            let _mode = RawMode::enter().unwrap();
            return drop(thread::spawn(|| panic!("on purpose")).join());
        }
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let terminal =
            File::options().read(true).write(true).open(OsStr::from_bytes(name.as_bytes())).unwrap();
        let (mut output, writer) = io::pipe().unwrap();
        let mut child = Command::new(env::current_exe().unwrap())
            .args(["--exact", "--nocapture", thread::current().name().unwrap()])
            .env(IS_CHILD, "1")
            .stdin(terminal.try_clone().unwrap())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        let mut written = String::new();
        output.read_to_string(&mut written).unwrap();

        assert_eq!(child.wait().unwrap().code(), Some(101));
        let places = [ENTER, LEAVE, "on purpose"].map(|text| written.find(text).unwrap());
        assert!(places.is_sorted(), "{written:?}");
        let modes = termios::tcgetattr(&terminal).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ICANON | LocalModes::ECHO));
    }
}
