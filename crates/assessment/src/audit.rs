//! The audit log: who ran what, when, in which scope and with what outcome. Refusals are in it too.

use std::{fmt, sync::Arc};

use jiff::Timestamp;
use lair_agent::Log;
use lair_config::TargetScope;
use lair_protocol::{NoticeLevel, SessionId, ToolCall};
use lair_sandbox::Exit;
use lair_store::{Error, Store};
use lair_tools::{Audit, Invocation, RunEnding};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{json, named, tables};

/// Fields are cut to this size, since a refused call's arguments can be of any length.
const MAX_FIELD_BYTES: usize = 16_000;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct AuditEntry {
    pub number: i64,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub ended_at: Option<Timestamp>,
    pub owner: String,
    /// `agent`, or the front end whose client made the call.
    pub via: String,
    pub session_id: String,
    pub workspace: String,
    pub call_id: String,
    pub tool: String,
    pub arguments: Value,
    /// A refused call has no command line and no checked targets.
    pub command: Option<String>,
    pub targets: Vec<String>,
    pub scope: Vec<String>,
    pub outcome: RunOutcome,
    /// How it exited, or why it was refused.
    pub detail: String,
}

impl AuditEntry {
    /// What was run or asked for, and how that ended.
    pub fn describe(&self) -> (String, String) {
        let call = self.command.clone().unwrap_or_else(|| format!("{} {}", self.tool, self.arguments));
        // After its first sentence, a refusal is advice to the model.
        let detail = self.detail.trim_start_matches("Not run: ").trim_start_matches("Denied: ");
        let outcome = match detail.split(". ").next() {
            None | Some("" | "exit code 0") => self.outcome.to_string(),
            Some(detail) => format!("{}: {detail}", self.outcome),
        };
        (call, outcome)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunOutcome {
    /// It is still running, or lair was killed while it ran.
    Started,
    Succeeded,
    Failed,
    TimedOut,
    Cancelled,
    Refused,
}

impl fmt::Display for RunOutcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    pub session: Option<SessionId>,
    pub owner: Option<String>,
    /// Only this many of the newest.
    pub last: Option<u32>,
}

/// The oldest first.
pub fn audit_log(store: &Store, filter: &AuditFilter) -> Result<Vec<AuditEntry>, Error> {
    let sql = "SELECT * FROM (SELECT * FROM tool_runs WHERE (?1 IS NULL OR session = ?1) AND (?2 IS NULL OR owner = ?2)
                              ORDER BY number DESC LIMIT coalesce(?3, -1))
               ORDER BY number";
    let values = params![filter.session.map(|id| id.to_string()), filter.owner, filter.last];
    tables(store)?.with(|connection| connection.prepare(sql)?.query_map(values, entry)?.collect())
}

fn entry(row: &Row<'_>) -> rusqlite::Result<AuditEntry> {
    let time = |millis| Timestamp::from_millisecond(millis).unwrap_or_default();
    Ok(AuditEntry {
        number: row.get("number")?,
        at: time(row.get("at")?),
        ended_at: row.get::<_, Option<i64>>("ended_at")?.map(time),
        owner: row.get("owner")?,
        via: row.get("via")?,
        session_id: row.get("session")?,
        workspace: row.get("workspace")?,
        call_id: row.get("call_id")?,
        tool: row.get("tool")?,
        arguments: json(row, "arguments")?,
        command: row.get("command")?,
        targets: json(row, "targets")?,
        scope: json(row, "scope")?,
        outcome: named(row, "outcome")?,
        detail: row.get("detail")?,
    })
}

/// Writes the entries of one session. Its subagents' calls count as its own.
#[derive(Clone)]
pub struct Recorder {
    pub store: Store,
    pub log: Arc<dyn Log>,
    pub session: SessionId,
    pub owner: String,
    pub via: &'static str,
    pub workspace: String,
    pub scope: TargetScope,
}

impl Recorder {
    fn insert(&self, call: &ToolCall, run: Result<&Invocation, &str>) -> Result<i64, Error> {
        let sql = "INSERT INTO tool_runs (at, owner, via, session, workspace, call_id, tool, arguments, targets, scope,
                                          command, outcome, detail)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let mut arguments = json!(call.arguments).to_string();
        if arguments.len() > MAX_FIELD_BYTES {
            arguments = json!(start_of(&arguments)).to_string();
        }
        let values = params![
            Timestamp::now().as_millisecond(),
            self.owner,
            self.via,
            self.session.to_string(),
            self.workspace,
            start_of(&call.call_id),
            start_of(&call.name),
            arguments,
            json!(run.map_or(&[][..], |run| &run.targets)).to_string(),
            json!(self.scope.entries()).to_string(),
            run.ok().map(Invocation::line),
            run.map_or(RunOutcome::Refused, |_| RunOutcome::Started).to_string(),
            start_of(run.err().unwrap_or_default()),
        ];
        tables(&self.store)?.with(|connection| connection.prepare_cached(sql)?.insert(values))
    }

    fn close(&self, run: i64, ending: &RunEnding) -> Result<(), Error> {
        let (outcome, detail, output) = match ending {
            RunEnding::NotStarted(cause) => (RunOutcome::Failed, cause.clone(), ""),
            RunEnding::Exited { exit, is_success, output } => {
                let outcome = match exit {
                    _ if *is_success => RunOutcome::Succeeded,
                    Exit::TimedOut(_) => RunOutcome::TimedOut,
                    Exit::Interrupted => RunOutcome::Cancelled,
                    Exit::Code(_) | Exit::Signal(_) => RunOutcome::Failed,
                };
                (outcome, exit.to_string(), output.as_str())
            }
        };
        tables(&self.store)?.with(|connection| {
            connection.execute(
                "UPDATE tool_runs SET ended_at = ?, outcome = ?, detail = ? WHERE number = ?",
                params![Timestamp::now().as_millisecond(), outcome.to_string(), detail, run],
            )?;
            // The output of a call that belongs to no stored session is not kept.
            let sql =
                "INSERT INTO tool_outputs (run, session, text) SELECT ?, id, ? FROM sessions WHERE id = ?";
            connection.execute(sql, params![run, output, self.session.to_string()]).map(drop)
        })
    }

    fn warn_if_lost<T>(&self, written: Result<T, Error>) {
        if let Err(error) = written {
            self.log.notify(NoticeLevel::Warning, format!("The audit log is incomplete: {error}"));
        }
    }
}

impl Audit for Recorder {
    fn refused(&self, call: &ToolCall, reason: &str) {
        self.warn_if_lost(self.insert(call, Err(reason)));
    }

    fn started(&self, call: &ToolCall, invocation: &Invocation) -> Result<i64, String> {
        self.insert(call, Ok(invocation)).map_err(|error| error.to_string())
    }

    fn ended(&self, run: i64, ending: &RunEnding) {
        self.warn_if_lost(self.close(run, ending));
    }
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_FIELD_BYTES)]
}
