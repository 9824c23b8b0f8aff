//! Databases as SQL text, and moving the paths in them to another folder.

use std::{collections::BTreeMap, fs, os::unix::ffi::OsStrExt, path::Path};

use rusqlite::{Connection, params, types::FromSql};

/// Stands in a dump for the scratch folder in which it was written.
pub const ROOT: &str = "/scratch";

fn column<T: FromSql>(database: &Connection, sql: &str) -> Vec<T> {
    let mut query = database.prepare(sql).unwrap();
    query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn tables(database: &Connection) -> Vec<String> {
    column(database, "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name")
}

fn columns(database: &Connection, table: &str) -> Vec<String> {
    column(database, &format!("SELECT format('\"%w\"', name) FROM pragma_table_info('{table}')"))
}

pub fn empty_tables(database: &Connection) -> Vec<String> {
    let is_empty = |table: &String| column::<i64>(database, &format!("SELECT 1 FROM {table}")).is_empty();
    tables(database).into_iter().filter(is_empty).collect()
}

/// The statements that make its tables, and then its indexes.
pub fn schema(database: &Connection) -> Vec<String> {
    column(database, "SELECT sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%' ORDER BY type DESC, name")
}

/// The version of the database itself, under `name`, and that of each set of tables in it.
pub fn versions(database: &Connection, name: &str) -> BTreeMap<String, u32> {
    let mut versions = BTreeMap::from([(name.to_owned(), column(database, "PRAGMA user_version")[0])]);
    if tables(database).iter().any(|table| table == "table_sets") {
        let names = column(database, "SELECT name FROM table_sets ORDER BY name");
        versions
            .extend(names.into_iter().zip(column(database, "SELECT version FROM table_sets ORDER BY name")));
    }
    versions
}

pub fn dump(database: &Connection) -> String {
    let pragma = |name| format!("PRAGMA {name} = {}", column::<i64>(database, &format!("PRAGMA {name}"))[0]);
    let mut statements = Vec::from(["page_size", "auto_vacuum", "user_version"].map(pragma));
    statements.push("BEGIN".into());
    statements.extend(schema(database));
    // SQLite fills `sqlite_sequence` itself.
    for table in tables(database).iter().filter(|table| !table.starts_with("sqlite_")) {
        let values: Vec<_> = columns(database, table).iter().map(|name| format!("quote({name})")).collect();
        let sql = format!("SELECT concat_ws(', ', {}) FROM {table} ORDER BY rowid", values.join(", "));
        let rows = column::<String>(database, &sql);
        statements.extend(rows.iter().map(|row| format!("INSERT INTO {table} VALUES ({row})")));
    }
    statements.join(";\n") + ";\nCOMMIT;\n"
}

pub fn load(path: &Path, dump: &str) -> Connection {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let database = Connection::open(path).unwrap();
    database.execute_batch(&format!("PRAGMA foreign_keys = OFF; {dump}")).unwrap();
    database
}

/// Makes every path under `from` one under `to`.
pub fn relocate(database: &Connection, from: &Path, to: &Path) {
    for table in tables(database) {
        for name in columns(database, &table) {
            let sql =
                format!("UPDATE {table} SET {name} = replace({name}, ?1, ?2) WHERE typeof({name}) = 'text'");
            database.execute(&sql, [from.to_str(), to.to_str()]).unwrap();

            let blobs = format!("SELECT {name} FROM {table} WHERE typeof({name}) = 'blob'");
            for old in column::<Vec<u8>>(database, &blobs) {
                let new = relocated(&old, from.as_os_str().as_bytes(), to.as_os_str().as_bytes());
                let sql = format!("UPDATE {table} SET {name} = ?2 WHERE {name} = ?1");
                database.execute(&sql, params![old, new]).unwrap();
            }
        }
    }
}

/// A blob is either a path, or postcard, where a path follows a zero and its length in one or two bytes of 7 bits.
fn relocated(blob: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let Some(at) = blob.windows(from.len()).position(|window| window == from) else { return blob.to_vec() };
    let (before, after) = (&blob[..at], relocated(&blob[at + from.len()..], from, to));
    let (before, length) = match *before {
        [] => return [to, &after].concat(),
        [ref rest @ .., low @ 0x80..=0xff, high] => (rest, usize::from(low & 0x7f) | usize::from(high) << 7),
        [ref rest @ .., length] => (rest, length.into()),
    };
    let length = match length - from.len() + to.len() {
        short @ ..0x80 => vec![short as u8],
        long => vec![long as u8 | 0x80, (long >> 7) as u8],
    };
    [before, &length, to, &after].concat()
}
