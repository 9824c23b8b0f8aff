//! lair's server: the web UI and its own API, over the runtime's sessions.
//!
//! A request passes `access` (is the site ours, and who calls), and reaches a session only through the `hub`,
//! which checks its owner. `api` only translates, and so do the [`Protocols`] that a program mounts beside it.

pub mod access;
mod accounts;
mod api;
pub mod app;
mod connections;
pub mod error;
pub mod extract;
pub mod hub;
mod listener;
mod page;
mod router;
mod set_up;
mod shared_mcp;
pub mod shares;
pub mod socket;
mod telemetry;
mod workspaces;

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use lair_config::Settings;
use lair_runtime::{Error, Overrides, Runtime};
use lair_team::Teams;
use secrecy::SecretString;
use tokio::net::TcpListener;

use crate::app::App;
pub use crate::{
    api::picture,
    router::{Protocols, Routes},
};

/// How long turns, and then connections, get to end when the server stops.
const GRACE: Duration = Duration::from_secs(5);

pub struct Options {
    /// An address, or a name that has one.
    pub host: String,
    pub port: u16,
    /// The folder that all workspaces lie under.
    pub root: PathBuf,
    /// The settings of the root folder. Of `[server]` and `[accounts]`, only the tokens and lists of people are read again.
    pub settings: Settings,
    /// The command line's flags, which apply to every session.
    pub flags: Overrides,
    /// The operator's token. Without one, every caller is the operator.
    pub token: Option<SecretString>,
    /// The teams that the runtime's Dragon works with.
    pub teams: Teams,
}

pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    /// Checks the options, and takes the port.
    pub async fn bind(runtime: Runtime, options: Options) -> Result<Self, Error> {
        let address = listener::resolve(&options.host, options.port).await?;
        if options.token.is_none() && !address.ip().is_loopback() {
            return Err(Error::Usage(format!(
                "--no-auth would let anyone who reaches {} run commands. Use it only on 127.0.0.1",
                options.host
            )));
        }
        let app = Arc::new(App::new(runtime, options).await?);
        let (listener, address) = listener::bind(address)?;
        Ok(Self { app, listener, address })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The web UI, as this machine reaches it.
    pub fn url(&self) -> String {
        let ip = match self.address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        };
        format!("http://{}/", SocketAddr::new(ip, self.address.port()))
    }

    /// Serves until `stop`. Then it ends the running turns, and lets their watchers hear of that.
    pub async fn run(self, protocols: Protocols, stop: impl Future<Output = ()>) {
        let Self { app, listener, .. } = self;
        tokio::spawn(take_up_runs(app.clone()));
        tokio::select! {
            () = listener::accept(listener, router::build(&app, protocols), &app) => {}
            () = hub::follow_other_processes(&app) => {}
            () = set_up::follow_files(&app) => {}
            () = stop => {}
        }
        let _ = tokio::time::timeout(GRACE, async { tokio::join!(app.hub.close(), app.teams.close()) }).await;
        app.stopped.cancel();
        app.connections.close();
        let _ = tokio::time::timeout(GRACE, app.connections.wait()).await;
        app.telemetry.flush().await;
    }
}

/// Goes on with the teams' runs that were cut off when the server last stopped.
async fn take_up_runs(app: Arc<App>) {
    let failures = app.teams.take_up(&app.workspaces.root, &app.flags).await;
    for failure in failures.unwrap_or_else(|error| vec![error.to_string()]) {
        tracing::error!("{failure}");
    }
}
