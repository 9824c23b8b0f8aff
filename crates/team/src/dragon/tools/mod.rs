//! Dragon's tools: a table of them, and what a call of one can draw on.

mod approval;
mod git;
mod projects;
mod reports;
mod steering;

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use lair_protocol::{Arguments, Tool, ToolContext, ToolError, ToolOutput, ToolSpec};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Dragon, NOT_FOR_ACCOUNTS, Project};
use crate::{Error, Priority, RunState, Summary, tools::object};

/// Any other answer is a refusal, and goes to the model.
const CONSENT: [&str; 2] = ["yes", "y"];

const PRIORITIES: Kind = Kind::OneOf(&["low", "normal", "high", "critical"]);
const RUN: Parameter = optional("run", Kind::Text, "Which of the project's runs, if several are open");
const SETUP: Parameter = optional(
    "setup",
    Kind::Text,
    "A shell line that fetches dependencies, such as `npm ci`. The user is asked",
);

/// What the model is told.
type Reply = Result<String, Error>;

struct Entry {
    name: &'static str,
    description: &'static str,
    parameters: &'static [Parameter],
    run: for<'a> fn(Call<'a>) -> BoxFuture<'a, Reply>,
}

struct Parameter {
    name: &'static str,
    kind: Kind,
    description: &'static str,
    is_required: bool,
}

enum Kind {
    Text,
    Count,
    Flag,
    OneOf(&'static [&'static str]),
}

const fn required(name: &'static str, kind: Kind, description: &'static str) -> Parameter {
    Parameter { name, kind, description, is_required: true }
}

const fn optional(name: &'static str, kind: Kind, description: &'static str) -> Parameter {
    Parameter { name, kind, description, is_required: false }
}

pub(super) fn all(dragon: Dragon) -> Vec<Arc<dyn Tool>> {
    let dragon = Arc::new(dragon);
    let entries = [reports::TOOLS, projects::TOOLS, approval::TOOLS, git::TOOLS, steering::TOOLS];
    entries
        .into_iter()
        .flatten()
        .map(|entry| Arc::new(Bound { entry, dragon: dragon.clone() }) as _)
        .collect()
}

struct Bound {
    entry: &'static Entry,
    dragon: Arc<Dragon>,
}

#[async_trait]
impl Tool for Bound {
    fn spec(&self) -> ToolSpec {
        let Entry { name, description, parameters, .. } = *self.entry;
        let properties: Map<_, _> = parameters.iter().map(|it| (it.name.to_owned(), it.schema())).collect();
        let required: Vec<_> = parameters.iter().filter(|it| it.is_required).map(|it| it.name).collect();
        let parameters = object(properties.into(), &required);
        ToolSpec { name: name.to_owned(), description: description.to_owned(), parameters }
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

    fn is_waiting(&self, arguments: &Arguments) -> bool {
        arguments.get("wait") == Some(&Value::Bool(true))
    }

    async fn run(&self, arguments: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let reply = match self.dragon.sandbox.is_confined() {
            true => Err(Error::usage(NOT_FOR_ACCOUNTS)),
            false => (self.entry.run)(Call { dragon: &self.dragon, arguments, context }).await,
        };
        reply.map(ToolOutput::text).map_err(|error| ToolError(format!("Not done: {error}")))
    }
}

impl Parameter {
    fn schema(&self) -> Value {
        let mut schema = match self.kind {
            Kind::Text => json!({"type": "string"}),
            Kind::Count => json!({"type": "integer", "minimum": 1}),
            Kind::Flag => json!({"type": "boolean"}),
            Kind::OneOf(words) => json!({"type": "string", "enum": words}),
        };
        if !self.description.is_empty() {
            schema["description"] = self.description.into();
        }
        schema
    }
}

/// Its arguments fit the tool's schema.
#[derive(Clone, Copy)]
struct Call<'a> {
    dragon: &'a Dragon,
    arguments: &'a Arguments,
    context: &'a dyn ToolContext,
}

impl<'a> Call<'a> {
    fn text(&self, name: &str) -> Option<&'a str> {
        self.arguments.get(name)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    fn needed(&self, name: &str) -> Result<&'a str, Error> {
        self.text(name).ok_or_else(|| Error::Usage(format!("this needs the argument {name}")))
    }

    /// Text that the user may be asked about, in which nothing can hide or pass for another line.
    fn line(&self, name: &str) -> Result<Option<&'a str>, Error> {
        let is_shown = |letter: char| "\"'\\".contains(letter) || letter.escape_debug().len() == 1;
        match self.text(name) {
            Some(text) if text.len() > 1000 || !text.chars().all(is_shown) => {
                Err(Error::Usage(format!("{name} must be one line of up to 1,000 visible characters")))
            }
            text => Ok(text),
        }
    }

    fn flag(&self, name: &str) -> bool {
        self.arguments.get(name) == Some(&Value::Bool(true))
    }

    fn priority(&self) -> Option<Priority> {
        serde_json::from_value(self.arguments.get("priority")?.clone()).ok()
    }

    /// The only project needs no name.
    fn project(&self, argument: &str) -> Result<Project, Error> {
        if self.text(argument).is_none()
            && let Ok([only]) = <[Project; 1]>::try_from(self.dragon.projects()?)
        {
            return Ok(only);
        }
        self.dragon.project(self.needed(argument)?)
    }

    /// The run that the argument `run` names, else every run that is neither merged nor cancelled.
    fn runs(&self, project: &Project) -> Result<Vec<Summary>, Error> {
        let mut runs = self.dragon.runs(project)?;
        match self.text("run") {
            Some(name) => runs.retain(|run| run.name == name || run.branch == name),
            None => runs.retain(is_open),
        }
        Ok(runs)
    }

    fn run(&self, project: &Project) -> Result<Summary, Error> {
        let mut runs = self.runs(project)?;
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

/// A state or a priority, as JSON spells it.
pub(super) fn word(value: &impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}
