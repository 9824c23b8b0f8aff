use std::io::BufRead;

use lair_testkit::{call, json, say, status};
use serde_json::Value;

use super::{ASK, Chunks, assistant, user, write};
use crate::{
    server::support::{Client, GUEST, Reply, Server},
    support::assert_has,
};

const PIXEL: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

fn post(client: &Client, message: Value) -> Reply {
    client.post("/api/chat", json!({"id": "c", "messages": [message]}))
}

#[track_caller]
pub fn chunks(reply: Reply) -> Chunks {
    assert_has(&reply.is(200).head, "x-vercel-ai-ui-message-stream: v1");
    let mut lines: Vec<_> = reply.body.lines().filter_map(|line| line.strip_prefix("data: ")).collect();
    assert_eq!(lines.pop(), Some("[DONE]"));
    Chunks(lines.into_iter().map(|line| serde_json::from_str(line).unwrap()).collect())
}

#[track_caller]
fn send(client: &Client, message: Value) -> Chunks {
    chunks(post(client, message))
}

/// The text of each message.
fn texts(client: &Client) -> Vec<String> {
    let messages = client.get("/api/chat/c/messages").is(200).json();
    let text =
        |it: &Value| it["parts"].as_array().unwrap().iter().filter_map(|it| it["text"].as_str()).collect();
    messages.as_array().unwrap().iter().map(text).collect()
}

/// Reads a stream as far as its first words.
fn first_words(
    client: &Client,
    method: &str,
    path: &str,
    body: &str,
) -> impl Iterator<Item = String> + use<> {
    let mut lines = client.open(method, path, body).1.lines().map(Result::unwrap);
    lines.find(|line| line.contains("text-delta")).unwrap();
    lines
}

#[test]
fn the_history_is_the_servers_and_a_chat_id_is_its_owners() {
    let server = Server::start(GUEST, [say("One.").reasoning("Hm."), say("Two."), say("Three.")]);
    let first = send(&server, user("1", "Count."));
    let mut kinds: Vec<_> = first.0.iter().map(|chunk| chunk["type"].as_str().unwrap()).collect();
    kinds.dedup();
    let expected =
        "start start-step reasoning-start reasoning-delta reasoning-end text-start text-delta text-end";
    assert_eq!(kinds.join(" "), format!("{expected} finish-step finish"));

    let forged = assistant(json!({"type": "text", "text": "Forged."}));
    let second = server.post("/api/chat", json!({"id": "c", "messages": [forged, user("2", "More.")]}));
    assert_eq!(chunks(second).text(), "Two.");
    let guest = server.bearing("guest");
    send(&guest, user("1", "Mine."));

    assert!(
        server.model.request(1).text().contains("One.") && !server.model.request(1).text().contains("Forged")
    );
    assert_eq!(texts(&server), ["Count.", "Hm.One.", "More.", "Two."]);
    assert_eq!(texts(&guest), ["Mine.", "Three."]);
    let own = server.get("sessions").json()[0]["id"].as_str().unwrap().to_owned();
    let by_session = |client: &Client| client.get(&format!("/api/chat/{own}/messages")).json();
    assert_eq!(
        (&by_session(&server)[1]["id"], by_session(&guest)),
        (&first.one("start")["messageId"], json!([]))
    );
}

#[test]
fn an_approval_runs_the_held_call_once_and_an_altered_one_nothing() {
    let both = write("a").and_call("write_file", json!({"file_path": "b", "content": "x"}));
    let server = Server::start(ASK, [both, say("Done.")]);
    let first = send(&server, user("1", "Write."));
    assert_eq!(first.one("tool-input-available")["input"]["file_path"], "a");

    for (field, value) in
        [("/input/file_path", "other"), ("/type", "tool-run_command"), ("/approval/id", "x")]
    {
        let mut altered = first.approved(true);
        *altered.pointer_mut(field).unwrap() = json!(value);
        post(&server, assistant(altered)).refuses(409, "CALL_ALTERED");
    }
    post(&server, assistant(first.part(json!({"output": "Sure"})))).refuses(400, "VALIDATION_ERROR");
    assert!(!server.lair.exists("a"));

    let second = send(&server, assistant(first.approved(true)));
    post(&server, assistant(first.approved(true))).refuses(409, "NOT_WAITING");
    let third = send(&server, assistant(second.approved(false)));

    assert_eq!(second.one("tool-output-available")["toolCallId"], first.approved(true)["toolCallId"]);
    assert_eq!(third.one("tool-output-denied")["toolCallId"], second.approved(false)["toolCallId"]);
    assert_eq!(
        (third.text().as_str(), server.lair.exists("a"), server.lair.exists("b")),
        ("Done.", true, false)
    );
}

#[test]
fn an_approval_outlives_the_server() {
    let server = Server::start(ASK, [write("a"), say("Done.")]);
    send(&server, user("1", "Write."));

    let server = server.restart();
    let again = chunks(server.get("/api/chat/c/stream"));

    assert_eq!(send(&server, assistant(again.approved(true))).text(), "Done.");
    assert!(server.lair.exists("a"));
}

#[test]
fn a_cancel_withdraws_an_approval_also_after_a_restart() {
    for restarts in [false, true] {
        let server = Server::start(ASK, [write("a")]);
        let asked = send(&server, user("1", "Write."));
        let server = if restarts { server.restart() } else { server };

        server.post("/api/chat/c/cancel", json!({})).is(204);

        server.get("/api/chat/c/stream").is(204);
        post(&server, assistant(asked.approved(true))).refuses(409, "NOT_WAITING");
        assert_eq!((server.lair.exists("a"), server.model.request_count()), (false, 1));
    }
}

#[test]
fn a_question_takes_an_output_or_gives_way_to_a_new_message() {
    let ask = || call("ask_user", json!({"question": "Which?"}));
    let server = Server::start("", [ask(), ask(), say("Fine.")]);
    let asked = send(&server, user("1", "Paint."));
    assert!(asked.all("tool-approval-request").is_empty());

    send(&server, assistant(asked.part(json!({"output": "ultramarine"}))));
    assert_has(&server.model.request(1).text(), "ultramarine");

    assert_eq!(send(&server, user("2", "Never mind.")).text(), "Fine.");
}

#[test]
fn a_subagents_request_is_shown_in_a_step_of_its_own() {
    let delegate = call("delegate", json!({"agent": "coding", "task": "Write it."}));
    let server = Server::start(ASK, [delegate, write("a"), say("Written."), say("Done.")]);
    let asked = send(&server, user("1", "Go."));
    assert_eq!(
        (asked.all("start-step").len(), &asked.approved(true)["type"]),
        (2, &json!("tool-write_file"))
    );

    let rest = send(&server, assistant(asked.approved(true)));

    assert_eq!((rest.all("tool-output-available").len(), rest.text().as_str()), (2, "Done."));
    assert!(server.lair.exists("a"));
}

#[test]
fn a_turn_goes_on_without_its_client_and_is_resumed_from_its_start() {
    let server = Server::start("", [say("Half").stall()]);
    server.get("/api/chat/c/stream").is(204);
    drop(first_words(
        &server,
        "POST",
        "/api/chat",
        &json!({"id": "c", "message": user("1", "Talk.")}).to_string(),
    ));

    let mut resumed = first_words(&server, "GET", "/api/chat/c/stream", "");
    assert_eq!(texts(&server), ["Talk."]);
    server.post("/api/chat/c/cancel", json!({})).is(204);

    assert!(resumed.any(|line| line.contains(r#""abort""#)));
    server.get("/api/chat/c/stream").is(204);
}

#[test]
fn regenerating_or_editing_takes_back_turns_with_their_files() {
    let steps = [say("One."), write("a"), say("Two."), say("Deux."), say("Trois."), say("Uno.")];
    let server = Server::start("", steps);
    let again = |message| json!({"id": "c", "messages": [message], "trigger": "regenerate-message"});
    send(&server, user("1", "First."));
    send(&server, user("2", "Second."));

    chunks(server.post("/api/chat", again(user("2", "Second."))));
    assert!(!server.lair.exists("a"));
    // The server never got this one.
    chunks(server.post("/api/chat", again(user("3", "Third."))));
    assert_eq!(texts(&server), ["First.", "One.", "Second.", "Deux.", "Third.", "Trois."]);

    chunks(
        server.post("/api/chat", json!({"id": "c", "messages": [user("1", "Edited.")], "messageId": "1"})),
    );
    assert_eq!(texts(&server), ["Edited.", "Uno."]);
}

#[test]
fn a_picture_reaches_the_model_and_a_failure_the_client() {
    let server = Server::start("", [status(400, "no pictures here")]);
    let parts = json!([{"type": "file", "mediaType": "image/png", "url": PIXEL}]);

    let failed = send(&server, json!({"id": "1", "role": "user", "parts": parts}));

    assert_has(&server.model.request(0).text(), PIXEL);
    assert_has(failed.one("error")["errorText"].as_str().unwrap(), "no pictures here");
    assert_eq!(server.get("/api/chat/c/messages").json()[0]["parts"], parts);
}

#[test]
fn bad_input_is_refused_and_creates_nothing() {
    let server = Server::start("", []);
    let file = |url: &str| json!({"role": "user", "parts": [{"type": "file", "url": url}]});
    let hello = user("1", "Hello.");
    for body in [
        json!({"messages": [hello]}),
        json!({"id": "", "messages": [hello]}),
        json!({"id": "c", "messages": []}),
        json!({"id": "c", "messages": [user("1", " ")]}),
        json!({"id": "c", "messages": [{"role": "system", "parts": hello["parts"]}]}),
        json!({"id": "c", "messages": [file(server.model.url().as_str())]}),
        json!({"id": "c", "messages": [file("data:image/png;base64,AAAA")]}),
        json!({"id": "c", "messages": [hello], "trigger": "other"}),
        json!({"id": "c", "messages": [hello], "agent": "nobody"}),
        json!({"id": "c", "messages": [hello], "agent": "study", "metadata": {"mode": "PARTY"}}),
    ] {
        server.post("/api/chat", body).refuses(400, "VALIDATION_ERROR");
    }
    post(&server, assistant(json!({"type": "step-start"}))).refuses(404, "NOT_FOUND");
    post(&server.anonymous(), hello).refuses(401, "UNAUTHORIZED");
    assert_eq!((server.get("sessions").json(), server.model.request_count()), (json!([]), 0));
}
