//! An agent's tools, and the check that a call fits one of them.

mod convert;
mod respell;
mod unknown;

use std::sync::{Arc, OnceLock};

use jsonschema::Validator;
use lair_protocol::text::clip;
use lair_protocol::{Arguments, RunsAs, Tool, ToolCall, ToolSpec, mcp};
use serde_json::Value;

pub struct Toolbox {
    entries: Vec<Arc<Entry>>,
}

struct Entry {
    tool: Arc<dyn Tool>,
    name: String,
    /// These two are made at the first call, so that a session pays only for the tools that it uses.
    parameters: OnceLock<Value>,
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
            let name = tool.name();
            self.entries.retain(|entry| entry.name != name);
            self.entries.push(Entry::new(tool, name));
        }
    }

    pub fn names(&self) -> Vec<&str> {
        self.entries.iter().map(|entry| entry.name.as_str()).collect()
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.entries.retain(|entry| keep(&entry.name));
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        self.declared().map(|entry| entry.tool.spec()).collect()
    }

    fn declared(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries.iter().filter(|entry| entry.tool.is_declared())
    }

    /// Drops the specialists' tools that no entry of an agent's `granted` list names. A bare `*` names none.
    pub fn keep_named(&mut self, granted: &[String]) {
        let names = || granted.iter().filter_map(|entry| entry.split('(').next()).filter(|name| *name != "*");
        self.entries.retain(|entry| {
            !entry.tool.is_for_specialists() || names().any(|name| crate::covers(name, &entry.name))
        });
    }

    pub fn may_change_files(&self) -> bool {
        self.entries.iter().any(|entry| entry.tool.may_change_files())
    }

    pub(crate) fn notes(&self) -> impl Iterator<Item = String> {
        self.entries.iter().filter_map(|entry| entry.tool.note())
    }

    pub(crate) fn get(&self, name: &str) -> Option<Arc<dyn Tool>> {
        self.entry(name).map(|entry| entry.tool.clone())
    }

    /// Whether a model could mean one of these tools. Other agents' names, such as `list`, are everyday words, and so
    /// count only with arguments that fit.
    pub(crate) fn could_mean(&self, name: &str, arguments: &Value) -> bool {
        let call = ToolCall::from_value(String::new(), name.to_owned(), arguments.clone());
        self.meant_by(name).is_some_and(|entry| {
            let is_known = |key: &String| entry.parameters()["properties"].get(key).is_some();
            entry.name == name
                || entry.translate(&call).as_object().is_some_and(|given| given.keys().all(is_known))
        })
    }

    /// The call in its tool's own names and types, unless it is written so. That is recorded with the call, so that
    /// rules, hooks and front ends need know no other names.
    pub(crate) fn runs_as(&self, call: &ToolCall) -> Option<RunsAs> {
        let written = mcp::inner_call(call);
        let entry = self.meant_by(&written.name)?;
        let arguments = entry.translate(&written);
        // This also catches a text that has turned out to hold more levels than a log can.
        let call = ToolCall::from_value(String::new(), entry.name.clone(), arguments);
        let taken =
            self.entries.iter().find_map(|other| Some((other.name.clone(), other.tool.takes_over(&call)?)));
        let ToolCall { name, arguments, malformed, .. } = call;
        let (name, arguments) = taken.unwrap_or((name, arguments));
        let differs = name != written.name || arguments != written.arguments;
        (differs && malformed.is_none()).then_some(RunsAs { name, arguments })
    }

    fn meant_by(&self, written: &str) -> Option<Arc<Entry>> {
        let name = respell::without_namespace(written);
        let is_alike = |other: &str| respell::is_alike(other, name);
        // An MCP server's names are its own, and two of them may differ only in case.
        let ours = || self.entries.iter().filter(|entry| !entry.name.starts_with(mcp::PREFIX));
        (self.entry(written).or_else(|| self.entry(name)))
            .or_else(|| ours().find(|entry| is_alike(&entry.name)).cloned())
            .or_else(|| {
                ours().find(|entry| entry.tool.aliases().names.iter().any(|alias| is_alike(alias))).cloned()
            })
    }

    /// The tool that a call names and its checked arguments, or what the model got wrong.
    pub(crate) fn resolve(&self, call: &ToolCall) -> Result<(Arc<dyn Tool>, Arguments), String> {
        let Some(entry) = self.entry(&call.name) else {
            let names: Vec<_> = self.declared().map(|entry| entry.name.as_str()).collect();
            return Err(format!("There is no tool {:?}. The tools are: {}.", call.name, names.join(", ")));
        };
        let bad = |why: &str| format!("Not run: bad arguments for {}: {why}.", call.name);
        if let Some(why) = &call.malformed {
            return Err(bad(why));
        }
        let arguments = entry.without_unset(&call.arguments);
        entry.check(&Value::Object(arguments.clone())).map_err(|why| bad(&why))?;
        Ok((entry.tool.clone(), arguments))
    }

    fn entry(&self, name: &str) -> Option<Arc<Entry>> {
        let discovered = self.entries.iter().find_map(|entry| entry.tool.discover(name));
        let known = || self.entries.iter().find(|entry| entry.name == name).cloned();
        discovered.map(|tool| Entry::new(tool, name.to_owned())).or_else(known)
    }
}

impl Entry {
    fn new(tool: Arc<dyn Tool>, name: String) -> Arc<Self> {
        Arc::new(Self { tool, name, parameters: OnceLock::new(), validator: OnceLock::new() })
    }

    fn parameters(&self) -> &Value {
        self.parameters.get_or_init(|| self.tool.spec().parameters)
    }

    fn translate(&self, call: &ToolCall) -> Value {
        let (mut arguments, aliases) = (call.arguments.clone(), self.tool.aliases());
        if !self.name.starts_with(mcp::PREFIX) {
            respell::rename(&mut arguments, self.parameters(), &aliases);
        }
        aliases.translate.inspect(|translate| translate(&call.name, &mut arguments));
        let mut arguments = Value::Object(arguments);
        convert::convert(self.parameters(), &mut arguments);
        arguments
    }

    /// Models often send `null` for an optional argument that they do not mean to give.
    fn without_unset(&self, arguments: &Arguments) -> Arguments {
        let required = self.parameters().get("required").and_then(Value::as_array);
        let is_required = |key: &str| required.is_some_and(|names| names.iter().any(|name| name == key));
        let mut arguments = arguments.clone();
        arguments.retain(|key, value| !value.is_null() || is_required(key));
        arguments
    }

    fn check(&self, arguments: &Value) -> Result<(), String> {
        let compile = || {
            jsonschema::validator_for(self.parameters())
                .map_err(|error| format!("the tool's own schema is invalid ({error})"))
        };
        let validator = self.validator.get_or_init(compile).as_ref()?;
        let faults = validator.iter_errors(arguments).take(5).map(|error| describe(&error));
        let faults: Vec<_> =
            unknown::describe(self.parameters(), arguments).into_iter().chain(faults).collect();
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

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use async_trait::async_trait;
    use lair_protocol::{ToolContext, ToolError, ToolOutput};

    use super::*;

    struct Specialist {
        name: &'static str,
        specs_made: AtomicUsize,
    }

    #[async_trait]
    impl Tool for Specialist {
        fn spec(&self) -> ToolSpec {
            self.specs_made.fetch_add(1, Ordering::Relaxed);
            ToolSpec { name: self.name(), ..ToolSpec::default() }
        }

        fn name(&self) -> String {
            self.name.to_owned()
        }

        fn is_for_specialists(&self) -> bool {
            true
        }

        async fn run(&self, _: &Arguments, _: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
            Ok(ToolOutput::default())
        }
    }

    #[test]
    fn only_the_tools_that_are_kept_make_a_spec() {
        let tools = ["kept", "dropped"].map(|name| Arc::new(Specialist { name, specs_made: 0.into() }));
        let mut toolbox = Toolbox::new(tools.clone().map(|tool| tool as Arc<dyn Tool>));
        toolbox.keep_named(&["kept".to_owned()]);
        assert_eq!(toolbox.specs().len(), 1);
        assert_eq!(tools.map(|tool| tool.specs_made.load(Ordering::Relaxed)), [1, 0]);
    }
}
