//! What a command tool is aimed at, and the scope that it must lie in.
//!
//! Programs disagree about odd spellings: to some, `127.1`, `0x7f000001` and `10.0.0.1-9` are addresses, and the
//! host of `http://a\@b` is either letter. So only spellings that all of them read alike are accepted.
//! Nothing here resolves a name.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;

use ipnet::IpNet;
use serde::Deserialize;

const MAX_BYTES: usize = 4096;

/// Completes "It is no target: …". It never quotes the text.
type Fault = &'static str;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetForm {
    /// A name or an address.
    Host,
    HostPort,
    Range,
    Url,
}

impl fmt::Display for TargetForm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Host => "a host name or address",
            Self::HostPort => "HOST:PORT",
            Self::Range => "a CIDR range",
            Self::Url => "an http:// or https:// URL",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub form: TargetForm,
    hosts: Hosts,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Hosts {
    /// In lower case.
    Name(String),
    /// Every name that ends with this, which starts with a dot. Only a scope has it.
    Below(String),
    /// One address is a range of one.
    Range(IpNet),
}

impl FromStr for Target {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        if text.len() > MAX_BYTES {
            return Err("it is longer than 4096 bytes");
        }
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(
                "write one target in ASCII, without spaces. An international name is written as xn--…",
            );
        }
        let (form, hosts) = if let Some((scheme, rest)) = text.split_once("://") {
            (TargetForm::Url, url(scheme, rest)?)
        } else if let Some((address, length)) = text.split_once('/') {
            (TargetForm::Range, range(address, length)?)
        } else if text.starts_with('[') || text.matches(':').count() == 1 {
            match authority(text)? {
                (hosts, true) => (TargetForm::HostPort, hosts),
                (_, false) => return Err("an IPv6 address has brackets only before a port or in a URL"),
            }
        } else {
            (TargetForm::Host, host(text)?)
        };
        Ok(Self { form, hosts })
    }
}

impl Target {
    /// Whether each host of `other` is one of these.
    pub fn covers(&self, other: &Self) -> bool {
        self.hosts.cover(&other.hosts)
    }
}

impl Hosts {
    fn cover(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Name(name), Self::Name(other)) => name == other,
            (Self::Below(ending), Self::Name(other)) => other.ends_with(ending),
            (Self::Range(range), Self::Range(other)) => range.contains(other),
            _ => false,
        }
    }
}

fn url(scheme: &str, rest: &str) -> Result<Hosts, Fault> {
    if !matches!(scheme, "http" | "https") {
        return Err("a URL starts with http:// or https://");
    }
    if rest.contains(['\\', '"', '<', '>', '^', '`', '{', '|', '}']) {
        return Err("in a URL, each of \\ \" < > ^ ` { | } must be percent-encoded");
    }
    // To nikto, `http://a/,b` is a list of two hosts.
    if rest.contains(',') {
        return Err("in a URL, write a comma as %2C");
    }
    // Only a slash ends the host. Programs have disagreed about `http://a#@b` and `http://a?@b`.
    let (start, _) = rest.split_once('/').unwrap_or((rest, ""));
    if start.contains(['@', '?', '#']) {
        return Err("a URL may have no user name, and needs a / between its host and any ? or #");
    }
    authority(start).map(|(hosts, _)| hosts)
}

/// The host of `HOST` or `HOST:PORT`, and whether there is a port.
fn authority(text: &str) -> Result<(Hosts, bool), Fault> {
    let (hosts, rest) = match text.strip_prefix('[').and_then(|text| text.split_once(']')) {
        Some((inner, rest)) => {
            let inner: Ipv6Addr = inner.parse().map_err(|_| "the brackets hold no IPv6 address")?;
            (Hosts::Range(plain(inner.into())?.into()), rest)
        }
        None => {
            let (name, rest) = text.split_at(text.find(':').unwrap_or(text.len()));
            (host(name)?, rest)
        }
    };
    match rest.strip_prefix(':').and_then(decimal::<u16>) {
        _ if rest.is_empty() => Ok((hosts, false)),
        Some(1..) => Ok((hosts, true)),
        _ => Err("a port is a number from 1 to 65535"),
    }
}

fn host(text: &str) -> Result<Hosts, Fault> {
    match text.parse() {
        Ok(address) => Ok(Hosts::Range(plain(address)?.into())),
        Err(_) => name(text).map(Hosts::Name),
    }
}

fn name(text: &str) -> Result<String, Fault> {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
            && !label.starts_with('-')
            && !label.ends_with('-')
    };
    if text.len() > 253 || !text.split('.').all(is_label) {
        return Err(
            "a host name is words of letters, digits and inner hyphens, with single dots between them",
        );
    }
    if !text
        .rsplit('.')
        .next()
        .is_some_and(|last| last.starts_with(|first: char| first.is_ascii_alphabetic()))
    {
        return Err("write an address in full, as in 192.0.2.1, and a range as in 192.0.2.0/24");
    }
    Ok(text.to_ascii_lowercase())
}

fn range(address: &str, length: &str) -> Result<Hosts, Fault> {
    let range = address.parse().ok().zip(decimal(length));
    let range = range.and_then(|(address, length)| IpNet::new(address, length).ok());
    let range =
        range.ok_or("a range is written as in 192.0.2.0/24, and a URL starts with http:// or https://")?;
    if plain(range.addr())? != range.network() {
        return Err("a range is written with its first address, as in 192.0.2.0/24");
    }
    Ok(Hosts::Range(range))
}

fn plain(address: IpAddr) -> Result<IpAddr, Fault> {
    if address.to_canonical() == address { Ok(address) } else { Err("write an IPv4 address without ::ffff:") }
}

/// A number in its one spelling: no sign and no leading zero.
fn decimal<T: FromStr + ToString>(text: &str) -> Option<T> {
    text.parse().ok().filter(|number: &T| number.to_string() == text)
}

/// The hosts that command tools may be aimed at. An empty one holds nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct TargetScope {
    written: Vec<String>,
    hosts: Vec<Hosts>,
}

impl TryFrom<Vec<String>> for TargetScope {
    type Error = Fault;

    fn try_from(written: Vec<String>) -> Result<Self, Fault> {
        Ok(Self { hosts: written.iter().map(|text| entry(text)).collect::<Result<_, _>>()?, written })
    }
}

impl TargetScope {
    pub fn entries(&self) -> &[String] {
        &self.written
    }

    /// Whether all of `target` lies inside one entry.
    pub fn contains(&self, target: &Target) -> bool {
        self.hosts.iter().any(|hosts| hosts.cover(&target.hosts))
    }

    /// Why `text` cannot be an entry.
    pub(crate) fn fault(text: &str) -> Option<Fault> {
        entry(text).err()
    }
}

fn entry(text: &str) -> Result<Hosts, Fault> {
    if let Some(domain) = text.strip_prefix("*.") {
        let domain = name(domain).ok().filter(|domain| domain.contains('.'));
        return domain
            .map(|domain| Hosts::Below(format!(".{domain}")))
            .ok_or("a * needs a domain, as in *.example.com");
    }
    if text.contains(',') {
        return Err("give each target as an item of its own, without commas");
    }
    match text.parse()? {
        // Accepting it would suggest that the other ports and paths are out of bounds.
        Target { form: TargetForm::Url | TargetForm::HostPort, .. } => {
            Err("a scope holds whole hosts, so leave out the scheme, port and path")
        }
        Target { hosts: Hosts::Range(range), .. } if range.prefix_len() == 0 => {
            Err("every address is no scope. Name the systems that you may test")
        }
        Target { hosts, .. } => Ok(hosts),
    }
}
