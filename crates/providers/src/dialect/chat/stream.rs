use lair_protocol::{Reply, Stop, Usage};
use serde_json::{Map, Value};

use super::{REASONING_FIELDS, calls::Calls};
use crate::{
    dialect::{Decoder, Draft, Lenient, Phase},
    failure::Failure,
};

#[derive(Default)]
pub(in crate::dialect) struct Stream {
    calls: Calls,
    details: Vec<Value>,
    replay: Map<String, Value>,
}

impl Decoder for Stream {
    fn event(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<(), Failure> {
        let is_first = draft.phase() == Phase::Waiting;
        if event["choices"].is_array() {
            draft.reach(Phase::Streaming);
        }
        let choice = &event["choices"][0];
        if let Some(usage) = [&event["usage"], &choice["usage"]].into_iter().find(|usage| usage.is_object()) {
            draft.reply.usage = read_usage(usage);
        }
        if let Some(failure) = Failure::in_event(choice) {
            return Err(failure);
        }
        if choice["delta"].is_object() {
            self.delta(&choice["delta"], draft);
        } else if choice["message"].is_object() && is_first {
            // The server ignored `stream`.
            self.delta(&choice["message"], draft);
            draft.reach(Phase::Whole);
        }
        match choice["finish_reason"].text() {
            "" => return Ok(()),
            "length" | "max_tokens" | "model_length" => draft.reply.stop = Stop::OutputLimit,
            reason @ ("content_filter" | "sensitive") => draft.fail(Failure::filtered(reason)),
            "model_context_window_exceeded" => draft.fail(Failure::window_full()),
            reason @ ("error" | "abort" | "network_error" | "insufficient_system_resource") => {
                draft.fail(Failure::broke_off(reason));
            }
            _ => {}
        }
        draft.reach(Phase::Whole);
        Ok(())
    }

    fn finish(&mut self, reply: &mut Reply) -> Option<Value> {
        let (calls, extras) = self.calls.finish();
        reply.calls = calls;
        if extras.iter().any(|extra| !extra.is_null()) {
            self.replay.insert("extra_content".to_owned(), extras.into());
        }
        if !self.details.is_empty() {
            self.replay.insert("reasoning_details".to_owned(), std::mem::take(&mut self.details).into());
        }
        (!self.replay.is_empty()).then(|| std::mem::take(&mut self.replay).into())
    }
}

impl Stream {
    fn delta(&mut self, delta: &Value, draft: &mut Draft<'_>) {
        // Some servers send the same reasoning under two names.
        if let Some(field) = REASONING_FIELDS.into_iter().find(|&field| !delta[field].text().is_empty()) {
            self.replay.entry("field").or_insert_with(|| field.into());
            draft.reasoning(delta[field].text());
        }
        if delta["reasoning_opaque"].is_string() {
            self.replay.insert("reasoning_opaque".to_owned(), delta["reasoning_opaque"].clone());
        }
        for detail in delta["reasoning_details"].list() {
            self.detail(detail, draft);
        }
        draft.text(delta["content"].text());
        // Mistral sends typed parts.
        for part in delta["content"].list() {
            part["thinking"].list().iter().for_each(|thought| draft.reasoning(thought["text"].text()));
            draft.text(part["text"].text());
        }
        draft.text(delta["refusal"].text());
        for fragment in delta["tool_calls"].list() {
            self.calls.add(fragment, draft);
        }
    }

    /// Joins the pieces of a block of reasoning, since its signature holds only for the whole.
    fn detail(&mut self, detail: &Value, draft: &mut Draft<'_>) {
        let continues = |last: &&mut Value| {
            let same = last["type"] == detail["type"] && last["index"] == detail["index"];
            same && detail["type"] != "reasoning.encrypted" && last["signature"].text().is_empty()
        };
        let Some(Value::Object(last)) = self.details.last_mut().filter(continues) else {
            draft.keep_part(detail);
            return self.details.push(detail.clone());
        };
        for (key, value) in detail.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            match (key.as_str(), last.entry(key).or_insert(Value::Null)) {
                ("text" | "summary", Value::String(text)) => {
                    draft.keep(value.text().len());
                    text.push_str(value.text());
                }
                (_, known) if known == value => {}
                (_, known) => {
                    draft.keep(key.len() + value.to_string().len());
                    *known = value.clone();
                }
            }
        }
    }
}

fn read_usage(usage: &Value) -> Usage {
    let details = &usage["prompt_tokens_details"];
    Usage {
        input_tokens: usage["prompt_tokens"].count(),
        cached_tokens: details["cached_tokens"].count().max(usage["prompt_cache_hit_tokens"].count()),
        cache_write_tokens: details["cache_write_tokens"].count(),
        output_tokens: usage["completion_tokens"].count(),
        // OpenRouter says what it charged.
        cost_usd: usage["cost"].as_f64().filter(|cost| *cost >= 0.0),
    }
}
