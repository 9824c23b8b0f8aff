//! Pages of sessions. SQLite picks them from an index, so that only those on the page are read.

use std::{
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use lair_protocol::SessionId;
use rusqlite::{Connection, ToSql, functions::FunctionFlags};

use super::SessionView;
use crate::{app::App, error::Result};

/// Which sessions to list. What is not given does not narrow it.
#[derive(Default)]
pub struct Listing {
    pub owner: Option<String>,
    pub is_archived: Option<bool>,
    pub is_pinned: Option<bool>,
    /// A session without one has `global`.
    pub context_type: Option<&'static str>,
    pub context_id: Option<String>,
    /// In the title, in any letter case.
    pub words: Option<String>,
    pub oldest_first: bool,
    pub offset: usize,
    pub limit: Option<usize>,
}

pub struct Page {
    pub sessions: Vec<SessionView>,
    /// On all pages.
    pub total: usize,
}

/// A condition, with a value for each of its question marks.
type Condition<'a> = (&'static str, Vec<Box<dyn ToSql + 'a>>);

/// SQLite's own `lower` knows only ASCII.
pub(super) fn add_functions(connection: &mut Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_scalar_function("folded", 1, flags, |call| Ok(call.get::<String>(0)?.to_lowercase()))
}

impl App {
    /// The sessions under the root that are not in the bin, the most recently used first. It blocks.
    pub fn list(&self, listing: &Listing) -> Result<Page> {
        let (conditions, values): (Vec<_>, Vec<_>) =
            listing.conditions().into_iter().chain([self.is_under_root()?]).unzip();
        let matching = format!(
            "FROM sessions WHERE parent IS NULL AND id NOT IN (SELECT session FROM session_marks WHERE is_binned) AND {}",
            conditions.join(" AND ")
        );
        let order = if listing.oldest_first { "ASC" } else { "DESC" };
        let [limit, offset] = [listing.limit.unwrap_or(usize::MAX), listing.offset]
            .map(|it| i64::try_from(it).unwrap_or(i64::MAX));
        let values = || values.iter().flatten().map(|value| &**value);
        let (total, ids): (u32, Vec<String>) = self.hub.meta.tables.with(|connection| {
            let count = format!("SELECT count(*) {matching}");
            let total = connection
                .prepare_cached(&count)?
                .query_row(rusqlite::params_from_iter(values()), |row| row.get(0))?;
            let mut page = connection.prepare_cached(&format!(
                "SELECT id {matching} ORDER BY used_at {order}, key {order} LIMIT ? OFFSET ?"
            ))?;
            let ids = page.query_map(
                rusqlite::params_from_iter(values().chain([&limit as &dyn ToSql, &offset])),
                |row| row.get(0),
            )?;
            Ok((total, ids.collect::<rusqlite::Result<_>>()?))
        })?;
        // One that has been deleted meanwhile is left out.
        let found = ids.iter().filter_map(|id| self.runtime.store().get(id.parse::<SessionId>().ok()?).ok());
        Ok(Page {
            sessions: found.map(|info| self.view(info)).collect::<Result<_>>()?,
            total: total as usize,
        })
    }

    /// A session in a worktree counts as being in that worktree's project.
    fn is_under_root(&self) -> Result<Condition<'static>> {
        let (workspaces, root) = (&self.workspaces, &self.workspaces.root);
        let worktrees = self.runtime.host().worktrees_dir();
        let sql =
            "SELECT DISTINCT workspace, hex(workspace) FROM sessions WHERE workspace > ? AND workspace < ?";
        let apart: Vec<(Vec<u8>, String)> = self.hub.meta.tables.with(|connection| {
            let range = range_below(&worktrees.canonicalize().unwrap_or(worktrees));
            connection.prepare_cached(sql)?.query_map(range, |row| row.try_into())?.collect()
        })?;
        let is_ours = |(folder, hex): (Vec<u8>, String)| {
            let folder = PathBuf::from(OsString::from_vec(folder));
            workspaces.project_of(lair_store::OPERATOR, &folder).starts_with(root).then_some(hex)
        };
        let ours = serde_json::Value::from_iter(apart.into_iter().filter_map(is_ours)).to_string();
        let ([start, end], root) = (range_below(root), root.as_os_str().as_bytes().to_vec());
        Ok((
            "(workspace = ? OR workspace > ? AND workspace < ? OR hex(workspace) IN (SELECT value FROM json_each(?)))",
            vec![Box::new(root), Box::new(start), Box::new(end), Box::new(ours)],
        ))
    }
}

/// Every path below `folder` sorts between these two, since `0` follows `/`.
fn range_below(folder: &Path) -> [Vec<u8>; 2] {
    let start = folder.as_os_str().as_bytes();
    [b"/", b"0"].map(|next| [start.strip_suffix(b"/").unwrap_or(start), next].concat())
}

impl Listing {
    fn conditions(&self) -> Vec<Condition<'_>> {
        fn given<'a>(sql: &'static str, value: Option<impl ToSql + 'a>) -> Option<Condition<'a>> {
            value.map(|value| (sql, vec![Box::new(value) as _]))
        }
        let kind = "coalesce((SELECT context_type FROM session_marks WHERE session = id), 'global') = ?";
        let conditions = [
            given("owner = ?", self.owner.as_ref()),
            given("(id IN (SELECT session FROM session_marks WHERE is_archived)) = ?", self.is_archived),
            given("(id IN (SELECT session FROM session_marks WHERE is_pinned)) = ?", self.is_pinned),
            given(kind, self.context_type),
            given("(SELECT context_id FROM session_marks WHERE session = id) = ?", self.context_id.as_ref()),
            given("instr(folded(title), ?)", self.words.as_ref().map(|words| words.trim().to_lowercase())),
        ];
        conditions.into_iter().flatten().collect()
    }
}
