//! `${VAR}` and `${VAR:-default}` in values. `$${` is a literal `${`.

use serde_json::Value;

use super::kind::is_variable_name;
use crate::Host;

enum Piece<'a> {
    Text(&'a str),
    Variable { name: &'a str, default: Option<&'a str> },
}

fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = text.split_once("${") {
        let reference = after.split_once('}').and_then(|(inner, rest)| {
            let (name, default) =
                inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
            is_variable_name(name).then_some((Piece::Variable { name, default }, rest))
        });
        let (before, piece, rest) = match (before.strip_suffix('$'), reference) {
            (Some(before), _) => (before, Piece::Text("${"), after),
            (None, Some((variable, rest))) => (before, variable, rest),
            (None, None) => (before, Piece::Text("${"), after),
        };
        pieces.extend([Piece::Text(before), piece]);
        text = rest;
    }
    pieces.push(Piece::Text(text));
    pieces
}

/// The variables that a value names.
pub(crate) fn variables(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => pieces(text)
            .into_iter()
            .filter_map(|piece| if let Piece::Variable { name, .. } = piece { Some(name) } else { None })
            .collect(),
        Value::Array(items) => items.iter().flat_map(variables).collect(),
        _ => Vec::new(),
    }
}

/// The error is the name of a variable that is not set. What a variable holds is not expanded again.
pub(super) fn expand(value: &Value, host: &Host) -> Result<Value, String> {
    match value {
        Value::String(text) => expand_text(text, |name| host.var(name)).map(Value::from),
        Value::Array(items) => items.iter().map(|item| expand(item, host)).collect(),
        _ => Ok(value.clone()),
    }
}

pub(crate) fn expand_text<'a>(
    text: &'a str,
    lookup: impl Fn(&str) -> Option<&'a str>,
) -> Result<String, String> {
    let expanded = pieces(text).into_iter().map(|piece| match piece {
        Piece::Text(text) => Ok(text),
        Piece::Variable { name, default } => lookup(name).or(default).ok_or(name),
    });
    Ok(expanded.collect::<Result<String, _>>()?)
}

/// Whether the text only points to a secret, as `${KEY}` and `Bearer ${KEY}` do.
pub(crate) fn is_reference(text: &str) -> bool {
    matches!(
        pieces(text)[..],
        [Piece::Text("" | "Bearer " | "Basic "), Piece::Variable { default: None, .. }, Piece::Text("")]
    )
}

/// Whether the name of a variable or a header suggests a credential.
pub(crate) fn looks_secret(name: &str) -> bool {
    const ENDINGS: [&str; 9] =
        ["KEY", "KEYS", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIALS", "AUTHORIZATION", "COOKIE"];
    name.to_uppercase().split(['_', '-']).any(|word| ENDINGS.iter().any(|ending| word.ends_with(ending)))
}
