//! The protocols that carry the AI SDK's UI messages.

mod ai_sdk;
mod classmate;
mod official;

use lair_testkit::{Step, call, json};
use serde_json::Value;

/// Settings under which [`write`] waits for approval.
const ASK: &str = "rules.ask = ['write_file']\n";

fn write(path: &str) -> Step {
    call("write_file", json!({"file_path": path, "content": "x"}))
}

fn user(id: &str, text: &str) -> Value {
    json!({"id": id, "role": "user", "parts": [{"type": "text", "text": text}]})
}

fn assistant(part: Value) -> Value {
    json!({"id": "a", "role": "assistant", "parts": [part]})
}

/// The chunks of one stream.
struct Chunks(Vec<Value>);

impl Chunks {
    fn all(&self, kind: &str) -> Vec<&Value> {
        self.0.iter().filter(|chunk| chunk["type"] == kind).collect()
    }

    #[track_caller]
    fn one(&self, kind: &str) -> &Value {
        let found = self.all(kind);
        assert_eq!(found.len(), 1, "{kind} in {:#?}", self.0);
        found[0]
    }

    fn text(&self) -> String {
        self.all("text-delta").iter().map(|chunk| chunk["delta"].as_str().unwrap()).collect()
    }

    /// The part that a client would hold for the call that was shown last, with `fields` set.
    fn part(&self, fields: Value) -> Value {
        let call = self.all("tool-input-available").pop().unwrap();
        let kind = format!("tool-{}", call["toolName"].as_str().unwrap());
        let mut part = json!({"type": kind, "toolCallId": call["toolCallId"], "input": call["input"]});
        part.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        part
    }

    #[track_caller]
    fn approved(&self, is_approved: bool) -> Value {
        let approval =
            json!({"id": self.one("tool-approval-request")["approvalId"], "approved": is_approved});
        self.part(json!({"state": "approval-responded", "approval": approval}))
    }
}
