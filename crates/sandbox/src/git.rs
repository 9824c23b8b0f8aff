//! lair's own git calls. No model chooses them, so they are not confined.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use crate::layout::{is_within, real_path};
use crate::trusted::read;
use crate::{Error, repository_home};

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

/// Runs git in `folder` with exactly `env`, and without a repository's hooks and file monitor.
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
    let git = find_git(folder, env).ok_or_else(|| failed("is not on the PATH".to_owned()))?;
    let mut command = std::process::Command::new(git);
    command.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
    command.current_dir(folder).env_clear().envs(env.iter().cloned());
    // In a group of its own, it is not cut short by the Ctrl-C that asks lair to wind down.
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    Ok(command)
}

fn failed(problem: String) -> Error {
    Error::Failed { program: "git", problem }
}

/// Passes over a `git` that a command may have put on the `PATH`: by a relative entry, or by one in the project, as
/// an active `.venv/bin` is. And given a whole path, the standard library starts a process without copying this one.
fn find_git(folder: &Path, env: &[(OsString, OsString)]) -> Option<PathBuf> {
    let var = |wanted: &str| env.iter().rfind(|(name, _)| name == wanted).map(|(_, value)| Path::new(value));
    let projects = projects_around(folder, var("HOME"));
    let runs = |git: &Path| git.is_file() && rustix::fs::access(git, rustix::fs::Access::EXEC_OK).is_ok();
    // A link on the way may lead into a project, or out of one.
    let is_in_project = |step: &Path| {
        let real = real_path(step);
        projects.iter().any(|project| is_within(&real, project))
    };
    std::env::split_paths(var("PATH").unwrap_or(Path::new("/usr/bin:/bin")))
        .map(|entry| entry.join("git"))
        .find(|git| git.is_absolute() && runs(git) && !git.ancestors().any(is_in_project))
}

/// The folder, its place in the main checkout, and the repositories that hold either. What holds the user's home
/// folder also holds the user's own programs, and does not count.
fn projects_around(folder: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    let folders = [folder.canonicalize().unwrap_or_else(|_| folder.to_owned()), repository_home(folder)];
    let tops = folders.iter().flat_map(|folder| folder.ancestors()).filter(|top| top.join(".git").exists());
    let home = real_path(home.unwrap_or(Path::new("/")));
    let all = folders.iter().map(PathBuf::as_path).chain(tops);
    all.filter(|project| !home.starts_with(project)).map(Path::to_owned).collect()
}
