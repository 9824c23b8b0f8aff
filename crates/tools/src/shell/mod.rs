//! The tools that run commands.

mod aliases;
mod check;
mod history;
mod jobs;
mod run;

use std::sync::Arc;
use std::time::Duration;

pub use history::open_jobs;
pub use jobs::Jobs;
use lair_protocol::{Description, HostRule, Permission, Tool, ToolCall, ToolError, ToolOutput};
use lair_sandbox::{Access, Command, Sandbox};
pub(crate) use run::describe as describe_run;

/// Room in a result for the exit status, a hint and the spill file's path.
pub(crate) const NOTES_BYTES: usize = 2_000;

/// How long a job is watched after its start or its input: a typo fails at once, and most servers are up by then.
const FIRST_LOOK: Duration = Duration::from_secs(1);

/// What applies to a command unless the model says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShellLimits {
    pub default_timeout: Duration,
    /// How much of the output's beginning and end a result holds. It is lowered to what fits in one.
    pub max_output_bytes: usize,
}

impl Default for ShellLimits {
    fn default() -> Self {
        Self {
            default_timeout: Duration::from_secs(120),
            max_output_bytes: Command::DEFAULT_MAX_OUTPUT_BYTES,
        }
    }
}

/// `run_command` and `check_command`. Background commands end when `jobs` is dropped.
pub fn shell_tools(sandbox: Arc<Sandbox>, limits: ShellLimits, jobs: Arc<Jobs>) -> Vec<Arc<dyn Tool>> {
    vec![
        Arc::new(run::RunCommand { sandbox: sandbox.clone(), limits, jobs: jobs.clone() }),
        Arc::new(check::CheckCommand { sandbox, jobs }),
    ]
}

pub(crate) fn describe(call: &ToolCall) -> Option<Description> {
    run::describe(call).or_else(|| check::describe(call))
}

async fn needs(sandbox: &Sandbox, access: Access, hosts: &[HostRule]) -> Vec<Permission> {
    let mut needs = sandbox.needs(access).await;
    if !needs.contains(&Permission::Network) && !needs.contains(&Permission::Unsandboxed) {
        needs.extend(sandbox.needs_for_hosts(hosts).await);
    }
    needs
}

fn result(succeeded: bool, text: String) -> Result<ToolOutput, ToolError> {
    if succeeded { Ok(ToolOutput::text(text)) } else { Err(ToolError(text)) }
}

/// Puts a remark in brackets on a line of its own.
pub(crate) fn with_note(text: impl ToString, note: &str) -> String {
    let text = text.to_string();
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    format!("{text}{gap}[{note}]")
}
