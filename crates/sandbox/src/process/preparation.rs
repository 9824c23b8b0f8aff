//! What one command gets beyond what its supervisor gives every command.

use super::git_line;
use super::hints::Limits;
use crate::confine::FileRules;
use crate::environment::{Variables, downloads, lfs, pnpm};
use crate::home::{self, Watch};
use crate::policy::Level;
use crate::supervisor::Invocation;
use crate::{Access, BackendKind, Error, Mode, Sandbox};

#[derive(Default)]
pub(super) struct Preparation {
    pub env: Variables,
    pub files: Option<FileRules>,
    pub limits: Option<Limits>,
}

impl Sandbox {
    pub(super) fn level_for(&self, access: Access, invocation: &Invocation, works_above: bool) -> Level {
        let level = self.level(access);
        let checks_out =
            matches!(invocation, Invocation::Line(line) if level.git_write && git_line::checks_out(line));
        let may_write_above =
            !level.unsandboxed && self.layout.mode != Mode::ReadOnly && self.work_tree().is_some();
        // Each level has a sandbox of its own, so none is started that would be the same as another.
        Level {
            checkout: checks_out && self.layout.settings.iter().any(|path| path.exists()),
            whole_tree: (checks_out || works_above) && may_write_above,
            ..level
        }
    }

    pub(super) async fn prepare(&self, level: Level, invocation: &Invocation) -> Result<Preparation, Error> {
        self.launcher.prepare(level)?;
        if level.unsandboxed {
            return Ok(Preparation::default());
        }
        let (policy, backend) = (&self.launcher.policy, self.launcher.chosen_backend().await);
        let line = match invocation {
            Invocation::Line(line) => line,
            Invocation::Program { program, .. } => program,
        };
        // It would get as far as the read-only settings, and leave a repository without its history.
        if level.git_write
            && let Some(git) = git_line::deleted(line, &self.layout.repositories(), &self.layout.workspace)
        {
            return Err(Error::DeletesRepository(git.clone()));
        }
        self.advise(backend);
        let home = self.launcher.home().await;
        let mut env = downloads::variables(policy, &self.layout, level.network);
        env.extend(home.into_iter().flat_map(|home| home::variables(policy, home)));
        if !level.git_write {
            env.extend(lfs::scratch_storage(policy, &self.layout).into_iter().flatten());
        }
        env.extend(pnpm::variables(&self.layout, line, backend.kind.has_namespaces()));
        let watch = home.map(|home| Watch::new(home, line));
        Ok(Preparation {
            env,
            files: (backend.kind == BackendKind::Landlock).then(|| self.launcher.file_rules(backend, level)),
            limits: Some(Limits::new(self.layout.clone(), backend.kind, level, line, watch)),
        })
    }
}
