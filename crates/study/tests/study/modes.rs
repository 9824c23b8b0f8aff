//! From a student's message to what a session takes.

use lair_study::{Draft, InView, Kind, Mode};
use serde_json::json;

use crate::support::{School, add, assert_has, subject};

#[test]
fn what_is_in_view_is_a_note_for_its_owner_alone() {
    let school = School::new();
    let student = school.student("a");
    let fields =
        json!({"subject_id": subject(&student, "Biology"), "title": "Mitosis", "content": "Long notes"});
    let in_view = Some(InView { kind: Kind::Class, id: add(&student, Kind::Class, fields).id });
    let draft = Draft {
        agent: None,
        id: None,
        text: "Quiz me".into(),
        images: Vec::new(),
        mode: Mode::Exam,
        in_view,
        time_zone: Some("Asia/Tokyo".into()),
    };

    let sent = student.dispatch(draft.clone()).unwrap();
    assert_eq!((sent.agent.as_str(), sent.message.text.as_str()), ("study-exam", "Quiz me"));
    assert_has(&sent.message.notes[0], r#""title":"Mitosis""#);
    assert!(!sent.message.notes[0].contains("Long notes"));
    assert_eq!(student.time_zone().unwrap().iana_name(), Some("Asia/Tokyo"));

    let notes = school.student("b").dispatch(draft).unwrap().message.notes;
    assert_eq!(notes, ["The class that the student had open no longer exists."]);
}

#[test]
fn an_empty_message_is_refused_before_anything_is_kept() {
    let school = School::new();
    let draft = Draft { text: " ".into(), time_zone: Some("Asia/Tokyo".into()), ..Draft::default() };
    assert!(school.student("a").dispatch(draft).is_err());
    assert_eq!(school.student("a").time_zone().unwrap().iana_name(), Some("Africa/Nairobi"));
}
