//! The processes that stand between lair and its commands. They are lair's own executable, started again.
//!
//! ```text
//! lair ── keeper ── spawner ─┬─ monitor ── bash ── …
//!                            └─ monitor ── bash ── …
//! ```
//!
//! The keeper is out of the commands' reach, and kills everything below it when lair goes away. The spawner
//! confines itself once, and forks a monitor for each request. A monitor adopts whatever its command leaves
//! behind, so it can end exactly that command's processes, and does so when lair hangs up on it.
//!
//! In namespaces there is no keeper. The spawner is their first process, so commands cannot kill it, and when it
//! ends the kernel kills all the others.
#![allow(unsafe_code)]

mod bounds;
mod handle;
mod monitor;
mod terminal;
mod tree;
mod wire;

use std::io::{self, BufReader, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;

use rustix::process::Pid;

pub use bounds::Bounds;
pub(crate) use handle::{Helper, Loopback, Supervisor, Wrapper};
pub(crate) use monitor::listeners;
pub(crate) use wire::{Invocation, Reply, Request, Run, Setup, encode};

use crate::files::entries;

const FLAG: &str = "--lair-sandbox-supervisor";
const READY: &str = "lair-sandbox ready";

/// Turns this process into a supervisor, never to return, if it was started as one.
/// Call it first in `main`, before any thread exists.
pub fn run_if_helper() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == FLAG) {
        exit_with(keep());
    }
}

/// Requests arrive on stdin. stdout and stderr are the lifeline: a socket that lair holds open while it lives.
fn keep() -> io::Result<()> {
    close_inherited_files();
    set_child_signal(libc::SIG_DFL);
    let requests = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut lifeline = UnixStream::from(io::stdout().as_fd().try_clone_to_owned()?);
    let setup: Setup = wire::read(&mut BufReader::new(&lifeline))?;
    #[cfg(target_os = "linux")]
    if let Some(view) = setup.restrictions.as_ref().and_then(|restrictions| restrictions.view.as_ref()) {
        enter(view)?;
    }
    tree::adopt_orphans()?;
    if rustix::process::getpid().is_init() {
        return spawn_monitors(&setup, &requests);
    }
    let Some(spawner) = fork()? else { exit_with(spawn_monitors(&setup, &requests)) };

    std::thread::Builder::new().spawn(move || {
        let _ = lifeline.read_to_end(&mut Vec::new());
        tree::kill_all_and_exit(None)
    })?;
    while tree::reap().is_some_and(|(pid, _)| pid != spawner) {}
    tree::kill_all_and_exit(None)
}

/// Does bubblewrap's work. Only the first process of the new namespaces returns; its parent waits outside.
#[cfg(target_os = "linux")]
fn enter(view: &crate::confine::view::View) -> io::Result<()> {
    crate::confine::namespaces::enter(view)?;
    if fork()?.is_some() {
        tree::reap();
        exit_with(Ok(()));
    }
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    crate::confine::namespaces::build(view)
}

fn spawn_monitors(setup: &Setup, requests: &UnixStream) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if let Some(restrictions) = &setup.restrictions {
        crate::confine::mounts::verify(&restrictions.mounts)?;
        crate::confine::landlock::isolate(restrictions.landlock_abi)?;
        crate::confine::seccomp::apply(restrictions)?;
    }
    // Nobody needs a monitor's exit status.
    set_child_signal(libc::SIG_IGN);
    writeln!(io::stdout(), "{READY}")?;
    loop {
        let mut files = wire::receive_files(requests)?.into_iter();
        let Some(mut line) = files.next().map(UnixStream::from) else { return Ok(()) };
        match fork() {
            Ok(Some(_)) => {}
            Ok(None) => {
                set_child_signal(libc::SIG_DFL);
                monitor::serve(setup, &line, files.collect());
                exit_with(Ok(()));
            }
            Err(error) => drop(wire::write(&mut line, &Reply::Failed(error.to_string()))),
        }
    }
}

/// The child's id in the parent, and `None` in the child.
fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: a supervisor begins before any thread, and a process here starts one only after its last fork.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}

fn set_child_signal(action: libc::sighandler_t) {
    // SAFETY: the callers pass the default or "ignore", so no handler runs.
    unsafe { libc::signal(libc::SIGCHLD, action) };
}

/// Whatever lair itself inherited would be a way out of the sandbox.
fn close_inherited_files() {
    let open: Vec<i32> =
        entries("/dev/fd".as_ref()).filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for file in open.into_iter().filter(|file| *file > io::stderr().as_raw_fd()) {
        // SAFETY: the process has only just begun, so no object owns a descriptor yet.
        unsafe { libc::close(file) };
    }
}

fn exit_with(result: io::Result<()>) -> ! {
    if let Err(error) = &result {
        let _ = writeln!(io::stderr(), "{error}");
    }
    std::process::exit(result.is_err().into())
}
