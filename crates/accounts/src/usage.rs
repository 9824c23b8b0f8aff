//! Each owner's tokens and tool calls: a fold over the log that is saved, so that it reads each event once, and
//! so that deleting a chat does not hide what it cost.

use std::collections::BTreeMap;

use lair_protocol::{Event, SessionId, Usage};
use lair_store::Store;
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Error, database::Database, http::quoted};

/// Other sessions' commits wait while a page is read.
const PAGE: u32 = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct UserUsage {
    /// Requests to a model, subagents' and compaction's included.
    pub requests: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Of the models whose price is known.
    pub cost_usd: f64,
    /// Most used first.
    pub tools: Vec<ToolUse>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct ToolUse {
    pub name: String,
    pub calls: u64,
    /// The calls that failed or were denied.
    pub errors: u64,
}

pub struct UsageMeter {
    store: Store,
    db: Database,
    tallying: Mutex<()>,
}

impl UsageMeter {
    pub(crate) fn new(store: Store, db: Database) -> Self {
        Self { store, db, tallying: Mutex::new(()) }
    }

    /// All that an owner has used. It first reads what is new in their sessions, and blocks meanwhile.
    pub fn usage(&self, owner: &str) -> Result<UserUsage, Error> {
        self.tally(owner)?;
        Ok(self.db.tables.with(|connection| read(connection, owner))?)
    }

    /// Brings an owner's sums up to date. Call it before deleting one of their sessions.
    pub fn tally(&self, owner: &str) -> Result<(), Error> {
        let _turn = self.tallying.lock();
        let sql =
            "SELECT id, coalesce(tallied.seq, 0) AS done FROM sessions LEFT JOIN tallied ON session = id
                   WHERE owner = ?1 AND done < (SELECT max(seq) FROM events WHERE events.session = key)";
        let behind: Vec<(String, i64)> = self.db.rows(sql, [owner], |row| row.try_into())?;
        for (id, seq) in behind {
            let Ok(id) = id.parse() else { continue };
            let sums = self.sum(id, seq.unsigned_abs())?;
            self.db.tables.with(|connection| sums.save(connection, owner, id))?;
        }
        Ok(())
    }

    fn sum(&self, id: SessionId, after: u64) -> Result<Sums, Error> {
        let mut sums = Sums { seq: after, ..Sums::default() };
        loop {
            let page = self.store.read(id, sums.seq, PAGE)?;
            let Some(seq) = page.last().and_then(|record| record.seq) else { return Ok(sums) };
            page.iter().for_each(|record| sums.add(&record.event));
            sums.seq = seq;
        }
    }
}

#[derive(Default)]
struct Sums {
    seq: u64,
    requests: i64,
    usage: Usage,
    /// Calls and errors.
    tools: BTreeMap<String, (i64, i64)>,
}

impl Sums {
    /// Adds one event's usage. The totals of turns and of subagents are left out, since they repeat it.
    fn add(&mut self, event: &Event) {
        let usage = match event {
            Event::AssistantMessage(reply) => reply.usage,
            Event::Compacted { usage, .. } => *usage,
            Event::ToolResult(result) => {
                let (calls, errors) = self.tools.entry(quoted(&result.name)).or_default();
                (*calls, *errors) = (*calls + 1, *errors + i64::from(result.is_error));
                return;
            }
            _ => return,
        };
        self.requests += 1;
        self.usage += usage;
    }

    fn save(&self, connection: &mut Connection, owner: &str, id: SessionId) -> rusqlite::Result<()> {
        // The counts come from a model's server, and must not overflow a column.
        let count = |count: u64| count.min(1 << 40).cast_signed();
        let Usage { input_tokens, output_tokens, cost_usd, .. } = self.usage;
        let transaction = connection.transaction()?;
        transaction.execute(
            "INSERT INTO token_use VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET requests = requests + ?2, input_tokens = input_tokens + ?3,
                                       output_tokens = output_tokens + ?4, cost_usd = cost_usd + ?5",
            params![owner, self.requests, count(input_tokens), count(output_tokens), cost_usd.unwrap_or(0.0)],
        )?;
        for (tool, (calls, errors)) in &self.tools {
            transaction.execute(
                "INSERT INTO tool_use VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT DO UPDATE SET calls = calls + ?3, errors = errors + ?4",
                params![owner, tool, calls, errors],
            )?;
        }
        let sql = "REPLACE INTO tallied SELECT id, ?2 FROM sessions WHERE id = ?1";
        transaction.execute(sql, params![id.to_string(), self.seq.cast_signed()])?;
        transaction.commit()
    }
}

fn read(connection: &Connection, owner: &str) -> rusqlite::Result<UserUsage> {
    let sql = "SELECT tool, calls, errors FROM tool_use WHERE owner = ?1 ORDER BY calls DESC, tool";
    let mut query = connection.prepare_cached(sql)?;
    let tools = query.query_map([owner], |row| {
        let (name, calls, errors): (_, i64, i64) = row.try_into()?;
        Ok(ToolUse { name, calls: calls.unsigned_abs(), errors: errors.unsigned_abs() })
    })?;
    let sql = "SELECT requests, input_tokens, output_tokens, cost_usd FROM token_use WHERE owner = ?1";
    let (requests, input_tokens, output_tokens, cost_usd): (i64, i64, i64, _) =
        connection.query_row(sql, [owner], |row| row.try_into()).optional()?.unwrap_or_default();
    Ok(UserUsage {
        requests: requests.unsigned_abs(),
        input_tokens: input_tokens.unsigned_abs(),
        output_tokens: output_tokens.unsigned_abs(),
        cost_usd,
        tools: tools.collect::<Result<_, _>>()?,
    })
}
