//! The kinds of value that settings hold: checking them, and showing them without their secrets.

use lair_protocol::HostRule;
use serde_json::{Map, Value};

use crate::loose::{boolean, one_or_many, scalar};
use crate::spelling::plain;
use crate::{TargetScope, nearest};

#[derive(Debug)]
pub(crate) enum Kind {
    Text,
    /// A shell line, or a pattern for one. `${VAR}` in it is the shell's to expand.
    Command,
    /// Never shown.
    Secret,
    /// A shell line that may spell out a key.
    SecretCommand,
    Url,
    Path,
    /// The name of an environment variable.
    Variable,
    /// An entry of a scope.
    Target,
    /// An entry of the hosts that may be reached.
    Host,
    Switch,
    Whole(u64, u64),
    /// A whole number, or `unlimited`.
    Quota,
    Number(f64, f64),
    Choice(&'static [&'static str]),
    List(&'static Kind),
    Table(&'static [Field]),
}

/// A field of a table in a list.
#[derive(Debug)]
pub(crate) struct Field {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
}

pub(crate) const HIDDEN: &str = "(hidden)";

impl Kind {
    /// The kind of a list's items, or else this one.
    pub fn item(&self) -> &Self {
        if let Self::List(item) = self { item } else { self }
    }

    pub fn expands(&self) -> bool {
        !matches!(self.item(), Self::Command | Self::SecretCommand | Self::Table(_))
    }

    /// Converts a value, from text too, as variables and flags give it. Empty text gives `Null`: not set.
    ///
    /// The error completes "`key` …". It never quotes the value, which may be a key in the wrong place.
    pub fn check(&self, value: &Value) -> Result<Value, String> {
        let text = scalar(value);
        let checked = match (self, value) {
            (Self::List(item), _) => return check_items(item, one_or_many(value)),
            (Self::Table(fields), Value::Object(table)) => return check_table(fields, table),
            (Self::Command | Self::SecretCommand | Self::Path, Value::Bool(_)) => None,
            _ => text.as_deref().and_then(|text| self.parse(text)),
        };
        checked.ok_or_else(|| {
            let hint = match (self, &text) {
                (Self::Choice(choices), Some(text)) => {
                    nearest(text, choices.iter().copied()).map(|meant| format!(". Did you mean \"{meant}\"?"))
                }
                (Self::Target, Some(text)) => TargetScope::fault(text).map(|fault| format!(": {fault}")),
                (Self::Host, Some(text)) => text.parse::<HostRule>().err().map(|fault| format!(": {fault}")),
                _ => None,
            };
            format!("must be {}{}", self.describe(), hint.unwrap_or_default())
        })
    }

    fn parse(&self, text: &str) -> Option<Value> {
        match self {
            Self::Switch => boolean(text).map(Value::from),
            Self::Whole(min, max) => {
                let digits = text.strip_suffix(".0").unwrap_or(text).replace('_', "");
                digits.parse().ok().filter(|number| (min..=max).contains(&number)).map(u64::into)
            }
            Self::Quota if text.eq_ignore_ascii_case("unlimited") => Some("unlimited".into()),
            Self::Quota => Self::Whole(0, u32::MAX.into()).parse(text),
            Self::Number(min, max) => {
                text.parse().ok().filter(|number| (min..=max).contains(&number)).map(f64::into)
            }
            Self::Choice(choices) => {
                choices.iter().find(|choice| plain(choice) == plain(text)).map(|choice| (*choice).into())
            }
            Self::List(_) | Self::Table(_) => None,
            _ if text.is_empty() => Some(Value::Null),
            // With the no-break spaces of a web page, a `deny` rule would silently match nothing.
            Self::Command | Self::SecretCommand => {
                (!text.contains('\0')).then(|| text.replace('\u{a0}', " ").into())
            }
            Self::Variable => is_variable_name(text).then(|| text.into()),
            Self::Target => TargetScope::fault(text).is_none().then(|| text.into()),
            Self::Host => text.parse::<HostRule>().ok().map(|rule| rule.to_string().into()),
            Self::Url => is_url(text).then(|| text.into()),
            Self::Text | Self::Secret | Self::Path => (!text.contains(char::is_control)).then(|| text.into()),
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Text | Self::Secret => "one line of text".into(),
            Self::Command | Self::SecretCommand => "text".into(),
            Self::Url => "a URL that starts with http:// or https://".into(),
            Self::Path => "a path".into(),
            Self::Variable => "a variable's name".into(),
            Self::Target => "a host, an address or a CIDR range".into(),
            Self::Host => "a host, with or without a port".into(),
            Self::Switch => "true or false".into(),
            Self::Whole(min, max) if *max == u64::from(u32::MAX) => format!("a whole number, at least {min}"),
            Self::Whole(min, max) => format!("a whole number from {min} to {max}"),
            Self::Quota => "a whole number, or \"unlimited\"".into(),
            Self::Number(min, max) if *max >= 1e9 => format!("a number, at least {min}"),
            Self::Number(min, max) => format!("a number from {min} to {max}"),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::List(item) => format!("a list, each item {}", item.describe()),
            Self::Table(fields) => {
                format!("a table of {}", fields.iter().map(|field| field.name).collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// The value as it may be printed.
    pub fn redact(&self, value: &Value) -> Value {
        match (self, value.as_str()) {
            (Self::Secret, Some(text)) if super::expand::is_reference(text) => text.into(),
            (Self::Secret, _) => HIDDEN.into(),
            (Self::SecretCommand, text) => match text.and_then(|text| text.split_once(char::is_whitespace)) {
                Some((program, _)) if !program.contains('=') => format!("{program} {HIDDEN}").into(),
                _ => HIDDEN.into(),
            },
            (Self::Url, Some(url)) => redact_url(url).into(),
            _ => value.clone(),
        }
    }
}

fn check_items(kind: &Kind, items: &[Value]) -> Result<Value, String> {
    let checked = items.iter().map(|item| kind.check(item)).filter(|item| item != &Ok(Value::Null));
    checked.collect::<Result<_, _>>().map_err(|problem| format!("has an item that {problem}"))
}

fn check_table(fields: &[Field], table: &Map<String, Value>) -> Result<Value, String> {
    if let Some(name) = table.keys().find(|name| fields.iter().all(|field| field.name != *name)) {
        return Err(format!("has the unknown field {name:?}"));
    }
    let mut checked = Map::new();
    for Field { name, kind, required } in fields {
        let value = table.get(*name).map(|value| kind.check(value)).transpose();
        match value.map_err(|problem| format!("is wrong: its `{name}` {problem}"))? {
            Some(Value::Null) | None if *required => return Err(format!("lacks `{name}`")),
            Some(Value::Null) | None => {}
            Some(value) => drop(checked.insert((*name).to_owned(), value)),
        }
    }
    Ok(checked.into())
}

pub(super) fn is_variable_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

pub(crate) fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, rest)| {
        ["http", "https"].contains(&scheme.to_lowercase().as_str())
            && !rest.is_empty()
            && !rest.contains(|letter: char| letter.is_whitespace() || letter.is_control())
    })
}

/// A URL without the password and the query, where keys travel.
pub fn redact_url(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |start| start + 3));
    let (user, rest) =
        rest.rsplit_once('@').map_or((String::new(), rest), |(_, rest)| (format!("{HIDDEN}@"), rest));
    match rest.split_once('?') {
        Some((address, query)) if !query.starts_with("api-version=") || query.contains('&') => {
            format!("{scheme}{user}{address}?{HIDDEN}")
        }
        _ => format!("{scheme}{user}{rest}"),
    }
}
