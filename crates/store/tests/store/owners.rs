use std::path::Path;

use lair_protocol::{Context, Event, SessionId, UserMessage};
use lair_store::{Error, NewSession, Store};
use tempfile::tempdir;

fn owned_by(owner: &str) -> NewSession<'_> {
    NewSession { id: SessionId::random(), owner, parent: None, workspace: Path::new("/a"), title: "" }
}

#[test]
fn an_empty_session_is_its_owners_and_takes_its_title_later() {
    let home = tempdir().unwrap();
    let store = Store::open(home.path()).unwrap();
    let new = owned_by("token:a");
    assert_eq!(store.insert(new).unwrap().last_seq, 0);
    assert!(matches!(store.insert(NewSession { owner: "token:b", ..new }), Err(Error::Exists(_))));

    store.claim(new.id).unwrap().append(&[Event::UserMessage(UserMessage::new("Hello"))]).unwrap();
    let child = store.insert(NewSession { parent: Some(new.id), ..owned_by("token:b") }).unwrap();

    assert_eq!((&*child.owner, child.parent), ("token:a", Some(new.id)));
    assert_eq!(Vec::from_iter(store.owned_by("token:a").unwrap().iter().map(|it| &*it.title)), ["Hello"]);
    assert!(store.owned_by("token:b").unwrap().is_empty());
}

#[test]
fn a_subagents_session_is_found_before_its_first_event() {
    let home = tempdir().unwrap();
    let store = Store::open(home.path()).unwrap();
    let parent = store.insert(owned_by("token:a")).unwrap();

    let mut child = store.create_child(parent.id, &parent.workspace).unwrap();

    let found = store.get(child.id()).unwrap();
    assert_eq!((&*found.owner, found.parent), ("token:a", Some(parent.id)));
    child.append(&[Event::UserMessage(UserMessage::new("Look"))]).unwrap();
    assert_eq!(store.get(child.id()).unwrap().title, "Look");
}

#[test]
fn the_last_context_is_found_behind_other_events() {
    let home = tempdir().unwrap();
    let store = Store::open(home.path()).unwrap();
    let id = store.insert(owned_by("operator")).unwrap().id;
    assert_eq!(store.last_context(id).unwrap(), None);

    let set = |agent: &str| {
        Event::ContextSet(Context { agent: agent.into(), model: "a/b".into(), ..Context::default() }.into())
    };
    store
        .claim(id)
        .unwrap()
        .append(&[set("first"), set("second"), Event::TurnStarted { resumed: false }])
        .unwrap();

    assert_eq!(store.last_context(id).unwrap(), Some(("second".into(), "a/b".into())));
}

#[test]
fn a_set_of_tables_is_upgraded_whole_and_never_downgraded() {
    let home = tempdir().unwrap();
    let store = Store::open(home.path()).unwrap();
    let (first, second) =
        ("CREATE TABLE notes (a); INSERT INTO notes VALUES (1)", "ALTER TABLE notes ADD b DEFAULT 2");
    store.tables("notes", &[first]).unwrap();

    assert!(store.tables("notes", &[first, second, "not SQL"]).is_err());
    let tables = store.tables("notes", &[first, second]).unwrap();

    let row =
        tables.with(|connection| connection.query_row("SELECT a, b FROM notes", [], |row| row.try_into()));
    assert_eq!(row.ok(), Some((1, 2)));
    assert!(matches!(store.tables("notes", &[first]), Err(Error::Newer { found: 2, known: 1, .. })));
}
