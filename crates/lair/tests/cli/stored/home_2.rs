//! Sessions at version 3, and snapshots at version 2.

use super::{assert_last_turn_is_undone_and_redone, restore};

#[test]
fn the_last_turn_is_undone_and_redone_and_its_session_resumes() {
    assert_last_turn_is_undone_and_redone(&restore("home-2").0);
}

#[test]
fn a_version_that_a_turn_replaced_is_restored() {
    for home in ["home-1", "home-2"] {
        let (lair, _) = restore(home);
        lair.run(&["restore", "old.txt"]).exits(0);
        assert_eq!(lair.read("old.txt"), "gone soon\n");
    }
}
