use super::*;

const DAY: i64 = 24 * 60 * 60 * 1_000_000_000;

#[test]
fn old_recordings_and_their_copies_are_collected() {
    let work = Work::with(&[("a", "1"), ("b", "same")]);
    let old = work.turn(|| work.write("a", "2"));
    let between = now();
    let recent = work.turn(|| work.write("a", "3"));
    let mut open = work.begin();
    open.before_command(GitAccess::Read, || false).unwrap();
    work.write("a", "4");

    let vault = work.vault();
    collect::collect_if_due(&vault, between + KEPT_DAYS * DAY).unwrap();
    let chunks: Vec<Vec<u8>> = vault.all("SELECT bytes FROM chunks ORDER BY bytes", []).unwrap();
    assert_eq!(chunks, [&b"2"[..], b"3", b"same"]);
    vault.commit().unwrap();

    let newest = open.id();
    open.finish().unwrap();
    assert_eq!([work.undo(newest), work.undo(recent), work.read("a")], ["a Restored", "a Restored", "2"]);
    assert!(matches!(work.snapshots.restore(&[old], Direction::Undo, |_| false), Err(Error::Collected)));
}

#[test]
fn the_snapshots_of_a_workspace_long_unused_are_removed() {
    let work = Work::with(&[("unused/a", ""), ("used/a", "")]);
    let [unused, used] = ["unused", "used"].map(|name| {
        let snapshots = Snapshots::new(&work.root.join("data"), &work.path(name), scope());
        snapshots.begin(|| false).unwrap().finish().unwrap();
        snapshots.folder
    });
    fs::File::open(unused.join(vault::DATABASE)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    work.turn(|| {});
    assert_eq!((unused.exists(), used.exists()), (false, true));
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let work = Work::with(&[]);
    work.turn(|| {});
    let path = work.snapshots.folder.join(vault::DATABASE);
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 3).unwrap();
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

    let tracked = Item::Tracked(model::Tracked { mode: 0o644, size: 8, blob: "ab".into() });
    let items = (tracked, Item::Large { stamp: [9; 8] }, Item::Uncovered(Gap::OtherBranch));
    let expected = [&[5, 0xA4, 3, 8, 2, b'a', b'b', 6][..], &[9; 8], &[4, 9]].concat();
    assert_eq!(postcard::to_stdvec(&items).unwrap(), expected);
}

#[test]
fn a_damaged_copy_is_never_restored() {
    let work = Work::with(&[("a", "old")]);
    let id = work.turn(|| work.write("a", "new"));
    let vault = work.vault();
    vault.execute("UPDATE chunks SET bytes = x'00' WHERE bytes = ?1", [b"old"]).unwrap();
    vault.commit().unwrap();
    assert_eq!([work.undo(id), work.read("a")], ["a Damaged", "new"]);

    work.write("a", "old");
    let id = work.turn(|| work.remove("a"));
    assert_eq!([work.undo(id), work.read("a")], ["a Restored", "old"]);
}

#[test]
fn a_damaged_database_is_replaced() {
    let work = Work::with(&[]);
    work.turn(|| {});
    fs::write(work.snapshots.folder.join(vault::DATABASE), [b'x'; 4096]).unwrap();
    let id = work.turn(|| work.write("a", ""));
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
        let turn = |name| scope.spawn(move || work.record(|recording| work.tool_write(recording, name, "")));
        ["a", "b", "c", "d"].map(turn).map(|thread| thread.join().unwrap())
    });
    work.undo(ids[0]);
    assert_eq!(["a", "b", "c", "d"].map(|name| work.path(name).exists()), [false, true, true, true]);
}

#[test]
fn a_turn_that_crashed_under_the_first_version_is_undone() {
    let work = Work::with(&[(".env", "ignored then"), ("made", "")]);
    let file = Item::File(model::File { mode: 0o644, chunks: vec![model::hash(b"old")], is_shared: false });
    let entry = |name: &str, item, stamp| model::Entry {
        name: name.into(),
        item,
        tree: None,
        stamp,
        is_settled: true,
    };
    let ignored = stamp::of(&disk::stat(&work.path(".env")).unwrap());
    let tree = [entry(".env", Item::Uncovered(Gap::Ignored), ignored), entry("gone", file, [0; 8])];
    let (tree, id) = (postcard::to_stdvec(&tree[..]).unwrap(), RecordingId(now() - 1_000_000_000));

    fs::create_dir_all(&work.snapshots.folder).unwrap();
    let database = rusqlite::Connection::open(work.snapshots.folder.join(vault::DATABASE)).unwrap();
    database.execute_batch(include_str!("../migrations/001_recordings.sql")).unwrap();
    database.execute("INSERT INTO chunks VALUES (?1, ?2)", (model::hash(b"old"), b"old")).unwrap();
    database.execute("INSERT INTO trees VALUES (?1, ?2)", (model::hash(&tree), &tree)).unwrap();
    database
        .execute("INSERT INTO recordings (id, tree) VALUES (?1, ?2)", (id.0, model::hash(&tree)))
        .unwrap();
    fs::write(id.pulse_file(&work.snapshots.folder), "").unwrap();

    assert_eq!(work.undo(id), "gone Restored, made Removed");
    assert_eq!([work.read("gone"), work.read(".env")], ["old", "ignored then"]);
}

#[test]
fn snapshots_follow_a_workspace_that_was_moved() {
    let work = Work::with(&[("old/a", "precious")]);
    let [old, new] =
        ["old", "new"].map(|name| Snapshots::new(&work.root.join("data"), &work.path(name), scope()));
    let mut recording = old.begin(|| false).unwrap();
    command(&mut recording, || work.remove("old/a"));
    let id = recording.id();
    recording.finish().unwrap();

    fs::rename(work.path("old"), work.path("new")).unwrap();
    new.take_over(&work.path("old")).unwrap();
    new.restore(&[id], Direction::Undo, |_| false).unwrap();
    assert_eq!((work.read("new/a").as_str(), old.exist()), ("precious", false));
}
