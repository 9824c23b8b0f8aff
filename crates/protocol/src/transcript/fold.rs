//! The fold itself. It keeps only what is still open, so that following a long session costs little memory.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Call, CallStatus, Check, Exchange, Item, Subagent};
use crate::{
    Action, Answer, Author, Context, Describer, Event, NoticeLevel, Receipt, Reply, ToolCall, ToolResult,
    Usage, Wait, text::keep_tail,
};

/// What an event changes in a transcript.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Update {
    TurnStarted,
    /// More of the reply under way. A reply that was not streamed comes as one piece, just before its item.
    Reasoning {
        text: String,
    },
    Text {
        text: String,
    },
    /// The pieces since the last reply are void.
    ReplyDiscarded {
        reason: String,
    },
    /// The model is asked again in this many seconds. The last of a countdown has 0.
    RetryCountdown {
        seconds: u64,
    },
    /// A finished item of any kind but a call.
    Added {
        item: Item,
    },
    /// The item just added is the user's message that began this turn, counted from 1.
    TurnOpened {
        turn: usize,
    },
    /// A call is new or has changed. This is all of it, as it is now.
    Call {
        step: Step,
        call: Box<Call>,
    },
    /// More output of a call or, with an empty `call_id`, of a check or the user's own command.
    Output {
        call_id: String,
        text: String,
    },
    CheckStarted {
        command: String,
    },
    /// The turn needs a person. After a restart, the same wait is announced again.
    Waiting {
        waiting: Box<Waiting>,
    },
    /// The wait is over, with this answer if it was for one.
    WaitEnded {
        answer: Option<Answer>,
    },
    /// To be added to what the session has used.
    Spent {
        usage: Usage,
    },
    /// An undo or a redo has changed which items there are. Only a replay of the log can tell how.
    Rewound,
}

/// What has just happened to a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Queued,
    /// It is now the first call without a result. Calls that run side by side still start and finish in order here.
    Started,
    Asked,
    Answered,
    Delegated,
    Finished,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Waiting {
    pub wait: Wait,
    /// The call that a request is about, which may be a subagent's.
    pub action: Option<Action>,
    /// Whether it is an approval that, on a server, only the operator may give.
    pub needs_operator: bool,
}

#[derive(Default)]
pub struct Fold {
    describer: Describer,
    /// The calls without a result, in the order in which they run.
    calls: Vec<Call>,
    check: Option<Check>,
    /// Of the turn's last proof.
    receipt: Option<Receipt>,
    waiting: Option<Waiting>,
    context: Option<(String, String)>,
    turns: usize,
    /// Whether the last turn has had no message of the user's yet.
    lacks_opener: bool,
    has_text: bool,
    has_reasoning: bool,
    updates: Vec<Update>,
}

impl Fold {
    pub fn new(describer: Describer) -> Self {
        Self { describer, ..Self::default() }
    }

    pub fn open_calls(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter()
    }

    /// The check that is running.
    pub fn check(&self) -> Option<&Check> {
        self.check.as_ref()
    }

    pub fn waiting(&self) -> Option<&Waiting> {
        self.waiting.as_ref()
    }

    /// Takes the next event, stored or live.
    pub fn apply(&mut self, event: &Event) -> Vec<Update> {
        let wait = Wait::after(event);
        if wait == Some(None) {
            self.end_wait(event);
        }
        self.apply_to_reply(event);
        self.apply_to_calls(event);
        self.apply_to_turn(event);
        if let Some(Some(wait)) = wait {
            self.begin_wait(wait);
        }
        self.updates.extend(event.usage().map(|usage| Update::Spent { usage }));
        std::mem::take(&mut self.updates)
    }

    fn apply_to_reply(&mut self, event: &Event) {
        match event {
            Event::ReasoningDelta { text } => {
                self.has_reasoning = true;
                self.updates.push(Update::Reasoning { text: text.clone() });
            }
            Event::TextDelta { text } => {
                self.has_text = true;
                self.updates.push(Update::Text { text: text.clone() });
            }
            Event::ReplyDiscarded { reason } => {
                self.forget_reply();
                self.updates.push(Update::ReplyDiscarded { reason: reason.clone() });
            }
            &Event::RetryCountdown { seconds } => self.updates.push(Update::RetryCountdown { seconds }),
            Event::AssistantMessage(Reply { text, reasoning, .. }) => {
                if !self.has_reasoning && !self.has_text && !reasoning.is_empty() {
                    self.updates.push(Update::Reasoning { text: reasoning.clone() });
                }
                if !self.has_text && !text.is_empty() {
                    self.updates.push(Update::Text { text: text.clone() });
                }
                self.forget_reply();
                self.add(Item::Reply { text: text.clone(), reasoning: reasoning.clone() });
            }
            _ => {}
        }
    }

    fn apply_to_calls(&mut self, event: &Event) {
        match event {
            Event::ToolCall(call) => self.queue(call),
            Event::ToolOutput { call_id, text, .. } => {
                let call =
                    self.calls.iter_mut().find(|call| call.id() == call_id).map(|call| &mut call.output);
                if let Some(output) = call.or(self.check.as_mut().map(|check| &mut check.output)) {
                    keep_tail(output, text);
                }
                self.updates.push(Update::Output { call_id: call_id.clone(), text: text.clone() });
            }
            Event::SubagentStarted { call_id, session_id, agent } => {
                self.change(call_id, Step::Delegated, |call| {
                    call.status = CallStatus::Running;
                    call.subagent = Some(Subagent { session_id: *session_id, agent: agent.clone() });
                })
            }
            Event::ToolResult(result) => self.finish(result),
            _ => {}
        }
    }

    fn apply_to_turn(&mut self, event: &Event) {
        match event {
            Event::TurnStarted { resumed } => {
                if !resumed {
                    (self.turns, self.lacks_opener) = (self.turns + 1, true);
                }
                self.receipt = None;
                self.updates.push(Update::TurnStarted);
                self.start_next();
            }
            Event::ContextSet(context) => self.set_context(context),
            Event::UserMessage(message) => {
                self.add(Item::Message(message.clone()));
                if message.author == Author::User && std::mem::take(&mut self.lacks_opener) {
                    self.updates.push(Update::TurnOpened { turn: self.turns });
                }
            }
            Event::CheckStarted { command } => {
                self.check = Some(Check { command: command.clone(), output: String::new(), passed: None });
                self.updates.push(Update::CheckStarted { command: command.clone() });
            }
            Event::CheckFinished { command, passed, output } => {
                self.check = None;
                self.add(Item::Check(Check {
                    command: command.clone(),
                    output: output.clone(),
                    passed: Some(*passed),
                }));
            }
            Event::Proof(proof) => {
                self.receipt = Some(proof.receipt());
                // Without it, a check would seem to pass and the turn to go on for no reason.
                if let Some(fault) = proof.fault_in_pass() {
                    self.add(Item::Notice {
                        level: NoticeLevel::Warning,
                        text: format!("Not accepted: the check {fault}."),
                    });
                }
            }
            Event::Compacted { summary, .. } => self.add(Item::Summary { text: summary.clone() }),
            Event::Notice { level, text } => self.add(Item::Notice { level: *level, text: text.clone() }),
            Event::Rewound { .. } => {
                self.calls.clear();
                self.updates.push(Update::Rewound);
            }
            Event::TurnFinished {
                reason,
                text,
                usage,
                denied,
                assumptions,
                unchecked,
                cut_short,
                is_plan,
                ..
            } => {
                if !cut_short.is_empty() {
                    self.apply_to_reply(&Event::AssistantMessage(Reply {
                        text: cut_short.clone(),
                        ..Reply::default()
                    }));
                }
                self.forget_reply();
                if let Some(unfinished) = self.check.take() {
                    self.add(Item::Check(unfinished));
                }
                let mut receipt = self.receipt.take().unwrap_or_default();
                receipt.lines.extend(unchecked.iter().map(|unchecked| unchecked.line(*reason)));
                receipt.lines.extend(assumptions.iter().map(|assumption| format!("Assumed: {assumption}")));
                receipt.list("Denied", &Vec::from_iter(denied.iter().map(|call| call.summary.clone())));
                if !receipt.is_empty() {
                    self.add(Item::Receipt(receipt));
                }
                self.add(Item::Ending {
                    reason: *reason,
                    text: text.clone(),
                    usage: *usage,
                    is_plan: *is_plan,
                });
            }
            _ => {}
        }
    }

    fn add(&mut self, item: Item) {
        self.updates.push(Update::Added { item });
    }

    fn forget_reply(&mut self) {
        (self.has_text, self.has_reasoning) = (false, false);
    }

    /// A new prompt or a new set of tools is of no interest to people.
    fn set_context(&mut self, Context { agent, model, .. }: &Context) {
        let before = self.context.replace((agent.clone(), model.clone()));
        if before != self.context {
            self.add(Item::Context {
                agent: agent.clone(),
                model: model.clone(),
                is_change: before.is_some(),
            });
        }
    }

    fn queue(&mut self, call: &ToolCall) {
        let call = Call {
            action: self.describer.action(call),
            status: CallStatus::Queued,
            output: String::new(),
            exchanges: Vec::new(),
            subagent: None,
            result: None,
        };
        self.updates.push(Update::Call { step: Step::Queued, call: Box::new(call.clone()) });
        self.calls.push(call);
        if self.calls.len() == 1 {
            self.start_next();
        }
    }

    fn start_next(&mut self) {
        let Some(next) = self.calls.first_mut() else { return };
        if next.status == CallStatus::Queued {
            next.status = CallStatus::Running;
        }
        self.updates.push(Update::Call { step: Step::Started, call: Box::new(next.clone()) });
    }

    fn finish(&mut self, result: &ToolResult) {
        let Some(position) = self.calls.iter().position(|call| call.id() == result.call_id) else { return };
        let call = self.calls.remove(position);
        let is_denied = call.exchanges.iter().any(|it| it.subagent_action.is_none() && it.is_denied());
        let status = match (result.is_error, is_denied) {
            (false, _) => CallStatus::Done,
            (true, false) => CallStatus::Failed,
            (true, true) => CallStatus::Denied,
        };
        let call = Box::new(Call { status, output: String::new(), result: Some(result.clone()), ..call });
        self.updates.push(Update::Call { step: Step::Finished, call });
        if position == 0 {
            self.start_next();
        }
    }

    fn change(&mut self, call_id: &str, step: Step, change: impl FnOnce(&mut Call)) {
        if let Some(call) = self.calls.iter_mut().find(|call| call.id() == call_id) {
            change(call);
            self.updates.push(Update::Call { step, call: Box::new(call.clone()) });
        }
    }

    fn begin_wait(&mut self, wait: Wait) {
        let mut action = None;
        if let Wait::Request { request_id, call_id, question, subagent_call } = &wait {
            let subagent_action = subagent_call.as_ref().map(|call| self.describer.action(call));
            self.change(call_id, Step::Asked, |call| {
                action = Some(subagent_action.clone().unwrap_or_else(|| call.action.clone()));
                call.status = CallStatus::Waiting;
                // A request that is opened again after a restart replaces the one that was never answered.
                call.exchanges.pop_if(|last| last.answer.is_none());
                let (request_id, question) = (request_id.clone(), question.clone());
                call.exchanges.push(Exchange { request_id, question, subagent_action, answer: None });
            });
        }
        let needs_operator =
            matches!(&wait, Wait::Request { question, .. } if question.operators_permission().is_some());
        let waiting = self.waiting.insert(Waiting { wait, action, needs_operator }).clone();
        self.updates.push(Update::Waiting { waiting: Box::new(waiting) });
    }

    fn end_wait(&mut self, event: &Event) {
        let Some(Waiting { wait, .. }) = self.waiting.take() else { return };
        let answer = match event {
            Event::RequestAnswered { answer, .. } => Some(answer.clone()),
            _ => None,
        };
        if let Wait::Request { call_id, .. } = wait {
            self.change(&call_id, Step::Answered, |call| {
                call.status = CallStatus::Running;
                if let Some(exchange) = call.exchanges.last_mut() {
                    exchange.answer.clone_from(&answer);
                }
            });
        }
        self.updates.push(Update::WaitEnded { answer });
    }
}
