//! Landlock, in two layers.
//!
//! The outer one is entered once by a supervisor. It lets its commands signal and connect to each other and
//! to nothing else. The inner one holds the file rules. It is built for each command, because Landlock can
//! only grant: to leave out `~/.ssh`, it must name everything else that is in `~` at that moment.

use std::io;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetStatus, Scope,
};
use rustix::fs::{FileType, OFlags};

use super::{Grant, Rule, abi};
use crate::files::open_real;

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

pub(crate) fn restrict_files(version: u32, rules: &[Rule], is_confined: bool) -> io::Result<()> {
    let all = AccessFs::from_all(if version >= abi::TRUNCATE { ABI::V3 } else { ABI::V2 });
    let read = AccessFs::from_read(ABI::V2);
    let write = all & !(AccessFs::MakeBlock | AccessFs::MakeChar);
    let mut ruleset =
        Ruleset::default().handle_access(all).and_then(Ruleset::create).map_err(io::Error::other)?;

    let hidden = rules.iter().filter(|rule| rule.grant == Grant::Hide).map(Rule::path);
    let hidden: Vec<_> = hidden.filter(|path| path.exists()).chain([Path::new("/dev")]).collect();
    // The right to list a folder holds for all below it, hidden folders too.
    let listing = if is_confined { BitFlags::empty() } else { AccessFs::ReadDir.into() };
    if is_confined {
        IN_PROC.iter().try_for_each(|file| allow(&mut ruleset, Path::new(file), read))?;
    } else {
        allow_around(&mut ruleset, Path::new("/"), read, listing, &hidden)?;
    }
    for device in DEVICES.into_iter().chain(TERMINALS.into_iter().filter(|_| !is_confined)) {
        allow(&mut ruleset, Path::new(device), AccessFs::ReadFile | AccessFs::WriteFile)?;
    }
    for rule in rules.iter().filter(|rule| rule.grant != Grant::Hide) {
        allow_around(
            &mut ruleset,
            rule.path(),
            if rule.grant == Grant::Write { write } else { read },
            listing,
            &hidden,
        )?;
    }
    enforce(ruleset)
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
    let mut entries = path.read_dir().into_iter().flatten().flatten();
    entries.try_for_each(|entry| allow_around(ruleset, &entry.path(), rights, listing, &inside))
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
