use lair_protocol::{Reply, Stop, ToolCall, Usage};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use crate::{
    dialect::{Decoder, Draft, Lenient, Phase},
    failure::Failure,
};

const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "reasoning", "reasoning_text"];

#[derive(Default)]
pub(in crate::dialect) struct Stream {
    calls: Vec<OpenCall>,
    /// The call that the last fragment went to.
    current: usize,
    details: Vec<Value>,
    replay: Map<String, Value>,
}

#[derive(Default)]
struct OpenCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra_content: Value,
}

impl Decoder for Stream {
    fn event(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<(), Failure> {
        if event["choices"].is_array() {
            draft.reach(Phase::Streaming);
        }
        let choice = &event["choices"][0];
        if let Some(failure) = Failure::in_event(choice) {
            return Err(failure);
        }
        if let Some(usage) = [&event["usage"], &choice["usage"]].into_iter().find(|usage| usage.is_object()) {
            draft.reply.usage = read_usage(usage);
        }
        if choice["delta"].is_object() {
            self.delta(&choice["delta"], draft);
        } else if choice["message"].is_object() && draft.reply.text.is_empty() && self.calls.is_empty() {
            // The server ignored `stream`.
            self.delta(&choice["message"], draft);
            draft.reach(Phase::Whole);
        }
        match choice["finish_reason"].text() {
            "" => return Ok(()),
            "length" | "max_tokens" | "model_length" => draft.reply.stop = Stop::OutputLimit,
            reason @ ("content_filter" | "sensitive") => return Err(Failure::filtered(reason)),
            "model_context_window_exceeded" => return Err(Failure::window_full()),
            reason @ ("error" | "abort" | "network_error" | "insufficient_system_resource") => {
                return Err(Failure::broke_off(reason));
            }
            _ => {}
        }
        draft.reach(Phase::Whole);
        Ok(())
    }

    fn finish(&mut self, reply: &mut Reply) -> Option<Value> {
        // Some servers pad a reply with a call that has nothing in it.
        self.calls.retain(|call| !call.name.is_empty() || !call.arguments.is_empty());
        if self.calls.iter().any(|call| !call.extra_content.is_null()) {
            let extras = self.calls.iter_mut().map(|call| call.extra_content.take()).collect();
            self.replay.insert("extra_content".to_owned(), extras);
        }
        if !self.details.is_empty() {
            self.replay.insert("reasoning_details".to_owned(), std::mem::take(&mut self.details).into());
        }
        reply.calls = self
            .calls
            .drain(..)
            .map(|call| ToolCall::from_text(call.id, call.name, &call.arguments))
            .collect();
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
            self.fragment(fragment, draft);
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

    fn fragment(&mut self, fragment: &Value, draft: &mut Draft<'_>) {
        let (index, id) = (fragment["index"].as_u64(), fragment["id"].text());
        let name = fragment["function"]["name"].text();
        let arguments = match &fragment["function"]["arguments"] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            parsed => parsed.to_string(),
        };
        self.current = self.continued(index, id, name, &arguments).unwrap_or_else(|| {
            draft.keep_part(&fragment["id"]);
            self.calls.push(OpenCall { index, ..OpenCall::default() });
            self.calls.len() - 1
        });
        let Some(call) = self.calls.get_mut(self.current) else { return };
        if call.id.is_empty() {
            call.id = id.to_owned();
        }
        // A name may come late, in pieces, or again with every fragment.
        if name.starts_with(&call.name) {
            call.name = name.to_owned();
        } else {
            call.name.push_str(name);
        }
        // A `{}` that only held the place gives way to the real arguments.
        if call.arguments == "{}" && arguments.starts_with('{') {
            call.arguments.clear();
        }
        call.arguments.push_str(&arguments);
        draft.keep(id.len() + name.len() + arguments.len());
        if fragment["extra_content"].is_object() {
            draft.keep_part(&fragment["extra_content"]);
            call.extra_content = fragment["extra_content"].clone();
        }
    }

    /// The call that a fragment belongs to, unless it starts one. Servers leave out the index, the id or
    /// both; give every call the index 0; or give every fragment a new id.
    fn continued(&self, index: Option<u64>, id: &str, name: &str, arguments: &str) -> Option<usize> {
        let has_index = |call: &OpenCall| index.is_none() || call.index == index;
        let by_id = self.calls.iter().rposition(|call| !id.is_empty() && call.id == id && has_index(call));
        let position = by_id.or(match index {
            Some(_) => self.calls.iter().rposition(has_index),
            None => Some(self.current),
        })?;
        let call = self.calls.get(position)?;
        let is_whole = || {
            call.arguments.trim_end().ends_with('}')
                && serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok()
        };
        let named_again = !name.is_empty() && !call.name.is_empty();
        let starts_another = if by_id.is_none() && !id.is_empty() && !call.id.is_empty() {
            index.is_none() || is_whole() || (named_again && (name != call.name || call.arguments.is_empty()))
        } else if by_id.is_none() && index.is_none() {
            named_again && (is_whole() || (name != call.name && arguments.starts_with('{')))
        } else {
            let held_the_place = call.arguments == "{}" && name == call.name;
            named_again && !held_the_place && (name != call.name || arguments.starts_with('{')) && is_whole()
        };
        (!starts_another).then_some(position)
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
