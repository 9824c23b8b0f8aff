//! Whatever was displaced can be brought back.

use super::*;

/// Restores each version in turn, and returns their contents, newest first.
fn contents(work: &Work, name: &str) -> Vec<String> {
    let restore = |saved: Saved| Saved::restore(&[saved]).map(|_| work.read(name)).unwrap();
    Saved::sort(work.snapshots.versions(&work.path(name)).unwrap()).into_iter().map(restore).collect()
}

#[test]
fn what_undo_replaces_stays_available() {
    let work = Work::with(&[("a", "1\n2\n3\n4\n5\n")]);
    let id = work.turn(|| work.write("a", "turn\n2\n3\n4\n5\n"));
    work.write("a", "turn\n2\n3\n4\nuser\n");
    work.undo(id);
    work.turn(|| work.write("b", ""));
    let all = ["1\n2\n3\n4\nuser\n", "turn\n2\n3\n4\nuser\n", "turn\n2\n3\n4\n5\n", "1\n2\n3\n4\n5\n"];
    assert_eq!(contents(&work, "a"), all);
}

#[test]
fn what_a_command_in_the_background_destroys_stays_available() {
    for is_scanned_again in [false, true] {
        let work = Work::with(&[("folder/a", "precious")]);
        work.turn(|| {});
        work.remove("folder");
        if is_scanned_again {
            work.turn(|| {});
        }
        assert_eq!(contents(&work, "folder/a"), ["precious"]);
    }
}

#[test]
fn a_restore_saves_what_it_replaces() {
    let work = Work::with(&[("a", "old")]);
    work.turn(|| work.remove("a"));
    work.write("a", "never seen by a turn");
    assert_eq!(contents(&work, "a"), ["old"]);
    assert_eq!(contents(&work, "a"), ["old", "never seen by a turn"]);
}

#[test]
fn a_folder_gets_back_the_files_that_it_lost_last() {
    let work = Work::with(&[("data/long ago", ""), ("data/a", "1"), ("data/deep/b", "2")]);
    work.turn(|| work.remove("data/long ago"));
    let before = work.state();
    work.turn(|| work.remove("data"));
    Saved::restore(&work.snapshots.last_removed_below(&work.path("data")).unwrap()).unwrap();
    assert_eq!(work.state(), before);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_comes_and_goes_while_a_command_runs_stays_available() {
    for is_in_background in [false, true] {
        let work = Work::with(&[]);
        work.record(|recording| {
            recording.before_command(GitAccess::Read, || false).unwrap();
            if is_in_background {
                recording.end_turn().unwrap();
            }
            work.write("mine", "precious");
            recording.keep_up().unwrap();
            work.remove("mine");
        });
        assert_eq!(contents(&work, "mine"), ["precious"]);
    }
}
