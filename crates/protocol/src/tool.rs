//! What the loop needs from a tool, and what a tool gets from the loop.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use crate::{Aliases, Description, Image, Permission, Stream, ToolCall, Usage};

/// The most that one result may hold. The loop cuts the middle out of anything longer.
pub const MAX_RESULT_BYTES: usize = 50 * 1024;

/// A call's arguments, by name.
pub type Arguments = Map<String, Value>;

/// A tool as it is declared to the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema whose root is an object.
    pub parameters: Value,
    /// For a tool whose one argument is a text: its grammar, in Lark. Where a dialect allows it, the model then writes
    /// that text bare instead of as JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grammar: Option<String>,
}

impl ToolSpec {
    pub fn new(name: impl Into<String>, description: impl Into<String>, parameters: Value) -> Self {
        Self { name: name.into(), description: description.into(), parameters, grammar: None }
    }
}

/// Something that a model can do. Arguments have been checked against the schema before a method gets them.
#[async_trait]
pub trait Tool: Send + Sync {
    /// How it is declared to the model. It must not change during a session.
    fn spec(&self) -> ToolSpec;

    /// The name in [`spec`](Self::spec). A tool that gives it here is never asked for its spec by an agent that lacks it.
    fn name(&self) -> String {
        self.spec().name
    }

    /// How a call of it reads, in every front end and for rules. The arguments are not checked yet. Without a
    /// description, a call is shown by its name and all its arguments.
    fn describe(&self, _arguments: &Arguments) -> Option<Description> {
        None
    }

    /// The name of the thing that a call gives only by its id. It is recorded, and becomes the call's subject.
    fn about(&self, _arguments: &Arguments) -> Option<String> {
        None
    }

    /// What other agents call it and its arguments. A call in those names is translated before anything judges it.
    fn aliases(&self) -> Aliases {
        Aliases::NONE
    }

    /// Its own arguments for a call of another tool that is meant for this one, as a patch typed as a command is.
    fn takes_over(&self, _call: &ToolCall) -> Option<Arguments> {
        None
    }

    /// Whether its results are instructions, which must outlast both the clearing of old results and compaction.
    fn gives_instructions(&self) -> bool {
        false
    }

    /// A tool that is not declared can still be called. The model learns of it from another tool's result.
    fn is_declared(&self) -> bool {
        true
    }

    /// The tool `name`, if this one knows of it and it has appeared or changed since the session's tools were declared.
    fn discover(&self, _name: &str) -> Option<Arc<dyn Tool>> {
        None
    }

    /// A specialist's tool is offered only to an agent whose file names it.
    fn is_for_specialists(&self) -> bool {
        false
    }

    /// A read-only tool runs beside its like, and changes nothing that undo would have to restore.
    fn is_read_only(&self) -> bool {
        false
    }

    /// Whether the workspace must be recorded for undo before it runs.
    fn may_change_files(&self) -> bool {
        !self.is_read_only()
    }

    /// Whether it changes files only through the sandbox's `write` and `remove`, so that undo knows the exact paths.
    fn announces_writes(&self) -> bool {
        false
    }

    /// Whether a call that a restart found waiting for an answer can safely be run again from its start. That holds
    /// if the tool changes nothing before it asks.
    fn asks_before_acting(&self) -> bool {
        self.is_read_only()
    }

    /// What the model must know that changes with time, and so has no place in the prompt. It joins the `notes` of
    /// each message to an agent that has the tool.
    fn note(&self) -> Option<String> {
        None
    }

    /// Whether it hands its work to a subagent. Such calls run beside each other, and see to an interrupt themselves.
    fn delegates(&self) -> bool {
        false
    }

    /// Whether a call of it that works ends the turn, with no further request and no check.
    fn ends_turn(&self) -> bool {
        false
    }

    /// What must be approved before this call runs.
    async fn needs(&self, _arguments: &Arguments) -> Vec<Permission> {
        Vec::new()
    }

    /// Learns that a call of it will not run: its arguments do not fit, or a rule, a hook or the user said no.
    fn refused(&self, _call: &ToolCall, _reason: &str) {}

    /// Whether this call waits for something that is still going on, so that repeating it is no loop.
    fn is_waiting(&self, _arguments: &Arguments) -> bool {
        false
    }

    /// Whether this line of a result differs between runs that are otherwise alike, and so would hide a loop.
    fn is_incidental(&self, _line: &str) -> bool {
        false
    }

    /// Carries out a call that has been recorded and approved.
    async fn run(&self, arguments: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError>;
}

/// A running call's line to the user.
#[async_trait]
pub trait ToolContext: Send + Sync {
    /// The id that the call has in the log.
    fn call_id(&self) -> &str {
        ""
    }

    /// Shows output as it appears. It is not stored, and may be thinned under a flood.
    fn output(&self, stream: Stream, text: &str);

    /// Puts a question to the user. `None` means that nobody can or will answer.
    async fn ask(&self, question: &str, context: Option<&str>) -> Option<String>;

    /// Gets a permission that the call turns out to need while it runs, and says whether it was given.
    async fn approve(&self, _permission: Permission) -> bool {
        false
    }

    /// Counts what the call has spent on a model towards the turn's cost and limit.
    fn charge(&self, _usage: Usage) {}

    /// Has a subagent do `task` within this turn's limits, and returns its report. `None` is the default agent.
    async fn delegate(&self, _agent: Option<&str>, _task: &str) -> Result<ToolOutput, ToolError> {
        Err(ToolError("There is no agent to delegate to.".to_owned()))
    }

    /// Fires on an interrupt. The tool then has a tenth of a second to return what it has, before it is dropped.
    fn interrupted(&self) -> &CancellationToken;
}

/// What a call that worked gives back to the model.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ToolOutput {
    pub content: String,
    pub images: Vec<Image>,
    /// A unified diff of what the call changed, for people.
    pub diff: Option<String>,
}

impl ToolOutput {
    pub fn text(content: impl Into<String>) -> Self {
        Self { content: content.into(), ..Self::default() }
    }

    pub fn with_image(mut self, image: Image) -> Self {
        self.images.push(image);
        self
    }

    pub fn with_diff(mut self, diff: String) -> Self {
        self.diff = Some(diff);
        self
    }
}

/// A call that failed. The model reads the text, and the turn goes on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ToolError(pub String);
