//! From the events that follow a user's message to the chunks of the assistant's.

use std::collections::VecDeque;

use lair_protocol::{Answer, Event, Question, ToolCall, ToolResult, mcp::inner_call};
use serde_json::{Value, json};

use super::{
    chunk::{Approvals, Chunk},
    prose::Prose,
};

const ASK_USER: &str = "ask_user";

#[derive(Default)]
pub(super) struct Translator {
    approvals: Approvals,
    out: Vec<Chunk>,
    step: Step,
    reasoning: Prose,
    text: Prose,
    /// Those without a result. Each is shown only when its turn comes, as a client sends no answer while a call of
    /// its last step is unsettled.
    calls: VecDeque<Call>,
    asked: Option<Asked>,
}

#[derive(Default, PartialEq)]
enum Step {
    #[default]
    None,
    Replying,
    Calling,
}

struct Call {
    part: ToolPart,
    is_shown: bool,
    was_asked: bool,
    is_denied: bool,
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
    fn of(call: &ToolCall) -> Self {
        let ToolCall { call_id, name, arguments, .. } = inner_call(call).into_owned();
        Self { id: call_id, name, input: arguments.into() }
    }

    fn chunk(&self) -> Chunk {
        let Self { id, name, input } = self.clone();
        Chunk::ToolInputAvailable { tool_call_id: id, tool_name: name, input }
    }
}

impl Call {
    fn show(&mut self) -> Option<Chunk> {
        (!std::mem::replace(&mut self.is_shown, true)).then(|| self.part.chunk())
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
        match event {
            Event::ReasoningDelta { text } => {
                self.begin_reply();
                self.reasoning.hear(text, &mut self.out);
            }
            Event::TextDelta { text } => {
                self.begin_reply();
                self.reasoning.close(&mut self.out);
                self.text.hear(text, &mut self.out);
            }
            Event::ReplyDiscarded { reason } => {
                self.reasoning.begin_again();
                self.text.begin_again();
                self.out.push(Chunk::DataRetry { data: json!({"reason": reason}), transient: true });
            }
            Event::AssistantMessage(reply) => {
                self.begin_reply();
                self.reasoning.finish(&reply.reasoning, &mut self.out);
                self.text.finish(&reply.text, &mut self.out);
                self.step = Step::Calling;
            }
            Event::ToolCall(call) => {
                let part = ToolPart::of(call);
                self.calls.push_back(Call { part, is_shown: false, was_asked: false, is_denied: false });
                self.show_next_call();
            }
            Event::ToolOutput { call_id, text, .. } if !call_id.is_empty() => {
                let data = json!({"toolCallId": call_id, "text": text});
                self.out.push(Chunk::DataToolOutput { data, transient: true });
            }
            Event::ToolResult(result) => self.settle(result),
            // A restart opens a request again.
            Event::RequestOpened { request_id, .. }
                if self.asked().is_some_and(|asked| asked.request_id == *request_id) => {}
            Event::RequestOpened { request_id, call_id, question, subagent_call } => {
                self.ask(request_id, call_id, question, subagent_call.as_ref())
            }
            Event::RequestAnswered { answer, .. } => self.take_answer(answer),
            Event::TurnFinished { .. } => self.end_step(),
            _ => {}
        }
        std::mem::take(&mut self.out)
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

    fn show_next_call(&mut self) {
        if self.asked.is_none() {
            self.out.extend(self.calls.front_mut().and_then(Call::show));
        }
    }

    fn place_of(&self, call_id: &str) -> Option<usize> {
        self.calls.iter().position(|call| call.part.id == call_id)
    }

    fn settle(&mut self, result: &ToolResult) {
        let Some(mut call) = self.place_of(&result.call_id).and_then(|place| self.calls.remove(place)) else {
            return;
        };
        self.out.extend(call.show());
        let (tool_call_id, content) = (call.part.id, result.content.clone());
        self.out.push(match (call.is_denied, result.is_error) {
            (true, _) => self.denial(tool_call_id),
            (_, true) => Chunk::ToolOutputError { tool_call_id, error_text: content },
            _ => {
                let object = serde_json::from_str(&content).map(Value::Object);
                Chunk::ToolOutputAvailable { tool_call_id, output: object.unwrap_or(content.into()) }
            }
        });
        self.show_next_call();
    }

    fn ask(&mut self, request_id: &str, call_id: &str, question: &Question, inner: Option<&ToolCall>) {
        let Some(place) = self.place_of(call_id) else { return };
        let is_approval = matches!(question, Question::Approval { .. });
        let Call { part, was_asked, .. } = &self.calls[place];
        let is_on_call = inner.is_none() && !was_asked && (is_approval || part.name == ASK_USER);
        let id = request_id.to_owned();
        let part = match question {
            _ if is_on_call => part.clone(),
            Question::Question { question, context } => ToolPart {
                id,
                name: ASK_USER.to_owned(),
                input: json!({"question": question, "context": context}),
            },
            _ => ToolPart { id, ..inner.map_or_else(|| part.clone(), ToolPart::of) },
        };
        if place > 0 || !is_on_call {
            // Leaves the unsettled calls behind.
            self.begin_step(Step::Calling);
        }
        self.calls[place].was_asked = true;
        self.out.extend(if is_on_call { self.calls[place].show() } else { Some(part.chunk()) });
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

    fn take_answer(&mut self, answer: &Answer) {
        let Some(Asked { part, is_approval, .. }) = self.asked.take() else { return };
        let is_denied = is_approval && !matches!(answer, Answer::Approve { .. });
        if let Some(place) = self.place_of(&part.id) {
            self.calls[place].is_denied = is_denied;
            return;
        }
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
