//! A database in a scratch folder, and students of it.

use lair_config::{Host, Settings};
use lair_store::Store;
use lair_study::{Filter, Kind, Record, Student, Values};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct School {
    pub settings: Settings,
    store: Store,
    host: Host,
    _home: TempDir,
}

impl School {
    /// On a machine in Nairobi.
    pub fn new() -> Self {
        let home = TempDir::new().unwrap();
        let vars = [("LAIR_HOME".into(), home.path().into()), ("TZ".into(), "Africa/Nairobi".into())];
        let (store, host) = (Store::open(home.path()).unwrap(), Host::new(vars).unwrap());
        Self { settings: Settings::default(), store, host, _home: home }
    }

    pub fn student(&self, owner: &str) -> Student {
        Student::new(&self.store, &self.host, &self.settings, owner)
    }
}

pub fn values(fields: Value) -> Values {
    serde_json::from_value(fields).unwrap()
}

pub fn add(student: &Student, kind: Kind, fields: Value) -> Record {
    student.create(kind, values(fields)).unwrap()
}

/// The id of a new subject, in a new term.
pub fn subject(student: &Student, name: &str) -> String {
    let term = add(student, Kind::Term, json!({"name": "Autumn"}));
    add(student, Kind::Subject, json!({"term_id": term.id, "name": name})).id
}

pub fn titles(student: &Student, kind: Kind, filter: Value) -> Vec<String> {
    let filter: Filter = serde_json::from_value(filter).unwrap();
    let records = student.list(kind, &filter).unwrap().records;
    records.iter().map(|record| record.fields["title"].as_str().unwrap().to_owned()).collect()
}

pub fn counts(student: &Student) -> [u32; 4] {
    Kind::ALL.map(|kind| student.list(kind, &Filter::default()).unwrap().total)
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
