//! Leaves a trace of when a process died and whether a command was running then, so that what the user did is not
//! taken for its work.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    path::Path,
    sync::mpsc::{self, RecvTimeoutError},
    time::{Duration, SystemTime},
};

const BEAT: Duration = Duration::from_millis(200);

/// A process may have lived this long after its last beat.
pub(super) const SLACK: Duration = BEAT.saturating_mul(2);

/// Keeps a file's modification time current, and the file locked, until it is dropped.
pub(super) struct Pulse {
    _alive: mpsc::Sender<()>,
    lock: File,
}

impl Pulse {
    pub fn start(path: &Path) -> io::Result<Self> {
        let file = File::create(path)?;
        let lock = File::options().write(true).open(path)?;
        lock.lock()?;
        let (alive, dropped) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            while dropped.recv_timeout(BEAT) == Err(RecvTimeoutError::Timeout) {
                // A missed beat only makes undo leave more alone.
                let _ = file.set_modified(SystemTime::now());
            }
        })?;
        let pulse = Self { _alive: alive, lock };
        pulse.set_running(None).map(|()| pulse)
    }

    /// Notes since when a command has been running, or that none is.
    pub fn set_running(&self, since: Option<i64>) -> io::Result<()> {
        self.lock.write_all_at(&since.unwrap_or(0).to_le_bytes(), 0)
    }
}

pub(super) fn is_alive(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock().is_err())
}

/// The latest time, in nanoseconds, at which the process can have been at work.
pub(super) fn last_alive(path: &Path) -> Option<i64> {
    let last_beat = fs::metadata(path).and_then(|metadata| metadata.modified()).ok()?;
    Some(super::nanoseconds(last_beat + SLACK))
}

/// Since when a command was running at the last sign of life. If the file does not say, one ran from `start` on.
pub(super) fn running_since(path: &Path, start: i64) -> Option<i64> {
    let noted = fs::read(path).ok().and_then(|bytes| bytes.try_into().ok());
    Some(noted.map_or(start, i64::from_le_bytes)).filter(|since| *since != 0)
}
