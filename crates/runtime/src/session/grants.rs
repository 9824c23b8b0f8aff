//! What the user has allowed a session, and giving or withdrawing that without being asked.

use std::path::Path;

use lair_agent::{Log, User};
use lair_protocol::{Event, HostRule, Permission};

use super::Session;
use crate::Error;

impl Session {
    /// Each grant, and whether it holds for all sessions of the workspace.
    pub fn grants(&self) -> Vec<(Permission, bool)> {
        let (user, mut grants) = (&self.services.user, Vec::<(Permission, bool)>::new());
        let always = user.remembered();
        for grant in user.grants() {
            if grants.iter().all(|(known, _)| *known != grant) {
                grants.push((grant.clone(), always.contains(&grant)));
            }
        }
        grants
    }

    /// Commands that are running keep what they have got.
    pub fn revoke(&self, revoked: Vec<Permission>) -> Result<(), Error> {
        let user = &self.services.user;
        user.given.lock().retain(|grant| !revoked.contains(grant));
        if let Some(project) =
            user.project.as_ref().filter(|_| user.remembered().iter().any(|it| revoked.contains(it)))
        {
            project.remove_approvals(&revoked)?;
        }
        let is_in_log = self.services.journal.conversation().grants().iter().any(|it| revoked.contains(it));
        if is_in_log { self.change_grants(Vec::new(), revoked) } else { Ok(()) }
    }

    /// Lets commands, checks and `web_fetch` reach a host for the rest of the session.
    pub fn allow_host(&self, host: &str) -> Result<Permission, Error> {
        let host: HostRule = host.parse().map_err(Error::usage)?;
        let grant =
            self.services.sandbox.need_for_fetch(&host).unwrap_or_else(|| Permission::Host(host.to_string()));
        self.widen(grant.clone()).map(|()| grant)
    }

    /// Makes one more folder writable. It holds once the session is opened again, since undo must then cover the folder.
    pub fn add_folder(&self, folder: &str) -> Result<Permission, Error> {
        let named =
            self.workspace().join(lair_host::expand_tilde(Path::new(folder), self.services.host.user_home()));
        let real = named.canonicalize().ok().filter(|real| real.is_dir() && !folder.is_empty());
        let real = real.ok_or_else(|| Error::Usage(format!("there is no folder {folder:?}")))?;
        if !self.services.sandbox.is_readable(&real) {
            return Err(Error::Usage(format!("{folder} holds credentials or lair's own data")));
        }
        let _idle = self.claim()?;
        let grant = Permission::Folder(real.display().to_string());
        self.widen(grant.clone()).map(|()| grant)
    }

    fn widen(&self, grant: Permission) -> Result<(), Error> {
        if self.services.user.project.is_none() {
            return Err(Error::usage("only the operator's own sessions can be given more access"));
        }
        self.change_grants(vec![grant], Vec::new())
    }

    fn change_grants(&self, added: Vec<Permission>, revoked: Vec<Permission>) -> Result<(), Error> {
        self.services.journal.commit(vec![Event::GrantsChanged { added, revoked }])?;
        self.store_mode()
    }
}
