//! Which reasoning is bound to the history before it, and Anthropic's own clearing of old results.

use lair_protocol::{Cleared, Clearing, Message};
use serde_json::{Value, json};

use crate::{Dialect, history::Turn};

pub(crate) const BETA: &str = "context-management-2025-06-27";

/// How results can leave the history that `model` reads. `has_own` says whether its server may be asked to do that.
pub(crate) fn choose(history: &[Message], model: &str, has_own: bool) -> Clearing {
    let mut replays = history.iter().filter_map(|message| match message {
        Message::Assistant(reply) if reply.model == model => reply.replay.as_ref(),
        _ => None,
    });
    match replays.find(|replay| is_bound(replay)) {
        None => Clearing::Stubs,
        Some(replay) if has_own && replay.get(Dialect::Anthropic.name()).is_some() => Clearing::ByProvider,
        Some(_) => Clearing::Never,
    }
}

/// Anthropic refuses its thinking after an edit of what came before, and OpenAI drops its reasoning. Both also arrive
/// through gateways that speak Chat Completions. Gemini's signatures survive an edit.
fn is_bound(replay: &Value) -> bool {
    let has = |list: &Value, fields: &[&str]| {
        list.as_array().into_iter().flatten().any(|item| fields.iter().any(|field| item[field].is_string()))
    };
    let chat = &replay[Dialect::Chat.name()];
    has(&replay[Dialect::Anthropic.name()], &["signature", "data"])
        || has(&replay[Dialect::Responses.name()], &["encrypted_content"])
        || has(&chat["reasoning_details"], &["signature", "data"])
        || !chat["reasoning_opaque"].is_null()
}

/// Anthropic's `context_management`. The server counts from the end, so `keep` grows with each step. A fixed number
/// would clear one more result in every request, and each would miss the cache.
pub(crate) fn for_anthropic(cleared: &Cleared, turns: &[Turn<'_>]) -> Value {
    let calls = turns.iter().filter_map(Turn::step).map(|step| step.calls.len());
    let kept = calls.sum::<usize>().saturating_sub(cleared.results).max(1);
    json!({"edits": [{
        "type": "clear_tool_uses_20250919",
        "trigger": {"type": "tool_uses", "value": 1},
        "keep": {"type": "tool_uses", "value": kept},
        "exclude_tools": cleared.spared_tools,
    }]})
}
