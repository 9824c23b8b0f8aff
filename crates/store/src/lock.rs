//! OS locks that tell other processes about a session. They end with the process that holds them, however it dies.

use std::{
    fs::{self, File, TryLockError},
    os::unix::fs::MetadataExt,
    path::PathBuf,
    time::Duration,
};

use lair_protocol::SessionId;

use crate::{Error, Store, database::private_file};

/// A locked file that removes itself, so that lock files do not pile up.
pub struct Lock {
    path: PathBuf,
    _file: File,
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that stays behind is harmless: only its lock counts.
        let _ = fs::remove_file(&self.path);
    }
}

impl Store {
    /// Takes the lock that makes this process the session's only writer.
    pub(crate) fn lock_log(&self, id: SessionId) -> Result<Lock, Error> {
        let path = self.database.lock_path(&id.to_string());
        // A child that a killed lair had just forked holds the lock too, until it has started its own program.
        let mut tries = 0..40;
        loop {
            let file = private_file(&path)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) if tries.next().is_some() => {
                    std::thread::sleep(Duration::from_millis(5));
                    continue;
                }
                Err(TryLockError::WouldBlock) => return Err(Error::InUse(id)),
                Err(TryLockError::Error(source)) => return Err(Error::Io { path, source }),
            }
            // The last holder may have removed the file between our opening and locking it.
            match file.metadata() {
                Ok(metadata) if metadata.nlink() == 0 => {}
                Ok(_) => return Ok(Lock { path, _file: file }),
                Err(source) => return Err(Error::Io { path, source }),
            }
        }
    }

    /// Marks the session as working, until the lock is dropped. Only its writer calls this, so the lock is free
    /// except for the instant in which [`is_working`](Self::is_working) tries it.
    pub(crate) fn lock_work(&self, id: SessionId) -> Result<Lock, Error> {
        let path = self.work_lock_path(id);
        let file = private_file(&path)?;
        match file.lock() {
            Ok(()) => Ok(Lock { path, _file: file }),
            Err(source) => Err(Error::Io { path, source }),
        }
    }

    /// Whether any process has a turn or another request of this session under way.
    pub fn is_working(&self, id: SessionId) -> bool {
        File::open(self.work_lock_path(id))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn work_lock_path(&self, id: SessionId) -> PathBuf {
        self.database.lock_path(&format!("{id}.working"))
    }
}
