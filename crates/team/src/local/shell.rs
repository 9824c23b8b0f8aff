//! A sandbox in a worktree, for the user's own commands.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use lair_config::Host;
use lair_protocol::{Arguments, Tool, ToolContext, ToolError, ToolOutput, ToolSpec};
use lair_sandbox::{Access, Command, Exit, Sandbox};
use lair_secrets::Secrets;
use tokio_util::sync::CancellationToken;

use super::Place;
use crate::{Error, Preparation, Verdict};

/// How much of a failed command's output is kept as evidence.
pub(super) const EVIDENCE_BYTES: usize = 12_000;
/// Python would reuse stale bytecode for a changed file with the same size and time.
pub const NO_BYTECODE: (&str, &str) = ("PYTHONDONTWRITEBYTECODE", "1");

/// The user's line that fetches dependencies, and so gets the network.
pub fn setup_command(line: &str, timeout: Duration) -> Command {
    let access = Access { network: true, ..Access::default() };
    Command::shell(line).users_own().env(NO_BYTECODE.0, NO_BYTECODE.1).access(access).timeout(timeout)
}

pub(super) struct Shell {
    pub sandbox: Arc<Sandbox>,
    pub secrets: Arc<Secrets>,
    pub timeout: Duration,
    setup: Option<String>,
}

impl Shell {
    pub async fn open(host: &Host, place: &Place, preparation: &Preparation) -> Result<Self, Error> {
        let Place { workspace, options, settings } = place;
        let sandbox =
            lair_runtime::open_sandbox(host, workspace, settings, &options.overrides, &options.extras)?;
        let sandbox = Arc::new(sandbox);
        let secrets = lair_runtime::mask_commands(host, settings, &sandbox).await;
        let timeout = Duration::from_secs(preparation.command_seconds);
        Ok(Self { sandbox, secrets, timeout, setup: preparation.setup.clone() })
    }

    /// A command that names the user's checkout is meant for the worktree.
    pub fn redirected(&self, line: &str) -> String {
        let redirected = self.sandbox.replica().map(|replica| replica.redirect_sources(line.as_ref()));
        redirected.map_or_else(|| line.to_owned(), |line| line.to_string_lossy().into_owned())
    }

    /// Runs the setup command, and returns what came of it unless it passed. A registry may fail for a moment, so it
    /// gets two tries.
    pub async fn set_up(&self, stop: &CancellationToken) -> Result<Option<Verdict>, Error> {
        match self.try_setup(stop).await? {
            Some(Verdict::SetupFailed { .. }) => self.try_setup(stop).await,
            other => Ok(other),
        }
    }

    async fn try_setup(&self, stop: &CancellationToken) -> Result<Option<Verdict>, Error> {
        let Some(line) = &self.setup else { return Ok(None) };
        let command = setup_command(&self.redirected(line), self.timeout).max_output_bytes(EVIDENCE_BYTES);
        let finished = self.sandbox.run(command, |_, _| {}, stop).await?;
        let output = format!("{}\n[{}]", finished.output.to_string().trim_end(), finished.exit);
        Ok(match finished.exit {
            Exit::Interrupted => Some(Verdict::Stopped),
            _ if finished.success() => None,
            _ => Some(Verdict::SetupFailed { command: line.clone(), output: output.trim_start().to_owned() }),
        })
    }
}

/// `run_setup`. The line is the user's, so a Kobold reaches the network only through it.
#[async_trait]
impl Tool for Shell {
    fn spec(&self) -> ToolSpec {
        let line = self.setup.as_deref().unwrap_or_default();
        let description = format!("Run `{line}` again, with the network, after you have added a dependency.");
        ToolSpec::new("run_setup", description, serde_json::json!({"type": "object", "properties": {}}))
    }

    async fn run(&self, _: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        match self.try_setup(context.interrupted()).await.map_err(|error| ToolError(error.to_string()))? {
            None => Ok(ToolOutput::text("It passed.")),
            Some(Verdict::SetupFailed { output, .. }) => Err(ToolError(output)),
            Some(_) => Err(ToolError("It was interrupted.".to_owned())),
        }
    }
}
