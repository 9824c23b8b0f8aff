//! `edit_lines` and `delete_file`.

use lair_testkit::saved_forms;
use serde_json::{Value, json};

use crate::fixture::Fixture;

fn edits(edits: &[(usize, usize, &str)]) -> Value {
    let edit = |&(start, end, content)| json!({"start_line": start, "end_line": end, "content": content});
    json!({"file_path": "a.txt", "edits": edits.iter().map(edit).collect::<Vec<_>>()})
}

#[test]
fn every_number_means_the_file_before_the_call() {
    for (old, changes, new) in [
        ("1\n2\n3\n4\n", &[(3, 3, "three\n"), (1, 1, "one\nmore\n")][..], "one\nmore\n2\nthree\n4\n"),
        ("1\n2\n3\n", &[(2, 2, ""), (2, 1, "a\n"), (2, 1, "b\n")], "1\na\nb\n3\n"),
        ("1\n2\n3\n", &[(2, 99, "\n")], "1\n\n"),
        ("1\n2", &[(3, 2, "3\n")], "1\n2\n3\n"),
        ("1\n2", &[(1, 1, "one")], "one\n2"),
        ("", &[(1, 1, "first\n")], "first\n"),
    ] {
        let tools = Fixture::new();
        tools.write("a.txt", old);
        tools.ok("edit_lines", edits(changes));
        assert_eq!(String::from_utf8(tools.read("a.txt")).unwrap(), new);
    }
}

#[test]
fn a_file_keeps_its_encoding_and_line_endings() {
    for (old, new) in saved_forms("café\nb\nc\n").iter().zip(saved_forms("café\nné\nx\nc\n")) {
        let tools = Fixture::new();
        tools.write("a.txt", old);
        let result = tools.ok("edit_lines", edits(&[(2, 2, "né\nx\n")]));
        assert!(result.contains("Old line 2: b\n"), "{result}");
        assert!(result.ends_with("1|café\n2|né\n3|x\n4|c"), "{result}");
        assert_eq!(tools.read("a.txt"), new);
    }
}

#[test]
fn one_bad_edit_stops_them_all() {
    let tools = Fixture::new();
    tools.write("a.txt", "1\n2\n3\n4\n");
    for (bad, cause) in [
        ((2, 3, "x"), "overlap"),
        ((2, 1, "x"), "overlap"),
        ((0, 0, "x"), "no line 0"),
        ((6, 6, "x"), "no line 6"),
        ((4, 2, "x"), "comes before"),
        ((3, 4, "# ... rest unchanged"), "placeholder"),
    ] {
        tools.fails("edit_lines", edits(&[(1, 2, "fine"), bad]), cause);
    }
    assert_eq!(tools.read("a.txt"), b"1\n2\n3\n4\n");
}

#[test]
fn a_file_that_changed_since_it_was_shown_is_left_alone() {
    let tools = Fixture::new();
    tools.write("a.txt", "1\n");
    tools.ok("read_file", json!({"file_path": "a.txt"}));
    tools.write("a.txt", "0\n1\n");
    tools.fails("edit_lines", edits(&[(1, 1, "x")]), "has changed on disk");
    tools.fails("delete_file", json!({"file_path": "a.txt"}), "has changed on disk");
    assert_eq!(tools.read("a.txt"), b"0\n1\n");
}

#[test]
fn deleting_removes_a_file_or_a_link_and_nothing_else() {
    let tools = Fixture::new();
    tools.write("src/a.txt", "1\n");
    tools.write("../outside.txt", "1\n");
    std::os::unix::fs::symlink("../outside.txt", tools.path("link")).unwrap();
    tools.fails("delete_file", json!({"file_path": "src"}), "with a command");
    tools.fails("delete_file", json!({"file_path": "a.txt"}), "Did you mean src/a.txt");
    tools.fails("delete_file", json!({"file_path": "../outside.txt"}), "outside");
    tools.ok("delete_file", json!({"file_path": "link"}));
    tools.ok("delete_file", json!({"file_path": "src/a.txt"}));
    assert_eq!(
        ["link", "src/a.txt", "../outside.txt"].map(|name| tools.path(name).exists()),
        [false, false, true]
    );
}

#[test]
fn a_line_edit_keeps_a_secret_and_shows_only_its_mask() {
    let fixture = Fixture::new();
    fixture.write(".env", "TOKEN=made-up-7Hq2\nPORT=1\n");
    let edit = json!({"start_line": 1, "end_line": 2, "content": "PORT=2\nTOKEN=[lair-masked:TOKEN]\n"});
    let output = fixture.call("edit_lines", json!({"file_path": ".env", "edits": [edit]})).unwrap();
    assert_eq!(fixture.read(".env"), b"PORT=2\nTOKEN=made-up-7Hq2\n");
    assert!(!format!("{output:?}").contains("7Hq2"), "{output:?}");
}
