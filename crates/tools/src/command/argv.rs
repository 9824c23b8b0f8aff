//! From a call's arguments to a command line. Whatever a value holds, it stays one argument and is never an option.

use std::iter;
use std::path::Path;

use lair_catalog::{CommandTool, Piece, ToolParameter, ValueKind, Word};
use lair_config::{TargetScope, nearest};
use lair_protocol::Arguments;
use serde_json::Value;

/// Programs take an argument that starts so for an option, or for a file of them.
const OPTION_SIGNS: [char; 3] = ['-', '+', '@'];

/// A call that fits its tool, and is aimed only inside the scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub program: String,
    pub arguments: Vec<String>,
    pub targets: Vec<String>,
    pub paths: Vec<String>,
}

impl Invocation {
    /// The error is what the caller is told. It depends on nothing but these arguments: no file is looked at.
    pub fn new(
        tool: &CommandTool,
        arguments: &Arguments,
        scope: &TargetScope,
        workspace: &Path,
        home: Option<&Path>,
    ) -> Result<Self, String> {
        check_names(tool, arguments)?;
        let values = tool.parameters.iter().map(|parameter| words(parameter, arguments));
        let mut values = values.collect::<Result<Vec<_>, _>>()?;
        for (parameter, words) in tool.parameters.iter().zip(&mut values) {
            if matches!(parameter.kind, ValueKind::Path) {
                let start = if tool.starts_in_workspace { Path::new("") } else { workspace };
                words.iter_mut().flatten().for_each(|path| *path = located(path, start, home));
            }
        }
        let of_kind = |is_wanted: fn(&ValueKind) -> bool| {
            let wanted =
                tool.parameters.iter().zip(&values).filter(|(parameter, _)| is_wanted(&parameter.kind));
            wanted.flat_map(|(_, words)| words.iter().flatten().cloned()).collect::<Vec<_>>()
        };
        let targets = of_kind(|kind| matches!(kind, ValueKind::Target { .. }));
        targets.iter().try_for_each(|target| check_scope(target, scope))?;
        let pieces = tool.template.iter().map(|piece| fill(piece, &tool.parameters, &values));
        Ok(Self {
            program: tool.program.clone(),
            arguments: pieces.collect::<Result<Vec<_>, _>>()?.concat(),
            targets,
            paths: of_kind(|kind| matches!(kind, ValueKind::Path)),
        })
    }

    /// For people, quoted so that a shell would split it the same way.
    pub fn line(&self) -> String {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_+=@%:,./".contains(letter);
        let quoted = |word: &str| match shlex::try_quote(word) {
            _ if !word.is_empty() && word.chars().all(is_plain) => word.to_owned(),
            Ok(quoted) => quoted.into_owned(),
            Err(_) => format!("{word:?}"),
        };
        iter::once(&self.program)
            .chain(&self.arguments)
            .map(|word| quoted(word))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// An argument that was dropped in silence would make the caller believe in another run than the real one.
fn check_names(tool: &CommandTool, arguments: &Arguments) -> Result<(), String> {
    let names = || tool.parameters.iter().map(|parameter| parameter.name.as_str());
    let Some(unknown) = arguments.keys().find(|key| names().all(|name| name != *key)) else { return Ok(()) };
    let hint = match nearest(unknown, names()) {
        Some(meant) => format!("Did you mean {meant}?"),
        None if tool.parameters.is_empty() => "It has none.".to_owned(),
        None => format!("It has {}.", names().collect::<Vec<_>>().join(", ")),
    };
    Err(format!("{} has no parameter {unknown:.80?}. {hint}", tool.name))
}

/// `None` if the parameter has no value.
fn words(parameter: &ToolParameter, arguments: &Arguments) -> Result<Option<Vec<String>>, String> {
    // Some models fill in every field, with an empty value for "none".
    let is_set =
        |value: &&Value| !value.is_null() && *value != "" && value.as_array().is_none_or(|it| !it.is_empty());
    match arguments.get(&parameter.name).filter(is_set).or(parameter.default.as_ref()) {
        Some(Value::Bool(false)) if matches!(parameter.kind, ValueKind::Switch(_)) => Ok(None),
        Some(value) => {
            parameter.words(value).map(Some).map_err(|fault| format!("{} {fault}.", parameter.name))
        }
        None if parameter.is_required => Err(format!("{} is missing.", parameter.name)),
        None => Ok(None),
    }
}

/// No shell is there to expand a `~`, which the file tools understand.
fn located(path: &str, start: &Path, home: Option<&Path>) -> String {
    match (Path::new(path).strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest).display().to_string(),
        _ => start.join(path).display().to_string(),
    }
}

fn check_scope(target: &str, scope: &TargetScope) -> Result<(), String> {
    match scope.entries() {
        _ if target.parse().is_ok_and(|target| scope.contains(&target)) => Ok(()),
        [] => Err("no scope is set, and this tool runs only inside one. Whoever runs lair sets it: with --scope, or \
                   for a server's user with command_tools.scopes."
            .to_owned()),
        entries => Err(format!(
            "{target} is not wholly inside the scope ({}). Only whoever runs lair can widen that. Do not try to get \
             around it.",
            entries.join(", ")
        )),
    }
}

fn fill(
    piece: &Piece,
    parameters: &[ToolParameter],
    values: &[Option<Vec<String>>],
) -> Result<Vec<String>, String> {
    let mut filled = Vec::new();
    for word in &piece.0 {
        let (before, index, after) = match word {
            Word::Fixed(text) => {
                filled.push(text.clone());
                continue;
            }
            Word::Value { before, parameter, after } => (before, *parameter, after),
        };
        let (ToolParameter { name, kind, .. }, Some(words)) = (&parameters[index], &values[index]) else {
            return Ok(Vec::new());
        };
        for value in words {
            let looks_like_option = value.trim_start().starts_with(OPTION_SIGNS);
            filled.push(match kind {
                ValueKind::Path if looks_like_option => format!("{before}./{value}{after}"),
                _ if looks_like_option && before.is_empty() && kind.is_free() => {
                    return Err(format!(
                        "{name} may not start with -, + or @, since that could be read as an option."
                    ));
                }
                _ => format!("{before}{value}{after}"),
            });
        }
    }
    Ok(filled)
}
