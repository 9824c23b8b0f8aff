use lair_testkit::{Model, call, json, say, shell};

use super::support::{GUEST, Server};
use crate::support::assert_has;

#[test]
fn a_turn_changes_its_workspace_and_can_be_undone() {
    let server = Server::start(
        "",
        [call("write_file", json!({"file_path": "a.txt", "content": "new\n"})), say("Written.")],
    );
    let mut session = server.session(json!({"workspace": "apps/demo"}));

    assert_eq!(session.say("Write it.\nPlease.").finish(), "Written.");

    assert_eq!(server.lair.read("apps/demo/a.txt"), "new\n");
    let view = session.view();
    assert_eq!([&view["title"], &view["workspace"], &view["agent"]], ["Write it.", "apps/demo", "coding"]);
    assert_has(&server.get(&session.path("diff")).body, "+new");
    assert_eq!(session.post("undo", json!({})).is(200).json()["changes"], json!(["removed  a.txt"]));
    assert!(!server.lair.exists("apps/demo/a.txt"));
    session.post("redo", json!({})).is(200);
    assert!(server.lair.exists("apps/demo/a.txt"));
}

#[test]
fn a_waiting_turn_takes_steering_and_one_answer() {
    let server = Server::start("", [call("ask_user", json!({"question": "Which?"})), say("Blue.")]);
    let mut session = server.session(json!({}));
    let request = session.say("Paint.").until("request_opened");
    assert_eq!(session.view()["state"], "waiting");

    session.say("Two coats.");
    session.post("undo", json!({})).refuses(409, "BUSY");
    session.answer(&json!({"request_id": "other"}), json!({"kind": "deny"})).refuses(409, "NOT_WAITING");
    session.answer(&request, json!({"kind": "approve"})).refuses(400, "VALIDATION_ERROR");
    session.answer(&request, json!({"kind": "text", "text": "ultramarine"})).is(202);

    session.finish();
    session.answer(&request, json!({"kind": "deny"})).refuses(409, "NOT_WAITING");
    assert_has(&server.model.request(1).text(), "ultramarine");
    assert_has(&server.model.request(1).text(), "Two coats.");
}

#[test]
fn a_cancelled_turn_can_go_on() {
    let server = Server::start("", [say("Half").stall(), say("Whole.")]);
    let mut session = server.session(json!({}));
    session.say("Talk.").until("text_delta");

    session.post("cancel", json!({})).is(202);
    assert_eq!(session.until("turn_finished")["reason"], "interrupted");
    session.post("continue", json!({})).is(202);

    assert_eq!(session.finish(), "Whole.");
}

#[test]
fn only_the_operator_approves_leaving_the_sandbox_and_for_nobody_else() {
    let leave = || call("run_command", json!({"command": "echo out > ../left", "unsandboxed": true}));
    let server = Server::start(GUEST, [leave(), say("Ok."), leave(), say("Ok.")]);
    let mut own = server.session(json!({}));
    let request = own.say("Go.").until("request_opened");
    own.answer(&request, json!({"kind": "approve", "remember": "always"})).is(202);
    own.finish();
    std::fs::remove_file(server.lair.root.join("left")).unwrap();

    let mut guest = server.bearing("guest").session(json!({}));
    let request = guest.say("Go.").until("request_opened");
    assert_has(&guest.answer(&request, json!({"kind": "approve"})).refuses(403, "FORBIDDEN"), "operator");
    assert!(!server.lair.exists("../left"));

    server.watch(&guest.id, 0).answer(&request, json!({"kind": "approve"})).is(202);
    guest.finish();
    assert!(server.lair.exists("../left"));
}

#[test]
fn a_client_confirms_what_stays_in_the_sandbox_but_not_for_good() {
    let write = call("write_file", json!({"file_path": "a", "content": ""}));
    let server = Server::start(&format!("{GUEST}rules.ask = ['write_file']"), [write, say("Ok.")]);
    let mut guest = server.bearing("guest").session(json!({}));
    let request = guest.say("Go.").until("request_opened");

    guest.answer(&request, json!({"kind": "approve", "remember": "always"})).refuses(403, "FORBIDDEN");
    guest.answer(&request, json!({"kind": "approve", "remember": "session"})).is(202);

    guest.finish();
    assert!(server.lair.exists("a"));
}

#[test]
fn a_chosen_model_and_agent_last_and_the_servers_url_is_for_its_own_provider() {
    let other = Model::new([say("First."), say("Second.")]);
    let settings = format!("providers.sglang.base_url = '{}'", other.base_url("sglang"));
    let server = Server::start(&settings, [say("Third.")]);
    let mut session = server.session(json!({"model": "sglang/big", "agent": "Rust"}));
    assert_eq!(session.say("One.").finish(), "First.");
    session.until_state("idle");

    let server = server.restart();
    let mut session = server.watch(&session.id, session.seen.last().unwrap()["seq"].as_u64().unwrap());
    assert_eq!(session.say("Two.").finish(), "Second.");
    assert_eq!([&session.view()["agent"], &session.view()["model"]], ["rust", "sglang/big"]);

    server.request("PATCH", &session.path(""), json!({"model": "vllm/small", "agent": "python"})).is(200);
    let context = session.say("Three.").until("context_set");
    assert_eq!([&context["agent"], &context["model"]], ["python", "vllm/small"]);
    assert_eq!(session.finish(), "Third.");
}

#[test]
fn a_relay_session_takes_a_pasted_reply() {
    let server = Server::start("", []);
    let mut session = server.session(json!({"model": "relay"}));
    session.post("relay-reply", json!({"text": "Early."})).refuses(409, "NOT_WAITING");
    assert_has(&session.say("Make a file.").until("relay_message").to_string(), "Make a file.");
    assert_eq!(session.view()["state"], "waiting");

    let reply = "[CREATE_FILE path=\"a.txt\"]\nhello\n[/CREATE_FILE]\n[DONE]\nMade.\n[/DONE]";
    session.post("relay-reply", json!({"text": reply})).is(202);

    session.finish();
    assert_eq!(server.lair.read("a.txt"), "hello\n");
}

#[test]
fn a_skill_is_run_with_checked_parameters() {
    let server = Server::start("", [say("Hello.")]);
    let mut session = server.session(json!({}));
    let header = "description: Greets.\nparameters:\n  - {name: times, type: integer, required: true}";
    server
        .lair
        .write(".lair/skills/greet/SKILL.md", format!("---\n{header}\n---\nGreet {{{{times}}}} times."));
    assert_eq!(server.get("skills").named("greet")["parameters"][0]["type"], "integer");

    let run = |times| session.post("skills", json!({"name": "greet", "arguments": {"times": times}}));
    assert_has(&run(json!("often")).refuses(400, "VALIDATION_ERROR"), "a whole number");
    run(json!(3)).is(202);

    session.finish();
    assert_has(&server.model.request(0).text(), "Greet 3 times.");
}

#[test]
fn commands_do_not_get_the_servers_token() {
    let server = Server::start("sandbox.mode = 'off'", [shell("env"), say("Ok.")]);
    let output = server.session(json!({})).say("Go.").until("tool_result").to_string();
    assert!(output.contains("PATH=") && !output.contains(super::support::TOKEN), "{output}");
}

#[test]
fn bad_input_is_named_and_creates_nothing() {
    let server = Server::start("", []);
    server.lair.write("file", "");
    for (fields, cause) in [
        (json!({"workspace": "new", "agent": "rustt"}), "Did you mean `rust`"),
        (json!({"workspace": "new", "model": "nowhere/x"}), "nowhere"),
        (json!({"workspace": "new", "title": "two\nlines"}), "one line"),
        (json!({"workspace": "new", "base_url": "http://127.0.0.1:1"}), "base_url"),
        (json!({"workspace": "new", "sandbox": "off"}), "sandbox"),
        (json!({"workspace": 5}), "workspace"),
        (json!({"workspace": "a\u{0}b"}), "control"),
        (json!({"workspace": "file"}), "not a folder"),
    ] {
        assert_has(&server.post("sessions", fields).refuses(400, "VALIDATION_ERROR"), cause);
    }
    server.request("POST", "sessions", "{not json").refuses(400, "VALIDATION_ERROR");
    assert_eq!(server.get("sessions").json(), json!([]));
    assert!(!server.lair.exists("new"));

    let session = server.session(json!({}));
    let picture = json!({"media_type": "image/png", "data": "aGVsbG8="});
    session.post("messages", json!({"text": " "})).refuses(400, "VALIDATION_ERROR");
    session.post("messages", json!({"text": "See.", "images": [picture]})).refuses(400, "VALIDATION_ERROR");
    session.post("continue", json!({})).refuses(400, "VALIDATION_ERROR");
    assert_eq!((&session.view()["last_seq"], &session.view()["state"]), (&json!(0), &json!("idle")));
    server.get("sessions/not-an-id").refuses(400, "VALIDATION_ERROR");
    server.get("nothing").refuses(404, "NOT_FOUND");
    server.request("PUT", "sessions", "").refuses(405, "METHOD_NOT_ALLOWED");
}

#[test]
fn slash_commands_report_choose_and_send() {
    let server = Server::start("", [say("Reviewed.")]);
    let mut session = server.session(json!({}));
    let run = |text: &str| session.post("commands", json!({"text": text}));
    let listed = server.get(&session.path("commands"));
    assert_eq!(listed.named("model")["argument"], "[NAME]");

    assert_has(run("/cost").is(200).json()["text"].as_str().unwrap(), "0 tokens in");
    assert_eq!(run("/etc/hosts").is(200).json()["type"], "no_command");
    assert_has(run("/quit").is(200).json()["error"].as_str().unwrap(), "no command /quit");
    run("/model vllm/next").is(200);
    run("/code-review").is(200);

    assert_eq!(session.finish(), "Reviewed.");
    assert_eq!(server.model.request(0).json()["model"], "next");
}

#[test]
fn a_request_with_nothing_to_act_on_is_no_server_error_and_no_hint_needs_a_terminal() {
    let server = Server::start("", []);
    let session = server.session(json!({"model": "relay"}));
    session.post("undo", json!({})).refuses(409, "NOTHING_TO_DO");
    session.post("redo", json!({})).refuses(409, "NOTHING_TO_DO");
    assert_has(&session.post("compact", json!({})).refuses(400, "VALIDATION_ERROR"), "relay mode");

    let keyless = server.session(json!({"model": "anthropic"}));
    let refusal = keyless.post("messages", json!({"text": "Go."})).refuses(400, "VALIDATION_ERROR");
    assert!(refusal.contains("Providers page") && !refusal.contains("`lair"), "{refusal}");
}

#[test]
fn a_session_is_planned_reviewed_rewound_forked_and_found() {
    let server = Server::start(
        GUEST,
        [shell("touch a"), say("Plan."), shell("echo 1 > a"), say("One."), shell("echo 2 > b"), say("Two.")],
    );
    let mut session = server.session(json!({}));
    server.request("PUT", &session.path("mode"), json!({"is_planning": true})).is(200);
    session.say("Think.").finish();
    assert!(!server.lair.exists("a"));
    session.post("commands", json!({"text": "/build"})).is(200);
    session.finish();
    session.say("Add the zanzibar invoice.").finish();

    let files =
        |turn: &str| server.get(&session.path(&format!("diff?turn={turn}"))).body.matches("+++ b/").count();
    assert_eq!([files("1"), files("2"), files("all")], [0, 1, 2]);
    assert_eq!(
        server.get("/api/v1/search?words=invoice+zanz").json()[0]["session"]["id"],
        session.view()["id"]
    );
    assert_eq!(server.bearing("guest").get("/api/v1/search?words=invoice").json(), json!([]));
    let fork = session.post("fork", json!({"turns": 1})).is(201).json();
    assert_eq!(
        server.get(&format!("/api/v1/sessions/{}/turns", fork["id"].as_str().unwrap())).json(),
        json!([{"number": 1, "message": "Think."}])
    );
    session.post("rewind", json!({"turn": 9, "files": true})).is(400);
    assert_eq!(
        session.post("rewind", json!({"turn": 3, "files": true})).json()["message"],
        "Add the zanzibar invoice."
    );
    assert_eq!((server.lair.exists("a"), server.lair.exists("b")), (true, false));
}

#[test]
fn only_the_operator_has_worktrees_and_gives_more_access() {
    let server = Server::start(GUEST, [shell("echo 1 > b"), say("One.")]);
    server.lair.write("a", "");
    server.lair.commit_all();
    let mut session = server.session(json!({"worktree": "idea"}));
    session.say("Work.").finish();
    assert_eq!(
        [&server.get("/api/v1/sessions").json()[0]["worktree"], &session.view()["workspace"]],
        ["idea", "."]
    );
    assert_eq!(server.get("/api/v1/worktrees").json()[0]["unmerged"], json!(["b"]));

    let guest = server.bearing("guest");
    guest.post("/api/v1/sessions", json!({"worktree": "mine"})).is(403);
    guest.post("/api/v1/worktrees/idea/merge", json!({})).is(403);
    let theirs = guest.session(json!({}));
    theirs.post("commands", json!({"text": "/permissions allow example.com"})).is(400);
    assert_eq!(theirs.post("commands", json!({"text": "/add-dir /"})).json()["type"], "unknown");

    assert_eq!(server.post("/api/v1/worktrees/idea/merge", json!({})).is(200).json()["files"], json!(["b"]));
    server.request("DELETE", "/api/v1/worktrees/idea", "").is(200);
    assert!(server.lair.exists("b"));
    assert_has(&server.get("sessions").body, &session.id);
}

#[test]
fn a_stopped_reply_stays_in_the_transcript_and_a_plan_gets_a_title() {
    let server = Server::start("", [say("Half a tho").stall()]);
    let mut session = server.session(json!({}));
    server.request("PUT", &session.path("mode"), json!({"is_planning": true})).is(200);
    let text = session.say("Think").until("text_delta")["text"].as_str().unwrap().to_owned();
    session.post("cancel", json!({})).is(202);
    session.until("turn_finished");
    assert_has(&server.get(&session.path("export")).body, &text);
    assert_eq!(session.view()["title"], "Think");
}

#[test]
fn a_read_only_sandbox_plans_and_refuses_to_work() {
    let server = Server::start("[sandbox]\nmode = 'read-only'", []);
    let id = server.post("/api/v1/sessions", json!({})).json()["id"].take();
    let path = format!("/api/v1/sessions/{}/mode", id.as_str().unwrap());
    assert_eq!(server.get(&path).json(), json!({"is_planning": true}));
    let refusal =
        server.request("PUT", &path, json!({"is_planning": false})).refuses(400, "VALIDATION_ERROR");
    assert_has(&refusal, "read-only sandbox");
    let mode = json!({"is_planning": true, "effort": "low"});
    assert_eq!(server.request("PUT", &path, &mode).is(200).json(), mode);
}

#[test]
fn the_transcript_tells_of_plans_openers_and_what_a_call_can_do() {
    // The address is refused for its scheme, so nothing is sent.
    let fetch = call("web_fetch", json!({"url": "file:///a"}));
    let server = Server::start("", [shell("true"), fetch, say("Done."), say("Plan."), say("Another.")]);
    let mut session = server.session(json!({}));
    session.say("Go").finish();
    server.request("PUT", &session.path("mode"), json!({"is_planning": true})).is(200);
    session.say("Go").finish();
    session.post("undo", json!({})).is(200);
    session.say("Go").finish();

    let transcript = server.get(&session.path("transcript")).json();
    let items = transcript["items"].as_array().unwrap();
    let all = |kind: &str, pointer: &str| {
        json!(Vec::from_iter(items.iter().filter(|it| it["kind"] == kind).map(|it| it.pointer(pointer))))
    };
    assert_eq!(all("ending", "/is_plan"), json!([false, true]));
    assert_eq!(all("call", "/action/description/can_go_to_background"), json!([true, null]));
    assert_eq!(all("call", "/action/description/is_on_web"), json!([null, true]));
    let last = items.iter().rposition(|item| item["text"] == "Go").unwrap();
    assert_eq!(transcript["openers"][last.to_string()], 2);
}
