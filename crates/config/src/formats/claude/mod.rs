//! Claude Code's settings, and its plugins' hooks. A piece that lair cannot use costs only itself.

mod hooks;
mod rules;

use std::path::Path;

use serde_json::{Map, Value};

use crate::loose::one_or_many;
use crate::settings::entry::{Entry, Key};
use crate::{Error, Origin};

/// What is not used of the files that were read.
#[derive(Default)]
pub(crate) struct Remarks {
    /// The user must know these, since they may believe that something is guarded.
    pub warnings: Vec<String>,
    /// `lair doctor` lists these.
    pub unused: Vec<String>,
}

/// The keys of such a file that are read here or with the plugins, or that mean nothing.
const KNOWN: [&str; 5] = ["$schema", "description", "enabledPlugins", "hooks", "permissions"];

struct Reader<'a> {
    file: &'a Path,
    home: Option<&'a Path>,
    /// The folder of the plugin that the file belongs to.
    plugin: Option<&'a Path>,
    remarks: &'a mut Remarks,
    entries: Vec<Entry>,
}

pub(crate) fn read(
    file: &Path,
    text: Result<Option<String>, Error>,
    [home, plugin]: [Option<&Path>; 2],
    remarks: &mut Remarks,
) -> Vec<Entry> {
    let root =
        text.and_then(|text| super::read_json(file, &text.unwrap_or_default())).unwrap_or_else(|error| {
            remarks.warnings.push(format!("{error}. None of its rules or hooks is in force"));
            Map::new()
        });
    let mut reader = Reader { file, home, plugin, remarks, entries: Vec::new() };
    reader.leave_others(&root, &KNOWN, "");
    for (name, table) in &root {
        match table.as_object() {
            _ if table.is_null() || !["hooks", "permissions"].contains(&name.as_str()) => {}
            Some(table) if name == "hooks" => reader.read_hooks(table),
            Some(table) => reader.read_permissions(table),
            None => reader.warn(format!("`{name}` is no object, and is ignored")),
        }
    }
    reader.entries
}

impl Reader<'_> {
    fn add(&mut self, key: &str, item: Value) {
        let entry = Entry::new(Key::parse(key), vec![item].into(), Origin::file(self.file, 1));
        let entry = match entry.and_then(|entry| entry.check(&entry.value).map(|_| entry)) {
            Ok(entry) => entry,
            Err(error) => return self.remarks.warnings.push(error.to_string()),
        };
        match self.entries.iter_mut().find(|known| known.key == entry.key).map(|it| &mut it.value) {
            Some(Value::Array(items)) => items.extend_from_slice(one_or_many(&entry.value)),
            _ => self.entries.push(entry),
        }
    }

    fn warn(&mut self, text: String) {
        self.remarks.warnings.push(format!("{}: {text}", self.file.display()));
    }

    fn leave(&mut self, text: String) {
        self.remarks.unused.push(format!("{}: {text}", self.file.display()));
    }

    fn leave_others(&mut self, table: &Map<String, Value>, known: &[&str], prefix: &str) {
        let others = table.keys().filter(|name| !known.contains(&name.as_str()));
        let others: Vec<_> = others.map(|name| format!("`{prefix}{name}`")).collect();
        if !others.is_empty() {
            self.leave(format!("lair does not use {}", others.join(", ")));
        }
    }
}

/// A list's items. People also write the only one without the list.
fn items(value: Option<&Value>) -> &[Value] {
    value.filter(|value| !value.is_null()).map_or(&[], one_or_many)
}
