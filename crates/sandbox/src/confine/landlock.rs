//! Landlock, in three layers.
//!
//! The outer one is entered once by a supervisor. It lets its commands signal and connect to each other and
//! to nothing else. The other two take the place of mounts. One keeps the broker's writes in the writable folders.
//! The inner one says what a command may read. It is built for each command, because Landlock can only grant: to
//! leave out `~/.ssh`, it must name everything else that is in `~` at that moment.

use std::io;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetStatus, Scope,
};
use rustix::fs::{FileType, OFlags};

use super::{FileRules, Grant, abi};
use crate::files::{entries, open_real};

/// The rest of `/dev` is closed, since root could read any file from a disk's device.
const DEVICES: [&str; 5] = ["/dev/full", "/dev/null", "/dev/random", "/dev/urandom", "/dev/zero"];
const TERMINALS: [&str; 3] = ["/dev/ptmx", "/dev/pts", "/dev/tty"];

/// The rest of `/proc` would show a confined command what other users run.
const IN_PROC: [&str; 4] = ["/proc/cpuinfo", "/proc/filesystems", "/proc/meminfo", "/proc/stat"];

/// The kernel's version of Landlock, or 0.
#[allow(unsafe_code)]
pub(crate) fn abi() -> u32 {
    const ASK_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call takes no ruleset, and touches no memory.
    let version = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, ASK_VERSION)
    };
    version.try_into().unwrap_or(0)
}

pub(crate) fn isolate(version: u32) -> io::Result<()> {
    if version < abi::SCOPES {
        return Ok(());
    }
    let mut ruleset =
        Ruleset::default().scope(Scope::Signal | Scope::AbstractUnixSocket).map_err(io::Error::other)?;
    if version < abi::UNIX_SOCKETS {
        return enforce(ruleset.create().map_err(io::Error::other)?);
    }
    // With no rule to grant it, only sockets made inside this layer can be reached, wherever they lie.
    // Any layer that handles files forbids moves between folders unless it grants them.
    ruleset = ruleset.handle_access(AccessFs::ResolveUnix | AccessFs::Refer).map_err(io::Error::other)?;
    let mut ruleset = ruleset.create().map_err(io::Error::other)?;
    allow(&mut ruleset, Path::new("/"), AccessFs::Refer.into())?;
    enforce(ruleset)
}

pub(crate) fn restrict_broker(rules: &FileRules) -> io::Result<()> {
    let changes = known_rights(rules) & !AccessFs::from_read(ABI::V2);
    let mut ruleset = handling(changes)?;
    for folder in rules.writable().chain(rules.claims.iter().map(Path::new)) {
        allow(&mut ruleset, folder, changes & !(AccessFs::MakeBlock | AccessFs::MakeChar))?;
    }
    for device in devices(rules) {
        allow(&mut ruleset, device, AccessFs::WriteFile.into())?;
    }
    enforce(ruleset)
}

/// The command itself can write only to devices, and bind sockets. The broker makes every other change.
pub(crate) fn restrict_command(rules: &FileRules) -> io::Result<()> {
    let read = AccessFs::from_read(ABI::V2);
    let mut ruleset = handling(known_rights(rules))?;
    let hidden: Vec<_> = rules.with(Grant::Hide).chain([Path::new("/dev")]).collect();
    // The right to list a folder holds for all below it, hidden folders too.
    let listing = if rules.is_confined { BitFlags::empty() } else { AccessFs::ReadDir.into() };
    if rules.is_confined {
        IN_PROC.iter().try_for_each(|file| allow(&mut ruleset, Path::new(file), read))?;
    } else {
        allow_around(&mut ruleset, Path::new("/"), read, listing, &hidden)?;
    }
    for device in devices(rules) {
        allow(&mut ruleset, device, AccessFs::ReadFile | AccessFs::WriteFile)?;
    }
    for path in rules.writable().chain(rules.with(Grant::Read)) {
        allow_around(&mut ruleset, path, read, listing, &hidden)?;
    }
    rules.writable().try_for_each(|folder| allow(&mut ruleset, folder, AccessFs::MakeSock.into()))?;
    enforce(ruleset)
}

fn known_rights(rules: &FileRules) -> BitFlags<AccessFs> {
    AccessFs::from_all(if rules.landlock_abi >= abi::TRUNCATE { ABI::V3 } else { ABI::V2 })
}

fn handling(rights: BitFlags<AccessFs>) -> io::Result<RulesetCreated> {
    Ruleset::default().handle_access(rights).and_then(Ruleset::create).map_err(io::Error::other)
}

fn devices(rules: &FileRules) -> impl Iterator<Item = &'static Path> {
    let terminals = if rules.is_confined { &[][..] } else { &TERMINALS };
    DEVICES.iter().chain(terminals).map(Path::new)
}

/// Grants `rights` on all of `path` but what is hidden. A folder that holds something hidden gets only `listing`.
fn allow_around(
    ruleset: &mut RulesetCreated,
    path: &Path,
    rights: BitFlags<AccessFs>,
    listing: BitFlags<AccessFs>,
    hidden: &[&Path],
) -> io::Result<()> {
    let inside: Vec<_> =
        hidden.iter().copied().filter(|hidden| crate::layout::is_within(hidden, path)).collect();
    if inside.is_empty() {
        return allow(ruleset, path, rights);
    }
    if inside.contains(&path) {
        return Ok(());
    }
    allow(ruleset, path, listing)?;
    entries(path).try_for_each(|entry| allow_around(ruleset, &entry.path(), rights, listing, &inside))
}

/// Skips what is missing, and links: they lead to something that has its own rule, or must have none.
fn allow(ruleset: &mut RulesetCreated, path: &Path, rights: BitFlags<AccessFs>) -> io::Result<()> {
    let Ok(file) = open_real(path, OFlags::PATH) else { return Ok(()) };
    let rights = match FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode) {
        FileType::Symlink => return Ok(()),
        FileType::Directory => rights,
        _ => rights & AccessFs::from_file(ABI::V3),
    };
    if !rights.is_empty() {
        ruleset.add_rule(PathBeneath::new(file, rights)).map_err(io::Error::other)?;
    }
    Ok(())
}

fn enforce(ruleset: RulesetCreated) -> io::Result<()> {
    match ruleset.restrict_self().map_err(io::Error::other)?.ruleset {
        RulesetStatus::FullyEnforced => Ok(()),
        _ => Err(io::Error::other("the kernel did not enforce every Landlock rule")),
    }
}
