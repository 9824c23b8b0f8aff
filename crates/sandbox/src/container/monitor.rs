//! Starts a command's container, and answers for it as a supervisor's monitor would.

use std::io::{self, PipeWriter};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::process::Child;

use super::{Engine, Job, hand_over};
use crate::files::replace;
use crate::supervisor::{Reply, encode};

/// How long a container has to end by itself after a hang-up.
const GRACE: Duration = Duration::from_millis(1500);

impl Engine {
    /// Returns the socket for the replies. Closing it ends the container.
    pub fn start(&self, job: &Job<'_>, stdout: PipeWriter, stderr: PipeWriter) -> io::Result<UnixStream> {
        let name = format!("lair-{:016x}", fastrand::u64(..));
        let mut own =
            [&job.layout.temp].into_iter().chain(&job.layout.cache).filter(|folder| folder.exists());
        own.try_for_each(|folder| hand_over(folder, self.user))?;
        // The engine's input is taken, so the command's goes through a file.
        let mut input = PathBuf::from("/dev/null");
        if !job.input.is_empty() {
            input = job.layout.temp.join(format!("{name}.input"));
            replace(&input, job.input).and_then(|()| hand_over(&input, self.user))?;
        }
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = self.command(&self.arguments(&name, job, &input)?);
        let client = command.stdin(Stdio::piped()).stdout(stdout).stderr(stderr).spawn()?;
        tokio::spawn(self.clone().monitor(name, client, theirs));
        Ok(ours)
    }

    async fn monitor(self, name: String, mut client: Child, mut socket: UnixStream) -> io::Result<()> {
        let lifeline = client.stdin.take();
        tokio::select! {
            _ = client.wait() => {}
            _ = socket.read_u8() => {}
        }
        drop(lifeline);
        let status = tokio::time::timeout(GRACE, client.wait()).await.ok().and_then(Result::ok);
        // A client that hangs, or was killed, may have left its container running.
        if status.is_none_or(|status| status.signal().is_some()) {
            let _ = self.ask(&["kill", &name]).await;
            let _ = self.ask(&["rm", "--force", &name]).await;
            let _ = client.kill().await;
        }
        socket.write_all(&encode(&reply(client.wait().await?))?).await
    }
}

fn reply(status: ExitStatus) -> Reply {
    status.code().map_or_else(|| Reply::Signalled(status.signal().unwrap_or_default()), Reply::Exited)
}
