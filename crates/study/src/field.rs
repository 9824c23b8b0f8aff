//! One field of a record: what it accepts, and how its value goes between JSON and SQLite.

use jiff::tz::TimeZone;
use rusqlite::types::Value as Sql;
use serde_json::{Value, json};

use crate::{
    Error, Kind,
    time::{self, Edge},
};

const LINE_CHARS: usize = 300;
const URL_CHARS: usize = 2_000;
const TEXT_CHARS: usize = 100_000;

pub(crate) struct Field {
    /// The field's name, which is also that of its column.
    pub name: &'static str,
    pub holds: Type,
    pub presence: Presence,
    about: &'static str,
}

#[derive(Clone, Copy)]
pub(crate) enum Type {
    /// The id of the record that this one belongs to.
    Parent(Kind),
    Line,
    /// A long text, which is left out of listings.
    Text,
    Url,
    Choice(&'static [&'static str]),
    /// A whole number from zero up to this limit.
    Whole(u32),
    Number(u32),
    Date(Edge),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    Required,
    /// Its column has a default.
    Defaulted,
    Optional,
}

pub(crate) const fn required(name: &'static str, holds: Type, about: &'static str) -> Field {
    Field { name, holds, presence: Presence::Required, about }
}

pub(crate) const fn defaulted(name: &'static str, holds: Type, about: &'static str) -> Field {
    Field { name, holds, presence: Presence::Defaulted, about }
}

pub(crate) const fn optional(name: &'static str, holds: Type, about: &'static str) -> Field {
    Field { name, holds, presence: Presence::Optional, about }
}

/// Whether a value means "none". Models cannot send `null`, which is dropped before a tool sees it.
pub(crate) fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

impl Field {
    pub fn is_long(&self) -> bool {
        matches!(self.holds, Type::Text)
    }

    /// Checks a value from outside.
    pub fn read(&self, value: &Value, zone: &TimeZone) -> Result<Sql, Error> {
        let read = match self.presence {
            _ if !is_blank(value) => self.holds.read(value, zone),
            Presence::Optional => Ok(Sql::Null),
            Presence::Required | Presence::Defaulted => Err("must not be empty".to_owned()),
        };
        read.map_err(|problem| Error::invalid(self.name, problem))
    }

    pub fn show(&self, stored: Sql, zone: &TimeZone) -> Value {
        match (stored, self.holds) {
            (Sql::Integer(seconds), Type::Date(_)) => time::show(seconds, zone).into(),
            (Sql::Integer(number), _) => number.into(),
            (Sql::Real(number), _) if number.fract() == 0.0 => (number as i64).into(),
            (Sql::Real(number), _) => number.into(),
            (Sql::Text(text), _) => text.into(),
            (Sql::Null | Sql::Blob(_), _) => Value::Null,
        }
    }

    /// Its JSON Schema, in the few words that every provider accepts.
    pub fn schema(&self) -> Value {
        let mut schema = match self.holds {
            Type::Choice(choices) => json!({"type": "string", "enum": choices}),
            Type::Whole(_) => json!({"type": "integer"}),
            Type::Number(_) => json!({"type": "number"}),
            Type::Date(_) => json!({"type": "string", "description": time::FORMS}),
            Type::Parent(_) | Type::Line | Type::Text | Type::Url => json!({"type": "string"}),
        };
        if !self.about.is_empty() {
            schema["description"] = self.about.into();
        }
        schema
    }
}

impl Type {
    /// The error completes a sentence that begins with the field's name.
    pub fn read(self, value: &Value, zone: &TimeZone) -> Result<Sql, String> {
        let text = || value.as_str().ok_or("must be text");
        let up_to = |most: u32| value.as_f64().filter(|number| (0.0..=f64::from(most)).contains(number));
        Ok(match self {
            Self::Parent(_) | Self::Line => line(text()?, LINE_CHARS)?.into(),
            Self::Text => within(text()?, TEXT_CHARS)?.replace("\r\n", "\n").into(),
            Self::Url => url(text()?)?.into(),
            Self::Choice(choices) => match choices.iter().find(|choice| value == **choice) {
                Some(choice) => (*choice).to_owned().into(),
                None => return Err(format!("must be one of {}", choices.join(", "))),
            },
            Self::Whole(most) => match up_to(most).filter(|number| number.fract() == 0.0) {
                Some(number) => (number as i64).into(),
                None => return Err(format!("must be a whole number from 0 to {most}")),
            },
            Self::Number(most) => {
                up_to(most).ok_or_else(|| format!("must be a number from 0 to {most}"))?.into()
            }
            Self::Date(edge) => time::read(text()?, edge, zone)?.into(),
        })
    }
}

/// Pasted text may have line breaks, and these become spaces.
pub(crate) fn line(text: &str, most: usize) -> Result<String, String> {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if within(&line, most)?.contains(char::is_control) {
        return Err("must not have control characters".to_owned());
    }
    Ok(line)
}

fn within(text: &str, most: usize) -> Result<&str, String> {
    match text.chars().nth(most) {
        Some(_) => Err(format!("must have at most {most} characters")),
        None => Ok(text),
    }
}

/// Accepts only web addresses, because clients show these as links.
fn url(text: &str) -> Result<String, String> {
    let url = line(text, URL_CHARS)?;
    let is_web = |(scheme, rest): (&str, &str)| {
        ["http", "https"].contains(&scheme.to_lowercase().as_str()) && !rest.is_empty()
    };
    if url.split_once("://").is_some_and(is_web) {
        Ok(url)
    } else {
        Err("must be an address that starts with https:// or http://".to_owned())
    }
}
