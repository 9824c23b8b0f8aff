//! The user's own commands around the model's work: the verify command and hooks.

use std::{path::PathBuf, time::Duration};

use lair_protocol::text::clip;
use lair_protocol::{Action, Event, Stream, ToolCall, ToolResult};
use serde_json::json;

use crate::{
    Change, Job, JobOutcome,
    policy::covers,
    runner::CallScope,
    turn::{Halt, Turn},
};

const VERIFY_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// How often in a turn a failed check goes back to the model.
const MAX_RETURNS: u32 = 3;

#[derive(Clone, Debug, Default)]
pub struct Hooks {
    /// A failure blocks the call.
    pub before_tool: Vec<Hook>,
    /// After a call that succeeded. Any output joins the result.
    pub after_tool: Vec<Hook>,
    /// When the model says that it is done, before `verify`. A failure goes back to the model.
    pub turn_end: Vec<Hook>,
    pub verify: Option<String>,
    /// Check nothing after a turn that only read and talked, as suits a chat.
    pub skip_when_unchanged: bool,
}

#[derive(Clone, Debug)]
pub struct Hook {
    /// Tool names, in which `*` matches anything. None means every tool.
    pub tools: Vec<String>,
    pub command: String,
    pub timeout: Duration,
    /// The way to the workspace from the folder in which the command runs.
    pub way_down: PathBuf,
}

impl Hooks {
    pub(crate) fn is_empty(&self) -> bool {
        self.verify.is_none()
            && [&self.before_tool, &self.after_tool, &self.turn_end].iter().all(|it| it.is_empty())
    }
}

impl Hook {
    fn applies_to(&self, call: &ToolCall) -> bool {
        self.tools.is_empty() || self.tools.iter().any(|pattern| covers(pattern, &call.name))
    }
}

impl Turn<'_> {
    /// Runs the checks in order. The first failure goes to the model, or ends the turn if too many have.
    pub(crate) async fn passes_checks(&self, resumed: bool, failures: &mut u32) -> Result<bool, Halt> {
        let hooks = &self.agent.runner.hooks;
        // A resumed turn may have made its changes before it stopped.
        if hooks.skip_when_unchanged && !resumed && !self.calls.has_changed() {
            return Ok(true);
        }
        let checks = hooks.turn_end.iter().map(|hook| (&hook.command, hook.timeout));
        let checks: Vec<_> =
            checks.chain(hooks.verify.iter().map(|command| (command, VERIFY_TIMEOUT))).collect();
        for (command, timeout) in checks {
            let Some(report) = self.check(command, timeout).await? else { continue };
            if *failures == MAX_RETURNS {
                return Err(Halt::failed(format!(
                    "`{command}` still fails after {MAX_RETURNS} attempts to fix it:\n{report}"
                )));
            }
            *failures += 1;
            let report = clip(&report, self.result_limit().await);
            self.tell_model(format!(
                "The work is not done: the check `{command}` failed. Fix the cause, and do not weaken the check.\n\n{report}"
            ))?;
            return Ok(false);
        }
        Ok(true)
    }

    /// Returns the report of a check that failed.
    async fn check(&self, command: &str, timeout: Duration) -> Result<Option<String>, Halt> {
        self.log.emit(Event::CheckStarted { command: command.to_owned() });
        let outcome = self.calls.run_job("", Job { command, timeout, env: Vec::new(), stdin: None }).await?;
        let JobOutcome { succeeded, report } =
            outcome.map_err(|cause| Halt::failed(format!("Cannot run `{command}`: {cause}")))?;
        let finished =
            Event::CheckFinished { command: command.to_owned(), passed: succeeded, output: report.clone() };
        self.log.commit(vec![finished])?;
        Ok((!succeeded).then_some(report))
    }
}

impl CallScope<'_> {
    /// The inner error tells the model which hook blocked the call.
    pub(crate) async fn run_before_hooks(&self, action: &Action) -> Result<Result<(), String>, Halt> {
        for hook in self.runner.hooks.before_tool.iter().filter(|hook| hook.applies_to(&action.call)) {
            let outcome = self.run_hook(hook, action, None).await?;
            if !outcome.succeeded {
                return Ok(Err(format!("Blocked by the hook `{}`:\n{}", hook.command, outcome.report)));
            }
        }
        Ok(Ok(()))
    }

    pub(crate) async fn run_after_hooks(&self, action: &Action, result: &mut ToolResult) {
        if result.is_error {
            return;
        }
        for hook in self.runner.hooks.after_tool.iter().filter(|hook| hook.applies_to(&action.call)) {
            // The call has run, so its result stands whatever stopped the hook.
            let Ok(outcome) = self.run_hook(hook, action, Some(result)).await else { return };
            if !outcome.succeeded || !outcome.report.trim().is_empty() {
                let verdict = if outcome.succeeded { "said" } else { "failed" };
                result.content += &format!("\n\nThe hook `{}` {verdict}:\n{}", hook.command, outcome.report);
            }
        }
    }

    async fn run_hook(
        &self,
        hook: &Hook,
        action: &Action,
        result: Option<&ToolResult>,
    ) -> Result<JobOutcome, Halt> {
        let Action { call, description } = action;
        let mut env = vec![("LAIR_TOOL", call.name.clone())];
        let file = description.paths.first().and_then(|path| self.runner.workspace.real_name(path));
        let file = file.map(|name| hook.way_down.join(name).display().to_string());
        // With `./`, a file's name cannot be taken for an option.
        env.extend(
            file.map(|name| ("LAIR_FILE", if name.starts_with('-') { format!("./{name}") } else { name })),
        );
        let input = json!({"tool": call.name, "arguments": call.arguments, "result": result.map(|result| &result.content)});
        let job = Job { command: &hook.command, timeout: hook.timeout, env, stdin: Some(input.to_string()) };
        let outcome = self.run_job(&call.call_id, job).await?;
        Ok(outcome.unwrap_or_else(|report| JobOutcome { succeeded: false, report }))
    }

    async fn run_job(&self, call_id: &str, job: Job<'_>) -> Result<Result<JobOutcome, String>, Halt> {
        self.unless_interrupted(self.runner.secrets.search(Vec::new())).await?;
        // The user has set this command, so it runs even if nothing can be saved.
        self.try_to_save(Change::Command).await?;
        let output = |stream: Stream, text: &str| {
            self.log.emit(Event::ToolOutput { call_id: call_id.to_owned(), stream, text: text.to_owned() });
        };
        let outcome = self.runner.workspace.run(job, &output, self.interrupt).await;
        self.runner.checkpoints.after(Change::Command).await;
        if self.interrupt.is_cancelled() { Err(Halt::interrupted()) } else { Ok(outcome) }
    }
}
