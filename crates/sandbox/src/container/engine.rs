//! Finding an engine that works and has the image.

use std::ffi::OsStr;
use std::fmt;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use super::Container;
use crate::Policy;
use crate::environment::{self, Variables};
use crate::layout::Layout;
use crate::trusted::search_path;

const PODMAN: &str = "podman";
const ENGINES: [&str; 2] = [PODMAN, "docker"];

/// How long an engine may take to answer a question.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub(crate) struct Engine {
    name: String,
    pub(super) container: Container,
    pub(super) user: (u32, u32),
    program: PathBuf,
    /// The engine's own, with `DOCKER_HOST` and the like. The container gets none of it unasked.
    env: Variables,
}

impl Engine {
    /// Otherwise says what is wrong with each engine.
    pub async fn find(container: &Container, policy: &Policy, layout: &Layout) -> Result<Self, String> {
        let user = container.user(layout).map_err(|error| error.to_string())?;
        let image = &container.image;
        if !image.starts_with(|first: char| first.is_ascii_alphanumeric()) {
            return Err(format!("`container.image` is {image:?}, which is not the name of an image"));
        }
        let names = container.engine.as_deref().map_or(ENGINES.to_vec(), |name| vec![name]);
        let mut problems = Vec::new();
        for name in &names {
            let Some(program) = layout.find_program(policy, name) else { continue };
            let mut env = environment::without_secrets(policy);
            env.insert("PATH".into(), search_path(&layout.workspace, &layout.writable, &policy.env).joined());
            let env = env.into_iter().collect();
            let engine = Self { name: (*name).into(), container: container.clone(), user, program, env };
            match engine.check().await {
                Ok(()) => return Ok(engine),
                Err(problem) => problems.push(problem),
            }
        }
        if problems.is_empty() {
            return Err(format!(
                "there is no {} on the PATH. Install one, or choose another --sandbox",
                names.join(" or ")
            ));
        }
        Err(problems.join("; "))
    }

    async fn check(&self) -> Result<(), String> {
        let (name, image) = (&self.name, &self.container.image);
        if self.ask(&["image", "inspect", image]).await.is_ok() {
            return Ok(());
        }
        Err(match self.ask(&["info"]).await {
            Err(error) => format!("{name} does not work: {error}"),
            Ok(()) => format!(
                "{name} has no image {image}. Build it, fetch it with `{name} pull {image}`, or name another in \
                 `container.image`"
            ),
        })
    }

    /// Runs one of the engine's commands, for its success alone.
    pub(super) async fn ask(&self, arguments: &[&str]) -> io::Result<()> {
        let mut command = self.command(arguments);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true);
        let output = tokio::time::timeout(PATIENCE, command.spawn()?.wait_with_output()).await;
        let output = output.map_err(|_| io::Error::other("it does not answer"))??;
        if output.status.success() {
            return Ok(());
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        let first = complaint.lines().find(|line| !line.trim().is_empty());
        Err(io::Error::other(first.map_or_else(|| output.status.to_string(), str::to_owned)))
    }

    pub(super) fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(&self.program);
        // In a group of its own, it has no share in a Ctrl-C.
        command.args(arguments).env_clear().envs(self.env.iter().cloned()).current_dir("/").process_group(0);
        command
    }

    pub(super) fn has_var(&self, name: &OsStr, value: &OsStr) -> bool {
        self.env.iter().any(|(own_name, own_value)| own_name == name && own_value == value)
    }

    pub(super) fn is_podman(&self) -> bool {
        self.name == PODMAN
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (user, group) = self.user;
        write!(formatter, "{}, image {}, user {user}:{group}", self.name, self.container.image)
    }
}
