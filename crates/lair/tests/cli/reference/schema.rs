//! JSON Schemas as Markdown tables.

use std::collections::BTreeSet;

use lair_testkit::markdown_table;
use serde_json::Value;

pub struct Schemas<'a> {
    /// Where each `$ref` leads.
    document: &'a Value,
    /// The named types that the page has linked to so far.
    linked: BTreeSet<&'a str>,
}

struct Field<'a> {
    name: &'a str,
    schema: &'a Value,
    is_required: bool,
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl<'a> Schemas<'a> {
    pub fn new(document: &'a Value) -> Self {
        Self { document, linked: BTreeSet::new() }
    }

    pub fn named(&self, name: &str) -> &'a Value {
        &self.document["components"]["schemas"][name]
    }

    /// A section for each variant of a union whose variants are told apart by the field `tag`.
    pub fn variants(&mut self, union: &'a Value, tag: &str) -> Vec<(&'a str, &'a str, String)> {
        let variants = items(&union["oneOf"]).map(|variant| {
            let (tags, fields): (Vec<_>, _) =
                self.fields(variant).into_iter().partition(|field| field.name == tag);
            (text(&tags[0].schema["enum"][0]), text(&variant["description"]), self.table_of(fields))
        });
        variants.collect()
    }

    /// The fields of an object.
    pub fn table(&mut self, schema: &'a Value) -> String {
        self.table_of(self.fields(schema))
    }

    /// The type of a value in a few words, with a link if it has a name.
    pub fn kind(&mut self, schema: &'a Value) -> String {
        if let Some(name) = reference(schema) {
            let target = self.named(name);
            if self.fields(target).is_empty() {
                return self.kind(target);
            }
            self.linked.insert(name);
            return format!("[{name}](#{})", name.to_lowercase());
        }
        let choices = items(&schema["enum"]).map(|choice| format!("`{}`", text(choice)));
        let mut kinds: Vec<_> = choices.collect();
        let alternatives = items(&schema["oneOf"]).chain(items(&schema["anyOf"]));
        kinds.extend(alternatives.filter(|it| it["type"] != "null").map(|it| self.kind(it)));
        if !kinds.is_empty() {
            return kinds.join(", ");
        }
        let names: Vec<_> = self.fields(schema).iter().map(Field::label).collect();
        match items(&schema["type"]).chain([&schema["type"]]).find_map(Value::as_str) {
            Some("array") => format!("list of {}", self.kind(&schema["items"])),
            _ if !names.is_empty() => format!("{{{}}}", names.join(", ")),
            kind => kind.unwrap_or("any").to_owned(),
        }
    }

    /// A section for each type that was linked to, and for those that they link to.
    pub fn linked_types(mut self) -> String {
        let mut sections = std::collections::BTreeMap::new();
        while let Some(&name) = self.linked.iter().find(|name| !sections.contains_key(*name)) {
            let schema = self.named(name);
            sections.insert(name, section(name, text(&schema["description"]), &self.table(schema)));
        }
        format!("## Types\n\n{}", sections.into_values().collect::<String>())
    }

    /// Flattens `allOf` and `oneOf`. A field of one alternative is optional in the whole.
    fn fields(&self, schema: &'a Value) -> Vec<Field<'a>> {
        let schema = reference(schema).map_or(schema, |name| self.named(name));
        let own = schema["properties"].as_object().into_iter().flatten().map(|(name, field)| Field {
            name,
            schema: field,
            is_required: items(&schema["required"]).any(|required| required == name),
        });
        let parts = items(&schema["allOf"]).flat_map(|part| self.fields(part));
        let alternatives = items(&schema["oneOf"]).flat_map(|alternative| self.fields(alternative));
        own.chain(parts).chain(alternatives.map(|field| Field { is_required: false, ..field })).collect()
    }

    /// Alternatives may share a field, such as their tag. It gets one row, with the values of all.
    fn table_of(&mut self, fields: Vec<Field<'a>>) -> String {
        let mut rows: Vec<[String; 3]> = Vec::new();
        for field in fields {
            let (label, kind) = (field.label(), self.kind(field.schema));
            let mut described = [field.schema].into_iter().chain(items(&field.schema["oneOf"]));
            let meaning = described.find_map(|schema| schema["description"].as_str()).unwrap_or_default();
            match rows.iter_mut().find(|[other, ..]| *other == label) {
                Some([_, kinds, _]) if kinds.contains(&kind) => {}
                Some([_, kinds, _]) => *kinds += &format!(", {kind}"),
                None => rows.push([label, kind, prose(meaning)]),
            }
        }
        markdown_table(["Field", "Holds", "Meaning"], rows)
    }
}

impl Field<'_> {
    fn label(&self) -> String {
        format!("`{}{}`", self.name, if self.is_required { "" } else { "?" })
    }
}

pub fn section(title: &str, description: &str, table: &str) -> String {
    let gap = if description.is_empty() { "" } else { "\n\n" };
    format!("### {title}\n\n{}{gap}{table}", prose(description))
}

/// A doc comment without its links, which lead nowhere outside rustdoc.
fn prose(comment: &str) -> String {
    let mut parts = comment.split("](");
    let first = parts.next().unwrap_or_default().to_owned();
    let text =
        parts.fold(first, |text, part| text + "]" + part.split_once(')').map_or(part, |(_, rest)| rest));
    text.replace("[`", "`").replace("`]", "`")
}

fn reference(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}
