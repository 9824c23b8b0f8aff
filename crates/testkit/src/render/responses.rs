use serde_json::{Value, json};

use super::{Events, new_id, signature, words};
use crate::step::Reply;

pub(super) fn events(reply: &Reply, (input, output): (u64, u64)) -> Events {
    let mut response = json!({
        "id": new_id("resp"), "object": "response", "created_at": 0, "model": "m",
        "status": "in_progress", "output": [],
    });
    let mut stream = Stream::default();
    stream.events.push(json!({"type": "response.created", "sequence_number": 0, "response": response}));
    if !reply.reasoning.is_empty() {
        stream.reasoning(reply);
    }
    if !reply.text.is_empty() {
        stream.message(&reply.text);
    }
    for (name, arguments) in &reply.calls {
        stream.call(name, arguments);
    }

    let status = if reply.hit_limit { "incomplete" } else { "completed" };
    response["status"] = status.into();
    response["output"] = stream.items.into();
    response["usage"] =
        json!({"input_tokens": input, "output_tokens": output, "total_tokens": input + output});
    if reply.hit_limit {
        response["incomplete_details"] = json!({"reason": "max_output_tokens"});
    }
    let number = stream.events.len();
    (
        stream.events,
        vec![json!({"type": format!("response.{status}"), "sequence_number": number, "response": response})],
    )
}

#[derive(Default)]
struct Stream {
    events: Vec<Value>,
    items: Vec<Value>,
}

impl Stream {
    fn reasoning(&mut self, reply: &Reply) {
        let mut item = json!({"type": "reasoning", "id": new_id("rs"), "summary": []});
        self.emit("output_item.added", json!({"item": item}));
        for word in words(&reply.reasoning) {
            self.emit(
                "reasoning_summary_text.delta",
                json!({"item_id": item["id"], "summary_index": 0, "delta": word}),
            );
        }
        item["summary"] = json!([{"type": "summary_text", "text": reply.reasoning}]);
        item["encrypted_content"] = signature(reply).into();
        self.close(item);
    }

    fn message(&mut self, text: &str) {
        let id = new_id("msg");
        let mut item =
            json!({"type": "message", "id": id, "role": "assistant", "status": "in_progress", "content": []});
        let part = |text: &str| json!({"type": "output_text", "text": text, "annotations": []});
        self.emit("output_item.added", json!({"item": item}));
        self.emit("content_part.added", json!({"item_id": id, "content_index": 0, "part": part("")}));
        for word in words(text) {
            self.emit("output_text.delta", json!({"item_id": id, "content_index": 0, "delta": word}));
        }
        item["content"] = json!([part(text)]);
        item["status"] = "completed".into();
        self.close(item);
    }

    fn call(&mut self, name: &str, arguments: &str) {
        let (id, call_id) = (new_id("fc"), new_id("call"));
        let mut item =
            json!({"type": "function_call", "id": id, "call_id": call_id, "name": name, "arguments": ""});
        self.emit("output_item.added", json!({"item": item}));
        self.emit("function_call_arguments.delta", json!({"item_id": id, "delta": arguments}));
        item["arguments"] = arguments.into();
        self.close(item);
    }

    fn close(&mut self, item: Value) {
        self.emit("output_item.done", json!({"item": item}));
        self.items.push(item);
    }

    fn emit(&mut self, name: &str, mut event: Value) {
        event["type"] = format!("response.{name}").into();
        event["output_index"] = self.items.len().into();
        event["sequence_number"] = self.events.len().into();
        self.events.push(event);
    }
}
