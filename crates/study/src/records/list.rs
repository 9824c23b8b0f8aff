//! Finding records.

use jiff::tz::TimeZone;
use rusqlite::{params_from_iter, types::Value as Sql};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Columns, check, from, record, select};
use crate::{
    Error, Kind, Record, Student,
    field::{self, Type},
    time::{self, Edge},
};

const DEFAULT_LIMIT: u32 = 50;
const MAX_LIMIT: u32 = 500;
const SEARCH_CHARS: usize = 100;

/// A record must meet all that is given.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    pub term_id: Option<String>,
    pub subject_id: Option<String>,
    pub status: Option<String>,
    pub priority: Option<String>,
    pub task_type: Option<String>,
    /// The earliest start of a class or due date of a task.
    pub from: Option<String>,
    /// The latest. A date alone includes its whole day.
    pub to: Option<String>,
    /// Words that must all occur in its texts or its parent's name, in any case.
    pub search: Option<String>,
    /// 50 unless given, and at most 500.
    pub limit: Option<u32>,
    pub offset: Option<u32>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = StudyPage)]
pub struct Page {
    /// Without their long texts.
    pub records: Vec<Record>,
    /// How many meet the filter, on all pages.
    pub total: u32,
}

impl Student {
    /// Classes and tasks come by date, the undated last. Subjects come by term and name.
    pub fn list(&self, kind: Kind, filter: &Filter) -> Result<Page, Error> {
        let (limit, offset) = (filter.limit.unwrap_or(DEFAULT_LIMIT), filter.offset.unwrap_or(0));
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(Error::invalid("limit", format!("must be from 1 to {MAX_LIMIT}")));
        }
        let zone = self.time_zone()?;
        let equal = filter.equal(kind, &zone)?;
        let conditions = [("it.owner = ?".to_owned(), Sql::from(self.owner.clone()))]
            .into_iter()
            .chain(equal.iter().map(|(field, value)| (format!("it.{} = ?", field.name), value.clone())))
            .chain(filter.dates(kind, &zone)?)
            .chain(filter.words(kind)?);
        let (conditions, values): (Vec<_>, Vec<_>) = conditions.unzip();
        let rows = format!("{} WHERE {}", from(kind), conditions.join(" AND "));

        let fields: Vec<_> = kind.fields().iter().filter(|field| !field.is_long()).collect();
        let sql = format!(
            "{} {rows} ORDER BY {}, it.rowid LIMIT {limit} OFFSET {offset}",
            select(kind, &fields),
            order(kind)
        );
        self.read(|connection| {
            // A wrong id must be an error, or it would look like a subject with nothing due.
            self.check_parent(connection, &equal)?;
            let count = format!("SELECT count(*) {rows}");
            let total = connection.query_row(&count, params_from_iter(&values), |row| row.get(0))?;
            let mut query = connection.prepare(&sql)?;
            let records =
                query.query_map(params_from_iter(&values), |row| record(kind, &fields, row, &zone))?;
            Ok(Page { records: records.collect::<Result<_, _>>()?, total })
        })
    }
}

impl Filter {
    fn equal(&self, kind: Kind, zone: &TimeZone) -> Result<Columns, Error> {
        let fields = [
            ("term_id", &self.term_id),
            ("subject_id", &self.subject_id),
            ("status", &self.status),
            ("priority", &self.priority),
            ("task_type", &self.task_type),
        ];
        let given = fields.into_iter().filter_map(|(name, value)| Some((name.into(), value.clone()?.into())));
        check(kind, &given.collect(), zone)
    }

    fn dates(&self, kind: Kind, zone: &TimeZone) -> Result<Vec<(String, Sql)>, Error> {
        let mut conditions = Vec::new();
        for (name, text, edge, sign) in
            [("from", &self.from, Edge::Start, ">="), ("to", &self.to, Edge::End, "<=")]
        {
            let Some(text) = text else { continue };
            let date =
                kind.date().ok_or_else(|| Error::invalid(name, format!("does not apply to a {kind}")))?;
            let seconds = time::read(text, edge, zone).map_err(|problem| Error::invalid(name, problem))?;
            conditions.push((format!("it.{} {sign} ?", date.name), seconds.into()));
        }
        Ok(conditions)
    }

    fn words(&self, kind: Kind) -> Result<Vec<(String, Sql)>, Error> {
        let search = field::line(self.search.as_deref().unwrap_or_default(), SEARCH_CHARS)
            .map_err(|problem| Error::invalid("search", problem))?;
        let texts = kind.fields().iter().filter(|field| matches!(field.holds, Type::Line | Type::Text));
        let texts = texts.map(|field| format!("it.{}", field.name));
        let texts: Vec<_> = texts.chain(kind.parent().map(|_| "parent.name".to_owned())).collect();
        let condition = format!("concat_ws(' ', {}) GLOB ?", texts.join(", "));
        Ok(search.split_whitespace().map(|word| (condition.clone(), containing(word).into())).collect())
    }
}

/// A GLOB pattern for `word` in any case. SQLite's LIKE knows the cases of ASCII letters only.
fn containing(word: &str) -> String {
    let letters = word.chars().map(|letter| match letter {
        '*' | '?' | '[' => format!("[{letter}]"),
        _ if letter.is_alphabetic() => {
            let others = letter.to_lowercase().take(1).chain(letter.to_uppercase().take(1));
            format!("[{letter}{}]", others.collect::<String>())
        }
        _ => letter.to_string(),
    });
    format!("*{}*", letters.collect::<String>())
}

fn order(kind: Kind) -> &'static str {
    match kind {
        Kind::Term => "it.\"order\"",
        Kind::Subject => "parent.\"order\", parent.rowid, it.name COLLATE NOCASE",
        Kind::Class => "it.start_date NULLS LAST",
        Kind::Task => "it.due_date NULLS LAST",
    }
}
