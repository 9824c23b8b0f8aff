use std::{
    ffi::OsStr,
    os::unix::{ffi::OsStrExt, fs::symlink},
};

use super::*;

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n";

#[test]
fn every_kind_of_change_is_undone_and_redone() {
    let work =
        Work::with(&[("edit", "a"), ("mode", "b"), ("gone/deep/c", "c"), ("file", "d"), ("folder/e", "e")]);
    let odd_name = OsStr::from_bytes(if cfg!(target_os = "linux") { b"caf\xE9\n" } else { b"caf\n" });
    work.write(odd_name, "f");
    work.write("large", "0123456789".repeat(60_000));
    work.chmod("gone", 0o750);
    symlink("edit", work.path("link")).unwrap();
    let before = work.state();
    let id = work.turn(|| {
        work.write("edit", "A");
        work.write(odd_name, "");
        work.write("large", "9876543210".repeat(70_000));
        work.chmod("mode", 0o755);
        ["gone", "file", "folder", "link"].iter().for_each(|name| work.remove(name));
        work.write("file/now/a/folder", "g");
        work.write("folder", "now a file");
        symlink("nowhere", work.path("link")).unwrap();
        fs::create_dir(work.path("empty")).unwrap();
        work.write("locked/h", "h");
        work.chmod("locked", 0o555);
    });
    let after = work.state();
    for _ in 0..2 {
        work.undo(id);
        assert_eq!(work.state(), before);
        assert_eq!(work.undo(id), "", "a second run has nothing left to do");
        work.redo(id);
        assert_eq!(work.state(), after);
    }
    work.undo(id);
}

#[test]
fn random_turns_are_undone_and_redone_several_deep() {
    let mut random = fastrand::Rng::with_seed(7);
    let work = Work::with(&[]);
    let (mut states, mut ids) = (vec![work.state()], Vec::new());
    for _ in 0..30 {
        ids.push(work.turn(|| {
            for _ in 0..6 {
                let name: PathBuf = (0..random.usize(1..4)).map(|_| ["a", "b"][random.usize(..2)]).collect();
                let path = work.path(name);
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
                let _ = match random.u8(..4) {
                    0 => fs::create_dir_all(path),
                    1 => symlink("nowhere", path),
                    2 => fs::write(path, [random.u8(..)]),
                    _ => Ok(()),
                };
            }
        }));
        states.push(work.state());
    }
    for (id, state) in ids.iter().zip(&states).rev() {
        work.undo(*id);
        assert_eq!(work.state(), *state);
    }
    for (id, state) in ids.iter().zip(&states[1..]) {
        work.redo(*id);
        assert_eq!(work.state(), *state);
    }
}

#[test]
fn the_users_later_changes_are_merged_or_left_alone() {
    let work =
        Work::with(&[("apart", LINES), ("close", LINES), ("binary", "\0\n2\n3\n4\n"), ("deleted", "a")]);
    let id = work.turn(|| {
        work.write("apart", LINES.replace('1', "turn"));
        work.write("close", LINES.replace('1', "turn"));
        work.write("binary", "\0turn\n2\n3\n4\n");
        work.write("new/made", "turn");
        work.write("new/taken over", "turn");
        work.remove("deleted");
    });
    work.write("apart", LINES.replace('1', "turn").replace('7', "user"));
    work.chmod("apart", 0o700);
    work.write("binary", "\0turn\n2\n3\nuser\n");
    ["close", "deleted", "new/taken over", "mine"].iter().for_each(|name| work.write(name, "user"));
    let after = work.state();

    assert_eq!(
        work.undo(id),
        "apart Merged, binary Conflict, close Conflict, deleted Conflict, new NotEmpty, new/made Removed, \
         new/taken over Conflict"
    );
    assert_eq!(work.read("apart"), LINES.replace('7', "user"));
    work.redo(id);
    assert_eq!(work.state(), after);
}

#[test]
fn what_the_user_did_between_the_parts_of_a_turn_stays() {
    let work = Work::with(&[("a", LINES)]);
    let first = work.turn(|| work.write("a", LINES.replace('1', "turn")));
    work.write("a", work.read("a").replace('4', "user"));
    work.write("mine", "user");
    let second = work.turn(|| work.write("a", work.read("a").replace('7', "turn")));
    assert_eq!(work.play(&[first, second], Direction::Undo), "a Merged");
    assert_eq!((work.read("a"), work.read("mine")), (LINES.replace('4', "user"), "user".into()));
}

#[test]
fn a_link_never_leads_a_restore_out_of_the_workspace() {
    let work =
        Work::with(&[("turn/a", "old"), ("user/a", "old"), ("user/b", "old"), ("../outside/a", "new")]);
    let swap_for_link = |name| {
        work.remove(name);
        symlink("../outside", work.path(name)).unwrap();
    };
    let id = work.turn(|| {
        swap_for_link("turn");
        work.write("user/a", "new");
        work.remove("user/b");
    });
    swap_for_link("user");
    assert_eq!(work.undo(id), "turn Restored, turn/a Restored, user/a Conflict, user/b Conflict");
    assert_eq!(
        [work.read("turn/a"), work.read("../outside/a"), work.read("../outside/b")],
        ["old", "new", "(none)"]
    );
}

#[test]
fn hard_links_stay_joined_unless_the_turn_joined_them() {
    let work = Work::with(&[("shared", "old"), ("own", "old"), ("../other", "other")]);
    fs::hard_link(work.path("shared"), work.path("../twin")).unwrap();
    let id = work.turn(|| {
        work.write("shared", "newer");
        work.remove("own");
        fs::hard_link(work.path("../other"), work.path("own")).unwrap();
    });
    work.undo(id);
    assert_eq!([work.read("../twin"), work.read("own"), work.read("../other")], ["old", "old", "other"]);
}

#[test]
fn a_restore_that_was_cut_short_is_finished_by_the_next() {
    let work = Work::with(&[("a", "old"), ("b", "old"), ("swapped/c", "old")]);
    let before = work.state();
    let id = work.turn(|| {
        work.remove("swapped");
        ["a", "b", "swapped"].iter().for_each(|name| work.write(name, "new"));
    });
    work.remove("swapped");
    work.write("a", "old");
    assert_eq!(work.undo(id), "b Restored, swapped Restored, swapped/c Restored");
    assert_eq!(work.state(), before);
}

#[test]
fn a_killed_restore_leaves_no_draft_once_it_is_run_again() {
    let work = Work::with(&[("a", "old")]);
    let before = work.state();
    let id = work.turn(|| work.remove("a"));
    let start = u32::from_le_bytes(model::hash(b"a")[..4].try_into().unwrap());
    work.write(format!(".lair-{start:08x}.tmp"), "ol");
    work.undo(id);
    assert_eq!(work.state(), before);
}

#[test]
#[cfg(target_os = "linux")]
fn a_database_that_a_program_has_open_is_left_alone() {
    let work = Work::with(&[("app.db", "old"), ("read", "old")]);
    let id = work.turn(|| ["app.db", "app.db-wal", "read"].iter().for_each(|name| work.write(name, "new")));
    let _reader = fs::File::open(work.path("read")).unwrap();
    let _program = fs::File::options().append(true).open(work.path("app.db")).unwrap();
    assert_eq!(work.undo(id), "app.db InUse, app.db-wal InUse, read Restored");
}

#[test]
fn a_database_and_its_journal_are_restored_together_or_not_at_all() {
    let work = Work::with(&[("app.db", "\0old"), ("app.db-wal", "\0old")]);
    let id = work.turn(|| ["app.db", "app.db-wal"].iter().for_each(|name| work.write(name, "\0turn")));
    work.write("app.db-wal", "\0later");
    assert_eq!(work.undo(id), "app.db Conflict, app.db-wal Conflict");
}
