//! Chooses the back end, and keeps one supervisor running for each level of access in use.

mod start;

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use tokio::sync::OnceCell;

use crate::confine;
use crate::confine::mounts::{Mount, mounts};
use crate::container::Engine;
use crate::layout::Layout;
use crate::supervisor::{Helper, Loopback, Supervisor};
use crate::temp::TempFolder;
use crate::{Access, Backend, BackendKind, Error, Mode, Policy, environment, lock};

pub(crate) struct Launcher {
    pub policy: Policy,
    layout: Arc<Layout>,
    helper: Helper,
    landlock_limit: AtomicU32,
    backend: OnceLock<Backend>,
    engine: OnceCell<Result<Engine, String>>,
    loopback: OnceLock<Arc<Loopback>>,
    /// Held while a supervisor starts, so that two commands do not each start one.
    starting: Mutex<()>,
    current: Mutex<HashMap<Access, Running>>,
    /// One that has been replaced lives on for as long as its commands hold it.
    started: Mutex<Vec<Weak<Supervisor>>>,
    temp: Mutex<Option<TempFolder>>,
}

struct Running {
    supervisor: Arc<Supervisor>,
    mounts: Vec<Mount>,
}

impl Launcher {
    pub fn new(policy: Policy, layout: Arc<Layout>) -> Self {
        Self {
            helper: Helper::open(&policy.helper),
            policy,
            layout,
            landlock_limit: AtomicU32::new(u32::MAX),
            backend: OnceLock::new(),
            engine: OnceCell::new(),
            loopback: OnceLock::new(),
            starting: Mutex::default(),
            current: Mutex::default(),
            started: Mutex::default(),
            temp: Mutex::default(),
        }
    }

    pub fn limit_landlock(&self, abi: u32) {
        self.landlock_limit.store(abi, Ordering::Relaxed);
    }

    /// Makes the temp folder if it is not there.
    pub fn temp_folder(&self) -> Result<&Path, Error> {
        let path = &self.layout.temp;
        let mut temp = lock(&self.temp);
        if !temp.as_ref().is_some_and(TempFolder::exists) {
            *temp = None;
            *temp = Some(TempFolder::create(path).map_err(|error| Error::io("create", path, error))?);
        }
        Ok(path)
    }

    /// Makes the folders that a sandbox mounts.
    pub fn prepare(&self, level: Access) -> Result<(), Error> {
        if let Some(cache) = self.layout.cache.as_ref().filter(|_| !level.unsandboxed) {
            // Only installing packages needs it, and a package manager says so clearly enough.
            let _ = environment::prepare_cache(&self.policy, cache);
        }
        self.temp_folder().map(drop)
    }

    /// `None` unless the policy asks for a container.
    pub async fn engine(&self) -> Result<Option<&Engine>, Error> {
        let Some(container) = &self.policy.container else { return Ok(None) };
        let found = self.engine.get_or_init(|| Engine::find(container, &self.policy, &self.layout)).await;
        found.as_ref().map(Some).map_err(|problem| Error::Container(problem.clone()))
    }

    /// Whether commands see the temp folder as `/tmp`. Blocks the first time.
    pub fn replaces_tmp(&self) -> bool {
        self.policy.container.is_some() || self.backend().kind == BackendKind::Bubblewrap
    }

    /// Blocks the first time. Not for a policy with a container.
    pub fn backend(&self) -> &Backend {
        self.backend.get_or_init(|| self.choose())
    }

    pub async fn chosen_backend(self: &Arc<Self>) -> &Backend {
        if let Some(engine) = self.engine().await.transpose() {
            return self.backend.get_or_init(|| match engine {
                Ok(engine) => {
                    Backend { detail: Some(engine.to_string()), ..Backend::new(BackendKind::Container) }
                }
                Err(error) => Backend { reasons: vec![error.to_string()], ..Backend::new(BackendKind::None) },
            });
        }
        if self.backend.get().is_none() {
            let launcher = self.clone();
            let _ = tokio::task::spawn_blocking(move || launcher.backend().kind).await;
        }
        self.backend()
    }

    /// The only proof that a back end works is a sandbox that started, and that one is kept for use.
    fn choose(&self) -> Backend {
        let landlock_abi = confine::landlock::abi().min(self.landlock_limit.load(Ordering::Relaxed));
        let mut backend = Backend { landlock_abi, ..Backend::new(BackendKind::Off) };
        if self.layout.mode == Mode::Off {
            return backend;
        }
        let linux = [BackendKind::Bubblewrap, BackendKind::Landlock];
        for &kind in if cfg!(target_os = "macos") { &[BackendKind::Seatbelt][..] } else { &linux } {
            backend.kind = kind;
            match self.start(&backend, self.policy.level(Access::default())) {
                Ok(_) => return backend,
                Err(error) => backend.reasons.push(format!("{kind}: {error}")),
            }
        }
        Backend { kind: BackendKind::None, ..backend }
    }

    /// The supervisor for a level, started if there is none or if its mounts are out of date.
    pub async fn supervisor(self: &Arc<Self>, level: Access) -> Result<Arc<Supervisor>, Error> {
        self.temp_folder()?;
        let backend = if level.unsandboxed {
            Backend::new(BackendKind::Off)
        } else {
            self.chosen_backend().await.clone()
        };
        if backend.kind == BackendKind::None {
            return Err(Error::NoBackend(backend.reasons.join("; ")));
        }
        if let Some(supervisor) = self.running(level, &self.mounts(&backend, level)) {
            return Ok(supervisor);
        }
        let launcher = self.clone();
        let started = tokio::task::spawn_blocking(move || launcher.start(&backend, level)).await;
        started.map_err(io::Error::from).flatten().map_err(|error| Error::Start(error.to_string()))
    }

    /// A supervisor on the session's private loopback, while a command runs there.
    pub fn busy_on_loopback(&self) -> Option<Arc<Supervisor>> {
        self.loopback.get()?;
        let current = lock(&self.current);
        let is_busy = |supervisor: &Weak<Supervisor>| {
            let is_current = current.values().any(|it| Arc::as_ptr(&it.supervisor) == supervisor.as_ptr());
            supervisor.strong_count() > usize::from(is_current)
        };
        let (_, running) = current.iter().find(|(level, _)| !level.network && !level.unsandboxed)?;
        lock(&self.started).iter().any(is_busy).then(|| running.supervisor.clone())
    }

    /// Has the next command start a new supervisor in place of one that died.
    pub fn forget(&self, dead: &Arc<Supervisor>) {
        lock(&self.current).retain(|_, running| !Arc::ptr_eq(&running.supervisor, dead));
    }

    pub fn close(&self) {
        let started = std::mem::take(&mut *lock(&self.started));
        started.iter().filter_map(Weak::upgrade).for_each(|supervisor| supervisor.stop());
        *lock(&self.temp) = None;
    }

    fn mounts(&self, backend: &Backend, level: Access) -> Vec<Mount> {
        match backend.kind {
            BackendKind::Bubblewrap => mounts(&self.layout, level),
            _ => Vec::new(),
        }
    }

    fn running(&self, level: Access, mounts: &[Mount]) -> Option<Arc<Supervisor>> {
        let current = lock(&self.current);
        current
            .get(&level)
            .filter(|running| running.mounts == mounts)
            .map(|running| running.supervisor.clone())
    }
}
