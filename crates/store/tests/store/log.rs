use std::{fs, os::unix::fs::PermissionsExt, path::Path, thread};

use lair_protocol::{Event, SessionId, UserMessage};
use lair_store::{Error, Store};
use rusqlite::{Connection, config::DbConfig};
use tempfile::tempdir;

fn said(text: &str) -> Event {
    Event::UserMessage(UserMessage::new(text))
}

fn session(store: &Store, workspace: &str, text: &str) -> SessionId {
    let mut writer = store.create(Path::new(workspace)).unwrap();
    writer.append(&[said(text)]).unwrap();
    writer.id()
}

#[test]
fn events_are_numbered_across_writers_and_read_back_in_pages() {
    let home = tempdir().unwrap();
    let id = session(&Store::open(home.path()).unwrap(), "/a", "one");

    let store = Store::open(home.path()).unwrap();
    store.claim(id).unwrap().append(&[said("two\0'; DROP TABLE events; --"), said("three")]).unwrap();

    let page = store.read(id, 1, 1).unwrap();
    assert_eq!(
        (page.len(), page[0].seq, &page[0].event),
        (1, Some(2), &said("two\0'; DROP TABLE events; --"))
    );
    assert_eq!(store.read_all(id).unwrap().len(), 3);
}

#[test]
fn a_session_has_one_writer_at_a_time() {
    let home = tempdir().unwrap();
    let store = Store::open(home.path()).unwrap();
    let id = session(&store, "/a", "one");

    let writer = store.claim(id).unwrap();
    assert!(matches!(store.claim(id), Err(Error::InUse(_))));
    assert!(matches!(store.delete(id), Err(Error::InUse(_))));
    drop(writer);
    store.delete(id).unwrap();
    assert!(matches!(store.claim(id), Err(Error::NotFound(_))));
}

#[test]
fn sessions_are_listed_by_workspace_and_found_by_prefix() {
    let home = tempdir().unwrap();
    let store = Store::open(home.path()).unwrap();
    let first = session(&store, "/a", "\nFix the parser\nand more");
    session(&store, "/b", &"é".repeat(100));
    let _empty = store.create(Path::new("/a")).unwrap();

    let titles: Vec<_> = store.list(None).unwrap().into_iter().map(|session| session.title).collect();
    assert_eq!(titles, ["é".repeat(72) + "…", "Fix the parser".to_owned()]);
    assert_eq!(store.list(Some(Path::new("/a"))).unwrap().len(), 1);
    assert_eq!(store.find(&first.short().to_uppercase()).unwrap().id, first);
    for pattern in ["", "%", "_"] {
        assert!(matches!(store.find(pattern), Err(Error::NotFound(_))), "{pattern:?}");
    }
}

#[test]
fn a_deleted_session_leaves_no_text_on_disk() {
    let home = tempdir().unwrap();
    let store = Store::open(home.path()).unwrap();
    store.delete(session(&store, "/a", "hunter2")).unwrap();
    for name in ["lair.db", "lair.db-wal"] {
        assert!(
            !String::from_utf8_lossy(&fs::read(home.path().join(name)).unwrap()).contains("hunter2"),
            "{name}"
        );
    }
}

#[test]
fn a_database_from_a_newer_lair_is_refused_untouched() {
    let home = tempdir().unwrap();
    let newer = Connection::open(home.path().join("lair.db")).unwrap();
    newer.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    newer
        .execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE future (a); PRAGMA user_version = 99")
        .unwrap();
    drop(newer);
    let contents = || ["lair.db", "lair.db-wal"].map(|name| fs::read(home.path().join(name)).unwrap());
    let before = contents();

    assert!(matches!(Store::open(home.path()), Err(Error::Newer { found: 99, .. })));
    assert!(before == contents());
}

#[test]
fn a_file_that_is_no_database_is_named_and_kept() {
    let home = tempdir().unwrap();
    let text = "not a database ".repeat(100);
    fs::write(home.path().join("lair.db"), &text).unwrap();
    let message = Store::open(home.path()).err().unwrap().to_string();
    assert!(message.contains("lair.db") && message.contains("Move the file away"), "{message}");
    assert_eq!(fs::read_to_string(home.path().join("lair.db")).unwrap(), text);
}

#[test]
fn many_can_create_the_database_at_once_and_it_is_private() {
    let home = tempdir().unwrap();
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| session(&Store::open(home.path()).unwrap(), "/a", "one"));
        }
    });
    assert_eq!(Store::open(home.path()).unwrap().list(None).unwrap().len(), 8);
    assert_eq!(fs::metadata(home.path().join("lair.db")).unwrap().permissions().mode() & 0o777, 0o600);
}
