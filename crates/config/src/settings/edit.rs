//! Changes one setting in a TOML file, and leaves its comments and layout as they are.

use std::path::Path;

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::entry::{Entry, Key, Origin};
use super::expand::{is_reference, looks_secret, variables};
use super::kind::Kind;
use super::schema;
use crate::files::{self, Lock};
use crate::{Error, decode_text, formats, text};

/// Sets `key` in one of the user's own files, which is created if need be. A list is given in TOML's syntax.
///
/// For a project's file, use [`Project::set_value`](crate::Project::set_value).
pub fn set_value(file: &Path, key: &str, value: &str) -> Result<(), Error> {
    Change::set(key, value)?.apply(file).map(drop)
}

/// Removes `key`, and says whether it was there. The key may be one that lair does not know.
pub fn unset_value(file: &Path, key: &str) -> Result<bool, Error> {
    Change::unset(key).apply(file).map(|edited| edited.before != edited.after)
}

pub(crate) struct Change {
    key: Key,
    /// `None` removes the key.
    pub entry: Option<Entry>,
}

/// A file's decoded text.
#[derive(Default)]
pub(crate) struct Edited {
    pub before: String,
    pub after: String,
}

impl Change {
    pub fn unset(key: &str) -> Self {
        Self { key: Key::parse(key), entry: None }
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
        let mut value = match kind {
            Kind::List(_) if text.trim_start().starts_with('[') => {
                formats::toml_value(text).ok_or_else(|| {
                    Error::Usage(format!(
                        "the list for `{key}` is not valid TOML. Write it like '[\"a\", \"b\"]'"
                    ))
                })?
            }
            _ => text.into(),
        };
        let name = key.parts().last().map_or("", String::as_str);
        if matches!(kind, Kind::Secret) && looks_secret(name) && !is_reference(text) {
            let advice = "Use `lair auth login`, or name a variable, in single quotes: '${MY_KEY}'";
            return Err(Error::Usage(format!("lair does not write a key into a settings file. {advice}")));
        }
        if !kind.expands() || variables(&value).is_empty() {
            value = kind.check(&value).map_err(|problem| Error::Usage(format!("`{key}` {problem}")))?;
        }
        let entry = Entry::new(key.clone(), value, Origin::file(Path::new(""), 0))
            .map_err(|_| Error::Usage(format!("`{key}` has a name that is empty or not printable")))?;
        Ok(Self { key, entry: Some(entry) })
    }

    pub fn apply(&self, file: &Path) -> Result<Edited, Error> {
        // A link into a folder of dotfiles stays a link.
        let real =
            file.canonicalize().or_else(|_| std::path::absolute(file)).map_err(Error::file("find", file))?;
        if self.entry.is_none() && !real.exists() {
            return Ok(Edited::default());
        }
        let lock = Lock::folder(real.parent().unwrap_or(&real))?;
        let bytes = files::read(&real)?.unwrap_or_default();
        let before = decode_text(&bytes);
        let mut document = formats::toml_document(file, &before)?;
        if !self.edit(&mut document)? {
            return Ok(Edited { after: before.clone(), before });
        }
        let after = document.to_string();
        let line_ending = if text::decode(&bytes).contains("\r\n") { "\r\n" } else { "\n" };
        lock.write(&real, after.replace('\n', line_ending).as_bytes())?;
        Ok(Edited { before, after })
    }

    /// Says whether anything changed.
    fn edit(&self, document: &mut DocumentMut) -> Result<bool, Error> {
        let Some((name, parents)) = self.key.parts().split_last() else { return Ok(false) };
        // In a file of nothing but comments, the new line goes below them.
        let comments =
            document.is_empty().then(|| document.trailing().as_str().unwrap_or_default().to_owned());
        let mut table: &mut dyn TableLike = document.as_table_mut();
        for parent in parents {
            let mut new = Table::new();
            new.set_implicit(true);
            table = table.entry(parent).or_insert(Item::Table(new)).as_table_like_mut().ok_or_else(|| {
                Error::Usage(format!(
                    "`{parent}` is not a table in that file. Run `lair config unset {parent}` first"
                ))
            })?;
        }
        let Some(entry) = &self.entry else { return Ok(table.remove(name).is_some()) };
        let mut value = to_toml(&entry.value);
        match table.get_mut(name) {
            Some(Item::Value(old)) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            _ => drop(table.insert(name, Item::Value(value))),
        }
        if let Some(comments) = comments.filter(|comments| !comments.trim().is_empty()) {
            document.set_trailing("");
            document.decor_mut().set_prefix(format!("{}\n", comments.trim_end()));
        }
        Ok(true)
    }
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
