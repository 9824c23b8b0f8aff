//! Skills: instructions that are read only when they are needed, from a folder with a `SKILL.md`.

mod bundle;
mod parameters;
mod studio;
mod template;

use lair_config::{Error, loose::scalar};
use serde::Serialize;

pub use self::bundle::Bundle;
pub use self::parameters::{Parameter, ParameterKind};
use self::template::Arguments;
pub use self::template::InlineCommand;
use crate::Source;
use crate::front_matter::Document;

#[derive(Clone, Debug, Serialize)]
pub struct Skill {
    pub name: String,
    pub description: String,
    #[serde(flatten)]
    pub source: Source,
    pub parameters: Vec<Parameter>,
    /// How its arguments are written in a menu.
    #[serde(skip)]
    pub argument_hint: Option<String>,
    pub output: SkillOutput,
    /// False for a fragment that exists only to be composed into agents.
    #[serde(rename = "listed")]
    pub is_listed: bool,
    #[serde(skip)]
    pub is_for_model: bool,
    #[serde(skip)]
    pub is_for_user: bool,
    #[serde(skip)]
    pub bundle: Bundle,
    /// What was not understood in its file.
    #[serde(skip)]
    pub remarks: Vec<String>,
    #[serde(skip)]
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SkillOutput {
    Text,
    Json,
    File,
}

/// What the user gives a skill.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SkillInput {
    /// Parameters by name.
    pub values: Vec<(String, String)>,
    /// Any other words, for `$ARGUMENTS`.
    pub text: String,
    /// Each of the skill's [inline commands](Skill::inline_commands) as it is written, with its output.
    pub outputs: Vec<(String, String)>,
}

impl Skill {
    pub(crate) fn parse(source: Source, stem: &str, text: &str, bundle: Bundle) -> Result<Self, String> {
        let document = Document::parse(text);
        let mut remarks = document.remarks();
        let is_studio = document.header.is_none();
        let parameters = match document.get("parameters") {
            Some(value) => Parameter::read_all(value)?,
            None => studio::parameters(document.body),
        };
        let output = document.text("output").or_else(|| document.text("output_format"));
        let output = match output.map(|name| name.to_lowercase()).as_deref() {
            None if is_studio => studio::output(document.body),
            None | Some("text" | "markdown") => SkillOutput::Text,
            Some("json") => SkillOutput::Json,
            Some("file" | "artifact") => SkillOutput::File,
            Some(other) => {
                remarks.push(format!("`output` is {other:?}, not text, json or file, so it counts as text"));
                SkillOutput::Text
            }
        };
        let is_listed = document.flag("listed") != Some(false);
        let mut body =
            if document.body.is_empty() { document.description() } else { document.body.to_owned() };
        if let Bundle::Folder(folder) = &bundle {
            body = body.replace("${CLAUDE_SKILL_DIR}", &folder.to_string_lossy());
        }
        Ok(Self {
            name: document.name(stem)?,
            description: document.description(),
            parameters,
            argument_hint: document.get("argument_hint").and_then(hint),
            output,
            is_listed,
            is_for_model: is_listed && document.flag("disable_model_invocation") != Some(true),
            is_for_user: is_listed && document.flag("user_invocable") != Some(false),
            remarks: remarks.iter().map(|remark| format!("{source}: {remark}")).collect(),
            body,
            source,
            bundle,
        })
    }

    /// The skill for a model that has a task in hand, and takes the parameters from that.
    pub fn instructions(&self) -> String {
        let (settled, open): (Vec<_>, Vec<_>) = self.parameters.iter().partition(|it| it.default.is_some());
        let values: Vec<_> = settled.iter().map(|it| (it.name.as_str(), it.default.clone())).collect();
        let (mut text, _) = template::substitute(&self.body, &values, &Arguments::whole("(see your task)"));
        if !open.is_empty() {
            text += "\n\nTake the values of these parameters from your task:";
            text.extend(open.iter().map(|parameter| format!("\n- {parameter}")));
        }
        text
    }

    /// The skill as a task. `is_file` tells whether a `file` parameter names one.
    pub fn task(&self, input: &SkillInput, is_file: impl Fn(&str) -> bool) -> Result<String, Error> {
        let values = parameters::check(&self.parameters, &input.values, is_file).map_err(|fault| {
            let parameters: String =
                self.parameters.iter().map(|parameter| format!("\n  {parameter}")).collect();
            let takes = if parameters.is_empty() { " no parameters" } else { ":" };
            Error::Usage(format!("{fault}. The skill {} takes{takes}{parameters}", self.name))
        })?;
        Ok(template::fill(&self.body, &values, &input.text, &input.outputs))
    }

    pub fn inline_commands(&self, input: &SkillInput) -> Vec<InlineCommand> {
        template::inline_commands(&self.body, &input.text)
    }

    /// Reads a typed line: `NAME=VALUE` for each parameter, and then free text.
    pub fn read_input(&self, line: &str) -> SkillInput {
        let (mut values, mut rest) = (Vec::new(), line.trim());
        while let Some((name, after)) = rest.split_once('=')
            && self.parameters.iter().any(|parameter| parameter.name == name)
        {
            let quoted = ['"', '\''].iter().find_map(|&quote| after.strip_prefix(quote)?.split_once(quote));
            let (value, after) =
                quoted.or_else(|| after.split_once(char::is_whitespace)).unwrap_or((after, ""));
            values.push((name.to_owned(), value.to_owned()));
            rest = after.trim_start();
        }
        self.input(values, rest.to_owned())
    }

    /// Free text stands for the first required parameter that has no value.
    pub fn input(&self, mut values: Vec<(String, String)>, mut text: String) -> SkillInput {
        let is_open = |parameter: &&Parameter| values.iter().all(|(name, _)| *name != parameter.name);
        let open = self.parameters.iter().filter(is_open).find(|parameter| parameter.is_needed());
        if let Some(parameter) = open.filter(|_| !text.is_empty()) {
            values.push((parameter.name.clone(), std::mem::take(&mut text)));
        }
        SkillInput { values, text, outputs: Vec::new() }
    }
}

/// YAML reads the usual `[file]` as a list.
fn hint(value: &serde_json::Value) -> Option<String> {
    let listed =
        |items: &Vec<_>| format!("[{}]", items.iter().filter_map(scalar).collect::<Vec<_>>().join(", "));
    value.as_array().map(listed).or_else(|| scalar(value)).filter(|hint| !hint.is_empty())
}
