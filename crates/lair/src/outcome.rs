//! How a command ends: with an exit status, or with a failure and its message.

use std::{io, process::ExitCode};

use lair_terminal as terminal;
use lair_terminal::exit::{BAD_USAGE, FAILED};
use rustix::process::Signal;
use tokio::signal::unix::{SignalKind, signal};

/// The runtime's error serves every command. It has another name here, since commands see several crates' errors.
pub type Failure = lair_runtime::Error;

pub type Outcome = Result<ExitCode, Failure>;

/// Prints a failure, and returns the status to exit with.
pub fn report(failure: Failure) -> ExitCode {
    terminal::error(&failure.to_string());
    if failure.is_usage() { BAD_USAGE.into() } else { FAILED.into() }
}

/// Under `ulimit -f`, a write that is too large would kill lair without a word. With a handler, the write fails
/// like one to a full disk.
pub fn survive_file_size_limit() -> io::Result<()> {
    signal(SignalKind::from_raw(Signal::XFSZ.as_raw())).map(drop)
}
