//! The agent's part of a trial.

use std::sync::Arc;

use lair_protocol::{
    CallKind, Ending, Event, ProviderErrorKind, SessionId, Usage, UserMessage,
    transcript::{CallStatus, Item, Transcript},
};
use lair_runtime::{Error, Runtime, SessionOptions};
use lair_team::{
    BestOf, News,
    turn::{Ended, Opening, take_turn},
};
use tokio_util::sync::CancellationToken;

use crate::checkout::Checkout;

#[derive(Default)]
pub(crate) struct Attempt {
    pub session: Option<SessionId>,
    pub is_done: bool,
    pub is_over_budget: bool,
    /// Why the turn ended, if not as done.
    pub stop: Option<String>,
    pub steps: u32,
    pub failed_edits: u32,
    /// How the provider failed, if that is no fault of the model's.
    pub setback: Option<(ProviderErrorKind, String)>,
}

impl Attempt {
    /// `spend` hears what each request has used.
    pub async fn make(
        runtime: Arc<Runtime>,
        checkout: &Checkout,
        options: SessionOptions,
        (message, count): (UserMessage, u32),
        spend: &(dyn Fn(Usage) + Sync),
        stop: &CancellationToken,
    ) -> Result<Self, Error> {
        let workspace = checkout.sandbox.workspace().to_owned();
        if count == 1 {
            let session = runtime.start(&workspace, options)?;
            session.connect().await?;
            // Why the last request was being tried again.
            let mut retrying = None;
            let mut hear = |event: &Event| {
                event.usage().into_iter().for_each(spend);
                match event {
                    Event::ReplyDiscarded { reason } => retrying = Some(reason.clone()),
                    Event::AssistantMessage(_) => retrying = None,
                    _ => {}
                }
            };
            let Ended { reason, text, .. } =
                take_turn(&session, Opening::Prompt(message), &mut hear, stop).await?;
            let is_done = reason == Ending::Done;
            let retrying = retrying.filter(|_| reason == Ending::Interrupted);
            let attempt = Self {
                session: Some(session.id()),
                is_done,
                stop: (!is_done).then(|| crate::last_words(&text)),
                setback: retrying.map(|cause| (ProviderErrorKind::Unavailable, cause)),
                ..Self::default()
            };
            return attempt.reading(&runtime, session.id());
        }
        let tell = |news| {
            if let News::Spent(usage) = news {
                spend(usage);
            }
        };
        let best_of = BestOf { workspace, options, message, count, contenders: Vec::new() };
        let contest = best_of.run(runtime.clone(), &tell, stop).await?;
        let mut sessions = contest.standings.iter().filter_map(|standing| standing.session).peekable();
        let winner = contest.adopted.as_ref().ok().map(|(session, _)| *session);
        let session = winner.or(sessions.peek().copied());
        let attempt = Self { session, is_done: winner.is_some(), ..Self::default() };
        sessions.try_fold(attempt, |attempt, session| attempt.reading(&runtime, session))
    }

    /// The time limit counts against a model, but not against one that never got to answer.
    pub fn out_of_time(mut self) -> Self {
        if self.steps == 0 {
            let cause = "the provider did not answer within the time limit".to_owned();
            self.setback.get_or_insert((ProviderErrorKind::Unavailable, cause));
        }
        Self { stop: Some("the time ran out".to_owned()), ..self }
    }

    /// Adds what a session's log shows.
    fn reading(mut self, runtime: &Runtime, session: SessionId) -> Result<Self, Error> {
        use ProviderErrorKind::{ContextOverflow, Refused};
        let log = runtime.log(session)?;
        for record in &log {
            match &record.event {
                Event::AssistantMessage(_) => self.steps += 1,
                Event::TurnFinished { reason: Ending::MaxCost, .. } => self.is_over_budget = true,
                Event::TurnFinished { error_kind: Some(kind), text, .. }
                    if !matches!(kind, ContextOverflow | Refused) =>
                {
                    self.setback = Some((*kind, text.clone()));
                }
                _ => {}
            }
        }
        let is_failed_edit = |item: &&Item| matches!(item, Item::Call(call) if call.description().kind == CallKind::Edit && call.status == CallStatus::Failed);
        let transcript = Transcript::replay(&mut runtime.fold(), &log, &[]);
        self.failed_edits += transcript.items.iter().filter(is_failed_edit).count() as u32;
        Ok(self)
    }
}
