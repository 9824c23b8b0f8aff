//! What git knows about a covered folder. It is only ever asked, and no answer means that lair does without.

mod blobs;
mod index;

use std::{
    collections::HashSet,
    ffi::OsStr,
    io::Write,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
};

pub(super) use index::{Fingerprint, Index};

use super::model::Head;

/// Makes the command that starts git for the repository of a folder, with its output in pipes.
pub type StartGit = Arc<dyn Fn(&Path) -> Option<Command> + Send + Sync>;

/// git in one folder of a repository.
#[derive(Clone)]
pub(super) struct Git {
    start: StartGit,
    folder: PathBuf,
}

impl Git {
    pub fn new(start: &StartGit, folder: &Path) -> Self {
        Self { start: start.clone(), folder: folder.to_owned() }
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Option<Head> {
        let output =
            String::from_utf8(self.ask(&["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"], &[])?).ok()?;
        let (commit, name) = output.trim_end().split_once('\n')?;
        // Without a branch, commits build on what was checked out last, and only another checkout leaves that.
        let last_checkout = || {
            let found = self.ask(
                &[
                    "log",
                    "--walk-reflogs",
                    "-1",
                    "--no-show-signature",
                    "--format=%H",
                    "--grep-reflog=^checkout:",
                ],
                &[],
            );
            found.and_then(|found| String::from_utf8(found).ok()).unwrap_or_default()
        };
        Some(Head {
            branch: if name == "HEAD" { last_checkout() } else { name.to_owned() },
            commit: commit.to_owned(),
        })
    }

    /// The `.git` folder that has the objects and branches, also of a worktree or submodule.
    pub fn common_folder(&self) -> Option<PathBuf> {
        self.own_path("objects")?.parent()?.canonicalize().ok()
    }

    /// The paths below the folder that differ between two commits.
    pub fn differing(&self, one: &str, other: &str) -> Option<HashSet<PathBuf>> {
        let output =
            self.ask(&["diff-tree", "-r", "-z", "--name-only", "--relative", one, other, "--"], &[])?;
        Some(self.paths(&output))
    }

    /// Those of the paths below the folder that git ignores.
    pub fn ignored<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> HashSet<PathBuf> {
        let relative = paths.filter_map(|path| path.strip_prefix(&self.folder).ok());
        let input = joined(relative.map(|path| path.as_os_str().as_bytes()), 0);
        self.paths(&self.ask(&["check-ignore", "-z", "--stdin"], &input).unwrap_or_default())
    }

    fn paths(&self, output: &[u8]) -> HashSet<PathBuf> {
        let names = output.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        names.map(|name| self.folder.join(OsStr::from_bytes(name))).collect()
    }

    /// A path in the repository's own folder, such as `index`.
    fn own_path(&self, name: &str) -> Option<PathBuf> {
        let output = self.ask(&["rev-parse", "--git-path", name], &[])?;
        Some(self.folder.join(OsStr::from_bytes(output.strip_suffix(b"\n")?)))
    }

    fn ask(&self, arguments: &[&str], input: &[u8]) -> Option<Vec<u8>> {
        let mut child = self.command(arguments)?.spawn().ok()?;
        let mut stdin = child.stdin.take()?;
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output()
        });
        output.ok().filter(|output| output.status.success()).map(|output| output.stdout)
    }

    fn command(&self, arguments: &[&str]) -> Option<Command> {
        let mut command = (self.start)(&self.folder)?;
        // A partial clone would fetch what it lacks, with a program that the repository's settings name.
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_FLUSH", "0")]);
        command.arg("--no-replace-objects").args(arguments).stdin(Stdio::piped()).stderr(Stdio::null());
        Some(command)
    }
}

/// Each part, followed by `end`.
fn joined<'a>(parts: impl Iterator<Item = &'a [u8]>, end: u8) -> Vec<u8> {
    let mut all = Vec::new();
    for part in parts {
        all.extend_from_slice(part);
        all.push(end);
    }
    all
}
