//! Running `lair` in a scratch home, and reading what it printed.

use std::{
    ffi::OsStr,
    fs::File,
    io::{Read, Write},
    ops::{Deref, DerefMut},
    os::{
        fd::OwnedFd,
        unix::{ffi::OsStrExt, process::CommandExt},
    },
    process::{Child, Command, Output, Stdio},
    sync::{Arc, Mutex},
    thread,
};

pub use lair_testkit::assert_has;
use lair_testkit::{Model, Scratch, Step, wait_for};
use rustix::{
    process::{Pid, Signal, kill_process, kill_process_group},
    pty::{self, OpenptFlags},
};
use serde_json::Value;

pub const LAIR: &str = env!("CARGO_BIN_EXE_lair");

pub struct Lair(Scratch);

impl Deref for Lair {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl DerefMut for Lair {
    fn deref_mut(&mut self) -> &mut Scratch {
        &mut self.0
    }
}

impl Lair {
    pub fn new() -> Self {
        Self(Scratch::new(env!("CARGO_TARGET_TMPDIR")))
    }

    /// Writes the user's settings.
    pub fn configure(&self, toml: &str) {
        self.write(self.lair_home.join("config.toml"), toml);
    }

    /// Puts a program that prints "planted" first on the `PATH`, in the workspace's `.venv/bin`.
    pub fn plant_on_path(&mut self, name: &str) {
        let planted = self.write(format!(".venv/bin/{name}"), "#!/bin/sh\necho planted\n");
        std::fs::set_permissions(planted, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        let path = format!("{}:/usr/local/bin:/usr/bin:/bin", self.path(".venv/bin").display());
        self.set_env("PATH", path);
    }

    pub fn with_args(&self, args: &[&str]) -> Command {
        let mut command = self.command(LAIR);
        command.args(args);
        command
    }

    /// `lair ARGS`, pointed at `model`.
    pub fn on(&self, model: &Model, args: &[&str]) -> Command {
        let mut command = self.with_args(args);
        command.args(model.flags("vllm"));
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.with_args(args))
    }

    /// `lair ARGS --json`, with someone at the terminal to answer.
    pub fn attend(&self, model: &Model, args: &[&str]) -> OnTerminal {
        OnTerminal::start(self.on(model, &[args, &["--json"]].concat()))
    }

    /// `lair run --json FLAGS` with a model that answers with `steps`.
    pub fn task(&self, steps: impl IntoIterator<Item = Step>, flags: &[&str]) -> (Run, Model) {
        let model = Model::new(steps);
        (Run::of(self.on(&model, &["run", "Do the task.", "--json"]).args(flags)), model)
    }
}

/// How a machine reaches its package registries.
pub const REGISTRY_VARIABLES: &str = "CARGO_HTTP_CAINFO CURL_CA_BUNDLE HTTPS_PROXY NODE_EXTRA_CA_CERTS NO_PROXY PIP_CERT \
    PIP_INDEX_URL REQUESTS_CA_BUNDLE SSL_CERT_DIR SSL_CERT_FILE https_proxy no_proxy npm_config_registry";

/// With the Rust that built these tests, and the way to the registries.
pub fn with_toolchains() -> Lair {
    let mut lair = Lair::new();
    let toolchain = std::path::PathBuf::from(env!("CARGO")).with_file_name("");
    lair.set_env("PATH", format!("{}:{}", toolchain.display(), std::env::var("PATH").unwrap()));
    for name in REGISTRY_VARIABLES.split(' ') {
        std::env::var_os(name).into_iter().for_each(|value| lair.set_env(name, value));
    }
    lair
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "stderr: {}\nstdout: {}", self.stderr, self.stdout);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.lines().into_iter().filter(|event| event["type"] == kind).collect()
    }

    /// Whether each call failed, and what the model was told.
    pub fn results(&self) -> Vec<(bool, String)> {
        let result =
            |event: Value| (event["is_error"] == true, event["content"].as_str().unwrap().to_owned());
        self.events("tool_result").into_iter().map(result).collect()
    }

    /// The turn's reason and text, from the last line.
    pub fn ending(&self) -> (String, String) {
        let last = self.lines().pop().unwrap();
        assert_eq!(last["type"], "turn_finished");
        (last["reason"].as_str().unwrap().to_owned(), last["text"].as_str().unwrap().to_owned())
    }
}

/// A process in a group of its own, killed when dropped.
pub struct Running(Option<Child>);

impl Running {
    /// Its output must fit in a pipe, as nothing reads it before [`finish`](Self::finish).
    pub fn start(command: &mut Command) -> Self {
        Self::spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()))
    }

    pub fn spawn(command: &mut Command) -> Self {
        Self(Some(command.process_group(0).spawn().unwrap()))
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.0.as_ref().unwrap()), signal).unwrap();
    }

    pub fn finish(mut self) -> Run {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            let _ = child.wait();
        }
    }
}

/// A new pseudo-terminal: the test's end, and the device that a program gets.
pub fn open_terminal() -> (OwnedFd, File) {
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
    pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
    let name = pty::ptsname(&master, Vec::new()).unwrap();
    let device = File::options().read(true).write(true).open(OsStr::from_bytes(name.as_bytes())).unwrap();
    (master, device)
}

/// A process whose input and progress are on a pseudo-terminal, and whose standard output is a pipe.
pub struct OnTerminal {
    pub process: Running,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    read_to: usize,
}

impl OnTerminal {
    pub fn start(mut command: Command) -> Self {
        let (master, device) = open_terminal();
        let open = || device.try_clone().unwrap();
        let process =
            Running::spawn(command.env("NO_COLOR", "1").stdin(open()).stderr(open()).stdout(Stdio::piped()));

        let (keyboard, screen) = (File::from(master), Arc::new(Mutex::new(Vec::new())));
        let (mut reader, shown) = (keyboard.try_clone().unwrap(), screen.clone());
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                shown.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self { process, keyboard, screen, read_to: 0 }
    }

    /// Waits for `text` to appear after whatever was last waited for.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        let find = || String::from_utf8_lossy(&self.screen.lock().unwrap()[self.read_to..]).find(text);
        wait_for(text, || find().is_some());
        self.read_to += find().unwrap() + text.len();
        self
    }

    pub fn type_line(&mut self, line: &str) -> &mut Self {
        writeln!(self.keyboard, "{line}").unwrap();
        self
    }
}

/// The path of every route of `lair serve`. axum shows them only in `Debug`.
pub fn route_paths() -> std::collections::BTreeSet<String> {
    let shown = format!("{:?}", lair_compat::protocols().with_own());
    let is_path = |text: &&str| text.starts_with('/') && text.len() > 1 && !text.contains("__private__");
    shown.split('"').filter(is_path).map(str::to_owned).collect()
}
