//! Command tools: a program, its typed parameters and its command line, in one TOML file.

mod fields;
mod parameter;
mod set;
mod template;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use lair_protocol::{ToolSpec, mcp};
use serde_json::{Map, Value, json};

use self::fields::Fields;
pub use self::parameter::{ToolParameter, ValueKind};
pub use self::set::CommandTools;
pub use self::template::{Piece, Word};
use crate::Source;
use lair_config::{Error, read_toml_whole};

const DEFAULT_TIMEOUT_SECONDS: u64 = 300;
const MAX_TIMEOUT_SECONDS: u64 = 24 * 60 * 60;

#[derive(Clone, Debug)]
pub struct CommandTool {
    pub name: String,
    pub description: String,
    pub source: Source,
    pub program: String,
    /// What follows the program.
    pub template: Vec<Piece>,
    pub parameters: Vec<ToolParameter>,
    pub timeout: Duration,
    pub needs_confirmation: bool,
    /// Whether it needs raw sockets, which a container can give.
    pub net_raw: bool,
    /// By default, one with targets starts elsewhere. It has the network, and a file in the workspace could re-aim
    /// it: nikto reads `./nikto.conf`, and whatweb loads Ruby from there.
    pub starts_in_workspace: bool,
    /// What to install if the program is missing.
    pub package: Option<String>,
    pub success_codes: Vec<i32>,
    /// For an option of the template, the other ways in which a client's line may have it. Empty text leaves it out.
    pub spellings: BTreeMap<String, Vec<String>>,
}

impl CommandTool {
    /// `stem` is its name, unless the text has one.
    pub fn parse(source: Source, stem: &str, text: &str) -> Result<Self, String> {
        let document = read_toml_whole(Path::new(""), text).map_err(|error| match error {
            Error::Invalid { origin: lair_config::Origin::File { line, .. }, problem } => {
                format!("line {line}: {problem}")
            }
            _ => "it was written for a newer lair".to_owned(),
        })?;
        let mut fields = Fields::of(document)?;
        fields.optional::<u32>("version", "1")?;
        let name = fields.optional("name", "text")?.unwrap_or_else(|| stem.to_owned());
        let description = fields.optional::<String>("description", "text")?;
        let command =
            fields.optional::<Vec<Value>>("command", "a list, such as [\"ruff\", \"check\", \"{file}\"]")?;
        let parameters = fields.optional::<Map<_, _>>("parameters", "tables such as [parameters.file]")?;
        let seconds =
            fields.optional("timeout_seconds", "a whole number")?.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let needs_confirmation = fields.switch("confirm")?;
        let net_raw = fields.switch("net_raw")?;
        let in_workspace = fields.optional("in_workspace", "true or false")?;
        let package = fields.optional("package", "text")?;
        let success_codes = fields.optional("success_codes", "a list of numbers")?.unwrap_or_else(|| vec![0]);
        let spellings =
            fields.optional("spellings", "a table such as { \"-u\" = [\"--url\"] }")?.unwrap_or_default();
        fields.finish()?;

        if !is_name(&name) || name.starts_with(mcp::PREFIX) {
            return Err(format!("the name {name:?} must be {NAME_RULE}, and not start with {}", mcp::PREFIX));
        }
        if !(1..=MAX_TIMEOUT_SECONDS).contains(&seconds) {
            return Err(format!("`timeout_seconds` must be from 1 to {MAX_TIMEOUT_SECONDS}"));
        }
        let read = |(name, table): (String, Value)| {
            ToolParameter::read(&name, table).map_err(|problem| format!("in [parameters.{name}], {problem}"))
        };
        let parameters = parameters.into_iter().flatten().map(read).collect::<Result<Vec<_>, _>>()?;
        let (program, template) = template::read(command.ok_or("it lacks `command`")?, &parameters)?;
        let starts_in_workspace = in_workspace.unwrap_or(!has_targets(&parameters));
        if !starts_in_workspace && program.contains('/') && !program.starts_with('/') {
            return Err(format!(
                "a tool with a target starts in /, so {program} needs `in_workspace = true`"
            ));
        }
        Ok(Self {
            name,
            description: description.ok_or("it lacks `description`")?.trim().to_owned(),
            source,
            program,
            template,
            parameters,
            timeout: Duration::from_secs(seconds),
            needs_confirmation,
            net_raw,
            starts_in_workspace,
            package,
            success_codes,
            spellings,
        })
    }

    /// Such a tool gets the network, and runs only inside a scope.
    pub fn has_targets(&self) -> bool {
        has_targets(&self.parameters)
    }

    pub fn spec(&self) -> ToolSpec {
        let properties: Map<_, _> = self.parameters.iter().map(|it| (it.name.clone(), it.schema())).collect();
        let required: Vec<_> =
            self.parameters.iter().filter(|it| it.is_required).map(|it| &it.name).collect();
        ToolSpec {
            name: self.name.clone(),
            description: self.description.clone(),
            parameters: json!({"type": "object", "properties": properties, "required": required}),
            ..ToolSpec::default()
        }
    }

    /// Such as `nmap {scan_type} [-p {ports}] {target}`.
    pub fn usage(&self) -> String {
        let piece = |piece: &Piece| {
            let words: Vec<_> = piece.0.iter().map(|word| word.written(&self.parameters)).collect();
            let may_lack = |index: usize| !self.parameters[index].is_required;
            if piece.parameters().any(may_lack) { format!("[{}]", words.join(" ")) } else { words.join(" ") }
        };
        [self.program.clone()]
            .into_iter()
            .chain(self.template.iter().map(piece))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

fn has_targets(parameters: &[ToolParameter]) -> bool {
    parameters.iter().any(|parameter| matches!(parameter.kind, ValueKind::Target { .. }))
}

/// What every provider accepts.
const NAME_RULE: &str = "a letter and then up to 63 letters, digits, - and _";

fn is_name(text: &str) -> bool {
    text.len() <= 64
        && text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}
