//! Hints for commands that wanted the network.

use lair_protocol::HostRule;

use super::Limits;
use super::printed::{Printed, has_name, has_words};
use crate::supervisor::listeners;
use crate::{BackendKind, Exit, lock};

const NO_ROUTE: &[&str] = &[
    "could not resolve host",
    "could not resolve hostname",
    "could not resolve proxy",
    "could not transfer artifact",
    "couldn't resolve host",
    "couldn't resolve proxy",
    "dns error",
    "eai_again",
    "enetunreach",
    "getaddrinfo enotfound",
    "failure resolving",
    "from versions: none",
    "name or service not known",
    "name resolution",
    "network is unreachable",
    "no such host",
    "nodename nor servname",
    "unable to resolve host",
    "unknownhostexception",
];
const NO_ANSWER: &[&str] = &[
    "connection refused",
    "could not connect",
    "couldn't connect",
    "econnrefused",
    "failed to connect",
    "failed to establish a new connection",
];
const NO_ENTRY: &[&str] = &["cannot connect", "eacces", "operation not permitted", "permission denied"];
const UNIX_SOCKET_SIGNS: &[&str] = &[".s.pgsql", ".sock'", ".sock:", ".sock\"", "unix://"];
const NOT_PERMITTED: &[&str] = &["eperm", "operation not permitted"];
/// Gradle needs a socket even for a build that uses no network.
const NO_INTERFACE: &[&str] = &["usable wildcard ip"];
const SOCKET_WORDS: &[&str] = &["bind", "connect", "dial", "listen", "socket", "socketexception", "urlopen"];
const LOCAL_HOSTS: &[&str] = &["localhost", "127.0.0.1", "0.0.0.0", "[::1]"];

/// Clients that can fail without a word, each with its exit codes for a host that it cannot find or reach.
const QUIET_CLIENTS: &[(&str, &[i32])] = &[("curl", &[5, 6, 7]), ("wget", &[4])];

/// What clients print of a proxy's refusal.
const REFUSED_BY_PROXY: &[&str] =
    &["403", "e403", "forbidden", "from versions: none", "proxy", "proxyerror", "tunnel"];
/// A package manager began with the user's read-only cache, or gave up while the user was asked.
const BEGAN_TOO_SOON: &[&str] = &["read-only file system", "timed out", "timeout"];

const NETWORK: &str = "The sandbox has no network. If the command needs it, run it again with network: true.";
const LOOPBACK: &str = "The sandbox reaches only servers that were started in it. For one on the user's machine, run \
                        the command again with hosts: [\"localhost:PORT\"], and for any other with network: true.";
const SOCKETS: &str = "This sandbox has no network, not even localhost. To listen or connect, run the command \
                       again with network: true.";
const HOST_SOCKETS: &str = "The sandbox cannot reach the host's Unix sockets, such as Docker's or a database's. To use \
                            one, run the command again with unsandboxed: true.";
const OWN_LOOPBACK: &str = "Each command has a container, and a localhost, of its own. Start a server and its client \
                            in one command. For any other server, run the command again with network: true.";

impl Limits {
    /// The proxy knows what it has refused, but not whether the command minded.
    pub(super) fn host_hint(&self, printed: &Printed) -> Option<String> {
        let pass = self.pass.as_ref()?;
        let (refused, approved) = (lock(&pass.refused).clone(), lock(&pass.approved).clone());
        let list =
            |hosts: &[HostRule]| format!("{:?}", Vec::from_iter(hosts.iter().map(HostRule::to_string)));
        if refused.is_empty() {
            let began_too_soon =
                !approved.is_empty() && !printed.exit.success() && printed.says(BEGAN_TOO_SOON);
            return began_too_soon.then(|| {
                format!(
                    "Its network was approved after it began. Run it again with hosts: {}.",
                    list(&approved)
                )
            });
        }
        let is_named = refused.iter().any(|(host, _)| printed.says(&[host.host()]));
        if !is_named && !printed.says(REFUSED_BY_PROXY) && printed.last_line().is_some() {
            return None;
        }
        if let Some(cause) = refused.iter().find_map(|(_, cause)| cause.as_ref()) {
            return Some(format!("The sandbox's network: {cause}."));
        }
        let hosts: Vec<_> = refused.into_iter().map(|(host, _)| host).collect();
        Some(format!(
            "The sandbox's network has refused some hosts. To ask for them, run it again with hosts: {}.",
            list(&hosts)
        ))
    }

    pub(super) fn network_hint(&self, printed: &Printed) -> Option<&'static str> {
        let mut failures = printed.lines_with(NO_ANSWER).chain(printed.lines_with(NO_ENTRY));
        if failures.any(|line| UNIX_SOCKET_SIGNS.iter().any(|sign| line.contains(sign))) {
            return Some(HOST_SOCKETS);
        }
        if self.level.network {
            return None;
        }
        let has_loopback = self.backend.has_namespaces() || self.backend == BackendKind::Container;
        let is_refused = printed.says(NOT_PERMITTED) && printed.says(SOCKET_WORDS);
        let has_no_socket = !has_loopback && (is_refused || printed.says(NO_INTERFACE));
        let is_local = LOCAL_HOSTS.iter().any(|host| self.line.contains(host));
        let failed_quietly = self.failed_quietly(printed);
        if printed.says(NO_ROUTE) || failed_quietly && !is_local {
            return Some(NETWORK);
        }
        let is_unanswered =
            printed.says(NO_ANSWER) || failed_quietly || has_no_socket || self.missed_host(printed);
        is_unanswered.then_some(match self.backend {
            BackendKind::Container => OWN_LOOPBACK,
            _ if has_loopback => LOOPBACK,
            _ => SOCKETS,
        })
    }

    fn failed_quietly(&self, printed: &Printed) -> bool {
        let Exit::Code(code) = printed.exit else { return false };
        QUIET_CLIENTS.iter().any(|(client, codes)| codes.contains(&code) && has_name(&self.line, client))
    }

    /// A pipe or a fallback hides a client's exit code. It is still the sandbox's doing if nothing came, and the
    /// port that the line names is open on the host.
    fn missed_host(&self, printed: &Printed) -> bool {
        let is_hidden =
            self.line.contains(['|', ';', '\n']) && printed.last_line().is_none_or(|it| has_words(it, "000"));
        let is_probe =
            has_name(&self.line, "nc") && printed.exit == Exit::Code(1) && printed.last_line().is_none();
        let is_client = QUIET_CLIENTS.iter().any(|(client, _)| has_name(&self.line, client));
        let is_named = |port: u16| {
            let mut spellings =
                LOCAL_HOSTS.iter().flat_map(|host| [':', ' '].map(|gap| format!("{host}{gap}{port}")));
            spellings.any(|address| has_words(&self.line, &address))
        };
        let is_missed = |port: u16| is_named(port) && !self.open_ports.contains(&port);
        (is_client && is_hidden || is_probe) && listeners().iter().any(|address| is_missed(address.port()))
    }
}
