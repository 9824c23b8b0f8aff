//! A stdio server's process, and the last that it printed to stderr.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use lair_config::mcp::{Launch, Program};
use lair_protocol::text::shorten;
use lair_sandbox::{Pipes, Service};
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::net::unix::pipe::{Receiver, Sender};

use crate::fault::Fault;

const PORTION_BYTES: usize = 2_048;
const KEPT_BYTES: usize = 8_192;
const SHOWN_LINES: usize = 8;
const SHOWN_LINE_BYTES: usize = 300;
/// A process's exit, the end of its pipes and its last words arrive in any order, within about this long.
const SETTLING: Duration = Duration::from_millis(100);

#[derive(Clone, Default)]
pub(crate) struct Stderr(Arc<Mutex<Vec<u8>>>);

impl Stderr {
    /// Reads all the time, as a server that fills the pipe would stand still.
    async fn collect(self, mut pipe: Receiver) {
        let mut buffer = vec![0; KEPT_BYTES];
        while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
            let mut kept = self.0.lock();
            kept.extend(buffer.iter().take(length));
            let surplus = kept.len().saturating_sub(KEPT_BYTES);
            kept.drain(..surplus);
        }
    }

    /// Secrets go before lines are cut, which could leave half of one.
    pub fn last_lines(&self, launch: &Launch) -> String {
        let kept = self.0.lock();
        let text = launch.redact(&String::from_utf8_lossy(&kept));
        let whole_lines = text.lines().skip(usize::from(kept.len() == KEPT_BYTES));
        // A stack trace's frames would crowd out its message.
        let lines: Vec<_> =
            whole_lines.filter(|line| !line.trim().is_empty() && !line.starts_with("    at ")).collect();
        let last = lines.iter().skip(lines.len().saturating_sub(SHOWN_LINES));
        last.map(|line| shorten(line, SHOWN_LINE_BYTES)).collect::<Vec<_>>().join("\n")
    }
}

/// Hands on a server's output a little at a time. rmcp skips what is not JSON without a pause, so a flood of it
/// would hold up everything else on the thread.
fn paced(mut stdout: Receiver) -> DuplexStream {
    let (mut writer, reader) = tokio::io::duplex(PORTION_BYTES);
    tokio::spawn(async move {
        let mut buffer = vec![0; PORTION_BYTES];
        while let Ok(length @ 1..) = stdout.read(&mut buffer).await {
            if writer.write_all(&buffer[..length]).await.is_err() {
                break;
            }
            tokio::task::yield_now().await;
        }
    });
    reader
}

pub(crate) struct Process {
    service: Service,
    program: String,
}

impl Process {
    /// Also returns its output and input.
    pub async fn start(
        helper: &Path,
        program: &Program,
        log: &Stderr,
    ) -> Result<(Self, (DuplexStream, Sender)), Fault> {
        if !program.folder.is_dir() {
            return Err(Fault::Lost(format!(
                "cannot start in {}, which is no folder",
                program.folder.display()
            )));
        }
        let started = Service::start(helper, &program.command, &program.folder, &program.env).await;
        let (service, Pipes { stdin, stdout, stderr }) =
            started.map_err(|error| Fault::Lost(format!("cannot be started: {error}")))?;
        log.0.lock().clear();
        tokio::spawn(log.clone().collect(stderr));
        Ok((
            Self { service, program: program.command.first().cloned().unwrap_or_default() },
            (paced(stdout), stdin),
        ))
    }

    pub fn has_ended(&self) -> bool {
        self.service.ended().now_or_never().is_some()
    }

    /// Awaits `work`, but not beyond the process's end, which then is the cause.
    pub async fn watch<T>(&self, work: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
        let ended = async {
            let how = self.service.ended().await;
            tokio::time::sleep(SETTLING).await;
            Fault::Lost(format!("has stopped: `{}` {how}", self.program))
        };
        tokio::pin!(ended);
        tokio::select! {
            biased;
            result = work => match result {
                Err(fault @ Fault::Lost(_)) => Err(tokio::time::timeout(3 * SETTLING, ended).await.unwrap_or(fault)),
                result => result,
            },
            fault = &mut ended => Err(fault),
        }
    }
}
