use lair_protocol::Arguments;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Effort,
    catalog::Thinking,
    dialect::{Request, set},
    failure::Extra,
    history::{Call, Content, Step, Turn},
    table::Host,
};

/// The API demands a limit. A server that allows less than this guess says how much.
const UNKNOWN_MODEL_LIMIT: u64 = 32_000;
const MIN_BUDGET: u64 = 1024;

#[derive(Serialize)]
struct Body<'a> {
    /// The clouds have it in the URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Marked<'a>>,
    messages: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(flatten)]
    options: Value,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
    /// Without it, the server is silent until a long argument, such as a file's content, is whole.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    eager_input_streaming: bool,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'static str,
    content: Vec<Marked<'a>>,
}

/// A block, at which the cached prefix may end.
#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    block: Block<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Breakpoint>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct Breakpoint {}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
    },
    Image {
        source: Source<'a>,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a Arguments,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: Vec<Block<'a>>,
        is_error: bool,
    },
    #[serde(untagged)]
    Replayed(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'a str,
    data: &'a str,
}

pub(in crate::dialect) fn render(request: &Request<'_>) -> serde_json::Result<Vec<u8>> {
    // The tools come before the system prompt in the cache, so this breakpoint covers both.
    let system = Marked { block: Block::Text { text: request.system }, cache_control: Some(Breakpoint {}) };
    let tools = request.tools.iter();
    serde_json::to_vec(&Body {
        model: (!request.quirks.host.is_cloud()).then_some(request.model),
        system: if request.system.trim().is_empty() { Vec::new() } else { vec![system] },
        messages: messages(&request.turns),
        tools: tools
            .map(|tool| Tool {
                name: tool.name,
                description: tool.description,
                input_schema: &tool.parameters,
                eager_input_streaming: request.allows(Extra::EagerInput)
                    && request.quirks.host != Host::Bedrock,
            })
            .collect(),
        options: for_host(options(request), request),
    })
}

fn options(request: &Request<'_>) -> Value {
    let limit = request.max_output_tokens.or(request.output_limit).unwrap_or(UNKNOWN_MODEL_LIMIT);
    // A request for text alone sets no `tool_choice`, since a change of it forfeits the cached messages.
    let mut options = json!({"stream": true, "max_tokens": limit});
    if let Some(cleared) = request.cleared {
        options["context_management"] = crate::clearing::for_anthropic(cleared, &request.turns);
    }
    match (request.thinking, request.effort) {
        (_, Some(Effort::None)) => options["thinking"] = json!({"type": "disabled"}),
        (Some(Thinking::Budget), Some(effort)) => {
            // The budget is part of the limit, and must leave room for the answer.
            let budget = effort.budget().min(limit - limit / 4);
            if budget >= MIN_BUDGET && turn_began_with_thinking(&request.turns) {
                options["thinking"] = json!({"type": "enabled", "budget_tokens": budget});
            }
        }
        (Some(Thinking::Budget), None) => {}
        (_, effort) => {
            if request.shows_reasoning() {
                options["thinking"] = json!({"type": "adaptive", "display": "summarized"});
            }
            if let Some(effort) = effort {
                options["output_config"] = json!({"effort": effort.max(Effort::Low).name()});
            }
        }
    }
    let thinks = options.get("thinking").is_some_and(|thinking| thinking["type"] != "disabled");
    set(&mut options, "temperature", request.temperature.filter(|_| !thinks));
    options
}

/// The clouds take in the body what Anthropic takes in headers.
fn for_host(mut options: Value, request: &Request<'_>) -> Value {
    let usual_version = match request.quirks.host {
        Host::Bedrock => "bedrock-2023-05-31",
        Host::Vertex => "vertex-2023-10-16",
        _ => return options,
    };
    options["anthropic_version"] = request.api_version.unwrap_or(usual_version).into();
    if let (Host::Bedrock, Value::Object(fields)) = (request.quirks.host, &mut options) {
        fields.shift_remove("stream");
        // Bedrock refuses the tools' own switch for eager streaming.
        let is_eager = request.allows(Extra::EagerInput) && !request.tools.is_empty();
        let eager = is_eager.then_some("fine-grained-tool-streaming-2025-05-14");
        let betas: Vec<_> = eager.into_iter().chain(request.cleared.map(|_| crate::clearing::BETA)).collect();
        if !betas.is_empty() {
            fields.insert("anthropic_beta".to_owned(), betas.into());
        }
    }
    options
}

/// With a budget, a run of tool calls must start with a thinking block. After compaction or a change of
/// model it does not, and thinking then has to wait for the run's end.
fn turn_began_with_thinking(turns: &[Turn<'_>]) -> bool {
    let steps = turns.iter().rev().filter_map(Turn::step);
    steps.take_while(|step| !step.calls.is_empty()).last().is_none_or(|first| first.replay.is_some())
}

fn messages<'a>(turns: &'a [Turn<'_>]) -> Vec<Message<'a>> {
    let mut messages = Vec::with_capacity(2 * turns.len());
    for turn in turns {
        match turn {
            Turn::User(user) => add(&mut messages, "user", blocks(user)),
            Turn::Assistant(step) => {
                add(&mut messages, "assistant", reply(step));
                let results = step.calls.iter().map(|call| Block::ToolResult {
                    tool_use_id: &call.id,
                    content: blocks(&call.result).collect(),
                    is_error: call.is_error,
                });
                add(&mut messages, "user", results);
            }
        }
    }
    // The last breakpoint writes the cache. The one before is where the previous request wrote it, which
    // the server would not find behind a step of many calls.
    let ends = messages.iter_mut().rev().filter(|message| message.role == "user").take(2);
    for block in ends.filter_map(|message| message.content.last_mut()) {
        block.cache_control = Some(Breakpoint {});
    }
    messages
}

/// Roles must alternate, so blocks join the last message if it has the same one.
fn add<'a>(messages: &mut Vec<Message<'a>>, role: &'static str, blocks: impl IntoIterator<Item = Block<'a>>) {
    for block in blocks {
        let block = Marked { block, cache_control: None };
        match messages.last_mut().filter(|last| last.role == role) {
            Some(last) => last.content.push(block),
            None => messages.push(Message { role, content: vec![block] }),
        }
    }
}

fn reply<'a>(step: &'a Step<'_>) -> Vec<Block<'a>> {
    let tool_use =
        |call: &'a Call<'_>| Block::ToolUse { id: &call.id, name: &call.name, input: call.arguments };
    if let Some(blocks) = step.replayed(|block| block["type"] == "tool_use") {
        return blocks.map(|(block, call)| call.map_or(Block::Replayed(block), tool_use)).collect();
    }
    let text = (!step.text.is_empty()).then_some(Block::Text { text: step.text });
    text.into_iter().chain(step.calls.iter().map(tool_use)).collect()
}

fn blocks<'a>(content: &'a Content<'_>) -> impl Iterator<Item = Block<'a>> {
    let sources =
        content.images.iter().map(|image| Source { media_type: &image.media_type, data: &image.data });
    let text = content.any_text().map(|text| Block::Text { text });
    text.into_iter().chain(sources.map(|source| Block::Image { source }))
}
