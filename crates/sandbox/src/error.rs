use std::io;
use std::path::{Path, PathBuf};

/// Each message is written to be read by a user or a model as it is.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{} does not exist", .0.display())]
    NotFound(PathBuf),
    #[error("{} is a folder, not a file", .0.display())]
    IsFolder(PathBuf),
    #[error("cannot start the command in {}: there is no such folder", .0.display())]
    NoFolder(PathBuf),
    #[error(
        "the workspace {} was moved or deleted. Start lair again where the project is now", .0.display()
    )]
    WorkspaceGone(PathBuf),
    #[error("{} is {kind}, not a regular file", .path.display())]
    Special { path: PathBuf, kind: &'static str },
    #[error("the sandbox does not allow access to {}: {reason}", .path.display())]
    Denied { path: PathBuf, reason: Denial },
    #[error("cannot {action} {}: {source}", .path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    /// The policy cannot be put in force.
    #[error("{0}")]
    Policy(String),
    #[error(
        "no sandbox works on this machine ({0}). Install bubblewrap, approve running unsandboxed, \
         or pass --sandbox off"
    )]
    NoBackend(String),
    #[error("no sandbox on this machine can keep users apart ({0}), so commands are off")]
    CannotConfine(String),
    #[error(
        "this session cannot use the network or leave the sandbox. Run the command without asking for either"
    )]
    Confined,
    #[error("your files take all the space that this server allows. Delete some first")]
    NoRoom,
    #[error(
        "this would delete the repository in {}, which undo cannot bring back and git_write does not cover. \
         If that is meant, run the command with unsandboxed: true", .0.display()
    )]
    DeletesRepository(PathBuf),
    #[error("a rule of the user's forbids reading {}, and that holds for git's copies of it too", .0.display())]
    ReadsForbidden(PathBuf),
    #[error("cannot run commands in a container: {0}")]
    Container(String),
    #[error("cannot start the command: {0}")]
    Start(String),
    #[error("cannot give the command input: {0}")]
    Input(&'static str),
    /// One of lair's own processes did not succeed.
    #[error("{program} {problem}")]
    Failed { program: &'static str, problem: String },
}

/// Why the policy refuses a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Denial {
    #[error("it may hold credentials or lair's own data")]
    Hidden,
    #[error("this session reaches only its workspace, $TMPDIR and what its commands need")]
    Unshared,
    #[error("it is outside the workspace. Write in the workspace, or ask the user for --writable DIR")]
    Outside,
    #[error("this session is read-only. Describe the change instead")]
    ReadOnly,
    #[error("git's own files are read-only. Run git with git_write instead")]
    Git,
    #[error("it is too large for undo to save. Change it with a command that has large_write: true")]
    Unsaved,
    #[error("it configures lair. Ask the user to change it")]
    Protected,
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path, source: impl Into<io::Error>) -> Self {
        Self::Io { action, path: path.to_owned(), source: source.into() }
    }
}
