use lair_testkit::{Step, call, json, say, with};
use serde_json::Value;

use super::{add_essay, agent, contents, new_chat};
use crate::{
    server::{
        chats::{Chunks, assistant, user},
        support::{Server, Socket},
    },
    support::assert_has,
};

struct Tab(Socket);

impl Tab {
    fn open(server: &Server, chat: &str) -> Self {
        let mut tab = Self(server.socket(&agent(chat)).unwrap());
        tab.until("identity");
        tab
    }

    fn send(&mut self, kind: &str, mut frame: Value) -> &mut Self {
        frame["type"] = json!(format!("cf_agent_{kind}"));
        self.0.send(frame);
        self
    }

    fn request(&mut self, id: &str, message: Value) -> &mut Self {
        let body = json!({"messages": [message], "trigger": "submit-message"}).to_string();
        self.send("use_chat_request", json!({"id": id, "init": {"method": "POST", "body": body}}))
    }

    #[track_caller]
    fn until(&mut self, kind: &str) -> Value {
        self.0.until(|frame| frame["type"] == format!("cf_agent_{kind}"))
    }

    fn probe(&mut self) -> &mut Self {
        self.send("stream_resume_request", json!({"probeId": "p"}))
    }

    /// Answers the approval that a stream ended with, and asks for the rest.
    fn answer(&mut self, asked: &Chunks, approved: bool) -> &mut Self {
        let id = &asked.one("tool-approval-request")["toolCallId"];
        self.send("tool_approval", json!({"toolCallId": id, "approved": approved, "autoContinue": true}))
    }

    #[track_caller]
    fn first_words(&mut self) -> Value {
        self.0.until(|frame| frame["body"].as_str().is_some_and(|body| body.contains("text-delta")))
    }

    /// The rest of a stream, all of whose frames have this value for `field`.
    #[track_caller]
    fn stream(&mut self, field: &str, value: impl Into<Value>) -> Chunks {
        let (mut chunks, value) = (Vec::new(), value.into());
        loop {
            let frame = self.until("use_chat_response");
            assert!(frame[field] == value && frame["error"].is_null(), "{frame}");
            chunks.extend(serde_json::from_str::<Value>(frame["body"].as_str().unwrap()));
            if frame["done"] == true {
                return Chunks(chunks);
            }
        }
    }
}

/// Deletes the task whose id is the user's first message.
fn delete_task() -> Step {
    with(|request| {
        let first = request.messages().iter().find(|message| message["role"] == "user").unwrap();
        call("deleteTask", json!({"taskId": first["content"].as_str().unwrap().lines().next()}))
    })
}

/// A server, a tab whose turn waits to delete a task, and what that tab was sent.
fn about_to_delete(query: &str) -> (Server, Tab, Chunks) {
    about_to_delete_and_then(say("Done."), query)
}

fn about_to_delete_and_then(next: Step, query: &str) -> (Server, Tab, Chunks) {
    let server = Server::start("", [delete_task(), next, say("Last.")]);
    let mut tab = Tab::open(&server, &format!("{}{query}", new_chat(&server, json!({}))));
    let asked = tab.request("r1", user("1", add_essay(&server).as_str().unwrap())).stream("id", "r1");
    (server, tab, asked)
}

fn has_essay(server: &Server) -> bool {
    server.get("study/records/task").body.contains("mitosis")
}

#[test]
fn each_message_brings_its_mode_and_what_is_in_view() {
    let server = Server::start("", [say("Question one."), say("Sure.")]);
    let essay = add_essay(&server);
    let chat = new_chat(&server, json!({"context_type": "task", "context_id": essay}));
    let mut tab = Tab::open(&server, &chat);
    let mut message = user("1", "Quiz me.");
    message["metadata"] = json!({"mode": "EXAM", "contextType": "class", "contextId": "gone"});

    assert_eq!(tab.request("r1", message.clone()).stream("id", "r1").text(), "Question one.");
    tab.request("r2", user("2", "Tidy up.")).stream("id", "r2");

    let has = |index, words| server.model.request(index).text().contains(words);
    assert_eq!([has(0, r#""name":"deleteTask""#), has(1, r#""name":"deleteTask""#)], [false, true]);
    assert_eq!([has(0, "no longer exists"), has(0, "on mitosis"), has(1, "on mitosis")], [true, false, true]);
    assert_eq!(server.get(&format!("{}/get-messages", agent(&chat))).json()[0], message);
}

#[test]
fn an_approval_frame_runs_the_call_once() {
    let (server, mut tab, asked) = about_to_delete("");
    let id = &asked.one("tool-approval-request")["toolCallId"];
    let approval = |id| json!({"toolCallId": id, "approved": true, "autoContinue": true});
    assert_eq!(tab.send("tool_approval", approval(json!("other"))).until("error")["code"], "NOT_WAITING");
    assert!(has_essay(&server));

    let updated = tab.send("tool_approval", approval(id.clone())).until("message_updated");

    assert_eq!(updated["message"]["parts"][1]["state"], "approval-responded");
    assert!(tab.stream("continuation", true).one("tool-output-available")["output"].is_object());
    assert!(!has_essay(&server));
    assert_eq!(tab.send("tool_approval", approval(id.clone())).until("error")["code"], "NOT_WAITING");
}

#[test]
fn a_probe_that_crosses_a_continuation_does_not_cut_it_off() {
    let (_server, mut tab, asked) = about_to_delete_and_then(say("Half").stall(), "");
    tab.probe().until("stream_resume_none");

    let id = tab.answer(&asked, true).probe().until("stream_resuming")["id"].take();
    assert_eq!(tab.until("stream_resuming")["id"], id);
    assert_eq!(tab.send("stream_resume_ack", json!({"id": id})).first_words()["id"], id);

    assert_eq!(tab.probe().until("stream_resume_none")["reason"], "attached");
    tab.send("chat_request_cancel", json!({"id": id})).stream("id", id).one("abort");
}

#[test]
fn an_answer_in_a_request_is_not_taken_for_an_earlier_one_in_a_frame() {
    let (server, mut tab, asked) = about_to_delete_and_then(delete_task(), "");
    let again = tab.answer(&asked, false).stream("continuation", true);

    let rest = tab.request("r2", assistant(again.approved(true))).stream("id", "r2");

    assert_eq!((rest.text().as_str(), has_essay(&server)), ("Last.", false));
}

#[test]
fn a_client_that_comes_back_gets_the_reply_that_ended_meanwhile() {
    let server = Server::start("", [say("All of it.")]);
    let chat = new_chat(&server, json!({}));
    Tab::open(&server, &chat).request("r1", user("1", "Talk.")).stream("id", "r1");

    let frame = Tab::open(&server, &chat).probe().0.receive().unwrap();

    assert_eq!(frame["type"], "cf_agent_chat_messages");
    assert_eq!(frame["messages"][1]["parts"][1]["text"], "All of it.");
}

#[test]
fn a_confirming_result_is_followed_by_a_request_for_the_rest() {
    let (server, mut tab, asked) = about_to_delete("?approvals=output");
    assert!(asked.all("tool-approval-request").is_empty());
    let id = &asked.one("tool-input-available")["toolCallId"];
    let result = |name| json!({"toolCallId": id, "toolName": name, "output": "Yes, confirmed.", "autoContinue": false});
    assert_eq!(tab.send("tool_result", result("deleteTerm")).until("error")["code"], "CALL_ALTERED");

    tab.send("tool_result", result("deleteTask"));
    let message = assistant(asked.part(json!({"state": "output-available", "output": "Yes, confirmed."})));

    assert_eq!(tab.request("r2", message.clone()).stream("id", "r2").text(), "Done.");
    assert!(!has_essay(&server));
    assert_eq!(tab.request("r3", message).until("use_chat_response")["code"], "NOT_WAITING");
}

#[test]
fn a_denial_in_the_history_changes_nothing() {
    let (server, mut tab, asked) = about_to_delete("");
    let denied = assistant(asked.part(json!({"state": "output-available", "output": "No, denied."})));

    tab.request("r2", denied).stream("id", "r2").one("tool-output-denied");

    assert!(has_essay(&server));
    assert_has(&server.model.request(1).text(), "Denied by the user");
}

#[test]
fn a_reply_is_resumed_on_a_new_socket_and_cancelled_from_there() {
    let server = Server::start("", [say("Half").stall()]);
    let chat = new_chat(&server, json!({}));
    Tab::open(&server, &chat).request("r1", user("1", "Talk.")).first_words();

    let mut tab = Tab::open(&server, &chat);
    assert_eq!(tab.until("stream_resuming")["id"], "r1");
    tab.send("chat_request_cancel", json!({"id": "r0"}));
    assert_eq!(tab.send("stream_resume_ack", json!({"id": "r1"})).first_words()["id"], "r1");
    tab.send("chat_request_cancel", json!({"id": "r1"})).stream("id", "r1").one("abort");

    assert_eq!(tab.probe().until("stream_resume_none")["probeId"], "p");
}

#[test]
fn a_second_tab_follows_a_reply_and_a_clearing() {
    let server = Server::start("", [say("Half").stall(), say("Fresh.")]);
    let chat = new_chat(&server, json!({}));
    let (mut one, mut other) = (Tab::open(&server, &chat), Tab::open(&server, &chat));

    one.request("r1", user("1", "Forget this."));
    assert_eq!(other.until("chat_messages")["messages"], json!([user("1", "Forget this.")]));
    assert_eq!(other.first_words()["id"], "r1");
    one.send("chat_clear", json!({})).stream("id", "r1");
    other.until("chat_clear");
    one.send("chat_messages", json!({"messages": [user("0", "Forget that.")]}));
    one.request("r2", user("2", "Again.")).stream("id", "r2");

    assert_eq!(contents(&server, &chat), json!([[1, "Again."], [2, "Fresh."]]));
    assert!(!server.model.request(1).text().contains("Forget th"));
}

#[test]
fn a_bad_frame_gets_an_error_and_only_deleting_the_chat_closes_the_socket() {
    let server = Server::start("", [say("Fine.")]);
    let chat = new_chat(&server, json!({}));
    let mut tab = Tab::open(&server, &chat);

    tab.0.send("{");
    assert_eq!(tab.until("error")["code"], "VALIDATION_ERROR");
    tab.send("state", json!({"state": {}}))
        .send("use_chat_request", json!({"id": "r0", "init": {"body": "{"}}));
    let refusal = tab.until("use_chat_response");
    assert_eq!(json!([refusal["id"], refusal["error"], refusal["done"]]), json!(["r0", true, true]));
    assert_eq!(tab.request("r1", user("1", "Hello.")).stream("id", "r1").text(), "Fine.");

    server.request("DELETE", &format!("/chats/{chat}"), "").is(200);
    assert_eq!(tab.request("r2", user("2", "Still there?")).until("error")["code"], "NOT_FOUND");
    assert_eq!(tab.0.receive(), None);
}

#[test]
fn classmates_own_client_gets_a_call_that_waits_for_its_output() {
    let server = Server::start("", [delete_task(), say("Gone.")]);
    let (essay, chat) = (add_essay(&server), new_chat(&server, json!({})));
    let mut tab = Tab::open(&server, &chat);
    let body =
        json!({"id": chat, "messages": [user("m", essay.as_str().unwrap())], "trigger": "submit-message"});
    let asked = tab
        .send("use_chat_request", json!({"id": "r", "init": {"body": body.to_string()}}))
        .stream("id", "r");
    assert!(asked.0.iter().all(|chunk| chunk["type"] != "tool-approval-request"));
    assert_has(&server.get(&format!("{}/get-messages", agent(&chat))).body, "input-available");

    let id = &asked.one("tool-input-available")["toolCallId"];
    tab.send("tool_result", json!({"toolCallId": id, "output": "Yes, confirmed.", "autoContinue": true}));
    tab.stream("continuation", true).one("tool-output-available");
    assert_eq!(server.get("study/records/task").json()["total"], 0);
}
