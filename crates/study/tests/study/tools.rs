//! The tools, called as the loop calls them.

use async_trait::async_trait;
use lair_protocol::{MAX_RESULT_BYTES, Permission, Stream, ToolContext};
use lair_study::Kind;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::support::{School, add, assert_has, subject};

struct Nobody(CancellationToken);

#[async_trait]
impl ToolContext for Nobody {
    fn output(&self, _: Stream, _: &str) {}

    async fn ask(&self, _: &str, _: Option<&str>) -> Option<String> {
        None
    }

    fn interrupted(&self) -> &CancellationToken {
        &self.0
    }
}

async fn call(school: &School, name: &str, arguments: Value) -> Result<Value, String> {
    let tool = school.student("a").tools().into_iter().find(|tool| tool.spec().name == name).unwrap();
    let output = tool.run(arguments.as_object().unwrap(), &Nobody(CancellationToken::new())).await;
    let content = output.map_err(|error| error.0)?.content;
    assert!(content.len() <= MAX_RESULT_BYTES);
    Ok(serde_json::from_str(&content).unwrap())
}

#[tokio::test]
async fn whatever_can_lose_work_asks_and_names_the_record() {
    let school = School::new();
    let student = school.student("a");
    let task = add(&student, Kind::Task, json!({"subject_id": subject(&student, "Law"), "title": "Brief"}));
    let arguments = json!({"taskId": task.id});
    let mut asked = Vec::new();
    for tool in student.tools() {
        assert!(tool.is_for_specialists() && !tool.may_change_files());
        for need in tool.needs(arguments.as_object().unwrap()).await {
            let Permission::Tool(what) = need else { panic!("{need}") };
            asked.push(what);
        }
    }
    let expected = [
        "deleting an unknown term",
        "deleting an unknown subject",
        "changing an unknown class",
        "deleting an unknown class",
        "changing the task “Brief” in Law",
        "deleting the task “Brief” in Law",
    ];
    assert_eq!(asked, expected);
}

#[tokio::test]
async fn long_notes_come_whole_in_pages() {
    let school = School::new();
    let student = school.student("a");
    let notes = "aé字".repeat(9_000);
    let fields = json!({"subject_id": subject(&student, "Law"), "content": notes, "summary": notes});
    let id = add(&student, Kind::Class, fields).id;
    let mut read = String::new();
    for page in 1..=5 {
        let class = call(&school, "getClass", json!({"classId": id, "page": page})).await.unwrap();
        assert_eq!(class["pages"], 5);
        read += class["content"].as_str().unwrap();
    }
    assert_eq!(read, notes);
    assert_has(&call(&school, "getClass", json!({"classId": id, "page": 6})).await.unwrap_err(), "at most 5");
}

#[tokio::test]
async fn a_long_list_says_where_it_goes_on() {
    let school = School::new();
    let student = school.student("a");
    let subject = subject(&student, "Law");
    for _ in 0..120 {
        add(&student, Kind::Task, json!({"subject_id": subject, "title": "x".repeat(300)}));
    }
    let (mut offset, mut seen) = (json!(0), 0);
    while !offset.is_null() {
        let page = call(&school, "listTasks", json!({"limit": 500.0, "offset": offset, "search": ""}))
            .await
            .unwrap();
        seen += page["tasks"].as_array().unwrap().len();
        offset = page["nextOffset"].clone();
    }
    assert_eq!(seen, 120);
}

#[tokio::test]
async fn an_error_speaks_of_arguments_as_the_model_knows_them() {
    let school = School::new();
    let id = subject(&school.student("a"), "Law");
    for (name, arguments, error) in [
        (
            "createTask",
            json!({"subjectId": id, "title": "a", "dueDate": "soon"}),
            "dueDate must be a real date",
        ),
        ("createTask", json!({"subjectId": id, "title": "a", "due": "2026-03-05"}), "do not include \"due\""),
        ("createTask", json!({"subjectId": "law", "title": "a"}), "from a list of subjects"),
        ("updateSubject", json!({"subjectId": id}), "fields to change"),
        ("setPreferences", json!({"timeZone": "EAT"}), "timeZone must be"),
    ] {
        assert_has(&call(&school, name, arguments).await.unwrap_err(), error);
    }
    assert_eq!(call(&school, "listTasks", json!({})).await.unwrap(), json!({"total": 0, "tasks": []}));
}
