//! From the transcript that follows a user's message to the chunks of the assistant's.

use std::collections::HashSet;

use lair_protocol::{
    Action, Answer, Event, Question, ToolCall,
    transcript::{self, Call, CallStatus, Fold, Item, Update},
};
use serde_json::{Value, json};

use super::{
    chunk::{Approvals, Chunk},
    prose::Prose,
};

/// Clients of this protocol recognise a question by this name.
const ASK_USER: &str = "ask_user";

#[derive(Default)]
pub(super) struct Translator {
    approvals: Approvals,
    fold: Fold,
    out: Vec<Chunk>,
    step: Step,
    reasoning: Prose,
    text: Prose,
    /// The open calls that the client has. Each is shown only when its turn comes, because a client sends no answer
    /// while a call of its last step is unsettled.
    shown: HashSet<String>,
    asked: Option<Asked>,
}

#[derive(Default, PartialEq)]
enum Step {
    #[default]
    None,
    Replying,
    Calling,
}

/// A call as a client knows it.
#[derive(Clone)]
pub(crate) struct ToolPart {
    pub id: String,
    pub name: String,
    pub input: Value,
}

/// What the turn waits for.
#[derive(Clone)]
pub(crate) struct Asked {
    pub request_id: String,
    /// A request that cannot be shown on a call of the session's, such as a subagent's, has a part with its own id.
    pub part: ToolPart,
    pub is_approval: bool,
}

impl ToolPart {
    fn of(action: &Action) -> Self {
        let ToolCall { call_id, name, arguments, .. } = action.call.clone();
        Self { id: call_id, name, input: arguments.into() }
    }

    fn chunk(&self) -> Chunk {
        let Self { id, name, input } = self.clone();
        Chunk::ToolInputAvailable { tool_call_id: id, tool_name: name, input }
    }
}

impl Translator {
    pub fn new(approvals: Approvals) -> Self {
        Self { approvals, reasoning: Prose::reasoning(), ..Self::default() }
    }

    pub fn asked(&self) -> Option<&Asked> {
        self.asked.as_ref()
    }

    pub fn translate(&mut self, event: &Event) -> Vec<Chunk> {
        self.fold.apply(event).into_iter().for_each(|update| self.take(update));
        std::mem::take(&mut self.out)
    }

    fn take(&mut self, update: Update) {
        match update {
            Update::Reasoning { text } => {
                self.begin_reply();
                self.reasoning.hear(&text, &mut self.out);
            }
            Update::Text { text } => {
                self.begin_reply();
                self.reasoning.close(&mut self.out);
                self.text.hear(&text, &mut self.out);
            }
            Update::ReplyDiscarded { reason } => {
                self.reasoning.begin_again();
                self.text.begin_again();
                self.out.push(Chunk::DataRetry { data: json!({"reason": reason}), transient: true });
            }
            Update::Added { item: Item::Reply { text, reasoning } } => {
                self.begin_reply();
                self.reasoning.finish(&reasoning, &mut self.out);
                self.text.finish(&text, &mut self.out);
                self.step = Step::Calling;
            }
            Update::Added { item: Item::Ending { .. } } => self.end_step(),
            Update::Output { call_id, text } if !call_id.is_empty() => {
                let data = json!({"toolCallId": call_id, "text": text});
                self.out.push(Chunk::DataToolOutput { data, transient: true });
            }
            Update::Call { step: transcript::Step::Started, call } if self.asked.is_none() => {
                self.show(&call)
            }
            Update::Call { step: transcript::Step::Asked, call } => self.ask(&call),
            Update::Call { step: transcript::Step::Finished, call } => self.settle(*call),
            Update::WaitEnded { answer } => self.take_answer(answer),
            _ => {}
        }
    }

    fn begin_reply(&mut self) {
        if self.step != Step::Replying {
            self.begin_step(Step::Replying);
        }
    }

    fn begin_step(&mut self, step: Step) {
        self.end_step();
        self.out.push(Chunk::StartStep);
        self.step = step;
    }

    fn end_step(&mut self) {
        self.reasoning.forget(&mut self.out);
        self.text.forget(&mut self.out);
        if std::mem::take(&mut self.step) != Step::None {
            self.out.push(Chunk::FinishStep);
        }
    }

    fn show(&mut self, call: &Call) {
        if self.shown.insert(call.id().to_owned()) {
            self.out.push(ToolPart::of(&call.action).chunk());
        }
    }

    fn settle(&mut self, call: Call) {
        self.show(&call);
        self.shown.remove(call.id());
        let (tool_call_id, content) = (call.id().to_owned(), call.result.unwrap_or_default().content);
        self.out.push(match call.status {
            CallStatus::Denied => self.denial(tool_call_id),
            CallStatus::Failed => Chunk::ToolOutputError { tool_call_id, error_text: content },
            _ => {
                let object = serde_json::from_str(&content).map(Value::Object);
                Chunk::ToolOutputAvailable { tool_call_id, output: object.unwrap_or(content.into()) }
            }
        });
    }

    fn ask(&mut self, call: &Call) {
        let Some(transcript::Exchange { request_id, question, subagent_action, .. }) = call.exchanges.last()
        else {
            return;
        };
        // A restart opens a request again, and the client has it already.
        if self.asked().is_some_and(|asked| asked.request_id == *request_id) {
            return;
        }
        let is_approval = matches!(question, Question::Approval { .. });
        let is_on_call = subagent_action.is_none()
            && call.exchanges.len() == 1
            && (is_approval || call.action.call.name == ASK_USER);
        let id = request_id.to_owned();
        let part = match question {
            _ if is_on_call => ToolPart::of(&call.action),
            Question::Question { question, context } => ToolPart {
                id,
                name: ASK_USER.to_owned(),
                input: json!({"question": question, "context": context}),
            },
            _ => ToolPart { id, ..ToolPart::of(subagent_action.as_ref().unwrap_or(&call.action)) },
        };
        if !is_on_call || self.fold.open_calls().next().is_some_and(|first| first.id() != call.id()) {
            // A new step is begun, because a client sends no answer while its last step has unsettled calls.
            self.begin_step(Step::Calling);
        }
        if is_on_call {
            self.show(call)
        } else {
            self.out.push(part.chunk())
        }
        if let (Question::Approval { permissions, .. }, Approvals::Request) = (question, self.approvals) {
            let needs: Vec<_> = permissions.iter().map(ToString::to_string).collect();
            let data = json!({"toolCallId": part.id, "needs": needs});
            let (approval_id, tool_call_id) = (request_id.to_owned(), part.id.clone());
            self.out.push(Chunk::DataPermissions { data, transient: true });
            self.out.push(Chunk::ToolApprovalRequest { approval_id, tool_call_id });
        }
        self.end_step();
        self.asked = Some(Asked { request_id: request_id.to_owned(), part, is_approval });
    }

    /// A request that is shown on its call is settled by that call's result. Any other has a part to settle here.
    fn take_answer(&mut self, answer: Option<Answer>) {
        let Some((Asked { part, is_approval, .. }, answer)) = self.asked.take().zip(answer) else { return };
        if self.shown.contains(&part.id) {
            return;
        }
        let is_denied = is_approval && !matches!(answer, Answer::Approve { .. });
        let tool_call_id = part.id;
        self.out.push(match answer {
            _ if is_denied => self.denial(tool_call_id),
            Answer::Text { text } => Chunk::ToolOutputAvailable { tool_call_id, output: json!(text) },
            Answer::Approve { .. } => Chunk::ToolOutputAvailable { tool_call_id, output: json!("Approved.") },
            _ => Chunk::ToolOutputError { tool_call_id, error_text: "Not answered.".to_owned() },
        });
    }

    fn denial(&self, tool_call_id: String) -> Chunk {
        match self.approvals {
            Approvals::Request => Chunk::ToolOutputDenied { tool_call_id },
            Approvals::Output => {
                Chunk::ToolOutputAvailable { tool_call_id, output: json!("Denied by the user.") }
            }
        }
    }
}
