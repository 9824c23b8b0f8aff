//! One role's turn, in an ordinary session.

use std::{path::Path, pin::pin, sync::Arc, time::Duration};

use lair_config::SandboxMode;
use lair_protocol::{Ending, Event, Request, SessionId, Tool, UserMessage};
use lair_runtime::Session;
use tokio_util::sync::CancellationToken;

use super::LocalExecutor;
use crate::{Assignment, Error, Outcome, Role, SessionEntry};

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
        tools: Vec<Arc<dyn Tool>>,
    ) -> Result<Session, Error> {
        let mut options = self.options.clone();
        options.tools.extend(tools);
        let flags = &mut options.overrides;
        flags.agent = Some(assignment.agent.clone());
        // An empty command switches off the project's, which the merge queue runs.
        flags.verify = Some(assignment.verify.clone().unwrap_or_default());
        flags.max_cost = assignment.budget.or(flags.max_cost);
        if assignment.role != Role::Kobold && self.settings.sandbox.mode != SandboxMode::Off {
            flags.sandbox = Some(SandboxMode::ReadOnly);
        }
        // A base URL belongs to the provider of the model in the flags. So that model stays, and the session
        // changes to its own afterwards: another provider's key must not go to that URL.
        if assignment.model.is_some() && flags.model.is_none() {
            flags.model = self.settings.model.clone();
        }
        let runtime = self.runtime.clone();
        let session = tokio::task::spawn_blocking(move || runtime.resume(id, options)).await??;
        match assignment.model.clone() {
            Some(model) => session.send(Request::SetModel { model }).await.map(drop)?,
            None => session.connect().await?,
        }
        Ok(session)
    }
}

/// Sends `prompt` or, without one, finishes the turn that was stopped. `report` hears of each step.
pub(super) async fn take_turn(
    session: &Session,
    assignment: &Assignment,
    prompt: Option<String>,
    report: impl Fn(SessionEntry),
    stop: &CancellationToken,
) -> Result<Outcome, Error> {
    let request = prompt.map_or(Request::Continue, |text| Request::Prompt(UserMessage::new(text)));
    let mut events = session.events(session.last_seq());
    let mut turn = pin!(session.send(request));
    let mut deadline = pin!(tokio::time::sleep(Duration::from_secs(assignment.timeout_seconds)));
    let (mut has_ended, mut is_interrupted) = (false, false);
    report(entry(session, assignment));
    let (ending, text) = loop {
        tokio::select! {
            record = events.next() => match record?.map(|record| record.event) {
                Some(Event::TurnFinished { reason, text, .. }) => break (reason, text),
                Some(Event::AssistantMessage(_) | Event::ToolResult(_) | Event::Compacted { .. }) => {
                    report(entry(session, assignment));
                }
                Some(_) => {}
                None => return Err(Error::failed("a session closed in the middle of its turn")),
            },
            ended = &mut turn, if !has_ended => has_ended = ended.map(|_| true)?,
            _ = stop.run_until_cancelled(&mut deadline), if !is_interrupted => {
                is_interrupted = true;
                drop(session.send(Request::Interrupt));
            }
        }
    };
    if !has_ended {
        turn.await?;
    }
    report(entry(session, assignment));
    Ok(match ending {
        Ending::Done => Outcome::Done { summary: text },
        Ending::MaxCost if assignment.budget.is_some() => Outcome::Stopped,
        Ending::Interrupted if stop.is_cancelled() => Outcome::Stopped,
        Ending::Interrupted => {
            Outcome::Failed { evidence: format!("It timed out after {} s.", assignment.timeout_seconds) }
        }
        _ => Outcome::Failed { evidence: text },
    })
}

pub(super) fn entry(session: &Session, assignment: &Assignment) -> SessionEntry {
    let status = session.status();
    let model = status.model.unwrap_or_default();
    SessionEntry { id: session.id(), role: assignment.role, agent: status.agent, model, usage: status.usage }
}
