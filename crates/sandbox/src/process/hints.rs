//! Tells a model which access to ask for. The kernel does not say what it refused, so this goes by what
//! programs print, and every hint is worded as a possibility.

use std::sync::Arc;

use super::{Exit, Output};
use crate::layout::{Layout, is_within};
use crate::{Access, BackendKind, Guarded, Mode};

const NO_ROUTE: &[&str] = &[
    "could not resolve",
    "couldn't resolve",
    "dns error",
    "eai_again",
    "enetunreach",
    "enotfound",
    "failed to establish a new connection",
    "from versions: none",
    "name or service not known",
    "name resolution",
    "network is unreachable",
    "no such host",
];
const NO_ANSWER: &[&str] =
    &["connection refused", "couldn't connect", "could not connect", "econnrefused", "failed to connect"];
const NO_WRITE: &[&str] = &["eacces", "erofs", "permission denied", "read-only file system", "resource busy"];
const NOT_PERMITTED: &[&str] = &["eperm", "operation not permitted"];

/// With this status, "Permission denied" means a missing `chmod +x`.
const NOT_EXECUTABLE: Exit = Exit::Code(126);

const NETWORK: &str = "The sandbox has no network. If the command needs it, run it again with network: true.";
const LOOPBACK: &str = "The sandbox reaches only servers that were started in it. For any other, run the command \
                        again with network: true.";
const SOCKETS: &str = "This sandbox has no network, not even localhost. To listen or connect, run the command \
                       again with network: true.";
const GIT: &str = "The sandbox keeps .git read-only. To change the repository, run the command again with \
                   git_write: true.";
const GIT_CODE: &str = "Git's config and hooks stay read-only with git_write. Pass settings as git -c NAME=VALUE, \
                        or run the command again with unsandboxed: true.";
const READ_ONLY: &str = "This session is read-only: commands can write only to $TMPDIR.";
const AROUND_HIDDEN: &str = "The workspace holds credentials or lair's data, so commands cannot create or remove \
                             entries in the folders around those. Work in a subfolder, or use write_file.";
const OUTSIDE: &str = "If the sandbox refused this: it allows writes only in the workspace and $TMPDIR, and hides \
                       credentials and the host's sockets. If there is no other way, run the command again with \
                       unsandboxed: true.";

const OWN_LOOPBACK: &str = "Each command has a container, and a localhost, of its own. Start a server and its client \
                            in one command.";
const KILLED: &str = "It may have used more memory than its container has.";
const CONFINED: &str = "If the sandbox refused this: this session has no network, and reaches only the workspace, \
                        $TMPDIR and the system's folders. That cannot be widened.";

/// What a command was confined by.
pub(super) struct Limits {
    backend: BackendKind,
    level: Access,
    is_read_only: bool,
    is_confined: bool,
    workspace_holds_hidden: bool,
    guarded: Arc<Guarded>,
}

impl Limits {
    pub fn new(layout: &Layout, backend: BackendKind, level: Access) -> Self {
        let mut hidden = layout.hidden.iter().filter(|hidden| is_within(hidden, &layout.workspace));
        let workspace_holds_hidden = hidden.any(|hidden| hidden.exists());
        Self {
            backend,
            level,
            is_read_only: layout.mode == Mode::ReadOnly,
            is_confined: layout.is_confined,
            workspace_holds_hidden,
            guarded: layout.guarded(),
        }
    }

    pub fn explain(&self, exit: Exit, output: &Output) -> Option<String> {
        // `| tail` hides a failure's exit code, but further up a successful command is only quoting errors.
        let lines = output.head.lines().chain(output.tail.lines()).rev();
        let lines: Vec<_> =
            lines.take(if exit.success() { 3 } else { usize::MAX }).map(str::to_ascii_lowercase).collect();
        let says = |line: &str, phrases: &[&str]| phrases.iter().any(|phrase| line.contains(phrase));
        let any = |phrases| lines.iter().any(|line| says(line, phrases));
        let refusals = || lines.iter().filter(|line| says(line, NO_WRITE) || says(line, NOT_PERMITTED));
        let refused = |phrases| refusals().any(|line| says(line, phrases));
        let has_loopback = self.backend == BackendKind::Bubblewrap;
        let Access { network, git_write, .. } = self.level;

        let is_named = |path: &&std::path::PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
            !self.level.large_write && refusals().any(|line| line.contains(&name))
        };
        if let Some(path) = self.guarded.unsaved.iter().find(is_named) {
            return Some(format!(
                "{} is too large for undo to save, so it is read-only. To change or move it, run the command again \
                 with large_write: true.",
                path.display()
            ));
        }
        let in_container = self.backend == BackendKind::Container;
        let hint = if in_container && exit == Exit::Code(128 + libc::SIGKILL) {
            KILLED
        } else if refused(&[".git/config", ".git/hooks"]) && git_write {
            GIT_CODE
        } else if refused(&[".git/", ".git'"]) && !git_write && !self.is_read_only {
            GIT
        } else if !network && any(NO_ROUTE) {
            NETWORK
        } else if !network && in_container && any(NO_ANSWER) {
            OWN_LOOPBACK
        } else if !network && has_loopback && any(NO_ANSWER) {
            LOOPBACK
        } else if !network
            && !has_loopback
            && (any(NO_ANSWER) || (any(NOT_PERMITTED) && any(&["socket", "listen", "connect"])))
        {
            SOCKETS
        } else if refusals().next().is_none() || exit == NOT_EXECUTABLE {
            return None;
        } else if self.is_read_only {
            READ_ONLY
        } else if self.backend == BackendKind::Landlock && self.workspace_holds_hidden {
            AROUND_HIDDEN
        } else {
            OUTSIDE
        };
        let is_closed = self.is_confined && [NETWORK, LOOPBACK, SOCKETS, GIT_CODE, OUTSIDE].contains(&hint);
        Some(if is_closed { CONFINED } else { hint }.to_owned())
    }
}
