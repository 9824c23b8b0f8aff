//! A session's findings, each tied to the run that showed it.

use std::{collections::HashMap, fmt};

use lair_config::Target;
use lair_protocol::SessionId;
use lair_store::{Error, Store};
use rusqlite::{Connection, OptionalExtension, Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{AuditEntry, AuditFilter, audit_log, json, named, single_spaced, tables};

/// The gravest first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
    Info,
}

impl Severity {
    pub const ALL: [Self; 5] = [Self::Critical, Self::High, Self::Medium, Self::Low, Self::Info];
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema, ToSchema)]
pub struct Finding {
    /// One line
    pub title: String,
    pub severity: Severity,
    /// A host, HOST:PORT or URL
    pub target: String,
    /// Lines copied exactly from one tool's output, and nothing else
    pub evidence: String,
    /// What the risk is, and what to do about it
    pub remedy: String,
    /// The run's number in the audit log. It is found from the evidence, and never taken on a model's word.
    #[serde(default)]
    #[schemars(skip)]
    #[schema(required)]
    pub run: i64,
}

/// All that a report is made of.
#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    pub summary: Option<String>,
    /// The gravest first.
    pub findings: Vec<Finding>,
    pub runs: Vec<AuditEntry>,
}

impl Assessment {
    pub fn of(store: &Store, session: SessionId) -> Result<Self, Error> {
        let runs = audit_log(store, &AuditFilter { session: Some(session), ..AuditFilter::default() })?;
        let session = session.to_string();
        tables(store)?.with(|connection| {
            let sql = "SELECT text FROM assessment_summaries WHERE session = ?";
            let summary = connection.query_row(sql, [&session], |row| row.get(0)).optional()?;
            Ok(Self { summary, findings: all(connection, &session)?, runs })
        })
    }

    /// What each of a session's runs printed, by its number.
    pub fn outputs(store: &Store, session: SessionId) -> Result<HashMap<i64, String>, Error> {
        let sql = "SELECT run, text FROM tool_outputs WHERE session = ?";
        tables(store)?.with(|connection| {
            connection.prepare(sql)?.query_map([session.to_string()], |row| row.try_into())?.collect()
        })
    }

    /// Every entry that was in force for some call. A resumed session may have had several scopes.
    pub fn scope(&self) -> Vec<&str> {
        let mut entries = Vec::new();
        for entry in self.runs.iter().flat_map(|run| &run.scope) {
            if !entries.contains(&entry.as_str()) {
                entries.push(entry.as_str());
            }
        }
        entries
    }
}

/// What one call of `generate_report` does to a session's report.
#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct Revision {
    pub findings: Vec<Finding>,
    /// Replaces the report's summary
    pub summary: Option<String>,
    /// The titles of findings that were mistaken
    #[serde(default)]
    pub withdraw: Vec<String>,
}

impl Revision {
    /// Applies all of it or nothing, and returns the findings that then stand.
    pub fn store(&self, store: &Store, session: SessionId) -> Result<Vec<Finding>, Error> {
        let session = session.to_string();
        tables(store)?.with(|connection| {
            let transaction = connection.transaction()?;
            for title in &self.withdraw {
                transaction
                    .execute("DELETE FROM findings WHERE session = ? AND title = ?", [&session, title])?;
            }
            for Finding { title, severity, target, evidence, remedy, run } in &self.findings {
                transaction.execute(
                    "REPLACE INTO findings (session, run, title, severity, target, evidence, remedy)
                     VALUES (?, ?, ?, ?, ?, ?, ?)",
                    params![session, run, title, severity.to_string(), target, evidence, remedy],
                )?;
            }
            if let Some(summary) = self.summary.as_ref().filter(|summary| !summary.trim().is_empty()) {
                transaction.execute(
                    "REPLACE INTO assessment_summaries (session, text) VALUES (?, ?)",
                    [&session, summary],
                )?;
            }
            let findings = all(&transaction, &session)?;
            transaction.commit().map(|()| findings)
        })
    }
}

fn all(connection: &Connection, session: &str) -> rusqlite::Result<Vec<Finding>> {
    let finding = |row: &Row<'_>| {
        Ok(Finding {
            title: row.get("title")?,
            severity: named(row, "severity")?,
            target: row.get("target")?,
            evidence: row.get("evidence")?,
            remedy: row.get("remedy")?,
            run: row.get("run")?,
        })
    };
    let mut query = connection.prepare("SELECT * FROM findings WHERE session = ? ORDER BY rowid")?;
    let mut findings = query.query_map([session], finding)?.collect::<Result<Vec<_>, _>>()?;
    findings.sort_by_key(|finding| finding.severity);
    Ok(findings)
}

/// What a run printed.
pub(super) struct RunOutput {
    pub run: i64,
    targets: Vec<String>,
    output: String,
}

impl RunOutput {
    /// The newest first.
    pub fn all(store: &Store, session: SessionId) -> Result<Vec<Self>, Error> {
        let sql = "SELECT run, targets, text FROM tool_outputs JOIN tool_runs ON number = run
                   WHERE tool_outputs.session = ? ORDER BY run DESC";
        let read = |row: &Row<'_>| {
            let output = single_spaced(&row.get::<_, String>("text")?);
            Ok(Self { run: row.get("run")?, targets: json(row, "targets")?, output })
        };
        tables(store)?
            .with(|connection| connection.prepare(sql)?.query_map([session.to_string()], read)?.collect())
    }

    /// Whether the output has each line of `evidence`. Models do not keep a table's spacing.
    pub fn shows(&self, evidence: &str) -> bool {
        evidence.lines().all(|line| self.output.contains(&single_spaced(line)))
    }

    /// A run without targets, such as a linter's, may be about anything.
    pub fn is_about(&self, target: &str) -> bool {
        let covers = |own: &String| Some(own.parse::<Target>().ok()?.covers(&target.parse().ok()?));
        self.targets.is_empty() || self.targets.iter().any(|own| covers(own) == Some(true))
    }
}
