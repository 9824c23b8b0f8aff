use lair_testkit::json;
use serde_json::Value;

use super::{CHECK, Dragon, path, runs, start, stopped, sums};
use crate::support::{Run, assert_has};

#[test]
fn a_chat_goes_through_every_role_to_a_merged_project_whose_tests_pass() {
    let server = start("team.models.dragon = 'vllm/talker'");
    let mut dragon = Dragon::with_project(&server, "Arithmetic in C: [add].");
    let feature = |name, description| json!({"action": "create", "specification_name": "sums", "feature_name": name, "description": description});
    dragon.calls("manage_feature", feature("Doubling", "Write [twice]."));

    let request = dragon.asks("approve_specification", sums());
    assert_has(request["context"].as_str().unwrap(), "Write [twice].");
    assert!(!server.lair.exists("sums") && runs(&server).is_empty());
    dragon.hears(&request, "Yes.");
    let report = dragon.calls("agent_status", json!({"action": "project", "project": "sums", "wait": true}));
    assert_has(&report, "done, 2 of 2 tasks landed");

    let run = stopped(&server, "done");
    let sessions = [&run, &run["tasks"][1]].map(|part| part["sessions"].as_array().unwrap().clone()).concat();
    assert_eq!(
        Value::from_iter(sessions.iter().map(|it| it["role"].clone())),
        json!(["wyrm", "wyvern", "planner", "kobold"])
    );
    assert_eq!(server.model.request(0).json()["model"], "talker");
    assert!(sessions.iter().all(|session| session["model"] != "vllm/talker"));
    assert_has(&server.get(&format!("sessions/{}/log", sessions[3]["id"].as_str().unwrap())).body, "twice.h");
    assert_has(&server.get(&path(&run, "/diff?task=twice")).body, "+int twice");
    assert!(!server.lair.exists("sums/add.h"));
    let merge = json!({"action": "merge", "project_name": "sums"});
    assert_has(&dragon.may("git_merge", merge.clone()), "Merged lair/sums");

    dragon.calls("manage_feature", feature("Tripling!", "Write [thrice]."));
    assert_has(&dragon.may("approve_specification", sums()), "lair/sums-tripling");
    stopped(&server, "done");
    let trial = dragon.calls("git_status", json!({"action": "check_merge", "project_name": "sums"}));
    assert_has(&trial, "without conflicts");
    dragon.may("git_merge", merge);
    dragon.may("git_merge", json!({"action": "delete", "project_name": "sums", "branch_name": "lair/sums"}));

    assert!(server.lair.exists("sums/test_thrice.c"));
    Run::of(server.lair.command("sh").args(["-c", CHECK]).current_dir(server.lair.path("sums"))).exits(0);
    assert_eq!(server.lair.git(&["-C", "sums", "status", "--porcelain"]), "");
    assert_eq!(server.lair.git(&["-C", "sums", "branch", "--list", "lair/*"]).trim(), "lair/sums-tripling");
    assert_has(&dragon.calls("approve_specification", sums()), "nothing waits for approval");
}

#[test]
fn an_adopted_project_keeps_its_uncommitted_work() {
    let server = start("");
    server.lair.write("test_old.c", "int main(void) { return 0; }");
    server.lair.write("src/notes.txt", "old");
    server.lair.commit_all();
    server.lair.write("src/notes.txt", "mine");
    let mut dragon = Dragon::new(&server);
    let register = |path| json!({"action": "register", "path": path, "name": "sums"});
    assert_has(&dragon.calls("add_existing_project", register("src")), "part of the repository");
    assert_has(&dragon.calls("add_existing_project", register(".")), "It is a git repository");
    let feature = json!({"action": "create", "specification_name": "sums", "feature_name": "Add", "description": "[add]"});
    dragon.calls("manage_feature", feature);

    dragon.may("approve_specification", sums());
    server.post(&path(&stopped(&server, "done"), "/merge"), json!({})).is(200);

    assert!(server.lair.exists("add.h"));
    assert_eq!(server.lair.git(&["status", "--porcelain"]), " M src/notes.txt");
}

#[test]
fn the_user_edits_the_graph_and_approves_what_they_saw() {
    let server = start("");
    let mut dragon = Dragon::with_project(&server, "[add] [broken]");
    dragon.may("approve_specification", json!({"project_name": "sums", "review_plan": true}));
    let seen = stopped(&server, "review");
    let control = |query: &str, body| server.post(&path(&seen, &format!("/control{query}")), body);
    let mut add = seen["tasks"][0]["task"].clone();

    control("", json!({"type": "plan", "plan": {"tasks": [add]}})).is(204);
    add["depends_on"] = json!(["add"]);
    assert_has(
        &control("", json!({"type": "plan", "plan": {"tasks": [add]}})).refuses(400, "VALIDATION_ERROR"),
        "add",
    );
    let stale = format!("?version={}", seen["version"].as_str().unwrap());
    control(&stale, json!({"type": "approve"})).refuses(409, "CHANGED");
    let fresh = format!("?version={}", runs(&server)[0]["version"].as_str().unwrap());
    control(&fresh, json!({"type": "approve"})).is(204);

    assert_eq!(stopped(&server, "done")["tally"]["total"], 1);
    server.request("DELETE", &path(&seen, ""), "").is(204);
    server.get(&path(&seen, "")).refuses(404, "NOT_FOUND");
}

#[test]
fn dragon_reports_a_failure_and_steers_the_run_after_a_restart() {
    let server = start("team.attempts = 1\nmax_steps = 3");
    Dragon::with_project(&server, "[add] [broken]").may("approve_specification", sums());
    stopped(&server, "failed");

    let server = server.restart();
    let mut dragon = Dragon::new(&server);
    let retry = |action| json!({"action": action, "project_id": "sums"});
    assert_has(&dragon.calls("retry_failed_task", retry("list")), "broken (failed)");
    dragon
        .calls("set_task_priority", json!({"project_name": "sums", "task_id": "broken", "priority": "high"}));
    dragon.calls("manage_agents", json!({"action": "set_limit", "project": "sums", "limit": 2}));
    dragon.calls("retry_failed_task", retry("retry_all"));

    let run = stopped(&server, "failed");
    let broken = &run["tasks"][1];
    assert_eq!([&run["workers"], &broken["task"]["priority"]], [&json!(2), &json!("high")]);
    assert_eq!(broken["sessions"].as_array().unwrap().len(), 3);
    dragon.calls("suspend_project", sums());
    stopped(&server, "paused");
    dragon.may("cancel_project", sums());
    stopped(&server, "cancelled");
    assert_has(dragon.asks("approve_specification", sums())["context"].as_str().unwrap(), "lair/sums-2");
}
