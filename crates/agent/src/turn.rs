//! One turn: from the user's message to a named ending.

use std::sync::Arc;

use lair_protocol::{
    Author, Context, Ending, Event, NoticeLevel, Progress, Prompt, Provider, ProviderError,
    ProviderErrorKind, Reply, Stop, ToolCall, Unchecked, Usage, UserMessage, mint_id,
};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::{
    Environment, Instructions, Log, LogError, Subagents, ToolRunner, Verifier, checks::Failures,
    conversation::Next, non_answer::NonAnswer, repeats::Repeats, runner::CallScope, subagent::Family,
};

/// Replies in a row that may end at the output limit.
const MAX_CUT_OFFS: u32 = 3;
/// Replies in a row that may answer nothing.
const MAX_NON_ANSWERS: u32 = 3;
const ASK_FOR_THE_REST: &str = "Your reply was cut off at the output limit. Go on exactly where it stopped.";

/// A model with its tools and rules, ready to take turns in one session.
pub struct Agent {
    pub provider: Arc<dyn Provider>,
    pub context: Arc<Context>,
    pub runner: ToolRunner,
    pub limits: Limits,
    pub instructions: Arc<dyn Instructions>,
    pub environment: Arc<dyn Environment>,
    /// Whether a person carries its messages to a web chat. Relay judges such replies itself.
    pub is_relayed: bool,
    pub verifier: Arc<dyn Verifier>,
    pub subagents: Option<Arc<dyn Subagents>>,
    pub spent_by_others: Option<SpentByOthers>,
}

/// Tells how many dollars of the same `max_cost` other sessions have used so far.
pub type SpentByOthers = Arc<dyn Fn() -> f64 + Send + Sync>;

/// What one turn may use, together with its subagents.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub max_steps: u32,
    pub max_cost: Option<f64>,
}

/// How a turn begins.
pub enum Opening {
    /// With the user's unread messages.
    Unread,
    /// With this message, as a subagent begins with its task.
    Message(UserMessage),
    /// Go on from where the log ends.
    Resume,
}

/// Why a turn ends before its work is done.
pub(crate) struct Halt {
    pub reason: Ending,
    pub text: String,
    pub error_kind: Option<ProviderErrorKind>,
}

impl Halt {
    pub fn new(reason: Ending, text: impl ToString) -> Self {
        Self { reason, text: text.to_string(), error_kind: None }
    }

    pub fn failed(text: impl ToString) -> Self {
        Self::new(Ending::Failed, text)
    }

    pub fn interrupted() -> Self {
        Self::new(Ending::Interrupted, "Interrupted.")
    }
}

impl From<LogError> for Halt {
    fn from(error: LogError) -> Self {
        Self::failed(error)
    }
}

impl From<ProviderError> for Halt {
    fn from(error: ProviderError) -> Self {
        Self { error_kind: Some(error.kind), ..Self::failed(error) }
    }
}

/// One turn of an agent, while it runs.
pub(crate) struct Turn<'a> {
    pub agent: &'a Agent,
    pub log: &'a dyn Log,
    pub interrupt: &'a CancellationToken,
    pub calls: CallScope<'a>,
    pub family: Family<'a>,
    pub usage: Mutex<Usage>,
    assumptions: Mutex<Vec<String>>,
    /// The text of the reply under way.
    streamed: Mutex<String>,
}

/// The counts behind a turn's limits.
#[derive(Default)]
struct Counts {
    replies: u32,
    cut_offs: u32,
    non_answers: u32,
    failed_checks: Failures,
    repeats: Repeats,
}

impl Agent {
    /// Takes one turn. However it ends, its last event is `turn_finished`.
    pub async fn take_turn(&self, opening: Opening, interrupt: &CancellationToken) -> Ending {
        let turn = Turn::new(self, interrupt);
        let outcome = turn.run(opening).await;
        let news = outcome.as_ref().unwrap_or_else(|halt| &halt.text).clone();
        let ending = turn.close(outcome).await;
        if ending != Ending::Interrupted {
            turn.calls.notify(false, &news).await;
        }
        ending
    }

    /// Adds a message between turns, for the model to read in the next one.
    pub fn add_message(&self, message: UserMessage) -> Result<(), LogError> {
        let mut events = self.settle_leftovers();
        events.extend(self.context_change());
        events.push(Event::UserMessage(message));
        self.runner.log.commit(events)
    }

    pub(crate) fn context_change(&self) -> Option<Event> {
        let is_in_force = self.runner.log.conversation().context().as_ref() == Some(&self.context);
        (!is_in_force).then(|| Event::ContextSet(self.context.clone()))
    }
}

impl<'a> Turn<'a> {
    pub fn new(agent: &'a Agent, interrupt: &'a CancellationToken) -> Self {
        let calls = CallScope::new(&agent.runner, interrupt);
        Self {
            agent,
            log: calls.log,
            interrupt,
            calls,
            family: Family::default(),
            usage: Mutex::default(),
            assumptions: Mutex::default(),
            streamed: Mutex::default(),
        }
    }

    pub async fn run(&self, opening: Opening) -> Result<String, Halt> {
        let resumed = matches!(opening, Opening::Resume);
        let has_history = !self.log.conversation().is_empty();
        let awaits_hooks = matches!(opening, Opening::Unread) && self.has_message_hooks();
        self.open(opening)?;
        if awaits_hooks && !self.steer().await? {
            return Err(Halt::failed("A hook has kept your message from the model."));
        }
        if self.agent.runner.hooks.verify.is_some() {
            self.unless_interrupted(self.agent.verifier.turn_began()).await?;
        }
        let mut counts = Counts::default();
        loop {
            let next = self.log.conversation().next();
            match next {
                Next::Calls(calls) => self.run_calls(&calls, &mut counts.repeats).await?,
                _ if self.interrupt.is_cancelled() => return Err(Halt::interrupted()),
                _ if self.steer().await? => {}
                Next::Reply if self.has_handed_in() => return Ok(String::new()),
                Next::Reply => {
                    self.run_start_hooks(has_history).await?;
                    self.step(&mut counts).await?;
                }
                Next::Rest => self.tell_model(ASK_FOR_THE_REST)?,
                Next::Blocked(text) => {
                    self.note_assumptions();
                    return Err(Halt::new(Ending::Blocked, text));
                }
                Next::Finish(answer) => {
                    self.note_assumptions();
                    // Checks take a while, and the user may have had more to say meanwhile.
                    if self.passes_checks(resumed, &mut counts.failed_checks).await? && !self.steer().await? {
                        return Ok(answer);
                    }
                }
            }
        }
    }

    fn has_handed_in(&self) -> bool {
        let ends_turn = |name: &str| self.agent.runner.tools.get(name).is_some_and(|tool| tool.ends_turn());
        self.log.conversation().last_results().any(|it| !it.is_error && ends_turn(&it.name))
    }

    /// They still hold if a check sends the work back, and the model then ends with a plain reply.
    fn note_assumptions(&self) {
        if let Some(given) = self.log.conversation().finish().and_then(|finish| finish.assumptions.clone()) {
            *self.assumptions.lock() = given;
        }
    }

    /// Commits the opening as one, so that a crash never leaves a turn without its message.
    fn open(&self, opening: Opening) -> Result<(), LogError> {
        let (resumed, messages) = match opening {
            Opening::Unread => (false, self.unread()),
            Opening::Message(message) => (false, vec![self.with_notes(message)]),
            Opening::Resume => (true, Vec::new()),
        };
        // Calls that were waiting for the user have done nothing yet, so a resumed turn can take them up.
        let mut events =
            if resumed && self.agent.is_waiting() { Vec::new() } else { self.agent.settle_leftovers() };
        events.push(Event::TurnStarted { resumed });
        events.extend(self.agent.context_change());
        let count = messages.len();
        events.extend(messages);
        self.log.commit_reading(events, count)
    }

    pub async fn close(&self, outcome: Result<String, Halt>) -> Ending {
        let error_kind = outcome.as_ref().err().and_then(|halt| halt.error_kind);
        let (reason, text) =
            outcome.map_or_else(|halt| (halt.reason, halt.text), |answer| (Ending::Done, answer));
        let usage = *self.usage.lock();
        let mut events = self.agent.settle_leftovers();
        // A turn that stops short keeps unread messages for the next. After `done`, they start a new turn instead.
        let unread = if reason == Ending::Done { Vec::new() } else { self.unread() };
        let count = unread.len();
        events.extend(unread);
        let hooks = &self.agent.runner.hooks;
        // Claude Code's hooks for a turn's end mostly notify or remind, and are no check.
        let has_hook = hooks.turn_end.iter().any(|hook| hook.claude_matcher.is_none());
        let lacks_check = hooks.verify.is_none() && !has_hook && !self.calls.is_subagent();
        let may_be_unchecked =
            (reason == Ending::Blocked || reason == Ending::Done && lacks_check) && self.calls.has_changed();
        let is_unchecked = may_be_unchecked && self.agent.verifier.has_changed_files().await == Some(true);
        let unchecked =
            is_unchecked.then(|| Unchecked { usual_command: self.agent.verifier.usual_command() });
        let (denied, assumptions) = (self.calls.denied.lock().clone(), self.assumptions.lock().clone());
        let cut_short = std::mem::take(&mut *self.streamed.lock());
        // A read-only sandbox alone makes no plan to accept, since that session can never work.
        let is_planning = self.log.conversation().mode().is_some_and(|mode| mode.is_planning);
        events.push(Event::TurnFinished {
            reason,
            text,
            usage,
            error_kind,
            denied,
            assumptions,
            unchecked,
            cut_short,
            is_plan: reason == Ending::Done && is_planning && self.agent.context.read_only,
        });
        if !self.calls.is_subagent() {
            self.agent.runner.checkpoints.turn_ended().await;
        }
        match self.log.commit_reading(events, count) {
            Ok(()) => reason,
            Err(error) => {
                self.log.emit(Event::turn_finished(Ending::Failed, error.0, usage));
                Ending::Failed
            }
        }
    }

    /// Asks the model once, and records its reply.
    async fn step(&self, counts: &mut Counts) -> Result<(), Halt> {
        if !self.take_step() {
            let max_steps = self.agent.limits.max_steps;
            let text = format!(
                "Stopped at the limit of {max_steps} steps. The setting max_steps raises it (--max-steps in a terminal)."
            );
            return Err(Halt::new(Ending::MaxSteps, text));
        }
        self.clear_old_results()?;
        self.compact_if_full().await?;
        self.add_nested_instructions().await?;
        self.tell_news(counts.replies == 0).await?;
        let reply = match self.next_reply().await? {
            Err(error) if error.kind == ProviderErrorKind::ContextOverflow => {
                self.reply_with_less(error).await?
            }
            reply => reply?,
        };
        let non_answer = self.non_answer(&reply);
        counts.replies += 1;
        counts.non_answers = if non_answer.is_some() { counts.non_answers + 1 } else { 0 };
        counts.cut_offs = if reply.stop == Stop::OutputLimit { counts.cut_offs + 1 } else { 0 };
        self.record(reply, non_answer)?;
        if let Some(non_answer) = non_answer.filter(|_| counts.non_answers >= MAX_NON_ANSWERS) {
            return Err(Halt::failed(non_answer.failure(MAX_NON_ANSWERS)));
        }
        if counts.cut_offs >= MAX_CUT_OFFS {
            return Err(Halt::failed(format!(
                "{MAX_CUT_OFFS} replies in a row were cut off at the model's output limit. \
                 Raise max_output_tokens, or ask for less at once."
            )));
        }
        Ok(())
    }

    /// A model that knows nothing of its environment, as after a compaction, gets a thorough look at any step.
    async fn tell_news(&self, is_first_step: bool) -> Result<(), Halt> {
        let told = self.log.conversation().history.facts.clone();
        let looking = self.agent.environment.news(&told, is_first_step || told.is_empty());
        let facts = self.unless_interrupted(looking).await?;
        if !facts.is_empty() {
            self.log.commit(vec![Event::Environment { facts }])?;
        }
        Ok(())
    }

    fn non_answer(&self, reply: &Reply) -> Option<NonAnswer> {
        if !reply.calls.is_empty() || reply.stop != Stop::Finished || self.agent.is_relayed {
            return None;
        }
        let text = self.log.conversation().history.cut_off_text() + &reply.text;
        NonAnswer::of(&text, |name, arguments| self.agent.runner.tools.could_mean(name, arguments))
    }

    pub async fn next_reply(&self) -> Result<Result<Reply, ProviderError>, Halt> {
        let Context { system, tools, .. } = &*self.agent.context;
        let messages = self.log.conversation().messages();
        let cleared = self.cleared_by_provider();
        let mut prompt = Prompt::new(self.log.session(), system, tools, &messages);
        prompt.cleared = cleared.as_ref();
        self.request(prompt).await
    }

    /// The one way to a model. The outer error ends the turn; the caller may get over the inner one.
    pub async fn request(&self, mut prompt: Prompt<'_>) -> Result<Result<Reply, ProviderError>, Halt> {
        prompt.budget_usd = self.budget_left()?;
        let progress = |progress: Progress<'_>| match progress {
            Progress::Retry(reason) => {
                self.streamed.lock().clear();
                self.log.emit(Event::ReplyDiscarded { reason: reason.to_owned() });
            }
            Progress::Countdown(seconds) => self.log.emit(Event::RetryCountdown { seconds }),
            Progress::Wasted(usage) => {
                self.charge(usage);
                // If the log cannot be written, the next commit ends the turn.
                let _ = self.log.commit(vec![Event::AttemptFailed { usage }]);
            }
            Progress::Notice(text) => self.log.notify(NoticeLevel::Warning, text.to_owned()),
            // A summary is no reply to the user.
            _ if !prompt.may_call_tools => {}
            Progress::Text(text) => {
                self.streamed.lock().push_str(text);
                self.log.emit(Event::TextDelta { text: text.to_owned() });
            }
            Progress::Reasoning(text) => self.log.emit(Event::ReasoningDelta { text: text.to_owned() }),
            _ => {}
        };
        let reply = self.unless_interrupted(self.agent.provider.reply(prompt, &progress)).await?;
        *self.streamed.lock() = String::new();
        match &reply {
            Ok(reply) => self.charge(reply.usage),
            // The provider stops trying when its failed attempts have used up the budget.
            Err(error) if error.kind.is_transient() => _ = self.budget_left()?,
            Err(_) => {}
        }
        Ok(reply)
    }

    pub fn charge(&self, usage: Usage) {
        self.lineage().for_each(|turn| *turn.usage.lock() += usage);
    }

    /// The dollars that the turn may still spend, if it has a limit. With none left, it ends.
    fn budget_left(&self) -> Result<Option<f64>, Halt> {
        let by_others = self.agent.spent_by_others.as_ref().map_or(0.0, |spent| spent());
        let spent = by_others + self.root().usage.lock().cost_usd.unwrap_or(0.0);
        match self.agent.limits.max_cost {
            Some(limit) if spent >= limit => Err(Halt::new(
                Ending::MaxCost,
                format!(
                    "Stopped at the limit of ${limit}, having spent ${spent:.4}. The setting max_cost raises it (--max-cost in a terminal)."
                ),
            )),
            limit => Ok(limit.map(|limit| limit - spent)),
        }
    }

    /// Commits a reply together with its calls, before any of them starts. A non-answer is committed with its
    /// objection, so that no resumed turn takes it for done.
    fn record(&self, mut reply: Reply, non_answer: Option<NonAnswer>) -> Result<(), LogError> {
        let (tools, mut calls) = (&self.agent.runner.tools, Vec::<ToolCall>::new());
        for mut call in std::mem::take(&mut reply.calls) {
            let is_taken = calls.iter().any(|earlier| earlier.call_id == call.call_id);
            if call.call_id.is_empty() || is_taken || self.log.conversation().has_call(&call.call_id) {
                call.call_id = mint_id("call");
            }
            call.runs_as = tools.runs_as(&call).map(Box::new);
            let as_run = call.as_run();
            call.about = tools.get(&as_run.name).and_then(|tool| tool.about(&as_run.arguments));
            if reply.stop == Stop::OutputLimit {
                call.malformed = Some("the reply was cut off at the output limit; send less at once".into());
            }
            calls.push(call);
        }
        let mut events = vec![Event::AssistantMessage(reply)];
        events.extend(calls.into_iter().map(Event::ToolCall));
        events.extend(non_answer.map(|it| Event::UserMessage(UserMessage::by(Author::Lair, it.objection()))));
        self.log.commit(events)
    }

    /// Takes in what the user typed meanwhile, and says whether there was anything.
    async fn steer(&self) -> Result<bool, LogError> {
        let (messages, mut events) = (self.log.unread(), Vec::new());
        let count = messages.len();
        for message in messages {
            events.extend(self.run_message_hooks(message).await.map(|message| self.with_notes(message)));
        }
        let has_news = !events.is_empty();
        if count > 0 {
            self.log.commit_reading(events, count)?;
        }
        Ok(has_news)
    }

    fn has_message_hooks(&self) -> bool {
        !self.agent.runner.hooks.message_sent.is_empty()
    }

    /// The unread messages, if they can be read as they are. With hooks, only `steer` may take them in.
    fn unread(&self) -> Vec<Event> {
        let messages = self.log.unread().into_iter().filter(|_| !self.has_message_hooks());
        messages.map(|message| self.with_notes(message)).collect()
    }

    fn with_notes(&self, mut message: UserMessage) -> Event {
        message.notes.extend(self.agent.runner.tools.notes());
        Event::UserMessage(message)
    }

    pub fn tell_model(&self, text: impl Into<String>) -> Result<(), LogError> {
        self.log.commit(vec![Event::UserMessage(UserMessage::by(Author::Lair, text))])
    }

    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, Halt> {
        self.calls.unless_interrupted(work).await
    }
}
