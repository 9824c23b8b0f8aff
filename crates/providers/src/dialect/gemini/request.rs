use lair_protocol::{Arguments, Image};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Effort,
    catalog::Thinking,
    dialect::{Request, set},
    history::{Call, Step, Turn},
};

/// Google's stand-in for the signature of a call that Gemini did not make, or no longer vouches for.
const UNSIGNED: &str = "skip_thought_signature_validator";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    system_instruction: Option<Instruction<'a>>,
    contents: Vec<Content<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<[Tools<'a>; 1]>,
    #[serde(flatten)]
    options: Value,
}

#[derive(Serialize)]
struct Instruction<'a> {
    parts: [Part<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tools<'a> {
    function_declarations: Vec<Declaration<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Declaration<'a> {
    name: &'a str,
    description: &'a str,
    parameters_json_schema: &'a Value,
}

#[derive(Serialize)]
struct Content<'a> {
    role: &'static str,
    parts: Vec<Part<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Part<'a> {
    Text(std::borrow::Cow<'a, str>),
    InlineData {
        mime_type: &'a str,
        data: &'a str,
    },
    FunctionResponse {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a str>,
        name: &'a str,
        response: Outcome<'a>,
    },
    #[serde(untagged)]
    Call {
        function_call: FunctionCall<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        thought_signature: Option<&'a str>,
    },
    #[serde(untagged)]
    Replayed(&'a Value),
}

#[derive(Serialize)]
struct FunctionCall<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    name: &'a str,
    args: &'a Arguments,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Outcome<'a> {
    Output(&'a str),
    Error(&'a str),
}

pub(in crate::dialect) fn render(request: &Request<'_>) -> serde_json::Result<Vec<u8>> {
    let mut contents = Vec::with_capacity(2 * request.turns.len());
    for turn in &request.turns {
        match turn {
            Turn::User(user) => {
                let text = user.any_text().map(|text| Part::Text(text.into()));
                add(&mut contents, "user", text.into_iter().chain(inline(user.images)).collect());
            }
            Turn::Assistant(step) => add_step(step, &mut contents),
        }
    }
    let declarations = request.tools.iter().map(|tool| Declaration {
        name: tool.name,
        description: tool.description,
        parameters_json_schema: &tool.parameters,
    });
    let instruction = Instruction { parts: [Part::Text(request.system.into())] };
    serde_json::to_vec(&Body {
        system_instruction: (!request.system.is_empty()).then_some(instruction),
        contents,
        tools: (!request.tools.is_empty()).then(|| [Tools { function_declarations: declarations.collect() }]),
        options: options(request),
    })
}

fn options(request: &Request<'_>) -> Value {
    let mut generation = json!({});
    set(&mut generation, "temperature", request.temperature);
    set(&mut generation, "maxOutputTokens", request.max_output_tokens);
    if request.shows_reasoning() {
        generation["thinkingConfig"]["includeThoughts"] = true.into();
    }
    if let Some(effort) = request.effort {
        if request.thinking == Some(Thinking::Budget) || request.model.starts_with("gemini-2") {
            generation["thinkingConfig"]["thinkingBudget"] = effort.budget().into();
        } else {
            // The effort has been fitted to a model that the table knows.
            let highest = if request.thinking.is_some() { Effort::XHigh } else { Effort::High };
            let level = effort.clamp(Effort::Minimal, highest).name().to_uppercase();
            generation["thinkingConfig"]["thinkingLevel"] = level.into();
        }
    }
    let mut options = json!({"generationConfig": generation});
    if request.forbids_calls() {
        options["toolConfig"] = json!({"functionCallingConfig": {"mode": "NONE"}});
    }
    options
}

fn add_step<'a>(step: &'a Step<'_>, contents: &mut Vec<Content<'a>>) {
    let (mut parts, mut results) = (Vec::new(), Vec::new());
    let mut call_part = |call: &'a Call<'_>, kept: &'a Value| {
        // Models that give no ids match results by name and order.
        let id = kept["functionCall"].get("id").map(|_| call.id.as_ref());
        // Only the first of parallel calls has a signature.
        let thought_signature = kept["thoughtSignature"].as_str().or(results.is_empty().then_some(UNSIGNED));
        let response = if call.is_error { Outcome::Error } else { Outcome::Output }(&call.result.text);
        results.push(Part::FunctionResponse { id, name: &call.name, response });
        Part::Call {
            function_call: FunctionCall { id, name: &call.name, args: call.arguments },
            thought_signature,
        }
    };
    if let Some(kept) = step.replayed(|part| part.get("functionCall").is_some()) {
        parts
            .extend(kept.map(|(part, call)| call.map_or(Part::Replayed(part), |call| call_part(call, part))));
    } else {
        parts.extend((!step.text.is_empty()).then(|| Part::Text(step.text.into())));
        parts.extend(step.calls.iter().map(|call| call_part(call, &Value::Null)));
    }
    add(contents, "model", parts);
    add(contents, "user", results);
    for (caption, images) in step.pictures() {
        add(contents, "user", [Part::Text(caption.into())].into_iter().chain(inline(images)).collect());
    }
}

/// Parts join the last turn if it has the same role, unless it holds results: those must stand alone.
fn add<'a>(contents: &mut Vec<Content<'a>>, role: &'static str, parts: Vec<Part<'a>>) {
    let holds_results =
        |content: &Content<'_>| matches!(content.parts.first(), Some(Part::FunctionResponse { .. }));
    match contents.last_mut().filter(|last| last.role == role && !holds_results(last)) {
        Some(last) => last.parts.extend(parts),
        None if parts.is_empty() => {}
        None => contents.push(Content { role, parts }),
    }
}

fn inline(images: &[Image]) -> impl Iterator<Item = Part<'_>> {
    images.iter().map(|image| Part::InlineData { mime_type: &image.media_type, data: &image.data })
}
