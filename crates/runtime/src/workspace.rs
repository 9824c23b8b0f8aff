//! A session's sandbox: its policy from the settings, and the loop's view of it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use lair_agent::{Job, JobOutcome, Log, Workspace};
use lair_config::{Host, Overrides, SandboxMode, Settings, sections::ContainerSettings};
use lair_protocol::{NoticeLevel, Stream};
use lair_sandbox::{Access, Bounds, Command, Container, Exit, Mode, Policy, Sandbox};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::{Error, clean, extras::Extras, journal::Journal, models::Models};

const MAX_STREAM_BYTES: usize = 64 << 10;

/// The sandbox that a session in `workspace` gets under these settings.
pub fn open_sandbox(
    host: &Host,
    workspace: &Path,
    settings: &Settings,
    flags: &Overrides,
    extras: &Extras,
) -> Result<Sandbox, Error> {
    let cache_dir = clean::use_cache(host, &extras.project(host, workspace), extras.is_confined);
    let config_file = flags.config_file.as_ref().and_then(|file| std::path::absolute(file).ok());
    let mut hidden = vec![host.config_dir().to_owned(), host.data_dir().to_owned()];
    hidden.extend(extras.sealed_from.iter().flatten().cloned());
    // The `--config` file may hold keys and tokens, which a server's clients must not get through their agents.
    let has_clients =
        extras.is_confined || settings.server.tokens.len() + settings.server.skipped_tokens.len() > 0;
    hidden.extend(config_file.clone().filter(|_| has_clients));
    // The settings of a worktree or a copy were loaded for another folder.
    host.keep_off_path(lair_host::projects_around(workspace));
    let policy = Policy {
        mode: match settings.sandbox.mode {
            SandboxMode::ReadOnly => Mode::ReadOnly,
            SandboxMode::Off => Mode::Off,
            _ => Mode::Workspace,
        },
        workspace: workspace.to_owned(),
        writable: settings.sandbox.writable.clone(),
        network: settings.sandbox.network,
        hosts: settings.sandbox.hosts.clone(),
        unreadable: unreadable(settings, workspace),
        user_home: host.user_home().map(Path::to_owned),
        hidden,
        protected: config_file.into_iter().collect(),
        cache_dir,
        env: host.vars().map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        secret_vars: Models::secret_vars(settings),
        pass_vars: settings.sandbox.pass_env.clone(),
        helper: helper()?,
        container: container(settings),
        is_confined: extras.is_confined,
        bounds: extras.is_confined.then_some(Bounds {
            memory_mb: settings.sandbox.confined_memory_mb,
            processes: settings.sandbox.confined_processes,
        }),
        project: extras.project.clone(),
        replica: extras
            .replica
            .clone()
            .or_else(|| extras.worktree(host, workspace)?.replica(host, workspace)),
    };
    Sandbox::new(policy).map_err(Error::usage)
}

/// What the deny rules keep from the model, each glob with the folder that it starts at.
fn unreadable(settings: &Settings, workspace: &Path) -> Vec<(PathBuf, String)> {
    let rules = &settings.rules;
    let from_above = rules.from_above.iter().filter(|(rule, _)| rules.deny.contains(rule));
    let from_above = from_above.map(|(rule, way_down)| (rule, way_down.iter().count()));
    let mut found = Vec::new();
    for (rule, levels_up) in rules.deny.iter().map(|rule| (rule, 0)).chain(from_above) {
        let folder = workspace.ancestors().nth(levels_up).unwrap_or(workspace);
        let start = |glob: &str| if glob.starts_with('/') { Path::new("/") } else { folder }.to_owned();
        found.extend(lair_agent::unreadable_under(rule).into_iter().map(|glob| (start(&glob), glob)));
    }
    found
}

pub(crate) fn container(settings: &Settings) -> Option<Container> {
    let ContainerSettings { engine, image, user, cpus, memory_mb, max_processes, when_read_only } =
        settings.container.clone();
    let mode = settings.sandbox.mode;
    let is_wanted = mode == SandboxMode::Container || mode == SandboxMode::ReadOnly && when_read_only;
    is_wanted.then_some(Container { engine, image, user, cpus, memory_mb, max_processes })
}

/// The executable that supervises processes, which is lair's own.
pub(crate) fn helper() -> Result<std::path::PathBuf, Error> {
    std::env::current_exe()
        .map_err(|error| Error::Failed(format!("cannot find lair's own executable: {error}")))
}

/// Tells the user what the sandbox lacks on this machine, and how to get it.
pub(crate) fn pass_on_advice(sandbox: &Sandbox, journal: &Arc<Journal>) {
    let journal = Arc::downgrade(journal);
    sandbox.on_advice(move |advice| {
        if let Some(journal) = journal.upgrade() {
            journal.notify(NoticeLevel::Info, advice.to_owned());
        }
    });
}

/// The port on the host that each port of the sandbox has got.
pub(crate) type Ports = Mutex<BTreeMap<u16, u16>>;

/// Lets the user's browser reach the servers that the agent starts.
pub(crate) fn forward_ports(sandbox: &Sandbox, journal: &Arc<Journal>, ports: Arc<Ports>) {
    let journal = Arc::downgrade(journal);
    sandbox.forward_ports(move |inner, host| {
        ports.lock().insert(inner, host);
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
        let access =
            Access { git_write: job.may_write_git, unsandboxed: job.is_unsandboxed, ..Access::default() };
        let command =
            command.users_own().works_above(job.works_above).read_only(job.is_read_only).access(access);
        // Outside the sandbox, a line such as `./notify.sh` must not run what the model has written.
        let command = if job.is_unsandboxed { command.directory("/") } else { command };
        let command = job.env.into_iter().fold(command, |command, (name, value)| command.env(name, value));
        let (mut stdout, mut stderr) = (String::new(), String::new());
        let show = |stream, text: &str| {
            let kept = if stream == Stream::Stdout { &mut stdout } else { &mut stderr };
            kept.extend((kept.len() < MAX_STREAM_BYTES).then_some(text));
            output(stream, text);
        };
        let finished = self.0.run(command, show, interrupt).await.map_err(|error| error.to_string())?;
        let succeeded = finished.success();
        Ok(JobOutcome {
            succeeded,
            code: if let Exit::Code(code) = finished.exit { Some(code) } else { None },
            stdout,
            stderr,
            report: if succeeded { finished.output.to_string() } else { finished.to_string() },
            refusal: finished.hint.filter(|_| !succeeded),
        })
    }

    fn root(&self) -> &Path {
        self.0.workspace()
    }

    fn hand_over(&self, name: &str, text: &str) -> Option<String> {
        self.0.put_in_temp(name, text).ok().map(|path| path.display().to_string())
    }

    fn real_name(&self, path: &str) -> Option<String> {
        self.0.resolve_read(path).ok().map(|real| self.0.display(&real))
    }
}
