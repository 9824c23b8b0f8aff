use std::{borrow::Cow, collections::BTreeMap};

use lair_protocol::Image;
use serde::Serialize;
use serde_json::{Value, json};

use super::REASONING_FIELDS;
use crate::{
    Effort,
    dialect::{ChatBody, Content, DataUrl, FunctionTool, Lenient, Request, set},
    failure::Extra,
    history::{Step, Turn},
    table::ChatReasoning,
};

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Message<'a> {
    System { content: &'a str },
    User { content: Content<'a, Part<'a>> },
    Assistant(Assistant<'a>),
    Tool { tool_call_id: &'a str, content: &'a str },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: Cow<'a, str> },
    ImageUrl { image_url: ImageUrl<'a> },
}

#[derive(Serialize)]
struct ImageUrl<'a> {
    url: DataUrl<'a>,
}

#[derive(Default, Serialize)]
struct Assistant<'a> {
    /// Empty rather than null, on which some chat templates fail.
    content: &'a str,
    /// Under the name that this server has for it, if it takes any.
    #[serde(flatten)]
    reasoning: BTreeMap<&'static str, &'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_details: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_opaque: Option<&'a Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ToolCall<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ToolCall<'a> {
    id: &'a str,
    function: Function<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<&'a Value>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: String,
}

pub(in crate::dialect) fn render(request: &Request<'_>) -> serde_json::Result<Vec<u8>> {
    let tools = request.tools.iter().map(|function| FunctionTool { function }).collect();
    serde_json::to_vec(&ChatBody {
        model: request.model,
        messages: messages(request),
        tools,
        options: options(request),
    })
}

fn options(request: &Request<'_>) -> Value {
    let mut options = json!({"stream": true});
    if request.allows(Extra::StreamUsage) {
        options["stream_options"] = json!({"include_usage": true});
    }
    if request.forbids_calls() {
        options["tool_choice"] = "none".into();
    }
    set(&mut options, "temperature", request.temperature);
    let old_name = request.allows(Extra::OldLimitName) && request.quirks.vendor != Some("openai");
    let limit_name = if old_name { "max_tokens" } else { "max_completion_tokens" };
    set(&mut options, limit_name, request.max_output_tokens);
    let effort = request.effort.map(Effort::name);
    match (request.quirks.reasoning, effort) {
        (ChatReasoning::DeepSeek | ChatReasoning::Zai, Some("none")) => {
            options["thinking"] = json!({"type": "disabled"})
        }
        (ChatReasoning::OpenRouter, Some(effort)) => options["reasoning"] = json!({"effort": effort}),
        _ => set(&mut options, "reasoning_effort", effort),
    }
    if request.quirks.reasoning == ChatReasoning::Zai {
        if effort != Some("none") {
            options["thinking"] = json!({"type": "enabled", "clear_thinking": false});
        }
        if !request.tools.is_empty() {
            options["tool_stream"] = true.into();
        }
    }
    // Other servers cache by themselves, or refuse fields that they do not know.
    if request.quirks.vendor == Some("openai") {
        options["prompt_cache_key"] = request.session.to_string().into();
    }
    // With a tilde, OpenRouter's id stands for a family's newest model.
    let is_claude = request.model.trim_start_matches('~').starts_with("anthropic/");
    if request.quirks.reasoning == ChatReasoning::OpenRouter && is_claude {
        options["cache_control"] = json!({"type": "ephemeral"});
    }
    options
}

fn messages<'a>(request: &'a Request<'_>) -> Vec<Message<'a>> {
    let mut messages = Vec::with_capacity(2 * request.turns.len() + 1);
    if !request.system.is_empty() {
        messages.push(Message::System { content: request.system });
    }
    for turn in &request.turns {
        match turn {
            Turn::User(user) if user.images.is_empty() => {
                messages.push(Message::User { content: Content::Text(&user.text) });
            }
            Turn::User(user) => {
                let parts = parts(user.text.as_ref().into(), user.images).collect();
                messages.push(Message::User { content: Content::Parts(parts) });
            }
            Turn::Assistant(step) => {
                messages.push(Message::Assistant(assistant(step, request)));
                let results = step.calls.iter();
                messages.extend(
                    results.map(|call| Message::Tool { tool_call_id: &call.id, content: &call.result.text }),
                );
                let images: Vec<_> =
                    step.pictures().flat_map(|(caption, images)| parts(caption.into(), images)).collect();
                if !images.is_empty() {
                    messages.push(Message::User { content: Content::Parts(images) });
                }
            }
        }
    }
    if request.allows(Extra::UserAfterResult) { messages } else { with_results_answered(messages) }
}

/// Puts a word of the assistant's between a tool's result and a user's message.
fn with_results_answered(messages: Vec<Message<'_>>) -> Vec<Message<'_>> {
    let mut answered = Vec::with_capacity(messages.len());
    for message in messages {
        if matches!((answered.last(), &message), (Some(Message::Tool { .. }), Message::User { .. })) {
            answered.push(Message::Assistant(Assistant {
                content: "I have the results.",
                ..Assistant::default()
            }));
        }
        answered.push(message);
    }
    answered
}

fn parts<'a>(text: Cow<'a, str>, images: &'a [Image]) -> impl Iterator<Item = Part<'a>> {
    let images = images.iter().map(|image| Part::ImageUrl { image_url: ImageUrl { url: DataUrl(image) } });
    (!text.is_empty()).then_some(Part::Text { text }).into_iter().chain(images)
}

fn assistant<'a>(step: &'a Step<'_>, request: &Request<'_>) -> Assistant<'a> {
    let replay = step.replay.filter(|_| request.allows(Extra::ReasoningEcho)).unwrap_or(&Value::Null);
    let field = match request.quirks.reasoning {
        ChatReasoning::DeepSeek => "reasoning_content",
        _ => replay["field"].text(),
    };
    let field = REASONING_FIELDS.into_iter().find(|known| *known == field);
    let calls = step.calls.iter().enumerate().map(|(index, call)| ToolCall {
        id: &call.id,
        function: Function { name: &call.name, arguments: call.arguments_json() },
        extra_content: replay["extra_content"].get(index).filter(|extra| !extra.is_null()),
    });
    Assistant {
        content: step.text,
        reasoning: BTreeMap::from_iter(field.map(|field| (field, step.reasoning))),
        reasoning_details: replay.get("reasoning_details"),
        reasoning_opaque: replay.get("reasoning_opaque"),
        tool_calls: calls.collect(),
    }
}
