//! Lets the user's browser reach servers on the sandbox's private loopback.
//!
//! lair accepts on the host and connects with a socket that was made inside. No socket of the host's network
//! ever enters the sandbox, so nothing leads the other way.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet, spawn_blocking};

use crate::Sandbox;
use crate::launcher::Launcher;
use crate::network::Gate;
use crate::supervisor::{Reply, Request};

const POLL: Duration = Duration::from_millis(400);
const MAX_PORTS: usize = 32;

impl Sandbox {
    /// From now on, opens each port that listens on the private loopback on the host's 127.0.0.1 too: under
    /// the same number if that is free. `on_forwarded` gets the inner port and the host's. Call it once,
    /// in a Tokio runtime. With a back end that has no private loopback it does nothing, nor in a confined
    /// session.
    pub fn forward_ports(&self, on_forwarded: impl Fn(u16, u16) + Send + 'static) {
        if self.is_confined() {
            return;
        }
        let watching = watch(Arc::downgrade(&self.launcher), self.gate.clone(), on_forwarded);
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(watching));
    }
}

async fn watch(launcher: Weak<Launcher>, gate: Arc<Gate>, on_forwarded: impl Fn(u16, u16)) {
    let mut tasks = JoinSet::new();
    let mut forwarded: HashMap<u16, AbortHandle> = HashMap::new();
    let mut earlier = Vec::new();
    loop {
        tokio::time::sleep(POLL).await;
        let mut listening = listeners(&launcher).await.unwrap_or_default();
        listening.retain(|address| !gate.is_door(address.port()));
        // Acting only on what two polls agree on skips a test's fleeting ports, and rides out a server's restart.
        let is_gone =
            |port: &u16| !listening.iter().chain(&earlier).any(|inner: &SocketAddr| inner.port() == *port);
        forwarded.extract_if(|port, _| is_gone(port)).for_each(|(_, task)| task.abort());
        while tasks.try_join_next().is_some() {}
        for &inner in listening.iter().filter(|inner| earlier.contains(*inner)) {
            if forwarded.len() < MAX_PORTS
                && !forwarded.contains_key(&inner.port())
                && let Ok((listener, host_port)) = listen(inner.port()).await
            {
                forwarded.insert(inner.port(), tasks.spawn(serve(listener, inner, launcher.clone())));
                on_forwarded(inner.port(), host_port);
            }
        }
        earlier = listening;
    }
}

async fn listeners(launcher: &Weak<Launcher>) -> Option<Vec<SocketAddr>> {
    let supervisor = launcher.upgrade()?.busy_on_loopback()?;
    match spawn_blocking(move || supervisor.ask(&Request::Listeners)).await {
        Ok(Ok(Reply::Listeners(addresses))) => Some(addresses),
        _ => None,
    }
}

async fn listen(preferred: u16) -> io::Result<(TcpListener, u16)> {
    // Even as root, a command must not come to stand in for a system service.
    let port = if preferred < 1024 { 0 } else { preferred };
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
        Ok(listener) => listener,
        Err(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?,
    };
    let port = listener.local_addr()?.port();
    Ok((listener, port))
}

async fn serve(listener: TcpListener, inner: SocketAddr, launcher: Weak<Launcher>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((outside, _)) => drop(connections.spawn(relay(outside, inner, launcher.upgrade()))),
            Err(_) => tokio::time::sleep(POLL).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn relay(
    mut outside: TcpStream,
    mut inner: SocketAddr,
    launcher: Option<Arc<Launcher>>,
) -> io::Result<()> {
    let supervisor =
        launcher.and_then(|launcher| launcher.busy_on_loopback()).ok_or(io::ErrorKind::NotConnected)?;
    if inner.ip().is_unspecified() {
        inner.set_ip(if inner.is_ipv6() { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() });
    }
    let mut inside = supervisor.tcp_socket(inner.is_ipv6()).await?.connect(inner).await?;
    inside.set_nodelay(true)?;
    outside.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut outside, &mut inside).await.map(drop)
}
