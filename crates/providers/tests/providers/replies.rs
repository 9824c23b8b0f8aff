//! What is read from a reply: its content, its ending, its token counts and its cost.

use std::time::Duration;

use lair_protocol::{ProviderErrorKind as Kind, Stop, Usage};
use lair_providers::Prices;
use lair_testkit::{Model, call, chat_chunk, chat_stream, json, raw, say, sse};
use serde_json::Value;

use crate::support::{PROVIDERS, Talk, answer, calls, config};

#[tokio::test]
async fn text_reasoning_and_parallel_calls_arrive_in_every_dialect() {
    for provider in PROVIDERS {
        let step = say("Two calls.")
            .reasoning("Let me see.")
            .and_call("f", json!({"n": 1}))
            .and_call("g", json!(""));
        let reply = answer(provider, step.usage(70, 9).drip(200, Duration::from_millis(1))).await.unwrap();
        let names: Vec<_> =
            reply.calls.iter().map(|call| (call.name.as_str(), call.arguments.len())).collect();
        assert_eq!(
            (reply.text.as_str(), reply.reasoning.as_str()),
            ("Two calls.", "Let me see."),
            "{provider}"
        );
        assert_eq!(names, [("f", 1), ("g", 0)], "{provider}");
        assert_eq!((reply.model, reply.stop), (format!("{provider}/m"), Stop::Finished));
        assert_eq!(
            reply.usage,
            Usage { input_tokens: 70, output_tokens: 9, ..Usage::default() },
            "{provider}"
        );
    }
}

#[tokio::test]
async fn a_reply_cut_by_the_output_limit_says_so() {
    for provider in PROVIDERS {
        let reply = answer(provider, call("f", json!(r#"{"n": "#)).output_limit()).await.unwrap();
        assert_eq!((reply.stop, reply.calls[0].malformed.is_some()), (Stop::OutputLimit, true), "{provider}");
    }
}

/// A whole reply of "hi" and one call, from 100 tokens of which 60 were cached, in 7 tokens.
fn documents() -> [(&'static str, Value); 5] {
    let function = json!({"name": "f", "arguments": "{}"});
    let chat = json!({
        "choices": [{"message": {"content": "hi", "tool_calls": [{"id": "a", "function": function}]}}],
        "usage": {"prompt_tokens": 100, "prompt_cache_hit_tokens": 60, "completion_tokens": 7},
    });
    let responses = json!({
        "object": "response", "status": "completed", "error": null,
        "output": [
            {"type": "message", "content": [{"type": "output_text", "text": "hi"}]},
            {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"},
        ],
        "usage": {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 60}, "output_tokens": 7},
    });
    let anthropic = json!({
        "type": "message", "stop_reason": "tool_use",
        "content": [
            {"type": "text", "text": "hi"},
            {"type": "tool_use", "id": "a", "name": "f", "input": {}},
        ],
        "usage": {
            "input_tokens": 10, "cache_creation_input_tokens": 30, "cache_read_input_tokens": 60,
            "output_tokens": 7,
        },
    });
    let parts = json!([{"text": "hi"}, {"functionCall": {"id": "a", "name": "f"}}]);
    let gemini = json!([{
        "candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": 100, "cachedContentTokenCount": 60,
            "candidatesTokenCount": 3, "thoughtsTokenCount": 4,
        },
    }]);
    let ollama = json!({
        "message": {"content": "hi", "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": {}}}]},
        "done": true, "prompt_eval_count": 100, "prompt_eval_cached_count": 60, "eval_count": 7,
    });
    [("vllm", chat), ("openai", responses), ("anthropic", anthropic), ("gemini", gemini), ("ollama", ollama)]
}

#[tokio::test]
async fn a_plain_document_is_read_in_place_of_a_stream_with_its_cached_tokens() {
    for (provider, document) in documents() {
        let reply = answer(provider, raw(format!("{document:#}"))).await.unwrap();
        let Usage { input_tokens, cached_tokens, output_tokens, .. } = reply.usage;
        assert_eq!((reply.text.as_str(), calls(&reply)), ("hi", vec!["a f {}".to_owned()]), "{provider}");
        assert_eq!((input_tokens, cached_tokens, output_tokens), (100, 60, 7), "{provider}");
    }
}

#[tokio::test]
async fn responses_items_are_matched_without_an_index_or_with_changing_ids() {
    let item =
        |id: &str, name: &str| json!({"type": "function_call", "id": id, "call_id": name, "name": name});
    for (indexes, later_ids) in [([None, None], ["1", "2"]), ([Some(0), Some(1)], ["x", "y"])] {
        let delta = |n: usize, text: &str| {
            let kind = "response.function_call_arguments.delta";
            json!({"type": kind, "output_index": indexes[n], "item_id": later_ids[n], "delta": text})
        };
        let first_again = item(later_ids[0], "f");
        let events = [
            json!({"type": "response.output_item.added", "output_index": indexes[0], "item": item("1", "f")}),
            json!({"type": "response.output_item.added", "output_index": indexes[1], "item": item("2", "g")}),
            delta(0, r#"{"n":1}"#),
            delta(1, r#"{"n":2}"#),
            json!({"type": "response.output_item.done", "output_index": indexes[0], "item": first_again}),
            json!({"type": "response.completed", "response": {"output": []}}),
        ];
        let reply = answer("openai", raw(sse(events))).await.unwrap();
        assert_eq!(calls(&reply), [r#"f f {"n":1}"#, r#"g g {"n":2}"#]);
    }
}

#[tokio::test]
async fn a_responses_message_is_whole_however_few_of_its_deltas_came() {
    let item = json!({"type": "message", "content": [{"type": "output_text", "text": "All of it."}]});
    for delta in ["", "All", "All of it."] {
        let events = [
            json!({"type": "response.output_text.delta", "output_index": 0, "delta": delta}),
            json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
            json!({"type": "response.completed", "response": {"output": [item]}}),
        ];
        assert_eq!(answer("openai", raw(sse(events))).await.unwrap().text, "All of it.", "{delta:?}");
    }
}

#[tokio::test]
async fn two_anthropic_messages_in_one_stream_are_not_taken_for_one() {
    let start = json!({"type": "message_start", "message": {"content": []}});
    let block = json!({"type": "tool_use", "id": "a", "name": "f", "input": {}});
    let call = json!({"type": "content_block_start", "index": 0, "content_block": block});
    let stream = |events: [&Value; 4]| raw(sse(events.map(Value::clone)));
    let end = json!({"type": "message_stop"});

    let spliced = answer("anthropic", stream([&start, &call, &start, &end])).await;
    assert_eq!(spliced.unwrap_err().kind, Kind::Unavailable);
    let stuttered = answer("anthropic", stream([&start, &start, &call, &end])).await;
    assert_eq!(calls(&stuttered.unwrap()), ["a f {}"]);
}

#[tokio::test]
async fn gemini_feedback_that_names_no_reason_blocks_nothing() {
    let event = json!({
        "promptFeedback": {"blockReason": "BLOCK_REASON_UNSPECIFIED"},
        "candidates": [{"content": {"parts": [{"text": "hi"}]}, "finishReason": "STOP"}],
    });
    assert_eq!(answer("gemini", raw(sse([event]))).await.unwrap().text, "hi");
}

#[tokio::test]
async fn gemini_calls_count_under_each_name_for_their_ending() {
    for reason in ["STOP", "FUNCTION_CALL", "TOOL_CALLS"] {
        let content = json!({"parts": [{"functionCall": {"name": "f"}}]});
        let event = json!({"candidates": [{"content": content, "finishReason": reason}]});
        assert_eq!(calls(&answer("gemini", raw(sse([event]))).await.unwrap()), [" f {}"]);
    }
}

#[tokio::test]
async fn an_ending_that_is_no_answer_is_an_error_of_its_kind() {
    let chat = |reason| chat_chunk(json!({"content": "half"}), Some(reason));
    let anthropic = |reason| json!({"type": "message_delta", "delta": {"stop_reason": reason}});
    let gemini = |reason| json!({"candidates": [{"finishReason": reason}]});
    let filtered = json!({"incomplete_details": {"reason": "content_filter"}});
    for (provider, event, kind) in [
        ("azure", json!({"type": "response.incomplete", "response": filtered}), Kind::Refused),
        ("vllm", chat("content_filter"), Kind::Refused),
        ("sglang", chat("abort"), Kind::Unavailable),
        ("zai", chat("model_context_window_exceeded"), Kind::ContextOverflow),
        ("anthropic", anthropic("refusal"), Kind::Refused),
        ("anthropic", anthropic("model_context_window_exceeded"), Kind::ContextOverflow),
        ("gemini", gemini("SAFETY"), Kind::Refused),
        ("gemini", gemini("MALFORMED_FUNCTION_CALL"), Kind::Unavailable),
        ("gemini", json!({"promptFeedback": {"blockReason": "OTHER"}}), Kind::Refused),
    ] {
        assert_eq!(answer(provider, raw(sse([event.clone()]))).await.unwrap_err().kind, kind, "{event}");
    }
}

#[tokio::test]
async fn cost_comes_from_the_settings_then_the_server_then_the_table() {
    let cached = json!({"cached_tokens": 500_000, "cache_write_tokens": 250_000});
    let usage =
        json!({"prompt_tokens": 1_000_000, "completion_tokens": 500_000, "prompt_tokens_details": cached});
    let own = Prices { input: 4.0, output: 8.0, cache_read: Some(1.0), cache_write: None };
    let mut listed = config("deepseek", &Model::new([]));
    listed.model = "deepseek-flash".into();
    let table = listed.known_prices().unwrap();
    let from_table = (table.input + table.cache_read.unwrap() + table.output) / 2.0;

    for (provider, prices, charged, expected) in [
        ("openrouter", Some(own), Some(0.25), Some(6.5)),
        ("openrouter", None, Some(0.25), Some(0.25)),
        ("deepseek", None, None, Some(from_table)),
        // The same name on one's own server has no price.
        ("vllm", None, None, None),
    ] {
        let mut last = chat_chunk(json!({}), Some("stop"));
        last["usage"] = usage.clone();
        last["usage"]["cost"] = charged.into();
        let server = Model::new([chat_stream([last])]);
        let mut config = config(provider, &server);
        (config.model, config.prices) = (listed.model.clone(), prices);
        let cost = Talk::new(config).ask().await.unwrap().usage.cost_usd;
        let micro = |cost: f64| (cost * 1e6).round();
        assert_eq!(cost.map(micro), expected.map(micro), "{provider}");
    }
}

#[tokio::test]
async fn a_server_that_counts_no_tokens_still_runs_up_a_cost() {
    let server = Model::new([say("Some words.").usage(0, 0)]);
    let mut config = config("vllm", &server);
    config.prices = Some(Prices { input: 1.0, output: 1.0, ..Prices::default() });
    assert!(Talk::new(config).ask().await.unwrap().usage.cost_usd.unwrap() > 0.0);
}
