//! Which mechanism confines commands, and an honest account of what it holds.

use std::fmt;

use crate::confine::abi;
use crate::files::read_small;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BackendKind {
    Bubblewrap,
    /// The same sandbox as bubblewrap's, made by lair itself.
    Namespaces,
    Landlock,
    Seatbelt,
    Container,
    /// The user turned the sandbox off.
    Off,
    /// Nothing works here, so a command runs only if it is approved to run unsandboxed.
    None,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Backend {
    pub kind: BackendKind,
    /// Why each better back end is not in use.
    pub reasons: Vec<String>,
    /// 0 without Landlock.
    pub(crate) landlock_abi: u32,
    /// A container's engine and image.
    pub(crate) detail: Option<String>,
}

impl Backend {
    pub(crate) fn new(kind: BackendKind) -> Self {
        Self { kind, reasons: Vec::new(), landlock_abi: 0, detail: None }
    }

    /// What the back end enforces, a phrase each.
    pub fn holds(&self) -> Vec<&'static str> {
        self.promises().filter_map(Result::ok).collect()
    }

    /// What it does not, a phrase each.
    pub fn gaps(&self) -> Vec<&'static str> {
        self.promises().filter_map(Result::err).collect()
    }

    /// What is missing that the user could have, and how to get it.
    pub fn advice(&self) -> Option<String> {
        if self.kind != BackendKind::Landlock {
            return None;
        }
        let restriction = read_small("/proc/sys/kernel/apparmor_restrict_unprivileged_userns".as_ref());
        let remedy = if restriction.is_some_and(|value| value.trim() == "1") {
            "install bubblewrap, and turn on Ubuntu's bwrap-userns-restrict profile from the apparmor-profiles package"
        } else {
            "install bubblewrap and allow user namespaces (on Ubuntu, with the bwrap-userns-restrict profile)"
        };
        Some(format!(
            "This system gives the sandbox no namespaces. Your files are protected all the same, but there is no \
             private loopback, so a local server needs network access. To get one, {remedy}."
        ))
    }

    fn promises(&self) -> impl Iterator<Item = Result<&'static str, &'static str>> {
        const WRITES: &str = "writes stay in the workspace, the temp folder and the package caches";
        const GIT: &str = ".git and lair's settings are read-only";
        const SECRETS: &str = "lair's data and your credentials cannot be read";
        const NETWORK: &str = "the network is closed until you allow it";
        const HOSTS: &str = "single hosts and local services can be allowed";
        const SOCKETS: &str = "the host's Unix sockets are out of reach";
        const PROCESSES: &str = "other processes cannot be signalled";
        let since = |abi, held, gap| if self.landlock_abi >= abi { Ok(held) } else { Err(gap) };
        let promises = match self.kind {
            BackendKind::Bubblewrap | BackendKind::Namespaces => vec![
                Ok(WRITES),
                Ok(GIT),
                Ok(SECRETS),
                Ok(NETWORK),
                Ok(PROCESSES),
                Ok("commands share a private /tmp and a private loopback"),
                Ok(HOSTS),
                since(abi::UNIX_SOCKETS, SOCKETS, "a Unix socket that the host opens later can be reached"),
            ],
            BackendKind::Landlock => vec![
                Ok(WRITES),
                Ok(GIT),
                Ok(SECRETS),
                Ok(NETWORK),
                since(abi::UNIX_SOCKETS, SOCKETS, "Unix sockets are closed altogether, commands' own too"),
                since(abi::SCOPES, PROCESSES, "your other processes can be signalled"),
                Ok("in /tmp and /dev/shm, commands can change only what the session has made"),
                Err("there is no private loopback, so a local server needs network access"),
                Err("names in hidden folders can be listed, and your terminals are shared"),
            ],
            BackendKind::Seatbelt => vec![
                Ok(WRITES),
                Ok(GIT),
                Ok(SECRETS),
                Ok(NETWORK),
                Ok(HOSTS),
                Ok(SOCKETS),
                Ok(PROCESSES),
                Err("there is no private loopback, so a local server needs network access"),
                Err("a process that leaves its process group outlives lair"),
            ],
            BackendKind::Container => vec![
                Ok("commands see the image, the workspace, the temp folder and the package caches"),
                Ok(GIT),
                Ok(SECRETS),
                Ok(NETWORK),
                Ok(PROCESSES),
                Ok("commands have no capabilities, and the limits of [container]"),
                Err("each command has a loopback of its own, and what it leaves running ends with it"),
            ],
            BackendKind::Off => vec![Err("commands and file tools can do whatever you can")],
            BackendKind::None => vec![Err("every command needs approval to run unsandboxed")],
        };
        promises.into_iter().chain([Ok("keys and tokens are removed from commands' environment")])
    }
}

impl BackendKind {
    /// Whether commands get mounts, a `/tmp` and a loopback that last the session.
    pub(crate) fn has_namespaces(self) -> bool {
        matches!(self, Self::Bubblewrap | Self::Namespaces)
    }

    /// Whether a command can be given some hosts and not others.
    pub(crate) fn filters_hosts(self) -> bool {
        self.has_namespaces() || self == Self::Seatbelt
    }
}

impl fmt::Display for BackendKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Namespaces => "namespaces",
            Self::Landlock => "landlock",
            Self::Seatbelt => "seatbelt",
            Self::Container => "container",
            Self::Off => "off",
            Self::None => "none",
        })
    }
}

impl fmt::Display for Backend {
    /// The name, with the reasons if there are any.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.detail.iter().chain(&self.reasons).cloned().collect::<Vec<_>>().as_slice() {
            [] => write!(formatter, "{}", self.kind),
            remarks => write!(formatter, "{} ({})", self.kind, remarks.join("; ")),
        }
    }
}
