//! A session's sandbox: its policy from the settings, and the loop's view of it.

use std::{os::unix::ffi::OsStrExt, path::Path, sync::Arc};

use async_trait::async_trait;
use lair_agent::{Job, JobOutcome, Log, Workspace};
use lair_config::{Host, Overrides, SandboxMode, Settings};
use lair_protocol::{NoticeLevel, Stream};
use lair_sandbox::{Command, Mode, Policy, Sandbox};
use tokio_util::sync::CancellationToken;

use crate::{Error, extras::Extras, journal::Journal, models::Models};

/// The sandbox that a session in `workspace` gets under these settings.
pub fn sandbox(
    host: &Host,
    workspace: &Path,
    settings: &Settings,
    flags: &Overrides,
    extras: &Extras,
) -> Result<Sandbox, Error> {
    // One project's commands must not be able to poison the packages that another builds with.
    let project = blake3::hash(extras.project(workspace).as_os_str().as_bytes()).to_hex();
    let policy = Policy {
        mode: match settings.sandbox.mode {
            SandboxMode::ReadOnly => Mode::ReadOnly,
            SandboxMode::Workspace | SandboxMode::Container => Mode::Workspace,
            SandboxMode::Off => Mode::Off,
        },
        workspace: workspace.to_owned(),
        writable: settings.sandbox.writable.clone(),
        network: settings.sandbox.network,
        user_home: host.user_home().map(Path::to_owned),
        hidden: vec![host.config_dir().to_owned(), host.data_dir().to_owned()],
        protected: flags.config_file.iter().filter_map(|file| std::path::absolute(file).ok()).collect(),
        cache_dir: host.cache_dir().join("packages").join(&project[..16]),
        env: host.vars().map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        secret_vars: Models::secret_vars(settings),
        pass_vars: settings.sandbox.pass_env.clone(),
        helper: helper()?,
    };
    Sandbox::new(policy).map_err(Error::usage)
}

/// The executable that supervises processes, which is lair's own.
pub(crate) fn helper() -> Result<std::path::PathBuf, Error> {
    std::env::current_exe()
        .map_err(|error| Error::Failed(format!("cannot find lair's own executable: {error}")))
}

/// Lets the user's browser reach the servers that the agent starts.
pub(crate) fn forward_ports(sandbox: &Sandbox, journal: &Arc<Journal>) {
    let journal = Arc::downgrade(journal);
    sandbox.forward_ports(move |inner, host| {
        if let Some(journal) = journal.upgrade() {
            journal.notify(
                NoticeLevel::Info,
                format!("Port {inner} of the sandbox is open at http://127.0.0.1:{host}"),
            );
        }
    });
}

pub(crate) struct Sandboxed(pub Arc<Sandbox>);

#[async_trait]
impl Workspace for Sandboxed {
    async fn run(
        &self,
        job: Job<'_>,
        output: &(dyn for<'a> Fn(Stream, &'a str) + Sync),
        interrupt: &CancellationToken,
    ) -> Result<JobOutcome, String> {
        let command = Command::shell(job.command).timeout(job.timeout).stdin(job.stdin.unwrap_or_default());
        let command = job.env.into_iter().fold(command, |command, (name, value)| command.env(name, value));
        let finished = self.0.run(command, output, interrupt).await.map_err(|error| error.to_string())?;
        let succeeded = finished.success();
        Ok(JobOutcome {
            succeeded,
            report: if succeeded { finished.output.to_string() } else { finished.to_string() },
        })
    }

    fn real_name(&self, path: &str) -> Option<String> {
        self.0.resolve_read(path).ok().map(|real| self.0.display(&real))
    }
}
