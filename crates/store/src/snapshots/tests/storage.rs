use super::*;

const DAY: i64 = 24 * 60 * 60 * 1_000_000_000;

#[test]
fn old_recordings_and_their_copies_are_collected() {
    let work = Work::with(&[("a", "1"), ("b", "same")]);
    let old = work.turn(|_| work.write("a", "2"));
    let between = now();
    let recent = work.turn(|_| work.write("a", "3"));
    let open = work.begin();
    work.write("a", "4");

    let vault = work.vault();
    collect::collect_if_due(&vault, between + KEPT_DAYS * DAY).unwrap();
    let chunks: Vec<Vec<u8>> = vault.all("SELECT bytes FROM chunks ORDER BY bytes", []).unwrap();
    assert_eq!(chunks, [&b"2"[..], b"3", b"same"]);
    vault.commit().unwrap();

    let newest = open.id();
    open.finish().unwrap();
    assert_eq!([work.undo(newest), work.undo(recent), work.read("a")], ["a Restored", "a Restored", "2"]);
    assert!(matches!(work.snapshots.restore(&[old], Direction::Undo), Err(Error::Collected)));
}

#[test]
fn the_snapshots_of_a_workspace_long_unused_are_removed() {
    let work = Work::with(&[("unused/a", ""), ("used/a", "")]);
    let [unused, used] = ["unused", "used"].map(|name| {
        let snapshots = Snapshots::new(&work.root.join("data"), &work.path(name), |_| true);
        snapshots.begin(|| false).unwrap().finish().unwrap();
        snapshots.folder
    });
    fs::File::open(unused.join(vault::DATABASE)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    work.turn(|_| {});
    assert_eq!((unused.exists(), used.exists()), (false, true));
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let work = Work::with(&[]);
    work.turn(|_| {});
    let path = work.snapshots.folder.join(vault::DATABASE);
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 2).unwrap();
    let bytes = fs::read(&path).unwrap();
    assert!(matches!(work.snapshots.begin(|| false), Err(Error::Newer(_))));
    assert!(fs::read(&path).unwrap() == bytes);
}

#[test]
fn the_stored_form_of_a_listing_does_not_drift() {
    let file = Item::File(model::File { mode: 0o644, chunks: vec![[7; 20]], is_shared: false });
    let entry = model::Entry { name: "a".into(), item: file, tree: None, stamp: [9; 8], is_settled: true };
    let expected = [&[0, 1, b'a', 1, 0xA4, 3, 1][..], &[7; 20], &[0, 0], &[9; 8], &[1]].concat();
    assert_eq!(postcard::to_stdvec(&entry).unwrap(), expected);
}

#[test]
fn a_damaged_copy_is_never_restored() {
    let work = Work::with(&[("a", "old")]);
    let id = work.turn(|_| work.write("a", "new"));
    let vault = work.vault();
    vault.execute("UPDATE chunks SET bytes = x'00' WHERE bytes = ?1", [b"old"]).unwrap();
    vault.commit().unwrap();
    assert_eq!([work.undo(id), work.read("a")], ["a Damaged", "new"]);

    work.write("a", "old");
    let id = work.turn(|_| work.remove("a"));
    assert_eq!([work.undo(id), work.read("a")], ["a Restored", "old"]);
}

#[test]
fn a_damaged_database_is_replaced() {
    let work = Work::with(&[]);
    work.turn(|_| {});
    fs::write(work.snapshots.folder.join(vault::DATABASE), [b'x'; 4096]).unwrap();
    let id = work.turn(|_| work.write("a", ""));
    assert_eq!(work.undo(id), "a Removed");
}

#[test]
fn sessions_take_turns_and_waiting_can_be_interrupted() {
    let work = Work::with(&[]);
    let held = work.vault();
    assert!(matches!(work.snapshots.begin(|| true), Err(Error::Interrupted)));
    drop(held);
    let ids = std::thread::scope(|scope| {
        let work = &work;
        let turn = |name| scope.spawn(move || work.turn(|recording| work.tool_write(recording, name, "")));
        ["a", "b", "c", "d"].map(turn).map(|thread| thread.join().unwrap())
    });
    work.undo(ids[0]);
    assert_eq!(["a", "b", "c", "d"].map(|name| work.path(name).exists()), [false, true, true, true]);
}
