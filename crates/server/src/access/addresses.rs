//! A client's address, also behind a proxy.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    sync::Arc,
};

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, request::Parts},
};
use ipnet::IpNet;
use lair_runtime::Error;

use crate::{
    app::App,
    connections::Connection,
    error::{ApiError, Result},
};

/// For a client that a proxy does not name properly. No token is bound to it.
const UNKNOWN: IpAddr = IpAddr::V4(Ipv4Addr::UNSPECIFIED);

#[derive(Clone, Copy)]
pub struct Address(pub IpAddr);

#[derive(Default)]
pub(super) struct Ranges(Vec<IpNet>);

impl Ranges {
    pub fn parse(key: &str, texts: &[String]) -> Result<Self, Error> {
        let parse = |text: &String| {
            let address = text.trim().parse::<IpAddr>().map(|address| address.to_canonical().into());
            let unreadable =
                |_| Error::Usage(format!("`{key}` has {text:?}, which is no address or CIDR range"));
            address.or_else(|_| text.trim().parse()).map_err(unreadable)
        };
        texts.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.iter().any(|range| range.contains(&address))
    }

    /// Finds the client's address, trusting these ranges as proxies. Each proxy appends its own peer, so the list is
    /// read from the end, and stops at the first address that is not a proxy. Anything before that may be forged.
    fn client(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        let name = if headers.contains_key("x-forwarded-for") { "x-forwarded-for" } else { "x-real-ip" };
        let hops =
            headers.get_all(name).iter().flat_map(|value| value.to_str().unwrap_or_default().split(','));
        hops.rev().fold(peer, |nearer, hop| if self.contains(nearer) { read_hop(hop.trim()) } else { nearer })
    }
}

fn read_hop(hop: &str) -> IpAddr {
    let address = hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|socket| socket.ip()));
    address.unwrap_or(UNKNOWN).to_canonical()
}

impl FromRequestParts<Arc<App>> for Address {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let peer = parts.extensions.get::<Arc<Connection>>().map_or(UNKNOWN, |connection| connection.peer);
        Ok(Self(app.gate.proxies.client(peer, &parts.headers)))
    }
}
