//! What a tier limits beyond chats and messages, and what a user is told of the model.

use lair_testkit::{Step, call, json, say, shell, status, wait_for};

use super::{user, with_accounts};
use crate::support::assert_has;

/// The result of each step, in one turn of a user's.
fn results(settings: &str, steps: impl IntoIterator<Item = Step>) -> Vec<String> {
    let server = with_accounts(settings, steps.into_iter().chain([say("Done.")]));
    let mut session = user(&server, "a").session(json!({}));
    session.say("Go").finish();
    let results = session.seen.iter().filter(|event| event["type"] == "tool_result");
    results.map(|result| result["content"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_days_dollars_stop_a_turn_and_refuse_the_next() {
    let settings =
        "accounts.tiers.free.dollars_per_day = 1.5\nmodels.'vllm/m' = {input_price = 1000, output_price = 0}";
    let look =
        |depth: u32| call("list_files", json!({"directory": "./".repeat(depth as usize)})).usage(1000, 0);
    let server = with_accounts(settings, (1..5).map(look));
    let mut session = user(&server, "a").session(json!({}));
    assert_has(session.say("Look").until("turn_finished")["text"].as_str().unwrap(), "in a day");
    assert_eq!(
        (server.model.request_count(), session.client.get("account").json()["quota"]["dollars_today"].take()),
        (2, json!(2.0))
    );
    session.post("messages", json!({"text": "More"})).refuses(429, "COST_QUOTA_EXCEEDED");
}

#[test]
fn a_tier_has_only_its_models() {
    let server = with_accounts("accounts.tiers.free.models = ['vllm/small', 'vllm/tiny-*']", [say("Yes.")]);
    let client = user(&server, "a");
    client.post("sessions", json!({"model": "vllm/large"})).refuses(403, "MODEL_NOT_IN_TIER");
    client.post("sessions", json!({"model": "vllm/tiny-2"})).is(201);
    let mut session = client.session(json!({}));
    session.say("Hello").finish();
    assert_eq!(server.model.request(0).json()["model"], "small");

    session.post("commands", json!({"text": "/model vllm/large"}));
    session.say("Again").finish();
    assert_eq!(server.model.request(1).json()["model"], "small");
}

#[test]
fn a_turn_that_got_nothing_is_given_back_and_names_no_address() {
    let settings = "accounts.tiers.free.messages_per_day = 1\nproviders.vllm.max_retries = 0";
    let server = with_accounts(settings, [status(500, "down"), say("Yes.")]);
    let mut session = user(&server, "a").session(json!({}));
    assert_has(session.say("Hello").until("turn_finished")["text"].as_str().unwrap(), "not answering");
    wait_for("the refund", || session.client.get("account").json()["quota"]["messages_today"] == 0);
    session.say("Hello").finish();
    session.post("messages", json!({"text": "More"})).refuses(429, "MESSAGE_QUOTA_EXCEEDED");

    let address = server.model.url().replace("http://", "");
    let told = ["log", "export"].map(|route| session.client.get(&session.path(route)).body).concat();
    assert!(!(told + &json!(session.seen).to_string()).contains(&address));
    assert_has(&server.printed(), "down");
}

#[test]
#[ignore = "needs a sandbox"]
fn a_command_is_stopped_at_its_memory_and_its_processes() {
    let lines = [
        "for i in $(seq 30); do sleep 600 & done; wait",
        "head -c 100M /dev/zero | tail -c 100M | sleep 600",
        "echo fine",
    ];
    let results = results("sandbox = {confined_memory_mb = 64, confined_processes = 16}", lines.map(shell));
    for (result, wanted) in results.iter().zip(["limit of 16 processes", "limit of 64 MiB", "fine"]) {
        assert_has(result, wanted);
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn at_the_disks_limit_files_can_only_be_deleted() {
    let write = || call("write_file", json!({"file_path": "note", "content": "Mine"}));
    let steps = [
        shell("head -c 20M /dev/zero > one; du -m one; rm one"),
        shell("mkdir many; for i in $(seq 30); do head -c 1M /dev/zero > many/$i; done; sleep 600"),
        write(),
        shell("rm -r many; sleep 1"),
        write(),
    ];
    let results = results("accounts.tiers.free.disk_mb = 8", steps);
    for (result, wanted) in
        results.iter().zip(["limit exceeded", "all the space", "all the space", "", "note"])
    {
        assert_has(result, wanted);
    }
    assert!(!results[4].contains("space"), "{results:?}");
}
