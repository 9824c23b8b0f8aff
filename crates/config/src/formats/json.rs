//! Other programs' JSON settings, read as .NET reads them: with comments, trailing commas and any letter case.

use std::path::Path;

use jsonc_parser::{CollectOptions, ParseOptions, ast, common::Ranged};
use serde_json::{Map, Value};

use super::{Lines, authentication, syntax_hint};
use crate::settings::entry::{Entry, Key};
use crate::{Error, Origin, nearest};

/// A value that is not an object, and the names that lead to it.
pub(super) struct Leaf {
    pub path: Vec<String>,
    pub value: Value,
    pub origin: Origin,
}

#[derive(Default)]
pub(super) struct Leaves {
    /// Without those that are null or blank, which in these files means "not set".
    pub values: Vec<Leaf>,
    sections: Vec<String>,
}

impl Leaves {
    pub fn has(&self, section: &str) -> bool {
        self.sections.iter().any(|name| name.eq_ignore_ascii_case(section))
    }

    fn add(&mut self, lines: &Lines<'_>, parent: &[String], object: &ast::Object<'_>) {
        for property in &object.properties {
            // "Agent:InboxDir" is short for two levels.
            let path: Vec<_> =
                parent.iter().cloned().chain(property.name.as_str().split(':').map(Into::into)).collect();
            if parent.is_empty() {
                self.sections.extend(path.first().cloned());
            }
            self.add_value(lines, path, &property.value, property.range.start);
        }
    }

    fn add_value(&mut self, lines: &Lines<'_>, path: Vec<String>, value: &ast::Value<'_>, offset: usize) {
        let has_lists = path.first().is_some_and(|name| name.eq_ignore_ascii_case(authentication::SECTION));
        let value = match value {
            ast::Value::Object(inner) => return self.add(lines, &path, inner),
            ast::Value::NullKeyword(_) => return,
            ast::Value::StringLit(text) if text.value.trim().is_empty() => return,
            // As in .NET, an item's name is its position.
            ast::Value::Array(list) if has_lists => {
                for (position, item) in list.elements.iter().enumerate() {
                    self.add_value(lines, [&path[..], &[position.to_string()]].concat(), item, item.start());
                }
                return;
            }
            ast::Value::Array(_) => Value::Array(Vec::new()),
            other => to_json(other),
        };
        self.values.push(Leaf { path, value, origin: lines.at(offset) });
    }
}

pub(super) fn read(file: &Path, text: &str) -> Result<Leaves, Error> {
    let (lines, mut leaves) = (Lines::new(file, text), Leaves::default());
    if let Some(object) = parse(&lines, text)? {
        leaves.add(&lines, &[], &object);
    }
    Ok(leaves)
}

/// The whole file, as it is written.
pub fn object(file: &Path, text: &str) -> Result<Map<String, Value>, Error> {
    Ok(parse(&Lines::new(file, text), text)?.as_ref().map(to_map).unwrap_or_default())
}

fn to_map(object: &ast::Object<'_>) -> Map<String, Value> {
    object
        .properties
        .iter()
        .map(|property| (property.name.as_str().into(), to_json(&property.value)))
        .collect()
}

fn to_json(value: &ast::Value<'_>) -> Value {
    match value {
        ast::Value::Object(object) => to_map(object).into(),
        ast::Value::Array(array) => array.elements.iter().map(to_json).collect(),
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::StringLit(text) => text.value.as_ref().into(),
        ast::Value::NumberLit(number) => number.value.parse().unwrap_or_else(|_| number.value.into()),
        ast::Value::BooleanLit(on) => on.value.into(),
    }
}

/// `None` if the file has nothing but comments.
fn parse<'a>(lines: &Lines<'_>, text: &'a str) -> Result<Option<ast::Object<'a>>, Error> {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default());
    let root = parsed.map_err(|error| {
        let (offset, cause) = (error.range().start, error.kind().to_string().to_lowercase());
        Error::invalid(
            &lines.at(offset),
            format!("this is not valid JSON: {cause}{}", syntax_hint(text, offset)),
        )
    })?;
    match root.value {
        Some(ast::Value::Object(object)) => Ok(Some(object)),
        Some(_) => Err(Error::invalid(&lines.at(0), "the file must hold one JSON object, in { and }")),
        None => Ok(None),
    }
}

/// Pairs of a foreign key and lair's. A `*` is a provider's name; an empty key of lair's means "of no use here".
pub(super) type Mapping = &'static [(&'static str, &'static str)];

impl Leaf {
    pub fn is(&self, pattern: &str) -> bool {
        pattern.split('.').count() == self.path.len() && self.is_within(pattern)
    }

    pub fn is_within(&self, pattern: &str) -> bool {
        let mut names = self.path.iter();
        pattern
            .split('.')
            .all(|part| names.next().is_some_and(|name| part == "*" || name.eq_ignore_ascii_case(part)))
    }

    /// lair's key for this value. These files are another program's too, so an unknown key is only a warning.
    pub fn key(&self, mapping: Mapping, warnings: &mut Vec<String>) -> Option<Key> {
        let matches =
            |(theirs, ours): &&(&str, &str)| self.is(theirs) || (ours.is_empty() && self.is_within(theirs));
        let Some((theirs, ours)) = mapping.iter().find(matches) else {
            warnings.push(self.unknown(mapping));
            return None;
        };
        let name =
            theirs.split('.').zip(&self.path).find(|(part, _)| *part == "*").map_or("", |(_, name)| name);
        let parts = ours.split('.').map(|part| if part == "*" { name } else { part });
        (!ours.is_empty()).then(|| parts.fold(Key::default(), |key, part| key.child(part)))
    }

    pub fn into_entry(self, key: Key) -> Result<Entry, Error> {
        Entry::new(key, self.value, self.origin)
    }

    fn unknown(&self, mapping: Mapping) -> String {
        let meant = self.path.iter().enumerate().find_map(|(depth, name)| {
            let parent = |theirs: &str| theirs.split('.').take(depth).collect::<Vec<_>>().join(".");
            let siblings = mapping.iter().filter(|(theirs, _)| depth == 0 || self.is_within(&parent(theirs)));
            let names: Vec<_> = siblings.filter_map(|(theirs, _)| theirs.split('.').nth(depth)).collect();
            let is_known = names.iter().any(|known| *known == "*" || known.eq_ignore_ascii_case(name));
            if is_known { None } else { nearest(name, names) }
        });
        let hint = meant.map(|meant| format!(". Did you mean `{meant}`?")).unwrap_or_default();
        format!(
            "{}: `{}` is not known, and is ignored{hint}",
            self.origin,
            self.path.join(".").escape_debug()
        )
    }
}
