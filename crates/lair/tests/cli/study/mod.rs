//! The study agents and their tools.

mod served;

use lair_testkit::{Model, Request, Step, call, json, say, with};
use serde_json::Value;

use crate::support::{Lair, OnTerminal, assert_has};

const STUDY: [&str; 2] = ["--agent", "study"];

fn offered(request: &Request) -> Vec<String> {
    let tools = request.json()["tools"].as_array().unwrap();
    tools.iter().map(|tool| tool["function"]["name"].as_str().unwrap().to_owned()).collect()
}

fn last_text(request: &Request) -> String {
    request.messages().last().unwrap()["content"].as_str().unwrap().to_owned()
}

/// Calls `name` with the id of the record that the last call created, as `key`.
fn call_on_created(name: &'static str, key: &'static str, arguments: Value) -> Step {
    with(move |request| {
        let mut arguments = arguments.clone();
        arguments[key] = serde_json::from_str::<Value>(&last_text(request)).unwrap()["created"]["id"].clone();
        call(name, arguments)
    })
}

/// Starts from nothing, as a new student does, and returns the task.
fn add_essay(lair: &Lair) -> Value {
    let steps = [
        call("createTerm", json!({"name": "Autumn"})),
        call_on_created("createSubject", "termId", json!({"name": "Biology"})),
        call_on_created("createTask", "subjectId", json!({"title": "Essay", "dueDate": "2027-03-05T17:00"})),
        say("Noted."),
    ];
    let (run, _) = lair.task(steps, &STUDY);
    assert!(run.exits(0).events("snapshot").is_empty() && run.events("notice").is_empty());
    serde_json::from_str::<Value>(&run.results()[2].1).unwrap()["created"].clone()
}

fn tasks(lair: &Lair) -> Value {
    let (run, _) = lair.task([call("listTasks", json!({})), say("Here.")], &["--agent", "study-review"]);
    serde_json::from_str::<Value>(&run.results()[0].1).unwrap()["tasks"].clone()
}

#[test]
fn a_new_student_adds_a_task_in_their_own_time_and_finds_it_in_a_later_session() {
    let mut lair = Lair::new();
    lair.set_env("TZ", "Africa/Nairobi");
    let essay = add_essay(&lair);
    assert_eq!(essay["dueDate"], "2027-03-05T17:00:00+03:00");
    assert_eq!(tasks(&lair), json!([essay]));
}

#[test]
fn each_mode_has_its_skills_and_tools_and_no_others() {
    let lair = Lair::new();
    let headings = ["organise", "exam practice", "learn in depth", "quick review"];
    for (mode, heading) in lair_study::Mode::ALL.into_iter().zip(headings) {
        let (run, model) = lair.task([say("ok")], &["--agent", mode.agent()]);
        assert!(run.exits(0).events("notice").is_empty());
        let request = model.request(0);
        assert_has(&request.text(), &format!("## This mode: {heading}"));
        assert_eq!(request.text().matches("## This mode").count(), 1);
        let tools = offered(&request);
        match mode {
            lair_study::Mode::Default => {
                assert!(tools.len() == 19 && tools.iter().all(|name| !name.contains('_')), "{tools:?}");
            }
            _ => assert_eq!(tools, ["listClasses", "getClass", "listTasks", "getTask"]),
        }
    }
}

#[test]
fn the_coding_agent_hears_nothing_of_it_and_no_table_is_made() {
    let lair = Lair::new();
    let (run, model) = lair.task([call("listTasks", json!({})), say("ok")], &[]);
    assert_has(&run.results()[0].1, "There is no tool");
    let first = model.request(0).text().into_owned();
    assert!(["study", "student", "listTasks", "<context>", "mode-"].iter().all(|word| !first.contains(word)));
    let database = rusqlite::Connection::open(lair.lair_home.join("lair.db")).unwrap();
    assert!(
        !database
            .prepare("SELECT 1 FROM sqlite_schema WHERE name LIKE 'study%'")
            .unwrap()
            .exists([])
            .unwrap()
    );
}

#[test]
fn the_date_and_language_come_with_each_message_and_history_only_grows() {
    let lair = Lair::new();
    lair.configure("[study]\ntime_zone = 'Asia/Tokyo'\nlanguage = 'French'");
    let prefer = call("setPreferences", json!({"language": "Swahili", "timeZone": "Africa/Nairobi"}));
    let (run, model) = lair.task([prefer, say("Sawa."), say("Ndiyo.")], &STUDY);
    assert_eq!(run.exits(0).events("user_message")[0]["text"], "Do the task.");
    assert_has(&last_text(&model.request(0)), "(Asia/Tokyo, UTC+09:00).\nReply language: French.");

    lair.run(&["resume", "--message", "Again."]).exits(0);
    let (earlier, later) = (model.request(1), model.request(2));
    assert_has(&last_text(&later), "(Africa/Nairobi, UTC+03:00).\nReply language: Swahili.");
    assert!(later.messages().starts_with(earlier.messages()));
}

#[test]
fn a_change_waits_for_the_student_and_a_denial_changes_nothing() {
    let lair = Lair::new();
    let essay = add_essay(&lair);
    let delete = || call("deleteTask", json!({"taskId": essay["id"]}));
    let (unattended, _) = lair.task([delete(), say("ok")], &STUDY);
    assert_has(&unattended.results()[0].1, "Denied");
    let (exam, _) = lair.task([delete(), say("ok")], &["--agent", "study-exam", "--approve", "all"]);
    assert_has(&exam.results()[0].1, "There is no tool");

    let finish = call("updateTask", json!({"taskId": essay["id"], "status": "done"}));
    let model = Model::new([delete(), finish, say("ok")]);
    let mut terminal = OnTerminal::start(lair.on(&model, &["run", "Tidy up.", "--agent", "study"]));
    terminal.expect("deleting the task “Essay” in Biology (2027-03-05)").expect("Allow?").type_line("n");
    terminal.expect("changing the task").expect("Allow?");
    assert_eq!(tasks(&lair), json!([essay]));
    terminal.type_line("y");
    terminal.process.finish().exits(0);
    assert_eq!(tasks(&lair)[0]["status"], "done");
}

#[test]
fn a_student_is_not_held_to_the_projects_tests() {
    let lair = Lair::new();
    lair.configure("verify = 'exit 17'");
    let (run, model) = lair.task([call("createTerm", json!({"name": "Autumn"})), say("ok")], &STUDY);
    assert!(run.exits(0).events("check_finished").is_empty() && !model.request(0).text().contains("exit 17"));
}

#[test]
fn a_mode_has_the_model_that_the_settings_give_it() {
    let (lair, model) = (Lair::new(), Model::new([say("ok"), say("ok")]));
    let url = model.base_url("vllm");
    lair.configure(&format!(
        "model = 'vllm/large'\nproviders.vllm.base_url = '{url}'\nagents.study-review.model = 'vllm/small'"
    ));
    for agent in ["study-review", "study-exam"] {
        lair.run(&["run", "Go.", "--agent", agent]).exits(0);
    }
    assert_eq!([0, 1].map(|index| model.request(index).json()["model"].clone()), ["small", "large"]);
}
