//! Which mechanism confines commands, and an honest account of what it holds.

use std::fmt;

use crate::confine::abi;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BackendKind {
    Bubblewrap,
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

    fn promises(&self) -> impl Iterator<Item = Result<&'static str, &'static str>> {
        const WRITES: &str = "writes stay in the workspace, the temp folder and the package caches";
        const GIT: &str = ".git and lair's settings are read-only";
        const SECRETS: &str = "lair's data and your credentials cannot be read";
        const NETWORK: &str = "the network is closed until you allow it";
        const SOCKETS: &str = "the host's Unix sockets are out of reach";
        const PROCESSES: &str = "other processes cannot be signalled";
        let since = |abi, held, gap| if self.landlock_abi >= abi { Ok(held) } else { Err(gap) };
        let promises = match self.kind {
            BackendKind::Bubblewrap => vec![
                Ok(WRITES),
                Ok(GIT),
                Ok(SECRETS),
                Ok(NETWORK),
                Ok(PROCESSES),
                Ok("commands share a private /tmp and a private loopback"),
                since(abi::UNIX_SOCKETS, SOCKETS, "a Unix socket that the host opens later can be reached"),
            ],
            BackendKind::Landlock => vec![
                since(
                    abi::TRUNCATE,
                    WRITES,
                    "files outside the workspace can be emptied, though not written",
                ),
                Ok(SECRETS),
                Ok(NETWORK),
                since(abi::UNIX_SOCKETS, SOCKETS, "Unix sockets are closed altogether, commands' own too"),
                since(abi::SCOPES, PROCESSES, "your other processes can be signalled"),
                Err("commands can change .git and lair's settings in the workspace"),
                Err("there is no private loopback, so a local server needs network access"),
                Err("/tmp, /dev/shm and terminals are shared with the host"),
                Err("names can be listed, and modes and times changed, outside the workspace"),
            ],
            BackendKind::Seatbelt => vec![
                Ok(WRITES),
                Ok(GIT),
                Ok(SECRETS),
                Ok(NETWORK),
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

impl fmt::Display for BackendKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Bubblewrap => "bubblewrap",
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
