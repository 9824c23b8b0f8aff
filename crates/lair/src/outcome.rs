//! How a command ends: its exit status, and the message of a failure.

use std::{fmt::Display, io, process::ExitCode};

use lair_protocol::Ending;
use rustix::process::Signal;
use tokio::signal::unix::{SignalKind, signal};

use crate::terminal;

pub type Outcome = Result<ExitCode, Failure>;

pub const FAILED: u8 = 1;
pub const BAD_USAGE: u8 = 2;
pub const LIMIT_REACHED: u8 = 3;
pub const INTERRUPTED: u8 = 130;

#[derive(Debug)]
pub struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    /// The command line or the settings are wrong.
    pub fn usage(message: impl Display) -> Self {
        Self { status: BAD_USAGE, message: message.to_string() }
    }

    pub fn failed(message: impl Display) -> Self {
        Self { status: FAILED, message: message.to_string() }
    }

    pub fn report(self) -> ExitCode {
        terminal::error(&self.message);
        self.status.into()
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.message.fmt(formatter)
    }
}

impl From<lair_runtime::Error> for Failure {
    fn from(error: lair_runtime::Error) -> Self {
        match error {
            _ if error.is_usage() => Self::usage(error),
            _ => Self::failed(error),
        }
    }
}

impl From<lair_config::Error> for Failure {
    fn from(error: lair_config::Error) -> Self {
        Self::usage(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::failed(error)
    }
}

pub fn status_of(ending: Ending) -> ExitCode {
    match ending {
        Ending::Done => ExitCode::SUCCESS,
        Ending::MaxSteps | Ending::MaxCost | Ending::Loop => LIMIT_REACHED.into(),
        Ending::Interrupted => INTERRUPTED.into(),
        _ => FAILED.into(),
    }
}

/// Under `ulimit -f`, a write that is too large would kill lair without a word. With a handler, the write fails
/// like one to a full disk.
pub fn survive_file_size_limit() -> io::Result<()> {
    signal(SignalKind::from_raw(Signal::XFSZ.as_raw())).map(drop)
}
