//! What one command gets beyond what its supervisor gives every command.

use std::path::PathBuf;
use std::sync::Arc;

use lair_protocol::Permission;

use super::hints::Limits;
use super::{Command, git_line};
use crate::confine::FileRules;
use crate::environment::{Variables, downloads, lfs, pnpm};
use crate::home::{self, Watch};
use crate::layout::real_path;
use crate::network::Pass;
use crate::policy::Level;
use crate::supervisor::Invocation;
use crate::{Access, BackendKind, Error, Mode, Sandbox};

#[derive(Default)]
pub(super) struct Preparation {
    pub env: Variables,
    pub files: Option<FileRules>,
    pub limits: Option<Limits>,
    /// If it reaches hosts through the proxy.
    pub pass: Option<Arc<Pass>>,
}

impl Sandbox {
    pub(super) async fn level_for(&self, command: &Command) -> Result<Level, Error> {
        let level = self.level(Access { network: self.gets_network(command).await, ..command.access });
        if level.unsandboxed {
            return Ok(level);
        }
        let checks_out = matches!(&command.invocation, Invocation::Line(line) if level.git_write && git_line::checks_out(line));
        let read_only = command.read_only || self.is_read_only();
        // Each level has a sandbox of its own, so none is started that would be the same as another.
        Ok(Level {
            checkout: checks_out && self.layout.settings.iter().any(|path| path.exists()),
            whole_tree: (checks_out || command.works_above) && !read_only && self.work_tree().is_some(),
            read_only: read_only && self.layout.mode != Mode::ReadOnly,
            hides_unreadable: !command.is_users && self.finds_unreadable(level.git_write).await?,
            ..level
        })
    }

    async fn gets_network(&self, command: &Command) -> bool {
        if command.access.network || self.is_confined() || self.has_whole_network() {
            return command.access.network;
        }
        let has_hosts = !command.hosts.is_empty() || !self.launcher.policy.hosts.is_empty();
        let lacks_filter = has_hosts && !self.filters_hosts().await;
        lacks_filter && !command.hosts.is_empty()
            || command.is_users && self.gate.granted().contains(&Permission::Network)
    }

    async fn finds_unreadable(&self, writes_git: bool) -> Result<bool, Error> {
        if self.layout.unreadable.is_empty() {
            return Ok(false);
        }
        let (launcher, layout) = (self.launcher.clone(), self.layout.clone());
        let search = move || layout.unreadable.search(&launcher.policy, &layout.workspace, writes_git);
        tokio::task::spawn_blocking(search).await.map_err(|error| Error::Start(error.to_string()))??;
        Ok(!self.layout.unreadable.paths(writes_git).is_empty())
    }

    /// A mount hides a file but not its history, which is the first thing that a model tries when a read is refused.
    fn forbidden_in(&self, line: &str, command: &Command) -> Option<PathBuf> {
        if command.is_users || self.layout.unreadable.is_empty() {
            return None;
        }
        let folder = command.directory.clone().and_then(|directory| self.find_folder(directory).ok());
        let starts =
            [folder.as_deref().unwrap_or(self.workspace()), self.work_tree().unwrap_or(self.workspace())];
        let mut files =
            git_line::stored_files(line).flat_map(|path| starts.map(|start| real_path(&start.join(path))));
        files.find(|file| self.layout.unreadable.covers(file))
    }

    pub(super) async fn prepare(&self, level: Level, command: &Command) -> Result<Preparation, Error> {
        self.launcher.prepare(level)?;
        if level.unsandboxed {
            return Ok(Preparation::default());
        }
        let (policy, backend) = (&self.launcher.policy, self.launcher.chosen_backend().await);
        let line = match &command.invocation {
            Invocation::Line(line) => line,
            Invocation::Program { program, .. } => program,
        };
        // It would get as far as the read-only settings, and leave a repository without its history.
        if level.git_write
            && let Some(git) = git_line::deleted(line, &self.layout.repositories(), &self.layout.workspace)
        {
            return Err(Error::DeletesRepository(git.clone()));
        }
        if let Some(file) = self.forbidden_in(line, command) {
            return Err(Error::ReadsForbidden(file));
        }
        self.advise(backend);
        let is_proxied = !level.network && backend.kind.filters_hosts();
        let pass = match self.is_confined() {
            true => (is_proxied && !policy.hosts.is_empty()).then(|| self.gate.pass(&[])),
            false => is_proxied.then(|| self.gate.pass(&command.hosts)),
        };
        let allowed = pass.as_ref().map(|pass| self.gate.allowed(Some(pass))).unwrap_or_default();
        let can_download = |tool: &str| level.network || self.gate.has_registry_of(tool, &allowed);
        let mut env = downloads::variables(policy, &self.layout, can_download);
        env.extend(pass.iter().flat_map(|pass| self.proxy_variables(pass, backend.kind)));
        let home = self.launcher.home().await;
        env.extend(home.into_iter().flat_map(|home| home::variables(policy, home)));
        if !level.git_write {
            env.extend(lfs::scratch_storage(policy, &self.layout).into_iter().flatten());
        }
        env.extend(pnpm::variables(&self.layout, line, backend.kind.has_namespaces()));
        let watch = home.map(|home| Watch::new(home, line));
        if !command.is_users {
            env.extend(self.git_without_unreadable());
        }
        let services = allowed.iter().filter(|host| host.is_loopback());
        let limits = Limits {
            layout: self.layout.clone(),
            backend: backend.kind,
            level,
            guarded: self.layout.guarded(),
            line: line.chars().take(4096).collect(),
            home: watch,
            pass: pass.clone(),
            open_ports: services.filter_map(|host| host.port()).collect(),
        };
        let files = (backend.kind == BackendKind::Landlock).then(|| self.launcher.file_rules(backend, level));
        Ok(Preparation { env, files, limits: Some(limits), pass })
    }
}
