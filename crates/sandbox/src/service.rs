//! A long-lived program of the user's choice that lair talks to through pipes, such as an MCP server.
//!
//! It is not confined. It runs under a supervisor all the same, so that neither it nor anything that it
//! starts outlives lair.

use std::ffi::OsString;
use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::net::UnixStream;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::{Mutex, OnceCell};

use crate::supervisor::{Helper, Invocation, Reply, Request, Run, Setup, Supervisor, Wrapper};

/// How long dropping a service waits for it to act on SIGTERM.
const FAREWELL: Duration = Duration::from_millis(500);

/// Dropping it ends the program.
pub struct Service {
    replies: Mutex<Lines<BufReader<UnixStream>>>,
    /// The same socket, for hanging up without a runtime.
    line: std::os::unix::net::UnixStream,
    ending: OnceCell<String>,
    _supervisor: Supervisor,
}

pub struct Pipes {
    pub stdin: Sender,
    pub stdout: Receiver,
    pub stderr: Receiver,
}

impl Service {
    /// Starts `command`, a program and its arguments, in `folder` with exactly `env`. `helper` is as in a
    /// [`Policy`](crate::Policy). That there is no such program shows in [`ended`](Self::ended).
    pub async fn start(
        helper: &Path,
        command: &[String],
        folder: &Path,
        env: &[(OsString, OsString)],
    ) -> io::Result<(Self, Pipes)> {
        let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let helper = Helper::open(helper);
        let setup =
            Setup { shell: OsString::new(), workspace: folder.into(), env: env.to_vec(), restrictions: None };
        let launch = move || Supervisor::start(&helper, Wrapper::default(), None, &setup);
        let supervisor = tokio::task::spawn_blocking(launch).await??;

        let ((their_stdin, stdin), (stdout, their_stdout), (stderr, their_stderr)) =
            (io::pipe()?, io::pipe()?, io::pipe()?);
        let invocation = Invocation::Program { program: program.clone(), arguments: arguments.to_vec() };
        let request = Request::Run(Run {
            invocation,
            env: Vec::new(),
            folder: None,
            files: None,
            on_terminal: false,
            bounds: None,
            file_bytes: None,
        });
        let socket = supervisor
            .send(&request, [their_stdin.as_fd(), their_stdout.as_fd(), their_stderr.as_fd()])
            .await?;
        let service = Self {
            line: socket.as_fd().try_clone_to_owned()?.into(),
            replies: Mutex::new(BufReader::new(socket).lines()),
            ending: OnceCell::new(),
            _supervisor: supervisor,
        };
        let pipes = Pipes {
            stdin: Sender::from_owned_fd(stdin.into())?,
            stdout: Receiver::from_owned_fd(stdout.into())?,
            stderr: Receiver::from_owned_fd(stderr.into())?,
        };
        Ok((service, pipes))
    }

    /// Waits for the program to end, and says how, as in "it exited with status 1".
    pub async fn ended(&self) -> &str {
        self.ending.get_or_init(|| self.wait()).await
    }

    async fn wait(&self) -> String {
        let mut replies = self.replies.lock().await;
        while let Ok(Some(line)) = replies.next_line().await {
            match serde_json::from_str(&line) {
                Ok(Reply::Exited(status)) => return format!("exited with status {status}"),
                Ok(Reply::Signalled(signal)) => return format!("was ended by signal {signal}"),
                Ok(Reply::Failed(cause)) => return format!("cannot be run: {cause}"),
                Ok(Reply::Missing(_)) => return format!("cannot be run: {}", rustix::io::Errno::NOENT),
                _ => {}
            }
        }
        "was killed".to_owned()
    }
}

impl Drop for Service {
    /// At a hang-up, the monitor sends SIGTERM, and closes the socket once no process is left.
    fn drop(&mut self) {
        let _ = self
            .line
            .shutdown(Shutdown::Write)
            .and_then(|()| self.line.set_nonblocking(false))
            .and_then(|()| self.line.set_read_timeout(Some(FAREWELL)))
            .and_then(|()| self.line.read_to_end(&mut Vec::new()));
    }
}
