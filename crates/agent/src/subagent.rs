//! A turn inside a call of another turn. It has its own conversation, and shares everything else.

use std::sync::atomic::{AtomicU32, Ordering};

use lair_protocol::{
    Describer, Description, Ending, Event, SessionId, Stream, ToolError, ToolOutput, UserMessage,
};
use parking_lot::MappedMutexGuard;
use tokio::sync::Semaphore;

use crate::{Conversation, Log, LogError, Opening, turn::Turn};

/// The subagents of one turn that work at the same time.
const MAX_AT_ONCE: usize = 8;
const NARRATED_CHARS: usize = 160;

/// A turn's place among those above and below it.
pub(crate) struct Family<'a> {
    /// The turn that this one works for.
    parent: Option<&'a Turn<'a>>,
    places: Semaphore,
    /// Only the outermost turn's count is used.
    steps: AtomicU32,
}

impl Default for Family<'_> {
    fn default() -> Self {
        Self { parent: None, places: Semaphore::new(MAX_AT_ONCE), steps: 0.into() }
    }
}

impl<'a> Turn<'a> {
    /// This turn, and each one that it works for.
    pub fn lineage(&self) -> impl Iterator<Item = &Turn<'a>> {
        std::iter::successors(Some(self), |turn| turn.family.parent)
    }

    /// The user's turn.
    pub fn root(&self) -> &Turn<'a> {
        self.lineage().last().unwrap_or(self)
    }

    /// Counts a step of any turn against the one limit, unless that is reached.
    pub fn take_step(&self) -> bool {
        let (root, order) = (self.root(), Ordering::Relaxed);
        let next = |steps: u32| (steps < root.agent.limits.max_steps).then(|| steps + 1);
        root.family.steps.fetch_update(order, order, next).is_ok()
    }

    /// Has a subagent do `task` as the call `call_id`, and returns its answer.
    pub async fn delegate(
        &self,
        call_id: &str,
        agent: Option<&str>,
        task: &str,
    ) -> Result<ToolOutput, ToolError> {
        let subagents = self.agent.subagents.as_ref().ok_or_else(|| not_run("this agent cannot delegate"))?;
        let hired = async { (self.family.places.acquire().await, subagents.hire(agent).await) };
        let (_place, child) = self.unless_interrupted(hired).await.map_err(|halt| not_run(&halt.text))?;
        let child = child.map_err(|cause| not_run(&cause))?;

        let record = |event| self.log.commit(vec![event]).map_err(|error| ToolError(error.0));
        let (name, session_id) = (&child.context.agent, child.runner.log.session());
        record(Event::SubagentStarted { call_id: call_id.to_owned(), session_id, agent: name.clone() })?;
        let (root_call, describer) = (self.calls.root_call(call_id), &child.runner.describer);
        let log = Narrated {
            log: &*child.runner.log,
            audience: self.root().log,
            call_id: root_call.clone(),
            name,
            describer,
        };
        let mut turn = Turn::new(&child, self.interrupt);
        (turn.log, turn.family.parent) = (&log, Some(self));
        (turn.calls.log, turn.calls.outermost) = (&log, Some((self.calls.root(), root_call)));

        let outcome = turn.run(Opening::Message(UserMessage::new(task))).await;
        let text = outcome.as_ref().map_or_else(|halt| halt.text.clone(), Clone::clone);
        let ending = turn.close(outcome).await;
        let usage = *turn.usage.lock();
        record(Event::SubagentFinished { call_id: call_id.to_owned(), usage })?;
        let changed = child.runner.log.conversation().history.changed_files();
        report(ending, text, &changed)
    }
}

fn not_run(cause: &str) -> ToolError {
    ToolError(format!("Not run: {cause}"))
}

fn report(ending: Ending, text: String, changed: &[String]) -> Result<ToolOutput, ToolError> {
    let files =
        if changed.is_empty() { String::new() } else { format!("\n\n[It edited {}.]", changed.join(", ")) };
    match ending {
        Ending::Done if text.trim().is_empty() => {
            Ok(ToolOutput::text(format!("The subagent gave no report.{files}")))
        }
        Ending::Done => Ok(ToolOutput::text(text + &files)),
        _ => Err(ToolError(format!(
            "The subagent did not finish, and may have done part of the work. {text}{files}"
        ))),
    }
}

/// A subagent's log, which also tells the user's session what goes on.
struct Narrated<'a> {
    log: &'a dyn Log,
    audience: &'a dyn Log,
    call_id: String,
    name: &'a str,
    describer: &'a Describer,
}

impl Log for Narrated<'_> {
    fn session(&self) -> SessionId {
        self.log.session()
    }

    fn commit(&self, events: Vec<Event>) -> Result<(), LogError> {
        let lines: Vec<_> = events.iter().filter_map(|event| narrate(event, self.describer)).collect();
        self.log.commit(events)?;
        for line in lines {
            let text = format!("{}: {line:.NARRATED_CHARS$}\n", self.name);
            self.audience.show_output(&self.call_id, Stream::Stdout, &text);
        }
        Ok(())
    }

    fn emit(&self, event: Event) {
        match event {
            Event::Notice { level, text } => self.audience.notify(level, format!("{}: {text}", self.name)),
            Event::ReplyDiscarded { reason } => {
                self.audience.notify(lair_protocol::NoticeLevel::Warning, format!("{}: {reason}", self.name));
            }
            event => self.log.emit(event),
        }
    }

    fn conversation(&self) -> MappedMutexGuard<'_, Conversation> {
        self.log.conversation()
    }
}

fn narrate(event: &Event, describer: &Describer) -> Option<String> {
    let first_line = |text: &str| text.trim().lines().next().unwrap_or_default().to_owned();
    match event {
        Event::ToolCall(call) => {
            let Description { verb, subject, .. } = describer.describe(call);
            Some(format!("{verb} {}", first_line(&subject)))
        }
        Event::ToolResult(result) if result.is_error => {
            Some(format!("{} failed: {}", result.name, first_line(&result.content)))
        }
        _ => None,
    }
}
