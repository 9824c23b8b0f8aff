use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use lair_protocol::{
    Action, Arguments, CallKind, Description, Permission, Tool, ToolCall, ToolContext, ToolError, ToolOutput,
    ToolSpec, args,
};
use lair_sandbox::Sandbox;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::jobs::Jobs;
use super::{FIRST_LOOK, result, run, with_note};

/// A wait for a server would never end. The model can always wait again.
const MAX_WAIT: Duration = Duration::from_secs(600);

pub(super) struct CheckCommand {
    pub sandbox: Arc<Sandbox>,
    pub jobs: Arc<Jobs>,
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    job: u64,
    wait_seconds: Option<u64>,
    stop: Option<bool>,
    /// To type; \n is Enter, \u0004 ends input
    input: Option<String>,
}

impl Args {
    fn input(&self) -> Option<&str> {
        self.input.as_deref().filter(|input| !input.is_empty())
    }
}

pub(super) const NAME: &str = "check_command";

pub(super) fn describe(call: &ToolCall) -> Option<Description> {
    let check =
        (call.name == NAME).then(|| Description::of(CallKind::Other, "Check job", &call.arguments, "job"))?;
    let Some(input) = call.text("input").filter(|input| !input.is_empty()) else { return Some(check) };
    // The job may be a shell, so what is typed is judged like a command.
    let line = input.replace('\r', "\n");
    let line = line.trim_end_matches(char::is_control);
    let mut description = Description::of_command(format!("Type into job {}", check.subject), line, None);
    let call = ToolCall::from_value(String::new(), run::NAME.to_owned(), json!({"command": line}));
    description.parts = vec![Action { call, description: description.clone() }];
    Some(description)
}

#[async_trait]
impl Tool for CheckCommand {
    fn spec(&self) -> ToolSpec {
        args::spec::<Args>(
            &self.name(),
            "Read a background job's new output; optionally give it input, wait for its end, or stop it.",
        )
    }

    fn name(&self) -> String {
        NAME.to_owned()
    }

    fn aliases(&self) -> lair_protocol::Aliases {
        super::aliases::CHECK
    }

    /// Input can make a job do anything that it is able to, so it needs what the job's start did.
    async fn needs(&self, arguments: &Arguments) -> Vec<Permission> {
        let args = args::parse::<Args>(arguments).ok().filter(|args| args.input().is_some());
        match args.and_then(|args| self.jobs.access(args.job)) {
            Some((access, hosts)) => super::needs(&self.sandbox, access, &hosts).await,
            None => Vec::new(),
        }
    }

    fn is_waiting(&self, arguments: &Arguments) -> bool {
        let args = args::parse::<Args>(arguments).ok().filter(|args| args.input().is_none());
        args.is_some_and(|args| self.jobs.get(args.job).is_ok_and(|process| process.is_running()))
    }

    async fn run(&self, arguments: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let args: Args = args::parse(arguments)?;
        let Args { job, wait_seconds, stop, .. } = args;
        let process = self.jobs.get(job)?;
        let mut limit = Duration::from_secs(wait_seconds.unwrap_or(0)).min(MAX_WAIT);
        if let Some(input) = args.input() {
            if let Some(finished) = process.take_finished() {
                self.jobs.remove(job);
                return result(
                    false,
                    with_note(&finished, &format!("Job {job} has ended, and got no input.")),
                );
            }
            if self.sandbox.is_planning() && !process.is_read_only {
                return Err(ToolError(format!(
                    "Not sent: job {job} can change files, so it takes no input while you plan."
                )));
            }
            process.send(input).map_err(|error| ToolError(format!("{error}.")))?;
            limit = limit.max(FIRST_LOOK);
        }
        let waiting = process.wait(limit, |stream, text| context.output(stream, text));
        context.interrupted().run_until_cancelled(waiting).await;

        if let Some(finished) = process.take_finished() {
            self.jobs.remove(job);
            return result(finished.success(), with_note(&finished, &format!("Job {job} has ended.")));
        }
        if stop == Some(true) && !context.interrupted().is_cancelled() {
            self.jobs.remove(job);
            process.stop().await;
            return result(true, with_note(process.take_output(), &format!("Job {job} was stopped.")));
        }
        let lacks_enter = args.input().is_some_and(|input| !input.ends_with(char::is_control));
        let hint = if lacks_enter { " The input had no final newline." } else { "" };
        result(true, with_note(process.take_output(), &format!("Job {job} is still running.{hint}")))
    }
}
