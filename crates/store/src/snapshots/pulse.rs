//! Leaves a trace of when a process died, so that what the user did afterwards is not taken for its work.

use std::{
    fs::{self, File},
    io,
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
    _lock: File,
}

impl Pulse {
    pub fn start(path: &Path) -> io::Result<Self> {
        let file = File::create(path)?;
        let lock = File::open(path)?;
        lock.lock()?;
        let (alive, dropped) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            while dropped.recv_timeout(BEAT) == Err(RecvTimeoutError::Timeout) {
                // A missed beat only makes undo leave more alone.
                let _ = file.set_modified(SystemTime::now());
            }
        })?;
        Ok(Self { _alive: alive, _lock: lock })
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
