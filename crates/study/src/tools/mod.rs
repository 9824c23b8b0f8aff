//! The study agents' tools. Their names and arguments are in camel case, as Classmate's clients know them.

mod declare;
mod preferences;
mod reply;

use std::sync::Arc;

use async_trait::async_trait;
use lair_protocol::{
    Arguments, CallKind, Description, Permission, Tool, ToolCall, ToolContext, ToolError, ToolOutput,
    ToolSpec, transcript::literal,
};
use serde_json::{Map, Value, json};

pub(crate) use self::reply::in_brief;
use self::{
    declare::{camel, snake},
    preferences::SetPreferences,
};
use crate::{Error, Filter, Kind, Student, Values, field::is_blank};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    List,
    Get,
    Create,
    Update,
    Delete,
}

struct RecordTool {
    student: Arc<Student>,
    verb: Verb,
    kind: Kind,
}

impl Student {
    /// Every study tool, each bound to this student.
    pub fn tools(self) -> Vec<Arc<dyn Tool>> {
        let student = Arc::new(self);
        let tool =
            |(verb, kind)| Arc::new(RecordTool { student: student.clone(), verb, kind }) as Arc<dyn Tool>;
        let mut tools: Vec<_> = record_tools().map(tool).collect();
        tools.push(Arc::new(SetPreferences(student)));
        tools
    }
}

fn record_tools() -> impl Iterator<Item = (Verb, Kind)> {
    let verbs = [Verb::List, Verb::Get, Verb::Create, Verb::Update, Verb::Delete];
    let all = Kind::ALL.into_iter().flat_map(move |kind| verbs.map(|verb| (verb, kind)));
    // Terms and subjects need no `get` tool, since a listing shows all of their fields.
    all.filter(|(verb, kind)| *verb != Verb::Get || has_notes(*kind))
}

/// How a call of a study tool reads.
pub fn describe(call: &ToolCall) -> Option<Description> {
    let (verb, kind) = record_tools().find(|(verb, kind)| declare::name(*verb, *kind) == call.name)?;
    let words = match verb {
        Verb::List => format!("List {}", kind.plural()),
        Verb::Get => format!("Read {kind}"),
        Verb::Create => format!("Add {kind}"),
        Verb::Update => format!("Change {kind}"),
        Verb::Delete => format!("Delete {kind}"),
    };
    let subject = ["title", "name", "search"].into_iter().find_map(|key| call.text(key));
    let mut description = Description::new(CallKind::Record, words, subject.unwrap_or_default());
    description.markdown =
        matches!(verb, Verb::Create | Verb::Update).then(|| new_values(kind, &call.arguments));
    Some(description)
}

/// A list of the fields that a call sets. It leaves out only the record's own id and, for a new one, its parent's.
fn new_values(kind: Kind, arguments: &Arguments) -> String {
    let own_id = camel(&format!("{kind}_id"));
    let is_new = !arguments.contains_key(&own_id);
    let given = arguments.iter().filter(|(name, _)| **name != own_id && !(is_new && name.ends_with("Id")));
    let line = |(name, value): (&String, &Value)| {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let value = if value.trim().is_empty() { "(cleared)".to_owned() } else { literal(&value) };
        format!("- {}: {value}\n", literal(&snake(name).replace('_', " ")))
    };
    given.map(line).collect()
}

fn has_notes(kind: Kind) -> bool {
    kind.fields().iter().any(|field| field.is_long())
}

#[async_trait]
impl Tool for RecordTool {
    fn spec(&self) -> ToolSpec {
        declare::spec(self.verb, self.kind)
    }

    fn name(&self) -> String {
        declare::name(self.verb, self.kind)
    }

    fn is_for_specialists(&self) -> bool {
        true
    }

    fn is_read_only(&self) -> bool {
        matches!(self.verb, Verb::List | Verb::Get)
    }

    fn may_change_files(&self) -> bool {
        false
    }

    /// The note for all study tools comes from the one tool that every mode has.
    fn note(&self) -> Option<String> {
        ((self.verb, self.kind) == (Verb::List, Kind::Task)).then(|| {
            self.student.circumstances().unwrap_or_else(|error| format!("Today's date is unknown: {error}."))
        })
    }

    fn about(&self, arguments: &Arguments) -> Option<String> {
        let id = arguments.get(&camel(&self.id_field()))?.as_str()?;
        self.student.get(self.kind, id).ok().map(|record| reply::label(&record))
    }

    /// An id tells a person nothing, so the permission names the record. An approval that is remembered then
    /// holds for none of another name.
    async fn needs(&self, arguments: &Arguments) -> Vec<Permission> {
        if !declare::needs_confirmation(self.verb, self.kind) {
            return Vec::new();
        }
        let act = if self.verb == Verb::Delete { "deleting" } else { "changing" };
        vec![Permission::Tool(match self.about(arguments) {
            Some(label) => format!("{act} the {} {label}", self.kind),
            None => format!("{act} an unknown {}", self.kind),
        })]
    }

    async fn run(&self, arguments: &Arguments, _: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        answer(declared(arguments, &self.spec()).and_then(|values| self.act(values)))
    }
}

impl RecordTool {
    fn id_field(&self) -> String {
        format!("{}_id", self.kind)
    }

    fn act(&self, mut values: Map<String, Value>) -> Result<Value, Error> {
        let (student, kind) = (&self.student, self.kind);
        let id = values.remove(&self.id_field());
        let id = id.as_ref().and_then(Value::as_str).unwrap_or_default();
        Ok(match self.verb {
            Verb::List => {
                let filter = filter(&values);
                reply::listing(kind, student.list(kind, &filter)?, filter.offset.unwrap_or(0))
            }
            Verb::Get => reply::in_full(student.get(kind, id)?, count(&values, "page").unwrap_or(1))?,
            Verb::Create => json!({"created": in_brief(student.create(kind, Values(values))?)}),
            Verb::Update => json!({"updated": in_brief(student.update(kind, id, Values(values))?)}),
            Verb::Delete => json!({"deleted": in_brief(student.delete(kind, id)?)}),
        })
    }
}

/// The arguments under their fields' names. One that is misspelt would be lost, and so is refused.
fn declared(arguments: &Arguments, spec: &ToolSpec) -> Result<Map<String, Value>, Error> {
    let field = |(name, value): (&String, &Value)| match spec.parameters["properties"].get(name) {
        Some(_) => Ok((snake(name), value.clone())),
        None => Err(Error::invalid("arguments", format!("of {} do not include {name:?}", spec.name))),
    };
    arguments.iter().map(field).collect()
}

fn filter(values: &Map<String, Value>) -> Filter {
    let text = |name| values.get(name).filter(|value| !is_blank(value))?.as_str().map(str::to_owned);
    Filter {
        term_id: text("term_id"),
        subject_id: text("subject_id"),
        status: text("status"),
        priority: text("priority"),
        task_type: text("task_type"),
        from: text("from"),
        to: text("to"),
        search: text("search"),
        limit: count(values, "limit").filter(|limit| *limit > 0),
        offset: count(values, "offset"),
    }
}

/// Some models write a whole number as `3.0`.
fn count(values: &Map<String, Value>, name: &str) -> Option<u32> {
    values.get(name)?.as_f64().map(|number| number as u32)
}

fn answer(outcome: Result<Value, Error>) -> Result<ToolOutput, ToolError> {
    outcome.map(|value| ToolOutput::text(value.to_string())).map_err(|error| {
        ToolError(match error {
            Error::Invalid { field, problem } => format!("Nothing was done: {} {problem}.", camel(&field)),
            Error::NotFound(kind) => {
                format!("Nothing was done: {error}. Take the id from a list of {}.", kind.plural())
            }
            error => format!("Nothing was done: {error}."),
        })
    })
}
