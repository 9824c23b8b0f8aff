//! A policy turned into real paths. File tools and every back end take their rules from here.

mod enclose;
mod guards;
mod hidden;
mod public;
pub(crate) mod system;
mod unreadable;

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

pub(crate) use enclose::git_settings;

use crate::environment::pnpm;
use crate::repository::git_paths;
use crate::{Denial, Error, Mode, Policy, Replica};

pub(crate) const TMP: &str = "/tmp";

/// What configures lair, relative to the workspace.
const SETTINGS: &[&str] = &[
    ".agentful",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".lair",
    ".mcp.json",
    ".vscode/mcp.json",
];

/// Every path is absolute and was free of links when the session began. Not all of them exist.
#[derive(Default)]
pub(crate) struct Layout {
    pub mode: Mode,
    pub is_confined: bool,
    pub workspace: PathBuf,
    /// What `~` means.
    pub home: Option<PathBuf>,
    /// What it means to commands, if not the same.
    pub stand_in_home: Option<PathBuf>,
    /// The user's pnpm store, if mounts are to cover it with the project's.
    pub pnpm_store: Option<PathBuf>,
    pub temp: PathBuf,
    pub cache: Option<PathBuf>,
    /// Includes the temp folder and the caches.
    pub writable: Vec<PathBuf>,
    /// If not everything can be read: what can, beside the workspace and the writable folders.
    pub readable: Option<Vec<PathBuf>>,
    /// The links that lead to what is `readable`, each with its target.
    pub links: Vec<(PathBuf, PathBuf)>,
    pub hidden: Vec<PathBuf>,
    pub unreadable: unreadable::Unreadable,
    /// Whether the session is read-only for now, whatever its `mode`.
    pub is_planning: AtomicBool,
    pub protected: Vec<PathBuf>,
    /// The project's settings. They are protected too, except from an approved checkout.
    pub settings: Vec<PathBuf>,
    /// The repository's folders, which may lie outside the workspace, and the `.git` files that lead to them.
    pub git: Vec<PathBuf>,
    /// The entries of the host's `/tmp` that hold something which the policy names.
    pub kept_in_tmp: Vec<PathBuf>,
    /// If the workspace is a copy, the folder that it stands in for, and the folders in that which stay readable.
    pub original: Option<PathBuf>,
    pub borrowed: Vec<PathBuf>,
    /// The policy's, if its original is to be out of commands' sight.
    pub replica: Option<Replica>,
    /// Whether nothing in the workspace is hidden, which spares a search or a scan the list for each of its files.
    is_workspace_open: bool,
    guards: Mutex<guards::Guards>,
    public: OnceLock<system::Public>,
}

impl Layout {
    pub fn new(policy: &Policy) -> Result<Self, Error> {
        let workspace = existing_folder(&policy.workspace, "use the workspace")?;
        let real = |path: &PathBuf| real_path_from(&workspace, path);
        let home = policy.user_home.as_ref().map(real);
        let temp = crate::temp::new_name(policy);
        let cache = (!policy.cache_dir.as_os_str().is_empty()).then(|| real(&policy.cache_dir));

        let mut writable: Vec<_> = cache.iter().chain([&temp]).cloned().collect();
        if policy.mode == Mode::Workspace {
            writable.push(workspace.clone());
            for folder in &policy.writable {
                writable.push(existing_folder(&workspace.join(folder), "allow writing to")?);
            }
        }

        // A home folder that is writable anyway needs no stand-in.
        let is_closed = |home: &PathBuf| !writable.iter().any(|folder| is_within(home, folder));
        let needs_stand_in = policy.mode != Mode::Off && home.as_ref().is_some_and(is_closed);
        let stand_in_home = cache.as_ref().filter(|_| needs_stand_in).map(|cache| cache.join("home"));

        let in_home = home.iter().flat_map(|home| hidden::in_home(policy, home));
        let hidden = policy.hidden.iter().map(real).chain(in_home);
        // A dotfile that is switched off by a link to /dev/null must not take the device with it.
        let hidden: Vec<_> = hidden.filter(|path| path != Path::new("/dev/null")).collect();
        if policy.mode != Mode::Off && hidden.contains(&workspace) {
            return Err(Error::Policy(format!(
                "{} holds credentials or lair's own data, so it cannot be the workspace. \
                 Start in another folder, or pass --sandbox off",
                workspace.display()
            )));
        }

        let settings = SETTINGS.iter().map(|name| real(&name.into())).collect();
        let protected = policy.protected.iter().map(real).collect();
        let mut git = git_paths(&workspace);
        git.extend(policy.writable.iter().map(|folder| real(folder).join(".git")));
        let mut layout = Self {
            mode: policy.mode,
            is_confined: policy.is_confined,
            workspace,
            stand_in_home,
            home,
            temp,
            cache,
            writable,
            hidden,
            unreadable: unreadable::Unreadable::new(&policy.unreadable)?,
            protected,
            settings,
            git,
            ..Self::default()
        };
        if policy.is_confined || policy.container.is_some() {
            layout.enclose(policy)?;
        }
        // What the user has opened for writing stays as it is.
        let is_closed = |it: &Replica| !layout.writable.iter().any(|folder| is_within(&it.original, folder));
        layout.replica = policy.replica.clone().filter(|it| layout.readable.is_none() && is_closed(it));
        if let Some(top) = layout.work_tree().map(Path::to_owned) {
            for folder in layout.workspace.ancestors().skip(1).filter(|folder| folder.starts_with(&top)) {
                layout.settings.extend(SETTINGS.iter().map(|name| folder.join(name)));
            }
        }
        let stood_in_for = layout.home.as_ref().filter(|_| layout.stand_in_home.is_some());
        let store = stood_in_for.and_then(|home| pnpm::users_store(policy, home));
        layout.pnpm_store = store.filter(|store| layout.check_read(store).is_ok() && !layout.is_named(store));
        layout.kept_in_tmp = layout.named_in_tmp(policy);
        layout.is_workspace_open = !layout.hidden.iter().any(|path| is_within(path, &layout.workspace));
        Ok(layout)
    }

    pub fn stand_in_for(&mut self, replica: &Replica, policy: &Policy) {
        match &mut self.readable {
            Some(readable) => readable.extend_from_slice(&replica.borrowed),
            None => {
                (self.original, self.borrowed) = (Some(replica.original.clone()), replica.borrowed.clone())
            }
        }
        self.kept_in_tmp = self.named_in_tmp(policy);
    }

    pub fn is_read_only(&self) -> bool {
        self.mode == Mode::ReadOnly || self.is_planning.load(Ordering::Relaxed)
    }

    /// Whether a mount at `path` is to show the workspace. It cannot if that would cover a writable folder.
    pub fn is_shown_at(&self, path: &Path) -> bool {
        self.original.as_deref() == Some(path) && !self.writable.iter().any(|folder| is_within(folder, path))
    }

    /// The project's pnpm store, and the user's that it covers.
    pub fn pnpm_cover(&self) -> Option<(PathBuf, &Path)> {
        Some((self.cache.as_ref()?.join(pnpm::STORE), self.pnpm_store.as_ref()?))
    }

    /// Whether commands keep root's power to ignore modes, which they need only in another user's workspace.
    pub fn overrides_modes(&self) -> bool {
        rustix::process::getuid().is_root() && self.workspace.metadata().is_ok_and(|folder| folder.uid() != 0)
    }

    /// The top of the repository that the workspace is a folder in, unless it is the user's home folder or holds it.
    pub fn work_tree(&self) -> Option<&Path> {
        let top = self
            .workspace
            .ancestors()
            .find(|folder| self.git.contains(&folder.join(".git")) && folder.join(".git").exists())?;
        let holds_home = self.home.as_ref().is_none_or(|home| is_within(home, top));
        (top != self.workspace && self.readable.is_none() && !holds_home).then_some(top)
    }

    /// Fails if the workspace is no longer where it was, so that nothing makes it anew.
    pub fn check_workspace(&self) -> Result<(), Error> {
        let is_there = self.workspace.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        if is_there { Ok(()) } else { Err(Error::WorkspaceGone(self.workspace.clone())) }
    }

    fn named_in_tmp(&self, policy: &Policy) -> Vec<PathBuf> {
        let programs: Vec<_> = policy.search_path().collect();
        let named = match &self.readable {
            Some(readable) => vec![&self.writable, readable],
            None => vec![&self.writable, &self.hidden, &self.protected, &self.settings, &self.git, &programs],
        };
        let named = named.into_iter().flatten();
        let named = named.chain(&self.home).chain(&self.original).chain([&self.workspace]);
        let mut entries: Vec<_> = named
            .chain(self.replica.iter().map(|replica| &replica.original))
            .filter_map(|path| Some(Path::new(TMP).join(path.strip_prefix(TMP).ok()?.components().next()?)))
            .collect();
        entries.sort();
        entries.dedup();
        entries
    }

    /// Whether the temp folder can stand in for `/tmp`: not if the user works in `/tmp` itself.
    pub fn can_replace_tmp(&self) -> bool {
        let is_named = |folder: &PathBuf| Path::new(TMP).starts_with(folder);
        !is_named(&self.workspace) && !self.writable.iter().any(is_named)
    }

    /// The part of `path` below `/tmp`, if its meaning depends on the back end.
    pub fn loose_in_tmp<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let rest = path.strip_prefix(TMP).ok()?;
        let is_kept = self.kept_in_tmp.iter().any(|entry| path.starts_with(entry));
        (self.mode != Mode::Off && self.can_replace_tmp() && !is_kept).then_some(rest)
    }

    /// A program on lair's `PATH` that no command can have put there.
    pub fn find_program(&self, policy: &Policy, name: &str) -> Option<PathBuf> {
        let is_safe =
            |path: &Path| !self.writable.iter().any(|root| root != Path::new("/") && path.starts_with(root));
        policy.search_path().filter(|folder| folder.is_absolute()).find_map(|folder| {
            let program = folder.join(name).canonicalize().ok()?;
            let runs = program.is_file() && rustix::fs::access(&program, rustix::fs::Access::EXEC_OK).is_ok();
            (runs && is_safe(&real_path(&folder)) && is_safe(&program)).then_some(program)
        })
    }

    /// The folders that are named as readable.
    fn open(&self) -> impl Iterator<Item = &PathBuf> {
        self.writable.iter().chain([&self.workspace]).chain(self.readable.iter().flatten())
    }

    /// Whether `path` could be read if nothing were hidden.
    pub fn shows(&self, path: &Path) -> bool {
        self.readable.is_none() || self.is_named(path)
    }

    fn is_named(&self, path: &Path) -> bool {
        self.open().any(|folder| is_within(path, folder))
    }

    pub fn check_read(&self, path: &Path) -> Result<(), Denial> {
        if self.mode == Mode::Off {
            return Ok(());
        }
        if !self.shows(path) {
            return Err(Denial::Unshared);
        }
        // The nearer rule wins, so a workspace may lie inside a hidden folder.
        let is_reopened = |hidden: &PathBuf| {
            self.open().any(|folder| folder != hidden && is_within(folder, hidden) && is_within(path, folder))
        };
        let is_hidden = !(self.is_workspace_open && is_within(path, &self.workspace))
            && self.hidden.iter().any(|hidden| is_within(path, hidden) && !is_reopened(hidden));
        if is_hidden || describes_a_process(path) { Err(Denial::Hidden) } else { Ok(()) }
    }

    pub fn check_write(&self, path: &Path) -> Result<(), Denial> {
        self.check_read(path)?;
        if self.mode == Mode::Off || path.starts_with(&self.temp) {
            return Ok(());
        }
        if self.is_read_only() && !self.cache.as_ref().is_some_and(|cache| path.starts_with(cache)) {
            return Err(Denial::ReadOnly);
        }
        let roots = self.writable.iter().filter(|root| path.starts_with(root));
        let Some(root) = roots.max_by_key(|root| root.as_os_str().len()) else {
            return Err(Denial::Outside);
        };
        let covers = |guarded: &PathBuf| is_within(path, guarded) && !is_within(root, guarded);
        let mut names = path.iter().skip(root.iter().count());
        let guarded = self.guarded();
        if names.any(|name| name.eq_ignore_ascii_case(".git"))
            || self.git.iter().chain(&guarded.repositories).any(covers)
        {
            Err(Denial::Git)
        } else if self.protected.iter().chain(&self.settings).any(covers) {
            Err(Denial::Protected)
        } else if guarded.unsaved.iter().any(|unsaved| is_within(path, unsaved)) {
            Err(Denial::Unsaved)
        } else {
            Ok(())
        }
    }
}

/// `starts_with` for paths in normal form: quick enough for every file of a search, and blind to case
/// where file systems usually are.
pub(crate) fn is_within(path: &Path, folder: &Path) -> bool {
    let folder = folder.as_os_str().as_encoded_bytes();
    let Some((start, rest)) = path.as_os_str().as_encoded_bytes().split_at_checked(folder.len()) else {
        return false;
    };
    (matches!(rest.first(), None | Some(b'/')) || folder == b"/")
        && if cfg!(target_os = "macos") { start.eq_ignore_ascii_case(folder) } else { start == folder }
}

/// File tools run in lair's process, to which `/proc/PID` shows keys and open files.
fn describes_a_process(path: &Path) -> bool {
    is_within(path, Path::new("/proc"))
        && path.iter().nth(2).is_some_and(|name| name.as_encoded_bytes().iter().all(u8::is_ascii_digit))
}

fn existing_folder(path: &Path, action: &'static str) -> Result<PathBuf, Error> {
    let real = path.canonicalize().map_err(|error| Error::io(action, path, error))?;
    if real.is_dir() { Ok(real) } else { Err(Error::io(action, path, std::io::ErrorKind::NotADirectory)) }
}

/// An absolute path without its links, as far as it exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    real_path_from(Path::new("/"), path)
}

/// Saves looking again at each part of `real_folder`.
fn real_path_from(real_folder: &Path, path: &Path) -> PathBuf {
    let followed = crate::files::follow_links(real_folder, path, Path::to_owned);
    followed.unwrap_or_else(|_| real_folder.join(path).components().collect())
}

/// Whether `path` is absolute and has no `..`, `.` or doubled slash.
pub(crate) fn is_normal(path: &Path) -> bool {
    path.is_absolute()
        && path.components().all(|part| part != Component::ParentDir)
        && path.components().collect::<PathBuf>().as_os_str() == path.as_os_str()
}
