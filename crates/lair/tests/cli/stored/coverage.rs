//! No schema version goes without a stored database.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    path::{Path, PathBuf},
};

use rusqlite::Connection;

use super::{
    HERE,
    dump::{self, ROOT},
    snapshots_path,
    writing::{Written, write_everything},
};

const HOW: &str =
    "`STORE_HOME=1 cargo test --workspace --test cli stored::coverage` stores today's databases";
const HEADER: &str = "-- Written by lair. Never regenerate this: users have such databases.\n";

/// A database, and the name of the schema that its `user_version` counts.
type Named = (&'static str, Connection);

fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let paths = ignore::Walk::new(folder).map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

fn stored() -> Vec<Named> {
    let load = |path: PathBuf| {
        let database = Connection::open_in_memory().unwrap();
        let dump = fs::read_to_string(&path).unwrap();
        database.execute_batch(&format!("PRAGMA foreign_keys = OFF; {dump}")).unwrap();
        (if path.ends_with("snapshots.sql") { "snapshots" } else { "sessions" }, database)
    };
    files(HERE, "sql").into_iter().map(load).collect()
}

/// The names that the crates give to `Store::tables`. A set is made on first use, so no database lists them all.
fn sets_in_the_code() -> BTreeSet<String> {
    let crates = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap();
    let sources = crates.flat_map(|folder| files(folder.unwrap().path().join("src"), "rs"));
    let code: String = sources.map(|path| fs::read_to_string(path).unwrap()).collect();
    let name = |rest: &str| Some(rest.trim_start().strip_prefix('"')?.split_once('"')?.0.to_owned());
    code.split(".tables(").skip(1).filter_map(name).collect()
}

/// Adds a folder with the next number.
fn store(written: &Written, [(_, sessions), (_, snapshots)]: &[Named; 2]) {
    let folder = (1..).map(|number| Path::new(HERE).join(format!("home-{number}"))).find(|it| !it.exists());
    let folder = folder.unwrap();
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("cookie.txt"), format!("{}\n", written.cookie)).unwrap();
    for (name, database) in [("lair.sql", sessions), ("snapshots.sql", snapshots)] {
        dump::relocate(database, &written.lair.root, Path::new(ROOT));
        fs::write(folder.join(name), HEADER.to_owned() + &dump::dump(database)).unwrap();
    }
}

#[test]
fn every_version_of_every_schema_is_stored_and_no_migration_was_edited() {
    let written = write_everything();
    let today =
        [("sessions", written.lair.lair_home.join("lair.db")), ("snapshots", snapshots_path(&written.lair))]
            .map(|(name, path)| (name, Connection::open(path).unwrap()));
    let versions = |(name, database): &Named| dump::versions(database, name);
    let newest: BTreeMap<_, _> = today.iter().flat_map(versions).collect();

    let mut unused = Vec::from_iter(sets_in_the_code().into_iter().filter(|set| !newest.contains_key(set)));
    unused.extend(today.iter().flat_map(|(_, database)| dump::empty_tables(database)));
    // That table has rows only while a turn runs.
    unused.retain(|name| name != "touched");
    assert!(unused.is_empty(), "writing.rs must put something in {unused:?}. Then {HOW}");

    if env::var_os("STORE_HOME").is_some() {
        store(&written, &today);
    }
    let stored = stored();
    let covered: BTreeSet<_> = stored.iter().flat_map(versions).collect();
    let all = newest.iter().flat_map(|(name, newest)| (1..=*newest).map(|version| (name.clone(), version)));
    let missing: Vec<_> = all.filter(|version| !covered.contains(version)).collect();
    assert!(missing.is_empty(), "no stored database has {missing:?}. {HOW}");

    for fresh in &today {
        let twin = stored.iter().find(|stored| versions(stored) == versions(fresh)).expect(HOW);
        assert_eq!(dump::schema(&twin.1), dump::schema(&fresh.1), "add a migration, and edit none");
    }
}
