//! Chooses the back end, and keeps one supervisor running for each level of access in use.

mod macos;
mod start;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use tokio::sync::OnceCell;

use crate::claims::Claims;
use crate::confine::mounts::{Mount, mounts};
use crate::confine::seatbelt::Reach;
use crate::confine::{self, FileRules};
use crate::container::Engine;
use crate::files::open_folder;
use crate::home::{self, Refreshed};
use crate::layout::Layout;
use crate::network::{Gate, SharedDoor};
use crate::policy::Level;
use crate::repository::ensure_hooks;
use crate::supervisor::{Helper, Loopback, Supervisor};
use crate::temp::TempFolder;
use crate::{Access, Backend, BackendKind, Error, Mode, Policy, environment, lock};

pub(crate) struct Launcher {
    pub policy: Policy,
    layout: Arc<Layout>,
    gate: Arc<Gate>,
    pub shared_door: SharedDoor,
    pub helper: Helper,
    landlock_limit: AtomicU32,
    backend: OnceLock<Backend>,
    engine: OnceCell<Result<Engine, String>>,
    loopback: OnceLock<Arc<Loopback>>,
    /// Held while a supervisor starts, so that two commands do not each start one.
    starting: Mutex<()>,
    current: Mutex<HashMap<Level, Running>>,
    /// One that has been replaced lives on for as long as its commands hold it.
    started: Mutex<Vec<Weak<Supervisor>>>,
    temp: Mutex<Option<TempFolder>>,
    claims: Mutex<Option<TempFolder>>,
    user_folders: Mutex<Vec<Option<TempFolder>>>,
    home: Mutex<Option<Refreshed>>,
}

struct Running {
    supervisor: Arc<Supervisor>,
    fixed: Fixed,
}

/// What cannot change once a supervisor has started. When it should, the next command gets a new supervisor.
#[derive(Clone, PartialEq)]
struct Fixed {
    mounts: Vec<Mount>,
    /// Only for Seatbelt.
    reach: Option<Reach>,
}

impl Launcher {
    pub fn new(policy: Policy, layout: Arc<Layout>, gate: Arc<Gate>) -> Self {
        Self {
            helper: Helper::open(&policy.helper),
            policy,
            layout,
            gate,
            shared_door: SharedDoor::default(),
            landlock_limit: AtomicU32::new(u32::MAX),
            backend: OnceLock::new(),
            engine: OnceCell::new(),
            loopback: OnceLock::new(),
            starting: Mutex::default(),
            current: Mutex::default(),
            started: Mutex::default(),
            temp: Mutex::default(),
            claims: Mutex::default(),
            user_folders: Mutex::default(),
            home: Mutex::default(),
        }
    }

    pub fn limit_landlock(&self, abi: u32) {
        self.landlock_limit.store(abi, Ordering::Relaxed);
    }

    /// Makes the temp folder if it is not there.
    pub fn temp_folder(&self) -> Result<&Path, Error> {
        TempFolder::ensure(&mut lock(&self.temp), &self.layout.temp).map(|()| self.layout.temp.as_path())
    }

    /// What the session has made in the host's `/tmp`, if commands use that. Blocks the first time.
    pub fn claims(&self) -> Option<Claims> {
        (self.backend().kind == BackendKind::Landlock).then(|| self.claims_folder())?.map(Claims::at)
    }

    fn claims_folder(&self) -> Option<PathBuf> {
        let path = self.layout.temp.with_extension(crate::claims::EXTENSION);
        let is_made = !self.layout.is_confined && TempFolder::ensure(&mut lock(&self.claims), &path).is_ok();
        is_made.then_some(path)
    }

    /// What mounts would hold now, for the back end that has none.
    pub fn file_rules(&self, backend: &Backend, level: Level) -> FileRules {
        let mut rules = confine::rules(&self.layout, level);
        rules.retain(|rule| rule.path().exists());
        let (is_confined, claims) = (self.layout.is_confined, self.claims_folder().map(Into::into));
        FileRules { landlock_abi: backend.landlock_abi, rules, is_confined, claims }
    }

    /// Makes the folders that a sandbox mounts. `lair clean` may remove the cache while a session is open.
    pub fn prepare(&self, level: Level) -> Result<(), Error> {
        if let Some(cache) = self.layout.cache.as_ref().filter(|_| !level.unsandboxed) {
            // Only installing packages needs it, and a package manager says so clearly enough.
            let _ = environment::downloads::prepare_cache(&self.policy, cache);
            let _ = self.layout.pnpm_cover().map(|(own, _)| open_folder(&own, true));
        }
        if level.git_write {
            self.layout.repositories().iter().for_each(|git| ensure_hooks(git));
        }
        self.temp_folder().map(drop)
    }

    /// The stand-in for the user's home folder, up to date, if commands get one.
    pub async fn home(self: &Arc<Self>) -> Option<&Path> {
        let stand_in = self.layout.stand_in_home.as_deref()?;
        let last = *lock(&self.home);
        if !last.is_some_and(|last| last.is_fresh(&self.layout)) {
            let launcher = self.clone();
            let refresh = move || home::refresh(&launcher.policy, &launcher.layout);
            *lock(&self.home) = Some(tokio::task::spawn_blocking(refresh).await.ok()??);
        }
        Some(stand_in)
    }

    /// `None` unless the policy asks for a container.
    pub async fn engine(&self) -> Result<Option<&Engine>, Error> {
        let Some(container) = &self.policy.container else { return Ok(None) };
        let found = self.engine.get_or_init(|| Engine::find(container, &self.policy, &self.layout)).await;
        found.as_ref().map(Some).map_err(|problem| Error::Container(problem.clone()))
    }

    /// Whether commands see the temp folder as `/tmp`. Blocks the first time.
    pub fn replaces_tmp(&self) -> bool {
        self.policy.container.is_some() || self.backend().kind.has_namespaces()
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
        let linux = [BackendKind::Bubblewrap, BackendKind::Namespaces, BackendKind::Landlock];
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
    pub async fn supervisor(self: &Arc<Self>, level: Level) -> Result<Arc<Supervisor>, Error> {
        let backend = if level.unsandboxed {
            Backend::new(BackendKind::Off)
        } else {
            self.chosen_backend().await.clone()
        };
        if backend.kind == BackendKind::None {
            return Err(Error::NoBackend(backend.reasons.join("; ")));
        }
        if let Some(supervisor) =
            self.fixed(&backend, level).ok().and_then(|fixed| self.running(level, &fixed))
        {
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
        *lock(&self.claims) = None;
        lock(&self.user_folders).clear();
    }

    fn fixed(&self, backend: &Backend, level: Level) -> io::Result<Fixed> {
        // Seatbelt has no mounts, but its profile names the same paths.
        let reach = (backend.kind == BackendKind::Seatbelt).then(|| self.reach(level)).transpose()?;
        let has_mounts = backend.kind.has_namespaces() || reach.is_some();
        Ok(Fixed { mounts: if has_mounts { mounts(&self.layout, level) } else { Vec::new() }, reach })
    }

    fn running(&self, level: Level, fixed: &Fixed) -> Option<Arc<Supervisor>> {
        let current = lock(&self.current);
        let running = current.get(&level).filter(|running| running.fixed == *fixed)?;
        Some(running.supervisor.clone())
    }
}
