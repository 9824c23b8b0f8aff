//! A skill's parameters, and the check of the values that a user gives them.

use std::fmt;

use lair_config::loose::{boolean, scalar};
use lair_config::nearest;
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ParameterKind,
    pub description: String,
    pub required: bool,
    pub default: Option<String>,
    /// Empty if any value of its type will do.
    #[serde(rename = "enum")]
    pub choices: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ParameterKind {
    #[default]
    String,
    Number,
    Integer,
    Boolean,
    /// The path of a file that exists.
    File,
}

impl ParameterKind {
    pub(super) fn parse(name: &str) -> Option<Self> {
        Some(match name.trim().to_lowercase().as_str() {
            "string" | "text" | "code" | "enum" | "select" | "array" | "object" => Self::String,
            "number" | "float" => Self::Number,
            "integer" | "int" => Self::Integer,
            "boolean" | "bool" => Self::Boolean,
            "file" => Self::File,
            _ => return None,
        })
    }

    fn noun(self) -> &'static str {
        match self {
            Self::String => "text",
            Self::Number => "a number",
            Self::Integer => "a whole number",
            Self::Boolean => "true or false",
            Self::File => "the path of a file",
        }
    }
}

impl Parameter {
    /// Reads a list of tables or names, or one table by name.
    pub(super) fn read_all(value: &Value) -> Result<Vec<Self>, String> {
        let parameters: Vec<_> = match value {
            Value::Null => Vec::new(),
            Value::Array(items) => {
                let name = |item: &Value| scalar(item.get("name").unwrap_or(item));
                items.iter().map(|item| Self::read(name(item), item)).collect::<Result<_, _>>()?
            }
            Value::Object(table) => table
                .iter()
                .map(|(name, item)| Self::read(Some(name.clone()), item))
                .collect::<Result<_, _>>()?,
            _ => {
                return Err(
                    "`parameters` is not a list, or not valid YAML. Quote values that hold `: `".into()
                );
            }
        };
        let mut seen = std::collections::HashSet::new();
        match parameters.iter().find(|parameter| !seen.insert(&parameter.name)) {
            Some(twice) => Err(format!("it has two parameters named `{}`", twice.name)),
            None => Ok(parameters),
        }
    }

    fn read(name: Option<String>, item: &Value) -> Result<Self, String> {
        let name = name.filter(|name| is_name(name));
        let name = name.ok_or("each parameter needs a `name` of letters, digits, `_` and `-`")?;
        let text = |field: &str| scalar(item.get(field)?);
        let kind = text("type").map_or(Some(ParameterKind::String), |kind| ParameterKind::parse(&kind));
        let choices = item.get("enum").or(item.get("options")).and_then(Value::as_array);
        Ok(Self {
            kind: kind.ok_or_else(|| {
                format!("the `type` of `{name}` is none of string, number, integer, boolean and file")
            })?,
            description: text("description").unwrap_or_default(),
            required: text("required").and_then(|text| boolean(&text)) == Some(true),
            default: text("default"),
            choices: choices.into_iter().flatten().filter_map(scalar).collect(),
            name,
        })
    }

    pub(super) fn is_needed(&self) -> bool {
        self.required && self.default.is_none()
    }

    /// The value in its usual spelling, if it is allowed.
    fn accept(&self, value: &str, is_file: impl Fn(&str) -> bool) -> Option<String> {
        let word = value.trim();
        if !self.choices.is_empty() {
            let exact = self.choices.iter().find(|choice| *choice == word);
            return exact
                .or_else(|| self.choices.iter().find(|choice| choice.eq_ignore_ascii_case(word)))
                .cloned();
        }
        match self.kind {
            ParameterKind::String => Some(value.to_owned()),
            ParameterKind::Number => word.parse().is_ok_and(f64::is_finite).then(|| word.to_owned()),
            ParameterKind::Integer => word.parse::<i64>().ok().map(|number| number.to_string()),
            ParameterKind::Boolean => boolean(word).map(|value| value.to_string()),
            ParameterKind::File => is_file(value).then(|| value.to_owned()),
        }
    }

    fn expected(&self) -> String {
        match self.choices.as_slice() {
            [] => self.kind.noun().to_owned(),
            choices => format!("one of {}", choices.join(", ")),
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let need = match &self.default {
            Some(default) => format!("default: {default}"),
            None => if self.required { "required" } else { "optional" }.to_owned(),
        };
        let gap = if self.description.is_empty() { "" } else { ": " };
        write!(formatter, "{} ({}; {need}){gap}{}", self.name, self.expected(), self.description)
    }
}

pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_' || letter == '-')
}

/// Each parameter's name and, unless it is optional and not given, its value.
pub(super) fn check<'a>(
    parameters: &'a [Parameter],
    given: &[(String, String)],
    is_file: impl Fn(&str) -> bool,
) -> Result<Vec<(&'a str, Option<String>)>, String> {
    let names = || parameters.iter().map(|parameter| parameter.name.as_str());
    if let Some((unknown, _)) = given.iter().find(|(name, _)| names().all(|known| known != name)) {
        let hint = nearest(unknown, names()).map(|name| format!(" (did you mean `{name}`?)"));
        return Err(format!("there is no parameter {unknown:?}{}", hint.unwrap_or_default()));
    }
    let value_of = |parameter: &'a Parameter| {
        let name = parameter.name.as_str();
        let mut values = given.iter().filter(|(given, _)| given == name).map(|(_, value)| value);
        match (values.next().filter(|value| !value.trim().is_empty()), values.next()) {
            (_, Some(_)) => Err(format!("the parameter `{name}` is given twice")),
            (None, _) if parameter.is_needed() => Err(format!("the parameter `{name}` needs a value")),
            (None, _) => Ok((name, parameter.default.clone())),
            (Some(value), _) => match parameter.accept(value, &is_file) {
                Some(value) => Ok((name, Some(value))),
                None => Err(format!("`{name}` must be {}, and {value:?} is not", parameter.expected())),
            },
        }
    };
    parameters.iter().map(value_of).collect()
}
