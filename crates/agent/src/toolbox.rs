//! An agent's tools, and the check that a call fits one of them.

use std::sync::{Arc, OnceLock};

use jsonschema::Validator;
use lair_protocol::{Arguments, Tool, ToolCall, ToolSpec};
use serde_json::Value;

use crate::size::clip;

pub struct Toolbox {
    entries: Vec<Entry>,
}

struct Entry {
    tool: Arc<dyn Tool>,
    spec: ToolSpec,
    /// Compiled on first use, which keeps it out of the time to the first request.
    validator: OnceLock<Result<Validator, String>>,
}

impl Toolbox {
    /// Of two tools with one name, the later replaces the earlier.
    pub fn new(tools: impl IntoIterator<Item = Arc<dyn Tool>>) -> Self {
        let mut toolbox = Self { entries: Vec::new() };
        toolbox.extend(tools);
        toolbox
    }

    pub fn extend(&mut self, tools: impl IntoIterator<Item = Arc<dyn Tool>>) {
        for tool in tools {
            let spec = tool.spec();
            self.entries.retain(|entry| entry.spec.name != spec.name);
            self.entries.push(Entry { tool, spec, validator: OnceLock::new() });
        }
    }

    pub fn names(&self) -> Vec<&str> {
        self.entries.iter().map(|entry| entry.spec.name.as_str()).collect()
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.entries.retain(|entry| keep(&entry.spec.name));
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        self.declared().cloned().collect()
    }

    fn declared(&self) -> impl Iterator<Item = &ToolSpec> {
        self.entries.iter().filter(|entry| entry.tool.is_declared()).map(|entry| &entry.spec)
    }

    /// Drops the specialists' tools that no entry of an agent's `granted` list names. A bare `*` names none.
    pub fn keep_named(&mut self, granted: &[String]) {
        let names = || granted.iter().filter_map(|entry| entry.split('(').next()).filter(|name| *name != "*");
        self.entries.retain(|entry| {
            !entry.tool.is_for_specialists() || names().any(|name| crate::covers(name, &entry.spec.name))
        });
    }

    pub fn may_change_files(&self) -> bool {
        self.entries.iter().any(|entry| entry.tool.may_change_files())
    }

    pub(crate) fn notes(&self) -> impl Iterator<Item = String> {
        self.entries.iter().filter_map(|entry| entry.tool.note())
    }

    pub(crate) fn is_read_only(&self, name: &str) -> bool {
        self.entry(name).is_some_and(|entry| entry.tool.is_read_only())
    }

    pub(crate) fn delegates(&self, name: &str) -> bool {
        self.entry(name).is_some_and(|entry| entry.tool.delegates())
    }

    pub(crate) fn tell_refused(&self, call: &ToolCall, reason: &str) {
        self.entry(&call.name).inspect(|entry| entry.tool.refused(call, reason));
    }

    /// The tool that a call names and its checked arguments, or what the model got wrong.
    pub(crate) fn resolve(&self, call: &ToolCall) -> Result<(&dyn Tool, Arguments), String> {
        let Some(entry) = self.entry(&call.name) else {
            let names: Vec<_> = self.declared().map(|spec| spec.name.as_str()).collect();
            return Err(format!("There is no tool {:?}. The tools are: {}.", call.name, names.join(", ")));
        };
        let bad = |why: &str| format!("Not run: bad arguments for {}: {why}.", call.name);
        if let Some(why) = &call.malformed {
            return Err(bad(why));
        }
        let arguments = entry.without_unset(&call.arguments);
        entry.check(&Value::Object(arguments.clone())).map_err(|why| bad(&why))?;
        Ok((&*entry.tool, arguments))
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.spec.name == name)
    }
}

impl Entry {
    /// Models often send `null` for an optional argument that they do not mean to give.
    fn without_unset(&self, arguments: &Arguments) -> Arguments {
        let required = self.spec.parameters.get("required").and_then(Value::as_array);
        let is_required = |key: &str| required.is_some_and(|names| names.iter().any(|name| name == key));
        let mut arguments = arguments.clone();
        arguments.retain(|key, value| !value.is_null() || is_required(key));
        arguments
    }

    fn check(&self, arguments: &Value) -> Result<(), String> {
        let compile = || {
            jsonschema::validator_for(&self.spec.parameters)
                .map_err(|error| format!("the tool's own schema is invalid ({error})"))
        };
        let validator = self.validator.get_or_init(compile).as_ref()?;
        let faults: Vec<_> = validator.iter_errors(arguments).take(5).map(|error| describe(&error)).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
    }
}

fn describe(error: &jsonschema::ValidationError<'_>) -> String {
    let fault = clip(&error.to_string(), 300).into_owned();
    match error.instance_path().to_string().strip_prefix('/') {
        Some(place) => format!("{place}: {fault}"),
        None => fault,
    }
}
