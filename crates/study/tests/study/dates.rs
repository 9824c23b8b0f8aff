//! Dates in the student's time zone.

use lair_study::{Kind, Preferences, Student};
use serde_json::json;

use crate::support::{School, add, assert_has, subject, values};

fn choose(student: &Student, zone: &str) {
    student.set_preferences(&Preferences { time_zone: Some(zone.into()), language: None }).unwrap();
}

#[test]
fn a_date_is_read_in_the_students_zone_across_clock_changes() {
    let school = School::new();
    let student = school.student("a");
    choose(&student, "America/New_York");
    let subject = subject(&student, "Law");
    let task = |due| {
        student.create(Kind::Task, values(json!({"subject_id": subject, "title": "a", "due_date": due})))
    };
    for (written, kept) in [
        ("2026-03-07", "2026-03-07T23:59:59-05:00"),
        ("2026-03-08 17:00", "2026-03-08T17:00:00-04:00"),
        ("2026-03-08T02:30", "2026-03-08T03:30:00-04:00"),
        ("2026-11-01T01:30", "2026-11-01T01:30:00-04:00"),
        ("2026-11-01T01:30:00-05:00", "2026-11-01T01:30:00-05:00"),
        ("2026-07-01T02:00:00.000Z", "2026-06-30T22:00:00-04:00"),
        ("2026-07-01T12:00[Europe/London]", "2026-07-01T07:00:00-04:00"),
    ] {
        assert_eq!(task(written).unwrap().fields["due_date"], kept, "{written}");
    }
    for written in ["2026-02-29", "03/04/2026", "tomorrow", "0026-03-04", "2026-03-04T25:00"] {
        assert_has(&task(written).unwrap_err().to_string(), "YYYY-MM-DD");
    }
}

#[test]
fn a_deadline_stays_the_same_moment_when_the_student_moves() {
    let school = School::new();
    let student = school.student("a");
    let fields =
        json!({"subject_id": subject(&student, "Law"), "title": "a", "due_date": "2026-03-05T01:00"});
    let task = add(&student, Kind::Task, fields);
    choose(&student, "UTC");
    assert_eq!(student.get(Kind::Task, &task.id).unwrap().fields["due_date"], "2026-03-04T22:00:00+00:00");
}

#[test]
fn a_choice_wins_over_the_client_the_setting_and_the_machine() {
    let mut school = School::new();
    let zone =
        |school: &School, owner| school.student(owner).time_zone().unwrap().iana_name().unwrap().to_owned();
    assert_eq!(zone(&school, "a"), "Africa/Nairobi");
    school.settings.study.time_zone = Some("Europe/Paris".into());
    assert_eq!(zone(&school, "a"), "Europe/Paris");
    school.student("a").report_time_zone("Asia/Calcutta").unwrap();
    assert_eq!(zone(&school, "a"), "Asia/Kolkata");
    choose(&school.student("a"), "asia/kathmandu");
    school.student("a").report_time_zone("America/Lima").unwrap();
    assert_eq!([zone(&school, "a"), zone(&school, "b")], ["Asia/Kathmandu", "Europe/Paris"]);
    choose(&school.student("a"), "");
    assert_eq!(zone(&school, "a"), "Asia/Kolkata", "a second device moves no deadline");

    for name in ["Mars/Olympus", "../UTC", "Etc/Unknown", ""] {
        assert_has(&school.student("a").report_time_zone(name).unwrap_err().to_string(), "IANA");
    }
    school.settings.study.time_zone = Some("Paris".into());
    assert_has(&school.student("b").time_zone().unwrap_err().to_string(), "study.time_zone");
}

#[test]
fn a_class_that_is_yet_to_start_is_scheduled() {
    let school = School::new();
    let student = school.student("a");
    let subject = subject(&student, "Law");
    for (start, status) in [("2199-01-01", "scheduled"), ("2020-01-01", "completed")] {
        let class = add(&student, Kind::Class, json!({"subject_id": subject, "start_date": start}));
        assert_eq!(class.fields["status"], status);
    }
}
