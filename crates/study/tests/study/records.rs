//! Keeping and finding records.

use lair_study::{Error, Filter, Kind};
use serde_json::{Value, json};

use crate::support::{School, add, assert_has, counts, subject, titles, values};

#[test]
fn a_record_has_defaults_and_an_update_changes_only_what_it_names() {
    let school = School::new();
    let student = school.student("a");
    let biology = subject(&student, "Biology");
    assert_eq!(student.get(Kind::Subject, &biology).unwrap().fields["credits"], 3);
    let fields =
        json!({"subject_id": biology, "title": " Lab\nreport ", "grade": "B", "content": "a\r\n  b"});
    let task = add(&student, Kind::Task, fields);

    let task = student.update(Kind::Task, &task.id, values(json!({"status": "done", "grade": ""}))).unwrap();
    let expected = json!({
        "subject_id": biology, "title": "Lab report", "status": "done", "priority": "medium",
        "task_type": "assignment", "content": "a\n  b", "subject_name": "Biology",
    });
    assert_eq!(Value::Object(task.fields), expected);
}

#[test]
fn no_owner_reaches_anothers_records() {
    let school = School::new();
    let (a, b) = (school.student("a"), school.student("b"));
    let (theirs, own) = (subject(&a, "Biology"), subject(&b, "Law"));
    let task = add(&a, Kind::Task, json!({"subject_id": theirs, "title": "Essay"}));
    let own_task = add(&b, Kind::Task, json!({"subject_id": own, "title": "Brief"}));
    let under_theirs = || values(json!({"subject_id": theirs, "title": "Mine"}));

    let attempts = [
        b.get(Kind::Task, &task.id),
        b.update(Kind::Task, &task.id, values(json!({"title": "Mine"}))),
        b.delete(Kind::Task, &task.id),
        b.delete(Kind::Subject, &theirs),
        b.create(Kind::Task, under_theirs()),
        b.update(Kind::Task, &own_task.id, under_theirs()),
    ];
    assert!(attempts.iter().all(|attempt| matches!(attempt, Err(Error::NotFound(_)))), "{attempts:?}");
    assert!(b.list(Kind::Task, &Filter { subject_id: Some(theirs), ..Filter::default() }).is_err());
    assert_eq!(titles(&b, Kind::Task, json!({})), ["Brief"]);
    assert_eq!(a.get(Kind::Task, &task.id).unwrap(), task);
}

#[test]
fn bad_values_are_named_and_change_nothing() {
    let school = School::new();
    let student = school.student("a");
    let biology = subject(&student, "Biology");
    let class = add(&student, Kind::Class, json!({"subject_id": biology, "start_date": "2026-03-05T10:00"}));
    for (field, value, problem) in [
        ("title", json!("x".repeat(301)), "at most 300"),
        ("title", json!("a\u{1b}[2J"), "control"),
        ("title", json!(7), "must be text"),
        ("content", json!("x".repeat(100_001)), "at most 100000"),
        ("status", json!("over"), "one of completed, scheduled, live"),
        ("link", json!("javascript://x"), "https://"),
        ("duration_seconds", json!(-1), "from 0 to"),
        ("duration_seconds", json!(1.5), "whole"),
        ("end_date", json!("2026-03-04"), "before the start"),
        ("owner", json!("b"), "no field"),
    ] {
        let fields = json!({"subject_id": biology, "start_date": "2026-03-05T11:00", field: value});
        let created = student.create(Kind::Class, values(fields.clone()));
        for error in [created, student.update(Kind::Class, &class.id, values(fields))].map(Result::unwrap_err)
        {
            assert!(error.to_string().starts_with(field), "{error}");
            assert_has(&error.to_string(), problem);
        }
    }
    let untitled = student.create(Kind::Task, values(json!({"subject_id": biology, "title": " "})));
    assert_eq!(untitled.unwrap_err().to_string(), "title is required");
    assert!(student.update(Kind::Subject, &biology, values(json!({"name": null}))).is_err());
    assert_eq!((counts(&student), student.get(Kind::Class, &class.id).unwrap()), ([1, 1, 1, 0], class));
}

#[test]
fn a_deletion_takes_what_belongs_to_the_record_and_nothing_else() {
    let school = School::new();
    let student = school.student("a");
    let subjects = ["Biology", "Law"].map(|name| subject(&student, name));
    for id in &subjects {
        for kind in [Kind::Class, Kind::Task] {
            add(&student, kind, json!({"subject_id": id, "title": "One"}));
        }
    }
    let biology = student.get(Kind::Subject, &subjects[0]).unwrap();
    student.delete(Kind::Term, biology.fields["term_id"].as_str().unwrap()).unwrap();
    assert_eq!(counts(&student), [1, 1, 1, 1]);
    assert!(student.get(Kind::Subject, &subjects[1]).is_ok());
}

#[test]
fn tasks_come_by_date_and_are_found_by_any_of_their_words() {
    let school = School::new();
    let student = school.student("a");
    let (music, law) = (subject(&student, "Music"), subject(&student, "Law"));
    for fields in [
        json!({"subject_id": law, "title": "100% [draft]?"}),
        json!({"subject_id": music, "title": "Étude", "due_date": "2026-03-09", "content": "Ψυχή, by heart"}),
        json!({"subject_id": music, "title": "Scales", "due_date": "2026-03-05", "status": "done"}),
    ] {
        add(&student, Kind::Task, fields);
    }
    for (filter, expected) in [
        (json!({}), &["Scales", "Étude", "100% [draft]?"][..]),
        (json!({"limit": 1, "offset": 1}), &["Étude"]),
        (json!({"subject_id": music, "status": "todo"}), &["Étude"]),
        (json!({"from": "2026-03-05", "to": "2026-03-05"}), &["Scales"]),
        (json!({"search": "MUSIC étude ψυχή"}), &["Étude"]),
        (json!({"search": "[draft]?"}), &["100% [draft]?"]),
        (json!({"search": "*"}), &[]),
        (json!({"search": "' OR 1"}), &[]),
    ] {
        assert_eq!(titles(&student, Kind::Task, filter.clone()), expected, "{filter}");
    }
}

#[test]
fn an_owner_has_room_for_only_so_many() {
    let school = School::new();
    let term = |owner| school.student(owner).create(Kind::Term, values(json!({"name": "Autumn"})));
    assert!((0..100).all(|_| term("a").is_ok()));
    assert!(matches!(term("a"), Err(Error::Full(Kind::Term))) && term("b").is_ok());
}
