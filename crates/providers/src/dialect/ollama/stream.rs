use lair_protocol::{Reply, Stop, ToolCall, Usage};
use serde_json::Value;

use crate::{
    dialect::{Decoder, Draft, Lenient, Phase},
    failure::Failure,
};

pub(in crate::dialect) struct Stream;

impl Decoder for Stream {
    fn event(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<(), Failure> {
        let message = &event["message"];
        if message.is_object() {
            draft.reach(Phase::Streaming);
        }
        draft.reasoning(message["thinking"].text());
        draft.text(message["content"].text());
        for call in message["tool_calls"].list() {
            draft.keep_part(call);
            let (id, name) = (call["id"].text().to_owned(), call["function"]["name"].text().to_owned());
            draft.reply.calls.push(ToolCall::from_value(id, name, call["function"]["arguments"].clone()));
        }
        if event["done"] == true {
            if event["done_reason"] == "length" {
                draft.reply.stop = Stop::OutputLimit;
            }
            draft.reply.usage = Usage {
                input_tokens: event["prompt_eval_count"].count(),
                cached_tokens: event["prompt_eval_cached_count"].count(),
                output_tokens: event["eval_count"].count(),
                ..Usage::default()
            };
            draft.reach(Phase::Closed);
        }
        Ok(())
    }

    fn finish(&mut self, reply: &mut Reply) -> Option<Value> {
        (!reply.reasoning.is_empty()).then_some(true.into())
    }
}
