//! What earlier versions stored opens whole. Each dump was written by lair, and is never regenerated.

mod coverage;
mod dump;
mod home_1;
mod home_2;
mod home_3;
mod sessions_1;
mod writing;

use std::{
    fs,
    os::unix::{
        ffi::OsStrExt,
        fs::{PermissionsExt, symlink},
    },
    path::{Path, PathBuf},
};

use dump::ROOT;
use lair_testkit::{Model, assert_calls_answered, say};
use rusqlite::Connection;
use serde_json::Value;

use crate::{
    support::{Lair, Run, assert_has},
    team,
};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/stored");

/// What would have run out since.
const RENEW: &str = "UPDATE logins SET expires_at = unixepoch() + 86400;
                     UPDATE user_tiers SET expires_at = unixepoch() + 86400 WHERE expires_at NOT NULL";

fn restore(home: &str) -> (Lair, Connection) {
    let read = |name: &str| fs::read_to_string(format!("{HERE}/{home}/{name}")).unwrap();
    let lair = team::repository();
    let snapshots = dump::load(&snapshots_path(&lair), &read("snapshots.sql"));
    let database = dump::load(&lair.lair_home.join("lair.db"), &read("lair.sql"));
    for database in [&snapshots, &database] {
        dump::relocate(database, Path::new(ROOT), &lair.root);
    }
    database.execute_batch(&format!("PRAGMA journal_mode = WAL; {RENEW}")).unwrap();
    (lair, database)
}

fn assert_last_turn_is_undone_and_redone(lair: &Lair) {
    // As that turn left the workspace.
    fs::create_dir(lair.path("nest")).unwrap();
    symlink("../note.txt", lair.path("nest/link")).unwrap();
    for (path, mode) in [(lair.write("note.txt", "crane\n"), 0o644), (lair.path("nest"), 0o755)] {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }

    assert_has(&lair.run(&["diff"]).exits(0).stdout, "-heron\n+crane\n");
    lair.run(&["undo"]).exits(0);
    assert_eq!([lair.read("note.txt"), lair.read("old.txt")], ["heron\n", "gone soon\n"]);
    assert!(!lair.exists("nest"));
    lair.run(&["redo"]).exits(0);
    assert_eq!((lair.read("nest/link").as_str(), lair.exists("old.txt")), ("crane\n", false));

    let model = Model::new([say("Resumed.")]);
    Run::of(&mut lair.on(&model, &["resume", "--message", "More."])).exits(0);
    assert_calls_answered(&model.request(0));
    assert_has(&model.request(0).text(), "It is a crane.");
}

/// The database of the scratch workspace's snapshots.
fn snapshots_path(lair: &Lair) -> PathBuf {
    let name = blake3::hash(lair.workspace.as_os_str().as_bytes()).to_hex();
    lair.lair_home.join("snapshots").join(&name[..32]).join("snapshots.db")
}

/// The list has each of the `stored` objects, which may have gained fields.
#[track_caller]
fn assert_whole(list: &Value, stored: &[Value]) {
    assert_eq!(list.as_array().unwrap().len(), stored.len(), "{list}");
    for (index, object) in stored.iter().enumerate() {
        for (field, value) in object.as_object().unwrap() {
            assert_eq!(&list[index][field], value, "{field} of {}", list[index]);
        }
    }
}
