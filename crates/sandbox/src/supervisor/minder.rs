//! The process that serves one request.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::net::{IpAddr, Shutdown, SocketAddr};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use rustix::net::{AddressFamily, SocketType};
use rustix::process::{Pid, Signal};

use super::tree;
use super::wire::{self, Reply, Request, Setup};
use crate::environment::Variables;

/// Time between SIGTERM and SIGKILL, in which git removes its lock files and a server says goodbye.
const GRACE: Duration = Duration::from_millis(500);

pub(super) fn serve(setup: &Setup, mut socket: &UnixStream, files: Vec<OwnedFd>) {
    let served = wire::read(&mut BufReader::new(socket)).and_then(|request| match request {
        Request::Run { line, env, folder } => run(setup, socket, shell(setup, &line), env, folder, files),
        Request::Exec { program, arguments, env, folder } => {
            let mut command = Command::new(program);
            command.args(arguments);
            run(setup, socket, command, env, folder, files)
        }
        Request::Listeners => wire::write(&mut socket, &Reply::Listeners(listeners())),
        Request::Socket { ipv6 } => {
            let family = if ipv6 { AddressFamily::INET6 } else { AddressFamily::INET };
            wire::send_files(socket, &[rustix::net::socket(family, SocketType::STREAM, None)?.as_fd()])
        }
        Request::Namespace => wire::send_files(socket, &[File::open("/proc/self/ns/net")?.as_fd()]),
    });
    if let Err(error) = served {
        let _ = wire::write(&mut socket, &Reply::Failed(error.to_string()));
    }
    // lair need not wait for this process to be taken apart.
    let _ = socket.shutdown(Shutdown::Write);
}

fn shell(setup: &Setup, line: &str) -> Command {
    let mut shell = Command::new(&setup.shell);
    shell.arg0(if setup.shell.as_encoded_bytes().ends_with(b"bash") { "bash" } else { "sh" });
    shell.args(["-c", "--", line]);
    shell
}

fn run(
    setup: &Setup,
    mut socket: &UnixStream,
    mut command: Command,
    env: Variables,
    folder: Option<OsString>,
    files: Vec<OwnedFd>,
) -> io::Result<()> {
    let [stdin, stdout, stderr] =
        files.try_into().map_err(|_| io::Error::other("too many files are open"))?;
    let mut hang_up = socket.try_clone()?;
    tree::adopt_orphans()?;
    let folder = folder.as_ref().unwrap_or(&setup.workspace);
    std::env::set_current_dir(folder)
        .map_err(|error| io::Error::other(format!("cannot enter {}: {error}", folder.display())))?;
    command
        .envs(setup.env.iter().cloned().chain(env))
        .stdin(stdin)
        .stdout(stdout)
        .stderr(stderr)
        .process_group(0);
    let shell = under_file_rules(setup, || {
        wire::write(&mut socket, &Reply::Accepted)?;
        command.spawn()
    });
    let shell = match shell {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return wire::write(&mut socket, &Reply::Missing(command.get_program().display().to_string()));
        }
        started => started?,
    };
    // It holds the pipes open, which would hide their end from lair.
    drop(command);
    let shell = Pid::from_child(&shell);

    let watcher = std::thread::Builder::new().spawn(move || {
        let _ = hang_up.read_to_end(&mut Vec::new());
        tree::signal_all(Some(shell), Signal::TERM);
        std::thread::sleep(GRACE);
        tree::kill_all_and_exit(Some(shell))
    });
    if watcher.is_err() {
        tree::kill_all_and_exit(Some(shell));
    }
    while let Some((pid, status)) = tree::reap() {
        if pid == shell {
            let signalled = || Reply::Signalled(status.terminating_signal().unwrap_or_default());
            let _ = wire::write(&mut socket, &status.exit_status().map_or_else(signalled, Reply::Exited));
        }
    }
    while cfg!(not(target_os = "linux")) && rustix::process::test_kill_process_group(shell).is_ok() {
        std::thread::sleep(GRACE);
    }
    Ok(())
}

/// Landlock binds a thread and what that starts. The minder's other threads stay free, since they need `/proc`.
fn under_file_rules<T: Send>(setup: &Setup, work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    match &setup.restrictions {
        #[cfg(target_os = "linux")]
        Some(crate::confine::Restrictions { landlock_abi, files: Some(rules), is_confined, .. }) => {
            let restricted = || {
                crate::confine::landlock::restrict_files(*landlock_abi, rules, *is_confined)?;
                work()
            };
            std::thread::scope(|scope| {
                let thread = std::thread::Builder::new().spawn_scoped(scope, restricted)?;
                thread.join().map_err(|_| io::Error::other("the sandbox failed"))?
            })
        }
        _ => work(),
    }
}

fn listeners() -> Vec<SocketAddr> {
    let tables =
        ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| std::fs::read_to_string(table).unwrap_or_default());
    tables.iter().flat_map(|table| table.lines()).filter_map(listener).collect()
}

/// A row is "SLOT ADDRESS:PORT PEER STATE …" in hexadecimal, the address as words in the machine's byte order.
fn listener(row: &str) -> Option<SocketAddr> {
    const LISTENING: &str = "0A";
    let mut fields = row.split_whitespace();
    let (address, port) = fields.nth(1)?.split_once(':')?;
    fields.nth(1).filter(|state| *state == LISTENING)?;
    let word = |start| u32::from_str_radix(address.get(start..start + 8)?, 16).ok().map(u32::to_ne_bytes);
    let bytes = (0..address.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let ipv4 = <[u8; 4]>::try_from(bytes.as_slice()).map(IpAddr::from);
    let ip = ipv4.or_else(|_| <[u8; 16]>::try_from(bytes.as_slice()).map(IpAddr::from)).ok()?;
    Some(SocketAddr::new(ip.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}
