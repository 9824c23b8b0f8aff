//! Reasoning and signatures go back as they came, to the model that wrote them and to no other.

use lair_protocol::{Message, Reply, ToolCall, ToolResult};
use lair_providers::Effort;
use lair_testkit::{
    Model, Step, assert_calls_answered, assert_has, call, chat_chunk, chat_stream, json, raw, say, sse,
    status,
};
use serde_json::Value;

use crate::support::{PROVIDERS, Talk, config};

fn thinks(thought: &str) -> Step {
    call("f", json!({})).reasoning(thought)
}

/// The history in the request that follows `step`.
async fn sent_back(provider: &str, step: Step) -> Vec<Value> {
    let server = Model::new([step, say("Done.")]);
    let mut talk = Talk::new(config(provider, &server));
    talk.step().await;
    talk.step().await;
    server.request(1).messages().to_vec()
}

#[tokio::test]
async fn reasoning_goes_only_to_the_model_that_wrote_it() {
    for writer in PROVIDERS {
        let server = Model::new([thinks("heron"), say("Done.")]);
        let mut talk = Talk::new(config(writer, &server));
        talk.step().await;
        for (reader, model) in PROVIDERS.map(|reader| (reader, "m")).into_iter().chain([(writer, "other")]) {
            let mut config = config(reader, &server);
            config.model = model.into();
            talk.provider = Talk::new(config).provider;
            talk.ask().await.unwrap();
            let request = server.requests().pop().unwrap();
            assert_eq!(
                request.text().contains("heron"),
                (reader, model) == (writer, "m"),
                "{writer} to {reader}"
            );
            assert_has(&request.text(), "Result.");
        }
    }
}

#[tokio::test]
async fn chat_reasoning_goes_back_under_the_name_that_it_came_under() {
    for (field, other) in [("reasoning", "reasoning_content"), ("reasoning_content", "reasoning")] {
        let delta = json!({field: "hm", other: null, "content": "hi"});
        let history = sent_back("vllm", chat_stream([chat_chunk(delta, Some("stop"))])).await;
        assert_eq!(history[2], json!({"role": "assistant", "content": "hi", field: "hm"}));
    }
}

#[tokio::test]
async fn deepseek_always_gets_reasoning_content() {
    let server = Model::new([thinks("hm"), call("f", json!({})), say("Done.")]);
    let mut talk = Talk::new(config("deepseek", &server));
    talk.step().await;
    talk.step().await;
    talk.forget_replays();
    talk.step().await;
    let request = server.request(2);
    assert_eq!([2, 4].map(|index| request.messages()[index]["reasoning_content"].clone()), ["hm", ""]);
}

#[tokio::test]
async fn signatures_pass_through_gateways_that_speak_chat() {
    let piece = |text, signature| {
        let detail = json!({"type": "reasoning.text", "text": text, "signature": signature});
        json!({"reasoning_details": [detail]})
    };
    let extra = json!({"google": {"thought_signature": "g"}});
    let call = json!({"tool_calls": [{"id": "a", "function": {"name": "f"}, "extra_content": extra}]});
    let deltas = [piece("Let ", None), piece("me.", None), piece("", Some("s")), call];
    let history = sent_back("openrouter", chat_stream(deltas.map(|delta| chat_chunk(delta, None)))).await;
    assert_eq!(history[2]["reasoning_details"], piece("Let me.", Some("s"))["reasoning_details"]);
    assert_eq!(history[2]["tool_calls"][0]["extra_content"], extra);
}

#[tokio::test]
async fn gemini_signatures_stay_on_their_parts_even_empty_ones() {
    let signed = json!({"text": "", "thoughtSignature": "s"});
    let call = json!({"functionCall": {"id": "theirs", "name": "f", "args": {}}});
    let parts =
        json!([{"text": "hm", "thought": true}, {"text": "a"}, {"text": "b"}, signed, {"text": "c"}, call]);
    let event = json!({"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]});
    let history = sent_back("gemini", raw(sse([event]))).await;
    let unsigned = json!({
        "functionCall": {"id": "loop_1_0", "name": "f", "args": {}},
        "thoughtSignature": "skip_thought_signature_validator",
    });
    assert_eq!(history[1]["parts"], json!([{"text": "ab"}, signed, {"text": "c"}, unsigned]));
    assert_eq!(history[2]["parts"][0]["functionResponse"]["id"], "loop_1_0");
}

#[tokio::test]
async fn anthropic_thinking_goes_back_unaltered_and_in_order() {
    let blocks = [
        json!({"type": "text", "text": "\n\n"}),
        json!({"type": "thinking", "thinking": "", "signature": "s"}),
        json!({"type": "text", "text": "hi"}),
        json!({"type": "redacted_thinking", "data": "d"}),
        json!({"type": "tool_use", "id": "loop_1_0", "name": "f", "input": {}}),
    ];
    let starts = blocks.iter().map(|block| json!({"type": "content_block_start", "content_block": block}));
    let history = sent_back("anthropic", raw(sse(starts.chain([json!({"type": "message_stop"})])))).await;
    assert_eq!(history[1]["content"], json!(blocks[1..]));
}

#[tokio::test]
async fn responses_reasoning_is_the_finished_copy_and_never_goes_without_content() {
    let reasoning = |content: Option<&str>| {
        let mut item = json!({"type": "reasoning", "id": "rs", "summary": []});
        item["encrypted_content"] = content.into();
        item
    };
    let call = json!({"type": "function_call", "id": "fc", "call_id": "a", "name": "f", "arguments": "{}"});
    for (done, last, expected) in [
        (Some("whole"), Some("other"), Some("whole")),
        (None, Some("late"), Some("late")),
        (None, None, None),
    ] {
        let events = [
            json!({"type": "response.output_item.added", "output_index": 0, "item": reasoning(Some("part"))}),
            json!({"type": "response.output_item.done", "output_index": 0, "item": reasoning(done)}),
            json!({"type": "response.completed", "response": {"output": [reasoning(last), call]}}),
        ];
        let history = sent_back("openai", raw(sse(events))).await;
        assert_eq!(history[1]["encrypted_content"].as_str(), expected);
        assert_eq!(history.iter().any(|item| item["id"] == "fc"), expected.is_some());
    }
}

#[tokio::test]
async fn thinking_that_the_output_limit_cut_off_is_not_sent_back() {
    for provider in ["openai", "anthropic"] {
        let history = sent_back(provider, say("").reasoning("heron").output_limit()).await;
        assert!(!json!(history).to_string().contains("heron"), "{provider}");
    }
}

#[tokio::test]
async fn refused_signatures_are_dropped_once_and_later_ones_are_kept() {
    for (provider, message) in [
        ("anthropic", "messages.1.content.0: Invalid `signature` in `thinking` block"),
        ("openai", "The encrypted content for item rs_1 could not be verified."),
        ("gemini", "Corrupted thought signature."),
    ] {
        let refusal = status(400, json!({"error": {"message": message}}));
        let server = Model::new([thinks("old"), refusal, thinks("new"), say("Done.")]);
        let mut talk = Talk::new(config(provider, &server));
        for _ in 0..3 {
            talk.step().await;
        }
        let signed =
            |index| ["signedold", "signednew"].map(|part| server.request(index).text().contains(part));
        assert_eq!([1, 2, 3].map(signed), [[true, false], [false, false], [false, true]], "{provider}");
        assert_has(&talk.told.concat(), "Trying again without the model's earlier reasoning.");
    }
}

#[tokio::test]
async fn a_thinking_budget_waits_for_a_run_of_calls_that_began_without_thinking() {
    let server = Model::new([thinks("hm"), say("Done.")]);
    let mut config = config("anthropic", &server);
    (config.model, config.effort) = ("claude-haiku-4-5-20251001".into(), Some(Effort::Low));
    let mut talk = Talk::new(config);
    talk.step().await;
    talk.ask().await.unwrap();
    talk.forget_replays();
    talk.step().await;
    talk.say("More.", &[]);
    talk.step().await;
    let budgets =
        [0, 1, 2, 3].map(|index| server.request(index).json()["thinking"]["budget_tokens"].as_u64());
    assert_eq!(budgets, [Some(2048), Some(2048), None, Some(2048)]);
}

#[tokio::test]
async fn foreign_ids_and_invented_names_become_portable_and_stay_distinct() {
    let server = Model::new([say("Done.")]);
    let mut talk = Talk::new(config("vllm", &server));
    let long = "x".repeat(100);
    let ids = ["functions.f:0", "functions:f.0", "日本", &long, &format!("{long}y")];
    let calls = ids.map(|id| ToolCall::from_text(id.into(), id.into(), "{broken")).into();
    talk.messages.push(Message::Assistant(Reply { calls, model: "other/m".into(), ..Reply::default() }));
    talk.messages
        .extend(ids.map(|id| Message::Tool(ToolResult { call_id: id.into(), ..ToolResult::default() })));
    talk.ask().await.unwrap();

    let request = server.request(0);
    assert_calls_answered(&request);
    for call in request.messages()[2]["tool_calls"].as_array().unwrap() {
        for (text, most) in [(&call["id"], 40), (&call["function"]["name"], 64)] {
            let text = text.as_str().unwrap();
            assert!(
                text.len() <= most && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
                "{text}"
            );
        }
    }
}

#[tokio::test]
async fn anthropic_gets_back_what_its_own_tools_found_but_no_call_that_it_left_open() {
    let search =
        |id, input| json!({"type": "server_tool_use", "id": id, "name": "web_search", "input": input});
    let found = json!({"type": "web_search_tool_result", "tool_use_id": "a", "content": [{"encrypted_content": "x"}]});
    let text = json!({"type": "text", "text": "Found."});
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let events = [
        start(0, search("a", json!({}))),
        json!({"type": "content_block_delta", "index": 0, "delta": {"partial_json": r#"{"query":"q"}"#}}),
        start(1, found.clone()),
        start(2, text.clone()),
        start(3, search("b", json!({}))),
        json!({"type": "message_stop"}),
    ];
    let sent = sent_back("anthropic", raw(sse(events))).await;
    assert_eq!(sent[1]["content"], json!([search("a", json!({"query": "q"})), found, text]));
}
