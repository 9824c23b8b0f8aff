//! `lair run --keep-jobs`
//!
//! A job needs lair to read its output and to hold its sandbox. So a second lair does the run and stays, and the first
//! exits with the status that the second reports.

use std::{
    fs::File,
    io::Write,
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use lair_terminal::{self as terminal, Signals, exit::FAILED};
use rustix::process::{Pid, Signal, kill_process};
use tokio::{io::AsyncReadExt, net::UnixListener, process::Command};

use crate::outcome::{self, Outcome};

#[derive(clap::Args)]
#[group(id = "jobs")]
pub struct Flags {
    /// Leave background commands running at the end
    #[arg(long, conflicts_with_all = ["best_of", "contender"])]
    keep_jobs: bool,
    /// Where the first lair listens.
    #[arg(long, hide = true)]
    pub report_to: Option<PathBuf>,
}

impl Flags {
    pub fn needs_second_lair(&self) -> bool {
        self.keep_jobs && self.report_to.is_none()
    }
}

pub async fn run_second_lair() -> Outcome {
    let (folder, mut signals) = (tempfile::tempdir()?, Signals::new()?);
    let socket = folder.path().join("status");
    let listener = UnixListener::bind(&socket)?;
    let mut command = Command::new(std::env::current_exe()?);
    let mut second =
        command.args(["run", "--report-to"]).arg(&socket).args(std::env::args_os().skip(2)).spawn()?;
    let pid = second.id().and_then(|id| Pid::from_raw(id.cast_signed()));
    loop {
        tokio::select! {
            accepted = listener.accept() => return Ok(accepted?.0.read_u8().await.unwrap_or(FAILED).into()),
            ended = second.wait() => return Ok(ended?.code().and_then(|code| code.try_into().ok()).unwrap_or(FAILED).into()),
            () = signals.next() => pid.into_iter().for_each(|pid| _ = kill_process(pid, Signal::TERM)),
        }
    }
}

/// In the second lair, once the run has ended.
pub async fn stay(socket: &Path, outcome: Outcome, jobs: impl Future<Output = ()>) -> Outcome {
    let (status, mut jobs) = (outcome.unwrap_or_else(outcome::report), std::pin::pin!(jobs));
    if tokio::time::timeout(Duration::from_millis(150), &mut jobs).await.is_ok() {
        return Ok(status);
    }
    terminal::note(&format!("Background commands go on. `kill {}` ends them.", std::process::id()));
    // Whoever started lair may wait for its output to end, or close the terminal.
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    let detach = [rustix::stdio::dup2_stdin, rustix::stdio::dup2_stdout, rustix::stdio::dup2_stderr];
    detach.iter().try_for_each(|detach| detach(&nothing)).map_err(std::io::Error::from)?;
    rustix::process::setsid().map_err(std::io::Error::from)?;
    let (mut signals, code) = (Signals::new()?, (0..=u8::MAX).find(|code| ExitCode::from(*code) == status));
    UnixStream::connect(socket)?.write_all(&[code.unwrap_or(FAILED)])?;
    tokio::select! {
        () = jobs => {}
        () = signals.next() => {}
    }
    Ok(status)
}
