//! A limit on the space that a user's files take. At the limit, they can still read and delete.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::files::entries;
use crate::{Error, Sandbox, lock};

/// How often a running command's growth is looked at.
const LOOK_EVERY: Duration = Duration::from_secs(2);
/// A measure holds for so many times as long as it took, which bounds the time that goes into measuring.
const REST: u32 = 10;

pub(crate) struct DiskLimit {
    folders: Vec<PathBuf>,
    limit: Box<dyn Fn() -> Option<u64> + Send + Sync>,
    /// The last measure, and until when it holds.
    used: Mutex<Option<(u64, Instant)>>,
}

impl Sandbox {
    /// From now on, `home` and the session's cache and temp folders may take as many bytes as `limit` says.
    pub fn limit_disk(&self, home: PathBuf, limit: impl Fn() -> Option<u64> + Send + Sync + 'static) {
        let folders = vec![home, self.cache_folder().to_owned(), self.layout.temp.clone()];
        *lock(&self.disk) =
            Some(Arc::new(DiskLimit { folders, limit: Box::new(limit), used: Mutex::default() }));
    }

    /// Fails unless files may grow by `bytes`.
    pub(crate) fn check_room(&self, bytes: u64) -> Result<(), Error> {
        let disk = lock(&self.disk).clone();
        match disk.and_then(|disk| disk.left()) {
            Some(left) if bytes > 0 && left < bytes.cast_signed() => Err(Error::NoRoom),
            _ => Ok(()),
        }
    }
}

impl DiskLimit {
    /// The bytes that are left, which are negative beyond the limit. It blocks.
    fn left(&self) -> Option<i64> {
        let (limit, mut used, began) = ((self.limit)()?, lock(&self.used), Instant::now());
        used.take_if(|(_, until)| *until <= began);
        let (bytes, _) =
            used.get_or_insert_with(|| (size_of(self.folders.clone()), began + began.elapsed() * REST));
        Some(limit.cast_signed() - bytes.cast_signed())
    }

    pub async fn measure(self: &Arc<Self>) -> Option<i64> {
        let disk = self.clone();
        tokio::task::spawn_blocking(move || disk.left()).await.ok()?
    }

    /// Returns once the files are beyond the limit, and larger than when `at_start` bytes were left.
    pub async fn until_overrun(self: Arc<Self>, at_start: i64) {
        // Even a command that only deletes makes a few files of its own.
        const SLACK: i64 = 1 << 20;
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            if self.measure().await.is_some_and(|left| left < at_start.min(0) - SLACK) {
                return;
            }
        }
    }
}

/// No link is followed. Each entry counts for at least a block, so that empty files are not free.
fn size_of(mut folders: Vec<PathBuf>) -> u64 {
    let mut bytes = 0;
    while let Some(folder) = folders.pop() {
        for entry in entries(&folder) {
            let Ok(file) = entry.metadata() else { continue };
            bytes += (file.blocks() * 512).max(4096);
            folders.extend(file.is_dir().then(|| entry.path()));
        }
    }
    bytes
}
