//! How processes that share a run wake each other, so that none has to poll.
//!
//! Each listener has a datagram socket in lair's data folder, where no sandboxed command reaches. A notification carries
//! nothing: the listener reads the database.

use std::{
    fs::{self, File, TryLockError},
    io,
    os::{fd::AsRawFd, unix::net::UnixDatagram},
    path::{Path, PathBuf},
};

use crate::{Error, RunId};

/// The prefix of the sockets of those who watch every run.
const ALL: &str = "all";

#[derive(Clone)]
pub(crate) struct Notifier {
    folder: PathBuf,
}

/// Tells when a run has changed, in any process.
pub struct Changes {
    socket: tokio::net::UnixDatagram,
    path: PathBuf,
}

/// The right to work on a run. It rests on an OS lock, and so ends with the process.
pub(crate) struct Claim {
    pub run: RunId,
    /// It is notified when the orders change. While it exists, the run counts as live.
    listener: Option<Changes>,
    notifier: Notifier,
    lock: File,
}

impl Notifier {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn claim(&self, run: RunId, name: &str) -> Result<Claim, Error> {
        let path = self.lock_path(run);
        lair_host::files::create_private_dir(&self.folder.join("locks"))?;
        let lock = File::create(&path).map_err(Error::io("create", &path))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(Error::Busy(name.to_owned())),
            Err(TryLockError::Error(error)) => return Err(Error::io("lock", &path)(error)),
        }
        let mut claim = Claim { run, listener: None, notifier: self.clone(), lock };
        claim.listen().map(|()| claim)
    }

    pub fn watch(&self, run: Option<RunId>) -> Result<Changes, Error> {
        let subject = run.map_or_else(|| ALL.to_owned(), |run| run.short());
        self.listen(&format!("{subject}-{}", RunId::random().short()))
    }

    pub fn is_live(&self, run: RunId) -> bool {
        self.with_address(&run.short(), |address| UnixDatagram::unbound()?.connect(address)).is_ok()
    }

    pub fn notify_holder(&self, run: RunId) {
        // Whoever holds the run next reads the orders anyway.
        let _ = self.notify(&run.short());
    }

    pub fn notify_watchers(&self, run: RunId) {
        for entry in self.folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_watching =
                name.split_once('-').is_some_and(|(subject, _)| subject == ALL || subject == run.short());
            if is_watching
                && self.notify(&name).is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
            {
                // Its process has died.
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    /// It never waits: a listener whose queue is full has been notified already.
    fn notify(&self, name: &str) -> io::Result<usize> {
        let socket = UnixDatagram::unbound()?;
        socket.set_nonblocking(true)?;
        self.with_address(name, |address| socket.send_to(&[0], address))
    }

    fn listen(&self, name: &str) -> Result<Changes, Error> {
        lair_host::files::create_private_dir(&self.folder)?;
        let path = self.folder.join(name);
        let _ = fs::remove_file(&path);
        let socket = self.with_address(name, |address| tokio::net::UnixDatagram::bind(address));
        Ok(Changes { socket: socket.map_err(Error::io("listen at", &path))?, path })
    }

    /// A socket's address holds about 100 bytes. On Linux, an open folder has a short name however deep it lies.
    fn with_address<T>(&self, name: &str, work: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        let path = self.folder.join(name);
        if path.as_os_str().len() < 100 || !cfg!(target_os = "linux") {
            return work(&path);
        }
        let folder = File::open(&self.folder)?;
        work(Path::new(&format!("/proc/self/fd/{}/{name}", folder.as_raw_fd())))
    }

    fn lock_path(&self, run: RunId) -> PathBuf {
        self.folder.join("locks").join(run.to_string())
    }
}

impl Changes {
    /// Waits until something has changed since the last call. It is safe to cancel.
    pub async fn next(&mut self) {
        if self.socket.recv(&mut [0]).await.is_err() {
            std::future::pending::<()>().await;
        }
        while self.socket.try_recv(&mut [0]).is_ok() {}
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Claim {
    pub fn listen(&mut self) -> Result<(), Error> {
        self.listener = None;
        self.listener = Some(self.notifier.listen(&self.run.short())?);
        Ok(())
    }

    pub fn stop_listening(&mut self) {
        self.listener = None;
    }

    pub async fn orders_changed(&mut self) {
        match &mut self.listener {
            Some(listener) => listener.next().await,
            None => std::future::pending().await,
        }
    }

    /// For a run that no longer exists.
    pub fn discard(self) {
        let _ = fs::remove_file(self.notifier.lock_path(self.run));
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.stop_listening();
        // Closing would not do: a child that is being started has a copy of the descriptor for a moment.
        let _ = self.lock.unlock();
        self.notifier.notify_watchers(self.run);
    }
}
