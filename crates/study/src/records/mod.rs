//! Reading and changing records. Names in the SQL come from [`Kind`] alone, and every value is a parameter.

mod list;
mod schema;

use jiff::{Timestamp, tz::TimeZone};
use rusqlite::{Connection, OptionalExtension, Row, params_from_iter, types::Value as Sql};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

pub use self::list::{Filter, Page};
use crate::{
    Error, Kind, Student,
    field::{Field, Presence, Type, is_blank},
};

/// A term, subject, class or task. Dates are in the student's time zone.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Record {
    pub kind: Kind,
    pub id: String,
    /// Its fields that have a value, and its parent's name as `term_name` or `subject_name`.
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

/// Fields to set, by name. `null` or empty text clears one.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Values(pub Map<String, Value>);

/// Checked values.
type Columns = Vec<(&'static Field, Sql)>;

impl Record {
    pub(crate) fn text(&self, field: &str) -> Option<&str> {
        self.fields.get(field)?.as_str()
    }
}

impl Student {
    pub fn get(&self, kind: Kind, id: &str) -> Result<Record, Error> {
        let zone = self.time_zone()?;
        self.read(|connection| self.fetch(connection, kind, id, &zone))
    }

    pub fn create(&self, kind: Kind, Values(mut values): Values) -> Result<Record, Error> {
        let zone = self.time_zone()?;
        values.retain(|_, value| !is_blank(value));
        let mut columns = check(kind, &values, &zone)?;
        let mut required = kind.fields().iter().filter(|field| field.presence == Presence::Required);
        if let Some(missing) = required.find(|field| !values.contains_key(field.name)) {
            return Err(Error::invalid(missing.name, "is required"));
        }
        columns.extend(implied_status(kind, &columns));

        let id = Uuid::new_v4().to_string();
        let names: String = columns.iter().map(|(field, _)| format!(", \"{}\"", field.name)).collect();
        let marks = ", ?".repeat(columns.len());
        let sql = format!("INSERT INTO {} (owner, id{names}) VALUES (?, ?{marks})", kind.table());
        self.write(|connection| {
            let count = format!("SELECT count(*) FROM {} WHERE owner = ?1", kind.table());
            if connection.query_row(&count, [&self.owner], |row| row.get::<_, u32>(0))? >= kind.capacity() {
                return Err(Error::Full(kind));
            }
            self.save(connection, &sql, kind, &id, columns)?;
            self.fetch(connection, kind, &id, &zone)
        })
    }

    /// Changes the fields that are given, and no others.
    pub fn update(&self, kind: Kind, id: &str, Values(values): Values) -> Result<Record, Error> {
        let zone = self.time_zone()?;
        let columns = check(kind, &values, &zone)?;
        if columns.is_empty() {
            return Err(Error::invalid("fields", "to change must be given"));
        }
        let changes: String = columns
            .iter()
            .zip(3..)
            .map(|((field, _), place)| format!(", \"{}\" = ?{place}", field.name))
            .collect();
        let sql = format!(
            "UPDATE {} SET updated_at = unixepoch(){changes} WHERE owner = ?1 AND id = ?2",
            kind.table()
        );
        self.write(|connection| {
            self.save(connection, &sql, kind, id, columns)?;
            self.fetch(connection, kind, id, &zone)
        })
    }

    /// Deletes a record for good, with all that belongs to it, and returns what it was.
    pub fn delete(&self, kind: Kind, id: &str) -> Result<Record, Error> {
        let zone = self.time_zone()?;
        let sql = format!("DELETE FROM {} WHERE owner = ?1 AND id = ?2", kind.table());
        self.write(|connection| {
            let record = self.fetch(connection, kind, id, &zone)?;
            connection.execute(&sql, [&self.owner, id])?;
            Ok(record)
        })
    }

    /// Runs `sql` on the owner, the id and the columns' values, and checks what no single field can.
    fn save(
        &self,
        connection: &Connection,
        sql: &str,
        kind: Kind,
        id: &str,
        columns: Columns,
    ) -> Result<(), Error> {
        self.check_parent(connection, &columns)?;
        let keys = [self.owner.clone(), id.to_owned()].map(Sql::from);
        connection
            .execute(sql, params_from_iter(keys.into_iter().chain(columns.into_iter().map(|it| it.1))))?;
        let backwards = "SELECT 1 FROM study_classes WHERE owner = ?1 AND id = ?2 AND end_date < start_date";
        if kind == Kind::Class && connection.prepare(backwards)?.exists([&self.owner, id])? {
            return Err(Error::invalid("end_date", "must not be before the start"));
        }
        Ok(())
    }

    fn check_parent(&self, connection: &Connection, columns: &Columns) -> Result<(), Error> {
        for (field, id) in columns {
            let Type::Parent(parent) = field.holds else { continue };
            let sql = format!("SELECT 1 FROM {} WHERE owner = ?1 AND id = ?2", parent.table());
            if !connection.prepare(&sql)?.exists((&self.owner, id))? {
                return Err(Error::NotFound(parent));
            }
        }
        Ok(())
    }

    fn fetch(&self, connection: &Connection, kind: Kind, id: &str, zone: &TimeZone) -> Result<Record, Error> {
        let fields: Vec<_> = kind.fields().iter().collect();
        let sql = format!("{} {} WHERE it.owner = ?1 AND it.id = ?2", select(kind, &fields), from(kind));
        let found = connection.query_row(&sql, [&self.owner, id], |row| record(kind, &fields, row, zone));
        found.optional()?.ok_or(Error::NotFound(kind))
    }
}

fn check(kind: Kind, values: &Map<String, Value>, zone: &TimeZone) -> Result<Columns, Error> {
    let column = |(name, value): (&String, &Value)| {
        let field =
            kind.field(name).ok_or_else(|| Error::invalid(name, format!("is no field of a {kind}")))?;
        Ok((field, field.read(value, zone)?))
    };
    values.iter().map(column).collect()
}

/// A class that is yet to start is not `completed`, which is the default for one that is being written up.
fn implied_status(kind: Kind, columns: &Columns) -> Option<(&'static Field, Sql)> {
    let given = |name| columns.iter().find(|(field, _)| field.name == name).map(|(_, value)| value);
    match (given("start_date"), given("status")) {
        (Some(Sql::Integer(start)), None) if *start > Timestamp::now().as_second() => {
            Some((kind.field("status")?, "scheduled".to_owned().into()))
        }
        _ => None,
    }
}

/// The id, the parent's name and `fields`, as [`record`] reads them.
fn select(kind: Kind, fields: &[&Field]) -> String {
    let columns: String = fields.iter().map(|field| format!(", it.\"{}\"", field.name)).collect();
    format!("SELECT it.id, {}{columns}", kind.parent().map_or("NULL", |_| "parent.name"))
}

/// The FROM clause, which names the table `it` and joins its parent as `parent`.
fn from(kind: Kind) -> String {
    let join = kind.parent().map(|parent| {
        format!(" JOIN {} parent ON parent.owner = it.owner AND parent.id = it.{parent}_id", parent.table())
    });
    format!("FROM {} it{}", kind.table(), join.unwrap_or_default())
}

fn record(kind: Kind, fields: &[&Field], row: &Row<'_>, zone: &TimeZone) -> rusqlite::Result<Record> {
    let mut values = Map::new();
    for (field, index) in fields.iter().zip(2_usize..) {
        values.insert(field.name.to_owned(), field.show(row.get(index)?, zone));
    }
    if let Some(parent) = kind.parent() {
        values.insert(format!("{parent}_name"), row.get::<_, String>(1)?.into());
    }
    values.retain(|_, value| !value.is_null());
    Ok(Record { kind, id: row.get(0)?, fields: values })
}
