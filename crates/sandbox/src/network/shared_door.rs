//! The proxy for a sandbox that has no loopback of its own. It listens on the host's, and the sandbox opens that one port.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;

use super::Gate;
use super::doors::Door;
use crate::lock;

/// The address, and its listener until that is served.
#[derive(Default)]
pub(crate) struct SharedDoor(Mutex<Option<(SocketAddr, Option<TcpListener>)>>);

impl SharedDoor {
    /// The first call takes a free port.
    pub fn address(&self) -> io::Result<SocketAddr> {
        let mut bound = lock(&self.0);
        if let Some((address, _)) = &*bound {
            return Ok(*address);
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        Ok(bound.insert((listener.local_addr()?, Some(listener))).0)
    }

    pub(super) fn open(&self, gate: &Arc<Gate>, closed: &CancellationToken) {
        let waiting = lock(&self.0).as_mut().and_then(|(_, listener)| listener.take());
        if let Some(Ok(listener)) = waiting.map(tokio::net::TcpListener::from_std) {
            Door::SharedProxy.open(listener, gate, closed);
        }
    }
}

#[cfg(test)]
mod tests {
    use base64::{Engine, prelude::BASE64_STANDARD};
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;
    use crate::Policy;

    async fn status(proxy: SocketAddr, target: SocketAddr, password: &str) -> String {
        let credentials = BASE64_STANDARD.encode(format!("lair:{password}"));
        let request =
            format!("CONNECT {target} HTTP/1.1\r\nProxy-Authorization: Basic {credentials}\r\n\r\n");
        let mut stream = tokio::net::TcpStream::connect(proxy).await.unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut start = [0; "HTTP/1.1 200".len()];
        stream.read_exact(&mut start).await.unwrap();
        String::from_utf8_lossy(&start["HTTP/1.1 ".len()..]).into_owned()
    }

    #[tokio::test]
    async fn only_the_sessions_commands_get_through_and_only_to_allowed_hosts() {
        let servers = [(); 2].map(|()| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap());
        let [allowed, other] = servers.each_ref().map(|server| server.local_addr().unwrap());
        let gate = Gate::new(&Policy { hosts: vec![allowed.to_string()], ..Policy::new("/") });
        let (door, pass) = (SharedDoor::default(), gate.pass(&[]));
        let proxy = door.address().unwrap();
        door.open(&gate, &CancellationToken::new());
        assert_eq!(status(proxy, allowed, &pass.password).await, "200");
        assert_eq!(status(proxy, other, &pass.password).await, "403");
        assert_eq!(status(proxy, allowed, "a guess").await, "407");
    }
}
