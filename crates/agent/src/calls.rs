//! Running a reply's calls, so that each gets exactly one result.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use async_trait::async_trait;
use futures_util::{StreamExt, stream::FuturesOrdered};
use lair_protocol::{
    Answer, Arguments, Event, MAX_RESULT_BYTES, Question, Stream, Tool, ToolCall, ToolContext, ToolError,
    ToolOutput, ToolResult,
};
use tokio_util::sync::CancellationToken;

use crate::{
    Agent, Change, LogError,
    conversation::OpenRequest,
    masking::refuse_masks,
    repeats::{Repeats, Trace},
    size::clip,
    turn::{Halt, Turn},
};

/// Read-only calls that run side by side.
const MAX_CONCURRENT: usize = 16;
/// How long an interrupted tool has to return what it has.
const GRACE: Duration = Duration::from_millis(100);
/// What is kept of a result when the disk is all but full.
const BRIEF_BYTES: usize = 300;

const NOT_RUN: &str = "Not run: the turn stopped before this call.";
const INTERRUPTED: &str = "Interrupted by the user. It may have done part of its work.";
const OUTCOME_UNKNOWN: &str = "Outcome unknown: lair stopped while this call was under way. It may have done all, \
                               part or none of its work, so check before you repeat it.";

impl Turn<'_> {
    /// Runs neighbouring read-only calls together, likewise delegations, and every other call alone, in order.
    pub(crate) async fn run_calls(&self, calls: &[ToolCall], repeats: &mut Repeats) -> Result<(), Halt> {
        let is_read_only = |call: &ToolCall| self.agent.tools.is_read_only(&call.name);
        let delegates = |call: &ToolCall| self.agent.tools.delegates(&call.name);
        let groups =
            calls.chunk_by(|a, b| is_read_only(a) && is_read_only(b) || delegates(a) && delegates(b));
        for group in groups.flat_map(|group| group.chunks(MAX_CONCURRENT)) {
            let mut running: FuturesOrdered<_> = group.iter().map(|call| self.run_call(call)).collect();
            while let Some((result, trace)) = running.next().await {
                repeats.note(trace);
                self.record_result(result)?;
            }
        }
        if self.interrupt.is_cancelled() {
            return Err(Halt::interrupted());
        }
        repeats.end_step()?.map_or(Ok(()), |warning| Ok(self.tell_model(warning)?))
    }

    /// If the disk has no room for a result, it may have for its two ends. The turn stops either way.
    fn record_result(&self, result: ToolResult) -> Result<(), LogError> {
        let commit = |result: ToolResult| {
            // A request that a crash left open is moot if its call was settled without asking.
            let moot = self.log.conversation().open_request().filter(|it| it.call_id == result.call_id);
            self.log.commit(moot.map(withdrawn).into_iter().chain([Event::ToolResult(result)]).collect())
        };
        let brief = ToolResult {
            call_id: result.call_id.clone(),
            name: result.name.clone(),
            is_error: result.is_error,
            content: clip(&result.content, BRIEF_BYTES).into_owned(),
            ..ToolResult::default()
        };
        commit(result).inspect_err(|_| drop(commit(brief)))
    }

    /// The call's result, and its trace unless it only waited for something else.
    async fn run_call(&self, call: &ToolCall) -> (ToolResult, Option<Trace>) {
        // Argument checks, rules, approvals and hooks are about the tool that would act.
        let inner = lair_protocol::mcp::inner_call(call);
        let (mut result, trace) = match self.admit(&inner).await {
            Ok((tool, arguments, change)) => {
                let was_waiting = tool.is_waiting(&arguments);
                let mut result = result_of(call, self.execute(call, tool, &arguments, change).await);
                let trace = (!was_waiting).then(|| Trace::of(call, &result, |line| tool.is_incidental(line)));
                self.run_after_hooks(&inner, &mut result).await;
                (result, trace)
            }
            Err(refusal) => {
                self.agent.tools.tell_refused(&inner, &refusal);
                let result = failure(call, refusal);
                let trace = Trace::of(call, &result, |_| false);
                (result, Some(trace))
            }
        };
        self.mask(&mut result);
        let limit = self.result_limit().await;
        if result.content.len() > limit {
            result.content = clip(&result.content, limit).into_owned();
        }
        (result, trace)
    }

    /// Everything that stands between a call and its tool. The error is what the model is told.
    async fn admit(&self, call: &ToolCall) -> Result<(&dyn Tool, Arguments, Option<Change>), String> {
        let not_run = |_: Halt| NOT_RUN.to_owned();
        let (tool, arguments) = self.agent.tools.resolve(call)?;
        refuse_masks(tool, call)?;
        let needs = self.unless_interrupted(tool.needs(&arguments)).await.map_err(not_run)?;
        let change = Change::of(tool, &needs);
        self.approve(call, needs).await.map_err(not_run)??;
        if change.is_some() {
            self.clear_jobs(call).await.map_err(not_run)??;
        }
        self.unless_interrupted(self.find_secrets(call)).await.map_err(not_run)?;
        self.run_before_hooks(call).await.map_err(not_run)??;
        if let Some(change) = change {
            self.begin_change(call, change).await.map_err(not_run)??;
        }
        if self.interrupt.is_cancelled() { Err(NOT_RUN.to_owned()) } else { Ok((tool, arguments, change)) }
    }

    async fn execute(
        &self,
        call: &ToolCall,
        tool: &dyn Tool,
        arguments: &Arguments,
        change: Option<Change>,
    ) -> Result<ToolOutput, ToolError> {
        let context = CallContext { turn: self, call, change, has_answer: AtomicBool::new(false) };
        if tool.delegates() {
            // The subagent gives its own calls their time, and must then close its log.
            return tool.run(arguments, &context).await;
        }
        let _alone = self.turn_to_write(call).await;
        let out_of_time = async {
            self.interrupt.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        let outcome = tokio::select! {
            biased;
            outcome = tool.run(arguments, &context) => outcome,
            () = out_of_time => Err(ToolError(INTERRUPTED.to_owned())),
        };
        if let Some(change) = change {
            self.agent.checkpoints.after(change).await;
        }
        self.find_new_secrets(call).await;
        // A password that the user gives in answer to a question is meant for the model.
        if !context.has_answer.load(Ordering::Relaxed) {
            self.agent
                .secrets
                .learn(outcome.as_ref().map_or_else(|error| &error.0, |output| &output.content));
        }
        outcome
    }

    /// One result may take about a third of a small window. More would be summarised before the model read it.
    pub(crate) async fn result_limit(&self) -> usize {
        let window = self.window().await.ok().flatten().and_then(|tokens| usize::try_from(tokens).ok());
        window.unwrap_or(usize::MAX).clamp(2_000, MAX_RESULT_BYTES)
    }
}

impl Agent {
    /// Runs a call that no model made, past the same rules, approvals and hooks. The log gets no call or result.
    pub async fn call(&self, call: &ToolCall, interrupt: &CancellationToken) -> ToolResult {
        Turn::new(self, interrupt).run_call(call).await.0
    }

    /// Whether the next call was waiting for the user, and has done nothing that must not be done twice.
    pub(crate) fn is_waiting(&self) -> bool {
        let conversation = self.log.conversation();
        let Some(request) = conversation.open_request() else { return false };
        if conversation.unanswered().iter().any(|call| conversation.has_delegated(&call.call_id)) {
            return false;
        }
        let is_approval = matches!(request.question, Question::Approval { .. });
        conversation.unanswered().iter().any(|call| {
            call.call_id == request.call_id && (is_approval || self.tools.asks_before_acting(&call.name))
        })
    }

    /// The events that close whatever a crash or a failure left open. Nothing is run again.
    pub(crate) fn settle_leftovers(&self) -> Vec<Event> {
        let is_waiting = self.is_waiting();
        let conversation = self.log.conversation();
        let dropped = conversation.open_request().map(withdrawn);
        // A result is committed before the next call starts, so only the first can have changed anything,
        // and the delegations that ran beside it.
        let results = conversation.unanswered().into_iter().enumerate().map(|(index, call)| {
            let may_have_run = index == 0 && !is_waiting && call.malformed.is_none()
                || conversation.has_delegated(&call.call_id);
            Event::ToolResult(failure(&call, if may_have_run { OUTCOME_UNKNOWN } else { NOT_RUN }))
        });
        dropped.into_iter().chain(results).collect()
    }
}

fn withdrawn(request: OpenRequest) -> Event {
    let answer = Answer::Deny { reason: Some("its call no longer waits".to_owned()) };
    Event::RequestAnswered { request_id: request.request_id, answer }
}

fn result_of(call: &ToolCall, outcome: Result<ToolOutput, ToolError>) -> ToolResult {
    let (is_error, output) = match outcome {
        Ok(output) => (false, output),
        Err(ToolError(text)) => (true, ToolOutput::text(text)),
    };
    let ToolOutput { content, images, diff, .. } = output;
    ToolResult { call_id: call.call_id.clone(), name: call.name.clone(), is_error, content, images, diff }
}

fn failure(call: &ToolCall, text: impl Into<String>) -> ToolResult {
    result_of(call, Err(ToolError(text.into())))
}

struct CallContext<'a> {
    turn: &'a Turn<'a>,
    call: &'a ToolCall,
    has_answer: AtomicBool,
    change: Option<Change>,
}

#[async_trait]
impl ToolContext for CallContext<'_> {
    fn call_id(&self) -> &str {
        &self.call.call_id
    }

    fn output(&self, stream: Stream, text: &str) {
        self.turn.log.emit(Event::ToolOutput {
            call_id: self.call.call_id.clone(),
            stream,
            text: text.to_owned(),
        });
    }

    async fn ask(&self, question: &str, context: Option<&str>) -> Option<String> {
        if !self.turn.agent.user.is_present() {
            return None;
        }
        let question =
            Question::Question { question: question.to_owned(), context: context.map(str::to_owned) };
        self.has_answer.store(true, Ordering::Relaxed);
        // What the user changes while the question is open is not the call's doing.
        if let Some(change) = self.change {
            self.turn.agent.checkpoints.after(change).await;
        }
        let answer = self.turn.ask(self.call, question).await;
        if let Some(change) = self.change {
            self.turn.try_to_save(change).await.ok()?;
        }
        match answer {
            Ok(Answer::Text { text }) => Some(text),
            _ => None,
        }
    }

    async fn delegate(&self, agent: Option<&str>, task: &str) -> Result<ToolOutput, ToolError> {
        self.turn.delegate(&self.call.call_id, agent, task).await
    }

    fn interrupted(&self) -> &CancellationToken {
        self.turn.interrupt
    }
}
