//! lair's own format.

use std::path::Path;

use serde_json::Value;
use toml_edit::{Document, Item, TableLike};

use super::{Lines, syntax_hint};
use crate::settings::entry::{Entry, Key};
use crate::settings::kind::{Field, Kind};
use crate::settings::schema;
use crate::{Error, Origin, nearest};

/// A file may state it as `version`. One that does not is of the first.
const VERSION: i64 = 1;

pub(crate) fn read(file: &Path, text: &str) -> Result<Vec<Entry>, Error> {
    let mut reader = Reader { lines: Lines::new(file, text), entries: Vec::new() };
    reader.table(&Key::default(), parse(file, text)?.as_table())?;
    Ok(reader.entries)
}

pub fn whole(file: &Path, text: &str) -> Result<Value, Error> {
    Ok(to_json(parse(file, text)?.as_item()))
}

pub(crate) fn value(text: &str) -> Option<Value> {
    text.trim().parse().ok().map(|value| to_json(&Item::Value(value)))
}

/// Checks the syntax but not the settings, so that an edit can mend those.
pub(crate) fn parse<'a>(file: &Path, text: &'a str) -> Result<Document<&'a str>, Error> {
    let document = Document::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let problem = format!("this is not valid TOML: {}{}", error.message(), syntax_hint(text, offset));
        Error::invalid(&Lines::new(file, text).at(offset), problem)
    })?;
    match document.get("version").and_then(Item::as_integer) {
        Some(version) if version > VERSION => Err(Error::Newer(file.to_owned())),
        _ => Ok(document),
    }
}

struct Reader<'a> {
    lines: Lines<'a>,
    entries: Vec<Entry>,
}

impl Reader<'_> {
    fn table(&mut self, parent: &Key, table: &dyn TableLike) -> Result<(), Error> {
        for (name, item) in table.iter() {
            let (key, origin) = (parent.child(name), self.origin(table, name));
            // MCP servers are read separately, so that a mistake in one disables only that server.
            if key.parts() == ["version"] && item.is_integer() || key.parts() == [crate::mcp::TOML_TABLE] {
                continue;
            }
            match (schema::find(&key), schema::first_within(&key), item.as_table_like()) {
                (Some(setting), ..) => match setting.kind.item() {
                    Kind::Table(fields) => self.list_of_tables(&key, fields, item, origin)?,
                    _ => self.entries.push(Entry::new(key, to_json(item), origin)?),
                },
                (None, Some(_), Some(inner)) => self.table(&key, inner)?,
                (None, Some(example), None) => {
                    let example = example.key.replace('*', "NAME");
                    let problem = format!("`{key}` must be a table, with settings such as `{example}`");
                    return Err(Error::invalid(&origin, problem));
                }
                (None, None, _) => return Err(Error::invalid(&origin, schema::unknown(&key))),
            }
        }
        Ok(())
    }

    /// Makes an entry of each table, so that each has its own line.
    fn list_of_tables(
        &mut self,
        key: &Key,
        fields: &[Field],
        list: &Item,
        origin: Origin,
    ) -> Result<(), Error> {
        let items: Vec<_> = (0..).map_while(|index| list.get(index)).collect();
        let is_list = list.is_array() || list.is_array_of_tables();
        for item in if is_list { items } else { vec![list] } {
            if let Some(table) = item.as_table_like() {
                self.check_names(key, fields, table)?;
            }
            let origin = item.span().map_or_else(|| origin.clone(), |span| self.lines.at(span.start));
            self.entries.push(Entry::new(key.clone(), Value::Array(vec![to_json(item)]), origin)?);
        }
        Ok(())
    }

    fn check_names(&self, key: &Key, fields: &[Field], table: &dyn TableLike) -> Result<(), Error> {
        let names: Vec<_> = fields.iter().map(|field| field.name).collect();
        let Some((name, _)) = table.iter().find(|(name, _)| !names.contains(name)) else { return Ok(()) };
        let hint = match nearest(name, names.iter().copied()) {
            Some(meant) => format!("Did you mean `{}`?", key.child(meant)),
            None => format!("The fields are {}", names.join(", ")),
        };
        Err(Error::invalid(
            &self.origin(table, name),
            format!("there is no setting `{}`. {hint}", key.child(name)),
        ))
    }

    fn origin(&self, table: &dyn TableLike, name: &str) -> Origin {
        self.lines.at(table.key(name).and_then(toml_edit::Key::span).map_or(0, |span| span.start))
    }
}

fn to_json(item: &Item) -> Value {
    use toml_edit::Value as Toml;
    if let Some(table) = item.as_table_like() {
        return table.iter().map(|(name, item)| (name, to_json(item))).collect();
    }
    match item.as_value() {
        Some(Toml::String(text)) => text.value().as_str().into(),
        Some(Toml::Integer(number)) => (*number.value()).into(),
        Some(Toml::Float(number)) => (*number.value()).into(),
        Some(Toml::Boolean(on)) => (*on.value()).into(),
        // An API version, written without quotes.
        Some(Toml::Datetime(date)) => date.value().to_string().into(),
        _ => (0..).map_while(|index| item.get(index)).map(to_json).collect(),
    }
}
