use serde_json::{Value, json};

use super::{Events, new_id, signature, words};
use crate::step::Reply;

pub(super) fn events(reply: &Reply, (input, output): (u64, u64)) -> Events {
    let usage = json!({"input_tokens": input, "output_tokens": 1});
    let message = json!({
        "id": new_id("msg"), "type": "message", "role": "assistant", "model": "m",
        "content": [], "usage": usage,
    });
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, (block, deltas)) in blocks(reply).into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(
            deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = match (reply.hit_limit, reply.calls.is_empty()) {
        (true, _) => "max_tokens",
        (false, true) => "end_turn",
        (false, false) => "tool_use",
    };
    let usage = json!({"output_tokens": output});
    let delta = json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage});
    (events, vec![delta, json!({"type": "message_stop"})])
}

/// How each block starts, and its deltas.
fn blocks(reply: &Reply) -> Vec<(Value, Vec<Value>)> {
    let mut blocks = Vec::new();
    if !reply.reasoning.is_empty() {
        let thoughts =
            words(&reply.reasoning).map(|word| json!({"type": "thinking_delta", "thinking": word}));
        let signed = json!({"type": "signature_delta", "signature": signature(reply)});
        blocks.push((
            json!({"type": "thinking", "thinking": "", "signature": ""}),
            thoughts.chain([signed]).collect(),
        ));
    }
    if !reply.text.is_empty() {
        let deltas = words(&reply.text).map(|word| json!({"type": "text_delta", "text": word}));
        blocks.push((json!({"type": "text", "text": ""}), deltas.collect()));
    }
    for (name, arguments) in &reply.calls {
        let start = json!({"type": "tool_use", "id": new_id("toolu"), "name": name, "input": {}});
        blocks.push((start, vec![json!({"type": "input_json_delta", "partial_json": arguments})]));
    }
    blocks
}
