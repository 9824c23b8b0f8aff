//! File access for tools, under the same rules as commands. Everything here blocks.
//!
//! A model's path is first resolved to a real one, which has no links in it. The policy judges that path,
//! and it is then opened without following any link, so one that is swapped in meanwhile leads nowhere.

mod links;
mod spelling;
mod write;

use std::ffi::OsStr;
use std::fs::{DirEntry, File};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, FileType, OFlags, Stat};
use rustix::io::Errno;

pub(crate) use links::{follow_links, look_at, open_folder, open_real};
pub use spelling::plain_name;
pub(crate) use write::replace;

use crate::claims::Claims;
use crate::layout::{TMP, is_normal};
use crate::{Denial, Error, Sandbox};

/// The most names in one path that are taken for others which look the same.
const MAX_RESPELLINGS: usize = 16;

pub(crate) type WriteObserver = Box<dyn Fn(&Path) -> io::Result<()> + Send + Sync>;

impl Sandbox {
    /// The real path behind a relative, absolute or `~` path, if it may be read. It need not exist.
    pub fn resolve_read(&self, path: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let real = self.resolve(path.as_ref())?;
        self.check_read(&real)?;
        Ok(real)
    }

    /// The real path behind a relative, absolute or `~` path, if it may be written. It need not exist.
    pub fn resolve_write(&self, path: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let real = self.resolve(path.as_ref())?;
        self.check_write(&real)?;
        Ok(real)
    }

    /// How to name a real path to the model: relative in the workspace, else absolute.
    pub fn display(&self, real: &Path) -> String {
        self.shown(real).display().to_string()
    }

    /// For walkers, which start at a resolved path and follow no links. Does no I/O.
    pub fn is_readable(&self, real: &Path) -> bool {
        self.layout.check_read(real).is_ok()
    }

    /// Whether a readable path is the user's own: outside the session's folders, the system, toolchains and packages.
    pub fn is_private(&self, real: &Path) -> bool {
        self.layout.is_private(&self.launcher.policy, self.layout.original(real).as_deref().unwrap_or(real))
    }

    /// Whether something is there, with no link on the way to it. A walker that goes by names can be led through
    /// a link that a command has just put in a folder's place.
    pub fn is_in_place(&self, real: &Path) -> bool {
        look_at(real).is_ok()
    }

    /// Opens a regular file by its real path. Never waits for a FIFO or a device.
    pub fn open(&self, real: &Path) -> Result<File, Error> {
        self.check_read(real)?;
        // Merely opening a device can have an effect, so look first, and again at what was opened.
        let stat = rustix::fs::stat(real).map_err(|errno| self.file_error("read", real, errno))?;
        self.require_regular(real, &stat)?;
        self.open_listed(real)
    }

    /// Like [`open`](Self::open), for a walker whose listing has just shown that the file is a regular one.
    pub fn open_listed(&self, real: &Path) -> Result<File, Error> {
        self.check_read(real)?;
        let failed = |errno| self.file_error("read", real, errno);
        let file = open_real(real, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY).map_err(failed)?;
        self.require_regular(real, &rustix::fs::fstat(&file).map_err(failed)?)?;
        Ok(file.into())
    }

    /// Replaces or creates a file, and its missing parents. A failure leaves the old content.
    /// Permissions, owner and hard links are kept, and a symbolic link's target is what gets written.
    pub fn write(&self, path: impl AsRef<Path>, content: &[u8]) -> Result<(), Error> {
        let real = self.resolve_change(path.as_ref())?;
        let old = rustix::fs::lstat(&real).ok();
        old.map(|stat| self.require_regular(&real, &stat)).transpose()?;
        self.check_room(
            (content.len() as u64).saturating_sub(old.map_or(0, |stat| stat.st_size.unsigned_abs())),
        )?;
        self.before_change(&real)?;
        let new_folders = real.ancestors().skip(1).take_while(|folder| !folder.exists()).count();
        replace(&real, content).map_err(|error| Error::io("write", &self.shown(&real), error))?;
        if let Some(claims) = self.claims_on(&real) {
            let made = real.ancestors().take(1 + new_folders).filter_map(|path| look_at(path).ok());
            made.for_each(|file| claims.add(file.as_fd()));
        }
        Ok(())
    }

    /// Makes a symbolic link where there is nothing, and its missing parents.
    pub fn link(&self, path: &Path, target: &Path) -> Result<(), Error> {
        let real = self.resolve_change(path)?;
        let (parent, name) = split(&real)?;
        self.before_change(&real)?;
        let made = open_folder(parent, true).and_then(|folder| rustix::fs::symlinkat(target, folder, name));
        made.map_err(|errno| self.file_error("write", &real, errno))
    }

    /// What to [`remove`](Self::remove) for a model's path. Its last name may be a link.
    pub fn resolve_removal(&self, path: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let (parent, name) = split(path.as_ref())?;
        let entry = self.resolve(parent)?.join(name);
        let entry = self.respelt(&entry).unwrap_or(entry);
        self.check_write(&entry)?;
        Ok(entry)
    }

    /// Removes a file. A symbolic link is itself removed, not its target.
    pub fn remove(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (parent, name) = split(path.as_ref())?;
        let parent = self.resolve_as_spelt(parent)?;
        let real = parent.join(name);
        self.check_write(&real)?;
        let failed = |errno| self.file_error("remove", &real, errno);
        let folder = open_folder(&parent, false).map_err(failed)?;
        let stat = rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).map_err(failed)?;
        if FileType::from_raw_mode(stat.st_mode).is_dir() {
            return Err(Error::IsFolder(self.shown(&real)));
        }
        self.before_change(&real)?;
        rustix::fs::unlinkat(&folder, name, AtFlags::empty()).map_err(failed)
    }

    /// Removes a file that a program will make again, by its real path. No [observer](Self::on_write) hears of it.
    pub fn discard(&self, real: &Path) -> Result<(), Error> {
        self.unlink(real, AtFlags::empty())
    }

    /// Removes a folder by its real path, and fails if anything is in it.
    pub fn remove_empty_folder(&self, real: &Path) -> Result<(), Error> {
        self.unlink(real, AtFlags::REMOVEDIR)
    }

    fn unlink(&self, real: &Path, flags: AtFlags) -> Result<(), Error> {
        self.check_write(real)?;
        let (parent, name) = split(real)?;
        let remove = |folder| rustix::fs::unlinkat(folder, name, flags);
        open_folder(parent, false).and_then(remove).map_err(|errno| self.file_error("remove", real, errno))
    }

    /// Calls `observer` with the real path before each write or removal. Its error stops the change.
    pub fn on_write(&self, observer: impl Fn(&Path) -> io::Result<()> + Send + Sync + 'static) {
        crate::lock(&self.observers).push(Box::new(observer));
    }

    fn before_change(&self, real: &Path) -> Result<(), Error> {
        if real.starts_with(&self.layout.temp) {
            self.launcher.temp_folder()?;
        }
        let observed = crate::lock(&self.observers).iter().try_for_each(|observer| observer(real));
        observed.map_err(|error| Error::io("change", &self.shown(real), error))
    }

    /// Names are respelt here and not in the tools, so that rules, hooks and undo see the file that is really used.
    fn resolve(&self, path: &Path) -> Result<PathBuf, Error> {
        let mut real = self.resolve_as_spelt(path)?;
        for _ in 0..MAX_RESPELLINGS {
            let Some(respelt) = self.respelt(&real) else { break };
            real = self.resolve_as_spelt(&respelt)?;
        }
        Ok(real)
    }

    /// A change goes to exactly the name that is given. Whoever copies a tree may have two that look the same.
    fn resolve_change(&self, path: &Path) -> Result<PathBuf, Error> {
        let real = self.resolve_as_spelt(path)?;
        self.check_write(&real)?;
        Ok(real)
    }

    fn resolve_as_spelt(&self, path: &Path) -> Result<PathBuf, Error> {
        self.layout.check_workspace()?;
        let absolute = match (path.strip_prefix("~"), &self.layout.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            (Ok(_), None) => return Err(Error::io("resolve", path, io::Error::other("HOME is not set"))),
            (Err(_), _) => self.layout.workspace.join(path),
        };
        // Passing through /tmp on the way to a workspace must not cost a look at the back end.
        let locate = |seen: &Path| if seen == Path::new(TMP) { seen.to_owned() } else { self.on_host(seen) };
        let seen = follow_links(Path::new("/"), &absolute, locate)
            .map_err(|error| Error::io("resolve", path, error))?;
        let real = self.on_host(&seen);
        if !self.layout.shows(&real) {
            // Under the name that was given, since where a link out there leads is not this session's to know.
            return Err(Error::Denied { path: path.to_owned(), reason: Denial::Unshared });
        }
        if real == self.layout.temp {
            self.launcher.temp_folder()?;
        }
        Ok(real)
    }

    /// Where the path that commands see really is.
    fn on_host(&self, seen: &Path) -> PathBuf {
        match self.layout.loose_in_tmp(seen) {
            Some(rest) if self.launcher.replaces_tmp() => self.layout.temp.iter().chain(rest).collect(),
            _ => seen.to_owned(),
        }
    }

    fn shown(&self, real: &Path) -> PathBuf {
        match real.strip_prefix(&self.layout.workspace) {
            Ok(rest) if rest.as_os_str().is_empty() => ".".into(),
            // Without the dot it would read as the home folder.
            Ok(rest) if rest.starts_with("~") => Path::new(".").join(rest),
            Ok(rest) => rest.to_owned(),
            Err(_) => real.to_owned(),
        }
    }

    fn check_read(&self, real: &Path) -> Result<(), Error> {
        if !is_normal(real) {
            return Err(Error::io("open", real, io::Error::other("the path has not been resolved")));
        }
        self.layout.check_read(real).map_err(|reason| Error::Denied { path: self.shown(real), reason })
    }

    fn check_write(&self, real: &Path) -> Result<(), Error> {
        match self.layout.check_write(real) {
            Err(Denial::Outside | Denial::ReadOnly)
                if self.claims_on(real).is_some_and(|claims| claims.may_write(real)) =>
            {
                Ok(())
            }
            checked => checked.map_err(|reason| Error::Denied { path: self.shown(real), reason }),
        }
    }

    /// The session's claims, if the path is in a `/tmp` that commands share with the host.
    fn claims_on(&self, real: &Path) -> Option<Claims> {
        self.layout.loose_in_tmp(real).filter(|_| !self.launcher.replaces_tmp())?;
        self.launcher.claims()
    }

    fn require_regular(&self, real: &Path, stat: &Stat) -> Result<(), Error> {
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => return Ok(()),
            FileType::Directory => return Err(Error::IsFolder(self.shown(real))),
            FileType::Fifo => "a named pipe",
            FileType::Socket => "a socket",
            FileType::Symlink => "a link",
            _ => "a device",
        };
        Err(Error::Special { path: self.shown(real), kind })
    }

    fn file_error(&self, action: &'static str, real: &Path, errno: Errno) -> Error {
        match errno {
            Errno::NOENT => Error::NotFound(self.shown(real)),
            _ => Error::io(action, &self.shown(real), errno),
        }
    }
}

/// What is in a folder, as far as it can be listed.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

/// A path's folder and last name.
fn split(path: &Path) -> Result<(&Path, &OsStr), Error> {
    path.parent().zip(path.file_name()).ok_or_else(|| Error::IsFolder(path.to_owned()))
}

/// The start of a settings file, if it is a regular file and text.
pub(crate) fn read_small(path: &Path) -> Option<String> {
    let mut text = String::new();
    path.is_file().then(|| File::open(path).ok())??.take(1 << 20).read_to_string(&mut text).ok()?;
    Some(text)
}
