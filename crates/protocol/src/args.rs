//! A tool's arguments are one Rust type: it gives the schema that the model sees, and reads the model's call.

use schemars::{
    JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, transform::RecursiveTransform,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Arguments, ToolError, ToolSpec};

/// What models call the argument `directory`, having learnt other agents' tools.
pub const DIRECTORY_SPELLINGS: [&str; 9] = [
    "cwd",
    "dir",
    "dir_path",
    "folder",
    "work_dir",
    "workdir",
    "workingDirectory",
    "working_dir",
    "working_directory",
];

/// Declares a tool that takes `Args`. A doc comment on a field becomes its description.
pub fn spec<Args: JsonSchema>(name: &str, description: &str) -> ToolSpec {
    spec_of(name, description, SchemaGenerator::into_root_schema_for::<Args>)
}

/// This part is not generic, so that it is compiled once and not for each tool.
fn spec_of(name: &str, description: &str, generate: fn(SchemaGenerator) -> Schema) -> ToolSpec {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = generate(settings.with_transform(RecursiveTransform(compact)).into_generator());
    schema.remove("description");
    // Some servers reject an object without `properties`.
    if schema.get("properties").is_none() {
        schema.insert("properties".to_owned(), Arguments::new().into());
        schema.insert("additionalProperties".to_owned(), false.into());
    }
    ToolSpec::new(name, description, schema.to_value())
}

/// Reads a call's arguments.
pub fn parse<Args: DeserializeOwned>(arguments: &Arguments) -> Result<Args, ToolError> {
    serde_json::from_value(with_whole_numbers(arguments.clone().into()))
        .map_err(|error| ToolError(format!("Invalid arguments: {error}.")))
}

/// Keeps what every provider accepts and a model can use. The schema is sent with each request.
fn compact(schema: &mut Schema) {
    for key in ["$schema", "title", "format", "default"] {
        schema.remove(key);
    }
    // The loop refuses unknown arguments without being told to.
    if schema.get("additionalProperties").is_some_and(|allowed| allowed == false) {
        schema.remove("additionalProperties");
    }
    if schema.get("minimum").is_some_and(|minimum| minimum == 0) {
        schema.remove("minimum");
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(kinds) = schema.get_mut("type")
        && let Some(kind) = kinds.as_array().and_then(|kinds| kinds.iter().find(|kind| *kind != "null"))
    {
        *kinds = kind.clone();
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

/// To JSON Schema `3.0` is an integer, and some models write it so. To serde it is not.
fn with_whole_numbers(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(with_whole_numbers).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(name, value)| (name, with_whole_numbers(value))).collect()
        }
        value => match value.as_f64() {
            Some(number) if value.is_f64() && number.fract() == 0.0 => Value::from(number as i64),
            _ => value,
        },
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    /// Not for the model.
    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Example {
        /// Wrapped
        /// text
        title: String,
        count: Option<u64>,
        #[serde(default)]
        default: bool,
        side: Option<Side>,
    }

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    enum Side {
        Left,
        Right,
    }

    fn read(arguments: Value) -> Result<Example, ToolError> {
        parse(arguments.as_object().unwrap())
    }

    #[test]
    fn a_schema_is_inlined_and_holds_nothing_spare() {
        let expected = json!({
            "type": "object",
            "properties": {
                "title": {"description": "Wrapped text", "type": "string"},
                "count": {"type": "integer"},
                "default": {"type": "boolean"},
                "side": {"type": "string", "enum": ["Left", "Right"]},
            },
            "required": ["title"],
        });
        assert_eq!(spec::<Example>("example", "").parameters, expected);
    }

    #[test]
    fn a_whole_number_may_have_a_decimal_point() {
        assert_eq!(read(json!({"title": "", "count": 3.0})).unwrap().count, Some(3));
    }

    #[test]
    fn a_bad_value_is_an_error_that_shows_it() {
        assert!(read(json!({"title": "", "count": -2})).unwrap_err().0.contains("-2"));
    }
}
