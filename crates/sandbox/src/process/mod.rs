//! Running commands.

mod command;
mod git_line;
mod hints;
mod keyboard;
mod output;
mod preparation;
mod pump;
mod spill;
mod streams;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use lair_protocol::Stream;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

pub use command::{Command, Exit, Finished, Input};
pub(crate) use output::MakeFilter;
pub use output::{Output, OutputFilter};
pub(crate) use spill::Spills;

use crate::container::Job;
use crate::network::{HostRequest, Pass};
use crate::policy::Level;
use crate::supervisor::{Invocation, Request, Run};
use crate::{Error, Sandbox, environment, lock};
use command::Directory;
use hints::Limits;
use keyboard::Keyboard;
use output::{Capture, Live};
use preparation::Preparation;
use pump::{Clock, Pump, Refusal, State};

/// Linux refuses an argument of 128 KiB.
const MAX_ARGUMENT_BYTES: usize = 100_000;

/// For a program whose targets were checked. In the usual home, the temp folder, another command could have left
/// a `.curlrc` that aims it elsewhere.
const UNSHARED_HOME: &str = "/dev/shm";

/// The shortest time between two showings of live output.
const LIVE_INTERVAL: Duration = Duration::from_millis(50);

/// How long after the shell's exit its children have to finish, as `> >(tee log)` needs.
const LINGER: Duration = Duration::from_millis(100);

/// How long to wait for killed processes to be gone: briefly if a person is waiting too.
const AFTER_INTERRUPT: Duration = Duration::from_millis(50);
const AFTER_KILL: Duration = Duration::from_secs(2);

impl Sandbox {
    /// Runs a command until its shell exits. What it leaves running lives until the session ends.
    /// Dropping the future kills the command.
    pub async fn run(
        &self,
        command: Command,
        on_output: impl FnMut(Stream, &str),
        interrupt: &CancellationToken,
    ) -> Result<Finished, Error> {
        let Some(process) = interrupt.run_until_cancelled(self.spawn(command)).await.transpose()? else {
            return Ok(Finished { exit: Exit::Interrupted, output: Output::default(), hint: None });
        };
        let finished = process.finish(on_output, interrupt).await;
        process.detach();
        Ok(finished)
    }

    /// Starts a command and returns at once.
    pub async fn spawn(&self, command: Command) -> Result<Process, Error> {
        let policy = &self.launcher.policy;
        if self.is_confined() {
            let access = command.access;
            if access.unsandboxed || access.network && matches!(command.invocation, Invocation::Line(_)) {
                return Err(Error::Confined);
            }
            self.check_backend().await?;
        }
        self.layout.check_workspace()?;
        let folder = command.directory.clone().map(|directory| self.find_folder(directory)).transpose()?;
        let level = self.level_for(&command).await?;
        let engine = if level.unsandboxed { None } else { self.launcher.engine().await? };
        let Preparation { mut env, files, limits, pass } = self.prepare(level, &command).await?;
        let Command { invocation, timeout, env: extra, stdin, input, net_raw, max_output_bytes, .. } =
            command;
        let on_terminal = input == Some(Input::Terminal);
        if on_terminal && engine.is_some() {
            return Err(Error::Start("a container has no terminal. Pipe the input in".into()));
        }
        let input = input.filter(|_| engine.is_none());
        if level.network && self.layout.readable.is_some() && matches!(invocation, Invocation::Program { .. })
        {
            env.push(("HOME".into(), UNSHARED_HOME.into()));
        }
        env.extend(folder.clone().map(|folder| ("PWD".into(), folder.into())));
        env.extend(extra);
        let invocation = match invocation {
            Invocation::Line(line) => Invocation::Line(self.as_argument(line)?),
            program => program,
        };
        let disk = lock(&self.disk).clone();
        let left = match &disk {
            Some(disk) => disk.measure().await,
            None => None,
        };
        let (bounds, file_bytes) = (policy.bounds, left.map(|left| left.max(0).unsigned_abs()));
        let request =
            Run { invocation, env, folder: folder.map(Into::into), files, on_terminal, bounds, file_bytes };
        let mut pump = match engine {
            Some(engine) => {
                let (layout, env) = (&*self.layout, environment::base(policy, &self.layout, true));
                let job = Job { layout, level, net_raw, request, env, input: &stdin };
                Pump::in_container(engine, &job).map_err(|error| Error::Container(error.to_string()))?
            }
            None => {
                let input = input.or((!stdin.is_empty()).then_some(Input::Pipe));
                self.submit(level, &Request::Run(request), input, pass.is_some()).await?
            }
        };
        if let Some(make) = &*lock(&self.filters) {
            pump.filter(&**make);
        }

        let capture = Capture::new(max_output_bytes, self.spills.clone());
        let state = watch::Sender::new(State { capture, live: Live::default(), exit: None, ended: false });
        let stop = self.closed.child_token();
        let (keyboard, typed) = Keyboard::new(stdin, input);
        let clock = Arc::new(Clock { limit: timeout, is_held: AtomicBool::new(false) });
        self.pumps.spawn(pump.run(typed, clock.clone(), disk.zip(left), stop.clone(), state.clone()));
        let pass = pass.filter(|_| !self.is_confined());
        Ok(Process { state, stop, limits, keyboard, clock, pass, is_read_only: level.read_only })
    }

    /// Whether any command is still running, or has left a process behind.
    pub fn has_processes(&self) -> bool {
        !self.pumps.is_empty()
    }

    /// From now on, each stream of each command passes through a filter of its own, which `make` makes.
    pub fn filter_output(&self, make: impl Fn() -> Box<dyn OutputFilter> + Send + Sync + 'static) {
        *lock(&self.filters) = Some(Arc::new(make));
    }

    fn find_folder(&self, directory: Directory) -> Result<PathBuf, Error> {
        let Directory::Named(path) = directory else { return Ok("/".into()) };
        let real = self.resolve_read(&path)?;
        if real.is_dir() { Ok(real) } else { Err(Error::NoFolder(path)) }
    }

    async fn submit(
        &self,
        level: Level,
        request: &Request,
        input: Option<Input>,
        is_proxied: bool,
    ) -> Result<Pump, Error> {
        for _ in 0..2 {
            let supervisor = self.launcher.supervisor(level).await?;
            if is_proxied {
                self.open_doors(&supervisor).await;
            }
            match Pump::start(supervisor.clone(), request, input).await {
                Ok(pump) => return Ok(pump),
                Err(Refusal::Failed(reason)) => return Err(Error::Start(reason)),
                Err(Refusal::Gone) => self.launcher.forget(&supervisor),
            }
        }
        Err(Error::Start("the sandbox keeps stopping. See `lair doctor`".into()))
    }

    /// A line that is too long for an argument, such as a large here-document, is read from a file.
    fn as_argument(&self, line: String) -> Result<String, Error> {
        if line.contains('\0') {
            return Err(Error::Start("it holds a NUL character. Write one with printf '\\0'".into()));
        }
        if line.len() <= MAX_ARGUMENT_BYTES {
            return Ok(line);
        }
        let name = format!("command-{:08x}.sh", fastrand::u32(..));
        self.put_in_temp(&name, &line).map(|_| format!(". \"$TMPDIR/{name}\""))
    }

    /// Writes a file for commands to read, and returns its path.
    pub fn put_in_temp(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.launcher.temp_folder()?.join(name);
        // A command may have left a link of that name.
        let _ = std::fs::remove_file(&path);
        crate::files::replace(&path, text.as_bytes()).map_err(|error| Error::io("write", &path, error))?;
        Ok(path)
    }
}

/// A command and everything that it started. Dropping it kills them all.
pub struct Process {
    state: watch::Sender<State>,
    stop: CancellationToken,
    limits: Option<Limits>,
    keyboard: Keyboard,
    clock: Arc<Clock>,
    pass: Option<Arc<Pass>>,
    /// Whether it was started with less than the policy allows, as during a plan.
    pub is_read_only: bool,
}

impl Process {
    /// While the receiver lives, a connection to a host that is not allowed waits for its answer. Call this before
    /// anything else is awaited.
    pub fn host_requests(&self) -> mpsc::UnboundedReceiver<HostRequest> {
        let (sender, requests) = mpsc::unbounded_channel();
        if let Some(pass) = &self.pass {
            *lock(&pass.requests) = Some(sender);
        }
        requests
    }

    /// Stops counting towards its time limit, or counts again.
    pub fn hold_clock(&self, is_held: bool) {
        self.clock.is_held.store(is_held, Ordering::Relaxed);
    }

    /// Whether any of its processes is left. Some may outlive the shell.
    pub fn is_running(&self) -> bool {
        !self.state.borrow().ended
    }

    /// Types `text`, and does not wait for it to be read. On a pipe, a final Ctrl-D closes the input.
    pub fn send(&self, text: &str) -> Result<(), Error> {
        self.keyboard.send(text)
    }

    /// Shows output until the shell exits. An interrupt kills the command.
    pub async fn finish(
        &self,
        mut on_output: impl FnMut(Stream, &str),
        interrupt: &CancellationToken,
    ) -> Finished {
        let exited = self.show_until(|state| state.exit.is_some(), &mut on_output);
        interrupt.run_until_cancelled(exited).await;
        let exit = self.state.borrow().exit;
        let patience = match exit {
            None => {
                self.stop.cancel();
                AFTER_INTERRUPT
            }
            Some(Exit::TimedOut(_)) => AFTER_KILL,
            Some(_) => LINGER,
        };
        self.wait(patience, on_output).await;
        self.conclude(exit.unwrap_or(Exit::Interrupted))
    }

    /// Shows output until no process is left, or for `limit` at most.
    pub async fn wait(&self, limit: Duration, mut on_output: impl FnMut(Stream, &str)) {
        let _ = timeout(limit, self.show_until(|state| state.ended, &mut on_output)).await;
        self.show(&mut on_output);
    }

    /// Asks every process to end, and kills those that do not.
    pub async fn stop(&self) {
        self.stop.cancel();
        self.wait(AFTER_KILL, |_, _| {}).await;
    }

    /// The output that has not been taken yet.
    pub fn take_output(&self) -> Output {
        self.update(|state| state.capture.take())
    }

    /// Once no process is left: the shell's exit, with the output that has not been taken yet.
    pub fn take_finished(&self) -> Option<Finished> {
        let exit = self.update(|state| state.exit.filter(|_| state.ended))?;
        Some(self.conclude(exit))
    }

    fn conclude(&self, exit: Exit) -> Finished {
        let output = self.take_output();
        Finished { exit, hint: self.limits.as_ref().and_then(|limits| limits.explain(exit, &output)), output }
    }

    /// Lets it run until the session ends.
    fn detach(mut self) {
        self.stop = CancellationToken::new();
    }

    async fn show_until(&self, is_done: impl Fn(&State) -> bool, on_output: &mut impl FnMut(Stream, &str)) {
        let mut changes = self.state.subscribe();
        while !is_done(&changes.borrow_and_update()) {
            if self.show(on_output) {
                let pause = Instant::now() + LIVE_INTERVAL;
                let _ = tokio::time::timeout_at(pause, changes.wait_for(&is_done)).await;
            } else {
                let _ = changes.changed().await;
            }
        }
    }

    /// Returns whether there was anything to show.
    fn show(&self, on_output: &mut impl FnMut(Stream, &str)) -> bool {
        let pieces = self.update(|state| state.live.take());
        pieces.iter().for_each(|(stream, text)| on_output(*stream, text));
        !pieces.is_empty()
    }

    /// Changes the state without waking those who watch it.
    fn update<T: Default>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut result = T::default();
        self.state.send_if_modified(|state| {
            result = change(state);
            false
        });
        result
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}
