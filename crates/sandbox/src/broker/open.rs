//! Opens a file for a caller.

use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{FileType, Mode, OFlags, fcntl_setfl, openat, readlinkat};
use rustix::io::{Errno, Result, fcntl_dupfd_cloexec};

use super::caller::Caller;
use super::judge::{Area, Judge};
use super::listener::Answer;
use super::resolve::{Entry, Held, Location, MAX_LINKS};

/// The broker never waits for a file, and takes no terminal as its own.
const ALWAYS: OFlags = OFlags::NONBLOCK.union(OFlags::NOCTTY).union(OFlags::CLOEXEC);

pub(super) struct Open<'a> {
    pub caller: &'a Caller,
    pub judge: &'a Judge,
    pub flags: OFlags,
    pub mode: Mode,
}

impl Open<'_> {
    pub fn perform(&self, at: &Location) -> Result<Answer> {
        if self.flags.contains(OFlags::PATH) {
            return Ok(Answer::AskLandlock);
        }
        let must_be_new = self.flags.contains(OFlags::CREATE | OFlags::EXCL);
        let follows = !must_be_new && !self.flags.contains(OFlags::NOFOLLOW);
        // Another command may create or remove the file between the look and the change.
        for _ in 0..8 {
            match self.caller.find(at, follows) {
                Ok(_) if must_be_new => return Err(Errno::EXIST),
                Ok(file) => return self.existing(file),
                Err(Errno::NOENT | Errno::NOTDIR) if self.flags.contains(OFlags::CREATE) => {}
                Err(errno) => return Err(errno),
            }
            match self.create(&self.missing_entry(at, follows)?) {
                Err(Errno::EXIST) => {}
                created => return created,
            }
        }
        Err(Errno::AGAIN)
    }

    fn existing(&self, file: Held) -> Result<Answer> {
        let (path, kind) = (file.real_path()?, file.kind()?);
        if self.flags.contains(OFlags::TMPFILE) {
            return self.create_unnamed(Entry { folder: file, name: b"unnamed".to_vec() });
        }
        if kind == FileType::Directory && self.flags.contains(OFlags::CREATE) {
            return Err(Errno::ISDIR);
        }
        let writes = self.flags.intersects(OFlags::WRONLY | OFlags::RDWR | OFlags::TRUNC);
        // A device such as /dev/tty means something else to each process, and a reader may have to wait.
        if is_no_file(&path, kind) || kind == FileType::Fifo && !writes {
            return Ok(Answer::AskLandlock);
        }
        match self.judge.may_change(&file, &path) {
            Ok(_) => reopen(file, kind, self.flags),
            Err(errno) if writes => Err(errno),
            Err(_) => Ok(Answer::AskLandlock),
        }
    }

    /// Creating a file through a link that leads nowhere creates the link's target.
    fn missing_entry(&self, at: &Location, follows: bool) -> Result<Entry> {
        let mut entry = self.caller.find_entry(at)?;
        for _ in 0..MAX_LINKS {
            if entry.name.ends_with(b"/") {
                return Err(Errno::ISDIR);
            }
            match readlinkat(&entry.folder.0, &entry.name, Vec::new()) {
                Ok(target) if follows => entry = self.caller.entry(entry.folder, target.as_bytes())?,
                _ => return Ok(entry),
            }
        }
        Err(Errno::LOOP)
    }

    fn create(&self, entry: &Entry) -> Result<Answer> {
        let area = self.judge.may_create(entry)?;
        self.caller.lend_umask()?;
        self.created(
            area,
            openat(&entry.folder.0, &entry.name, self.flags | ALWAYS | OFlags::EXCL, self.mode)?,
        )
    }

    /// It is judged as if it had the entry's name.
    fn create_unnamed(&self, entry: Entry) -> Result<Answer> {
        let area = self.judge.may_create(&entry)?;
        self.caller.lend_umask()?;
        self.created(area, openat(&entry.folder.0, ".", self.flags | ALWAYS, self.mode)?)
    }

    fn created(&self, area: Area<'_>, file: OwnedFd) -> Result<Answer> {
        self.judge.created(area, || fcntl_dupfd_cloexec(&file, 0).map(Held));
        opened(file, self.flags)
    }
}

/// Whether it is a device, a pipe, a piece of memory or a setting of a process.
pub(super) fn is_no_file(path: &Path, kind: FileType) -> bool {
    matches!(kind, FileType::CharacterDevice | FileType::BlockDevice)
        || !path.is_absolute()
        || path.starts_with("/proc")
        || is_memory(path)
}

pub(super) fn is_memory(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name.starts_with(b"/memfd:") && name.ends_with(b" (deleted)")
}

fn reopen(file: Held, kind: FileType, flags: OFlags) -> Result<Answer> {
    let attempt = move || {
        let reopening = (flags - OFlags::CREATE - OFlags::NOFOLLOW) | ALWAYS;
        opened(rustix::fs::open(file.handle(), reopening, Mode::empty())?, flags)
    };
    match attempt() {
        // A named pipe's writer waits for a reader.
        Err(Errno::NXIO) if kind == FileType::Fifo && !flags.contains(OFlags::NONBLOCK) => {
            Ok(Answer::Later(Box::new(move || match attempt() {
                Err(Errno::NXIO) => None,
                result => Some(result.unwrap_or_else(Answer::Failed)),
            })))
        }
        result => result,
    }
}

fn opened(file: OwnedFd, flags: OFlags) -> Result<Answer> {
    // This takes back the broker's own `NONBLOCK`.
    fcntl_setfl(&file, flags)?;
    Ok(Answer::Opened { file, closes_on_exec: flags.contains(OFlags::CLOEXEC) })
}
