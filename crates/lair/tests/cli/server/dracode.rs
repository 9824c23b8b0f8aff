use lair_testkit::{Model, call, json, say, status, wait_for};
use serde_json::Value;

use super::support::{Client, GUEST, Server, Socket};
use crate::support::assert_has;

struct DraCode(Socket);

impl DraCode {
    fn open(client: &Client) -> Self {
        Self(client.socket("/ws").unwrap())
    }

    /// The frame that comes next.
    fn command(&mut self, frame: impl ToString) -> Value {
        self.0.send(frame);
        self.0.receive().unwrap()
    }

    #[track_caller]
    fn connect(&mut self, id: &str, config: Value) -> &mut Self {
        self.0.send(json!({"command": "connect", "agentId": id, "config": config}));
        assert_eq!(self.until("connected")["AgentId"], id);
        self
    }

    fn send(&mut self, id: &str, task: &str) -> &mut Self {
        self.0.send(json!({"command": "send", "agentId": id, "data": task}));
        self
    }

    fn answer(&mut self, prompt: &Value, text: &str) -> &mut Self {
        let (agent, id) = (&prompt["AgentId"], &prompt["PromptId"]);
        self.0.send(json!({"command": "prompt_response", "agentId": agent, "promptId": id, "data": text}));
        self
    }

    #[track_caller]
    fn until(&mut self, status: &str) -> Value {
        let frame = self.0.until(|frame| frame["Status"] == status || frame["Status"] == "error");
        assert_eq!(frame["Status"], status, "{frame}");
        frame
    }
}

fn vllm() -> Value {
    json!({"provider": "vllm"})
}

fn sessions(server: &Server) -> Vec<Value> {
    server.get("sessions").json().as_array().unwrap().clone()
}

#[test]
fn a_task_is_logged_in_dracodes_words() {
    let write = call("write_file", json!({"content": "x", "file_path": "a"}));
    let server = Server::start("", [write, say("Written.")]);
    let mut socket = DraCode::open(&server);
    socket.connect("one", json!({"provider": "VLLM", "workingDirectory": "new/demo", "apiKey": ""}));
    assert!(server.lair.exists("new/demo"));

    let mut frames = vec![socket.command(json!({"Command": "SEND", "AgentId": "one", "Data": "Write."}))];
    while frames.last().unwrap()["Status"] != "completed" {
        frames.push(socket.0.receive().unwrap());
    }

    let kinds = frames.iter().map(|it| it["MessageType"].as_str().or(it["Status"].as_str()).unwrap());
    let expected = ["processing", "info", "tool_call", "tool_result", "info", "assistant", "completed"];
    assert_eq!(Vec::from_iter(kinds), expected);
    assert_eq!(frames[2]["Message"], r#"Tool: write_file({"content":"x","file_path":"a"})"#);
    let end = json!({"Status": "completed", "Message": null, "Data": "Written.", "Error": null,
        "AgentId": "one", "MessageType": null, "PromptId": null});
    assert_eq!(frames[6], end);
    assert_eq!(server.lair.read("new/demo/a"), "x");
}

#[test]
fn the_list_has_providers_and_no_keys() {
    let settings = "[providers.work]\ntype = 'claude'\napi_key = 'sk-hidden'\nmodel = 'big'";
    let server = Server::start(settings, []);
    let frame = DraCode::open(&server).command(json!({"command": "list"}));

    assert_eq!(frame["Status"], "success");
    assert!(!frame.to_string().contains("sk-hidden"));
    let list: Vec<Value> = serde_json::from_str(frame["Data"].as_str().unwrap()).unwrap();
    let own =
        json!({"name": "work", "type": "anthropic", "model": "big", "deployment": null, "configured": true});
    assert!(list.contains(&own), "{list:?}");
    assert!(list.iter().any(|entry| entry["name"] == "gemini" && entry["configured"] == false));
}

#[test]
fn a_question_holds_up_neither_the_socket_nor_another_agent() {
    let ask = call("ask_user", json!({"question": "Which?", "context": "Paint"}));
    let server = Server::start("", [ask, say("Other."), say("Blue."), say("Queued.")]);
    let mut socket = DraCode::open(&server);
    let prompt = socket.connect("one", vllm()).connect("two", vllm()).send("one", "Ask.").until("prompt");
    assert_eq!([&prompt["Message"], &prompt["Data"]], ["Which?", "Paint"]);

    let done = socket.send("one", "Later.").send("two", "Go.").until("completed");
    assert_eq!([&done["AgentId"], &done["Data"]], ["two", "Other."]);
    socket.answer(&json!({"AgentId": "two", "PromptId": prompt["PromptId"]}), "crimson");
    assert_eq!(socket.until("stream")["MessageType"], "warning");

    assert_eq!(socket.answer(&prompt, "ultramarine").until("completed")["Data"], "Blue.");
    assert_eq!(socket.until("completed")["Data"], "Queued.");
    let last = server.model.request(3).text().into_owned();
    assert!(last.contains("ultramarine") && last.contains("Later.") && !last.contains("crimson"));
}

#[test]
fn the_model_is_told_that_nobody_answered() {
    let ask = call("ask_user", json!({"question": "Which?"}));
    let leave = call("run_command", json!({"command": "touch ran", "unsandboxed": true}));
    let server = Server::start("server.answer_seconds = 1", [ask, leave, say("Alone.")]);
    let mut socket = DraCode::open(&server);

    assert_eq!(socket.connect("one", vllm()).send("one", "Ask.").until("completed")["Data"], "Alone.");

    assert_eq!(server.model.request(2).text().matches("Nobody answered").count(), 2);
    assert!(!server.lair.exists("ran"));
}

#[test]
fn an_approval_is_a_prompt_that_only_the_operator_can_grant() {
    let leave = || call("run_command", json!({"command": "touch ../left", "unsandboxed": true}));
    let server = Server::start(GUEST, [leave(), say("Ok."), leave(), say("Ok."), leave(), say("Ok.")]);
    let (guest, operator) = (server.bearing("guest"), Client::clone(&server));
    for (client, answer, has_run) in
        [(&guest, "yes", false), (&operator, "yes, but no", false), (&operator, " Yes!", true)]
    {
        let mut socket = DraCode::open(client);
        socket.connect("one", json!({"provider": "vllm", "approve": "all", "sandbox": "off"}));
        let prompt = socket.send("one", "Go.").until("prompt");
        assert_has(prompt["Data"].as_str().unwrap(), "touch ../left");
        socket.answer(&prompt, answer).until("completed");
        assert_eq!(server.lair.exists("../left"), has_run, "{answer}");
    }
}

#[test]
fn a_client_brings_a_key_and_a_model_but_no_address() {
    let (own, elsewhere) = (Model::new([say("Mine."), say("Again.")]), Model::new([]));
    let settings = format!("providers.deepseek.base_url = '{}'", own.base_url("deepseek"));
    let server = Server::start(&settings, [say("Usual.")]);
    let mut socket = DraCode::open(&server);
    let refusal = socket.command(json!({"command": "connect", "config": {"provider": "deepseek"}}));
    assert_has(refusal["Message"].as_str().unwrap(), "not configured");

    let config =
        json!({"provider": "deepseek", "apiKey": "sk-brought", "model": "a/b", "baseUrl": elsewhere.url()});
    socket.connect("one", config).send("one", "Go.").until("completed");
    socket.0.send(json!({"command": "reset", "agentId": "one"}));
    socket.send("one", "Go.").until("completed");
    socket.0.send(json!({"command": "reset", "agentId": "one", "config": vllm()}));
    assert_eq!(socket.send("one", "Go.").until("completed")["Data"], "Usual.");

    assert_eq!(own.request(1).header("authorization"), Some("Bearer sk-brought"));
    assert_eq!(own.request(1).json()["model"], "a/b");
    assert_ne!(server.model.request(0).header("authorization"), Some("Bearer sk-brought"));
    assert_eq!(elsewhere.request_count(), 0);
}

#[test]
fn a_reset_forgets_and_a_disconnect_or_a_closed_socket_interrupts() {
    let server = Server::start("", [say("One."), say("Half").stall(), say("Half").stall()]);
    let mut socket = DraCode::open(&server);
    socket.connect("one", vllm()).send("one", "Remember teal.").until("completed");
    assert_eq!(socket.command(json!({"command": "reset", "agentId": "one"}))["Status"], "reset");
    socket.send("one", "Talk.").until("processing");
    assert!(!server.model.request(1).text().contains("teal"));

    assert_eq!(socket.command(json!({"command": "disconnect", "agentId": "one"}))["Status"], "disconnected");
    assert_eq!(socket.send("one", "Talk.").until("error")["Message"], "Agent not found");
    socket.connect("two", vllm()).send("two", "Talk.");
    server.model.request(2);
    drop(socket);

    wait_for("the turns to end", || sessions(&server).iter().all(|session| session["state"] == "idle"));
    assert_eq!(sessions(&server).len(), 3);
}

#[test]
fn bad_frames_get_errors_and_the_socket_goes_on() {
    let server = Server::start("server.max_message_bytes = 2000", [status(401, "no"), say("Fine.")]);
    let mut socket = DraCode::open(&server);
    let connect = |config| json!({"command": "connect", "agentId": "x", "config": config}).to_string();
    socket.connect("one", vllm());
    for (frame, cause) in [
        ("{".to_owned(), "not valid"),
        ("null".to_owned(), "not valid"),
        (json!({"command": "send", "data": 5}).to_string(), "data"),
        (json!({"command": "fly"}).to_string(), "Unknown command: fly"),
        (json!({"command": "reset", "agentId": "x"}).to_string(), "Agent not found"),
        (json!({"command": "send", "agentId": "one"}).to_string(), "empty"),
        (json!({"command": "send", "data": "x".repeat(2500)}).to_string(), "limit"),
        (connect(json!({})), "Provider not specified"),
        (connect(json!({"provider": "nobody", "workingDirectory": "unmade"})), "Unknown provider"),
        (connect(json!({"provider": "vllm", "workingDirectory": "../out"})), "outside"),
    ] {
        let reply = socket.command(frame);
        assert_eq!(reply["Status"], "error");
        assert_has(reply["Message"].as_str().unwrap(), cause);
    }
    assert!(!server.lair.exists("unmade"));
    assert_eq!(socket.send("one", "Fail.").until("error")["AgentId"], "one");
    assert_eq!(socket.send("one", "Go.").until("completed")["Data"], "Fine.");
}

#[test]
fn agents_are_bounded_and_leave_no_empty_sessions() {
    let server = Server::start("", []);
    let mut socket = DraCode::open(&server);
    socket.connect("0", json!({"provider": "azure", "apiKey": "no-endpoint-is-set"}));
    socket.send("0", "Go.").until("error");
    (1..128).for_each(|id| _ = socket.connect(&id.to_string(), vllm()));

    let refusal = socket.command(json!({"command": "connect", "config": vllm()}));

    assert_has(refusal["Message"].as_str().unwrap(), "at most 128 agents");
    assert_eq!(sessions(&server), Vec::<Value>::new());
}

#[test]
fn a_relay_message_is_a_prompt() {
    let server = Server::start("", []);
    let mut socket = DraCode::open(&server);
    let prompt = socket.connect("one", json!({"provider": "relay"})).send("one", "Greet.").until("prompt");
    assert_has(prompt["Data"].as_str().unwrap(), "Greet.");

    assert_eq!(socket.answer(&prompt, "[DONE]\nHello.\n[/DONE]").until("completed")["Data"], "Hello.");
}
