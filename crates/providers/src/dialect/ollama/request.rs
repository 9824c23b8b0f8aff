use std::borrow::Cow;

use lair_protocol::{Arguments, Image, ProviderErrorKind as Kind};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Effort,
    dialect::{ChatBody, FunctionTool, Request, set},
    failure::Failure,
    history::Turn,
};

/// More than real text has, so that only a prompt that cannot fit is refused.
const MOST_BYTES_PER_TOKEN: u64 = 6;

#[derive(Default, Serialize)]
struct Message<'a> {
    role: &'static str,
    content: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ToolCall<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_name: Option<&'a str>,
}

#[derive(Serialize)]
struct ToolCall<'a> {
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: &'a Arguments,
}

impl<'a> Message<'a> {
    fn new(role: &'static str, content: impl Into<Cow<'a, str>>, images: &'a [Image]) -> Self {
        let images = images.iter().map(|image| image.data.as_str()).collect();
        Self { role, content: content.into(), images, ..Self::default() }
    }
}

pub(in crate::dialect) fn render(request: &Request<'_>) -> serde_json::Result<Vec<u8>> {
    // There is no `tool_choice`.
    let tools =
        request.tools.iter().filter(|_| request.may_call_tools).map(|function| FunctionTool { function });
    serde_json::to_vec(&ChatBody {
        model: request.model,
        messages: messages(request),
        tools: tools.collect(),
        options: options(request),
    })
}

/// Older servers ignore `truncate`, and drop the oldest messages without a word.
pub(in crate::dialect) fn check_fits(request: &Request<'_>) -> Result<(), Failure> {
    let bytes: usize = messages(request).iter().map(|message| message.content.len()).sum();
    match request.context_window {
        Some(window) if bytes as u64 / MOST_BYTES_PER_TOKEN > window => Err(Failure::new(
            Kind::ContextOverflow,
            format!("the prompt does not fit its window of {window} tokens"),
        )),
        _ => Ok(()),
    }
}

fn options(request: &Request<'_>) -> Value {
    // Without these, what does not fit is cut from the prompt, or pushed out while the model writes.
    let mut options = json!({"stream": true, "truncate": false, "shift": false});
    options["options"] = json!({"num_ctx": request.context_window});
    set(&mut options["options"], "temperature", request.temperature);
    set(&mut options["options"], "num_predict", request.max_output_tokens);
    match request.effort {
        Some(Effort::None) => options["think"] = false.into(),
        Some(effort) => options["think"] = effort.clamp(Effort::Low, Effort::High).name().into(),
        None => {}
    }
    options
}

fn messages<'a>(request: &'a Request<'_>) -> Vec<Message<'a>> {
    let mut messages = Vec::with_capacity(2 * request.turns.len() + 1);
    if !request.system.is_empty() {
        messages.push(Message::new("system", request.system, &[]));
    }
    for turn in &request.turns {
        let step = match turn {
            Turn::User(user) => {
                messages.push(Message::new("user", user.text.as_ref(), user.images));
                continue;
            }
            Turn::Assistant(step) => step,
        };
        let functions =
            step.calls.iter().map(|call| Function { name: &call.name, arguments: call.arguments });
        messages.push(Message {
            thinking: step.replay.map(|_| step.reasoning),
            tool_calls: functions.map(|function| ToolCall { function }).collect(),
            ..Message::new("assistant", step.text, &[])
        });
        for call in &step.calls {
            messages.push(Message {
                tool_name: Some(&call.name),
                ..Message::new("tool", call.result.text.as_ref(), &[])
            });
        }
        // Most models' templates show images only in the user's messages.
        messages.extend(step.pictures().map(|(caption, images)| Message::new("user", caption, images)));
    }
    messages
}
