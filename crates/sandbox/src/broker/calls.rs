//! The system calls that change files: the filter that catches them, and what their arguments mean.

use std::collections::BTreeMap;

use libc::{AT_FDCWD, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, c_long};
use rustix::fs::{OFlags, Timespec, Timestamps, UTIME_NOW};
use rustix::io::{Errno, Result};
use seccompiler::{BackendError, BpfProgram, SeccompAction, SeccompCmpOp, SeccompRule};

use super::caller::Caller;
use super::listener::Notification;
use super::resolve::Location;
use crate::confine::seccomp::{argument, compile};

/// Calls that are newer than the `libc` crate's tables. They have the same number on every architecture.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;

/// These are answered as an older kernel would, so that programs fall back on the calls that they replace.
const WITHHELD: [c_long; 4] = [libc::SYS_openat2, SETXATTRAT, REMOVEXATTRAT, FILE_SETATTR];

/// `chattr`'s two requests, and the ones that turn on fs-verity and encryption. A file need only be readable.
const ATTRIBUTE_IOCTLS: [u32; 4] = [0x4008_6602, 0x401c_5820, 0x4080_6685, 0x800c_6613];

const WRITING_FLAGS: [i32; 4] = [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT, libc::O_TRUNC];

const MAX_ATTRIBUTE_BYTES: u64 = 64 << 10;

pub(super) enum Call {
    Open {
        at: Location,
        flags: OFlags,
        mode: u32,
    },
    Make {
        at: Location,
        what: Creation,
    },
    Remove {
        at: Location,
        flags: u32,
    },
    Rename {
        from: Location,
        to: Location,
        flags: u32,
    },
    Link {
        from: Location,
        follows: bool,
        to: Location,
    },
    Set {
        at: Location,
        follows: bool,
        what: Property,
    },
    /// Binding a socket to a path creates a file.
    Bind(Option<Location>),
    /// A process that closed its memory to the broker could not write any more, so it is only told that it has.
    CloseMemory,
}

pub(super) enum Creation {
    Folder { mode: u32 },
    Node { mode: u32 },
    Link { target: Vec<u8> },
}

pub(super) enum Property {
    Mode(u32),
    Owner { user: u32, group: u32 },
    Times(Timestamps),
    Length(u64),
    Attribute { name: Vec<u8>, value: Vec<u8>, flags: u32 },
    NoAttribute { name: Vec<u8> },
}

type Decode = fn(&Arguments<'_>) -> Result<Call>;

const CALLS: &[(c_long, Decode)] = &[
    (libc::SYS_openat, |it| open(it.at(0)?, it.int(2), it.bits(3))),
    (libc::SYS_mkdirat, |it| make(it.at(0)?, Creation::Folder { mode: it.bits(2) })),
    (libc::SYS_mknodat, |it| make(it.at(0)?, Creation::Node { mode: it.bits(2) })),
    (libc::SYS_symlinkat, |it| make(it.at(1)?, Creation::Link { target: it.string(0)? })),
    (libc::SYS_unlinkat, |it| Ok(Call::Remove { at: it.at(0)?, flags: it.bits(2) })),
    (libc::SYS_renameat2, |it| Ok(Call::Rename { from: it.at(0)?, to: it.at(2)?, flags: it.bits(4) })),
    #[cfg(not(target_arch = "riscv64"))]
    (libc::SYS_renameat, |it| Ok(Call::Rename { from: it.at(0)?, to: it.at(2)?, flags: 0 })),
    (libc::SYS_linkat, |it| {
        Ok(Call::Link { from: it.flagged(0, 4)?, follows: it.int(4) & AT_SYMLINK_FOLLOW != 0, to: it.at(2)? })
    }),
    (libc::SYS_truncate, |it| set(it.path(0)?, true, Property::Length(it.values[1]))),
    (libc::SYS_fchmod, |it| set(it.descriptor(0), true, Property::Mode(it.bits(1)))),
    (libc::SYS_fchmodat, |it| set(it.at(0)?, true, Property::Mode(it.bits(2)))),
    (FCHMODAT2, |it| set(it.flagged(0, 3)?, it.follows(3), Property::Mode(it.bits(2)))),
    (libc::SYS_fchown, |it| set(it.descriptor(0), true, it.owner(1))),
    (libc::SYS_fchownat, |it| set(it.flagged(0, 4)?, it.follows(4), it.owner(2))),
    (libc::SYS_utimensat, |it| set(it.flagged_or_descriptor(0, 3)?, it.follows(3), it.times(2, 1)?)),
    (libc::SYS_setxattr, |it| set(it.path(0)?, true, it.attribute()?)),
    (libc::SYS_lsetxattr, |it| set(it.path(0)?, false, it.attribute()?)),
    (libc::SYS_fsetxattr, |it| set(it.descriptor(0), true, it.attribute()?)),
    (libc::SYS_removexattr, |it| set(it.path(0)?, true, it.no_attribute()?)),
    (libc::SYS_lremovexattr, |it| set(it.path(0)?, false, it.no_attribute()?)),
    (libc::SYS_fremovexattr, |it| set(it.descriptor(0), true, it.no_attribute()?)),
    (libc::SYS_bind, |it| it.socket_path().map(Call::Bind)),
    (libc::SYS_ioctl, |_| Err(Errno::NOTTY)),
    (libc::SYS_prctl, |_| Ok(Call::CloseMemory)),
];

/// Newer architectures have only the calls that take a folder.
#[cfg(not(target_arch = "x86_64"))]
const OLD_CALLS: &[(c_long, Decode)] = &[];
#[cfg(target_arch = "x86_64")]
const OLD_CALLS: &[(c_long, Decode)] = &[
    (libc::SYS_open, |it| open(it.path(0)?, it.int(1), it.bits(2))),
    (libc::SYS_creat, |it| open(it.path(0)?, libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC, it.bits(1))),
    (libc::SYS_mkdir, |it| make(it.path(0)?, Creation::Folder { mode: it.bits(1) })),
    (libc::SYS_mknod, |it| make(it.path(0)?, Creation::Node { mode: it.bits(1) })),
    (libc::SYS_symlink, |it| make(it.path(1)?, Creation::Link { target: it.string(0)? })),
    (libc::SYS_unlink, |it| Ok(Call::Remove { at: it.path(0)?, flags: 0 })),
    (libc::SYS_rmdir, |it| Ok(Call::Remove { at: it.path(0)?, flags: libc::AT_REMOVEDIR.cast_unsigned() })),
    (libc::SYS_rename, |it| Ok(Call::Rename { from: it.path(0)?, to: it.path(1)?, flags: 0 })),
    (libc::SYS_link, |it| Ok(Call::Link { from: it.path(0)?, follows: false, to: it.path(1)? })),
    (libc::SYS_chmod, |it| set(it.path(0)?, true, Property::Mode(it.bits(1)))),
    (libc::SYS_chown, |it| set(it.path(0)?, true, it.owner(1))),
    (libc::SYS_lchown, |it| set(it.path(0)?, false, it.owner(1))),
    (libc::SYS_utime, |it| set(it.path(0)?, true, it.whole_seconds(1)?)),
    (libc::SYS_utimes, |it| set(it.path(0)?, true, it.times(1, 1000)?)),
    (libc::SYS_futimesat, |it| {
        set(if it.values[1] == 0 { it.descriptor(0) } else { it.at(0)? }, true, it.times(2, 1000)?)
    }),
];

/// With `catches_reads`, files that are opened only for reading go to the broker too.
pub(super) fn filter(catches_reads: bool) -> std::result::Result<BpfProgram, BackendError> {
    let rule = |index, operator, value| SeccompRule::new(vec![argument(index, operator, value)?]);
    let writing = |index| {
        let flags = WRITING_FLAGS.iter().filter(|_| !catches_reads).map(|flag| flag.cast_unsigned());
        flags.map(|flag| rule(index, SeccompCmpOp::MaskedEq(flag.into()), flag)).collect()
    };
    let conditions = |number| match number {
        libc::SYS_openat => writing(2),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_open => writing(1),
        libc::SYS_ioctl => {
            ATTRIBUTE_IOCTLS.iter().map(|request| rule(1, SeccompCmpOp::Eq, *request)).collect()
        }
        libc::SYS_prctl => Ok(vec![rule(0, SeccompCmpOp::Eq, libc::PR_SET_DUMPABLE.cast_unsigned())?]),
        _ => Ok(Vec::new()),
    };
    let numbers = CALLS.iter().chain(OLD_CALLS).map(|(number, _)| *number).chain(WITHHELD);
    let caught = numbers.map(|number| Ok((number, conditions(number)?)));
    // seccompiler has no action for notifying, so another one holds its place.
    let mut program =
        compile(caught.collect::<std::result::Result<BTreeMap<_, _>, _>>()?, SeccompAction::Log)?;
    let placeholder = ((libc::BPF_RET | libc::BPF_K) as u16, libc::SECCOMP_RET_LOG);
    for instruction in program.iter_mut().filter(|it| (it.code, it.k) == placeholder) {
        instruction.k = libc::SECCOMP_RET_USER_NOTIF;
    }
    Ok(program)
}

pub(super) fn decode(caller: &Caller, notification: &Notification) -> Result<Call> {
    let known = CALLS.iter().chain(OLD_CALLS).find(|(number, _)| *number == notification.number);
    let (_, decode) = known.ok_or(Errno::NOSYS)?;
    decode(&Arguments { caller, values: notification.arguments })
}

fn open(at: Location, flags: i32, mode: u32) -> Result<Call> {
    Ok(Call::Open { at, flags: OFlags::from_bits_retain(flags.cast_unsigned()), mode })
}

fn make(at: Location, what: Creation) -> Result<Call> {
    Ok(Call::Make { at, what })
}

fn set(at: Location, follows: bool, what: Property) -> Result<Call> {
    Ok(Call::Set { at, follows, what })
}

/// Each method takes the position of the first argument that it reads.
struct Arguments<'a> {
    caller: &'a Caller,
    values: [u64; 6],
}

impl Arguments<'_> {
    fn int(&self, index: usize) -> i32 {
        self.bits(index).cast_signed()
    }

    /// The kernel ignores the upper half of an argument that is declared with 32 bits.
    fn bits(&self, index: usize) -> u32 {
        self.values[index] as u32
    }

    fn string(&self, index: usize) -> Result<Vec<u8>> {
        self.caller.string(self.values[index])
    }

    fn follows(&self, flags: usize) -> bool {
        self.int(flags) & AT_SYMLINK_NOFOLLOW == 0
    }

    fn path(&self, index: usize) -> Result<Location> {
        Ok(Location::Path { folder: AT_FDCWD, path: self.string(index)? })
    }

    fn descriptor(&self, index: usize) -> Location {
        Location::Descriptor(self.int(index))
    }

    /// A folder's descriptor, and a path that starts there.
    fn at(&self, index: usize) -> Result<Location> {
        Ok(Location::Path { folder: self.int(index), path: self.string(index + 1)? })
    }

    /// Like [`at`](Self::at), for calls whose flags can make an empty path mean the descriptor itself.
    fn flagged(&self, index: usize, flags: usize) -> Result<Location> {
        Ok(match self.at(index)? {
            Location::Path { path, .. } if path.is_empty() && self.int(flags) & libc::AT_EMPTY_PATH != 0 => {
                self.descriptor(index)
            }
            location => location,
        })
    }

    fn flagged_or_descriptor(&self, index: usize, flags: usize) -> Result<Location> {
        if self.values[index + 1] == 0 { Ok(self.descriptor(index)) } else { self.flagged(index, flags) }
    }

    fn owner(&self, index: usize) -> Property {
        Property::Owner { user: self.bits(index), group: self.bits(index + 1) }
    }

    /// Two pairs of seconds and a fraction, whose unit is this many nanoseconds.
    fn times(&self, index: usize, unit: i64) -> Result<Property> {
        if self.values[index] == 0 {
            return Ok(times([0, UTIME_NOW, 0, UTIME_NOW]));
        }
        let [read, read_fraction, changed, changed_fraction] = self.caller.numbers(self.values[index])?;
        Ok(times([read, read_fraction.saturating_mul(unit), changed, changed_fraction.saturating_mul(unit)]))
    }

    #[cfg(target_arch = "x86_64")]
    fn whole_seconds(&self, index: usize) -> Result<Property> {
        if self.values[index] == 0 {
            return self.times(index, 1);
        }
        let [read, changed] = self.caller.numbers(self.values[index])?;
        Ok(times([read, 0, changed, 0]))
    }

    fn attribute(&self) -> Result<Property> {
        let [_, _, address, length, ..] = self.values;
        if length > MAX_ATTRIBUTE_BYTES {
            return Err(Errno::TOOBIG);
        }
        let value = self.caller.bytes(address, length as usize)?;
        Ok(Property::Attribute { name: self.string(1)?, value, flags: self.bits(4) })
    }

    fn no_attribute(&self) -> Result<Property> {
        Ok(Property::NoAttribute { name: self.string(1)? })
    }

    /// `None` for any address but that of a Unix socket with a file.
    fn socket_path(&self) -> Result<Option<Location>> {
        let length = (self.bits(2) as usize).min(size_of::<libc::sockaddr_un>());
        let address = self.caller.bytes(self.values[1], length)?;
        let path = address.strip_prefix(&(libc::AF_UNIX as libc::sa_family_t).to_ne_bytes());
        let path = path.and_then(|path| path.split(|byte| *byte == 0).next()).filter(|path| !path.is_empty());
        Ok(path.map(|path| Location::Path { folder: AT_FDCWD, path: path.to_vec() }))
    }
}

fn times([read, read_nanos, changed, changed_nanos]: [i64; 4]) -> Property {
    Property::Times(Timestamps {
        last_access: Timespec { tv_sec: read, tv_nsec: read_nanos },
        last_modification: Timespec { tv_sec: changed, tv_nsec: changed_nanos },
    })
}
