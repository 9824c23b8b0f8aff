//! lair's own git calls. No model chooses them, so they are not confined.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use rustix::fs::{Access, access};
use tokio::process::Command;

use crate::trusted::{read, search_path};
use crate::{Error, Policy};

const MAX_OUTPUT_MIB: u64 = 64;
/// Long enough to check out a very large repository.
const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

/// How git ended. A status other than 0 is often an answer, as when a merge has conflicts.
#[derive(Clone, Debug)]
pub struct GitOutput {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Runs git in `folder` with `env`, and without a repository's hooks and file monitor.
/// If the future is dropped, git is left to finish: killed, it would leave its lock files in the repository.
pub async fn run_git(
    arguments: &[&str],
    folder: &Path,
    env: &[(OsString, OsString)],
) -> Result<GitOutput, Error> {
    let mut command = Command::from(git_command(folder, env)?);
    command.args(arguments);
    let mut child = command.spawn().map_err(|error| failed(format!("cannot be started: {error}")))?;
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let output = read(child.stdout.take(), MAX_OUTPUT_MIB, &mut stdout);
    let complaints = read(child.stderr.take(), MAX_OUTPUT_MIB, &mut stderr);
    let finishing = async { tokio::try_join!(output, complaints, child.wait()) };
    let Ok(finished) = tokio::time::timeout(TIME_LIMIT, finishing).await else {
        let _ = child.start_kill();
        return Err(failed(format!("did not finish within {} s", TIME_LIMIT.as_secs())));
    };
    let ((), (), status) = finished.map_err(|error| failed(format!("failed: {error}")))?;
    Ok(GitOutput { code: status.code(), stdout, stderr: String::from_utf8_lossy(&stderr).into_owned() })
}

/// git as [`run_git`] starts it, for a caller that may block: with no input, and its output in pipes.
pub fn git_command(folder: &Path, env: &[(OsString, OsString)]) -> Result<std::process::Command, Error> {
    git_outside(folder, &[], env)
}

impl Policy {
    /// git for this session's workspace, whose real path is given.
    pub(crate) fn git_command(&self, workspace: &Path) -> Result<std::process::Command, Error> {
        let mut git = git_outside(workspace, &self.writable, &self.env)?;
        for name in lair_host::GIT_LOCATION {
            git.env_remove(name);
        }
        Ok(git)
    }
}

fn git_outside(
    folder: &Path,
    writable: &[PathBuf],
    env: &[(OsString, OsString)],
) -> Result<std::process::Command, Error> {
    let search_path = search_path(folder, writable, env);
    // Given a whole path, the standard library starts a process without copying this one.
    let mut candidates = search_path.entries().iter().map(|entry| entry.join("git"));
    let git = candidates.find(|program| program.is_file() && access(program, Access::EXEC_OK).is_ok());
    let git = git.ok_or_else(|| failed("is not on the PATH".to_owned()))?;
    let mut command = std::process::Command::new(git);
    command.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
    command.current_dir(folder).env_clear().envs(env.iter().cloned()).env("PATH", search_path.joined());
    // In a group of its own, it is not cut short by the Ctrl-C that asks lair to wind down.
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    Ok(command)
}

fn failed(problem: String) -> Error {
    Error::Failed { program: "git", problem }
}
