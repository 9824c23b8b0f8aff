//! The hosts that commands and web tools may reach.

use std::{fmt, net::IpAddr, str::FromStr};

/// A host, or with `*.` all below a domain, on one port or on any.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostRule {
    /// In lower case. An address has its usual spelling, without brackets.
    host: String,
    port: Option<u16>,
}

impl HostRule {
    /// Stands in a list of hosts for the package registries that the user's tools are set to.
    pub const REGISTRIES: &str = "registries";

    /// Where a connection goes. `host` may have the brackets that it has in a URL.
    pub fn destination(host: &str, port: u16) -> Result<Self, &'static str> {
        if host.contains('*') {
            return Err("a host's name has no *");
        }
        Ok(Self { host: plain(host)?, port: Some(port) })
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn port(&self) -> Option<u16> {
        self.port
    }

    pub fn address(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    /// Whether it names a service of this machine.
    pub fn is_loopback(&self) -> bool {
        self.address().map_or(self.host == "localhost", |address| address.is_loopback())
    }

    pub fn covers(&self, other: &Self) -> bool {
        let is_below = self.host.strip_prefix('*').is_some_and(|domain| other.host.ends_with(domain));
        let is_localhost = |rule: &Self| ["localhost", "127.0.0.1", "::1"].contains(&rule.host.as_str());
        (is_below || self.host == other.host || is_localhost(self) && is_localhost(other))
            && self.port.is_none_or(|port| other.port == Some(port))
    }

    /// As a person would name it: a website without its usual port.
    pub fn simplified(&self) -> Self {
        let port = self.port.filter(|port| self.is_loopback() || ![80, 443].contains(port));
        Self { host: self.host.clone(), port }
    }
}

impl FromStr for HostRule {
    type Err = &'static str;

    /// People and models also write a whole URL, of which the host and port count.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let text = text.split_once("://").map_or(text, |(_, rest)| rest.split('/').next().unwrap_or(rest));
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if host.ends_with(']') || !host.contains(':') => {
                let port = port.parse().ok().filter(|port| *port > 0);
                (host, Some(port.ok_or("a port is a number from 1 to 65535")?))
            }
            _ => (text, None),
        };
        let host = match host.strip_prefix("*.").map(plain).transpose()? {
            Some(domain) if domain.contains('.') && domain.parse::<IpAddr>().is_err() => {
                format!("*.{domain}")
            }
            Some(_) => return Err("a * needs a domain, as in *.example.com"),
            None => plain(host)?,
        };
        match (Self { host, port }) {
            rule if rule.is_loopback() && port.is_none() => {
                Err("a service of this machine needs its port, as in localhost:5432")
            }
            rule => Ok(rule),
        }
    }
}

/// Resolvers read `127.1` and `0x7f000001` as addresses, so a name must end in a word.
fn plain(host: &str) -> Result<String, &'static str> {
    if let Ok(address) = host.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>() {
        return Ok(address.to_canonical().to_string());
    }
    let name = host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase();
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    let ends_in_word = name.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_alphabetic));
    if name.len() <= 253 && name.split('.').all(is_label) && ends_in_word {
        Ok(name)
    } else {
        Err("write a host as in example.com, *.example.com, 192.0.2.1 or localhost:5432")
    }
}

impl fmt::Display for HostRule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            None => formatter.write_str(&self.host),
            Some(port) if self.host.contains(':') => write!(formatter, "[{}]:{port}", self.host),
            Some(port) => write!(formatter, "{}:{port}", self.host),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_covers_its_host_and_port_and_nothing_that_only_looks_like_them() {
        let covers = |rule: &str, host, port| {
            rule.parse::<HostRule>().unwrap().covers(&HostRule::destination(host, port).unwrap())
        };
        assert!(
            covers("Example.com", "example.COM.", 8443) && covers("https://example.com/a", "example.com", 80)
        );
        assert!(covers("*.example.com", "a.b.example.com", 443) && covers("[::1]:80", "[0:0::1]", 80));
        assert!(covers("127.0.0.1:80", "[::ffff:127.0.0.1]", 80));
        assert!(
            !covers("*.example.com", "example.com", 443) && !covers("*.example.com", "badexample.com", 443)
        );
        assert!(
            !covers("example.com", "example.com.evil.test", 443)
                && !covers("example.com:443", "example.com", 22)
        );
    }

    #[test]
    fn what_could_be_read_in_two_ways_is_refused() {
        for text in [
            "",
            "*",
            "*.com",
            "localhost",
            "127.0.0.1",
            "127.1:80",
            "0x7f000001:80",
            "a@b.com",
            "a.com:0",
            "a b",
        ] {
            assert!(text.parse::<HostRule>().is_err(), "{text}");
        }
    }
}
