//! A command tool's parameter, and the values that it takes.

use lair_config::{Target, TargetForm, loose::one_or_many};
use serde_json::{Value, json};

use super::{NAME_RULE, fields::Fields, is_name};

const MAX_TEXT_BYTES: usize = 8192;
const MAX_ITEMS: usize = 256;
const TYPES: &str = "one of string, integer, boolean, choice, path, target";

#[derive(Clone, Debug)]
pub struct ToolParameter {
    pub name: String,
    pub kind: ValueKind,
    pub is_required: bool,
    /// Whether it takes a list, each item of which becomes one argument.
    pub is_list: bool,
    pub default: Option<Value>,
    description: String,
}

#[derive(Clone, Debug)]
pub enum ValueKind {
    Text {
        pattern: Option<String>,
    },
    Integer {
        min: u64,
        max: Option<u64>,
    },
    /// The arguments that `true` stands for.
    Switch(Vec<String>),
    /// Each choice, with the arguments that it stands for.
    Choice(Vec<(String, Vec<String>)>),
    Path,
    Target {
        forms: Vec<TargetForm>,
    },
}

impl ToolParameter {
    pub(super) fn read(name: &str, table: Value) -> Result<Self, String> {
        if !is_name(name) {
            return Err(format!("the name must be {NAME_RULE}"));
        }
        let mut fields = Fields::of(table)?;
        let kind = ValueKind::read(&mut fields)?;
        let default = fields.optional::<Value>("default", "a value")?;
        let is_switch = matches!(kind, ValueKind::Switch(_));
        let parameter = Self {
            name: name.to_owned(),
            is_required: !fields.switch("optional")? && default.is_none() && !is_switch,
            is_list: kind.is_free() && fields.switch("list")?,
            description: fields.optional("description", "text")?.unwrap_or_default(),
            kind,
            default,
        };
        fields.finish()?;
        if let Some(default) = &parameter.default {
            parameter.words(default).map_err(|problem| format!("`default` {problem}"))?;
        }
        // If the target were optional, a call could get the network with nothing to check against the scope.
        if matches!(parameter.kind, ValueKind::Target { .. }) && !parameter.is_required {
            return Err("a target cannot be optional or have a default".to_owned());
        }
        Ok(parameter)
    }

    /// The arguments that `value` stands for. The error completes "It …".
    pub fn words(&self, value: &Value) -> Result<Vec<String>, String> {
        match value {
            _ if !self.is_list => self.kind.words(value),
            Value::Array(items) if items.len() <= MAX_ITEMS => {
                Ok(items.iter().map(|item| self.kind.words(item)).collect::<Result<Vec<_>, _>>()?.concat())
            }
            _ => Err(format!("must be a list of at most {MAX_ITEMS} items")),
        }
    }

    pub(super) fn schema(&self) -> Value {
        let item = self.kind.schema();
        let mut schema = if self.is_list { json!({"type": "array", "items": item}) } else { item };
        let forms = match &self.kind {
            ValueKind::Target { forms } => format!("Give {}, inside the scope.", either(forms)),
            _ => String::new(),
        };
        let default = self.default.as_ref().map(|value| format!("Default: {value}.")).unwrap_or_default();
        let parts = [self.description.trim(), &forms, &default];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        if !parts.is_empty() {
            schema["description"] = parts.join(" ").into();
        }
        schema
    }
}

impl ValueKind {
    /// Whether the caller chooses the text of the argument, and not only among those of the file.
    pub fn is_free(&self) -> bool {
        !matches!(self, Self::Switch(_) | Self::Choice(_))
    }

    fn read(fields: &mut Fields) -> Result<Self, String> {
        const NUMBER: &str = "a whole number, at least 0";
        Ok(match fields.optional::<String>("type", TYPES)?.as_deref() {
            Some("string") => Self::Text { pattern: fields.optional("pattern", "a regular expression")? },
            Some("integer") => Self::Integer {
                min: fields.optional("min", NUMBER)?.unwrap_or(0),
                max: fields.optional("max", NUMBER)?,
            },
            Some("boolean") => {
                let flag = fields.optional("flag", "text")?.and_then(arguments);
                Self::Switch(
                    flag.ok_or("`flag` must be the argument that true stands for, such as \"--fix\"")?,
                )
            }
            Some("choice") => {
                let choices =
                    fields.optional("choices", "a list")?.and_then(choices).filter(|all| !all.is_empty());
                Self::Choice(
                    choices.ok_or("`choices` must be a list of words, or a table of each one's arguments")?,
                )
            }
            Some("path") => Self::Path,
            Some("target") => {
                let forms = fields.optional::<Vec<_>>("forms", "a list of host, host_port, range and url")?;
                Self::Target {
                    forms: forms.filter(|forms| !forms.is_empty()).unwrap_or(vec![TargetForm::Host]),
                }
            }
            _ => return Err(format!("`type` must be {TYPES}")),
        })
    }

    fn words(&self, value: &Value) -> Result<Vec<String>, String> {
        match self {
            Self::Switch(flag) => {
                Ok(if value.as_bool().ok_or("must be true or false")? { flag.clone() } else { Vec::new() })
            }
            Self::Choice(choices) => {
                let chosen = choices.iter().find(|(name, _)| value == name);
                chosen.map(|(_, words)| words.clone()).ok_or_else(|| {
                    let names: Vec<_> = choices.iter().map(|(name, _)| name.as_str()).collect();
                    format!("must be one of {}", names.join(", "))
                })
            }
            Self::Integer { min, max } => {
                // To JSON Schema `3.0` is an integer, and some models write it so.
                let number = value.to_string().trim_end_matches(".0").parse::<u64>().ok();
                match (number, max) {
                    (Some(number), _) if (*min..=max.unwrap_or(u64::MAX)).contains(&number) => {
                        Ok(vec![number.to_string()])
                    }
                    (_, Some(max)) => Err(format!("must be a whole number from {min} to {max}")),
                    (_, None) => Err(format!("must be a whole number, at least {min}")),
                }
            }
            Self::Text { .. } | Self::Path => Ok(vec![line(value)?.to_owned()]),
            Self::Target { forms } => match line(value)?.parse::<Target>() {
                Ok(target) if forms.contains(&target.form) => Ok(vec![line(value)?.to_owned()]),
                Ok(_) => Err(format!("must be {}", either(forms))),
                Err(fault) => Err(format!("must be {} ({fault})", either(forms))),
            },
        }
    }

    fn schema(&self) -> Value {
        match self {
            Self::Text { pattern: Some(pattern) } => {
                json!({"type": "string", "pattern": format!("^(?:{pattern})$")})
            }
            Self::Text { .. } | Self::Path | Self::Target { .. } => json!({"type": "string"}),
            Self::Integer { min, max: Some(max) } => {
                json!({"type": "integer", "minimum": min, "maximum": max})
            }
            Self::Integer { min, max: None } => json!({"type": "integer", "minimum": min}),
            Self::Switch(_) => json!({"type": "boolean"}),
            Self::Choice(choices) => {
                json!({"type": "string", "enum": choices.iter().map(|(name, _)| name).collect::<Vec<_>>()})
            }
        }
    }
}

fn line(value: &Value) -> Result<&str, String> {
    let is_line =
        |text: &&str| (1..=MAX_TEXT_BYTES).contains(&text.len()) && !text.contains(char::is_control);
    value.as_str().filter(is_line).ok_or_else(|| format!("must be one line of 1 to {MAX_TEXT_BYTES} bytes"))
}

fn either(forms: &[TargetForm]) -> String {
    forms.iter().map(TargetForm::to_string).collect::<Vec<_>>().join(", or ")
}

/// One argument, or a list of them.
pub(super) fn arguments(value: Value) -> Option<Vec<String>> {
    one_or_many(&value).iter().map(|word| word.as_str().map(str::to_owned)).collect()
}

fn choices(value: Value) -> Option<Vec<(String, Vec<String>)>> {
    match value {
        Value::Object(table) => {
            table.into_iter().map(|(name, words)| Some((name, arguments(words)?))).collect()
        }
        list => Some(arguments(list)?.into_iter().map(|name| (name.clone(), vec![name])).collect()),
    }
}
