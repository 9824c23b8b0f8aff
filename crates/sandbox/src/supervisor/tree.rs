//! Keeping hold of every descendant, however it detaches itself. Only Linux allows that; elsewhere a
//! command's process group has to do.

use std::io;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus};

use crate::files::entries;

/// Makes orphans this process's children, and closes its memory and open files to them.
pub(super) fn adopt_orphans() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
        rustix::thread::set_name(c"lair-sandbox")?;
    }
    Ok(())
}

/// Waits for any child to end. `None` means that there is none left.
pub(super) fn reap() -> Option<(Pid, WaitStatus)> {
    retry_on_intr(|| rustix::process::wait(WaitOptions::empty())).ok().flatten()
}

/// Returns whether any descendant was left to signal.
pub(super) fn signal_all(group: Option<Pid>, signal: Signal) -> bool {
    if cfg!(not(target_os = "linux")) {
        return group.is_some_and(|group| rustix::process::kill_process_group(group, signal).is_ok());
    }
    descendants().into_iter().filter(|pid| rustix::process::kill_process(*pid, signal).is_ok()).count() > 0
}

pub(super) fn kill_all_and_exit(group: Option<Pid>) -> ! {
    // A process may fork between being listed and being killed, so go on until none is found, but not for ever:
    // one that is stuck in the kernel stays on the list.
    for _ in 0..1000 {
        let is_alone = cfg!(target_os = "linux") && !has_children();
        if is_alone || !signal_all(group, Signal::KILL) {
            break;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    std::process::exit(0)
}

/// Reaps those that have ended. This is far quicker than a search through all processes.
fn has_children() -> bool {
    loop {
        match rustix::process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            other => return other.is_ok(),
        }
    }
}

/// Parents come first, so that a shell does not go on to its next command when its child is killed.
pub(super) fn descendants() -> Vec<Pid> {
    let processes = entries("/proc".as_ref()).filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let mut others: Vec<_> = processes.filter_map(Pid::from_raw).filter_map(with_parent).collect();
    let mut found = vec![rustix::process::getpid()];
    let mut next = 0;
    while let Some(&current) = found.get(next) {
        found.extend(others.extract_if(.., |(_, parent)| *parent == current).map(|(pid, _)| pid));
        next += 1;
    }
    found.split_off(1)
}

fn with_parent(pid: Pid) -> Option<(Pid, Pid)> {
    let parent = stat(pid)?.split(' ').nth(1)?.parse().ok()?;
    Some((pid, Pid::from_raw(parent)?))
}

/// A process's threads, and its resident bytes.
pub(super) fn usage(pid: Pid) -> Option<(u64, u64)> {
    let stat = stat(pid)?;
    let field = |index: usize| stat.split(' ').nth(index)?.parse::<u64>().ok();
    Some((field(17)?, field(21)? * rustix::param::page_size() as u64))
}

/// What follows the name in "PID (NAME) STATE PARENT …". The name may hold anything.
fn stat(pid: Pid) -> Option<String> {
    let stat = std::fs::read(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    Some(String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.to_owned())
}
