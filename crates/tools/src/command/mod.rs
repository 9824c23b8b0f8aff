//! The one executor of command tools: check the call, record it, run it without a shell, record how it ended.

mod argv;
mod recognise;
mod retries;

use std::sync::Arc;

use async_trait::async_trait;
use lair_catalog::CommandTool;
use lair_config::TargetScope;
use lair_protocol::{
    Arguments, MAX_RESULT_BYTES, Permission, Tool, ToolCall, ToolContext, ToolError, ToolOutput, ToolSpec,
};
use lair_sandbox::{Access, Command, Exit, Sandbox};

pub use self::argv::Invocation;
pub use self::recognise::{example, recognise};
pub use self::retries::Retries;
use crate::shell::{NOTES_BYTES, with_note};

const NOT_FOUND: Exit = Exit::Code(127);

/// Where runs and refusals are recorded.
pub trait Audit: Send + Sync {
    fn refused(&self, call: &ToolCall, reason: &str);

    /// Returns the run's number. What cannot be recorded does not run.
    fn started(&self, call: &ToolCall, invocation: &Invocation) -> Result<i64, String>;

    fn ended(&self, run: i64, ending: &RunEnding);
}

pub enum RunEnding {
    Exited { exit: Exit, is_success: bool, output: String },
    NotStarted(String),
}

/// What all command tools of a session share.
pub struct Executor {
    pub sandbox: Arc<Sandbox>,
    pub scope: TargetScope,
    pub audit: Arc<dyn Audit>,
    /// `None` where no model of lair's makes the calls.
    pub retries: Option<Retries>,
    pub max_output_bytes: usize,
}

impl Executor {
    pub fn tool(self: &Arc<Self>, definition: Arc<CommandTool>) -> Arc<dyn Tool> {
        Arc::new(Runner { executor: self.clone(), tool: definition })
    }
}

struct Runner {
    executor: Arc<Executor>,
    tool: Arc<CommandTool>,
}

#[async_trait]
impl Tool for Runner {
    fn spec(&self) -> ToolSpec {
        self.tool.spec()
    }

    fn name(&self) -> String {
        self.tool.name.clone()
    }

    fn is_for_specialists(&self) -> bool {
        self.tool.has_targets()
    }

    async fn needs(&self, arguments: &Arguments) -> Vec<Permission> {
        // `run` refuses the same arguments, and nobody should be asked to confirm what cannot run.
        let Ok(invocation) = self.invocation(arguments) else { return Vec::new() };
        // A target inside the scope may be reached without asking for the network.
        let mut needs = self.executor.sandbox.needs(Access::default()).await;
        if self.tool.needs_confirmation {
            // The permission names the targets, so that a remembered approval does not cover other ones.
            let on = if invocation.targets.is_empty() { "" } else { " on " };
            needs.push(Permission::Tool(format!("{}{on}{}", self.tool.name, invocation.targets.join(", "))));
        }
        needs
    }

    fn refused(&self, call: &ToolCall, reason: &str) {
        self.executor.audit.refused(call, reason);
    }

    fn is_incidental(&self, line: &str) -> bool {
        line.starts_with('[') && line.contains(" bytes omitted; ")
    }

    async fn run(&self, arguments: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let call = ToolCall::from_value(
            context.call_id().to_owned(),
            self.tool.name.clone(),
            arguments.clone().into(),
        );
        let audit = &*self.executor.audit;
        let invocation = self.admit(arguments).map_err(|reason| {
            let reason = format!("Not run: {reason}");
            audit.refused(&call, &reason);
            ToolError(reason)
        })?;
        let run = audit.started(&call, &invocation);
        let run =
            run.map_err(|cause| ToolError(format!("Not run: the audit log cannot be written: {cause}")))?;
        // This outcome is recorded if the future is dropped, which kills the program.
        let ending = RunEnding::Exited { exit: Exit::Interrupted, is_success: false, output: String::new() };
        let mut open = OpenRun { audit, run, ending };
        open.ending = self.execute(&invocation, context).await;
        self.result(&invocation, &open.ending)
    }
}

impl Runner {
    fn invocation(&self, arguments: &Arguments) -> Result<Invocation, String> {
        let Executor { sandbox, scope, .. } = &*self.executor;
        let home = sandbox.resolve_read("~").ok();
        Invocation::new(&self.tool, arguments, scope, sandbox.workspace(), home.as_deref())
    }

    fn attempt(&self, invocation: &Invocation) -> retries::Attempt {
        (self.tool.name.clone(), invocation.targets.clone())
    }

    fn admit(&self, arguments: &Arguments) -> Result<Invocation, String> {
        let Executor { sandbox, retries, .. } = &*self.executor;
        let invocation = self.invocation(arguments)?;
        for path in &invocation.paths {
            sandbox.resolve_read(path).map_err(|error| format!("{error}."))?;
        }
        retries.iter().try_for_each(|retries| retries.check(&self.attempt(&invocation)))?;
        Ok(invocation)
    }

    async fn execute(&self, invocation: &Invocation, context: &dyn ToolContext) -> RunEnding {
        let Executor { sandbox, max_output_bytes, .. } = &*self.executor;
        // Where no sandbox works, `needs` has already asked the user to approve running without one.
        let unsandboxed = sandbox.needs(Access::default()).await.contains(&Permission::Unsandboxed);
        let start =
            if self.tool.starts_in_workspace { Command::program } else { Command::program_outside_workspace };
        let command = start(&invocation.program, invocation.arguments.clone())
            .access(Access { network: !invocation.targets.is_empty(), unsandboxed, ..Access::default() })
            .net_raw(self.tool.net_raw)
            .timeout(self.tool.timeout)
            .max_output_bytes((*max_output_bytes).min(MAX_RESULT_BYTES - NOTES_BYTES));
        // Unlike `Sandbox::run`, this leaves nothing behind that could go on sending after the recorded end.
        let process = match sandbox.spawn(command).await {
            Ok(process) => process,
            Err(error) => return RunEnding::NotStarted(error.to_string()),
        };
        let finished = process
            .finish(|stream, text| context.output(stream, &without_escapes(text)), context.interrupted())
            .await;
        RunEnding::Exited {
            exit: finished.exit,
            is_success: matches!(finished.exit, Exit::Code(code) if self.tool.success_codes.contains(&code)),
            output: without_escapes(&finished.output.to_string()),
        }
    }

    fn result(&self, invocation: &Invocation, ending: &RunEnding) -> Result<ToolOutput, ToolError> {
        let (retries, attempt) = (self.executor.retries.as_ref(), self.attempt(invocation));
        match ending {
            RunEnding::NotStarted(cause) => Err(ToolError(cause.clone())),
            RunEnding::Exited { exit, is_success: true, output } => {
                retries.inspect(|retries| retries.succeeded(&attempt));
                let is_plain = exit.success() && !output.trim().is_empty();
                Ok(ToolOutput::text(if is_plain {
                    output.clone()
                } else {
                    with_note(output, &exit.to_string())
                }))
            }
            RunEnding::Exited { exit, output, .. } => {
                let text = with_note(format!("$ {}\n{output}", invocation.line()), &exit.to_string());
                let next =
                    retries.filter(|_| *exit != Exit::Interrupted).map(|retries| retries.failed(&attempt));
                let note = if *exit == NOT_FOUND { Some(self.how_to_install()) } else { next };
                Err(ToolError(note.map_or(text.clone(), |note| with_note(&text, &note))))
            }
        }
    }

    fn how_to_install(&self) -> String {
        let CommandTool { program, package, .. } = &*self.tool;
        let what = package.as_ref().map_or("it".to_owned(), |package| format!("the package {package}"));
        format!("{program} was not found. The user has to install {what}.")
    }
}

struct OpenRun<'a> {
    audit: &'a dyn Audit,
    run: i64,
    ending: RunEnding,
}

impl Drop for OpenRun<'_> {
    fn drop(&mut self) {
        self.audit.ended(self.run, &self.ending);
    }
}

/// Scanners colour and redraw their lines even without a terminal.
fn without_escapes(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let first = parts.next();
    let rest = parts.map(|part| {
        let after = part.trim_start_matches(|letter| matches!(letter, '0'..='?'));
        after.strip_prefix(|last: char| last.is_ascii_alphabetic()).unwrap_or(part)
    });
    let text: String = first.into_iter().chain(rest).collect();
    text.replace("\r\n", "\n").replace("\n\r", "\n").trim_start_matches('\r').replace('\r', "\n")
}
