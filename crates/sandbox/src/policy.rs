//! What a caller decides about a sandbox.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::{Bounds, Container, Replica};

/// How much commands and file tools may change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Only the temp folder and the package caches are writable.
    ReadOnly,
    /// So are the workspace and the policy's `writable` folders.
    #[default]
    Workspace,
    /// Nothing is confined. Commands still get no secrets, and still end with lair.
    Off,
}

/// What one command may do beyond the policy. The caller has had it approved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub network: bool,
    /// Write to the repository, except for its hooks and settings.
    pub git_write: bool,
    /// Write to what is too large for undo to save.
    pub large_write: bool,
    pub unsandboxed: bool,
}

/// What a command gets once its [`Access`] is added to the policy. Commands of one level share a sandbox.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Level {
    pub network: bool,
    pub git_write: bool,
    /// Git checks files out, so the project's settings are writable. Otherwise the tree would be left half switched.
    pub checkout: bool,
    /// So is the rest of the repository's work tree, if the workspace is a folder in it.
    pub whole_tree: bool,
    pub large_write: bool,
    pub unsandboxed: bool,
    /// Only the temp folder and the package caches are writable, although the policy has more.
    pub read_only: bool,
    /// It is a model's command, and some files are [`Policy::unreadable`].
    pub hides_unreadable: bool,
}

/// What undo cannot bring back, so that the sandbox keeps it. All are real paths.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Guarded {
    /// Files and folders that are too large to save. [`Access::large_write`] opens them.
    pub unsaved: Vec<PathBuf>,
    /// `.git` and `.jj` entries at any depth. [`Access::git_write`] opens them.
    pub repositories: Vec<PathBuf>,
}

/// One session's rules. Relative paths start at the workspace.
#[derive(Clone, Default)]
pub struct Policy {
    pub mode: Mode,
    pub workspace: PathBuf,
    /// Further writable folders.
    pub writable: Vec<PathBuf>,
    /// Whether every command shares the host's network.
    pub network: bool,
    /// What commands reach otherwise: each a [`HostRule`](lair_protocol::HostRule), or the word `registries`.
    pub hosts: Vec<String>,
    /// What a model's commands and searches do not see, as globs below folders.
    pub unreadable: Vec<(PathBuf, String)>,
    /// What `~` means, and where the user's credentials are looked for.
    pub user_home: Option<PathBuf>,
    /// Neither readable nor writable. `~/.ssh` and the like are added.
    pub hidden: Vec<PathBuf>,
    /// Read-only even in a writable folder. `.git` and the files that configure lair are added.
    pub protected: Vec<PathBuf>,
    /// This project's package caches. It is made when the first command runs.
    pub cache_dir: PathBuf,
    /// lair's own environment, from which that of commands is derived.
    pub env: Vec<(OsString, OsString)>,
    /// Variables that no command gets, in any mode.
    pub secret_vars: Vec<String>,
    /// Variables that commands get although their names look like those of secrets.
    pub pass_vars: Vec<String>,
    /// An executable whose `main` begins with [`run_if_helper`](crate::run_if_helper).
    pub helper: PathBuf,
    /// Runs commands in this container. File tools then reach only what is shared with it.
    pub container: Option<Container>,
    /// For a user who is not the machine's: only the session's own folders and the system's can be read, and
    /// neither this policy's other fields nor an [`Access`] lead out. The workspace must be given by its real path.
    pub is_confined: bool,
    /// What each command may use, outside a container.
    pub bounds: Option<Bounds>,
    /// If the workspace is a worktree, the real path of its repository, whose git data a confined session may use.
    pub project: Option<PathBuf>,
    /// If the workspace lies in a second checkout of the user's project, which that is. Variables that name the user's
    /// own name this one. Where there are mounts, its path leads here too, and elsewhere commands cannot read it.
    pub replica: Option<Replica>,
}

impl Policy {
    /// The default mode, with no network, home folder or package caches, and only the system's `PATH`.
    /// Commands need a `helper` too.
    pub fn new(workspace: impl Into<PathBuf>) -> Self {
        let env = vec![("PATH".into(), "/usr/local/bin:/usr/bin:/bin".into())];
        Self { workspace: workspace.into(), env, ..Self::default() }
    }

    /// Without the fields that others overrule.
    pub(crate) fn settled(mut self) -> Self {
        // A repository of the home folder holds the copy itself, and much that is no part of the project.
        self.replica.take_if(|replica| replica.path.starts_with(&replica.original));
        if let Some(replica) = &self.replica {
            self.env.iter_mut().for_each(|(_, value)| *value = replica.redirect_sources(value));
        }
        match self.mode {
            _ if self.is_confined => Self {
                mode: if self.mode == Mode::ReadOnly { Mode::ReadOnly } else { Mode::Workspace },
                writable: Vec::new(),
                network: false,
                pass_vars: Vec::new(),
                ..self
            },
            Mode::Off => Self { container: None, ..self },
            Mode::ReadOnly | Mode::Workspace => self,
        }
    }

    /// A variable of lair's environment, unless it is empty.
    pub(crate) fn var(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self.env.iter().rfind(|(key, _)| key == name)?;
        (!value.is_empty()).then_some(value)
    }

    /// The path that a variable names, or else the usual one in the user's home.
    pub(crate) fn place(&self, variable: &str, usual: &str) -> Option<PathBuf> {
        self.var(variable).map(PathBuf::from).or_else(|| Some(self.user_home.as_ref()?.join(usual)))
    }

    /// The folders of lair's `PATH`, as they are written.
    pub(crate) fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        self.var("PATH").into_iter().flat_map(std::env::split_paths)
    }

    /// The one name for what a command gets when `asked` is added to the policy.
    pub(crate) fn level(&self, asked: Access) -> Level {
        if asked.unsandboxed || self.mode == Mode::Off {
            Level { unsandboxed: true, ..Level::default() }
        } else {
            Level {
                network: asked.network || self.network,
                git_write: asked.git_write,
                large_write: asked.large_write,
                ..Level::default()
            }
        }
    }
}
