//! How a tool's calls read. Tools declare this, so that no view or rule has to know a tool by its name.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::{Arguments, ToolCall, mcp::inner_call};

/// What a call does, in words for people and in terms for rules. Its text is the model's, and is not made safe.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Description {
    pub kind: CallKind,
    /// Such as `Read`.
    pub verb: String,
    /// What the verb acts on, such as a file's name or a command.
    pub subject: String,
    /// The files that it acts on, as the model wrote them. Rules with a pattern are tried on these.
    pub paths: Vec<String>,
    /// The folder that it searches or runs in, if it names one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The shell line that it runs. Rules with a pattern are tried on each of its commands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The host that it reaches. Rules with a pattern are tried on this.
    #[serde(skip)]
    pub host: Option<String>,
    /// The line of the first path at which the call begins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Markdown that the call is there to show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markdown: Option<String>,
    /// Whether it reads or searches the web.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_on_web: bool,
    /// Whether `/background` can turn it into a job while it runs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub can_go_to_background: bool,
    /// The calls of other tools that it amounts to, as a patch does. Their rules, limits and hooks hold for it too.
    #[serde(skip)]
    pub parts: Vec<Action>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallKind {
    Read,
    /// Lists or searches a folder.
    Search,
    Edit,
    Delete,
    /// Runs a shell line. The subject is all of it, after a `cd` to its folder.
    Execute,
    /// Hands the subject to a subagent.
    Delegate,
    /// Puts the subject to the user as a question.
    Ask,
    /// Shows `markdown` to the user.
    Show,
    /// Reads or changes a record. The subject names it, and `markdown` lists any new values.
    Record,
    /// The subject may leave out arguments that matter, so views offer all of them.
    #[default]
    Other,
}

impl Description {
    pub fn new(kind: CallKind, verb: impl Into<String>, subject: impl Into<String>) -> Self {
        Self { kind, verb: verb.into(), subject: subject.into(), ..Self::default() }
    }

    /// Describes a call whose subject is the argument `key`. The arguments are unchecked, so it may be missing.
    pub fn of(kind: CallKind, verb: impl Into<String>, arguments: &Arguments, key: &str) -> Self {
        Self::new(
            kind,
            verb,
            arguments.get(key).filter(|value| !value.is_null()).map(plain).unwrap_or_default(),
        )
    }

    /// Describes a call that acts on the one file in the argument `file_path`.
    pub fn of_file(kind: CallKind, verb: impl Into<String>, arguments: &Arguments) -> Self {
        Self {
            paths: text(arguments, FILE_PATH).into_iter().collect(),
            ..Self::of(kind, verb, arguments, FILE_PATH)
        }
    }

    /// Describes a call that runs the shell line `command`, in the workspace or in `folder`.
    pub fn of_command(verb: impl Into<String>, command: &str, folder: Option<&str>) -> Self {
        let is_plain = |letter: char| letter.is_alphanumeric() || "/._-~".contains(letter);
        let subject = match folder.unwrap_or_default() {
            "" | "." => command.to_owned(),
            folder if folder.chars().all(is_plain) => format!("cd {folder} && {command}"),
            folder => format!("cd '{}' && {command}", folder.replace('\'', r"'\''")),
        };
        let (command, folder) = (Some(command.to_owned()), folder.map(str::to_owned));
        Self { command, folder, ..Self::new(CallKind::Execute, verb, subject) }
    }

    /// Names the folder in the argument `key`, if there is one.
    pub fn in_folder(self, arguments: &Arguments, key: &str) -> Self {
        Self { folder: text(arguments, key), ..self }
    }

    /// For a tool that declares nothing. By convention, an argument named `file_path` still names a file.
    fn undeclared(call: &ToolCall) -> Self {
        let pair = |(key, value): (&String, &Value)| format!("{key}: {}", plain(value));
        let subject = call.arguments.iter().map(pair).collect::<Vec<_>>().join(", ");
        Self { subject, ..Self::of_file(CallKind::Other, &call.name, &call.arguments) }
    }
}

const FILE_PATH: &str = "file_path";

fn text(arguments: &Arguments, key: &str) -> Option<String> {
    arguments.get(key)?.as_str().map(str::to_owned)
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A call as it would run, with its description.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Action {
    /// If the model called an MCP tool through `call_mcp_tool`, this is the call of that tool. It is
    /// always in the tool's own names and types.
    pub call: ToolCall,
    pub description: Description,
}

/// Describes the calls of some tools, and returns `None` for those of any other.
type Source = dyn Fn(&ToolCall) -> Option<Description> + Send + Sync;

/// Describes any call. It needs no running tool, so it also serves a log that is read without its session.
#[derive(Clone, Default)]
pub struct Describer(Vec<Arc<Source>>);

impl Describer {
    /// Of two sources that know a tool, the later wins.
    pub fn with(mut self, source: impl Fn(&ToolCall) -> Option<Description> + Send + Sync + 'static) -> Self {
        self.0.push(Arc::new(source));
        self
    }

    pub fn describe(&self, call: &ToolCall) -> Description {
        let (about, call) = (call.about.clone(), inner_call(call));
        let found = self.0.iter().rev().find_map(|source| source(&call));
        let description = found.unwrap_or_else(|| Description::undeclared(&call));
        Description { subject: about.unwrap_or(description.subject), ..description }
    }

    pub fn action(&self, call: &ToolCall) -> Action {
        Action { call: inner_call(call).into_owned(), description: self.describe(call) }
    }
}
