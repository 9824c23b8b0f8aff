//! Makes the change that a call asks for, if the judge allows it.

use rustix::fs::{self, AtFlags, CWD, FileType, Gid, Mode, OFlags, RenameFlags, Uid, XattrFlags};
use rustix::io::{Errno, Result};

use super::caller::Caller;
use super::calls::{Call, Creation, Property};
use super::judge::{Area, Judge};
use super::listener::Answer;
use super::open::{Open, is_memory};
use super::resolve::{Entry, Held};

pub(super) fn perform(caller: &Caller, judge: &Judge, call: Call) -> Result<Answer> {
    match call {
        Call::Open { at, flags, mode } => {
            return Open { caller, judge, flags, mode: Mode::from_raw_mode(mode) }.perform(&at);
        }
        Call::Bind(at) => {
            at.map_or(Ok(()), |at| expect_socket(judge, &caller.find_entry(&at)?))?;
            // Only the caller has the socket.
            return Ok(Answer::AskLandlock);
        }
        Call::Make { at, what } => make(caller, judge, &caller.find_entry(&at)?, what)?,
        Call::Remove { at, flags } => {
            remove(judge, &caller.find_entry(&at)?, AtFlags::from_bits_retain(flags))?
        }
        Call::Rename { from, to, flags } => {
            let flags = RenameFlags::from_bits_retain(flags);
            rename(judge, &caller.find_entry(&from)?, &caller.find_entry(&to)?, flags)?;
        }
        Call::Link { from, follows, to } => {
            link(judge, &caller.find(&from, follows)?, &caller.find_entry(&to)?)?
        }
        Call::Set { at, follows, what } => set(judge, &caller.find(&at, follows)?, what)?,
        Call::CloseMemory => {}
    }
    Ok(Answer::Done)
}

/// That something exists is said first, since `mkdir -p` and its like try every folder on the way.
fn may_add<'a>(judge: &'a Judge, entry: &Entry) -> Result<Area<'a>> {
    if entry.hold().is_ok() { Err(Errno::EXIST) } else { judge.may_create(entry) }
}

fn make(caller: &Caller, judge: &Judge, entry: &Entry, what: Creation) -> Result<()> {
    let area = may_add(judge, entry)?;
    let (folder, name) = (&entry.folder.0, &entry.name);
    caller.lend_umask()?;
    match what {
        Creation::Folder { mode } => fs::mkdirat(folder, name, Mode::from_raw_mode(mode))?,
        Creation::Link { target } => fs::symlinkat(target, folder, name)?,
        Creation::Node { mode } => {
            let kind =
                if mode & libc::S_IFMT == 0 { FileType::RegularFile } else { FileType::from_raw_mode(mode) };
            if !matches!(kind, FileType::RegularFile | FileType::Fifo | FileType::Socket) {
                return Err(Errno::PERM);
            }
            fs::mknodat(folder, name, kind, Mode::from_raw_mode(mode), 0)?;
        }
    }
    judge.created(area, || entry.hold());
    Ok(())
}

fn expect_socket(judge: &Judge, entry: &Entry) -> Result<()> {
    let area =
        may_add(judge, entry).map_err(|errno| if errno == Errno::EXIST { Errno::ADDRINUSE } else { errno });
    judge.expects_socket(area?, entry.real_path()?);
    Ok(())
}

fn remove(judge: &Judge, entry: &Entry, flags: AtFlags) -> Result<()> {
    let file = entry.hold()?;
    let area = judge.may_displace(&file)?;
    fs::unlinkat(&entry.folder.0, &entry.name, flags)?;
    judge.displaced(area, &file);
    Ok(())
}

fn rename(judge: &Judge, from: &Entry, to: &Entry, flags: RenameFlags) -> Result<()> {
    let source = judge.may_displace(&from.hold()?);
    let replaced = to.hold().ok();
    if replaced.is_some() && flags.contains(RenameFlags::NOREPLACE) {
        return Err(Errno::EXIST);
    }
    let target = replaced.as_ref().map_or_else(|| judge.may_create(to), |file| judge.may_displace(file));
    let area = source?;
    if target? != area {
        return Err(Errno::XDEV);
    }
    fs::renameat_with(&from.folder.0, &from.name, &to.folder.0, &to.name, flags)?;
    replaced.iter().for_each(|file| judge.displaced(area, file));
    Ok(())
}

fn link(judge: &Judge, file: &Held, to: &Entry) -> Result<()> {
    let area = may_add(judge, to)?;
    // A second name for a read-only file would be a writable one.
    if judge.may_change(file, &file.real_path()?) != Ok(area) {
        return Err(Errno::XDEV);
    }
    fs::linkat(CWD, file.handle(), &to.folder.0, &to.name, AtFlags::SYMLINK_FOLLOW)
}

fn set(judge: &Judge, file: &Held, what: Property) -> Result<()> {
    let (path, kind) = (file.real_path()?, file.kind()?);
    // Scripts touch /dev/null when that is where their log goes.
    if kind == FileType::CharacterDevice && matches!(what, Property::Times(_)) {
        return Ok(());
    }
    if path.is_absolute() && !is_memory(&path) {
        judge.may_change(file, &path)?;
    }
    let handle = file.handle();
    match what {
        Property::Mode(_) if kind == FileType::Symlink => Err(Errno::OPNOTSUPP),
        Property::Mode(mode) => fs::chmod(handle, Mode::from_raw_mode(mode)),
        Property::Owner { user, group } => {
            // The largest number means that it stays as it is.
            let given = |id: u32| (id != u32::MAX).then_some(id);
            fs::chown(handle, given(user).map(Uid::from_raw), given(group).map(Gid::from_raw))
        }
        Property::Times(times) => fs::utimensat(CWD, handle, &times, AtFlags::empty()),
        Property::Length(_) if kind == FileType::Directory => Err(Errno::ISDIR),
        Property::Length(_) if kind != FileType::RegularFile => Err(Errno::INVAL),
        Property::Length(length) => {
            fs::ftruncate(fs::open(handle, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?, length)
        }
        Property::Attribute { name, value, flags } => {
            fs::setxattr(handle, name, &value, XattrFlags::from_bits_retain(flags))
        }
        Property::NoAttribute { name } => fs::removexattr(handle, name),
    }
}
