//! Finds the arguments that a tool does not know. Dropped in silence, one can change what a call does.
//!
//! JSON Schema allows any further property unless it says otherwise, and few schemas do. So an object that lists its
//! properties is taken to list them all.

use serde_json::{Map, Value};

/// With one of these, a schema may allow more than its `properties`. The validator then has the last word.
const OPENING_KEYWORDS: [&str; 10] = [
    "$ref",
    "additionalProperties",
    "allOf",
    "anyOf",
    "dependencies",
    "dependentSchemas",
    "if",
    "oneOf",
    "patternProperties",
    "unevaluatedProperties",
];

/// What to tell the model about the first object in `value` that has unknown names.
pub(super) fn describe(schema: &Value, value: &Value) -> Option<String> {
    let fields = match value {
        Value::Array(items) => return items.iter().find_map(|item| describe(&schema["items"], item)),
        value => value.as_object()?,
    };
    let known = schema["properties"].as_object()?;
    let is_required =
        |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
    let unknown = fields.iter().filter(|(name, value)| {
        is_closed(schema, known) && !known.contains_key(*name) && !is_required(name) && !value.is_null()
    });
    let unknown: Vec<_> = unknown.take(5).map(|(name, _)| format!("`{name:.60}`")).collect();
    if unknown.is_empty() {
        let inner = |(name, value)| Some(format!("in {name}, {}", describe(known.get(name)?, value)?));
        return fields.iter().find_map(inner);
    }
    let names: Vec<_> = known.keys().map(String::as_str).collect();
    let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    Some(format!("there is no argument {} (it takes {names})", unknown.join(" or ")))
}

/// An object with no properties and no word on others is how schemas write a free-form map.
fn is_closed(schema: &Value, known: &Map<String, Value>) -> bool {
    let is_open = |keyword: &&str| schema.get(keyword).is_some_and(|value| *value != false);
    !OPENING_KEYWORDS.iter().any(is_open) && (!known.is_empty() || schema["additionalProperties"] == false)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_unknown_name_is_found_at_any_depth() {
        let edit = json!({"properties": {"line": {}}});
        let schema = json!({"properties": {"path": {}, "edits": {"items": edit}}});
        let fault = |value| describe(&schema, &value);
        assert_eq!(fault(json!({"path": "a", "edits": [{"line": 1}], "mode": null})), None);
        assert_eq!(
            fault(json!({"append": true})).unwrap(),
            "there is no argument `append` (it takes path, edits)"
        );
        assert_eq!(
            fault(json!({"edits": [{"line": 1}, {"file": "b"}]})).unwrap(),
            "in edits, there is no argument `file` (it takes line)"
        );
    }

    #[test]
    fn a_schema_that_allows_more_is_believed() {
        for schema in [
            json!({"type": "object"}),
            json!({"properties": {}}),
            json!({"properties": {"a": {}}, "additionalProperties": true}),
            json!({"properties": {"a": {}}, "required": ["b"]}),
            json!({"properties": {"a": {}}, "oneOf": [{"properties": {"b": {}}}]}),
        ] {
            assert_eq!(describe(&schema, &json!({"b": 1})), None, "{schema}");
        }
        assert!(
            describe(&json!({"properties": {}, "additionalProperties": false}), &json!({"b": 1})).is_some()
        );
    }
}
