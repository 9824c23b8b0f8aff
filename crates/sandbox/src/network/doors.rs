//! lair's listeners on a sandbox's private loopback. Each socket is made inside, and served outside.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use lair_http::proxy::{self, Refusal, Wanted};
use lair_protocol::HostRule;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::{Gate, Pass};
use crate::environment::Variables;
use crate::supervisor::Supervisor;
use crate::{BackendKind, Sandbox};

/// Below the ports that the kernel hands out, and far from those that development servers like.
const PROXY: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 29_317);
const MAX_CONNECTIONS: usize = 256;
/// How soon the port of a service that is no longer allowed is free again.
const RECHECK: Duration = Duration::from_millis(250);

const PROXY_VARIABLES: [&str; 8] = [
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "npm_config_https_proxy",
    "npm_config_proxy",
];
const OWN_LOOPBACK: &str = "localhost,.localhost,127.0.0.1,127.0.0.0/8,0.0.0.0,::1";
/// Otherwise a command that needs no network would ask for a host, only to look for updates or to report its use.
const NO_CALLS_HOME: [(&str, &str); 6] = [
    ("CHECKPOINT_DISABLE", "1"),
    ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
    ("DO_NOT_TRACK", "1"),
    ("NEXT_TELEMETRY_DISABLED", "1"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("npm_config_update_notifier", "false"),
];

/// What leads a command to the proxy.
fn variables(pass: &Pass, proxy: SocketAddr) -> Variables {
    let url = format!("http://lair:{}@{proxy}", pass.password);
    let proxies = PROXY_VARIABLES.map(|name| (name, url.as_str())).into_iter();
    let all = proxies.chain(["NO_PROXY", "no_proxy"].map(|name| (name, OWN_LOOPBACK))).chain(NO_CALLS_HOME);
    all.map(|(name, value)| (name.into(), value.into())).collect()
}

impl Gate {
    /// Whether it is lair that listens on this port of the sandbox.
    pub fn is_door(&self, port: u16) -> bool {
        port == PROXY.port() || self.services().iter().any(|service| service.port() == Some(port))
    }
}

impl Sandbox {
    /// Empty if the proxy cannot listen, since commands then reach nothing, as they would without it.
    pub(crate) fn proxy_variables(&self, pass: &Pass, kind: BackendKind) -> Variables {
        let proxy = if kind.has_namespaces() { Ok(PROXY) } else { self.launcher.shared_door.address() };
        proxy.map(|proxy| variables(pass, proxy)).unwrap_or_default()
    }

    /// A port that is taken is served already, by lair or by a command's own server, so no failure matters here.
    pub(crate) async fn open_doors(&self, supervisor: &Arc<Supervisor>) {
        if !self.launcher.backend().kind.has_namespaces() {
            return self.launcher.shared_door.open(&self.gate, &self.closed);
        }
        let open_proxy = async || {
            if let Ok(listener) = listen(supervisor, PROXY).await {
                Door::Proxy.open(listener, &self.gate, &self.closed);
            }
        };
        supervisor.has_proxy.get_or_init(open_proxy).await;
        for service in self.gate.services() {
            let address = service.address().unwrap_or(Ipv4Addr::LOCALHOST.into());
            let address = SocketAddr::new(address, service.port().unwrap_or_default());
            if let Ok(listener) = listen(supervisor, address).await {
                Door::Service(service).open(listener, &self.gate, &self.closed);
            }
        }
    }
}

async fn listen(supervisor: &Arc<Supervisor>, address: SocketAddr) -> io::Result<TcpListener> {
    let socket = supervisor.clone().tcp_socket(address.is_ipv6()).await?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(128)
}

#[derive(Clone)]
pub(super) enum Door {
    Proxy,
    /// The proxy on the host's loopback, where the machine's other users can dial it too.
    SharedProxy,
    /// Open for as long as that service is allowed.
    Service(HostRule),
}

impl Door {
    /// Serves the listener until the session is `closed`.
    pub fn open(self, listener: TcpListener, gate: &Arc<Gate>, closed: &CancellationToken) {
        tokio::spawn(closed.clone().run_until_cancelled_owned(serve(listener, self, gate.clone())));
    }
}

async fn serve(listener: TcpListener, door: Door, gate: Arc<Gate>) {
    let mut connections = JoinSet::new();
    let is_open = || !matches!(&door, Door::Service(service) if !gate.services().contains(service));
    while is_open() {
        tokio::select! {
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((near, _)) if is_open() => drop(connections.spawn(carry(near, door.clone(), gate.clone()))),
                _ => tokio::time::sleep(RECHECK).await,
            },
            Some(_) = connections.join_next() => {}
            () = tokio::time::sleep(RECHECK), if matches!(door, Door::Service(_)) => {}
        }
    }
}

async fn carry(mut near: TcpStream, door: Door, gate: Arc<Gate>) {
    let _ = near.set_nodelay(true);
    let Door::Service(service) = &door else {
        return proxy::serve(near, |wanted| admit(wanted, &door, &gate)).await;
    };
    if let Ok(route) = gate.route(service, false, None).await
        && let Ok(mut far) = route.connect().await
    {
        let _ = tokio::io::copy_bidirectional(&mut near, &mut far).await;
    }
}

async fn admit(wanted: Wanted, door: &Door, gate: &Gate) -> Result<lair_http::Route, Refusal> {
    let is_ours = || wanted.password.as_ref().is_some_and(|password| gate.has_issued(password));
    if matches!(door, Door::SharedProxy) && !is_ours() {
        return Err(Refusal::NeedsPassword);
    }
    gate.judge(wanted).await
}
