//! Running a reply's calls, so that each gets exactly one result.

use futures_util::{StreamExt, stream::FuturesOrdered};
use lair_protocol::text::clip;
use lair_protocol::{Answer, Event, MAX_RESULT_BYTES, Question, ToolCall, ToolResult};

use crate::{
    Agent, LogError,
    conversation::{History, OpenRequest},
    repeats::Repeats,
    runner::{NOT_RUN, clipped, failure},
    turn::{Halt, Turn},
};

/// Read-only calls that run side by side.
const MAX_CONCURRENT: usize = 16;
/// What is kept of a result when the disk is all but full.
const BRIEF_BYTES: usize = 300;

const OUTCOME_UNKNOWN: &str = "Outcome unknown: lair stopped while this call was under way. It may have done all, \
                               part or none of its work, so check before you repeat it.";

impl Turn<'_> {
    /// Runs neighbouring read-only calls together, likewise delegations, and every other call alone, in order.
    pub(crate) async fn run_calls(&self, calls: &[ToolCall], repeats: &mut Repeats) -> Result<(), Halt> {
        let tools = &self.agent.runner.tools;
        let is_read_only = |call: &ToolCall| tools.get(&call.name).is_some_and(|tool| tool.is_read_only());
        let delegates = |call: &ToolCall| tools.get(&call.name).is_some_and(|tool| tool.delegates());
        let limit = self.result_limit().await;
        let groups =
            calls.chunk_by(|a, b| is_read_only(a) && is_read_only(b) || delegates(a) && delegates(b));
        for group in groups.flat_map(|group| group.chunks(MAX_CONCURRENT)) {
            let mut running: FuturesOrdered<_> =
                group.iter().map(|call| self.calls.run(call, Some(self))).collect();
            while let Some((result, trace)) = running.next().await {
                repeats.note(trace);
                self.record_result(clipped(result, limit))?;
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
            let open = self.log.conversation().history.open_request.clone();
            let moot = open.as_ref().filter(|request| request.call_id == result.call_id).map(withdrawn);
            self.log.commit(moot.into_iter().chain([Event::ToolResult(result)]).collect())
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

    /// One result may take about a third of a small window. More would be summarised before the model read it.
    pub(crate) async fn result_limit(&self) -> usize {
        let window = self.window().await.ok().flatten().and_then(|tokens| usize::try_from(tokens).ok());
        window.unwrap_or(usize::MAX).clamp(2_000, MAX_RESULT_BYTES)
    }
}

impl Agent {
    /// Whether the next call was waiting for the user, and has done nothing that must not be done twice.
    pub(crate) fn is_waiting(&self) -> bool {
        let History { open_request, unanswered, delegated, .. } = &self.runner.log.conversation().history;
        let Some(request) = open_request else { return false };
        if unanswered.iter().any(|call| delegated.contains(&call.call_id)) {
            return false;
        }
        let is_approval = matches!(request.question, Question::Approval { is_mid_call: false, .. });
        let asks_first = |name| self.runner.tools.get(name).is_some_and(|tool| tool.asks_before_acting());
        unanswered
            .iter()
            .any(|call| call.call_id == request.call_id && (is_approval || asks_first(&call.name)))
    }

    /// The events that close whatever a crash or a failure left open. Nothing is run again.
    pub(crate) fn settle_leftovers(&self) -> Vec<Event> {
        let is_waiting = self.is_waiting();
        let History { open_request, unanswered, delegated, .. } = &self.runner.log.conversation().history;
        // A result is committed before the next call starts, so only the first can have changed anything,
        // and the delegations that ran beside it.
        let results = unanswered.iter().enumerate().map(|(index, call)| {
            let may_have_run =
                index == 0 && !is_waiting && call.malformed.is_none() || delegated.contains(&call.call_id);
            Event::ToolResult(failure(call, if may_have_run { OUTCOME_UNKNOWN } else { NOT_RUN }))
        });
        open_request.iter().map(withdrawn).chain(results).collect()
    }
}

fn withdrawn(request: &OpenRequest) -> Event {
    let answer = Answer::Deny { reason: Some("its call no longer waits".to_owned()) };
    Event::RequestAnswered { request_id: request.request_id.clone(), answer }
}
