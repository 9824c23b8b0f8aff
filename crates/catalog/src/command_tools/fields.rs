//! Reading a table field by field, so that an error can name the field.

use lair_config::nearest;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(super) struct Fields {
    left: Map<String, Value>,
    known: Vec<&'static str>,
}

impl Fields {
    pub fn of(table: Value) -> Result<Self, String> {
        match table {
            Value::Object(left) => Ok(Self { left, known: Vec::new() }),
            _ => Err("a table is expected".to_owned()),
        }
    }

    /// `expected` completes "It must be …".
    pub fn optional<T: DeserializeOwned>(
        &mut self,
        name: &'static str,
        expected: &str,
    ) -> Result<Option<T>, String> {
        self.known.push(name);
        let value = self.left.shift_remove(name).map(serde_json::from_value);
        value.transpose().map_err(|_| format!("`{name}` must be {expected}"))
    }

    pub fn switch(&mut self, name: &'static str) -> Result<bool, String> {
        self.optional(name, "true or false").map(Option::unwrap_or_default)
    }

    /// A field that was not read is an error: a misspelt `confirm` must not leave a tool unguarded.
    pub fn finish(self) -> Result<(), String> {
        let Some(name) = self.left.keys().next() else { return Ok(()) };
        Err(match nearest(name, self.known.iter().copied()) {
            Some(meant) => format!("there is no field {name:?}. Did you mean `{meant}`?"),
            None => format!("there is no field {name:?}. The fields here are {}", self.known.join(", ")),
        })
    }
}
