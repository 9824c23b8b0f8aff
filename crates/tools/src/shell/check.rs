use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use lair_protocol::{
    Arguments, CallKind, Description, Tool, ToolCall, ToolContext, ToolError, ToolOutput, ToolSpec, args,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::jobs::Jobs;
use super::{result, with_note};

/// A wait for a server would never end. The model can always wait again.
const MAX_WAIT: Duration = Duration::from_secs(600);

pub(super) struct CheckCommand {
    pub jobs: Arc<Jobs>,
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    job: u64,
    wait_seconds: Option<u64>,
    stop: Option<bool>,
}

const NAME: &str = "check_command";

pub(super) fn describe(call: &ToolCall) -> Option<Description> {
    (call.name == NAME).then(|| Description::of(CallKind::Other, "Check job", &call.arguments, "job"))
}

#[async_trait]
impl Tool for CheckCommand {
    fn spec(&self) -> ToolSpec {
        args::spec::<Args>(
            &self.name(),
            "Read a background job's new output; optionally wait for its end, or stop it.",
        )
    }

    fn name(&self) -> String {
        NAME.to_owned()
    }

    fn is_waiting(&self, arguments: &Arguments) -> bool {
        let process = args::parse::<Args>(arguments).and_then(|args| self.jobs.get(args.job));
        process.is_ok_and(|process| process.is_running())
    }

    async fn run(&self, arguments: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let Args { job, wait_seconds, stop } = args::parse(arguments)?;
        let process = self.jobs.get(job)?;
        let limit = Duration::from_secs(wait_seconds.unwrap_or(0)).min(MAX_WAIT);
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
        result(true, with_note(process.take_output(), &format!("Job {job} is still running.")))
    }
}
