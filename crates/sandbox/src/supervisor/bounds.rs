//! Holding a command to its share of the machine.
//!
//! Control groups need rights that lair seldom has. So the command's monitor adds up what its processes use, and the
//! kernel's own limits for each process cover the time between two looks.

use std::fs::File;
use std::io::{self, Write};
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

use super::tree;

const LOOK_EVERY: Duration = Duration::from_millis(200);
/// Without namespaces, the kernel counts all processes of the server's user together, so its limit is wider.
const PROCESS_HEADROOM: u64 = 4;

/// What one command may use.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bounds {
    pub memory_mb: u64,
    /// Threads count too.
    pub processes: u64,
}

impl Bounds {
    /// Call it in the monitor, whose children inherit the limits.
    pub(super) fn impose(self, file_bytes: Option<u64>) -> io::Result<()> {
        // Programs reserve more than they use, as for their threads' stacks.
        let reserved = (self.memory_mb + self.processes * 8) << 20;
        let limits = [
            (Resource::Data, Some(reserved)),
            (Resource::Nproc, Some(self.processes * PROCESS_HEADROOM)),
            (Resource::Fsize, file_bytes),
            (Resource::Core, Some(0)),
        ];
        for (resource, wanted) in limits {
            let limit = wanted.into_iter().chain(getrlimit(resource).current).min();
            setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
        }
        Ok(())
    }

    /// Never returns. Once the command uses too much, this tells it so on `stderr`, and kills it.
    pub(super) fn watch(self, shell: Pid, mut stderr: File) {
        loop {
            std::thread::sleep(LOOK_EVERY);
            let used = tree::descendants().into_iter().filter_map(tree::usage);
            let (threads, bytes) = used.fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
            let passed = match () {
                () if threads > self.processes => format!("{} processes and threads", self.processes),
                () if bytes >> 20 > self.memory_mb => format!("{} MiB of memory", self.memory_mb),
                () => continue,
            };
            let _ = writeln!(stderr, "lair: stopped at this server's limit of {passed}");
            // One signal to the group also reaches what is being forked just now.
            let _ = rustix::process::kill_process_group(shell, Signal::KILL);
            tree::signal_all(Some(shell), Signal::KILL);
        }
    }
}
