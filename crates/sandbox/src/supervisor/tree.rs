//! Keeping hold of every descendant, however it detaches itself. Only Linux allows that; elsewhere a
//! command's process group has to do.

use std::io;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus};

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
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut others: Vec<_> =
        entries.filter_map(|entry| with_parent(entry.file_name().to_str()?.parse().ok()?)).collect();
    let mut found = vec![rustix::process::getpid()];
    let mut next = 0;
    while let Some(&current) = found.get(next) {
        found.extend(others.extract_if(.., |(_, parent)| *parent == current).map(|(pid, _)| pid));
        next += 1;
    }
    found.split_off(1)
}

fn with_parent(pid: i32) -> Option<(Pid, Pid)> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    // "PID (NAME) STATE PARENT …", where the name may hold anything.
    let parent = String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
    Some((Pid::from_raw(pid)?, Pid::from_raw(parent)?))
}
