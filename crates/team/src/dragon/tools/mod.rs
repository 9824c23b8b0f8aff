//! Dragon's tools, and what a call of one can draw on.

mod approval;
mod git;
mod projects;
mod reports;
mod steering;

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use lair_protocol::{
    Arguments, CallKind, Description, Tool, ToolCall, ToolContext, ToolError, ToolOutput, ToolSpec, args,
};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Dragon, NOT_FOR_ACCOUNTS, Project};
use crate::{Error, RunState, Summary};

/// Any other answer is a refusal, and goes to the model.
const CONSENT: [&str; 2] = ["yes", "y"];

/// What the model is told.
type Reply = Result<String, Error>;

/// The arguments of one of Dragon's tools, and what it does with them.
trait DragonTool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    /// What people see in the place of its name.
    const VERB: &str;
    const DESCRIPTION: &str;

    fn run(self, call: Call<'_>) -> impl Future<Output = Reply> + Send;
}

const TOOLS: &[Entry] = &[
    entry::<reports::ListProjects>(),
    entry::<reports::AgentStatus>(),
    entry::<projects::ManageSpecification>(),
    entry::<projects::ManageFeature>(),
    entry::<projects::AddExistingProject>(),
    entry::<approval::ApproveSpecification>(),
    entry::<approval::ApprovePlan>(),
    entry::<git::GitStatus>(),
    entry::<git::GitMerge>(),
    entry::<steering::PauseProject>(),
    entry::<steering::SuspendProject>(),
    entry::<steering::ResumeProject>(),
    entry::<steering::CancelProject>(),
    entry::<steering::RetryAnalysis>(),
    entry::<steering::RetryFailedTask>(),
    entry::<steering::SetTaskPriority>(),
    entry::<steering::ManageAgents>(),
    entry::<steering::ManageExternalPaths>(),
];

/// A [`DragonTool`] without its type, so that one implementation of [`Tool`] serves them all.
struct Entry {
    name: &'static str,
    verb: &'static str,
    spec: fn() -> ToolSpec,
    start: for<'a> fn(&Arguments, Call<'a>) -> Result<BoxFuture<'a, Reply>, ToolError>,
}

const fn entry<T: DragonTool>() -> Entry {
    Entry {
        name: T::NAME,
        verb: T::VERB,
        spec: || args::spec::<T>(T::NAME, T::DESCRIPTION),
        start: |arguments, call| Ok(Box::pin(args::parse::<T>(arguments)?.run(call))),
    }
}

pub(super) fn all(dragon: Dragon) -> Vec<Arc<dyn Tool>> {
    let dragon = Arc::new(dragon);
    TOOLS.iter().map(|entry| Arc::new(Bound { dragon: dragon.clone(), entry }) as Arc<dyn Tool>).collect()
}

/// How a call of one of Dragon's tools reads. Its short arguments are names and actions, and make up the subject.
pub fn describe(call: &ToolCall) -> Option<Description> {
    const SHORT_BYTES: usize = 40;
    let entry = TOOLS.iter().find(|entry| entry.name == call.name)?;
    let short: Vec<_> =
        call.arguments.values().filter_map(Value::as_str).filter(|text| text.len() < SHORT_BYTES).collect();
    Some(Description::new(CallKind::Other, entry.verb, short.join(" · ")))
}

struct Bound {
    dragon: Arc<Dragon>,
    entry: &'static Entry,
}

#[async_trait]
impl Tool for Bound {
    fn spec(&self) -> ToolSpec {
        (self.entry.spec)()
    }

    fn name(&self) -> String {
        self.entry.name.to_owned()
    }

    fn is_for_specialists(&self) -> bool {
        true
    }

    /// A merge does, but it is a commit, which undo must not take the files of.
    fn may_change_files(&self) -> bool {
        false
    }

    fn asks_before_acting(&self) -> bool {
        true
    }

    fn is_waiting(&self, arguments: &Arguments) -> bool {
        arguments.get("wait") == Some(&Value::Bool(true))
    }

    async fn run(&self, arguments: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let reply = match self.dragon.sandbox.is_confined() {
            true => Err(Error::usage(NOT_FOR_ACCOUNTS)),
            false => (self.entry.start)(&trimmed(arguments), Call { dragon: &self.dragon, context })?.await,
        };
        reply.map(ToolOutput::text).map_err(|error| ToolError(format!("Not done: {error}")))
    }
}

/// Models fill in an argument that they do not mean to give with an empty text.
fn trimmed(arguments: &Arguments) -> Arguments {
    let trim = |(name, value): (&String, &Value)| match value.as_str().map(str::trim) {
        Some("") => None,
        text => Some((name.clone(), text.map_or_else(|| value.clone(), Value::from))),
    };
    arguments.iter().filter_map(trim).collect()
}

/// An argument that only some of a tool's actions need.
fn needed<T>(name: &str, value: Option<T>) -> Result<T, Error> {
    value.ok_or_else(|| Error::Usage(format!("this needs the argument {name}")))
}

/// Text that the user may be asked about, in which nothing can hide or pass for another line.
fn line<'a>(name: &str, text: Option<&'a str>) -> Result<Option<&'a str>, Error> {
    let is_shown = |letter: char| "\"'\\".contains(letter) || letter.escape_debug().len() == 1;
    match text {
        Some(text) if text.len() > 1000 || !text.chars().all(is_shown) => {
            Err(Error::Usage(format!("{name} must be one line of up to 1,000 visible characters")))
        }
        text => Ok(text),
    }
}

#[derive(Clone, Copy)]
struct Call<'a> {
    dragon: &'a Dragon,
    context: &'a dyn ToolContext,
}

impl Call<'_> {
    /// The project that `argument` names. The only one needs no name.
    fn project(&self, argument: &str, name: Option<&str>) -> Result<Project, Error> {
        if name.is_none()
            && let Ok([only]) = <[Project; 1]>::try_from(self.dragon.projects()?)
        {
            return Ok(only);
        }
        self.dragon.project(needed(argument, name)?)
    }

    /// The run of this name, else every run that is neither merged nor cancelled.
    fn runs(&self, project: &Project, name: Option<&str>) -> Result<Vec<Summary>, Error> {
        let mut runs = self.dragon.runs(project)?;
        match name {
            Some(name) => runs.retain(|run| run.name == name || run.branch == name),
            None => runs.retain(is_open),
        }
        Ok(runs)
    }

    fn run(&self, project: &Project, name: Option<&str>) -> Result<Summary, Error> {
        let mut runs = self.runs(project, name)?;
        let names: Vec<_> = runs.iter().map(|run| run.name.clone()).collect();
        match runs.pop() {
            Some(run) if runs.is_empty() => Ok(run),
            Some(_) => Err(Error::Usage(format!("name one of the runs {} in `run`", names.join(", ")))),
            None => {
                Err(Error::Usage(format!("{} has no such run open. list_projects shows all", project.name)))
            }
        }
    }

    /// Succeeds only if the user says yes to this very question.
    async fn confirm(&self, question: &str, facts: &[String]) -> Result<(), Error> {
        let facts = facts.join("\n");
        let facts = Some(facts.as_str()).filter(|facts| !facts.is_empty());
        match self.context.ask(&format!("{question} (yes/no)"), facts).await {
            Some(answer)
                if CONSENT.contains(&&*answer.trim().trim_end_matches(['.', '!']).to_lowercase()) =>
            {
                Ok(())
            }
            Some(answer) => Err(Error::Usage(format!("the user did not say yes, but: {answer}"))),
            None => Err(Error::usage("only the user can decide this, and nobody answered")),
        }
    }
}

fn is_open(run: &Summary) -> bool {
    !matches!(run.state, RunState::Merged | RunState::Cancelled)
}
