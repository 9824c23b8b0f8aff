//! The thread that has made a call, seen through `/proc`.

use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags, openat};
use rustix::io::{Errno, Result, pread};

/// No read crosses a multiple of this, since the page after a string may not exist.
const PAGE: u64 = 4096;

pub(super) struct Caller {
    /// Its folder in `/proc`, which goes on meaning this thread even if its number is used again.
    pub folder: OwnedFd,
    memory: OwnedFd,
}

impl Caller {
    pub fn open(thread: u32) -> Result<Self> {
        let folder =
            rustix::fs::open(format!("/proc/{thread}"), OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let memory = openat(&folder, "mem", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?;
        Ok(Self { folder, memory })
    }

    pub fn bytes(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let is_whole = length == 0 || pread(&self.memory, &mut bytes[..], address) == Ok(length);
        if is_whole { Ok(bytes) } else { Err(Errno::FAULT) }
    }

    /// A C string, without its terminator.
    pub fn string(&self, address: u64) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < libc::PATH_MAX as usize {
            let next = address.checked_add(text.len() as u64).ok_or(Errno::FAULT)?;
            let piece = self.bytes(next, (PAGE - next % PAGE).min(512) as usize)?;
            let end = piece.iter().position(|byte| *byte == 0);
            text.extend(&piece[..end.unwrap_or(piece.len())]);
            if end.is_some() {
                return Ok(text);
            }
        }
        Err(Errno::NAMETOOLONG)
    }

    pub fn numbers<const N: usize>(&self, address: u64) -> Result<[i64; N]> {
        let bytes = self.bytes(address, N * size_of::<i64>())?;
        let (words, _) = bytes.as_chunks();
        Ok(std::array::from_fn(|index| i64::from_ne_bytes(words[index])))
    }

    /// What one of its descriptors refers to, or with `AT_FDCWD` its working folder.
    pub fn file(&self, descriptor: i32) -> Result<OwnedFd> {
        let name = if descriptor == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{descriptor}") };
        let file = openat(&self.folder, name, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        file.map_err(|errno| if errno == Errno::NOENT { Errno::BADF } else { errno })
    }

    /// Has what the broker creates next get the mode that it would have got from the caller.
    pub fn lend_umask(&self) -> Result<()> {
        let status = openat(&self.folder, "status", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?;
        let mut start = [0; 256];
        let length = rustix::io::read(status, &mut start)?;
        let text = String::from_utf8_lossy(&start[..length]);
        let mask =
            text.lines().find_map(|line| u32::from_str_radix(line.strip_prefix("Umask:")?.trim(), 8).ok());
        rustix::process::umask(Mode::from_raw_mode(mask.ok_or(Errno::IO)?));
        Ok(())
    }
}
