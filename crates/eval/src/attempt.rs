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
            let (ending, _) = take_turn(&session, message, spend, stop).await?;
            let attempt =
                Self { session: Some(session.id()), is_done: ending == Ending::Done, ..Self::default() };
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

    /// Adds what a session's log shows.
    fn reading(mut self, runtime: &Runtime, session: SessionId) -> Result<Self, Error> {
        use ProviderErrorKind::{Auth, Quota, Rejected, Unreachable};
        let (log, mut steps) = (runtime.log(session)?, 0);
        for record in &log {
            match &record.event {
                Event::AssistantMessage(_) => steps += 1,
                Event::TurnFinished { reason: Ending::MaxCost, .. } => self.is_over_budget = true,
                Event::TurnFinished { error_kind: Some(kind), text, .. }
                    if kind.is_transient()
                        || matches!(kind, Auth | Quota | Unreachable)
                        || *kind == Rejected && steps == 0 =>
                {
                    self.setback = Some((*kind, text.clone()));
                }
                _ => {}
            }
        }
        let is_failed_edit = |item: &&Item| matches!(item, Item::Call(call) if call.description().kind == CallKind::Edit && call.status == CallStatus::Failed);
        let transcript = Transcript::replay(&mut runtime.fold(), &log, &[]);
        self.failed_edits += transcript.items.iter().filter(is_failed_edit).count() as u32;
        self.steps += steps;
        Ok(self)
    }
}

/// Returns how the turn ended, with the answer or the cause.
pub(crate) async fn take_turn(
    session: &Session,
    message: UserMessage,
    spend: Spend<'_>,
    stop: &CancellationToken,
) -> Result<(Ending, String), Error> {
    session.connect().await?;
    let mut events = session.events(session.last_seq());
    let mut turn = pin!(session.send(Request::Prompt(message)));
    let (mut has_ended, mut is_interrupted) = (false, false);
    loop {
        tokio::select! {
            record = events.next() => match record?.map(|record| record.event) {
                Some(Event::TurnFinished { reason, text, .. }) => {
                    session.until_free().await;
                    return Ok((reason, text));
                }
                Some(event) => event.usage().into_iter().for_each(spend),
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
