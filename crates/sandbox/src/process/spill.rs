//! Files for output that is too long for a result.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::fs::{AtFlags, Mode, OFlags};

use crate::files::open_folder;

pub(super) const MAX_SPILL_BYTES: usize = 16 << 20;

/// A session keeps only its newest few, since a temp folder often lives in memory.
const MAX_FILES: u64 = 16;

pub(crate) struct Spills {
    folder: PathBuf,
    count: AtomicU64,
}

pub(super) struct Spill {
    pub path: PathBuf,
    file: File,
    room: usize,
}

impl Spills {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, count: AtomicU64::new(0) }
    }

    /// Commands write to this folder too, so nothing that is already there is opened.
    pub(super) fn create(&self) -> Option<Spill> {
        let name = |number| format!("lair-output-{number}.txt");
        let number = self.count.fetch_add(1, Ordering::Relaxed) + 1;
        let folder = open_folder(&self.folder, false).ok()?;
        if number > MAX_FILES {
            let _ = rustix::fs::unlinkat(&folder, name(number - MAX_FILES), AtFlags::empty());
        }
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file = rustix::fs::openat(&folder, name(number), flags, Mode::RUSR | Mode::WUSR).ok()?;
        Some(Spill { path: self.folder.join(name(number)), file: file.into(), room: MAX_SPILL_BYTES })
    }
}

impl Spill {
    /// On a full disk the file is given up, and the command goes on.
    pub fn append(mut self, text: &str) -> Option<Self> {
        let part = &text[..text.floor_char_boundary(self.room)];
        self.room = if part.len() < text.len() { 0 } else { self.room - part.len() };
        if self.file.write_all(part.as_bytes()).is_err() {
            let _ = self.file.set_len(0);
            return None;
        }
        Some(self)
    }
}
