//! The kernel's end of the broker: seccomp's user notification.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};
use seccompiler::BpfProgram;

/// Asks the kernel to switch straight between caller and broker, which makes a call several times quicker.
const SYNC_WAKE_UP: usize = 1;

const RETRY: Duration = Duration::from_millis(2);

/// A system call that waits for its answer.
pub(super) struct Notification {
    pub id: u64,
    pub thread: u32,
    pub number: libc::c_long,
    pub arguments: [u64; 6],
}

pub(super) enum Answer {
    Done,
    Failed(Errno),
    Opened {
        file: OwnedFd,
        closes_on_exec: bool,
    },
    /// The kernel runs the call after all, under the command's Landlock rules.
    AskLandlock,
    /// It cannot be answered yet. This is tried until it gives an answer or the caller is gone.
    Later(Box<dyn Fn() -> Option<Answer> + Send>),
}

#[derive(Clone)]
pub(super) struct Listener(Arc<OwnedFd>);

impl Listener {
    /// Puts this thread, and what it starts, under the filter.
    pub fn install(mut filter: BpfProgram) -> io::Result<Self> {
        let program = libc::sock_fprog {
            len: filter.len().try_into().map_err(io::Error::other)?,
            filter: filter.as_mut_ptr().cast(),
        };
        // Without the second flag, a signal would restart a call that the broker has made already.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: seccompiler's instructions have the kernel's layout, and the kernel copies them.
        let file = unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
        };
        if file < 0 {
            let cause = io::Error::last_os_error();
            return Err(io::Error::other(format!("seccomp's user notification is not available: {cause}")));
        }
        // SAFETY: the call has returned a new descriptor, which nothing else owns.
        let file = unsafe { OwnedFd::from_raw_fd(file as i32) };
        // SAFETY: this request takes a number and touches no memory. Before Linux 6.6 it fails, to no harm.
        unsafe { libc::ioctl(file.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Ok(Self(Arc::new(file)))
    }

    /// Waits for the next call. `None` means that no process is left under the filter.
    pub fn receive(&self) -> Option<Notification> {
        loop {
            let mut watched = [PollFd::new(&self.0, PollFlags::IN)];
            retry_on_intr(|| poll(&mut watched, None)).ok()?;
            if watched[0].revents().contains(PollFlags::HUP) {
                return None;
            }
            // SAFETY: the structure is plain data, and the kernel wants it zeroed.
            let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            // SAFETY: this request fills in one such structure. It fails if the caller has given up meanwhile.
            if unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) } == 0
            {
                let (number, arguments) = (call.data.nr.into(), call.data.args);
                return Some(Notification { id: call.id, thread: call.pid, number, arguments });
            }
        }
    }

    pub fn is_waiting(&self, id: u64) -> bool {
        // SAFETY: this request reads one number.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const id) == 0 }
    }

    pub fn answer(&self, id: u64, answer: Answer) {
        let (result, flags) = match answer {
            Answer::Done => (Ok(0), 0),
            Answer::Failed(errno) => (Err(errno), 0),
            Answer::Opened { file, closes_on_exec } => (self.hand_over(id, file, closes_on_exec), 0),
            Answer::AskLandlock => (Ok(0), libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Answer::Later(attempt) => return self.answer_later(id, attempt),
        };
        let error = result.err().map_or(0, |errno| -errno.raw_os_error());
        let response = libc::seccomp_notif_resp { id, val: result.unwrap_or(0).into(), error, flags };
        // SAFETY: this request reads one such structure. It fails only if the caller has been killed.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const response) };
    }

    fn answer_later(&self, id: u64, attempt: Box<dyn Fn() -> Option<Answer> + Send>) {
        let listener = self.clone();
        let retry = move || {
            while listener.is_waiting(id) {
                match attempt() {
                    Some(answer) => return listener.answer(id, answer),
                    None => std::thread::sleep(RETRY),
                }
            }
        };
        if std::thread::Builder::new().spawn(retry).is_err() {
            self.answer(id, Answer::Failed(Errno::AGAIN));
        }
    }

    /// Returns the file's number in the caller. The broker's copy is closed before the caller goes on, since a
    /// program that is open for writing anywhere cannot be started.
    fn hand_over(&self, id: u64, file: OwnedFd, closes_on_exec: bool) -> Result<i32, Errno> {
        let request = libc::seccomp_notif_addfd {
            id,
            flags: 0,
            srcfd: file.as_raw_fd().cast_unsigned(),
            newfd: 0,
            newfd_flags: if closes_on_exec { libc::O_CLOEXEC.cast_unsigned() } else { 0 },
        };
        // SAFETY: this request reads one such structure.
        match unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw const request) }
        {
            -1 => Err(Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO)),
            number => Ok(number),
        }
    }
}
