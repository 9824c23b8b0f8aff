//! lair's sandbox: the one place that resolves paths and starts processes.
//!
//! A [`Policy`] becomes a `Layout` of real paths. The file methods of [`Sandbox`] check against it
//! directly. For commands, `confine` translates it for a back end, and `launcher` keeps one confined
//! `supervisor` for each level of [`Access`], so that a step costs a fork and not a new sandbox.
//! Where that has no mounts, a `broker` makes a command's changes to files for it. `home` gives commands a
//! stand-in for the user's home folder, and `network` the hosts that they may reach.
//! With a [`Container`], each command gets a `container` of its own instead.

mod backend;
#[cfg(target_os = "linux")]
mod broker;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod claims;
mod confine;
mod container;
mod decoder;
mod disk;
mod environment;
mod error;
mod files;
mod forward;
mod git;
mod home;
mod launcher;
mod layout;
mod memory;
mod network;
mod policy;
mod process;
mod replica;
mod repository;
mod service;
mod status;
mod supervisor;
mod temp;
mod trusted;
mod windows_clipboard;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lair_protocol::Permission;
use tokio::sync::OnceCell;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use backend::{Backend, BackendKind};
pub use container::Container;
pub use decoder::run_if_decoder;
pub use environment::looks_secret;
pub use error::{Denial, Error};
pub use files::plain_name;
pub use git::{GitOutput, git_command, run_git};
pub use memory::release_free_memory;
pub use network::HostRequest;
pub use policy::{Access, Guarded, Mode, Policy};
pub use process::{Command, Exit, Finished, Input, Output, OutputFilter, Process};
pub use replica::Replica;
pub use repository::repository_home;
pub use service::{Pipes, Service};
pub use status::GitStatus;
pub use supervisor::Bounds;
pub use supervisor::run_if_helper;
pub use temp::remove_folder;
pub use trusted::{Trusted, run_editor, run_trusted};
pub use windows_clipboard::WindowsClipboard;

use launcher::Launcher;
use layout::Layout;
use policy::Level;

type Adviser = Box<dyn Fn(&str) + Send>;

/// One session's files and processes. Dropping it ends its commands and removes its temp folder.
pub struct Sandbox {
    layout: Arc<Layout>,
    launcher: Arc<Launcher>,
    spills: Arc<process::Spills>,
    observers: Mutex<Vec<files::WriteObserver>>,
    filters: Mutex<Option<process::MakeFilter>>,
    gate: Arc<network::Gate>,
    disk: Mutex<Option<Arc<disk::DiskLimit>>>,
    adviser: Mutex<Option<Adviser>>,
    has_advised: AtomicBool,
    has_told_of_hosts: AtomicBool,
    /// Set once a container has run a command.
    container_works: OnceCell<()>,
    /// Has a task for each command that has a process left.
    pumps: TaskTracker,
    /// Ends the tasks that work for this session.
    closed: CancellationToken,
}

impl Sandbox {
    /// Checks the policy's paths. Nothing is started or created before it is needed.
    pub fn new(policy: Policy) -> Result<Self, Error> {
        let policy = policy.settled();
        let gate = network::Gate::new(&policy);
        Layout::new(&policy).map(|layout| Self::with_layout(policy, layout, gate))
    }

    fn with_layout(policy: Policy, layout: Layout, gate: Arc<network::Gate>) -> Self {
        let layout = Arc::new(layout);
        let launcher = Arc::new(Launcher::new(policy, layout.clone(), gate.clone()));
        let spills = Arc::new(process::Spills::new(layout.temp.clone()));
        Self {
            layout,
            launcher,
            spills,
            observers: Mutex::default(),
            filters: Mutex::default(),
            gate,
            disk: Mutex::default(),
            adviser: Mutex::default(),
            has_advised: AtomicBool::new(false),
            has_told_of_hosts: AtomicBool::new(false),
            container_works: OnceCell::new(),
            pumps: TaskTracker::new(),
            closed: CancellationToken::new(),
        }
    }

    /// The workspace's real path.
    pub fn workspace(&self) -> &Path {
        &self.layout.workspace
    }

    /// The top of the repository that the workspace is a folder in, if commands can see it and it is no home folder.
    pub fn work_tree(&self) -> Option<&Path> {
        self.layout.work_tree()
    }

    /// The folder of the project's package caches.
    pub fn cache_folder(&self) -> &Path {
        &self.launcher.policy.cache_dir
    }

    /// Makes these paths read-only from the next command or write on, in place of those of an earlier call.
    /// No command can move a folder that holds one.
    pub fn guard(&self, guarded: Guarded) {
        self.layout.guard(guarded);
    }

    /// The names and values of lair's variables that are or look secret, also of those that commands get.
    pub fn withheld(&self) -> Vec<(String, String)> {
        environment::secrets(&self.launcher.policy)
    }

    /// What confines commands on this machine. The first call finds out by starting the sandbox.
    pub async fn backend(&self) -> Backend {
        self.launcher.chosen_backend().await.clone()
    }

    /// Makes the workspace read-only from the next command or write on, or writable again.
    pub fn set_planning(&self, is_planning: bool) {
        self.layout.is_planning.store(is_planning, Ordering::Relaxed);
    }

    pub fn is_planning(&self) -> bool {
        self.layout.is_planning.load(Ordering::Relaxed)
    }

    /// Whether no file of the workspace can be changed, by the policy's mode or for a plan.
    pub fn is_read_only(&self) -> bool {
        self.layout.is_read_only()
    }

    /// Whether the user's rules keep this real path from the model.
    pub fn is_kept_from_model(&self, real: &Path) -> bool {
        self.layout.unreadable.covers(real)
    }

    /// Calls `tell` with what the back end lacks, when that first matters.
    pub fn on_advice(&self, tell: impl Fn(&str) + Send + 'static) {
        *lock(&self.adviser) = Some(Box::new(tell));
    }

    /// The users of a server can do nothing about its machine, so they are not told.
    fn tell(&self, advice: &str) {
        lock(&self.adviser).iter().filter(|_| !self.is_confined()).for_each(|tell| tell(advice));
    }

    /// Tells each project once how to get a better back end.
    fn advise(&self, backend: &Backend) {
        let is_heard = lock(&self.adviser).is_some() && !self.is_confined();
        let is_first = is_heard && !self.has_advised.swap(true, Ordering::Relaxed);
        let Some(advice) = is_first.then(|| backend.advice()).flatten() else { return };
        let marker = self.layout.cache.as_ref().map(|cache| cache.join("advised"));
        if !marker.as_ref().is_some_and(|marker| marker.exists()) {
            self.tell(&advice);
            let _ = marker.map(|marker| files::replace(&marker, b""));
        }
    }

    /// Whether it reads only its own folders and the system's, and has no way out. See [`Policy::is_confined`].
    pub fn is_confined(&self) -> bool {
        self.layout.is_confined
    }

    /// Fails if no command could run, even with approval, in the way that the policy asks for.
    pub async fn check_commands(&self) -> Result<(), Error> {
        self.check_backend().await?;
        self.try_container().await
    }

    async fn check_backend(&self) -> Result<(), Error> {
        if self.launcher.engine().await?.is_none() && self.is_confined() {
            let backend = self.launcher.chosen_backend().await;
            if backend.kind == BackendKind::None {
                return Err(Error::CannotConfine(backend.reasons.join("; ")));
            }
        }
        Ok(())
    }

    /// What must be approved before a command runs with `access`, beyond what the policy gives.
    pub async fn needs(&self, access: Access) -> Vec<Permission> {
        if self.layout.mode == Mode::Off {
            return Vec::new();
        }
        let level = self.level(access);
        let writes = [(level.git_write, Permission::GitWrite), (level.large_write, Permission::LargeWrite)];
        let writes = writes.into_iter().filter_map(|(is_asked, permission)| is_asked.then_some(permission));
        if self.is_confined() {
            // Nobody is asked for what `spawn` would refuse.
            return if access.network || access.unsandboxed { Vec::new() } else { writes.collect() };
        }
        // Whoever asked for a container must not get the host in its place.
        let may_fall_back = self.launcher.policy.container.is_none();
        if access.unsandboxed
            || may_fall_back && self.launcher.chosen_backend().await.kind == BackendKind::None
        {
            return vec![Permission::Unsandboxed];
        }
        let network = (access.network && !self.launcher.policy.network).then_some(Permission::Network);
        network.into_iter().chain(writes).collect()
    }

    /// What a command that asks for `access` gets.
    fn level(&self, access: Access) -> Level {
        // An approval that was remembered from other work must not let a plan change the repository.
        let may_write = !self.is_read_only();
        let large_write = may_write && access.large_write && !self.layout.guarded().unsaved.is_empty();
        self.launcher.policy.level(Access { large_write, git_write: may_write && access.git_write, ..access })
    }

    /// For tests of the measures that older kernels need: uses no Landlock feature newer than `abi`.
    #[doc(hidden)]
    pub fn limit_landlock(&self, abi: u32) {
        self.launcher.limit_landlock(abi);
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.closed.cancel();
        self.launcher.close();
    }
}

/// No lock here guards an invariant that a panic could break.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
