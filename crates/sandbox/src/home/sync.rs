//! Brings the stand-in in line with a plan, and leaves alone what commands have made or changed in it.
//!
//! Commands write here and lair is not confined, so no link is ever followed.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{AtFlags, Mode, OFlags, fchmod, mkdirat, openat, readlinkat, renameat, symlinkat, unlinkat};

use super::plan::{Item, Plan};
use crate::files::{look_at, open_folder, open_real, replace};
use crate::layout::is_normal;

const READ: OFlags = OFlags::RDONLY.union(OFlags::NONBLOCK);

/// Has the plan that was applied last, beside the stand-in. It tells what lair has put there from what commands have.
const RECORD_EXTENSION: &str = "json";

pub(super) fn apply(home: &Path, plan: &Plan) -> io::Result<()> {
    open_folder(home, true)?;
    let folder = File::from(open_real(home, READ | OFlags::DIRECTORY)?);
    fchmod(&folder, Mode::RWXU)?;
    // A repository's other sessions share the folder. Waiting for one could be for ever, if a command has the lock.
    if matches!(folder.try_lock(), Err(std::fs::TryLockError::WouldBlock)) && waited_in_vain(&folder) {
        return Ok(());
    }
    let record = home.with_extension(RECORD_EXTENSION);
    let earlier = read_record(&record).unwrap_or_default();
    // A place that cannot be changed costs only itself.
    for (place, item) in earlier.iter().rev().filter(|(place, item)| plan.get(*place) != Some(item)) {
        let _ = withdraw(&home.join(place), item);
    }
    if earlier != *plan {
        let items: Vec<_> = plan.iter().map(|(place, item)| (place.as_os_str(), item)).collect();
        replace(&record, &serde_json::to_vec(&items)?)?;
    }
    for (place, item) in plan {
        let _ = put(&home.join(place), item);
    }
    Ok(())
}

fn waited_in_vain(folder: &File) -> bool {
    (0..400).all(|_| {
        std::thread::sleep(std::time::Duration::from_millis(5));
        folder.try_lock().is_err()
    })
}

fn read_record(path: &Path) -> Option<Plan> {
    let mut bytes = Vec::new();
    File::from(open_real(path, READ).ok()?).take(64 << 20).read_to_end(&mut bytes).ok()?;
    let items: Vec<(OsString, Item)> = serde_json::from_slice(&bytes).ok()?;
    let is_inside = |place: &Path| place.is_relative() && is_normal(&Path::new("/").join(place));
    let items = items.into_iter().map(|(place, item)| (PathBuf::from(place), item));
    Some(items.filter(|(place, _)| is_inside(place)).collect())
}

/// Removes an item if it is still as lair left it.
fn withdraw(path: &Path, item: &Item) -> io::Result<()> {
    let (folder, name) = parent(path)?;
    let is_untouched = match item {
        Item::Folder => return Ok(unlinkat(folder, name, AtFlags::REMOVEDIR)?),
        Item::Link { target } => readlinkat(&folder, name, Vec::new())?.as_bytes() == target.as_bytes(),
        Item::Copy { changed, .. } | Item::Rewritten { changed, .. } => {
            present(path)?.modified()? == *changed
        }
    };
    if is_untouched {
        unlinkat(folder, name, AtFlags::empty())?;
    }
    Ok(())
}

fn put(path: &Path, item: &Item) -> io::Result<()> {
    if present(path).is_ok_and(|present| !is_outdated(&present, item)) {
        return Ok(());
    }
    let (folder, name) = parent(path)?;
    match item {
        Item::Folder => Ok(mkdirat(folder, name, Mode::RWXU)?),
        Item::Link { target } => {
            let _ = unlinkat(&folder, name, AtFlags::empty());
            Ok(symlinkat(target, folder, name)?)
        }
        Item::Copy { source, changed } => {
            write(&folder, name, File::from(open_real(source.as_ref(), READ)?), *changed)
        }
        Item::Rewritten { text, changed } => write(&folder, name, text.as_bytes(), *changed),
    }
}

/// A file that a command has changed gives way once the user changes the original.
fn is_outdated(present: &Metadata, item: &Item) -> bool {
    let original = || match item {
        Item::Folder => None,
        Item::Link { target } => std::fs::metadata(target).and_then(|metadata| metadata.modified()).ok(),
        Item::Copy { changed, .. } | Item::Rewritten { changed, .. } => Some(*changed),
    };
    present.is_file() && original() > present.modified().ok()
}

/// The file gets its original's time of change, by which it is later known to be untouched.
fn write(folder: &OwnedFd, name: &OsStr, mut content: impl Read, changed: SystemTime) -> io::Result<()> {
    const DRAFT: &str = ".lair-draft";
    let _ = unlinkat(folder, DRAFT, AtFlags::empty());
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mut file = File::from(openat(folder, DRAFT, flags, Mode::RUSR | Mode::WUSR)?);
    io::copy(&mut content, &mut file)?;
    file.set_modified(changed)?;
    Ok(renameat(folder, DRAFT, folder, name)?)
}

pub(super) fn present(path: &Path) -> io::Result<Metadata> {
    File::from(look_at(path)?).metadata()
}

fn parent(path: &Path) -> io::Result<(OwnedFd, &OsStr)> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    Ok((open_folder(folder, false)?, name))
}
