use lair_protocol::SessionId;
use serde::Serialize;
use serde_json::{Value, json};

use super::{CUSTOM_CALL, is_call};
use crate::{
    Effort,
    catalog::Thinking,
    dialect::{Content, DataUrl, Request, Tool, set},
    failure::Extra,
    history::{self, Call, Step, Turn},
    table::Host,
};

const MIN_OUTPUT_TOKENS: u64 = 16;
/// A ChatGPT plan takes tools only inside a namespace.
const NAMESPACE: &str = "lair";

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    instructions: &'a str,
    input: Vec<Item<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<FlatTool<'a>>,
    prompt_cache_key: SessionId,
    #[serde(flatten)]
    options: Value,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum FlatTool<'a> {
    Function {
        #[serde(flatten)]
        tool: &'a Tool<'a>,
        /// Left out, it is taken as true, which makes every optional argument a required one.
        strict: bool,
    },
    Custom {
        name: &'a str,
        description: &'a str,
        format: Value,
    },
    Namespace {
        name: &'static str,
        description: &'static str,
        tools: Vec<FlatTool<'a>>,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        content: Content<'a, Part<'a>>,
    },
    FunctionCall {
        #[serde(flatten)]
        head: CallHead<'a>,
        arguments: String,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: Content<'a, Part<'a>>,
    },
    CustomToolCall {
        #[serde(flatten)]
        head: CallHead<'a>,
        input: &'a str,
    },
    CustomToolCallOutput {
        call_id: &'a str,
        output: Content<'a, Part<'a>>,
    },
    #[serde(untagged)]
    Replayed(&'a Value),
}

#[derive(Serialize)]
struct CallHead<'a> {
    /// Valid only beside the reasoning that led to the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    call_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<&'static str>,
    name: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    InputText { text: &'a str },
    InputImage { image_url: DataUrl<'a>, detail: &'static str },
}

pub(in crate::dialect) fn render(request: &Request<'_>) -> serde_json::Result<Vec<u8>> {
    let mut input = Vec::with_capacity(3 * request.turns.len());
    for turn in &request.turns {
        match turn {
            Turn::User(user) => input.push(Item::Message { role: "user", content: content(user) }),
            Turn::Assistant(step) => add_step(request, step, &mut input),
        }
    }
    let mut tools: Vec<_> = request.tools.iter().map(|tool| declare(request, tool)).collect();
    if let Some(name) = namespace(request).filter(|_| !tools.is_empty()) {
        tools = vec![FlatTool::Namespace { name, description: "Your tools.", tools }];
    }
    serde_json::to_vec(&Body {
        model: request.model,
        instructions: request.system,
        input,
        tools,
        prompt_cache_key: request.session,
        options: options(request),
    })
}

fn options(request: &Request<'_>) -> Value {
    let mut options = json!({"stream": true, "store": false});
    if request.thinking != Some(Thinking::Never) && request.allows(Extra::EncryptedReasoning) {
        options["include"] = json!(["reasoning.encrypted_content"]);
    }
    if let Some(effort) = request.effort {
        options["reasoning"]["effort"] = effort.name().into();
    }
    if request.shows_reasoning() {
        options["reasoning"]["summary"] = "auto".into();
    }
    if request.forbids_calls() {
        options["tool_choice"] = "none".into();
    }
    // A plan refuses the rest.
    if request.quirks.host == Host::ChatGpt {
        return options;
    }
    // OpenAI's models take no temperature while they reason.
    let reasons = request.thinking == Some(Thinking::Effort) && request.effort != Some(Effort::None);
    set(&mut options, "temperature", request.temperature.filter(|_| !reasons));
    let limit = request.max_output_tokens.map(|limit| limit.max(MIN_OUTPUT_TOKENS));
    set(&mut options, "max_output_tokens", limit);
    options
}

fn namespace(request: &Request<'_>) -> Option<&'static str> {
    (request.quirks.host == Host::ChatGpt).then_some(NAMESPACE)
}

fn declare<'a>(request: &Request<'_>, tool: &'a Tool<'a>) -> FlatTool<'a> {
    match tool.grammar.filter(|_| request.allows(Extra::Freeform)) {
        Some(grammar) => FlatTool::Custom {
            name: tool.name,
            description: tool.description,
            format: json!({"type": "grammar", "syntax": "lark", "definition": grammar}),
        },
        None => FlatTool::Function { tool, strict: false },
    }
}

/// The text of a call to a tool that is declared as a custom one, whichever model made the call.
fn bare_text<'a>(request: &Request<'_>, call: &'a Call<'_>) -> Option<&'a str> {
    let is_custom = |tool: &Tool<'_>| tool.name == call.name && tool.grammar.is_some();
    (request.allows(Extra::Freeform) && request.tools.iter().any(is_custom))
        .then(|| call.arguments.values().find_map(Value::as_str).unwrap_or_default())
}

fn add_step<'a>(request: &Request<'_>, step: &'a Step<'_>, input: &mut Vec<Item<'a>>) {
    let call_item = |call: &'a Call<'_>, replayed: Option<&'a Value>| {
        let head = |kind: &str| CallHead {
            // An id is valid only for the type of item that it was given to.
            id: replayed.filter(|item| item["type"] == kind).and_then(|item| item["id"].as_str()),
            call_id: &call.id,
            namespace: namespace(request),
            name: &call.name,
        };
        match bare_text(request, call) {
            Some(input) => Item::CustomToolCall { head: head(CUSTOM_CALL), input },
            None => Item::FunctionCall { head: head("function_call"), arguments: call.arguments_json() },
        }
    };
    if let Some(items) = step.replayed(is_call) {
        input.extend(
            items.map(|(item, call)| call.map_or(Item::Replayed(item), |call| call_item(call, Some(item)))),
        );
    } else {
        if !step.text.is_empty() {
            input.push(Item::Message { role: "assistant", content: Content::Text(step.text) });
        }
        input.extend(step.calls.iter().map(|call| call_item(call, None)));
    }
    input.extend(step.calls.iter().map(|call| {
        let (call_id, output) = (&*call.id, content(&call.result));
        match bare_text(request, call) {
            Some(_) => Item::CustomToolCallOutput { call_id, output },
            None => Item::FunctionCallOutput { call_id, output },
        }
    }));
}

fn content<'a>(content: &'a history::Content<'_>) -> Content<'a, Part<'a>> {
    if content.images.is_empty() {
        return Content::Text(&content.text);
    }
    let text = content.any_text().map(|text| Part::InputText { text });
    let images =
        content.images.iter().map(|image| Part::InputImage { image_url: DataUrl(image), detail: "auto" });
    Content::Parts(text.into_iter().chain(images).collect())
}
