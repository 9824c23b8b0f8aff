//! lair's own processes. No model chooses what they run, so they are not confined.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use lair_host::{SearchPath, projects_around};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

use crate::{Error, repository_home};

const MAX_OUTPUT_MIB: u64 = 1;

/// Long enough for a person to unlock a password manager.
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// A program of the user's that lair starts outside the sandbox.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Trusted<'a> {
    /// A shell line from the user's own settings that prints a key. It may prompt on the terminal.
    KeyCommand(&'a str),
    /// The user's browser, which is left running.
    Browser { program: &'a str, url: &'a str },
}

/// Runs a process in `folder` with `env`, and returns what it printed.
/// An error quotes its stderr but never its stdout, which may be a key.
pub async fn run_trusted(
    what: Trusted<'_>,
    folder: &Path,
    env: &[(OsString, OsString)],
) -> Result<String, Error> {
    let (program, arguments) = match what {
        Trusted::KeyCommand(line) => ("api_key_command", vec!["-c", line]),
        Trusted::Browser { program, url } => {
            ("the browser", vec!["-c", r#""$0" "$1" >/dev/null 2>&1 &"#, program, url])
        }
    };
    let failed = |problem| Error::Failed { program, problem };
    let mut command = shell(folder, env);
    command.args(arguments).current_dir(folder).kill_on_drop(true);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().map_err(|error| failed(format!("cannot be started: {error}")))?;
    match tokio::time::timeout(TIME_LIMIT, collect(child)).await {
        Ok(collected) => collected.map_err(|error| failed(format!("failed: {error}"))),
        Err(_) => Err(failed(format!("did not finish within {} s", TIME_LIMIT.as_secs()))),
    }
}

/// Opens `file` in the user's editor, which is a shell line, and waits until that has left the terminal.
pub async fn run_editor(editor: &str, file: &Path, env: &[(OsString, OsString)]) -> Result<(), Error> {
    let failed = |problem| Error::Failed { program: "the editor", problem };
    let mut command = shell(Path::new("."), env);
    command.args(["-c", &format!(r#"{editor} "$1""#), "sh"]).arg(file);
    let status = command.status().await.map_err(|error| failed(format!("cannot be started: {error}")))?;
    if status.success() { Ok(()) } else { Err(failed(format!("`{editor}` ended with {status}"))) }
}

fn shell(folder: &Path, env: &[(OsString, OsString)]) -> Command {
    let search_path = search_path(folder, &[], env);
    let mut shell = Command::new("/bin/sh");
    shell.env_clear().envs(env.iter().cloned()).env("PATH", search_path.joined());
    shell
}

/// The `PATH` of `env`, without the `writable` folders and the projects of `folder` and of lair's own folder.
pub(crate) fn search_path(folder: &Path, writable: &[PathBuf], env: &[(OsString, OsString)]) -> SearchPath {
    let var = |wanted| env.iter().rfind(|(name, _)| name == wanted).map(|(_, value)| value.as_os_str());
    let mut search_path = SearchPath::new(var("PATH"), var("HOME"));
    let projects = [folder, &repository_home(folder), Path::new(".")].map(projects_around);
    search_path.leave_out(projects.into_iter().flatten().chain(writable.iter().map(|it| folder.join(it))));
    search_path
}

async fn collect(mut child: Child) -> io::Result<String> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let (stdout_pipe, stderr_pipe) = (child.stdout.take(), child.stderr.take());
    let complaints = async {
        read(stderr_pipe, MAX_OUTPUT_MIB, &mut stderr).await?;
        std::future::pending().await
    };
    // An agent that a password manager starts may hold stderr open for good, so its end is not awaited.
    let status = tokio::select! {
        biased;
        failed = complaints => failed,
        status = async { read(stdout_pipe, MAX_OUTPUT_MIB, &mut stdout).await?; child.wait().await } => status,
    }?;
    if status.success() {
        return String::from_utf8(stdout).map_err(|_| io::Error::other("its output is not UTF-8"));
    }
    let complaint: String = String::from_utf8_lossy(&stderr).trim().chars().take(500).collect();
    let problem = if complaint.is_empty() { status.to_string() } else { format!("{complaint} ({status})") };
    Err(io::Error::other(problem))
}

/// Adds to `bytes` as it reads, so that they are not lost if the future is dropped.
pub(crate) async fn read(
    pipe: Option<impl AsyncRead + Unpin>,
    mib: u64,
    bytes: &mut Vec<u8>,
) -> io::Result<()> {
    let mut pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?.take(mib << 20);
    while pipe.read_buf(bytes).await? > 0 {}
    if pipe.limit() == 0 { Err(io::Error::other(format!("it printed more than {mib} MiB"))) } else { Ok(()) }
}
