use lair_protocol::{Reply, Stop, ToolCall, Usage};
use serde_json::{Map, Value, json};

use crate::{
    dialect::{Decoder, Draft, Lenient, Phase},
    failure::Failure,
};

#[derive(Default)]
pub(in crate::dialect) struct Stream {
    blocks: Vec<Block>,
    /// Input that was neither read from the cache nor written to it.
    fresh_tokens: u64,
}

struct Block {
    index: Option<u64>,
    /// The block as it started, with the deltas added.
    fields: Value,
    partial_json: String,
}

impl Decoder for Stream {
    fn event(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<(), Failure> {
        let index = event["index"].as_u64();
        match event["type"].text() {
            // A gateway that tries again may splice its second attempt onto the first.
            "message_start" if !self.blocks.is_empty() => return Err(Failure::broke_off("it began again")),
            "message_start" => self.message(&event["message"], draft),
            "content_block_start" => self.start(index, &event["content_block"], draft),
            "content_block_delta" => self.delta(index, &event["delta"], draft),
            "message_delta" => {
                self.count(&event["usage"], &mut draft.reply.usage);
                stop(&event["delta"], draft)?;
            }
            "message_stop" => draft.reach(Phase::Closed),
            // The server ignored `stream`.
            "message" => {
                self.message(event, draft);
                stop(event, draft)?;
                draft.reach(Phase::Closed);
            }
            _ => return Ok(()),
        }
        draft.reach(Phase::Streaming);
        Ok(())
    }

    fn finish(&mut self, reply: &mut Reply) -> Option<Value> {
        reply.calls =
            self.blocks.iter().filter(|block| block.kind() == "tool_use").map(Block::call).collect();
        // The API refuses blank text, and a message that ends in thinking.
        self.blocks.retain(|block| block.kind() != "text" || !block.fields["text"].text().trim().is_empty());
        // Nor does it take a call to a tool of its own without the result.
        let answered: Vec<_> = self.blocks.iter().map(|block| block.fields["tool_use_id"].clone()).collect();
        self.blocks.retain(|block| !block.is_servers_call() || answered.contains(&block.fields["id"]));
        while self.blocks.pop_if(|block| block.is_thinking()).is_some() {}
        let is_needed = self.blocks.iter().any(|block| block.is_thinking() || block.is_servers_call());
        is_needed.then(|| self.blocks.drain(..).filter_map(Block::kept).collect())
    }
}

impl Stream {
    fn message(&mut self, message: &Value, draft: &mut Draft<'_>) {
        self.count(&message["usage"], &mut draft.reply.usage);
        for block in message["content"].list() {
            self.start(None, block, draft);
        }
    }

    fn start(&mut self, index: Option<u64>, block: &Value, draft: &mut Draft<'_>) {
        draft.keep_part(block);
        draft.text(block["text"].text());
        draft.reasoning(block["thinking"].text());
        self.blocks.push(Block { index, fields: block.clone(), partial_json: String::new() });
    }

    fn delta(&mut self, index: Option<u64>, delta: &Value, draft: &mut Draft<'_>) {
        draft.text(delta["text"].text());
        draft.reasoning(delta["thinking"].text());
        draft.keep(delta["signature"].text().len() + delta["partial_json"].text().len());
        let Some(block) = self.blocks.iter_mut().rfind(|block| index.is_none() || block.index == index)
        else {
            return;
        };
        block.partial_json.push_str(delta["partial_json"].text());
        if let Value::Object(fields) = &mut block.fields {
            for name in ["text", "thinking", "signature"] {
                append(fields, name, delta[name].text());
            }
        }
    }

    /// Counts are totals so far, and an event may leave any of them out.
    fn count(&mut self, counts: &Value, usage: &mut Usage) {
        for (name, total) in [
            ("input_tokens", &mut self.fresh_tokens),
            ("cache_read_input_tokens", &mut usage.cached_tokens),
            ("cache_creation_input_tokens", &mut usage.cache_write_tokens),
            ("output_tokens", &mut usage.output_tokens),
        ] {
            *total = counts[name].as_u64().filter(|&count| count > 0).unwrap_or(*total);
        }
        usage.input_tokens =
            self.fresh_tokens.saturating_add(usage.cached_tokens).saturating_add(usage.cache_write_tokens);
    }
}

impl Block {
    fn kind(&self) -> &str {
        self.fields["type"].text()
    }

    fn is_thinking(&self) -> bool {
        matches!(self.kind(), "thinking" | "redacted_thinking")
    }

    /// lair asks for none of the server's own tools, but a gateway may add them.
    fn is_servers_call(&self) -> bool {
        self.kind().ends_with("_tool_use")
    }

    fn call(&self) -> ToolCall {
        let (id, name) = (self.fields["id"].text().to_owned(), self.fields["name"].text().to_owned());
        if self.partial_json.is_empty() {
            ToolCall::from_value(id, name, self.fields["input"].clone())
        } else {
            ToolCall::from_text(id, name, &self.partial_json)
        }
    }

    /// What the replay holds of this block. A kind that lair does not know could not be sent back whole.
    fn kept(mut self) -> Option<Value> {
        match self.kind() {
            "tool_use" => Some(json!({"type": "tool_use"})),
            "text" => Some(json!({"type": "text", "text": self.fields["text"]})),
            _ if self.is_servers_call() => {
                self.fields["input"] = self.call().arguments.into();
                Some(self.fields)
            }
            kind => (self.is_thinking() || kind.ends_with("_tool_result")).then_some(self.fields),
        }
    }
}

fn append(fields: &mut Map<String, Value>, name: &str, more: &str) {
    match fields.get_mut(name) {
        Some(Value::String(text)) => text.push_str(more),
        _ if more.is_empty() => {}
        _ => drop(fields.insert(name.to_owned(), more.into())),
    }
}

fn stop(ending: &Value, draft: &mut Draft<'_>) -> Result<(), Failure> {
    match ending["stop_reason"].text() {
        "max_tokens" => draft.reply.stop = Stop::OutputLimit,
        "refusal" => {
            return Err(Failure::filtered(
                ending["stop_details"]["explanation"].as_str().unwrap_or("refusal"),
            ));
        }
        "model_context_window_exceeded" => return Err(Failure::window_full()),
        reason @ "schema_enforcement_failed" => return Err(Failure::broke_off(reason)),
        _ => {}
    }

    Ok(())
}
