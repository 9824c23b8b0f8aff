//! Security assessments: the audit log of command tools' runs, the findings that rest on those runs, and the report.

mod audit;
mod findings;
pub mod report;
mod report_tool;

use lair_store::{Store, Tables};
use rusqlite::{Row, types::Type};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::{
    audit::{AuditEntry, AuditFilter, Recorder, RunOutcome, audit_log},
    findings::{Assessment, Finding, Severity},
    report_tool::GenerateReport,
};

/// Made on first use, so that a session without command tools pays nothing.
fn tables(store: &Store) -> Result<Tables, lair_store::Error> {
    store.tables("command_tools", &[include_str!("001_command_tools.sql")])
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn json<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?).map_err(unreadable)
}

/// An enum, stored by its serialised name.
fn named<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<T> {
    serde_json::from_value(Value::String(row.get(column)?)).map_err(unreadable)
}

fn unreadable(error: serde_json::Error) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, Box::new(error))
}
