//! A turn's events, as the lines of DraCode's log.

use std::{collections::HashMap, ops::ControlFlow, time::Duration};

use lair_protocol::{Ending, Event, NoticeLevel, ToolCall};
use serde_json::Value;

use super::{
    frames::{Frame, Status, Voice},
    prompts::Prompts,
};
use crate::hub::Handle;

pub(super) struct Turn<'a> {
    pub prompts: Prompts<'a>,
    voice: &'a Voice,
    steps: usize,
    /// The calls that have no result yet, as the log shows them.
    calls: HashMap<String, String>,
}

impl<'a> Turn<'a> {
    pub fn new(session: &'a Handle, voice: &'a Voice, patience: Duration) -> Self {
        Self { prompts: Prompts::new(session, voice, patience), voice, steps: 0, calls: HashMap::new() }
    }

    /// Breaks at the end of the turn.
    pub async fn report(&mut self, event: Event) -> ControlFlow<()> {
        match event {
            Event::AssistantMessage(reply) => {
                self.prompts.close();
                self.steps += 1;
                self.log("info", format!("ITERATION {}", self.steps)).await;
                if !reply.text.trim().is_empty() {
                    self.log("assistant", reply.text).await;
                }
            }
            Event::ToolCall(call) => {
                self.log("tool_call", format!("Tool: {}", describe(&call))).await;
                if let Some(text) = displayed(&call) {
                    self.log("display", text).await;
                }
                self.calls.insert(call.call_id.clone(), describe(&call));
            }
            Event::ToolResult(result) => {
                self.calls.remove(&result.call_id);
                self.log("tool_result", format!("Result: {}", result.content)).await;
            }
            Event::RequestOpened { request_id, call_id, question, subagent_call } => {
                let call = subagent_call.as_ref().map(describe).or_else(|| self.calls.get(&call_id).cloned());
                self.prompts.open_request(request_id, question, call).await;
            }
            Event::RequestAnswered { .. } => self.prompts.close(),
            Event::RelayMessage(message) => self.prompts.open_relay(&message).await,
            Event::CheckStarted { command } => self.log("info", format!("Checking: {command}")).await,
            Event::CheckFinished { passed: false, command, output } => {
                self.log("warning", format!("Check failed: {command}\n{output}")).await
            }
            Event::Notice { level: NoticeLevel::Info, text } => self.log("info", text).await,
            Event::Notice { text, .. } => {
                self.log("warning", text).await;
                self.prompts.repeat_relay().await;
            }
            Event::ReplyDiscarded { reason } => self.log("warning", reason).await,
            Event::TurnFinished { reason, text, .. } => {
                let frame = match reason {
                    Ending::Done => Frame::new(Status::Completed).data(text),
                    _ => Frame::error(text),
                };
                self.voice.say(frame).await;
                return ControlFlow::Break(());
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }

    async fn log(&self, message_type: &'static str, message: String) {
        self.voice.say(Frame::stream(message_type, message)).await;
    }
}

fn describe(call: &ToolCall) -> String {
    format!("{}({})", call.name, Value::Object(call.arguments.clone()))
}

fn displayed(call: &ToolCall) -> Option<String> {
    let field = |name| call.arguments.get(name).and_then(Value::as_str);
    let text = field("text").filter(|_| call.name == "display_text")?;
    Some(field("title").map_or_else(|| text.to_owned(), |title| format!("{title}\n{text}")))
}
