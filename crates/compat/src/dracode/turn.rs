//! A turn's transcript, as the lines of DraCode's log.

use std::ops::ControlFlow;

use lair_protocol::{
    Action, Description, Ending, NoticeLevel, Wait,
    transcript::{Call, Check, Item, Step, Update, Waiting},
};
use lair_server::hub::Handle;
use serde_json::Value;

use super::{
    frames::{Frame, FrameSender, Status},
    prompts::Prompts,
};

pub(super) struct Turn<'a> {
    pub prompts: Prompts<'a>,
    sender: &'a FrameSender,
    steps: usize,
}

impl<'a> Turn<'a> {
    pub fn new(session: &'a Handle, sender: &'a FrameSender) -> Self {
        Self { prompts: Prompts::new(session, sender), sender, steps: 0 }
    }

    /// Sends the lines for an update, and returns `Break` at the end of the turn.
    pub async fn report(&mut self, update: Update) -> ControlFlow<()> {
        match update {
            Update::Added { item } => return self.report_item(item).await,
            Update::Call { step, call } => self.report_call(step, &call).await,
            Update::Waiting { waiting } => match *waiting {
                Waiting { wait: Wait::Request { request_id, question, .. }, action, .. } => {
                    self.prompts.open_request(request_id, question, action.as_ref().map(signature)).await
                }
                Waiting { wait: Wait::Relay(message), .. } => self.prompts.open_relay(&message).await,
            },
            Update::WaitEnded { .. } => self.prompts.close(),
            Update::CheckStarted { command } => self.log("info", format!("Checking: {command}")).await,
            Update::ReplyDiscarded { reason } => self.log("warning", reason).await,
            _ => {}
        }
        ControlFlow::Continue(())
    }

    async fn report_item(&mut self, item: Item) -> ControlFlow<()> {
        match item {
            Item::Reply { text, .. } => {
                self.steps += 1;
                self.log("info", format!("ITERATION {}", self.steps)).await;
                if !text.trim().is_empty() {
                    self.log("assistant", text).await;
                }
            }
            Item::Check(Check { passed: Some(false), command, output }) => {
                self.log("warning", format!("Check failed: {command}\n{output}")).await
            }
            Item::Receipt(receipt) if receipt.verdict.is_some() => self.log("info", receipt.to_text()).await,
            Item::Notice { level: NoticeLevel::Info, text } => self.log("info", text).await,
            Item::Notice { text, .. } => {
                self.log("warning", text).await;
                self.prompts.repeat_relay().await;
            }
            Item::Ending { reason, text, .. } => {
                let frame = match reason {
                    Ending::Done => Frame::new(Status::Completed).data(text),
                    _ => Frame::error(text),
                };
                self.sender.send(frame).await;
                return ControlFlow::Break(());
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }

    async fn report_call(&self, step: Step, call: &Call) {
        match (step, &call.result) {
            (Step::Queued, _) => {
                self.log("tool_call", format!("Tool: {}", signature(&call.action))).await;
                if let Description { subject: title, markdown: Some(text), .. } = call.description() {
                    let text = if title.is_empty() { text.clone() } else { format!("{title}\n{text}") };
                    self.log("display", text).await;
                }
            }
            (Step::Finished, Some(result)) => {
                self.log("tool_result", format!("Result: {}", result.content)).await
            }
            _ => {}
        }
    }

    async fn log(&self, message_type: &'static str, message: String) {
        self.sender.send(Frame::stream(message_type, message)).await;
    }
}

/// A call in the form that DraCode's clients expect.
fn signature(Action { call, .. }: &Action) -> String {
    format!("{}({})", call.name, Value::Object(call.arguments.clone()))
}
