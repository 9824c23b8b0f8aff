//! One role's turn, in an ordinary session.

use std::{path::Path, pin::pin, sync::Arc, time::Duration};

use lair_agent::Finish;
use lair_config::{SandboxMode, Settings};
use lair_protocol::{Ending, Event, ProviderErrorKind, Request, SessionId, Tool};
use lair_runtime::{Overrides, Session};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{LocalExecutor, Place};
use crate::{
    Assignment, Claims, Error, Outcome, Role, SessionEntry, Setback,
    tools::ASK_USER,
    turn::{self, Ended, Opening},
};

/// After this long, a session leaves the waiting for its provider to Drake, who tells the user and frees the worker.
const PATIENCE: Duration = Duration::from_secs(30);

impl LocalExecutor {
    pub(super) fn new_session(
        &self,
        assignment: &Assignment,
        title: &str,
        workspace: &Path,
    ) -> Result<SessionId, Error> {
        let id = SessionId::random();
        assignment.store_session(self.runtime.store(), id, title, workspace).map(|()| id)
    }

    pub(super) async fn open_session(
        &self,
        id: SessionId,
        assignment: &Assignment,
        place: &Place,
        tools: Vec<Arc<dyn Tool>>,
    ) -> Result<Session, Error> {
        let mut options = place.options.clone();
        options.tools.extend(tools);
        options.extras.without_instructions = assignment.role == Role::Reviewer;
        let flags = &mut options.overrides;
        flags.agent = Some(assignment.agent.clone());
        // An empty command switches off the project's, which the merge queue runs.
        flags.verify = Some(assignment.verify.clone().unwrap_or_default());
        flags.max_cost = assignment.budget.or(flags.max_cost);
        if assignment.role != Role::Kobold {
            only_read(flags, &self.settings);
        }
        if assignment.model.is_some() && flags.model.is_none() {
            flags.model = self.settings.model.clone();
        }
        let runtime = self.runtime.clone();
        let session = tokio::task::spawn_blocking(move || runtime.resume(id, options)).await??;
        connect(&session, assignment.model.clone()).await.map(|()| session)
    }

    /// From the whole log, since the session may have been stopped and resumed.
    pub(super) fn claims(&self, session: SessionId) -> Result<Claims, Error> {
        let mut claims = Claims::default();
        for record in self.runtime.log(session)? {
            match record.event {
                Event::AssistantMessage(_) => claims.is_unchanged = false,
                Event::ToolCall(call) if let Some(finish) = Finish::of(&call) => {
                    claims.is_unchanged = finish.explains_no_change();
                    claims.changed_tests.extend(finish.reasons());
                    claims.has_acted |= !claims.changed_tests.is_empty();
                }
                Event::ToolCall(_) => claims.has_acted = true,
                Event::TurnFinished { assumptions, .. } => claims.assumptions.extend(assumptions),
                _ => {}
            }
        }
        Ok(claims)
    }

    /// What the session's last reply asked, for when a crash has lost that before the task was parked.
    pub(super) fn last_question(&self, session: SessionId) -> Result<Option<String>, Error> {
        let events = self.runtime.log(session)?.into_iter().rev().map(|record| record.event);
        Ok(events.take_while(|event| !matches!(event, Event::AssistantMessage(_))).find_map(|event| {
            match event {
                Event::ToolCall(call) if call.name == ASK_USER => call.text("question").map(str::to_owned),
                _ => None,
            }
        }))
    }
}

pub(crate) fn only_read(flags: &mut Overrides, settings: &Settings) {
    if settings.sandbox.mode != SandboxMode::Off {
        flags.sandbox = Some(SandboxMode::ReadOnly);
    }
}

/// A base URL belongs to the provider of the model in the flags. So that model stays there, and the session changes to
/// its own afterwards: another provider's key must not go to that URL.
pub(crate) async fn connect(session: &Session, model: Option<String>) -> Result<(), Error> {
    match model {
        Some(model) => Ok(session.send(Request::SetModel { model }).await.map(drop)?),
        None => Ok(session.connect().await?),
    }
}

/// `report` hears of each step.
pub(super) async fn take_turn(
    session: &Session,
    assignment: &Assignment,
    opening: Opening,
    report: &(dyn Fn(SessionEntry) + Sync),
    stop: &CancellationToken,
) -> Result<Outcome, Error> {
    let (interrupt, mut retried_for) = (stop.child_token(), None);
    let mut hear = |event: &Event| match event {
        Event::ReplyDiscarded { reason } if !interrupt.is_cancelled() => {
            retried_for.get_or_insert((reason.clone(), Instant::now()));
        }
        Event::RetryCountdown { seconds: 1.. }
            if retried_for.as_ref().is_some_and(|(_, since)| since.elapsed() > PATIENCE) =>
        {
            interrupt.cancel();
        }
        _ if event.usage().is_some() || matches!(event, Event::ToolResult(_)) => {
            retried_for.take_if(|_| !interrupt.is_cancelled() && matches!(event, Event::AssistantMessage(_)));
            report(entry(session, assignment));
        }
        _ => {}
    };
    report(entry(session, assignment));
    let Ended { reason, text, error_kind } = {
        let mut turn = pin!(turn::take_turn(session, opening, &mut hear, &interrupt));
        match tokio::time::timeout(Duration::from_secs(assignment.timeout_seconds), &mut turn).await {
            Ok(ended) => ended?,
            Err(_) => {
                interrupt.cancel();
                turn.await?
            }
        }
    };
    report(entry(session, assignment));
    let has_replied = session.status().usage.input_tokens > 0;
    Ok(match reason {
        Ending::Done => Outcome::Done { summary: text },
        Ending::Blocked => Outcome::Blocked { reason: text },
        Ending::MaxCost if assignment.budget.is_some() => Outcome::Stopped,
        Ending::Interrupted if stop.is_cancelled() => Outcome::Stopped,
        Ending::Interrupted if let Some((cause, _)) = retried_for => Outcome::SetBack(Setback::Outage(cause)),
        Ending::Interrupted => {
            Outcome::Failed { evidence: format!("It timed out after {} s.", assignment.timeout_seconds) }
        }
        _ => failure(text, error_kind, has_replied),
    })
}

fn failure(cause: String, error_kind: Option<ProviderErrorKind>, has_replied: bool) -> Outcome {
    use ProviderErrorKind::*;
    Outcome::SetBack(match error_kind {
        Some(Auth | Quota) => Setback::Broken(cause),
        Some(Unreachable) => Setback::Unreachable(cause),
        Some(kind) if kind.is_transient() => Setback::Outage(cause),
        Some(Rejected) if !has_replied => Setback::Rejected(cause),
        _ => return Outcome::Failed { evidence: cause },
    })
}

pub(super) fn entry(session: &Session, assignment: &Assignment) -> SessionEntry {
    let status = session.status();
    let model = status.model.unwrap_or_default();
    SessionEntry { id: session.id(), role: assignment.role, agent: status.agent, model, usage: status.usage }
}
