//! Starts a supervisor under each back end.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Fixed, Launcher, Running};
use crate::confine::mounts::Mount;
use crate::confine::view::View;
use crate::confine::{Restrictions, abi, bubblewrap, sockets};
use crate::policy::Level;
use crate::supervisor::{Loopback, Reply, Request, Setup, Supervisor, Wrapper};
use crate::{Backend, BackendKind, environment, lock};

const MAX_RETRIES: usize = 5;

impl Launcher {
    pub(super) fn start(&self, backend: &Backend, level: Level) -> io::Result<Arc<Supervisor>> {
        let _starting = lock(&self.starting);
        self.prepare(level).map_err(io::Error::other)?;
        let mut attempts = 0..MAX_RETRIES;
        loop {
            let fixed = self.fixed(backend, level)?;
            let must_cover = backend.kind.has_namespaces() && backend.landlock_abi < abi::UNIX_SOCKETS;
            let sockets = if must_cover { sockets::host_sockets(&self.layout) } else { Vec::new() };
            let started = self.start_with(backend, level, &fixed, &sockets);
            // Something that was to be mounted or covered may have been removed in that moment.
            let mounted = fixed.mounts.iter().map(|mount| mount.rule.path());
            let mut paths = mounted.chain(sockets.iter().map(PathBuf::as_path));
            if started.is_ok() || paths.all(Path::exists) || attempts.next().is_none() {
                return started;
            }
        }
    }

    fn start_with(
        &self,
        backend: &Backend,
        level: Level,
        fixed: &Fixed,
        sockets: &[PathBuf],
    ) -> io::Result<Arc<Supervisor>> {
        if let Some(supervisor) = self.running(level, fixed) {
            return Ok(supervisor);
        }
        let mounts = &fixed.mounts;
        let supervisor = Arc::new(match backend.kind {
            BackendKind::Bubblewrap => {
                let program = self.layout.find_program(&self.policy, "bwrap");
                let program = program.ok_or_else(|| io::Error::other("bwrap is not on the PATH"))?;
                self.start_in_namespaces(Some(&program), backend.landlock_abi, level, mounts, sockets)?
            }
            BackendKind::Namespaces => {
                self.start_in_namespaces(None, backend.landlock_abi, level, mounts, sockets)?
            }
            BackendKind::Landlock => self.start_landlock(backend, level)?,
            BackendKind::Seatbelt => {
                self.start_seatbelt(level, fixed.reach.as_ref().ok_or(io::ErrorKind::Unsupported)?)?
            }
            BackendKind::Off => self.launch(Wrapper::default(), None, &self.setup(level, None))?,
            BackendKind::Container | BackendKind::None => return Err(io::ErrorKind::Unsupported.into()),
        });
        lock(&self.started).push(Arc::downgrade(&supervisor));
        let _replaced = lock(&self.current)
            .insert(level, Running { supervisor: supervisor.clone(), fixed: fixed.clone() });
        Ok(supervisor)
    }

    /// Without bubblewrap's path, the supervisor makes the namespaces itself.
    fn start_in_namespaces(
        &self,
        bubblewrap: Option<&Path>,
        landlock_abi: u32,
        level: Level,
        mounts: &[Mount],
        sockets: &[PathBuf],
    ) -> io::Result<Supervisor> {
        let launch = |has_own_network, loopback| {
            let view = View::new(&self.layout, mounts, sockets, has_own_network);
            let wrapper = bubblewrap.map(|program| bubblewrap::wrapper(program, &view)).transpose()?;
            let restrictions = Restrictions {
                landlock_abi,
                internet_sockets: true,
                // Abstract sockets belong to a network, so sharing the host's shares them too.
                unix_sockets: !level.network || landlock_abi >= abi::SCOPES,
                overrides_modes: view.overrides_modes,
                view: wrapper.is_none().then_some(view),
                mounts: if self.layout.is_confined { mounts.to_vec() } else { Vec::new() },
            };
            self.launch(wrapper.unwrap_or_default(), loopback, &self.setup(level, Some(restrictions)))
        };
        if level.network {
            return launch(false, None);
        }
        // Where joining is forbidden, a loopback of its own is the next best thing.
        if let Some(Ok(joined)) = self.loopback.get().map(|it| launch(false, Some(it.clone()))) {
            return Ok(joined);
        }
        let supervisor = launch(true, None)?;
        if let Ok(loopback) = Loopback::of(&supervisor) {
            let _ = self.loopback.set(Arc::new(loopback));
        }
        Ok(supervisor)
    }

    fn start_landlock(&self, backend: &Backend, level: Level) -> io::Result<Supervisor> {
        let landlock_abi = backend.landlock_abi;
        if landlock_abi < abi::RENAME {
            return Err(io::Error::other("it needs Linux 5.19 or later, with Landlock enabled"));
        }
        if self.layout.is_confined && landlock_abi < abi::SCOPES {
            return Err(io::Error::other("before Linux 6.12, it lets a command signal others' processes"));
        }
        let restrictions = Restrictions {
            landlock_abi,
            internet_sockets: level.network,
            unix_sockets: landlock_abi >= abi::UNIX_SOCKETS,
            overrides_modes: self.layout.overrides_modes(),
            view: None,
            mounts: Vec::new(),
        };
        let supervisor = self.launch(Wrapper::default(), None, &self.setup(level, Some(restrictions)))?;
        match supervisor.ask(&Request::Probe(self.file_rules(backend, level)))? {
            Reply::Exited(0) => Ok(supervisor),
            Reply::Failed(reason) => Err(io::Error::other(reason)),
            _ => {
                Err(io::Error::other("lair may not read its commands' memory. See kernel.yama.ptrace_scope"))
            }
        }
    }

    pub(super) fn setup(&self, level: Level, restrictions: Option<Restrictions>) -> Setup {
        let bash = self.layout.find_program(&self.policy, "bash");
        let bash = bash.filter(|bash| level.unsandboxed || self.layout.shows(bash));
        Setup {
            shell: bash.map_or_else(|| "/bin/sh".into(), Into::into),
            workspace: self.layout.workspace.clone().into(),
            env: environment::base(&self.policy, &self.layout, !level.unsandboxed),
            restrictions,
        }
    }

    pub(super) fn launch(
        &self,
        wrapper: Wrapper,
        loopback: Option<Arc<Loopback>>,
        setup: &Setup,
    ) -> io::Result<Supervisor> {
        Supervisor::start(&self.helper, wrapper, loopback, setup)
    }
}
