//! What to run, and how it went.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use lair_protocol::HostRule;

use super::Output;
use crate::Access;
use crate::environment::Variables;
use crate::supervisor::Invocation;

/// A line for bash, or a program, run in the workspace.
#[derive(Clone)]
pub struct Command {
    pub(super) invocation: Invocation,
    pub(super) directory: Option<Directory>,
    pub(super) timeout: Option<Duration>,
    pub(super) env: Variables,
    pub(super) stdin: Vec<u8>,
    pub(super) input: Option<Input>,
    pub(super) access: Access,
    pub(super) hosts: Vec<HostRule>,
    pub(super) is_users: bool,
    pub(super) read_only: bool,
    pub(super) works_above: bool,
    pub(super) net_raw: bool,
    pub(super) max_output_bytes: usize,
}

/// How a command is given input while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Pipe,
    /// Its output goes there too, and is read without escape sequences.
    Terminal,
}

/// Where a command starts, if not in the workspace.
#[derive(Clone)]
pub(super) enum Directory {
    Named(PathBuf),
    Root,
}

impl Command {
    pub const DEFAULT_MAX_OUTPUT_BYTES: usize = 30_000;

    /// With no time limit, an empty stdin, and no more access than the policy gives.
    pub fn shell(line: impl Into<String>) -> Self {
        Self::new(Invocation::Line(line.into()))
    }

    /// Like [`shell`](Self::shell), but no shell reads the arguments. A program that is not on the command's
    /// `PATH` ends with code 127. The caller vouches for where it connects, so it may have the network even
    /// in a confined session.
    pub fn program(program: impl Into<String>, arguments: Vec<String>) -> Self {
        Self::new(Invocation::Program { program: program.into(), arguments })
    }

    /// Like [`program`](Self::program), but it starts in `/`. Some programs load settings or code from the folder
    /// that they start in.
    pub fn program_outside_workspace(program: impl Into<String>, arguments: Vec<String>) -> Self {
        Self { directory: Some(Directory::Root), ..Self::program(program, arguments) }
    }

    fn new(invocation: Invocation) -> Self {
        Self {
            invocation,
            directory: None,
            timeout: None,
            env: Vec::new(),
            stdin: Vec::new(),
            input: None,
            access: Access::default(),
            hosts: Vec::new(),
            is_users: false,
            read_only: false,
            works_above: false,
            net_raw: false,
            max_output_bytes: Self::DEFAULT_MAX_OUTPUT_BYTES,
        }
    }

    /// The folder that it starts in: relative to the workspace, or absolute. It must be readable.
    pub fn directory(self, path: impl Into<PathBuf>) -> Self {
        Self { directory: Some(Directory::Named(path.into())), ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { stdin: bytes.into(), ..self }
    }

    /// Keeps its stdin open for [`Process::send`](super::Process::send). In a container it stays closed.
    pub fn input(self, input: Input) -> Self {
        Self { input: Some(input), ..self }
    }

    pub fn access(self, access: Access) -> Self {
        Self { access, ..self }
    }

    /// Further hosts that it may reach. The caller has had [what they need](crate::Sandbox::needs_for_hosts) approved.
    pub fn hosts(self, hosts: Vec<HostRule>) -> Self {
        Self { hosts, ..self }
    }

    /// Marks a line that the user has chosen, such as a check. It reads the files that are kept from the model, and has
    /// the whole network if the session was granted that.
    pub fn users_own(self) -> Self {
        Self { is_users: true, ..self }
    }

    /// Whether it may change only the temp folder and the package caches.
    pub fn read_only(self, read_only: bool) -> Self {
        Self { read_only, ..self }
    }

    /// Whether it may write all of the [work tree](crate::Sandbox::work_tree), as a command from a settings file
    /// above the workspace must.
    pub fn works_above(self, works_above: bool) -> Self {
        Self { works_above, ..self }
    }

    /// Whether it keeps the capability to open raw sockets. Only a container can give that.
    pub fn net_raw(self, net_raw: bool) -> Self {
        Self { net_raw, ..self }
    }

    /// How much of the output's beginning and end is kept, together.
    pub fn max_output_bytes(self, max_output_bytes: usize) -> Self {
        Self { max_output_bytes, ..self }
    }
}

/// How a command's shell ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut(Duration),
    Interrupted,
}

impl Exit {
    pub fn success(self) -> bool {
        self == Self::Code(0)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(formatter, "exit code {code}"),
            Self::Signal(signal) => write!(formatter, "killed by signal {signal}"),
            Self::TimedOut(limit) => write!(formatter, "timed out after {} s", limit.as_secs_f64()),
            Self::Interrupted => write!(formatter, "interrupted"),
        }
    }
}

/// Its `Display` form is written for a model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finished {
    pub exit: Exit,
    pub output: Output,
    /// What to ask for, if the output suggests that the sandbox was in the way.
    pub hint: Option<String>,
}

impl Finished {
    pub fn success(&self) -> bool {
        self.exit.success()
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.output.to_string();
        let exit = (!self.success() || text.is_empty()).then(|| self.exit.to_string());
        for note in exit.as_deref().into_iter().chain(self.hint.as_deref()) {
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text.extend(["[", note, "]"]);
        }
        formatter.write_str(&text)
    }
}
