//! The agent's part of a trial.

use std::{pin::pin, sync::Arc};

use lair_protocol::{
    CallKind, Ending, Event, ProviderErrorKind, Request, SessionId, Usage, UserMessage,
    transcript::{CallStatus, Item, Transcript},
};
use lair_runtime::{Error, Runtime, Session, SessionOptions};
use lair_team::{BestOf, News};
use tokio_util::sync::CancellationToken;

use crate::checkout::Checkout;

/// Hears what each request has used.
pub(crate) type Spend<'a> = &'a (dyn Fn(Usage) + Sync);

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
    pub async fn make(
        runtime: Arc<Runtime>,
        checkout: &Checkout,
        options: SessionOptions,
        (message, count): (UserMessage, u32),
        spend: Spend<'_>,
        stop: &CancellationToken,
    ) -> Result<Self, Error> {
        let workspace = checkout.sandbox.workspace().to_owned();
        if count == 1 {
            let session = runtime.start(&workspace, options)?;
            let Ended { reason, text, retrying } = take_turn(&session, message, spend, stop).await?;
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

pub(crate) struct Ended {
    pub reason: Ending,
    /// The answer or the cause.
    pub text: String,
    /// Why the last request was being tried again.
    retrying: Option<String>,
}

pub(crate) async fn take_turn(
    session: &Session,
    message: UserMessage,
    spend: Spend<'_>,
    stop: &CancellationToken,
) -> Result<Ended, Error> {
    session.connect().await?;
    let mut events = session.events(session.last_seq());
    let mut turn = pin!(session.send(Request::Prompt(message)));
    let (mut has_ended, mut is_interrupted, mut retrying) = (false, false, None);
    loop {
        tokio::select! {
            record = events.next() => match record?.map(|record| record.event) {
                Some(Event::TurnFinished { reason, text, .. }) => {
                    session.until_free().await;
                    return Ok(Ended { reason, text, retrying });
                }
                Some(Event::ReplyDiscarded { reason }) => retrying = Some(reason),
                Some(event) => {
                    retrying.take_if(|_| matches!(event, Event::AssistantMessage(_)));
                    event.usage().into_iter().for_each(spend);
                }
                None => return Err(Error::failed("a session closed in the middle of its turn")),
            },
            ended = &mut turn, if !has_ended => has_ended = ended.map(|_| true)?,
            () = stop.cancelled(), if !is_interrupted => {
                is_interrupted = true;
                drop(session.send(Request::Interrupt));
            }
        }
    }
}
