//! Chooses the back end, and keeps one supervisor running for each level of access in use.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use tokio::sync::OnceCell;

use crate::confine::bubblewrap::{self, Network};
use crate::confine::mounts::{Mount, mounts};
use crate::confine::{self, Grant, Restrictions, Rule, abi, seatbelt};
use crate::container::Engine;
use crate::layout::{Layout, TMP};
use crate::supervisor::{Helper, Launch, Loopback, Setup, Supervisor};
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
        let levels = [false, true].map(|git_write| Access { git_write, ..Access::default() });
        let running = levels.iter().find_map(|level| current.get(level))?;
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
            BackendKind::Bubblewrap => mounts(&self.layout, level.git_write),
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

    fn start(&self, backend: &Backend, level: Access) -> io::Result<Arc<Supervisor>> {
        let _starting = lock(&self.starting);
        self.prepare(level).map_err(io::Error::other)?;
        let mounts = self.mounts(backend, level);
        if let Some(supervisor) = self.running(level, &mounts) {
            return Ok(supervisor);
        }
        let supervisor = Arc::new(match backend.kind {
            BackendKind::Bubblewrap => self.start_bubblewrap(backend.landlock_abi, level, &mounts)?,
            BackendKind::Landlock => self.start_landlock(backend.landlock_abi, level)?,
            BackendKind::Seatbelt if self.layout.is_confined => {
                return Err(io::Error::other("it does not limit reading"));
            }
            BackendKind::Seatbelt => {
                let arguments =
                    seatbelt::arguments(&confine::rules(&self.layout, level.git_write), level.network);
                self.launch(
                    [vec![seatbelt::PROGRAM.into()], arguments].concat(),
                    None,
                    &self.setup(level, None),
                )?
            }
            BackendKind::Off => self.launch(Vec::new(), None, &self.setup(level, None))?,
            BackendKind::Container | BackendKind::None => return Err(io::ErrorKind::Unsupported.into()),
        });
        lock(&self.started).push(Arc::downgrade(&supervisor));
        let _replaced = lock(&self.current).insert(level, Running { supervisor: supervisor.clone(), mounts });
        Ok(supervisor)
    }

    fn start_bubblewrap(&self, landlock_abi: u32, level: Access, mounts: &[Mount]) -> io::Result<Supervisor> {
        let program = self.layout.find_program(&self.policy, "bwrap");
        let program = program.ok_or_else(|| io::Error::other("bwrap is not on the PATH"))?;
        // Abstract sockets belong to a network, so sharing the host's shares them too.
        let unix_sockets = !level.network || landlock_abi >= abi::SCOPES;
        let restrictions = Restrictions {
            landlock_abi,
            internet_sockets: true,
            unix_sockets,
            files: None,
            is_confined: self.layout.is_confined,
            mounts: if self.layout.is_confined { mounts.to_vec() } else { Vec::new() },
        };
        let setup = self.setup(level, Some(restrictions));
        let launch = |network, loopback| {
            let must_cover = landlock_abi < abi::UNIX_SOCKETS;
            let sockets = if must_cover { bubblewrap::host_sockets(&self.layout) } else { Vec::new() };
            let arguments = bubblewrap::arguments(&self.layout, mounts, network, &sockets);
            self.launch([vec![program.clone().into()], arguments].concat(), loopback, &setup)
        };
        if level.network {
            return launch(Network::Inherited, None);
        }
        // Where joining is forbidden, a loopback of its own is the next best thing.
        if let Some(Ok(joined)) = self.loopback.get().map(|it| launch(Network::Inherited, Some(it.clone()))) {
            return Ok(joined);
        }
        let supervisor = launch(Network::New, None)?;
        if let Ok(loopback) = Loopback::of(&supervisor) {
            let _ = self.loopback.set(Arc::new(loopback));
        }
        Ok(supervisor)
    }

    fn start_landlock(&self, landlock_abi: u32, level: Access) -> io::Result<Supervisor> {
        if landlock_abi < abi::RENAME {
            return Err(io::Error::other("it needs Linux 5.19 or later, with Landlock enabled"));
        }
        if self.layout.is_confined && landlock_abi < abi::SCOPES {
            return Err(io::Error::other("before Linux 6.12, it lets a command signal others' processes"));
        }
        let shared = [TMP, "/dev/shm"].into_iter().filter(|folder| self.layout.can_share(folder));
        let mut rules = confine::rules(&self.layout, level.git_write);
        rules.extend(shared.map(|folder| Rule::new(folder, Grant::Write)));
        let restrictions = Restrictions {
            landlock_abi,
            internet_sockets: level.network,
            unix_sockets: landlock_abi >= abi::UNIX_SOCKETS,
            files: Some(rules),
            is_confined: self.layout.is_confined,
            mounts: Vec::new(),
        };
        self.launch(Vec::new(), None, &self.setup(level, Some(restrictions)))
    }

    fn setup(&self, level: Access, restrictions: Option<Restrictions>) -> Setup {
        let bash = self.layout.find_program(&self.policy, "bash");
        Setup {
            shell: bash
                .filter(|bash| level.unsandboxed || self.layout.shows(bash))
                .unwrap_or_else(|| "/bin/sh".into())
                .into(),
            workspace: self.layout.workspace.clone().into(),
            env: environment::base(&self.policy, &self.layout, !level.unsandboxed),
            restrictions,
        }
    }

    fn launch(
        &self,
        wrapper: Vec<OsString>,
        loopback: Option<Arc<Loopback>>,
        setup: &Setup,
    ) -> io::Result<Supervisor> {
        Supervisor::start(Launch { wrapper, helper: &self.helper, loopback, setup })
    }
}
