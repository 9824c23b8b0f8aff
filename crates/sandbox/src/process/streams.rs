//! A command's standard streams, on pipes or on a terminal.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use anstream::adapter::StripStr;
use lair_protocol::Stream;
use tokio::net::unix::pipe;
use tokio::sync::watch;

use super::output::{Decoder, OutputFilter};
use super::pump::State;
use crate::supervisor::Supervisor;

const CHUNK_BYTES: usize = 64 << 10;

/// Both ends of a command's standard streams.
pub(super) struct Streams {
    pub stdin: Option<pipe::Sender>,
    pub stdout: Source,
    pub stderr: Source,
    pub theirs: [OwnedFd; 3],
}

impl Streams {
    pub fn on_pipes(has_input: bool) -> io::Result<Self> {
        let (their_stdin, stdin): (OwnedFd, _) = if has_input {
            let (reader, writer) = io::pipe()?;
            (reader.into(), Some(pipe::Sender::from_owned_fd(writer.into())?))
        } else {
            // Not an empty pipe: given one, ripgrep and others search it in place of the folder.
            (std::fs::File::open("/dev/null")?.into(), None)
        };
        let (stdout, their_stdout) = Source::new(Stream::Stdout)?;
        let (stderr, their_stderr) = Source::new(Stream::Stderr)?;
        Ok(Self { stdin, stdout, stderr, theirs: [their_stdin, their_stdout.into(), their_stderr.into()] })
    }

    pub async fn on_terminal(supervisor: Arc<Supervisor>) -> io::Result<Self> {
        let [ours, theirs] = tokio::task::spawn_blocking(move || supervisor.ask_for_terminal()).await??;
        // That is all that a terminal needs to be read and written like a pipe.
        rustix::io::ioctl_fionbio(&ours, true)?;
        let stdin = Some(pipe::Sender::from_owned_fd_unchecked(ours.try_clone()?)?);
        let screen = Source::of(Stream::Stdout, Some(pipe::Receiver::from_owned_fd_unchecked(ours)?));
        Ok(Self {
            stdin,
            stdout: Source { escapes: Some(StripStr::new()), ..screen },
            stderr: Source::of(Stream::Stderr, None),
            theirs: [theirs.try_clone()?, theirs.try_clone()?, theirs],
        })
    }
}

/// One of a command's output pipes, or its terminal.
pub(super) struct Source {
    stream: Stream,
    /// `None` after its end.
    pipe: Option<pipe::Receiver>,
    decoder: Decoder,
    /// For a terminal. Its escape sequences go before the filter looks for secrets.
    escapes: Option<StripStr>,
    pub filter: Option<Box<dyn OutputFilter>>,
    pub may_hold_prompt: bool,
}

impl Source {
    pub fn new(stream: Stream) -> io::Result<(Self, io::PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        Ok((Self::of(stream, Some(pipe::Receiver::from_owned_fd(reader.into())?)), writer))
    }

    fn of(stream: Stream, pipe: Option<pipe::Receiver>) -> Self {
        Self {
            stream,
            pipe,
            decoder: Decoder::default(),
            escapes: None,
            filter: None,
            may_hold_prompt: false,
        }
    }

    pub async fn readable(&mut self) {
        match &self.pipe {
            Some(pipe) => drop(pipe.readable().await),
            None => std::future::pending().await,
        }
    }

    pub fn read_ready(&mut self, state: &watch::Sender<State>) {
        self.read_with(state, |pipe, buffer| pipe.try_read_buf(buffer));
    }

    /// Takes what is in the pipe now, whether or not the runtime has noticed it, but does not chase a writer.
    pub fn drain(&mut self, state: &watch::Sender<State>) {
        const MAX_PIPE_BYTES: usize = 1 << 20;
        for _ in 0..=MAX_PIPE_BYTES / CHUNK_BYTES {
            if !self.read_with(state, |pipe, buffer| {
                Ok(rustix::io::read(pipe, rustix::buffer::spare_capacity(buffer))?)
            }) {
                break;
            }
        }
        self.flush(state);
    }

    /// Passes on what the filter has held back.
    pub fn flush(&mut self, state: &watch::Sender<State>) {
        self.may_hold_prompt = false;
        let text = self.filter.as_mut().map(|filter| filter.finish());
        self.pass_on(state, text.unwrap_or_default());
    }

    /// Returns whether there may be more.
    fn read_with(
        &mut self,
        state: &watch::Sender<State>,
        read: impl Fn(&pipe::Receiver, &mut Vec<u8>) -> io::Result<usize>,
    ) -> bool {
        let Some(pipe) = &self.pipe else { return false };
        let mut buffer = Vec::with_capacity(CHUNK_BYTES);
        match read(pipe, &mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return false,
            Ok(0) | Err(_) => self.pipe = None,
            Ok(_) => {}
        }
        let mut text = self.decoder.decode(&buffer);
        if let Some(escapes) = &mut self.escapes {
            text = escapes.strip_next(&text).collect::<String>().replace("\r\n", "\n");
            self.may_hold_prompt = true;
        }
        if let Some(filter) = &mut self.filter {
            text = filter.push(&text);
        }
        self.pass_on(state, text);
        if self.pipe.is_none() {
            self.flush(state);
        }
        true
    }

    fn pass_on(&self, state: &watch::Sender<State>, text: String) {
        if !text.is_empty() {
            state.send_modify(|state| state.push(self.stream, text));
        }
    }
}
