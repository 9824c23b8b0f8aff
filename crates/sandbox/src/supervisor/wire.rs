//! What lair and a supervisor say to each other: lines of JSON, and open files.
//!
//! Each request has a socket of its own, which lair passes to the spawner along with the command's pipes.

use std::ffi::OsString;
use std::io::{self, BufRead, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::net::SocketAddr;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Bounds;
use crate::confine::{FileRules, Restrictions};
use crate::environment::Variables;

/// The request's socket and three standard streams.
const MAX_FILES: usize = 4;

/// Sent once. Nothing travels in a supervisor's arguments, where `pkill -f` would match it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Setup {
    pub shell: OsString,
    pub workspace: OsString,
    pub env: Variables,
    pub restrictions: Option<Restrictions>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    /// Comes with stdin, stdout and stderr. The socket is closed once no process of the command is left.
    Run(Run),
    /// Answered with how a shell ends that opens a file under these rules, which shows whether the broker works.
    Probe(FileRules),
    /// Answered with the addresses that listen in the sandbox's network.
    Listeners,
    /// Answered with a file: an unconnected TCP socket in that network.
    Socket { ipv6: bool },
    /// Answered with a file: that network's namespace.
    Namespace,
    /// Answered with two files: the ends of a new terminal.
    Terminal,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Run {
    pub invocation: Invocation,
    pub env: Variables,
    /// Where it starts, if not in the workspace.
    pub folder: Option<OsString>,
    pub files: Option<FileRules>,
    /// Its standard streams are a terminal, which is to be its controlling one.
    pub on_terminal: bool,
    pub bounds: Option<Bounds>,
    /// With `bounds`, the largest file that it may write.
    pub file_bytes: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Invocation {
    /// For the shell.
    Line(String),
    Program {
        program: String,
        arguments: Vec<String>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Reply {
    /// Sent before the command starts, so that without it the request is safe to repeat.
    Accepted,
    Failed(String),
    /// There is no program of this name.
    Missing(String),
    Exited(i32),
    Signalled(i32),
    Listeners(Vec<SocketAddr>),
}

pub(crate) fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

pub(crate) fn write(socket: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    socket.write_all(&encode(message)?)
}

pub(crate) fn read<T: DeserializeOwned>(socket: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    socket.read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}

pub(crate) fn send_files(socket: impl AsFd, files: &[BorrowedFd<'_>]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FILES))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(files));
    retry_on_intr(|| rustix::net::sendmsg(&socket, &[IoSlice::new(&[0])], &mut control, SendFlags::empty()))?;
    Ok(())
}

/// Empty when the other end has hung up.
pub(crate) fn receive_files(socket: impl AsFd) -> io::Result<Vec<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FILES))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    retry_on_intr(|| {
        rustix::net::recvmsg(&socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty())
    })?;
    let mut files = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(received) = message {
            files.extend(received);
        }
    }
    files.iter().try_for_each(|file| fcntl_setfd(file, FdFlags::CLOEXEC))?;
    Ok(files)
}
