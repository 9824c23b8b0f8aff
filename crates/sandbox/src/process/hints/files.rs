//! Hints for commands that wanted a file which is read-only or hidden.

use std::path::{Path, PathBuf};

use super::Limits;
use super::printed::{Printed, has_name};
use crate::layout::is_within;
use crate::process::git_line;
use crate::{BackendKind, Exit, Mode};

/// What mounts and the broker refuse with.
const NO_WRITE: &[&str] = &["cross-device link", "ebusy", "erofs", "read-only file system", "resource busy"];
/// A file's own mode gives these too, so they count only under a back end that has no errors of its own.
const NO_RIGHT: &[&str] = &["eacces", "eperm", "operation not permitted", "permission denied"];
const NO_FILE: &[&str] = &["enoent", "no such file", "not found", "unable to locate"];

/// Git gives no cause with these.
const GIT_FAILURES: &[&str] =
    &["cannot save the current", "could not write index", "unable to write new index"];
const NO_KEY: &[&str] = &[
    "could not open a connection to your authentication agent",
    "couldn't get agent socket",
    "couldn't load public key",
    "gpg failed to sign",
    "host key verification failed",
    "no secret key",
    "permission denied (publickey",
];

const NO_ROOT: &[&str] = &["no new privileges", "sudo must be owned by uid 0"];

/// Each line is compared with hundreds of paths, and `rm -r` prints one for every file.
const MAX_LINES: usize = 20;

/// With this status, "Permission denied" means a missing `chmod +x`.
const NOT_EXECUTABLE: Exit = Exit::Code(126);

const GIT: &str = "The sandbox keeps .git read-only. To change the repository, run the command again with \
                   git_write: true.";
const GIT_CODE: &str = "Git's config and hooks are read-only, even with git_write. Pass settings as git -c NAME=VALUE, \
                        or run the command again with unsandboxed: true.";
const PARTLY_CHECKED_OUT: &str = "Git could not write files that the sandbox keeps read-only, so the work tree may be \
                                  partly changed. Check git status, and finish with unsandboxed: true.";
const TOO_LARGE: &str = "is too large for undo to save, so it is read-only. To change or move it, run the command \
                         again with large_write: true.";
const SETTINGS: &str = "configures lair, so it is read-only. Ask the user to change it.";
const HOLDS_GIT: &str = "is a repository's data, which undo cannot bring back, so neither it nor a folder that \
                         holds it can be moved or removed. If that is meant, run the command again with \
                         unsandboxed: true.";
const PNPM_STORE: &str = "The user's pnpm store is read-only, so the sandbox has its own. To keep node_modules on the \
                          user's, run the command again with unsandboxed: true.";
const KEYS: &str = "The sandbox hides the user's SSH and signing keys, and their agents. To use them, run the command \
                    again with unsandboxed: true.";
const ROOT: &str =
    "No command gains rights in the sandbox. If it needs sudo, run it again with unsandboxed: true.";
const READ_ONLY: &str = "This session is read-only: commands can write only to $TMPDIR.";
const OUTSIDE: &str = "If the sandbox refused this: it allows writes only in the workspace and $TMPDIR, and hides \
                       credentials and the host's sockets. If there is no other way, run the command again with \
                       unsandboxed: true.";

impl Limits {
    fn is_read_only(&self) -> bool {
        self.layout.mode == Mode::ReadOnly || self.level.read_only
    }

    /// For what is read-only within the workspace.
    pub(super) fn guard_hint(&self, printed: &Printed) -> Option<String> {
        if self.is_read_only() {
            return None;
        }
        let refusals = self.refusals(printed);
        let unsaved = if self.level.large_write { &[][..] } else { &self.guarded.unsaved };
        let too_large = |path: &PathBuf| format!("{} {TOO_LARGE}", self.shown(path));
        let settings = [&self.layout.settings[..], &self.layout.protected].concat();
        let repositories = self.layout.repositories();
        let deleted = git_line::deleted(&self.line, &repositories, &self.layout.workspace);
        let holds_git = |path: &PathBuf| format!("{} {HOLDS_GIT}", self.shown(path));
        // A refusal may name the file by a link, or from within its folder.
        let is_nearby = refusals.iter().any(|line| !line.contains(" /") && !line.contains("'/"));
        let in_line = || self.named(unsaved, &[&self.line.to_ascii_lowercase()]).filter(|_| is_nearby);
        let large = self.named(unsaved, &refusals).or_else(|| self.held(unsaved, &refusals));
        large
            .map(too_large)
            .or_else(|| deleted.filter(|_| !refusals.is_empty()).map(holds_git))
            .or_else(|| self.git_hint(printed, &refusals).map(Into::into))
            .or_else(|| Some(format!("{} {SETTINGS}", self.shown(self.named(&settings, &refusals)?))))
            .or_else(|| self.held(&repositories, &refusals).map(holds_git))
            .or_else(|| in_line().map(too_large))
    }

    fn git_hint(&self, printed: &Printed, refusals: &[&str]) -> Option<&'static str> {
        let refused =
            |names: &[&str]| refusals.iter().any(|line| names.iter().any(|name| has_name(line, name)));
        // A command that removes all of `.git` is refused these too, among much else.
        let is_code = |line: &&str| has_name(line, ".git/config") || has_name(line, ".git/hooks");
        let wants_data = !self.level.git_write && (refusals.len() > 2 || !refusals.iter().all(is_code));
        if refusals.iter().any(is_code) && !wants_data {
            Some(GIT_CODE)
        } else if !self.level.git_write {
            (refused(&[".git", ".jj"]) || self.is_refused_git(printed)).then_some(GIT)
        } else {
            refused(&["unable to unlink", "unable to create file"]).then_some(PARTLY_CHECKED_OUT)
        }
    }

    pub(super) fn hidden_hint(&self, printed: &Printed) -> Option<String> {
        if printed.says(NO_KEY) {
            return Some(KEYS.into());
        }
        let misses: Vec<_> =
            printed.lines_with(NO_FILE).chain(printed.lines_with(NO_RIGHT)).take(MAX_LINES).collect();
        let is_missed = |path: &&PathBuf| {
            let in_home = self.layout.home.as_ref().and_then(|home| path.strip_prefix(home).ok());
            let name = in_home
                .filter(|rest| lowercase(rest).starts_with('.'))
                .map_or(lowercase(path), |rest| format!("/{}", lowercase(rest)));
            misses.iter().any(|line| line.contains(&name)) && path.exists() && !self.opens_within(path)
        };
        let path = self.layout.hidden.iter().filter(|path| self.layout.shows(path)).find(is_missed)?;
        Some(format!(
            "The sandbox hides {}, since it may hold secrets. If the command needs it, run it again with \
             unsandboxed: true.",
            path.display()
        ))
    }

    pub(super) fn write_hint(&self, printed: &Printed) -> Option<String> {
        if printed.says(&["err_pnpm_unexpected_store"]) {
            return Some(PNPM_STORE.into());
        }
        if printed.says(NO_ROOT) {
            return Some(ROOT.into());
        }
        // Moving a file to another mount fails in the same words as a hard link to a read-only one.
        let is_refused = self.refusals(printed).iter().any(|line| !line.contains("cross-device link"));
        let hint = if self.is_read_only() { READ_ONLY } else { OUTSIDE };
        let is_git = self.is_read_only() && self.is_refused_git(printed);
        (is_refused && printed.exit != NOT_EXECUTABLE || is_git).then(|| hint.into())
    }

    fn refusals<'a>(&self, printed: &'a Printed) -> Vec<&'a str> {
        let has_own_errors = self.backend.has_namespaces() || self.backend == BackendKind::Landlock;
        let vague = printed.lines_with(NO_RIGHT).filter(|_| !has_own_errors || self.layout.is_confined);
        // A repository has so many files that its lines would crowd out that of a large file beside it.
        let (of_git, others): (Vec<_>, Vec<_>) =
            printed.lines_with(NO_WRITE).chain(vague).partition(|line| line.contains(".git/"));
        others.into_iter().take(MAX_LINES).chain(of_git.into_iter().take(MAX_LINES)).collect()
    }

    /// `git stash` fails without a cause, and in some versions without a word.
    fn is_refused_git(&self, printed: &Printed) -> bool {
        let is_silent = printed.exit == Exit::Code(1) && printed.last_line().is_none();
        git_line::writes(&self.line)
            && (printed.says(GIT_FAILURES) || is_silent && has_name(&self.line, "stash"))
    }

    /// The first of `paths` that exists and that one of the lines names. A namesake elsewhere does not count.
    fn named<'a>(&self, paths: &'a [PathBuf], lines: &[&str]) -> Option<&'a PathBuf> {
        paths.iter().find(|path| {
            let (whole, name) = (lowercase(path), lowercase(path.file_name().unwrap_or_default().as_ref()));
            let is_namesake = |word: &str| word.starts_with(['/', '~']) && has_name(word, &name);
            let is_named = |line: &&str| {
                has_name(line, &whole)
                    || has_name(line, &name) && !line.split([' ', '\'', '"']).any(is_namesake)
            };
            lines.iter().any(is_named) && path.exists()
        })
    }

    /// The first of `paths` that lies in a folder which could not be moved.
    fn held<'a>(&self, paths: &'a [PathBuf], refusals: &[&str]) -> Option<&'a PathBuf> {
        let busy = refusals.iter().filter(|line| line.contains("busy"));
        let quoted = busy.flat_map(|line| line.split(['\'', '"', '‘', '’']).skip(1).step_by(2));
        let folders: Vec<_> =
            quoted.map(|name| name.trim_start_matches("./")).filter(|name| !name.is_empty()).collect();
        paths.iter().find(|path| {
            let is_named = |above: &Path| folders.iter().any(|folder| above.ends_with(folder));
            Path::new(&lowercase(path)).ancestors().any(is_named) && path.exists()
        })
    }

    /// A file that is missing from the cache is not hidden, even if the cache lies in lair's own folder.
    fn opens_within(&self, hidden: &Path) -> bool {
        self.layout.writable.iter().any(|folder| is_within(folder, hidden))
    }

    fn shown<'a>(&self, path: &'a Path) -> std::path::Display<'a> {
        let inner =
            path.strip_prefix(&self.layout.workspace).ok().filter(|rest| !rest.as_os_str().is_empty());
        inner.unwrap_or(path).display()
    }
}

fn lowercase(path: &Path) -> String {
    path.to_string_lossy().to_ascii_lowercase()
}
