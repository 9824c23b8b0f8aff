//! What an editor sees of a turn, and how it takes part.

use lair_testkit::{Model, call, json, say, shell, status};
use serde_json::Value;

use super::Editor;
use crate::support::{Lair, assert_has};

const ASK: &str = "rules.ask = ['run_command(touch *)']";
const PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

fn choose(option: &str) -> Value {
    json!({"outcome": {"outcome": "selected", "optionId": option}})
}

#[test]
fn a_turn_streams_reasoning_text_diffs_and_checks() {
    let lair = Lair::new();
    let file = lair.write("a.txt", (1..=9).map(|line| format!("-- {line}\n")).collect::<String>());
    let model = Model::new([
        call("read_file", json!({"file_path": "a.txt"})).reasoning("Let me look."),
        call("edit_file", json!({"file_path": "a.txt", "old_text": "-- 9", "new_text": "++ nine"}))
            .and_call("write_file", json!({"file_path": "b.txt", "content": "new"}))
            .and_call("read_file", json!({"file_path": "missing"})),
        say("All done."),
    ]);
    let mut editor = Editor::open(&lair, &model, &["--verify", "echo '```'", "--context-window", "50000"]);
    assert_eq!(editor.prompt("Edit it."), "end_turn");

    assert_eq!(editor.text("agent_thought_chunk"), "Let me look.");
    assert!(editor.said().starts_with("All done.- Passes: the tests pass"), "{}", editor.said());
    let calls: Vec<_> = editor.all("tool_call").iter().map(|call| call["title"].clone()).collect();
    assert_eq!(calls, ["Read a.txt", "Edit a.txt", "Write b.txt", "Read missing", "Check echo '```'"]);
    let results = editor.results();
    let (old, new) = ("-- 6\n-- 7\n-- 8\n-- 9\n", "-- 6\n-- 7\n-- 8\n++ nine\n");
    assert_eq!(
        results[1]["content"],
        json!([{"type": "diff", "path": file, "oldText": old, "newText": new}])
    );
    assert_eq!(results[1]["locations"], json!([{"path": file, "line": 6}]));
    assert_eq!(
        (&results[2]["content"][0]["oldText"], &results[2]["content"][0]["newText"]),
        (&json!(null), &json!("new"))
    );
    assert_eq!(results[3]["status"], "failed");
    assert_has(results[4]["content"][0]["content"]["text"].as_str().unwrap(), "````\n```\n");
    assert_eq!(editor.all("usage_update")[0]["size"], 50_000);
    assert_eq!(editor.all("session_info_update")[0]["title"], "Edit it.");
}

#[test]
fn only_a_chosen_allowance_runs_a_call() {
    let lair = Lair::new();
    lair.configure(ASK);
    let touch = |name| shell(format!("touch {name}"));
    let model = Model::new([touch("a"), touch("b"), touch("c"), touch("d"), say("Done.")]);
    let mut editor = Editor::open(&lair, &model, &[]);
    editor.send_prompt("Go.");
    for option in ["deny", "no such option", "session"] {
        let request = editor.next();
        assert_eq!(request["method"], "session/request_permission");
        assert_has(
            &request["params"]["toolCall"]["content"].to_string(),
            "This needs approval under the rule",
        );
        assert_has(
            &request["params"]["toolCall"]["content"].to_string(),
            "this allows every call that the rule",
        );
        editor.answer(&request, choose(option));
    }
    assert_eq!(editor.result()["stopReason"], "end_turn");
    assert_eq!(["a", "b", "c", "d"].map(|name| lair.exists(name)), [false, false, true, true]);
}

#[test]
fn a_cancel_ends_a_command_or_a_request_and_the_session_goes_on() {
    let lair = Lair::new();
    lair.configure(ASK);
    let model = Model::new([shell("echo begun; sleep 600"), shell("touch a"), say("Still here.")]);
    let mut editor = Editor::open(&lair, &model, &[]);
    editor.send_prompt("Wait.");
    editor.until(|message| message["params"]["update"]["content"][0]["content"]["text"] == "```\nbegun\n```");
    editor.cancel();
    // It does not wait for the answer to the first.
    editor.send_prompt("Touch.");
    assert_eq!(editor.result()["stopReason"], "cancelled");
    assert_eq!(editor.results()[0]["status"], "failed");

    let request = editor.next();
    editor.answer(&request, json!({"outcome": {"outcome": "cancelled"}}));
    assert_eq!(editor.result()["stopReason"], "cancelled");
    editor.cancel();
    assert_eq!(editor.prompt("And now?"), "end_turn");
    assert!(!lair.exists("a"));
}

#[test]
fn a_question_is_a_form_or_else_answered_by_the_next_prompt() {
    let lair = Lair::new();
    let ask = || call("ask_user", json!({"question": "Which colour?"}));
    let model = Model::new([ask(), say("Teal it is."), ask(), say("Ochre it is.")]);
    let mut editor = Editor::open(&lair, &model, &[]);
    assert_eq!((editor.prompt("Paint."), &*editor.said()), (json!("end_turn"), "Which colour?"));
    assert_eq!((editor.prompt("teal"), &*editor.said()), (json!("end_turn"), "Teal it is."));
    assert_eq!(model.request(1).messages().last().unwrap()["role"], "tool");

    let mut editor = Editor::start(lair.on(&model, &["acp"]), json!({"elicitation": {"form": {}}}));
    editor.new_session(&lair, json!([]));
    editor.send_prompt("Paint.");
    let form = editor.next();
    assert_eq!(form["params"]["message"], "Which colour?");
    editor.answer(&form, json!({"action": "accept", "content": {"answer": "ochre"}}));
    assert_eq!(editor.result()["stopReason"], "end_turn");
    assert_has(&model.request(3).text(), "ochre");
}

#[test]
fn files_and_pictures_reach_the_model() {
    let (lair, model) = (Lair::new(), Model::new([say("Seen.")]));
    let mut editor = Editor::open(&lair, &model, &[]);
    let uri = |name: &str| format!("file://{}/{name}", lair.workspace.display());
    let prompt = json!([
        {"type": "text", "text": "Compare "},
        {"type": "resource", "resource": {"uri": uri("a%20b.rs#L2:3"), "text": "unsaved"}},
        {"type": "text", "text": " with "},
        {"type": "resource_link", "uri": uri("c.rs"), "name": "c.rs"},
        {"type": "image", "mimeType": "image/jpeg", "data": PIXEL},
    ]);
    editor.ask("session/prompt", json!({"prompt": prompt}));
    let message = model.request(0).messages().last().unwrap().to_string();
    assert_has(
        &message,
        r"Compare @a b.rs#L2:3 with @c.rs\n\na b.rs#L2:3, as the editor has it:\n```\nunsaved\n```",
    );
    assert_has(&message, &format!("data:image/png;base64,{PIXEL}"));

    for (block, cause) in [
        (json!({"type": "image", "mimeType": "image/png", "data": "aGk="}), "is not a PNG"),
        (json!({"type": "image", "mimeType": "image/png", "data": "?"}), "not base64"),
        (json!({"type": "audio", "mimeType": "audio/wav", "data": "aGk="}), "text, files and pictures"),
        (
            json!({"type": "resource", "resource": {"uri": uri("a.zip"), "blob": "UEsDBAAAAQI="}}),
            "a.zip is not",
        ),
        (json!({"type": "text", "text": " "}), "empty"),
    ] {
        editor.send("session/prompt", json!({"prompt": [block]}));
        assert_has(&editor.error(), cause);
    }
}

#[test]
fn the_secrets_in_an_attached_file_are_masked() {
    let (lair, model) = (Lair::new(), Model::new([say("Seen.")]));
    lair.write("api/.env", "TOKEN=saved-7Hq2");
    let mut editor = Editor::open(&lair, &model, &[]);
    let attached = |name: &str, text: &str| json!({"type": "resource", "resource": {"uri": format!("file://{}", lair.path(name).display()) , "text": text}});
    let prompt = [
        attached("web/.env#L1:1", "API_KEY=unsaved-7Hq2"),
        attached("a.yml", "saved-7Hq2 db://me:url-7Hq2@db"),
    ];
    editor.ask("session/prompt", json!({"prompt": prompt}));
    let message = model.request(0).last_text();
    assert!(message.matches("[lair-masked:").count() == 3 && !message.contains("7Hq2"), "{message}");
}

#[test]
fn limits_and_failures_say_why() {
    let lair = Lair::new();
    let model =
        Model::new([shell("true"), say("Finished."), status(400, r#"{"error":{"message":"no thanks"}}"#)]);
    let mut editor = Editor::open(&lair, &model, &["--max-steps", "1"]);
    assert_eq!(editor.prompt("Go."), "max_turn_requests");
    assert_has(&editor.said(), "/continue");
    assert_eq!((editor.prompt("/continue"), &*editor.said()), (json!("end_turn"), "Finished."));
    editor.send_prompt("Again.");
    assert_has(&editor.error(), "no thanks");
}

#[test]
fn skills_and_undo_are_commands() {
    let lair = Lair::new();
    lair.write(
        ".lair/skills/greet/SKILL.md",
        "---\nparameters: [{name: who, required: true}]\n---\nGreet {{who}}.",
    );
    let write = call("write_file", json!({"file_path": "a", "content": "hello\n"}));
    let model = Model::new([write, say("Greeted."), say("A path.")]);
    let mut editor = Editor::open(&lair, &model, &[]);
    editor.send_prompt("/greet");
    assert_has(&editor.error(), "who");
    assert_has(&editor.all("available_commands_update")[0].to_string(), r#""name":"greet""#);

    editor.prompt("/greet the world");
    assert_has(&model.request(0).text(), "Greet the world.");
    editor.prompt("/diff");
    assert_has(&editor.said(), "+hello");
    editor.prompt("/undo");
    assert!(!lair.exists("a"));
    editor.prompt("/etc/hosts is what?");
    assert_eq!(editor.said(), "A path.");
}

#[test]
fn relay_mode_takes_the_next_prompt_as_the_reply() {
    let lair = Lair::new();
    let mut editor = Editor::start(lair.with_args(&["acp", "-m", "relay"]), json!({}));
    editor.new_session(&lair, json!([]));
    assert_eq!(editor.prompt("Say hello."), "end_turn");
    let said = editor.said();
    assert_has(&said, "into a web chat");
    // The message itself is refused as a reply, and the user may try again.
    assert_eq!(editor.prompt(said.split_once("text\n").unwrap().1.trim_end_matches('`')), "end_turn");
    assert_eq!(editor.prompt("[DONE]\nHello there.\n[/DONE]"), "end_turn");
    assert_has(&editor.said(), "Hello there.");
}
