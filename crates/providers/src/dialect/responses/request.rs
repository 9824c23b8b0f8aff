use lair_protocol::SessionId;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Effort,
    catalog::Thinking,
    dialect::{DataUrl, Request, Tool},
    failure::Extra,
    history::{self, Call, Step, Turn},
};

const MIN_OUTPUT_TOKENS: u64 = 16;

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
#[serde(tag = "type", rename = "function")]
struct FlatTool<'a> {
    #[serde(flatten)]
    tool: &'a Tool<'a>,
    /// Left out, it is taken as true, which makes every optional argument a required one.
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        content: Content<'a>,
    },
    FunctionCall {
        /// Valid only beside the reasoning that led to the call.
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a str>,
        call_id: &'a str,
        name: &'a str,
        arguments: String,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: Content<'a>,
    },
    #[serde(untagged)]
    Replayed(&'a Value),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(&'a str),
    Parts(Vec<Part<'a>>),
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
            Turn::Assistant(step) => add_step(step, &mut input),
        }
    }
    serde_json::to_vec(&Body {
        model: request.model,
        instructions: request.system,
        input,
        tools: request.tools.iter().map(|tool| FlatTool { tool, strict: false }).collect(),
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
    // OpenAI's models take no temperature while they reason.
    let reasons = request.thinking == Some(Thinking::Effort) && request.effort != Some(Effort::None);
    if let Some(temperature) = request.temperature.filter(|_| !reasons) {
        options["temperature"] = temperature.into();
    }
    if let Some(limit) = request.max_output_tokens {
        options["max_output_tokens"] = limit.max(MIN_OUTPUT_TOKENS).into();
    }
    options
}

fn add_step<'a>(step: &'a Step<'_>, input: &mut Vec<Item<'a>>) {
    let function_call = |call: &'a Call<'_>, id| Item::FunctionCall {
        id,
        call_id: &call.id,
        name: &call.name,
        arguments: call.arguments_json(),
    };
    if let Some(items) = step.replayed(|item| item["type"] == "function_call") {
        input.extend(items.map(|(item, call)| {
            call.map_or(Item::Replayed(item), |call| function_call(call, item["id"].as_str()))
        }));
    } else {
        if !step.text.is_empty() {
            input.push(Item::Message { role: "assistant", content: Content::Text(step.text) });
        }
        input.extend(step.calls.iter().map(|call| function_call(call, None)));
    }
    input.extend(
        step.calls
            .iter()
            .map(|call| Item::FunctionCallOutput { call_id: &call.id, output: content(&call.result) }),
    );
}

fn content<'a>(content: &'a history::Content<'_>) -> Content<'a> {
    if content.images.is_empty() {
        return Content::Text(&content.text);
    }
    let text = content.any_text().map(|text| Part::InputText { text });
    let images =
        content.images.iter().map(|image| Part::InputImage { image_url: DataUrl(image), detail: "auto" });
    Content::Parts(text.into_iter().chain(images).collect())
}
