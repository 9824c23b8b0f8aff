//! Starts a supervisor under each back end.

use std::ffi::OsString;
use std::io;
use std::sync::Arc;

use super::{Launcher, Running};
use crate::confine::bubblewrap::{self, Network};
use crate::confine::mounts::Mount;
use crate::confine::{self, Grant, Restrictions, Rule, abi, seatbelt};
use crate::layout::TMP;
use crate::supervisor::{Launch, Loopback, Setup, Supervisor};
use crate::{Access, Backend, BackendKind, environment, lock};

impl Launcher {
    pub(super) fn start(&self, backend: &Backend, level: Access) -> io::Result<Arc<Supervisor>> {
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
                let arguments = seatbelt::arguments(&confine::rules(&self.layout, level), level.network);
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
        let mut rules = confine::rules(&self.layout, level);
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
