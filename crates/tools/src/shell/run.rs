use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use lair_protocol::{
    Arguments, Description, HostRule, MAX_RESULT_BYTES, Permission, Tool, ToolCall, ToolContext, ToolError,
    ToolOutput, ToolSpec, args,
};
use lair_sandbox::{Access, Command, Exit, Finished, Input, Process, Sandbox};
use schemars::JsonSchema;
use serde::Deserialize;

use super::jobs::Jobs;
use super::{FIRST_LOOK, NOTES_BYTES, ShellLimits, result, with_note};

pub(super) struct RunCommand {
    pub sandbox: Arc<Sandbox>,
    pub limits: ShellLimits,
    pub jobs: Arc<Jobs>,
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    command: String,
    directory: Option<String>,
    timeout_seconds: Option<u64>,
    /// For servers and watchers
    background: Option<bool>,
    /// Background, on a terminal
    tty: Option<bool>,
    /// Asks for only these
    hosts: Option<Vec<String>>,
    network: Option<bool>,
    /// To change .git, e.g. commit
    git_write: Option<bool>,
    large_write: Option<bool>,
    /// Last resort
    unsandboxed: Option<bool>,
}

impl Args {
    /// How it takes input, if it is to be a job.
    fn input(&self) -> Option<Input> {
        match (self.tty, self.background) {
            (Some(true), _) => Some(Input::Terminal),
            (_, Some(true)) => Some(Input::Pipe),
            _ => None,
        }
    }

    fn hosts(&self) -> Result<Vec<HostRule>, ToolError> {
        let named = self.hosts.iter().flatten().filter(|host| !host.trim().is_empty());
        named
            .map(|host| host.parse().map_err(|fault| ToolError(format!("In hosts, {host:?}: {fault}."))))
            .collect()
    }

    fn access(&self) -> Access {
        Access {
            network: self.network == Some(true),
            git_write: self.git_write == Some(true),
            large_write: self.large_write == Some(true),
            unsandboxed: self.unsandboxed == Some(true),
        }
    }
}

pub(super) const NAME: &str = "run_command";

pub(crate) fn describe(call: &ToolCall) -> Option<Description> {
    let is_set = |name| call.arguments.get(name) == Some(&true.into());
    (call.name == NAME).then(|| {
        let verb = if is_set("background") || is_set("tty") { "Start" } else { "Run" };
        let verb = if is_set("unsandboxed") { format!("{verb} unsandboxed") } else { verb.to_owned() };
        let mut description =
            Description::of_command(verb, call.text("command").unwrap_or_default(), call.text("directory"));
        description.can_go_to_background = true;
        description
    })
}

#[async_trait]
impl Tool for RunCommand {
    fn spec(&self) -> ToolSpec {
        let description = format!(
            "Run a bash line in the workspace. Each call is a new shell, without stdin; default timeout {} s. \
             Sandboxed: hosts, network, git_write, large_write and unsandboxed each ask the user.",
            self.limits.default_timeout.as_secs()
        );
        args::spec::<Args>(&self.name(), &description)
    }

    fn name(&self) -> String {
        NAME.to_owned()
    }

    fn aliases(&self) -> lair_protocol::Aliases {
        super::aliases::RUN
    }

    async fn needs(&self, arguments: &Arguments) -> Vec<Permission> {
        // `run` refuses the arguments that cannot be read.
        let Ok(args) = args::parse::<Args>(arguments) else { return Vec::new() };
        let Some(hosts) = args.hosts().ok().filter(|_| !self.leaves_plan(&args)) else { return Vec::new() };
        super::needs(&self.sandbox, args.access(), &hosts).await
    }

    /// Models often wait for a job with `sleep 5; curl …` rather than with `check_command`.
    fn is_waiting(&self, arguments: &Arguments) -> bool {
        self.jobs.running() > 0
            && args::parse::<Args>(arguments)
                .is_ok_and(|args| args.input().is_none() && begins_with_a_pause(&args.command))
    }

    /// Each run has its own spill file and job number.
    fn is_incidental(&self, line: &str) -> bool {
        line.starts_with('[') && [" bytes omitted; ", " as job "].iter().any(|note| line.contains(note))
    }

    async fn run(&self, arguments: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let args: Args = args::parse(arguments)?;
        if args.command.trim().is_empty() {
            return Err(ToolError("The command is empty.".into()));
        }
        if self.leaves_plan(&args) {
            return Err(ToolError(
                "Not run: while you plan, no command leaves the sandbox. Make it a step of the plan.".into(),
            ));
        }
        // Some models fill in every field, and write 0 for "no preference".
        let timeout = args.timeout_seconds.filter(|seconds| *seconds > 0).map(Duration::from_secs);
        let outcome = if args.input().is_some() {
            self.jobs.require_room()?;
            self.in_background(&args, self.spawn(&args, timeout).await?, context).await
        } else {
            let process = self.spawn(&args, timeout.or(Some(self.limits.default_timeout))).await?;
            self.in_foreground(&args, process, context).await
        };
        // Front ends mark a call that asks to leave the sandbox. This one did not ask, and so its result must say it.
        if !args.access().unsandboxed
            && self.sandbox.needs(args.access()).await.contains(&Permission::Unsandboxed)
        {
            let marked = |text| with_note(text, "It ran outside the sandbox, since none can start here.");
            return outcome
                .map(|output| ToolOutput::text(marked(output.content)))
                .map_err(|error| ToolError(marked(error.0)));
        }
        outcome
    }
}

fn begins_with_a_pause(line: &str) -> bool {
    let first = line.split([';', '\n']).flat_map(|part| part.split("&&")).next().unwrap_or_default();
    first.trim_start().starts_with("sleep ") && !first.contains('&')
}

impl RunCommand {
    /// An approval that was remembered while working must not let a plan change files.
    fn leaves_plan(&self, args: &Args) -> bool {
        args.access().unsandboxed && self.sandbox.is_planning()
    }

    async fn spawn(&self, args: &Args, timeout: Option<Duration>) -> Result<Process, ToolError> {
        let max_output_bytes = self.limits.max_output_bytes.min(MAX_RESULT_BYTES - NOTES_BYTES);
        let mut command = Command::shell(&args.command)
            .access(args.access())
            .hosts(args.hosts()?)
            .max_output_bytes(max_output_bytes);
        if let Some(directory) = args.directory.as_deref().filter(|directory| !directory.is_empty()) {
            command = command.directory(directory);
        }
        if let Some(input) = args.input() {
            command = command.input(input);
        }
        if let Some(timeout) = timeout {
            command = command.timeout(timeout);
        }
        self.sandbox.spawn(command).await.map_err(|error| ToolError(error.to_string()))
    }

    async fn in_foreground(
        &self,
        args: &Args,
        process: Process,
        context: &dyn ToolContext,
    ) -> Result<ToolOutput, ToolError> {
        let Some(finished) = self.attend(&process, context).await else {
            process.hold_clock(true);
            let output = process.take_output();
            let id = self.jobs.add(&args.command, args.access(), args.hosts()?, process);
            return result(
                true,
                with_note(output, &format!("The user sent it to the background. Running as job {id}.")),
            );
        };
        let text = match finished.exit {
            Exit::TimedOut(_) => {
                with_note(&finished, "If it needs longer, raise timeout_seconds or use background.")
            }
            Exit::Code(_) | Exit::Signal(_) if process.is_running() => {
                let id = self.jobs.add(&args.command, args.access(), args.hosts()?, process);
                with_note(&finished, &format!("What it started is still running, as job {id}."))
            }
            _ => finished.to_string(),
        };
        result(finished.success(), text)
    }

    /// Shows its output, and asks about each new host that it wants. `None` if the user sends it to the background.
    async fn attend(&self, process: &Process, context: &dyn ToolContext) -> Option<Finished> {
        let (mut requests, mut foreground) = (process.host_requests(), self.jobs.foreground.subscribe());
        loop {
            tokio::select! {
                finished = process.finish(|stream, text| context.output(stream, text), context.interrupted()) => {
                    return Some(finished);
                }
                Some(request) = requests.recv() => {
                    process.hold_clock(true);
                    let is_approved = context.approve(request.permission.clone()).await;
                    process.hold_clock(false);
                    if !context.interrupted().is_cancelled() {
                        request.answer(is_approved);
                    }
                }
                _ = foreground.changed() => return None,
            }
        }
    }

    async fn in_background(
        &self,
        args: &Args,
        process: Process,
        context: &dyn ToolContext,
    ) -> Result<ToolOutput, ToolError> {
        let first_look = process.wait(FIRST_LOOK, |stream, text| context.output(stream, text));
        context.interrupted().run_until_cancelled(first_look).await;
        if let Some(finished) = process.take_finished() {
            return result(finished.success(), with_note(&finished, "It has already ended."));
        }
        if context.interrupted().is_cancelled() {
            return result(false, with_note(process.take_output(), "interrupted"));
        }
        let output = process.take_output();
        let id = self.jobs.add(&args.command, args.access(), args.hosts()?, process);
        result(true, with_note(output, &format!("Running as job {id}.")))
    }
}
