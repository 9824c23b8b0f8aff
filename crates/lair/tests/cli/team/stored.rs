//! A run that an earlier release stored opens whole. The dump is never regenerated.

use std::os::unix::ffi::OsStrExt;

use rusqlite::Connection;

use super::*;
use crate::support::assert_has;

#[test]
fn a_run_of_schema_1_keeps_its_tasks_and_their_progress() {
    let lair = repository();
    lair.run(&["sessions", "list"]).exits(0);
    let database = Connection::open(lair.lair_home.join("lair.db")).unwrap();
    database.execute_batch(include_str!("teams-1.sql")).unwrap();
    database
        .execute("UPDATE team_runs SET repository = ?1", [lair.workspace.as_os_str().as_bytes()])
        .unwrap();
    assert_eq!(states(&lair), "t0 landed, t1 failed, t2 landed, t3 blocked");
    let report = lair.run(&["team", "status", "demo"]);
    assert_has(&report.exits(0).stdout, "Its work is on lair-tasks/demo/t1");
    assert_has(&report.stdout, "17.9k tokens in");
}
