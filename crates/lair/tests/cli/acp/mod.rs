//! `lair acp`, with the test as the editor.

mod official;
mod sessions;
mod turns;

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use lair_testkit::{Model, json};
use serde_json::Value;

use crate::support::Lair;

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Editor {
    process: Child,
    lines: Receiver<String>,
    last_id: u64,
    session: Value,
    pub updates: Vec<Value>,
}

impl Editor {
    pub fn start(mut command: Command, capabilities: Value) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdout, (read, lines)) = (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| read.send(line)));
        let mut editor = Self { process, lines, last_id: 0, session: Value::Null, updates: Vec::new() };
        editor.ask("initialize", json!({"protocolVersion": 1, "clientCapabilities": capabilities}));
        editor
    }

    /// With a new session.
    fn open(lair: &Lair, model: &Model, flags: &[&str]) -> Self {
        let mut editor = Self::start(lair.on(model, &[&["acp"], flags].concat()), json!({}));
        editor.new_session(lair, json!([]));
        editor
    }

    fn new_session(&mut self, lair: &Lair, servers: Value) -> Value {
        let opened = self.ask("session/new", json!({"cwd": lair.workspace, "mcpServers": servers}));
        self.session = opened["sessionId"].clone();
        opened
    }

    fn write(&mut self, line: impl AsRef<[u8]>) {
        self.process.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    /// `params` are about the open session, unless they name another.
    fn send(&mut self, method: &str, mut params: Value) {
        self.last_id += 1;
        if params.get("sessionId").is_none() && !self.session.is_null() {
            params["sessionId"] = self.session.clone();
        }
        self.write(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string(),
        );
    }

    fn send_prompt(&mut self, text: &str) {
        self.send("session/prompt", json!({"prompt": [{"type": "text", "text": text}]}));
    }

    fn cancel(&mut self) {
        let params = json!({"sessionId": self.session});
        self.write(json!({"jsonrpc": "2.0", "method": "session/cancel", "params": params}).to_string());
    }

    fn answer(&mut self, request: &Value, result: Value) {
        self.write(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string());
    }

    /// Reads up to the first message that is `wanted`. Every line must be one of the protocol.
    #[track_caller]
    fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let line =
                self.lines.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("after {:#?}", self.updates));
            let message: Value = serde_json::from_str(&line).unwrap();
            assert_eq!(message["jsonrpc"], "2.0");
            self.updates.extend(message["params"].get("update").cloned());
            if wanted(&message) {
                return message;
            }
        }
    }

    /// The next response or request.
    #[track_caller]
    fn next(&mut self) -> Value {
        self.until(|message| message.get("id").is_some())
    }

    #[track_caller]
    fn result(&mut self) -> Value {
        let message = self.next();
        message.get("result").unwrap_or_else(|| panic!("{message}")).clone()
    }

    #[track_caller]
    fn error(&mut self) -> String {
        let message = self.next();
        message["error"]["message"].as_str().unwrap_or_else(|| panic!("{message}")).to_owned()
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        self.result()
    }

    /// Returns the stop reason, and keeps only this turn's updates.
    #[track_caller]
    fn prompt(&mut self, text: &str) -> Value {
        self.updates.clear();
        self.send_prompt(text);
        self.result()["stopReason"].clone()
    }

    fn all(&self, kind: &str) -> Vec<&Value> {
        self.updates.iter().filter(|update| update["sessionUpdate"] == kind).collect()
    }

    fn text(&self, kind: &str) -> String {
        self.all(kind).iter().filter_map(|chunk| chunk["content"]["text"].as_str()).collect()
    }

    fn said(&self) -> String {
        self.text("agent_message_chunk")
    }

    /// The last update of each call.
    fn results(&self) -> Vec<&Value> {
        let is_final = |update: &&Value| update["status"] == "completed" || update["status"] == "failed";
        self.all("tool_call_update").into_iter().filter(is_final).collect()
    }

    fn leave(mut self) {
        drop(self.process.stdin.take());
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
