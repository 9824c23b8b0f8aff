//! The way to a host that a model has named.
//!
//! A name is resolved once, and only the addresses that were judged are dialled. Behind the user's own proxy it is not
//! resolved at all, since that proxy may be the only one who can.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use hyper::Uri;
use hyper_util::client::{
    legacy::connect::{
        HttpConnector,
        proxy::{SocksV5, Tunnel},
    },
    proxy::matcher::{Intercept, Matcher},
};
use lair_protocol::HostRule;
use reqwest::{Url, redirect};
use tokio::net::TcpStream;
use tower::ServiceExt;

use crate::{CONNECT_TIMEOUT, Error, HttpSettings, root_cause};

/// The endings of names that no public DNS serves.
const INTERNAL_DOMAINS: [&str; 7] =
    [".corp", ".home.arpa", ".internal", ".lan", ".local", ".localhost", ".test"];
/// The clouds' metadata services that do not lie in a link-local range.
const METADATA: [&str; 3] = ["100.100.100.200", "168.63.129.16", "fd00:ec2::254"];

pub struct Route {
    settings: HttpSettings,
    destination: Uri,
    way: Way,
}

enum Way {
    Direct(Vec<SocketAddr>),
    Proxy(Box<Intercept>),
}

#[derive(Debug, PartialEq)]
enum Reach {
    Public,
    Private,
    Forbidden,
}

impl HttpSettings {
    /// `is_opened` says whether the user has allowed a private address that a public name may lead to.
    pub async fn route(
        &self,
        to: &HostRule,
        is_secure: bool,
        is_opened: impl Fn(SocketAddr) -> bool,
    ) -> Result<Route, Error> {
        let (host, port) = (to.host(), to.port().unwrap_or_default());
        if let Some(address) = to.address() {
            admit(to, vec![SocketAddr::new(address, port)], &is_opened)?;
        }
        let scheme = if is_secure { "https" } else { "http" };
        let destination: Uri =
            format!("{scheme}://{to}").parse().map_err(|_| Error(format!("{to} is no host")))?;
        let proxy = self.proxy(is_secure)?.filter(|_| !to.is_loopback()).and_then(|proxy| {
            let exempt = self.no_proxy.clone().unwrap_or_default();
            Matcher::builder().all(proxy.to_string()).no(exempt).build().intercept(&destination)
        });
        let way = match proxy {
            Some(proxy) => Way::Proxy(proxy.into()),
            None => {
                let found = tokio::net::lookup_host((host, port)).await;
                let found = found.map_err(|_| Error(format!("the name {host} cannot be resolved")))?;
                Way::Direct(admit(to, found.collect(), is_opened)?)
            }
        };
        Ok(Route { settings: self.clone(), destination, way })
    }
}

impl Route {
    /// A client that takes this way, and follows no redirect.
    pub fn client(&self) -> Result<reqwest::Client, Error> {
        let is_secure = self.destination.scheme_str() == Some("https");
        let builder = match &self.way {
            Way::Proxy(_) => self.settings.builder(is_secure)?,
            Way::Direct(addresses) => {
                let direct = HttpSettings { http_proxy: None, https_proxy: None, ..self.settings.clone() };
                direct
                    .builder(is_secure)?
                    .resolve_to_addrs(self.destination.host().unwrap_or_default(), addresses)
            }
        };
        builder.redirect(redirect::Policy::none()).build().map_err(|error| Error(root_cause(&error)))
    }

    pub async fn connect(&self) -> Result<TcpStream, Error> {
        let connecting = async {
            match &self.way {
                Way::Direct(addresses) => {
                    TcpStream::connect(&addresses[..]).await.map_err(|it| it.to_string())
                }
                Way::Proxy(proxy) => tunnel(proxy, self.destination.clone()).await,
            }
        };
        let connected = tokio::time::timeout(4 * CONNECT_TIMEOUT, connecting).await;
        let stream = connected.unwrap_or_else(|_| Err("it does not answer".to_owned())).map_err(Error)?;
        let _ = stream.set_nodelay(true);
        Ok(stream)
    }
}

async fn tunnel(proxy: &Intercept, to: Uri) -> Result<TcpStream, String> {
    let (address, mut connector) = (proxy.uri().clone(), HttpConnector::new());
    connector.enforce_http(false);
    let tunnelled = match address.scheme_str() {
        Some("http") => {
            let tunnel = Tunnel::new(address, connector);
            let tunnel = proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth);
            tunnel.oneshot(to).await.map_err(|error| error.to_string())
        }
        Some("socks5" | "socks5h") => {
            let with_password = |socks: SocksV5<_>, (user, password): (&str, &str)| {
                socks.with_auth(user.to_owned(), password.to_owned())
            };
            let socks = proxy.raw_auth().into_iter().fold(SocksV5::new(address, connector), with_password);
            socks.oneshot(to).await.map_err(|error| error.to_string())
        }
        _ => Err("commands can be led only through an http:// or socks5:// proxy".to_owned()),
    };
    tunnelled.map(|stream| stream.into_inner()).map_err(|cause| format!("your proxy: {cause}"))
}

/// The host and port that a URL leads to.
pub fn destination(url: &Url) -> Result<HostRule, &'static str> {
    let port = url.port_or_known_default().filter(|_| ["http", "https"].contains(&url.scheme()));
    let (host, port) = url.host_str().zip(port).ok_or("a URL starts with http:// or https://")?;
    HostRule::destination(host, port)
}

/// Those of a host's addresses that may be dialled.
fn admit(
    to: &HostRule,
    found: Vec<SocketAddr>,
    is_opened: impl Fn(SocketAddr) -> bool,
) -> Result<Vec<SocketAddr>, Error> {
    let host = to.host();
    let is_public_name =
        to.address().is_none() && host.contains('.') && !INTERNAL_DOMAINS.iter().any(|it| host.ends_with(it));
    let (admitted, refused): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|address| match reach(address.ip()) {
            Reach::Public => true,
            Reach::Private => !is_public_name || is_opened(*address),
            Reach::Forbidden => false,
        });
    match refused.first().filter(|_| admitted.is_empty()) {
        None => Ok(admitted),
        Some(address) if reach(address.ip()) == Reach::Private => Err(Error(format!(
            "{host} is a public name that leads to the private address {address}. If that is meant, allow the address too"
        ))),
        Some(address) => Err(Error(format!(
            "{} is a link-local or reserved address, which is never dialled",
            address.ip()
        ))),
    }
}

fn reach(address: IpAddr) -> Reach {
    let address = unwrapped(address);
    let (is_link_local, is_private) = match address {
        IpAddr::V4(address) => {
            let [first, second, ..] = address.octets();
            let is_shared = first == 100 && (64..128).contains(&second);
            (address.is_link_local() || first == 0 || first >= 240, address.is_private() || is_shared)
        }
        IpAddr::V6(address) => (address.is_unicast_link_local(), address.is_unique_local()),
    };
    let is_metadata = METADATA.iter().any(|known| known.parse() == Ok(address));
    match () {
        () if is_link_local || is_metadata || address.is_unspecified() || address.is_multicast() => {
            Reach::Forbidden
        }
        () if is_private || address.is_loopback() => Reach::Private,
        () => Reach::Public,
    }
}

/// The IPv4 address that a mapped, NAT64 or 6to4 address carries.
fn unwrapped(address: IpAddr) -> IpAddr {
    let IpAddr::V6(outer) = address else { return address };
    match outer.segments() {
        [0x64, 0xff9b, .., high, low] | [0x2002, high, low, ..] => {
            Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into()
        }
        _ => address.to_canonical(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(host: &str, address: &str, is_opened: bool) -> bool {
        let found = vec![SocketAddr::new(address.parse().unwrap(), 443)];
        admit(&HostRule::destination(host, 443).unwrap(), found, |_| is_opened).is_ok()
    }

    #[test]
    fn a_public_name_leads_to_a_private_address_only_if_that_is_allowed_too() {
        for address in [
            "127.0.0.1",
            "10.0.0.7",
            "192.168.1.1",
            "100.64.0.1",
            "::1",
            "fd12::1",
            "::ffff:172.16.0.1",
            "64:ff9b::a00:1",
        ] {
            assert!(!admitted("example.com", address, false), "{address}");
            assert!(
                admitted("example.com", address, true) && admitted("db.internal", address, false),
                "{address}"
            );
        }
        assert!(admitted("example.com", "192.0.2.7", false) && admitted("10.0.0.7", "10.0.0.7", false));
    }

    #[test]
    fn nothing_leads_to_a_link_local_or_metadata_address() {
        for address in [
            "169.254.169.254",
            "::ffff:169.254.169.254",
            "2002:a9fe:a9fe::",
            "fe80::1",
            "fd00:ec2::254",
            "0.0.0.0",
        ] {
            assert!(
                !admitted("metadata.internal", address, true) && !admitted(address, address, true),
                "{address}"
            );
        }
    }

    #[test]
    fn of_mixed_addresses_only_the_public_ones_are_dialled() {
        let found: Vec<SocketAddr> = ["10.0.0.7:443", "192.0.2.7:443"].map(|it| it.parse().unwrap()).into();
        assert_eq!(admit(&"example.com".parse().unwrap(), found.clone(), |_| false).unwrap(), found[1..]);
    }
}
