//! The process that serves one request.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::net::{IpAddr, Shutdown, SocketAddr};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::net::{AddressFamily, SocketType};
use rustix::process::{Pid, Signal};

use super::wire::{self, Invocation, Reply, Request, Run, Setup};
use super::{terminal, tree};
use crate::confine::FileRules;

/// Time between SIGTERM and SIGKILL, in which git removes its lock files and a server says goodbye.
const GRACE: Duration = Duration::from_millis(500);

pub(super) fn serve(setup: &Setup, mut socket: &UnixStream, files: Vec<OwnedFd>) {
    let served = wire::read(&mut BufReader::new(socket)).and_then(|request| match request {
        Request::Run(request) => run(setup, socket, request, files),
        Request::Probe(rules) => wire::write(&mut socket, &probe(setup, rules)?),
        Request::Listeners => wire::write(&mut socket, &Reply::Listeners(listeners())),
        Request::Socket { ipv6 } => {
            let family = if ipv6 { AddressFamily::INET6 } else { AddressFamily::INET };
            wire::send_files(socket, &[rustix::net::socket(family, SocketType::STREAM, None)?.as_fd()])
        }
        Request::Terminal => wire::send_files(socket, &terminal::open()?.each_ref().map(AsFd::as_fd)),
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

fn probe(setup: &Setup, rules: FileRules) -> io::Result<Reply> {
    let mut shell = shell(setup, ": > /dev/null");
    shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut shell = under_file_rules(Some(rules), move || shell.spawn())?;
    Ok(Reply::Exited(shell.wait()?.code().unwrap_or(1)))
}

fn run(setup: &Setup, mut socket: &UnixStream, request: Run, files: Vec<OwnedFd>) -> io::Result<()> {
    let Run { invocation, env, folder, files: rules, on_terminal, bounds, file_bytes } = request;
    let mut command = match invocation {
        Invocation::Line(line) => shell(setup, &line),
        Invocation::Program { program, arguments } => {
            let mut command = Command::new(program);
            command.args(arguments);
            command
        }
    };
    let [stdin, stdout, stderr] =
        files.try_into().map_err(|_| io::Error::other("too many files are open"))?;
    let mut hang_up = socket.try_clone()?;
    tree::adopt_orphans()?;
    bounds.map(|bounds| bounds.impose(file_bytes)).transpose()?;
    let watched = bounds
        .map(|bounds| OwnedFd::try_clone(&stderr).map(|copy| (bounds, File::from(copy))))
        .transpose()?;
    let folder = folder.as_ref().unwrap_or(&setup.workspace);
    std::env::set_current_dir(folder)
        .map_err(|error| io::Error::other(format!("cannot enter {}: {error}", folder.display())))?;
    command.envs(setup.env.iter().cloned().chain(env)).stdin(stdin).stdout(stdout).stderr(stderr);
    // Either way it leads a process group.
    if on_terminal {
        terminal::attach(&mut command)
    } else {
        command.process_group(0)
    };
    let (program, mut replies) = (command.get_program().display().to_string(), socket.try_clone()?);
    // The closure drops the command, which holds the pipes open and would hide their end from lair.
    let shell = under_file_rules(rules, move || {
        wire::write(&mut replies, &Reply::Accepted)?;
        command.spawn()
    });
    let shell = match shell {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return wire::write(&mut socket, &Reply::Missing(program));
        }
        started => started?,
    };
    let shell = Pid::from_child(&shell);

    let watcher = std::thread::Builder::new().spawn(move || {
        let _ = hang_up.read_to_end(&mut Vec::new());
        tree::signal_all(Some(shell), Signal::TERM);
        std::thread::sleep(GRACE);
        tree::kill_all_and_exit(Some(shell))
    });
    let bounder = watched
        .map(|(bounds, stderr)| std::thread::Builder::new().spawn(move || bounds.watch(shell, stderr)));
    if watcher.is_err() || matches!(bounder, Some(Err(_))) {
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

fn under_file_rules<T: Send + 'static>(
    rules: Option<FileRules>,
    start: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    match rules {
        #[cfg(target_os = "linux")]
        Some(rules) => crate::broker::supervise(rules, start),
        _ => start(),
    }
}

pub(crate) fn listeners() -> Vec<SocketAddr> {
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
