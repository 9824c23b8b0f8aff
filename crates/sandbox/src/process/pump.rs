//! The task that serves a running command: it feeds stdin, drains the pipes and keeps the time limit.

use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use lair_protocol::Stream;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines, Take};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf, pipe};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::keyboard::Typed;
use super::output::{Capture, Live, OutputFilter};
use super::streams::{Source, Streams};
use super::{Exit, Input};
use crate::Error;
use crate::container::{Engine, Job};
use crate::disk::DiskLimit;
use crate::supervisor::{Reply, Request, Supervisor};

/// After this long without more, an unfinished line on a terminal is a prompt, and the filter must pass it on.
const PROMPT_PAUSE: Duration = Duration::from_millis(200);

/// What the pump has learnt, for whoever watches.
pub(super) struct State {
    pub capture: Capture,
    pub live: Live,
    pub exit: Option<Exit>,
    /// No process of the command is left.
    pub ended: bool,
}

impl State {
    pub fn push(&mut self, stream: Stream, text: String) {
        self.capture.push(&text);
        self.live.push(stream, text);
    }
}

/// A command's time limit.
pub(super) struct Clock {
    pub limit: Option<Duration>,
    pub is_held: AtomicBool,
}

pub(super) struct Pump {
    replies: Lines<BufReader<Take<OwnedReadHalf>>>,
    /// Closing it has the monitor end the command.
    hold: Option<OwnedWriteHalf>,
    stdin: Option<pipe::Sender>,
    stdout: Source,
    stderr: Source,
    _supervisor: Option<Arc<Supervisor>>,
}

pub(super) enum Refusal {
    /// The supervisor is gone, and the command was not started.
    Gone,
    Failed(String),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Self::Gone,
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl Pump {
    pub async fn start(
        supervisor: Arc<Supervisor>,
        request: &Request,
        input: Option<Input>,
    ) -> Result<Self, Refusal> {
        let Streams { stdin, stdout, stderr, theirs } = match input {
            Some(Input::Terminal) => Streams::on_terminal(supervisor.clone()).await?,
            _ => Streams::on_pipes(input.is_some())?,
        };
        let socket = supervisor.send(request, theirs.each_ref().map(AsFd::as_fd)).await?;
        let mut pump = Self { stdin, _supervisor: Some(supervisor), ..Self::new(socket, stdout, stderr) };
        match parse(pump.replies.next_line().await) {
            Some(Reply::Accepted) => Ok(pump),
            Some(Reply::Failed(reason)) => Err(Refusal::Failed(reason)),
            _ => Err(Refusal::Gone),
        }
    }

    pub fn in_container(engine: &Engine, job: &Job<'_>) -> io::Result<Self> {
        let (stdout, their_stdout) = Source::new(Stream::Stdout)?;
        let (stderr, their_stderr) = Source::new(Stream::Stderr)?;
        Ok(Self::new(engine.start(job, their_stdout, their_stderr)?, stdout, stderr))
    }

    fn new(socket: UnixStream, stdout: Source, stderr: Source) -> Self {
        let (replies, hold) = socket.into_split();
        let replies = BufReader::with_capacity(256, replies.take(1 << 16)).lines();
        Self { replies, hold: Some(hold), stdin: None, stdout, stderr, _supervisor: None }
    }

    pub fn filter(&mut self, make: impl Fn() -> Box<dyn OutputFilter>) {
        self.stdout.filter = Some(make());
        self.stderr.filter = Some(make());
    }

    /// Goes on after the shell has exited, for a server that it left behind would die of a closed pipe.
    pub async fn run(
        mut self,
        mut typed: Typed,
        clock: Arc<Clock>,
        disk: Option<(Arc<DiskLimit>, i64)>,
        stop: CancellationToken,
        state: watch::Sender<State>,
    ) {
        let stdin = self.stdin.take();
        let feed = async move {
            let mut stdin = stdin?;
            while let Some(bytes) = typed.recv().await {
                stdin.write_all(&bytes).await.ok()?;
            }
            Some(())
        };
        let limit = spend(&clock);
        let overrun = async {
            let Some((disk, left)) = disk else { return std::future::pending().await };
            disk.until_overrun(left).await;
        };
        tokio::pin!(feed, limit, overrun);
        let (mut is_fed, mut has_exited, mut verdict) = (false, false, None);
        loop {
            tokio::select! {
                biased;
                () = stop.cancelled(), if self.hold.is_some() => (self.hold, verdict) = (None, Some(Exit::Interrupted)),
                line = self.replies.next_line() => {
                    let exit = match parse(line) {
                        Some(Reply::Exited(code)) => Exit::Code(code),
                        Some(Reply::Signalled(signal)) => Exit::Signal(signal),
                        Some(Reply::Failed(reason)) => fail(&state, 126, format!("cannot start the command: {reason}\n")),
                        Some(Reply::Missing(program)) => fail(&state, 127, format!("{program}: command not found\n")),
                        _ => break,
                    };
                    has_exited = true;
                    self.drain(&state);
                    state.send_modify(|state| state.exit = verdict.or(Some(exit)));
                }
                () = &mut limit, if self.hold.is_some() && !has_exited => (self.hold, verdict) = (None, clock.limit.map(Exit::TimedOut)),
                () = &mut overrun, if self.hold.is_some() => {
                    (self.hold, verdict) = (None, Some(fail(&state, 1, format!("lair: stopped, since {}\n", Error::NoRoom))));
                }
                _ = &mut feed, if !is_fed => is_fed = true,
                () = self.stdout.readable() => self.read_both(&state).await,
                () = self.stderr.readable() => self.read_both(&state).await,
                () = tokio::time::sleep(PROMPT_PAUSE), if self.stdout.may_hold_prompt => self.stdout.flush(&state),
            }
        }
        self.drain(&state);
        state.send_modify(|state| {
            // With no word on the shell, its monitor was killed.
            state.exit = state.exit.or(verdict).or(Some(Exit::Signal(libc::SIGKILL)));
            state.ended = true;
        });
    }

    /// Takes turns, so that a flood on one stream starves neither the other nor other tasks.
    async fn read_both(&mut self, state: &watch::Sender<State>) {
        self.stdout.read_ready(state);
        self.stderr.read_ready(state);
        tokio::task::yield_now().await;
    }

    fn drain(&mut self, state: &watch::Sender<State>) {
        self.stdout.drain(state);
        self.stderr.drain(state);
    }
}

/// Waits until lair has been running for this long. While it is stopped, a command may end unnoticed, or hang on a
/// full pipe through no fault of its own, so a stop of any length counts as one slice at most.
async fn spend(clock: &Clock) {
    const SLICE: Duration = Duration::from_secs(1);
    let Some(mut limit) = clock.limit else { return std::future::pending().await };
    while !limit.is_zero() {
        tokio::time::sleep(limit.min(SLICE)).await;
        if !clock.is_held.load(Ordering::Relaxed) {
            limit = limit.saturating_sub(SLICE);
        }
    }
    // After a stop, the runtime fires its timers before it looks at its sockets. This gives it time to.
    tokio::time::sleep(Duration::from_millis(20)).await;
}

/// Reports it as a shell would.
fn fail(state: &watch::Sender<State>, code: i32, complaint: String) -> Exit {
    state.send_modify(|state| state.push(Stream::Stderr, complaint));
    Exit::Code(code)
}

fn parse(line: io::Result<Option<String>>) -> Option<Reply> {
    serde_json::from_str(&line.ok()??).ok()
}
