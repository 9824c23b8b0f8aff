//! One open session: a task that takes the editor's orders, and passes on the session's events.

mod commands;

use std::{mem, sync::Arc, time::Duration};

use agent_client_protocol::{
    self as rpc,
    v1::{
        Responder,
        schema::{self as acp, SessionUpdate, StopReason},
    },
};
use lair_protocol::{
    Answer, Ending, Event, NoticeLevel, Question, Request, Wait,
    transcript::{Item, Update, Waiting},
};
use lair_runtime::{Error, Events, Runtime, Session};
use tokio::{sync::mpsc, task::JoinSet, time::MissedTickBehavior};

use super::{
    asking, failed,
    menus::{self, Menus, Switch},
    refused, respond,
    updates::Updates,
};

const OUTPUT_INTERVAL: Duration = Duration::from_millis(150);

pub enum Order {
    Prompt(Vec<acp::ContentBlock>, Responder),
    Cancel,
    SetMode(Switch, Responder),
    SetOption(Switch, Responder),
}

pub struct Thread {
    runtime: Arc<Runtime>,
    session: Session,
    events: Events,
    updates: Updates,
    pub menus: Menus,
    /// These warnings are held back until the editor knows the session's id.
    warnings: Vec<String>,
    /// The requests under way. Each may return text to show in addition to its events.
    work: JoinSet<Result<Option<String>, Error>>,
    /// The prompts to answer when the work ends: the one that began it, and any that steered it.
    prompts: Vec<Responder>,
    ending: rpc::Result<StopReason>,
    is_cancelled: bool,
    asking: JoinSet<(String, Option<Answer>)>,
}

impl Thread {
    pub fn new(
        runtime: Arc<Runtime>,
        session: Session,
        updates: Updates,
        menus: Menus,
        warnings: Vec<String>,
    ) -> Self {
        Self {
            events: session.events(session.last_seq()),
            work: JoinSet::new(),
            prompts: Vec::new(),
            ending: Ok(StopReason::EndTurn),
            is_cancelled: false,
            asking: JoinSet::new(),
            runtime,
            session,
            updates,
            menus,
            warnings,
        }
    }

    /// Runs until the channel of orders closes, and then interrupts the work under way.
    pub async fn run(mut self, mut orders: mpsc::UnboundedReceiver<Order>) {
        self.updates.send(menus::available_commands(&self.session));
        for warning in mem::take(&mut self.warnings) {
            self.updates.notice(NoticeLevel::Warning, &warning);
        }
        // After a restart, the user's next prompt answers a question that was left open.
        if let Some(Wait::Request { question: Question::Question { question, context }, .. }) =
            self.session.state().wait
        {
            self.updates.say(&with_context(question, context));
        }
        let mut changes = self.session.changes();
        let mut ticks = tokio::time::interval(OUTPUT_INTERVAL);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                order = orders.recv() => match order {
                    Some(order) => self.obey(order).await,
                    None => break,
                },
                record = self.events.next() => match record {
                    Ok(Some(record)) => self.follow(record.event),
                    _ => break,
                },
                Some(done) = self.work.join_next() => self.finish(done).await,
                Ok(()) = changes.changed() => self.conclude_if_free().await,
                Some(Ok((request_id, answer))) = self.asking.join_next() => match answer {
                    Some(answer) => drop(self.session.send(Request::Answer { request_id, answer })),
                    None => self.cancel(),
                },
                _ = ticks.tick(), if self.updates.has_unsent_output() => self.updates.send_output(),
            }
        }
        // A request that a restart left open stays open, if nothing was done about it here.
        if self.is_busy() {
            self.cancel();
        }
        self.settle().await;
    }

    async fn settle(&mut self) {
        while let Some(done) = self.work.join_next().await {
            self.finish(done).await;
        }
        self.session.until_free().await;
        self.conclude_if_free().await;
    }

    /// A task such as a diff keeps the thread busy, although the session is free.
    fn is_busy(&self) -> bool {
        !self.work.is_empty() || self.session.is_working()
    }

    async fn obey(&mut self, order: Order) {
        // What follows a cancel belongs to the next turn.
        if self.is_cancelled {
            self.settle().await;
        }
        self.catch_up();
        match order {
            Order::Prompt(blocks, responder) => match self.begin(blocks) {
                Ok(()) => self.prompts.push(responder),
                Err(error) => respond(responder, Err::<(), _>(error)),
            },
            Order::Cancel => self.cancel(),
            Order::SetMode(switch, responder) => {
                let switched = self.switch(switch).await;
                respond(responder, switched.map(|()| acp::SetSessionModeResponse::new()));
            }
            Order::SetOption(switch, responder) => {
                let options = self.switch(switch).await.map(|()| self.menus.options());
                respond(responder, options.map(acp::SetSessionConfigOptionResponse::new));
            }
        }
    }

    fn cancel(&mut self) {
        drop(self.session.send(Request::Interrupt));
        self.is_cancelled = self.is_busy();
    }

    fn catch_up(&mut self) {
        while let Ok(Some(record)) = self.events.try_next() {
            self.follow(record.event);
        }
    }

    fn follow(&mut self, event: Event) {
        for update in self.updates.follow(&event) {
            match update {
                // After a restart, a request that was answered already is opened again only to be closed, so it is not
                // shown.
                Update::Waiting { waiting } if self.session.state().wait.is_some() => self.ask(*waiting),
                Update::WaitEnded { .. } => self.asking = JoinSet::new(),
                // The pasted reply was refused.
                Update::Added { item: Item::Notice { .. } }
                    if matches!(self.session.state().wait, Some(Wait::Relay(_))) =>
                {
                    self.hand_over()
                }
                Update::Added { item: Item::Ending { reason, text, .. } } => {
                    self.ending = self.stop_reason(reason, &text)
                }
                _ => {}
            }
        }
    }

    fn ask(&mut self, Waiting { wait, action, .. }: Waiting) {
        let (request_id, call_id, question) = match wait {
            Wait::Request { request_id, call_id, question, .. } => (request_id, call_id, question),
            Wait::Relay(message) => {
                self.updates.relay(&message);
                return self.hand_over();
            }
        };
        let editor = self.updates.editor.clone();
        match question {
            Question::Approval { permissions, covers, .. } => {
                let asked =
                    asking::approval(editor, call_id, action.unwrap_or_default(), permissions, covers);
                self.asking.spawn(async { (request_id, asked.await) });
            }
            Question::Question { question, context } if asking::has_forms(&editor) => {
                let asked = asking::question(editor, call_id, with_context(question, context));
                self.asking.spawn(async { (request_id, asked.await) });
            }
            Question::Question { question, context } => {
                self.updates.say(&with_context(question, context));
                self.hand_over();
            }
            _ => {
                drop(self.session.send(Request::Answer { request_id, answer: Answer::Deny { reason: None } }))
            }
        }
    }

    /// Ends the protocol's turn while the session's waits, so that the user can type what it waits for.
    fn hand_over(&mut self) {
        if !self.is_cancelled {
            self.answer_prompts(&Ok(StopReason::EndTurn));
        }
    }

    fn stop_reason(&mut self, reason: Ending, text: &str) -> rpc::Result<StopReason> {
        match reason {
            Ending::Done => Ok(StopReason::EndTurn),
            Ending::Interrupted => Ok(StopReason::Cancelled),
            Ending::Blocked => {
                self.updates.say(text);
                Ok(StopReason::EndTurn)
            }
            Ending::MaxSteps | Ending::MaxCost | Ending::Loop => {
                self.updates.say(&format!("{text} `/continue` goes on."));
                Ok(StopReason::MaxTurnRequests)
            }
            _ => Err(failed(text)),
        }
    }

    async fn finish(&mut self, done: Result<Result<Option<String>, Error>, tokio::task::JoinError>) {
        self.catch_up();
        match done.map_err(failed).and_then(|done| done.map_err(refused)) {
            Ok(text) => text.iter().for_each(|text| self.updates.say(text)),
            Err(error) => self.ending = Err(error),
        }
        self.conclude_if_free().await;
    }

    /// A prompt is answered last, when the editor has every update of its turn.
    async fn conclude_if_free(&mut self) {
        if self.is_busy() {
            return;
        }
        self.catch_up();
        self.update_menus();
        if self.prompts.is_empty() {
            (self.is_cancelled, self.ending) = (false, Ok(StopReason::EndTurn));
            return;
        }
        let ending = mem::replace(&mut self.ending, Ok(StopReason::EndTurn));
        if mem::take(&mut self.is_cancelled) {
            return self.answer_prompts(&Ok(StopReason::Cancelled));
        }
        self.report().await;
        self.answer_prompts(&ending);
    }

    fn answer_prompts(&mut self, ending: &rpc::Result<StopReason>) {
        for responder in self.prompts.drain(..) {
            respond(responder, ending.clone().map(acp::PromptResponse::new));
        }
    }

    /// Tells the session's title, how full the context is, and the cost so far.
    async fn report(&mut self) {
        let Ok(stored) = self.runtime.find(Some(&self.session.id().to_string()), self.session.workspace())
        else {
            return;
        };
        self.updates
            .send(SessionUpdate::SessionInfoUpdate(acp::SessionInfoUpdate::new().title(stored.title)));
        if let Some(window) = self.session.context_window().await {
            let status = self.session.status();
            let cost = status.usage.cost_usd.map(|amount| acp::Cost::new(amount, "USD"));
            self.updates.send(SessionUpdate::UsageUpdate(
                acp::UsageUpdate::new(status.context_tokens, window).cost(cost),
            ));
        }
    }
}

fn with_context(question: String, context: Option<String>) -> String {
    [question].into_iter().chain(context).collect::<Vec<_>>().join("\n\n")
}
