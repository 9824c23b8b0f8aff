//! lair's end of a supervisor.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::net::{Shutdown, TcpStream};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::io::FdFlags;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpSocket;

use super::wire::{self, Reply, Request, Setup};
use super::{FLAG, READY};

/// How long a supervisor may take to start or to answer.
const PATIENCE: Duration = Duration::from_secs(10);

/// The supervisor's executable. On Linux it is held open, so an upgrade, or a command that can write to
/// its folder, cannot change what starts.
pub(crate) struct Helper {
    path: PathBuf,
    file: Option<Arc<File>>,
}

impl Helper {
    pub fn open(path: &Path) -> Self {
        let file = cfg!(target_os = "linux").then(|| File::open(path).ok()).flatten();
        Self { path: path.to_owned(), file: file.map(Arc::new) }
    }

    pub fn program(&self) -> OsString {
        match &self.file {
            Some(file) => format!("/proc/self/fd/{}", file.as_raw_fd()).into(),
            None => self.path.clone().into(),
        }
    }
}

/// A private network, kept so that a session's later sandboxes can join it.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Loopback {
    network: OwnedFd,
    /// The user namespace in which lair has the right to join.
    owner: OwnedFd,
}

impl Loopback {
    #[cfg(target_os = "linux")]
    pub fn of(supervisor: &Supervisor) -> io::Result<Self> {
        use std::os::fd::FromRawFd;
        let network = supervisor.ask_for_file(&Request::Namespace)?;
        // SAFETY: this request takes no argument, and returns a new descriptor or fails.
        let owner = match unsafe { libc::ioctl(network.as_raw_fd(), libc::NS_GET_USERNS) } {
            -1 => return Err(io::Error::last_os_error()),
            // SAFETY: nothing else owns the new descriptor.
            owner => unsafe { OwnedFd::from_raw_fd(owner) },
        };
        Ok(Self { network, owner })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn of(_: &Supervisor) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn join(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        {
            // This fails if lair is in that user namespace already; if it matters, so does the next step.
            let _ = rustix::thread::move_into_link_name_space(self.owner.as_fd(), None);
            rustix::thread::move_into_link_name_space(self.network.as_fd(), None)?;
        }
        Ok(())
    }
}

/// The program that confines the helper, if one does.
#[derive(Default)]
pub(crate) struct Wrapper {
    /// Everything before the helper's path.
    pub words: Vec<OsString>,
    /// The open files that the words name by their numbers.
    pub files: Vec<File>,
}

/// Dropping it kills every process that it started.
pub(crate) struct Supervisor {
    requests: UnixStream,
    lifeline: UnixStream,
    child: Mutex<Child>,
    /// Set once the proxy listens in its network.
    pub has_proxy: tokio::sync::OnceCell<()>,
}

impl Supervisor {
    /// Blocks until the supervisor is confined and ready.
    pub fn start(
        helper: &Helper,
        wrapper: Wrapper,
        loopback: Option<Arc<Loopback>>,
        setup: &Setup,
    ) -> io::Result<Self> {
        let (requests, their_requests) = UnixStream::pair()?;
        let (lifeline, their_lifeline) = UnixStream::pair()?;
        let Wrapper { words, files } = wrapper;
        let mut words = words.into_iter().chain([helper.program(), FLAG.into()]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).env_clear().current_dir("/").stdin(OwnedFd::from(their_requests));
        command.stdout(OwnedFd::from(their_lifeline.try_clone()?)).stderr(OwnedFd::from(their_lifeline));
        let executable = helper.file.clone();
        let prepare = move || {
            // Its own session: no terminal to read, and no share in signals to lair's process group.
            rustix::process::setsid()?;
            let mut inherited = files.iter().chain(executable.as_deref());
            inherited.try_for_each(|file| rustix::io::fcntl_setfd(file, FdFlags::empty()))?;
            loopback.iter().try_for_each(|loopback| loopback.join())
        };
        // SAFETY: `prepare` only makes system calls; it neither allocates nor locks.
        let child = unsafe { command.pre_exec(prepare) }.spawn()?;
        // It holds the other ends, which would hide a supervisor that died.
        drop(command);
        let supervisor = Self { requests, lifeline, child: Mutex::new(child), has_proxy: Default::default() };
        supervisor.greet(setup)?;
        Ok(supervisor)
    }

    fn greet(&self, setup: &Setup) -> io::Result<()> {
        self.lifeline.set_read_timeout(Some(PATIENCE))?;
        self.lifeline.set_write_timeout(Some(PATIENCE))?;
        self.requests.set_nonblocking(true)?;
        // If it has died already, what it printed says more than this error.
        let _ = wire::write(&mut &self.lifeline, setup);
        let mut complaint = None;
        for line in BufReader::new((&self.lifeline).take(1 << 16)).lines().map_while(Result::ok) {
            if line == READY {
                return Ok(());
            }
            complaint.get_or_insert(line);
        }
        Err(io::Error::other(complaint.unwrap_or_else(|| "it did not start, and gave no reason".into())))
    }

    /// Sends a request with a command's standard streams, and returns the socket for the replies.
    pub async fn send(
        &self,
        request: &Request,
        streams: [BorrowedFd<'_>; 3],
    ) -> io::Result<tokio::net::UnixStream> {
        let (ours, theirs) = UnixStream::pair()?;
        let [stdin, stdout, stderr] = streams;
        wire::send_files(&self.requests, &[theirs.as_fd(), stdin, stdout, stderr])?;
        drop(theirs);
        ours.set_nonblocking(true)?;
        let mut socket = tokio::net::UnixStream::from_std(ours)?;
        socket.write_all(&wire::encode(request)?).await?;
        Ok(socket)
    }

    /// Blocks.
    pub fn ask(&self, request: &Request) -> io::Result<Reply> {
        wire::read(&mut BufReader::new(self.open(request)?.take(1 << 20)))
    }

    /// An unconnected socket in the sandbox's network.
    pub async fn tcp_socket(self: Arc<Self>, ipv6: bool) -> io::Result<TcpSocket> {
        let file =
            tokio::task::spawn_blocking(move || self.ask_for_file(&Request::Socket { ipv6 })).await??;
        let socket = TcpStream::from(file);
        socket.set_nonblocking(true)?;
        Ok(TcpSocket::from_std_stream(socket))
    }

    /// Blocks.
    fn ask_for_file(&self, request: &Request) -> io::Result<OwnedFd> {
        wire::receive_files(self.open(request)?)?
            .pop()
            .ok_or_else(|| io::Error::other("the sandbox sent no file"))
    }

    /// Blocks. Returns lair's end of a new terminal, and the command's.
    pub fn ask_for_terminal(&self) -> io::Result<[OwnedFd; 2]> {
        let ends = wire::receive_files(self.open(&Request::Terminal)?)?;
        ends.try_into().map_err(|_| io::Error::other("no terminal can be opened in the sandbox"))
    }

    fn open(&self, request: &Request) -> io::Result<UnixStream> {
        let (mut ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(PATIENCE))?;
        wire::send_files(&self.requests, &[theirs.as_fd()])?;
        wire::write(&mut ours, request)?;
        Ok(ours)
    }

    /// Has everything killed, and waits the few milliseconds that this takes.
    pub fn stop(&self) {
        let _ = self.lifeline.shutdown(Shutdown::Both);
        let _ = self.requests.shutdown(Shutdown::Both);
        let mut child = crate::lock(&self.child);
        let deadline = Instant::now() + Duration::from_secs(2);
        while matches!(child.try_wait(), Ok(None)) {
            if Instant::now() > deadline {
                let _ = child.kill().and_then(|()| child.try_wait());
                return;
            }
            std::thread::sleep(Duration::from_micros(250));
        }
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.stop();
    }
}
