//! Knows which paths may have changed, so that a command costs no scan of the whole workspace.
//!
//! The kernel queues an event before the call that caused it returns. So once a command has ended, reading the queue
//! gives all that it did, with no thread and no waiting. Where that cannot be had, the answer is "anything".

use std::{
    collections::{BTreeSet, HashMap},
    os::fd::BorrowedFd,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;

use super::{model::Stamp, stamp};

/// Watches the folders that a scan has visited.
#[derive(Default)]
pub(super) struct Watcher {
    queue: Mutex<Option<Queue>>,
    /// Files with hard links, which can change through another name and cause no event under this one.
    linked: Mutex<HashMap<PathBuf, Stamp>>,
}

impl Watcher {
    /// The default one watches nothing.
    pub fn new() -> Self {
        Self { queue: Mutex::new(Queue::new()), ..Self::default() }
    }

    pub fn watch(&self, folder: BorrowedFd, path: &Path) {
        // With one folder unwatched, the rest are of no use.
        self.queue.lock().take_if(|queue| queue.add(folder, path).is_none());
    }

    pub fn is_watching(&self) -> bool {
        self.queue.lock().is_some()
    }

    pub fn watch_linked(&self, path: &Path, stamp: Stamp) {
        self.linked.lock().insert(path.to_owned(), stamp);
    }

    pub fn linked_files(&self) -> usize {
        self.linked.lock().len()
    }

    /// The paths that may have changed since the last call. `None` if any may have.
    pub fn take_dirty(&self) -> Option<BTreeSet<PathBuf>> {
        let mut dirty = self.queue.lock().as_mut()?.drain()?;
        self.linked.lock().retain(|path, known| {
            let now = rustix::fs::lstat(path).ok().map(|stat| stamp::of(&stat));
            if now != Some(*known) {
                dirty.insert(path.clone());
            }
            now.inspect(|now| *known = *now).is_some()
        });
        Some(dirty)
    }
}

#[cfg(target_os = "linux")]
use linux::Queue;

#[cfg(target_os = "linux")]
mod linux {
    use std::{
        ffi::OsStr,
        mem::MaybeUninit,
        os::{fd::OwnedFd, unix::ffi::OsStrExt},
    };

    use rustix::{
        fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags},
        io::Errno,
    };

    use super::*;

    /// The types of file systems that another machine can change unseen: NFS, SMB in three versions, 9P, FUSE,
    /// VirtualBox's shared folders, Ceph and AFS.
    const REMOTE: [u32; 9] = [
        0x6969,
        0x517B,
        0xFF53_4D42,
        0xFE53_4D42,
        0x0102_1997,
        0x6573_5546,
        0x786F_4256,
        0x00C3_6400,
        0x5346_414F,
    ];

    /// Closing is the only event of a write through memory.
    const CHANGES: WatchFlags = WatchFlags::ATTRIB
        .union(WatchFlags::CLOSE_WRITE)
        .union(WatchFlags::CREATE)
        .union(WatchFlags::DELETE)
        .union(WatchFlags::MODIFY)
        .union(WatchFlags::MOVE);

    pub(super) struct Queue {
        inotify: OwnedFd,
        folders: HashMap<i32, PathBuf>,
    }

    impl Queue {
        pub fn new() -> Option<Self> {
            let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { inotify, folders: HashMap::new() })
        }

        /// A folder that was moved keeps its number, which from now on stands for the new path.
        pub fn add(&mut self, folder: BorrowedFd, path: &Path) -> Option<()> {
            rustix::fs::fstatfs(folder).ok().filter(|system| !REMOTE.contains(&(system.f_type as u32)))?;
            let flags = CHANGES | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW | WatchFlags::EXCL_UNLINK;
            self.folders.insert(inotify::add_watch(&self.inotify, path, flags).ok()?, path.to_owned());
            Some(())
        }

        /// `None` if events were lost.
        pub fn drain(&mut self) -> Option<BTreeSet<PathBuf>> {
            let mut buffer = [MaybeUninit::uninit(); 16 << 10];
            let mut reader = inotify::Reader::new(&self.inotify, &mut buffer);
            let (mut dirty, mut is_whole) = (BTreeSet::new(), true);
            loop {
                let event = match reader.next() {
                    Ok(event) => event,
                    Err(errno) => return (is_whole && errno == Errno::AGAIN).then_some(dirty),
                };
                is_whole &= !event.events().contains(ReadFlags::QUEUE_OVERFLOW);
                if let Some((folder, name)) = self.folders.get(&event.wd()).zip(event.file_name()) {
                    dirty.insert(folder.join(OsStr::from_bytes(name.to_bytes())));
                }
            }
        }
    }
}

/// Other systems report changes only after a delay, too late to say which command made them.
#[cfg(not(target_os = "linux"))]
enum Queue {}

#[cfg(not(target_os = "linux"))]
impl Queue {
    fn new() -> Option<Self> {
        None
    }

    fn add(&mut self, _: BorrowedFd, _: &Path) -> Option<()> {
        match *self {}
    }

    fn drain(&mut self) -> Option<BTreeSet<PathBuf>> {
        match *self {}
    }
}
