use super::*;

#[test]
fn ignored_files_are_left_to_commands_but_not_to_file_tools() {
    let work =
        Work::with(&[(".gitignore", "\u{FEFF}*.log\r\nbuild/\r\n"), ("a.log", "old"), ("b.log", "old")]);
    let id = work.turn(|recording| {
        work.write("a.log", "command");
        work.write("build/output", "command");
        work.write("target/CACHEDIR.TAG", "");
        work.write(".git/HEAD", "command");
        for content in ["first", "second"] {
            work.tool_write(recording, "b.log", content);
        }
        work.tool_write(recording, "build/new/c", "tool");
    });
    assert_eq!(work.undo(id), "b.log Restored, build/new Removed, build/new/c Removed, a.log Ignored");
    assert_eq!(
        [work.read("b.log"), work.read("build/output"), work.read(".git/HEAD")],
        ["old", "command", "command"]
    );
}

#[test]
fn a_file_tool_is_covered_outside_the_workspace() {
    let work = Work::with(&[("../library/a", "old")]);
    let id = work.turn(|recording| work.tool_write(recording, work.root.join("library/a"), "new"));
    work.undo(id);
    assert_eq!(work.read("../library/a"), "old");
}

#[test]
fn a_turn_that_changes_the_ignore_rules_loses_nothing() {
    let work = Work::with(&[
        (".gitignore", ".env\ndata/\n"),
        (".env", "k"),
        ("data/a", "a"),
        ("src/b", "b"),
        ("src/c", "c"),
    ]);
    let before = work.state();
    let id = work.turn(|_| {
        work.write(".gitignore", "src/\n");
        work.write("src/b", "changed");
    });
    assert_eq!(work.undo(id), ".gitignore Restored, src/b Restored");
    assert_eq!(work.state(), before);
}

#[test]
fn a_file_moved_out_of_an_ignored_folder_is_not_removed() {
    let work = Work::with(&[(".gitignore", "data/"), ("data/a", "the only copy"), ("b", "covered")]);
    // Not every file system knows when a file was made.
    let knows_age = fs::metadata(work.path("b")).unwrap().created().is_ok();
    std::thread::sleep(std::time::Duration::from_millis(50));
    let id = work.turn(|_| {
        fs::rename(work.path("data/a"), work.path("a")).unwrap();
        fs::rename(work.path("b"), work.path("c")).unwrap();
        fs::File::create(work.path("unpacked")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    });
    let undone = work.undo(id);
    assert!(undone.contains("b Restored, c Removed, unpacked Removed"), "{undone}");
    assert_eq!((undone.ends_with("a MovedIn"), work.path("a").exists()), (knows_age, knows_age));
}

#[test]
fn the_rules_of_a_surrounding_repository_hold_unless_they_ignore_the_workspace() {
    for (rules, undone) in [("*.log", "a Removed"), ("*", "a Removed, b.log Removed")] {
        let work = Work::with(&[("../.git/info/exclude", rules)]);
        let id = work.turn(|_| ["a", "b.log"].iter().for_each(|name| work.write(name, "")));
        assert_eq!(work.undo(id), undone);
    }
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let work = Work::with(&[("a", "old")]);
    let modified = fs::metadata(work.path("a")).unwrap().modified().unwrap();
    // Once so soon that the clock may not have ticked, and once when the stamp is trusted.
    for pause in [0, 60] {
        std::thread::sleep(std::time::Duration::from_millis(pause));
        let id = work.turn(|_| {
            work.write("a", "new");
            fs::File::open(work.path("a")).unwrap().set_modified(modified).unwrap();
        });
        assert_eq!(work.undo(id), "a Restored");
    }
}

#[test]
fn a_file_too_large_to_copy_is_named_when_it_changes_and_never_removed() {
    let work = Work::with(&[("grown", "small")]);
    let enlarge = |name| fs::File::create(work.path(name)).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    ["still", "shrunk", "deleted"].into_iter().for_each(enlarge);
    let id = work.turn(|_| {
        ["grown", "new"].into_iter().for_each(enlarge);
        work.write("shrunk", "small");
        work.remove("deleted");
    });
    assert_eq!(work.undo(id), "deleted TooLarge, grown TooLarge, new TooLarge, shrunk TooLarge");
}

#[test]
fn a_workspace_over_the_limits_is_covered_only_for_file_tools() {
    for limits in [Limits { entries: 2, bytes: 100 }, Limits { entries: 100, bytes: 8 }] {
        let mut work = Work::with(&[("a", "old"), ("b", "old"), ("c", "old")]);
        work.snapshots.limits = limits;
        let id = work.turn(|recording| {
            assert!(recording.is_partial());
            work.write("a", "command");
            work.tool_write(recording, "b", "tool");
        });
        assert_eq!(work.undo(id), "b Restored");
        assert!(work.snapshots.diff(&[id], |_, _, _| {}).unwrap().is_partial);
    }
}

#[test]
fn a_workspace_with_much_to_copy_is_covered_whole() {
    let work = Work::with(&[]);
    (0..2200).for_each(|number| work.write(format!("{}/{number}", number % 10), ""));
    let id = work.turn(|_| work.remove("9/2199"));
    assert_eq!(work.undo(id), "9/2199 Restored");
}

#[test]
fn what_is_not_to_be_covered_is_never_copied() {
    let mut work = Work::with(&[("private/key", "secret")]);
    work.snapshots =
        Snapshots::new(&work.path("data"), &work.root.join("work"), |path| !path.ends_with("private"));
    let _socket = std::os::unix::net::UnixListener::bind(work.path("socket")).unwrap();
    let id = work.turn(|recording| work.tool_write(recording, "private/key", "changed"));
    assert_eq!(work.undo(id), "");
    assert_eq!(work.vault().get("SELECT count(*) FROM chunks", []).unwrap(), Some(0));
}
