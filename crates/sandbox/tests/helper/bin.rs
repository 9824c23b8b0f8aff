//! A supervisor for this crate's tests, and the small programs that they run inside the sandbox.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};

use rustix::fs::XattrFlags;
#[cfg(target_os = "linux")]
use rustix::fs::{AtFlags, CWD, Mode, OFlags};

fn main() -> io::Result<()> {
    lair_sandbox::run_if_helper();
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["serve-tcp", address] => {
            let listener = TcpListener::bind(address)?;
            serve(&listener.local_addr()?.to_string(), listener.incoming())
        }
        ["serve-unix", path] => serve(path, UnixListener::bind(path)?.incoming()),
        ["read-tcp", address] => io::copy(&mut TcpStream::connect(address)?, &mut io::stdout()).map(drop),
        ["connect-tcp", address] => TcpStream::connect(address).map(drop),
        ["connect-unix", name] => UnixStream::connect_addr(&unix_address(name)?).map(drop),
        ["send-udp", address] => UdpSocket::bind("127.0.0.1:0")?.send_to(b"hello", address).map(drop),
        ["rename", from, to] => std::fs::rename(from, to),
        #[cfg(target_os = "linux")]
        ["truncate", path] => {
            Ok(rustix::fs::open(path, OFlags::RDONLY | OFlags::TRUNC, Mode::empty()).map(drop)?)
        }
        ["label", path] => Ok(rustix::fs::setxattr(path, "user.label", b"x", XattrFlags::empty())?),
        ["chmod-open", path] => File::open(path)?.set_permissions(Permissions::from_mode(0o666)),
        #[cfg(target_os = "linux")]
        ["unnamed", path] => write_unnamed(path),
        #[cfg(target_os = "linux")]
        ["io-uring"] => io_uring(),
        _ => Err(io::ErrorKind::InvalidInput.into()),
    }
}

/// Logs before it answers, as real servers do, so it fails if nobody drains its output.
fn serve(address: &str, clients: impl Iterator<Item = io::Result<impl Write>>) -> io::Result<()> {
    writeln!(io::stdout(), "{address}")?;
    for client in clients {
        writeln!(io::stderr(), "a client")?;
        let _ = client?.write_all(b"hello");
    }
    Ok(())
}

fn unix_address(name: &str) -> io::Result<SocketAddr> {
    #[cfg(target_os = "linux")]
    if let Some(name) = name.strip_prefix('@') {
        use std::os::linux::net::SocketAddrExt;
        return SocketAddr::from_abstract_name(name);
    }
    SocketAddr::from_pathname(name)
}

/// Writes a file that has no name yet, and then gives it one.
#[cfg(target_os = "linux")]
fn write_unnamed(path: &str) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    let mut file = File::from(rustix::fs::open(".", OFlags::TMPFILE | OFlags::WRONLY, Mode::RUSR)?);
    file.write_all(b"unnamed")?;
    let handle = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(rustix::fs::linkat(CWD, handle, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn io_uring() -> io::Result<()> {
    let mut parameters = [0u64; 15];
    // SAFETY: `parameters` has the size and alignment of the structure that the call fills in.
    match unsafe { libc::syscall(libc::SYS_io_uring_setup, 1, parameters.as_mut_ptr()) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
