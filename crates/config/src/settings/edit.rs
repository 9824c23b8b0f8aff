//! Changes one setting in a TOML file, and leaves its comments and layout as they are.

use std::io;
use std::path::Path;

use lair_host::files::{self, Lock};
use lair_protocol::text;
use serde_json::Value;
use toml_edit::{Document, DocumentMut, Item, Table, TableLike};

use super::entry::{Entry, Key};
use super::expand::{is_reference, looks_secret, variables};
use super::kind::Kind;
use super::schema;
use crate::{Error, Origin, formats};

/// Sets `key` in one of the user's own files, which is created if need be.
///
/// A list is given in TOML's syntax. One item alone joins a list that adds up, such as `rules.allow`.
///
/// For a project's file, use [`Project::set_value`](crate::Project::set_value).
pub fn set_value(file: &Path, key: &str, value: &str) -> Result<(), Error> {
    Change::set(key, value)?.apply(file).map(drop)
}

/// Removes `key`, and says whether it was there. The key may be one that lair does not know.
pub fn unset_value(file: &Path, key: &str) -> Result<bool, Error> {
    Change::unset(key).apply(file).map(|edited| edited.before != edited.after)
}

/// The text that `file` would have with `key` set or, without a `value`, removed.
pub fn draft(file: &Path, key: &str, value: Option<&str>) -> Result<String, Error> {
    let change = value.map_or_else(|| Ok(Change::unset(key)), |value| Change::set(key, value))?;
    change.edit(formats::parse_toml(file, &files::read_text(file)?.unwrap_or_default())?)
}

/// What to do in place of writing a key out. Forms show it too, where quotes would become part of the value.
pub(crate) const NAME_A_VARIABLE: &str =
    "name a variable, as in ${MY_KEY}. Only a shell needs single quotes around that";

pub(crate) struct Change {
    key: Key,
    /// `None` removes the key.
    value: Option<Value>,
    /// The value as a setting, if it is one.
    pub entry: Option<Entry>,
    /// The value joins the list that the file has.
    pub appends: bool,
}

/// A file's decoded text.
#[derive(Default)]
pub(crate) struct Edited {
    pub before: String,
    pub after: String,
}

impl Change {
    pub fn unset(key: &str) -> Self {
        Self::table(Key::parse(key), None)
    }

    /// Writes or removes a whole table, which the schema does not describe.
    pub fn table(key: Key, value: Option<Value>) -> Self {
        Self { key, value, entry: None, appends: false }
    }

    pub fn set(key: &str, text: &str) -> Result<Self, Error> {
        let key = Key::parse(key);
        let Some(setting) = schema::find(&key) else {
            return Err(Error::Usage(match schema::first_within(&key) {
                Some(inner) => format!("`{key}` is a table. Name a setting in it, such as `{}`", inner.key),
                None => schema::unknown(&key),
            }));
        };
        let kind = &setting.kind;
        let is_list = text.trim_start().starts_with('[');
        let mut value = match kind {
            Kind::List(_) if is_list => formats::toml_value(text).ok_or_else(|| {
                Error::Usage(format!(
                    "the list for `{key}` is not valid TOML. Write it like '[\"a\", \"b\"]'"
                ))
            })?,
            Kind::List(_) => [text].into(),
            _ => text.into(),
        };
        let name = key.parts().last().map_or("", String::as_str);
        if matches!(kind, Kind::Secret) && looks_secret(name) && !is_reference(text) {
            let advice = format!("Use `lair auth login`, or {NAME_A_VARIABLE}");
            return Err(Error::Usage(format!("lair does not write a key into a settings file. {advice}")));
        }
        if !kind.expands() || variables(&value).is_empty() {
            value = kind.check(&value).map_err(|problem| Error::Usage(format!("`{key}` {problem}")))?;
        }
        let entry = Entry::new(key.clone(), value, Origin::file(Path::new(""), 0))
            .map_err(|_| Error::Usage(format!("`{key}` has a name that is empty or not printable")))?;
        Ok(Self {
            key,
            value: Some(entry.value.clone()),
            entry: Some(entry),
            appends: setting.adds_up && !is_list,
        })
    }

    pub fn apply(&self, file: &Path) -> Result<Edited, Error> {
        // A link into a folder of dotfiles stays a link.
        let real =
            file.canonicalize().or_else(|_| std::path::absolute(file)).map_err(Error::file("find", file))?;
        if self.value.is_none() && !real.exists() {
            return Ok(Edited::default());
        }
        let lock = Lock::folder(real.parent().unwrap_or(&real))?;
        let bytes = files::read(&real)?.unwrap_or_default();
        let before = text::decode(&bytes).map_err(io::Error::other).map_err(Error::file("read", file))?;
        let after = self.edit(formats::parse_toml(file, &before)?)?;
        if after == before {
            return Ok(Edited { before, after });
        }
        let line_ending =
            if text::encoding_of(&bytes).decode(&bytes).0.contains("\r\n") { "\r\n" } else { "\n" };
        lock.write(&real, after.replace('\n', line_ending).as_bytes())?;
        Ok(Edited { before, after })
    }

    fn edit(&self, document: Document<&str>) -> Result<String, Error> {
        match &self.value {
            Some(value) => set(document.into_mut(), &self.key, to_toml(value), self.appends),
            None => Ok(unset(document, &self.key)),
        }
    }
}

fn set(
    mut document: DocumentMut,
    key: &Key,
    mut value: toml_edit::Value,
    appends: bool,
) -> Result<String, Error> {
    // In a file of nothing but comments, the new line goes below them.
    let comments = document.trailing().as_str().unwrap_or_default().trim_end().to_owned();
    if document.is_empty() && !comments.is_empty() {
        document.set_trailing("");
        document.decor_mut().set_prefix(comments + "\n");
    }
    let (table, name) = parent_table(&mut document, key).ok_or_else(|| {
        Error::Usage(format!("that file has a value where `{key}` needs a table. Remove it first"))
    })?;
    match table.get_mut(name) {
        Some(Item::Value(old)) if appends => append(old, value.as_array().into_iter().flatten()),
        Some(Item::Value(old)) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        _ => drop(table.insert(name, Item::Value(value).into_table().map_or_else(|item| item, Item::Table))),
    }
    Ok(document.to_string())
}

fn append<'a>(list: &mut toml_edit::Value, items: impl Iterator<Item = &'a toml_edit::Value>) {
    if !list.is_array() {
        let decor = list.decor().clone();
        *list = [list.clone().decorated("", "")].into_iter().collect();
        *list.decor_mut() = decor;
    }
    let Some(list) = list.as_array_mut() else { return };
    for item in items {
        if list.iter().all(|old| old.as_str() != item.as_str()) {
            list.push(item.clone());
        }
    }
}

fn unset(document: Document<&str>, key: &Key) -> String {
    let (mut text, mut item, mut is_inline) = (document.raw().to_owned(), document.as_item(), false);
    for part in key.parts() {
        is_inline |= item.is_inline_table();
        let Some(inner) = item.get(part) else { return text };
        item = inner;
    }
    // toml_edit would take the comments above a line away with it.
    if let Some(span) = item.as_value().and_then(toml_edit::Value::span).filter(|_| !is_inline) {
        let start = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
        let end = text[span.end..].find('\n').map_or(text.len(), |newline| span.end + newline + 1);
        text.replace_range(start..end, "");
        return text;
    }
    let mut document = document.into_mut();
    if let Some((table, name)) = parent_table(&mut document, key) {
        table.remove(name);
    }
    document.to_string()
}

/// The table that holds `key`, created if need be, and the key's last part.
fn parent_table<'a>(document: &'a mut DocumentMut, key: &'a Key) -> Option<(&'a mut dyn TableLike, &'a str)> {
    let (name, parents) = key.parts().split_last()?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for parent in parents {
        let mut new = Table::new();
        new.set_implicit(true);
        table = table.entry(parent).or_insert(Item::Table(new)).as_table_like_mut()?;
    }
    Some((table, name))
}

fn to_toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Null => "".into(),
        Value::Bool(on) => (*on).into(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into)
        }
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(to_toml).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.as_str(), to_toml(value))).collect(),
    }
}
